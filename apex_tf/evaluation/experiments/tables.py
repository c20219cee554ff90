"""Results as Markdown."""

from collections.abc import Sequence
from typing import NamedTuple

from apex_tf.data.items import value_of
from apex_tf.evaluation.experiments.results import Seeds
from apex_tf.evaluation.markdown import plain, table


class Column(NamedTuple):
    title: str
    path: tuple[str, ...]
    decimals: int = 1
    scale: float = 1


_MEASURES = (
    *((f"Dis-{n}", f"dis_{n}", 0) for n in (1, 2, 3)),
    ("ROUGE-L", "rouge_l", 1),
    ("METEOR", "meteor", 1),
    *((f"self-BLEU-{n}", f"self_bleu_{n}", 1) for n in (1, 2, 3)),
    ("BLEU", "bleu", 1),
)
UNORDERED = (Column("KL", ("kl",), 2), *(Column(title, ("scores", name), digits) for title, name, digits in _MEASURES))
ORDERED = (
    Column("order accuracy, %", ("order_accuracy",), scale=100),
    *(Column(title, ("ordered", name), digits) for title, name, digits in _MEASURES),
)


def scores(systems: Sequence[Seeds], columns: Sequence[Column]) -> str:
    rows = [[each.system.title, *(_cell(each, column) for column in columns)] for each in systems]
    return table(["model", *(column.title for column in columns)], rows)


def final_kl(systems: Sequence[Seeds]) -> str:
    rows = [
        [each.system.title, *(f"{each.final(*part):.2f}" for part in (("kl", 0.5), ("kl", 0.05), ("kl_weight", 0.05)))]
        for each in systems
    ]
    return table(["model", "KL, second half", "KL, last 5%", "weight, last 5%"], rows)


def samples(systems: Sequence[Seeds]) -> str:
    """Of the first seed. A model without a latent writes the same text at each draw, and it is shown once."""
    parts = []
    for cases in zip(*(each.results[0]["cases"] for each in systems), strict=True):
        keywords = " → ".join(value_of(keyword) for keyword in cases[0]["keywords"])
        rows = [
            [each.system.title, plain(text)]
            for each, case in zip(systems, cases, strict=True)
            for text in dict.fromkeys(case["texts"])
        ]
        parts.append(table(["model", plain(keywords)], rows))
    return "\n\n".join(parts)


def _cell(seeds: Seeds, column: Column) -> str:
    spread = seeds.spread(*column.path)
    return " ± ".join(f"{each * column.scale:,.{column.decimals}f}" for each in spread or () if each is not None)
