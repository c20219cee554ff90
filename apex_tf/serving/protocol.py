"""What goes into an exported writer and what comes out, for the graph and for its clients."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from apex_tf.config import WriteSettings
from apex_tf.data.items import Item, join_keywords

OK = "ok"
# There is a text, but read it first.
FORCED = "check: a keyword had to be forced in"
CUT = "check: the text was cut at the length limit"
BANNED = "check: the model had to be kept from a word that it wanted"
HELD = "check: the model would have ended before the last keyword"
UNCHECKED = "check: this model spells keywords out and may drop or reorder them"
UNFAMILIAR = "check: the keywords are unlike those that the model was trained on"
# There is no text. A reason follows.
ERROR = "error: "
CANNOT_FIT = "the keywords cannot fit in a text of max_chars characters"
NO_TEXT = "the model wrote nothing"
NO_REASON = "the keywords cannot fit in one sentence"
KEYWORD_AVOIDED = "a keyword holds a word that is to be avoided"
NOT_AVOIDED = "the model found no text without the words to avoid"
INVENTED = "every text that the model tried stated a fact which the request lacks"

MAX_DIVERSITY = 2.0  # Users' range ends at 1. Clients go past it to find more distinct texts than 1 has given.


class Request(NamedTuple):
    """One row of the `with_score` signature. `with_options` lacks the last two fields."""

    keywords: str
    context: str = ""
    avoid: str = ""
    free_order: bool = False
    diversity: float = 0.0
    max_chars: int = 0
    style: str = ""
    seed: int = 0
    guards: bool = True
    temperature: float = -1.0  # Below 0: the same as the diversity.

    @classmethod
    def of(cls, item: Item, settings: WriteSettings, free_order: bool = False) -> Self:
        """`free_order` holds where the settings leave the order open."""
        return cls(
            join_keywords(item.keywords),
            join_keywords(item.context),
            settings.avoid,
            settings.order == "free" if settings.order else free_order,
            settings.diversity or 0.0,
            settings.max_chars,
            settings.style,
            settings.seed,
            settings.guards,
            -1.0 if settings.temperature is None else settings.temperature,
        )


class Answer(NamedTuple):
    """One row of the `with_score` signature."""

    text: str
    status: str
    score: float  # The log probability of the sampled tokens; 0 for a greedy text.


DTYPES: dict[str, type] = {
    name: {str: np.object_, bool: np.bool_, float: np.float32, int: np.int64}[kind]
    for name, kind in Request.__annotations__.items()
}


def both_checks(first: str, second: str) -> str:
    """One status for two, either of which may be OK."""
    return second if first == OK else first if second == OK else f"{first}; {second.partition(' ')[2]}"


def as_inputs(requests: Sequence[Request]) -> dict[str, np.ndarray]:
    """Text that is not valid Unicode goes on as invalid UTF-8, and the graph refuses that row."""
    return {
        name: np.array(
            [cell.encode(errors="surrogatepass") for cell in column] if dtype is np.object_ else column, dtype
        )
        for (name, dtype), column in zip(DTYPES.items(), zip(*requests, strict=True), strict=True)
    }
