"""What a shop's descriptions say of its titles and columns, and the request that this gives for a product."""

import difflib
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

from apex_tf.data.claims.lexicon import AUDIENCE, BRAND, COLOR, FAMILIES, FEATURE, KINDS, MATERIAL, holds, plain
from apex_tf.data.items import MAX_KEYWORDS, Item, split_label
from apex_tf.data.scripts import UNSPACED, has_unspaced, split_sentences
from apex_tf.data.shop.columns import Columns
from apex_tf.data.shop.products import Product
from apex_tf.data.shop.titles import Title, audience_of, read_chinese, read_english, without_brand

_FEWEST = 5  # Rows from which a rate counts.
_MOST_KEYWORDS = 15
_SAMPLE = 50_000  # Products.

_plain = lru_cache(maxsize=10_000)(plain)  # The same few values fill a catalogue.


class Asked(NamedTuple):
    item: Item
    contradiction: str = ""  # The attribute that the title overruled.
    free_order: bool = False


@dataclass(frozen=True)
class Habits:
    leading: Sequence[str] = ()  # Labels whose values the texts usually state, before they name the product,
    trailing: Sequence[str] = ()  # and after.
    context: Sequence[str] = ()  # The other labels of the training file.
    distrusted: Sequence[str] = ()  # Attributes that titles often contradict.
    phrases: Sequence[str] = ()  # Of Chinese titles.
    spellings: Mapping[str, str] = field(default_factory=dict)  # Of English titles' words inside a sentence.

    @classmethod
    def learn(cls, products: Sequence[Product]) -> Self:
        """From products whose descriptions are plain text."""
        products = products[:: len(products) // _SAMPLE + 1]
        habits = cls(phrases=_shared_phrases(products), spellings=_spellings(products))
        given, stated, before, overruled = (Counter[str]() for _ in range(4))
        for product in products:
            title, text = habits._title(product), plain(product.description)
            named = plain(" ".join(split_label(keyword)[1] for keyword in title.parts.keywords))
            noun = f" {text} ".find(f" {plain(title.parts.product).rpartition(' ')[2]} ")
            for label, value in product.attributes:
                given[f"{label}={value}"] += 1
                overruled[f"{label}={value}"] += _disagree(plain(value), named)
                # A value that the title has too says nothing about its column.
                if not holds(named, plain(value)):
                    place = f" {text} ".find(f" {plain(value)} ")
                    given[label] += 1
                    stated[label] += place >= 0
                    before[label] += 0 <= place < noun
        labels = sorted({label for product in products for label, _ in product.attributes})
        usual = [label for label in labels if 2 * stated[label] > given[label] >= _FEWEST]
        return replace(
            habits,
            leading=[label for label in usual if 2 * before[label] > stated[label]],
            trailing=[label for label in usual if 2 * before[label] <= stated[label]],
            context=[label for label in labels if label not in usual],
            distrusted=sorted(entry for entry, count in overruled.items() if 5 * count > given[entry] >= _FEWEST),
        )

    def role(self, label: str, columns: Columns) -> str | None:
        """Of a label's values: "keywords", "context" or nothing, as for a column that the model never met."""
        if label in columns.keyword_labels:
            return "keywords"
        if label in columns.context_labels or label in self.context:
            return "context"
        if label in self.leading or label in self.trailing or label in (COLOR, MATERIAL):
            return "keywords"
        return "context" if label in (BRAND, AUDIENCE) else None

    def request(self, product: Product, columns: Columns, avoid: Collection[str] = ()) -> Asked:
        """Never looks at the description. `avoid` has `plain` phrases, and an attribute that holds one is left out."""
        title = self._title(product)
        parts, contradiction = title.parts, ""
        named = plain(" ".join(split_label(keyword)[1] for keyword in parts.keywords) + " " + title.audience)
        keywords: dict[bool, list[str]] = {True: [], False: []}
        context = [f"{AUDIENCE}={title.audience}"] if title.audience else []
        for label, value in product.attributes:
            role, entry = self.role(label, columns), f"{label}={value}"
            if label == AUDIENCE and not has_unspaced(value):
                value = audience_of(value)
            words = _plain(value)
            if not role or not value or (holds(named, words) and label != BRAND):
                continue
            if label != BRAND and _same_kind(words, named) and not columns.keyword_labels:
                contradiction = contradiction or entry * _disagree(words, named)
                if label in (COLOR, AUDIENCE) or _disagree(words, named):
                    continue
            if entry in self._distrusted:
                continue
            if label != BRAND and not columns.keyword_labels and words in KINDS:
                value = value.lower()
            elif label != BRAND and not columns.keyword_labels:
                value = self.spellings.get(value.lower(), value)
            leads = label in self.leading or (label == COLOR and label not in self.trailing)
            (keywords[leads and not columns.keyword_labels] if role == "keywords" else context).append(
                f"{label}={value}"
            )

        leading = sorted(keywords[True], key=lambda entry: not entry.startswith(f"{COLOR}="))
        ordered = replace(
            parts, modifiers=parts.modifiers + leading, features=parts.features + keywords[False]
        ).keywords
        context = sorted(context, key=lambda entry: not entry.startswith(f"{BRAND}=")) + list(title.remarks)
        if avoid:
            ordered, context = (
                [e for e in entries if e == parts.product or not any(holds(plain(split_label(e)[1]), a) for a in avoid)]
                for entries in (ordered, context)
            )
        limit = MAX_KEYWORDS + 1 if columns.keyword_labels else _MOST_KEYWORDS
        item = Item(list(dict.fromkeys(ordered))[:limit], list(dict.fromkeys(context))[:limit])
        return Asked(item, contradiction, free_order=bool(has_unspaced(product.title)))

    @cached_property
    def _distrusted(self) -> set[str]:
        return set(self.distrusted)

    @cached_property
    def _phrases(self) -> set[str]:
        return set(self.phrases)

    def _title(self, product: Product) -> Title:
        brand = next((value for label, value in product.attributes if label == BRAND), None)
        title = without_brand(product.title, brand) or product.title if brand else product.title
        return read_chinese(title, self._phrases) if has_unspaced(title) else read_english(title, self.spellings)


def as_reason(item: Item) -> Item:
    """The product and the one thing most worth saying of it."""
    ranks = {"product": 0, "products": 0, FEATURE: 1, MATERIAL: 2}
    best = sorted(item.keywords, key=lambda keyword: ranks.get(split_label(keyword)[0], 3))[:2]
    return Item([keyword for keyword in item.keywords if keyword in best]) if best else item


def _same_kind(value: str, title: str) -> list[str]:
    """The title's colours, if the value is a colour; likewise for materials and for men and women."""
    kind = KINDS.get(value) or KINDS.get(value.rpartition(" ")[2])
    if kind not in (COLOR, MATERIAL, AUDIENCE):
        return []
    units = title.split()
    terms = [*units, *map(" ".join, itertools.pairwise(units))] if not title.isascii() else units
    return [term for term in terms if KINDS.get(term) == kind]


def _disagree(value: str, title: str) -> bool:
    rivals = _same_kind(value, title)
    families = FAMILIES.get(value) or FAMILIES.get(value.rpartition(" ")[2], set())
    return bool(rivals) and not any(families & FAMILIES[rival] for rival in rivals)


def _spellings(products: Sequence[Product]) -> dict[str, str]:
    """Lower case wins unless it is rare: descriptions often repeat their title with its capitals."""
    seen: dict[str, Counter[str]] = defaultdict(Counter)
    for product in products:
        for sentence in split_sentences(product.description):
            for word in re.findall(r"(?<=[^:] )[A-Za-z][\w'-]*", sentence):
                seen[word.lower()][word] += 1
    brands: dict[str, set[str]] = defaultdict(set)
    for product in products:
        for word in re.findall(r"(?<= )[A-Z][a-z]{2,}\b", product.title):
            brands[word.lower()].update(value for label, value in product.attributes if label == BRAND)
    usual = {word: word for word, names in brands.items() if len(names) >= _FEWEST}  # No one brand's name for a thing.
    for word, forms in seen.items():
        common = [form for form, count in forms.most_common() if 10 * count >= forms.total()] or [word]
        best = min(common, key=lambda form: sum(map(str.isupper, form)))
        if best == word or not best.istitle():
            usual[word] = common[0] if re.match("[a-z]-", word) else best
    return dict(sorted(usual.items()))


def _shared_phrases(products: Sequence[Product]) -> list[str]:
    """What Chinese titles have in common with their own descriptions, often and in one piece."""
    counts = Counter(phrase for product in products if has_unspaced(product.title) for phrase in set(_shared(product)))
    often = {phrase for phrase, count in counts.items() if count >= 2}
    compounds = {p for p in often if any(p[:cut] in often and p[cut:] in often for cut in range(2, len(p) - 1))}
    return sorted(often - compounds)


def _shared(product: Product) -> Iterator[str]:
    for run in re.findall(f"[{UNSPACED}]{{2,}}", product.title):
        matcher = difflib.SequenceMatcher(None, run, product.description, autojunk=False)
        spans = [(0, len(run))]
        while spans:
            start, end = spans.pop()
            first, _, length = matcher.find_longest_match(start, end)
            if length > 1:
                yield run[first : first + length]
                spans += [(start, first), (first + length, end)]
