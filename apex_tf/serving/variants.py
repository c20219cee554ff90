"""Several distinct texts for a request, the most likely first."""

from collections.abc import Callable, Sequence

from apex_tf.data.items import wording
from apex_tf.serving.protocol import MAX_DIVERSITY, Answer, AnyRequest, Rewrite

DEFAULT_DIVERSITY = 0.5
_ROUNDS = 12
_WIDENING = 0.15  # Added to the diversity in each round after the second, for the requests still short of texts.

Backend = Callable[[Sequence[AnyRequest]], list[Answer]]


def distinct_answers(backend: Backend, requests: Sequence[AnyRequest], num: int) -> list[list[Answer]]:
    """Up to `num` answers for each request, or one without a text. No request's answers depend on the others."""
    if num == 1:
        return [[answer] for answer in backend(requests)]
    found: list[dict[str, Answer]] = [{} for _ in requests]
    refusals: dict[int, Answer] = {}
    short = list(range(len(requests)))
    for attempt in range(_ROUNDS):
        asked = [(index, attempt * num + variant) for index in short for variant in range(num - len(found[index]))]
        rows = [_drawn(requests[index], draw, _WIDENING * max(attempt - 1, 0)) for index, draw in asked]
        for (index, _), answer in zip(asked, backend(rows), strict=True):
            if answer.text:
                found[index].setdefault(wording(answer.text), answer)
            else:
                refusals.setdefault(index, answer)
        short = [index for index in short if 0 < len(found[index]) < num]
        if not short:
            break
    return [
        sorted(answers.values(), key=_rank) if answers else [refusals[index]] for index, answers in enumerate(found)
    ]


def _drawn(request: AnyRequest, draw: int, widening: float) -> AnyRequest:
    """Draw 0 is the request itself, so a server that is sent it writes the same text."""
    if not draw or isinstance(request, Rewrite):
        return request
    diversity = min((request.diversity or DEFAULT_DIVERSITY) + widening, MAX_DIVERSITY)
    return request._replace(diversity=diversity, seed=request.seed + (draw << 32))


def _rank(answer: Answer) -> float:
    return -answer.score
