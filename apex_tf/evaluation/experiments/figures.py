"""Results as pictures."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from apex_tf.evaluation.experiments.results import Results, Seeds
from apex_tf.evaluation.experiments.systems import BENCHMARKS, SYSTEMS

_PANEL = (5.5, 3.6)  # Inches.
_COLOURS = dict(zip((system.name for system in SYSTEMS), [*(f"C{n}" for n in range(10)), "black"], strict=True))
_HIGHEST_KL = 12  # An annealed run may start far above any target.


def draw_kl(results: Results, path: Path) -> None:
    figure, panels = _grid(len(results), 2)
    for (corpus, systems), row in zip(results.items(), panels, strict=True):
        for axes, name, label in zip(row, ("kl", "kl_weight"), ("KL, nats a text", "weight"), strict=True):
            for each in systems:
                style = "-" if "kl_target" in each.system.flags else "--"
                axes.plot(*each.curve(name), style, color=_COLOURS[each.system.name], label=each.system.title, lw=1.2)
            axes.set(title=BENCHMARKS[corpus].title, xlabel="step", ylabel=label)
        row[0].set_ylim(0, min(row[0].get_ylim()[1], _HIGHEST_KL))
    _save(figure, path)


def draw_trade_off(results: Results, path: Path) -> None:
    """Diversity against accuracy: the PI runs joined in the order of their targets, and every other system a point."""
    figure, panels = _grid(len(results), 2)
    for (corpus, systems), row in zip(results.items(), panels, strict=True):
        for axes, name, label in zip(row, ("rouge_l", "bleu"), ("ROUGE-L", "BLEU"), strict=True):
            controlled = [each for each in systems if "kl_target" in each.system.flags]
            _join(axes, [(each, ("scores",)) for each in controlled], name, "grey", "-", "KL target 1, 2, 5")
            for each in systems:
                colour, x, y = _COLOURS[each.system.name], each.spread("scores", "dis_3"), each.spread("scores", name)
                assert x and y  # noqa: PT018
                marker = "o" if each.system.has_latent else "s"
                axes.errorbar(x.mean, y.mean, y.deviation, x.deviation, marker, color=colour, label=each.system.title)
                if sweep := [(each, ("sweep", diversity)) for diversity in each.results[0]["sweep"]]:
                    _join(axes, sweep, name, colour, ".:", f"{each.system.title}, --diversity 0, 0.5, 1")
            axes.set(title=BENCHMARKS[corpus].title, xlabel="Dis-3", ylabel=label)
    _save(figure, path)


def _join(
    axes: Axes, points: Sequence[tuple[Seeds, tuple[str, ...]]], name: str, colour: str, style: str, label: str
) -> None:
    x, y = ([spread.mean for each, path in points if (spread := each.spread(*path, key))] for key in ("dis_3", name))
    if len(points) > 1:
        axes.plot(x, y, style, color=colour, label=label, lw=1)


def _grid(rows: int, columns: int) -> tuple[Figure, list[list[Axes]]]:
    figure = Figure((columns * _PANEL[0] + 2.5, rows * _PANEL[1]), dpi=90, layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False).tolist()


def _save(figure: Figure, path: Path) -> None:
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center", fontsize="small")
    figure.savefig(path)
