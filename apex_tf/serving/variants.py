"""Several distinct texts for a request, the most likely first."""

from collections.abc import Callable, Sequence

from apex_tf.config import WriteSettings
from apex_tf.data.items import wording
from apex_tf.serving.protocol import ERROR, MAX_DIVERSITY, Answer, Request

DEFAULT_DIVERSITY = 0.5
_ROUNDS = 12
_WIDENING = 0.15  # Added to the diversity in each round after the second, for the requests still short of texts.

Backend = Callable[[Sequence[Request]], list[Answer]]


def distinct_answers(backend: Backend, requests: Sequence[Request], settings: WriteSettings) -> list[list[Answer]]:
    """Up to `settings.num` answers for each request. What one request gets does not depend on the others."""
    found: list[dict[str, Answer]] = [{} for _ in requests]
    short = list(range(len(requests)))
    base = DEFAULT_DIVERSITY if settings.diversity is None else settings.diversity
    for attempt in range(_ROUNDS):
        diversity = min(base + _WIDENING * max(attempt - 1, 0), MAX_DIVERSITY)
        asked = [
            (index, attempt * settings.num + variant)
            for index in short
            for variant in range(settings.num - len(found[index]))
        ]
        # Draw 0 has the user's own seed, so a server that is given that seed writes the same text.
        rows = [
            requests[index]._replace(
                diversity=diversity if draw or settings.diversity else 0.0, seed=settings.seed + (draw << 32)
            )
            for index, draw in asked
        ]
        for (index, _), answer in zip(asked, backend(rows), strict=True):
            found[index].setdefault(wording(answer.text) if settings.num > 1 else "", answer)
        short = [index for index in short if len(found[index]) < settings.num and not _refused(found[index])]
        if not short:
            break
    return [sorted(answers.values(), key=lambda answer: -answer.score) for answers in found]


def _refused(answers: dict[str, Answer]) -> bool:
    return next(iter(answers.values())).status.startswith(ERROR)
