"""What is said of a product, by its part in an English sentence."""

from dataclasses import dataclass, field

from apex_tf.data.claims.lexicon import (
    AUDIENCE,
    BRAND,
    COLOR,
    FEATURE,
    LINE,
    PACK,
    PRODUCT,
    PRODUCTS,
    holds,
    is_plural,
    plain,
)
from apex_tf.data.items import Item, split_label, value_of


@dataclass
class Parts:
    """What is said of a product. Each part is a keyword, with its label if it has one."""

    pack: str = ""
    colors: list[str] = field(default_factory=list)
    modifiers: list[str] = field(default_factory=list)
    product: str = ""
    features: list[str] = field(default_factory=list)

    @property
    def keywords(self) -> list[str]:
        return [part for part in (self.pack, *self.colors, *self.modifiers, self.product, *self.features) if part]

    @property
    def is_plural(self) -> bool:
        return not self.pack and is_plural(value_of(self.product))

    def name(self) -> str:
        """As in "navy and white printed shirt"."""
        words = [value_of(self.pack), listed(list(map(value_of, self.colors))), *map(value_of, self.modifiers)]
        return " ".join(filter(None, [*words, value_of(self.product) or "piece"]))


def product_keyword(name: str) -> str:
    """The label tells the model the number, which it cannot see in a word that it never met."""
    return f"{PRODUCTS if is_plural(name) else PRODUCT}={name}"


def parts_of(item: Item, name: str | None = None, caption: str = "") -> Parts:
    """The request's keywords by their part in a sentence. One from a column goes where the `caption` has it."""
    parts = Parts()
    for keyword in item.keywords:
        label, value = split_label(keyword)
        if label == PACK:
            parts.pack = keyword
        elif label in (PRODUCT, PRODUCTS):
            parts.product = keyword
        elif label in (COLOR, "colour"):
            parts.colors.append(keyword)
        elif label in (BRAND, AUDIENCE):
            continue
        elif label in ("", LINE) or (name is not None and holds(plain(name), plain(value))):
            parts.modifiers.append(keyword)
        elif label == FEATURE or holds(plain(caption), plain(value)):
            parts.features.append(keyword)
    nouns = [part for part in parts.modifiers if name and plain(name).endswith(plain(value_of(part)))]
    if nouns and not parts.product:
        parts.modifiers.remove(nouns[0])
        parts.product = nouns[0]
    return parts


def listed(values: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(values[:-1]), *values[-1:]]))
