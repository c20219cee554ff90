"""Run one of the Apex paper's experiments, from training to its tables and figures."""

import functools

from absl import flags

from apex_tf.cli.parsing import Action, define_settings, given, require_evaluate_extra
from apex_tf.evaluation.experiments.settings import ReproduceSettings


def _run(experiment: str, values: flags.FlagValues) -> None:
    settings = ReproduceSettings(**given(values, ReproduceSettings))
    require_evaluate_extra()
    from apex_tf.evaluation.experiments import apex

    print(*getattr(apex, experiment)(settings), sep="\n")


ACTIONS = {
    name: Action(
        summary,
        "--corpora=DIR --out=DIR [--scale=cpu|paper] [--seeds=N]",
        functools.partial(define_settings, settings=ReproduceSettings),
        functools.partial(_run, name),
    )
    for name, summary in {
        "kl": "Figure 3: the KL and its weight against the step, under PI control and under annealing.",
        "table1": "Tables 1 and 2: every system's diversity, accuracy and order accuracy, and sample texts.",
    }.items()
}
