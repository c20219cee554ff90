"""Whether names and numbers that a model never saw come through a rewrite."""

import random
from collections.abc import Sequence
from statistics import fmean

from apex_tf.data.sentences.attributes import Attributes
from apex_tf.evaluation.rewriting.sources import Case
from apex_tf.serving.protocol import Rewrite
from apex_tf.serving.rewriter import Rewriter

_SYLLABLES = ("zor", "bla", "qui", "mek", "vö", "thra", "lin", "dax", "pé", "wun", "sko", "riv")
# Some names are made of words that tell a sentiment, which is what a rewriter would most like to change.
_NAMES = ("{0}", "{0} {1}", "{0}'s", "Happy {0}", "{0} & {1}", "Great Wall {0}", "{0}-{1}", "Best Friend Cafe")
_NUMBERS = ("{0}", "{0}.{1}", "${0}.{1}", "{0}%", "{0},{1}0", "#{0}")
_FRAMES = (
    "at {name} , {text} ( {number} ) .",
    "{text} at {name} for {number} .",
    "{name} , table {number} : {text} .",
)


def kept_share(rewriter: Rewriter, attributes: Attributes, cases: Sequence[Case]) -> dict[str, float]:
    """Each sentence gets a made-up name and a number. `changed` is the share that the model rewrote at all."""
    rng, requests, kept = random.Random(0), [], []
    for case in cases:
        name = rng.choice(_NAMES).format(*("".join(rng.sample(_SYLLABLES, 3)).title() for _ in range(2)))
        number = rng.choice(_NUMBERS).format(rng.randrange(11, 999), rng.randrange(10, 99))
        text = rng.choice(_FRAMES).format(name=name, number=number, text=case.text.rstrip(" .!?"))
        requests.append(Rewrite(text, attributes.spelled(case.wanted)))
        kept.append((name, number))
    texts = [result.text for result in rewriter.answer(requests)]
    return {
        "kept": 100
        * fmean(all(f" {each} " in f" {text} " for each in own) for own, text in zip(kept, texts, strict=True)),
        "changed": 100 * fmean(text != request.text for text, request in zip(texts, requests, strict=True)),
    }
