"""What goes into an exported writer and what comes out, for the graph and for its clients."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from apex_tf.data.items import Item, join_keywords

OK = "ok"
# There is a text, but read it first.
FORCED = "check: a keyword had to be forced in"
CUT = "check: the text was cut at the length limit"
HELD = "check: the model would have ended before the last keyword"
UNCHECKED = "check: this model spells keywords out and may drop or reorder them"
# There is no text. A reason follows.
ERROR = "error: "

MAX_DIVERSITY = 2.0  # Users' range ends at 1. Clients go past it to find more distinct texts than 1 has given.


class Request(NamedTuple):
    """One row of the `with_options` signature."""

    keywords: str
    context: str = ""
    avoid: str = ""
    free_order: bool = False
    diversity: float = 0.0
    max_chars: int = 0
    style: str = ""
    seed: int = 0

    @classmethod
    def of(cls, item: Item, free_order: bool = False) -> Self:
        return cls(join_keywords(item.keywords), join_keywords(item.context), free_order=free_order)


class Answer(NamedTuple):
    """One row of the `with_score` signature."""

    text: str
    status: str
    score: float  # The log probability of the sampled tokens; 0 for a greedy text.


DTYPES: dict[str, type] = {
    name: {str: np.object_, bool: np.bool_, float: np.float32, int: np.int64}[kind]
    for name, kind in Request.__annotations__.items()
}


def as_inputs(requests: Sequence[Request]) -> dict[str, np.ndarray]:
    """Text that is not valid Unicode goes on as invalid UTF-8, and the graph refuses that row."""
    return {
        name: np.array(
            [cell.encode(errors="surrogatepass") for cell in column] if dtype is np.object_ else column, dtype
        )
        for (name, dtype), column in zip(DTYPES.items(), zip(*requests, strict=True), strict=True)
    }
