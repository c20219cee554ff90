"""The rewriting experiments' results as Markdown."""

from collections.abc import Mapping, Sequence

from apex_tf.evaluation import Report
from apex_tf.evaluation.experiments.results import Seeds
from apex_tf.evaluation.experiments.tables import Column
from apex_tf.evaluation.markdown import plain, table
from apex_tf.evaluation.rewriting.grammar import GRID, GRID_SENTENCE, Grammar


def _columns(key: str, titles: Mapping[str, str]) -> tuple[Column, ...]:
    return tuple(Column(title, (key, name)) for name, title in titles.items())


TRANSFER = _columns(
    "scores",
    {
        "accuracy": "accuracy",
        "round_trip_bleu_1": "round-trip B-1",
        "round_trip_bleu_4": "round-trip B-4",
        "bleu_to_input": "BLEU to input",
        "bleu_to_references": "BLEU to references",
        "g": "G",
        "perplexity": "perplexity",
    },
)
TRANSLATION = _columns("scores", {"bleu_to_references": "BLEU", "bleu_to_input": "BLEU to input"})
NAMES = _columns("names", {"kept": "unseen names and numbers kept, %", "changed": "of sentences changed, %"})
BY_RULES, CHANGED = (
    tuple(Column(name, ("rules", name, which)) for name in Grammar._fields) for which in ("all", "changed")
)
BY_RULES += (Column("all four", ("rules", "together")), *_columns("scores", {"bleu_to_input": "BLEU to input"}))
BY_CLASSIFIER = _columns("scores", {f"accuracy_{name}": name for name in Grammar._fields} | {"accuracy": "all four"})


def budget(systems: Sequence[Seeds]) -> str:
    steps = ", ".join(f"{each.system.title} {int(each.results[0]['identity']['train_steps']):,}" for each in systems)
    return f"Seeds: {len(systems[0].results)}. Steps: {steps}."


def samples(systems: Sequence[Seeds]) -> str:
    """Of the first seed."""
    parts = []
    for cases in zip(*(each.results[0]["samples"] for each in systems), strict=True):
        source, wanted, _ = cases[0]
        rows = [[each.system.title, plain(text)] for each, (_, _, text) in zip(systems, cases, strict=True)]
        parts.append(table([plain(wanted), plain(source)], rows))
    return "\n\n".join(parts)


def grid(systems: Sequence[Seeds]) -> str:
    rows = [[*row, *(plain(each.results[0]["grid"][n]) for each in systems)] for n, row in enumerate(GRID)]
    return f"From “{GRID_SENTENCE}”:\n\n" + table([*Grammar._fields, *(each.system.title for each in systems)], rows)


def agreement(agreed: Mapping[str, Report]) -> str:
    titles = {"any": "the rules find a clause", "one": "they find just one, as in training"}
    rows = [
        [titles[which], f"{report['sentences']:,} ({report['coverage']:.0f}%)"]
        + [f"{report[name]['all']:.1f} ({report[name]['balanced']:.1f})" for name in Grammar._fields]
        for which, report in agreed.items()
    ]
    return table(["sentences with a finite main clause where", "count", *Grammar._fields], rows)
