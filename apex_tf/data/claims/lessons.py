"""A training example: a request, and a text that states no fact beyond it."""

import random
from typing import NamedTuple

from apex_tf.data.items import Item, value_of

REASON_KEYWORDS = 2
_UNLABELLED = 0.6  # Share of the partial requests that have no labels, as people type them.


class Lesson(NamedTuple):
    item: Item
    is_reason: bool = False
    is_terse: bool = False  # As short as can be, so only for a request with a limit.


def maybe_unlabelled(item: Item, rng: random.Random) -> Item:
    if rng.random() >= _UNLABELLED:
        return item
    return Item([value_of(keyword) for keyword in item.keywords], item.context, item.text)
