"""The experiments of the Apex paper. Each returns the files that it wrote."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

from apex_tf.config import TrainConfig
from apex_tf.evaluation import Report
from apex_tf.evaluation.experiments import figures, tables
from apex_tf.evaluation.experiments.results import Results, Seeds, gather
from apex_tf.evaluation.experiments.runs import plan
from apex_tf.evaluation.experiments.settings import ApexSettings
from apex_tf.evaluation.experiments.systems import BENCHMARKS, KL_SYSTEMS, SYSTEMS, System

_PAPER_SEEDS = 5


def kl(settings: ApexSettings) -> list[Path]:
    results, out = _results(settings, KL_SYSTEMS, 1), Path(settings.out)
    figures.draw_kl(results, out / "kl.png")
    return [
        _markdown(out / "kl.md", "Figure 3\n\n![The KL and its weight](kl.png)", results, tables.final_kl),
        _json(out / "kl.json", results, lambda each: {"runs": [result["curves"] for result in each.results]}),
        out / "kl.png",
    ]


def table1(settings: ApexSettings) -> list[Path]:
    results, out = _results(settings, SYSTEMS, _PAPER_SEEDS), Path(settings.out)
    figures.draw_trade_off(results, out / "table1.png")
    picture = "![Diversity against accuracy](table1.png)\n\nThe dotted lines sample tokens too, at rising --diversity."
    return [
        _markdown(out / "table1.md", f"Table 1\n\n{picture}", results, _both_tables),
        _markdown(out / "table2.md", "Table 2", results, tables.samples),
        _json(out / "table1.json", results, _figures),
        out / "table1.png",
    ]


def _results(settings: ApexSettings, systems: Sequence[System], seeds: int) -> Results:
    corpora = Path(settings.corpora)

    def prepare(system: System, corpus: str) -> tuple[TrainConfig, Path]:
        return system.config(BENCHMARKS[corpus], settings.scale, corpora), corpora / BENCHMARKS[corpus].scored

    return gather(plan(settings, settings.corpus, systems, seeds, prepare), settings)


def _both_tables(systems: Sequence[Seeds]) -> str:
    stages = " or ".join(sorted({result["scores"]["meteor_stages"] for each in systems for result in each.results}))
    return "\n\n".join(
        [
            f"Means over the seeds and, of several, ± their standard deviation. METEOR's stages: {stages}.",
            "One text for each input, from a request that has not seen a reference:",
            tables.scores(systems, tables.UNORDERED),
            "One text for each reference, asked for with the keywords that it mentions, in its order, and scored "
            "against it alone. Where an input has several references its texts repeat, which raises self-BLEU:",
            tables.scores(systems, tables.ORDERED),
        ]
    )


def _figures(seeds: Seeds) -> Report:
    spreads = {".".join(column.path): seeds.spread(*column.path) for column in (*tables.UNORDERED, *tables.ORDERED)}
    return {
        "summary": {name: spread and spread._asdict() for name, spread in spreads.items()},
        "runs": [{name: value for name, value in result.items() if name != "curves"} for result in seeds.results],
    }


def _markdown(path: Path, opening: str, results: Results, section: Callable[[Sequence[Seeds]], str]) -> Path:
    parts = [f"# {opening}"]
    for corpus, systems in results.items():
        benchmark, runs = BENCHMARKS[corpus], systems[0].results
        steps, batch = (int(runs[0]["identity"][name]) for name in ("train_steps", "batch_size"))
        budget = f"Seeds: {len(runs)}. Each run: {steps:,} steps of {batch} texts. Scored on `{benchmark.scored}`."
        parts += [f"## {benchmark.title}", budget, section(systems)]
    path.write_text("\n\n".join(parts) + "\n", encoding="utf-8")
    return path


def _json(path: Path, results: Results, content: Callable[[Seeds], Report]) -> Path:
    nested = {corpus: {each.system.name: content(each) for each in systems} for corpus, systems in results.items()}
    path.write_text(json.dumps(nested, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")
    return path
