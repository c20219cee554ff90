"""What the training data says about labels, as in `material=linen`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean
from typing import Self

from apex_tf.data.alignment import find_mentions, mention_order
from apex_tf.data.claims.lexicon import COLOR, FEATURE, LINE, PACK, PRODUCT, PRODUCTS, QUALITY, is_adjective
from apex_tf.data.items import MAX_KEYWORDS, Item, split_label, value_of
from apex_tf.data.reading import ItemFile
from apex_tf.data.shop.columns import label_of

_NEARLY_ALWAYS = 0.95
_FEWEST_USES = 5  # Of a value, for it to have a place of its own and not its label's.


@dataclass(frozen=True)
class Labels:
    names: Sequence[str]  # A label's id is its index plus one; 0 is no label.
    required: Sequence[str]  # In an attribute list, these give keywords and the rest give context.
    # For a model that is given an order: where texts mention `label=value`, or any value of a label, from 0 to 1.
    # None for what they mostly leave out.
    places: Mapping[str, float | None] = field(default_factory=dict)

    @classmethod
    def learn(cls, items: Iterable[Item]) -> Self:
        uses, whole_in_text, value_in_text = Counter[str](), Counter[str](), Counter[str]()
        for item in items:
            text = item.text.lower()
            for entry in item.keywords + item.context:
                label, value = split_label(entry)
                uses[label] += 1
                whole_in_text[label] += entry.lower() in text
                value_in_text[label] += value.lower() in text
        # Where the texts spell out `E=mc2` whole, E is no label.
        names = sorted(label for label in uses if label and whole_in_text[label] <= uses[label] / 2)
        return cls(names, [label for label in names if value_in_text[label] >= _NEARLY_ALWAYS * uses[label]])

    def with_places(self, items: Iterable[Item], by_label: bool = False) -> Self:
        """Learns from attribute lists which entries their texts usually mention, and in what order.

        `by_label` gives all of a label's values one place, so that a model has few orders to learn.
        """
        uses, seen = Counter[str](), defaultdict(list)
        for item in items:
            found = self.as_its_text_has_it(item).keywords
            for entry in item.context:
                for key in (entry.lower(), split_label(entry)[0]):
                    uses[key] += 1
                    if entry in found:
                        seen[key].append((found.index(entry) + 0.5) / len(found))
        places = {
            key: round(fmean(seen[key.partition("=")[0].strip() if by_label else key]), 4)
            if 2 * len(seen[key]) >= count
            else None
            for key, count in uses.items()
            if count >= _FEWEST_USES
        }
        return replace(self, places=places)

    @cached_property
    def ids(self) -> dict[str, int]:
        ids = {name: index for index, name in enumerate(self.names, 1)}
        return {"colour": ids[COLOR], **ids} if COLOR in ids else ids

    def value(self, entry: str) -> str:
        """What a text shows of a keyword."""
        return split_label(entry, self.ids)[1]

    def as_its_text_has_it(self, item: Item) -> Item:
        """With whatever its text mentions as keywords, in that order, and the rest as context."""
        entries = item.keywords + item.context
        found = mention_order(find_mentions(item.text, list(map(self.value, entries))))[:MAX_KEYWORDS]
        others = [entry for index, entry in enumerate(entries) if index not in found]
        return Item([entries[index] for index in found], others[:MAX_KEYWORDS], item.text)

    def requests(self, file: ItemFile) -> list[Item]:
        """The file's items as this model takes them. No text is looked at."""
        if file.is_attribute_list:
            return list(map(self.parted, file.items))
        return list(map(self.understood, file.items)) if file.habits else file.items

    def understood(self, item: Item) -> Item:
        """A catalogue's request with the nearest label, or none, for each that the model lacks and would write out."""
        if all(entry.partition("=")[0] in self.ids or "=" not in entry for entry in item.keywords + item.context):
            return item
        keywords = [self._relabelled(entry, QUALITY if is_adjective(entry) else FEATURE) for entry in item.keywords]
        return Item(keywords, [self._relabelled(entry, "") for entry in item.context], item.text)

    def _relabelled(self, entry: str, otherwise: str) -> str:
        label, has_label, value = entry.partition("=")
        if not has_label or label in self.ids:
            return entry
        options = [] if label in (PRODUCT, PRODUCTS, PACK, LINE) else [label_of(label), otherwise]
        return next((f"{option}={value}" for option in options if option in self.ids), value)

    def parted(self, item: Item) -> Item:
        """An attribute list as keywords and context."""
        places = {entry: self._place(entry) for entry in item.context}
        keywords: dict[str, str] = {}  # ADGEN gives one value under two labels; a text needs it once.
        for entry, place in places.items():
            if place is not None:
                keywords.setdefault(value_of(entry).lower(), entry)
        context = [entry for entry in item.context if places[entry] is None]
        return Item(sorted(keywords.values(), key=lambda entry: places[entry] or 0), context, item.text)

    def _place(self, entry: str) -> float | None:
        label = split_label(entry)[0]
        if self.places:
            return self.places.get(entry.lower(), self.places.get(label))
        return 0 if label in self.required else None
