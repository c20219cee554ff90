"""Run one of the two papers' experiments, from training to its tables and figures."""

import functools
import importlib

from absl import flags

from apex_tf.cli.parsing import Action, define_settings, given, require_evaluate_extra
from apex_tf.evaluation.experiments.settings import ApexSettings, RewritingSettings, SentimentSettings
from apex_tf.settings import Settings

_EXPERIMENTS: dict[str, tuple[type[Settings], str]] = {
    "kl": (ApexSettings, "Apex, Figure 3: the KL and its weight against the step, under PI control and annealing."),
    "table1": (ApexSettings, "Apex, Tables 1 and 2: diversity, accuracy and order accuracy, and sample texts."),
    "sentiment": (SentimentSettings, "Rewriting: Yelp and IMDB, against Ctrl-gen, Cross-align and published outputs."),
    "shakespeare": (RewritingSettings, "Rewriting: modern English to Shakespeare's, from paired and unpaired lines."),
    "ablation": (RewritingSettings, "Rewriting: three reconstruction losses, with and without the adversarial one."),
    "grammar": (RewritingSettings, "Rewriting: mood, tense, voice and negation at once, and the 16-row grid."),
}


def _run(experiment: str, kind: type[Settings], values: flags.FlagValues) -> None:
    settings = kind(**given(values, kind))
    require_evaluate_extra()
    module = "experiments.apex" if kind is ApexSettings else "rewriting.experiments"
    print(*getattr(importlib.import_module(f"apex_tf.evaluation.{module}"), experiment)(settings), sep="\n")


ACTIONS = {
    name: Action(
        summary,
        "--corpora=DIR --out=DIR [--scale=cpu|paper] [--seeds=N]",
        functools.partial(define_settings, settings=kind),
        functools.partial(_run, name, kind),
    )
    for name, (kind, summary) in _EXPERIMENTS.items()
}
