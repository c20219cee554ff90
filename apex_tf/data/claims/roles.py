"""What each entry of a request is to an English sentence, whatever its label."""

import itertools
import re
from collections.abc import Mapping

from apex_tf.data.alignment import find_mentions
from apex_tf.data.claims.lexicon import (
    AUDIENCE,
    BRAND,
    COLOR,
    FEATURE,
    FINITE_VERBS,
    FUNCTION_WORDS,
    KINDS,
    LINE,
    MATERIAL,
    NOUNS,
    PACK,
    PARTICIPLES,
    PRODUCT,
    PRODUCTS,
    QUALITY,
    is_adjective,
    is_plural,
    plain,
)
from apex_tf.data.claims.parts import Parts, product_keyword
from apex_tf.data.items import Item, split_label, value_of
from apex_tf.data.shop.columns import TITLE_NAMES, label_of

STATEMENT = "statement"  # It has its own verb, as a shop's bullet point may.
NAMING, MODIFYING = (PACK, LINE, PRODUCT), (COLOR, MATERIAL, QUALITY)
_ROLES = (PACK, LINE, COLOR, MATERIAL, QUALITY, BRAND, AUDIENCE)
_LISTS_FEATURES = re.compile("$|.*(feature|detail|highlight|bullet)").match


def roles_of(item: Item, is_catalogue: bool) -> dict[str, str]:
    """Of the entries that a text should state, in their order. Context such as a category is not among them."""
    roles: dict[str, str] = {}
    for entry in item.keywords + item.context:
        label, value = split_label(entry)
        if label in (PRODUCTS, *TITLE_NAMES) and PRODUCT not in roles.values():
            roles[entry] = PRODUCT
        elif (known := label if label in _ROLES else label_of(label)) in _ROLES:
            roles[entry] = str(known)
        elif is_catalogue and not label:  # A word of the title.
            roles[entry] = LINE
        elif entry in item.keywords or _LISTS_FEATURES(label) or find_mentions(item.text, [value]):
            roles[entry] = _by_its_words(value)
    if MATERIAL in map(roles.get, item.keywords):  # Context would say it again: "nylon", and "lightweight nylon".
        roles = {entry: role for entry, role in roles.items() if role != MATERIAL or entry in item.keywords}
    if PRODUCT not in roles.values():
        things = (entry for entry in item.keywords if roles[entry] == FEATURE and _names_product(entry, item))
        roles |= dict.fromkeys(list(things)[:1], PRODUCT)
    return roles


def as_parts(roles: Mapping[str, str]) -> Parts:
    """With their roles as labels."""

    def of(*kinds: str) -> list[str]:
        return [f"{role}={value_of(entry)}" for entry, role in roles.items() if role in kinds]

    product = "".join(product_keyword(value_of(entry)) for entry in of(PRODUCT))
    return Parts("".join(of(PACK)[:1]), of(COLOR), of(LINE, MATERIAL, QUALITY), product, of(FEATURE))


def _by_its_words(value: str) -> str:
    words = value.lower().split()
    for word, following in itertools.pairwise(words):
        if len(words) > 3 and (word in FINITE_VERBS - NOUNS or (is_plural(word) and following not in FUNCTION_WORDS)):
            return STATEMENT
    if FUNCTION_WORDS.intersection(words[1:]) - {"and"}:
        return QUALITY if words[0] in PARTICIPLES and words[1] in FUNCTION_WORDS else FEATURE
    kind = KINDS.get(plain(value).rpartition(" ")[2])
    return kind if kind in (COLOR, MATERIAL) else QUALITY if is_adjective(value) else FEATURE


def _names_product(entry: str, item: Item) -> bool:
    """A name with a capital that comes first, or what the text calls "this" or "our"."""
    value = value_of(entry)
    if KINDS.get(noun := plain(value).rpartition(" ")[2]) == FEATURE or split_label(entry)[0] == FEATURE:
        return False
    is_pointed_at = re.search(rf"(?i)\b(this|these|our) ([\w%-]+,? ){{0,4}}{re.escape(noun)}\b", item.text)
    return (entry == item.keywords[0] and not value.islower()) or bool(is_pointed_at)
