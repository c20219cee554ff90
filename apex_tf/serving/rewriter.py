"""The Python interface for rewriting."""

import logging
import textwrap
from collections.abc import Iterable, Iterator, Mapping

from apex_tf.errors import UserError
from apex_tf.serving.caller import Caller, Result
from apex_tf.serving.protocol import ERROR, NOTHING_TO_REWRITE, OK, Rewrite
from apex_tf.settings import flag_text

log = logging.getLogger(__name__)


class Rewriter(Caller):
    """Rewrites texts with a trained model. Safe to share between threads."""

    rewrites = True

    def rewrite(self, text: str, **attributes: object) -> str:
        """`text` with the values given, as in `sentiment="positive"`. The other attributes stay as they are."""
        return self.checked(_as_request(text, spelled(attributes)))

    def rewrite_many(self, texts: Iterable[str], **attributes: object) -> Iterator[Result]:
        """A result for each text, in input order, reading only a few batches ahead. A bad text spoils no other."""
        if isinstance(texts, str | Mapping):
            raise UserError("rewrite_many takes a list of texts. For one text, call rewrite.")
        self.require_known(choices := spelled(attributes))
        return self.answer(_as_request(text, choices) for text in texts)

    def checked(self, request: Rewrite | Result) -> str:
        """The text, with a warning if it should be read first."""
        [result] = self._results([request], 1)
        if not result.texts:
            raise _refusal(result)
        if result.status != OK:
            log.warning("%s: %s.", textwrap.shorten(result.text, 40, placeholder="…"), result.status)
        return result.text

    def require_known(self, choices: str) -> None:
        """Refuses now what the model would refuse for every text. Only it knows, as it may be on a server."""
        [result] = self._results([Rewrite("", choices)], 1)
        if result.status != ERROR + NOTHING_TO_REWRITE:
            raise _refusal(result)


def spelled(attributes: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={flag_text(value)}" for name, value in attributes.items() if value is not None)


def _as_request(text: object, choices: str) -> Rewrite | Result:
    if isinstance(text, str):
        return Rewrite(text, choices)
    return Result([], f"{ERROR}{NOTHING_TO_REWRITE}, but a value of type {type(text).__name__}")


def _refusal(result: Result) -> UserError:
    return UserError(f"The request has {result.status.removeprefix(ERROR)}.")
