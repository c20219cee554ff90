"""What a shop's descriptions say of its titles and columns, and the request that this gives for a product."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

from apex_tf.data.claims.captions import is_caption
from apex_tf.data.claims.lexicon import AUDIENCE, BRAND, COLOR, FAMILIES, FEATURE, KINDS, MATERIAL, holds, plain
from apex_tf.data.claims.parts import Parts
from apex_tf.data.items import Item, sampled, split_label, value_of
from apex_tf.data.scripts import has_unspaced, split_sentences
from apex_tf.data.shop.chinese import read_chinese, shared_phrases
from apex_tf.data.shop.columns import Columns
from apex_tf.data.shop.products import Product
from apex_tf.data.shop.titles import Title, audience_of, read_english, without_brand

_FEWEST = 5  # Rows from which a rate counts.
_MOST_KEYWORDS = 15
_HARD = {"metal", "wood", "mineral", "plastic"}  # Families of materials.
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
    mostly_captions: bool = False

    @classmethod
    def learn(cls, products: Sequence[Product]) -> Self:
        """From products whose descriptions are plain text."""
        products = sampled(products, _SAMPLE)
        habits = cls(phrases=shared_phrases(products), spellings=_spellings(products))
        given, stated, before, overruled = (Counter[str]() for _ in range(4))
        for product in products:
            (title, named), text = habits._title(product), plain(product.description)
            noun = f" {text} ".find(f" {plain(title.parts.product).rpartition(' ')[2]} ")
            for label, value in product.attributes:
                given[f"{label}={value}"] += 1
                overruled[f"{label}={value}"] += _contradicts(label, [value], title, named)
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
            mostly_captions=4 * sum(is_caption(split_sentences(each.description)) for each in products)
            > 3 * len(products),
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
        title, named = self._title(product)
        parts, context = title.parts, [f"{AUDIENCE}={title.audience}"] if title.audience else []
        colors, modifiers, features, contradiction = list[str](), list[str](), list[str](), ""
        for label, given in product.attributes:
            role, value = self.role(label, columns), self._spelled(label, given)
            if not (role and value):
                continue
            if label != BRAND:
                words, siblings = _plain(value), [other for name, other in product.attributes if name == label]
                if holds(named, words) and not (label == MATERIAL and len(siblings) > 1):
                    continue
                if _contradicts(label, siblings, title, named):
                    contradiction = contradiction or f"{label}={given}"
                    continue
                is_safe = f"{label}={given}" not in self._distrusted and self._adds(
                    label, words, title, named, len(siblings)
                )
                if not (is_safe or label in columns.keyword_labels):
                    continue
            if role == "context":
                context.insert(0 if label == BRAND else len(context), f"{label}={value}")
            elif columns.keyword_labels or label in self.trailing or label not in (COLOR, *self.leading):
                features.append(f"{label}={value}")
            else:
                (colors if label == COLOR else modifiers).append(f"{label}={value}")

        if colors or modifiers or features:
            parts = Parts(
                parts.pack, parts.colors + colors, parts.modifiers + modifiers, parts.product, parts.features + features
            )
        keywords = parts.keywords
        if avoid:
            keywords, context = (
                [e for e in entries if e == parts.product or not any(holds(plain(value_of(e)), a) for a in avoid)]
                for entries in (keywords, context)
            )
        limit = None if columns.keyword_labels else _MOST_KEYWORDS
        return Asked(Item(keywords[:limit], context[:limit]), contradiction, bool(has_unspaced(product.title)))

    def _adds(self, label: str, words: str, title: Title, named: str, values: int) -> bool:
        """Whether a value that the title does not contradict is safe to say."""
        if label == AUDIENCE:
            return not (title.audience or holds(named, "unisex") or values > 1)
        if label not in (COLOR, MATERIAL):
            return True
        # Navy says more than blue. And colour columns are often made by finding red in "embroidered".
        if label == COLOR and (_of_kind(COLOR, named) or words in named):
            return False
        # Of a column that the model never met, "see label" and "not leather" would be written as they are.
        is_met = label in (*self.leading, *self.trailing, *self.context)
        return is_met or (bool(_of_kind(label, words)) and not holds(words, "not"))

    def _spelled(self, label: str, value: str) -> str:
        """As it would stand in a sentence."""
        if label == AUDIENCE and not has_unspaced(value):
            return audience_of(value)
        if label == BRAND or value.isupper():
            return value
        is_common = all(
            word in KINDS or word in self.spellings or word == "and" or not word.isalpha()
            for word in _plain(value).split()
        )
        lower = " ".join(word if re.search("[A-Z]{2}", word) else word.lower() for word in value.split(" "))
        return self.spellings.get(value.lower(), lower if is_common else value)

    @cached_property
    def _distrusted(self) -> set[str]:
        return set(self.distrusted)

    @cached_property
    def _phrases(self) -> set[str]:
        return set(self.phrases)

    @cached_property
    def _read(self) -> Callable[[str], tuple[Title, str]]:
        @lru_cache(maxsize=2_048)  # Without their brands, many titles are the same.
        def read(text: str) -> tuple[Title, str]:
            title = read_chinese(text, self._phrases) if has_unspaced(text) else read_english(text, self.spellings)
            values = [keyword.partition("=")[2] or keyword for keyword in title.parts.keywords]
            return title, plain(" ".join([*values, title.audience]))

        return read

    def _title(self, product: Product) -> tuple[Title, str]:
        """With all that its keywords say, `plain`."""
        for label, brand in product.attributes:
            if label == BRAND:
                return self._read(without_brand(product.title, brand) or product.title)
        return self._read(product.title)


def as_reason(item: Item) -> Item:
    """The product and the one thing most worth saying of it."""
    ranks = {"product": 0, "products": 0, FEATURE: 1, MATERIAL: 2}
    best = sorted(item.keywords, key=lambda keyword: ranks.get(split_label(keyword)[0], 3))[:2]
    return Item([keyword for keyword in item.keywords if keyword in best]) if best else item


def _of_kind(kind: str, text: str) -> list[str]:
    """The terms of one kind in a `plain` text."""
    units = text.split()
    terms = units if text.isascii() else [*units, *map(" ".join, itertools.pairwise(units))]
    return [term for term in terms if KINDS.get(term) == kind]


def _contradicts(label: str, values: Sequence[str], title: Title, named: str) -> bool:
    """Whether a column and the title both name colours, fabrics or people, and have none in common."""
    kind = {"colour": COLOR, "fabric": MATERIAL}.get(label, label)
    if kind not in (COLOR, MATERIAL, AUDIENCE):
        return False
    texts = (title.audience if kind == AUDIENCE else named, " ".join(map(_plain, values)))
    said, given = ({family for term in _of_kind(kind, text) for family in FAMILIES[term]} for text in texts)
    # A thing may well be of wood and metal, and "Non-Iron" or "Diamond Pattern" is of neither.
    return said.isdisjoint(given) and bool(said - _HARD and given - _HARD)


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
