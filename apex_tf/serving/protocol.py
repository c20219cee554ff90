"""What goes into an exported model and what comes out, for the graph and for its clients."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from apex_tf.config import WriteSettings
from apex_tf.data.items import Item, join_keywords

OK = "ok"
# There is a text, but read it first.
CHECK = "check: "
FORCED = "check: a keyword had to be forced in"
CUT = "check: the text was cut at the length limit"
BANNED = "check: the model had to be kept from a word that it wanted"
HELD = "check: the model would have ended before the last keyword"
UNCHECKED = "check: this model spells keywords out and may drop or reorder them"
UNFAMILIAR = "check: the keywords are unlike those that the model was trained on"
# There is no text. A reason follows.
ERROR = "error: "
CANNOT_FIT = "the keywords cannot fit in a text of max_chars characters"
NO_TEXT = "the model wrote no whole sentence"
NO_REASON = "the keywords cannot fit in one sentence"
KEYWORD_AVOIDED = "a keyword holds a word that is to be avoided"
NOT_AVOIDED = "the model found no text without the words to avoid"
INVENTED = "every text that the model tried stated a fact which the request lacks"

# A rewriter's.
MAX_TEXT_BYTES = 65_536
MAX_SENTENCE_WORDS = 100  # Punctuation included.
NOT_CHANGED, DRIFTED = " did not change", " may have changed too"  # After CHECK and the attributes.
ALREADY = "check: the model finds these values there already, so the text did not change"
NO_WORDS = "check: the text has no word that the model knows and may change, so it did not change"
DOUBTFUL = "check: a sentence may read badly, or have lost some of its content"
LONG_SENTENCE = f"check: a sentence of more than {MAX_SENTENCE_WORDS} words did not change"
NAMES_LOST = "check: this model cannot copy, so it loses names, numbers and unknown words"
TEXT_TOO_LONG = f"more than {MAX_TEXT_BYTES:,} bytes of text or of attributes"
NOTHING_TO_REWRITE = "no text"
UNKNOWN_CHOICE = "an unknown attribute or value"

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


class Rewrite(NamedTuple):
    """One row of a rewriter's signatures."""

    text: str
    attributes: str  # As in "sentiment=positive, tense=past".


AnyRequest = Request | Rewrite


class Answer(NamedTuple):
    """One row of the `with_score` signature."""

    text: str
    status: str
    score: float  # A log probability. A writer's: of the sampled tokens, or 0. A rewriter's: of the wanted labels.


_DTYPES = {str: np.object_, bool: np.bool_, float: np.float32, int: np.int64}


def dtypes_of(kind: type[AnyRequest]) -> dict[str, type]:
    return {name: _DTYPES[each] for name, each in kind.__annotations__.items()}


def both_checks(first: str, second: str) -> str:
    """One status for two, either of which may be OK."""
    return second if first == OK else first if second == OK else f"{first}; {second.partition(' ')[2]}"


def as_inputs(requests: Sequence[AnyRequest]) -> dict[str, np.ndarray]:
    """Text that is not valid Unicode goes on as invalid UTF-8, and the graph refuses that row."""
    return {
        name: np.array(
            [cell.encode(errors="surrogatepass") for cell in column] if dtype is np.object_ else column, dtype
        )
        for (name, dtype), column in zip(dtypes_of(type(requests[0])).items(), zip(*requests, strict=True), strict=True)
    }
