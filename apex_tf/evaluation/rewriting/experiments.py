"""The experiments of Logeswaran et al. Each returns the files that it wrote."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from apex_tf.config import TrainConfig
from apex_tf.data.sentences.reading import read_labelled
from apex_tf.evaluation import Report
from apex_tf.evaluation.experiments.results import Results, Seeds, gather
from apex_tf.evaluation.experiments.runs import plan
from apex_tf.evaluation.experiments.settings import RewritingSettings, SentimentSettings
from apex_tf.evaluation.experiments.systems import System
from apex_tf.evaluation.experiments.tables import scores as score_table
from apex_tf.evaluation.rewriting import systems, tables
from apex_tf.evaluation.rewriting.corpora import Corpora
from apex_tf.evaluation.rewriting.grammar import Grammar
from apex_tf.evaluation.rewriting.judges import Judges
from apex_tf.evaluation.rewriting.report import scores
from apex_tf.evaluation.rewriting.sources import cases_of
from apex_tf.evaluation.rewriting.treebank import agreement

_ATTRIBUTES = {"yelp": ("sentiment",), "imdb": ("sentiment",), "shakespeare": ("style",), "grammar": Grammar._fields}


def sentiment(settings: SentimentSettings) -> list[Path]:
    corpora, parts = _corpora(settings), []
    published = corpora.yelp_outputs() if "yelp" in settings.corpus and settings.split == "test" else {}
    results = _results(settings, corpora, settings.corpus, systems.SENTIMENT)
    for corpus, own in results.items():
        given = _given(corpora, corpus, settings.split, published if corpus == "yelp" else {})
        results[corpus] = [*given, *own]
        parts += [f"## {corpus}", tables.budget(own), score_table(results[corpus], tables.TRANSFER)]
        parts += ([score_table(own, tables.NAMES)] if corpus == "yelp" else []) + [tables.samples(own)]
    return _saved(settings, "sentiment", results, parts)


def shakespeare(settings: RewritingSettings) -> list[Path]:
    corpora = _corpora(settings)
    chosen = [system for system, _ in systems.SHAKESPEARE]
    trained_on = {system.name: table for system, table in systems.SHAKESPEARE}
    [own] = _results(settings, corpora, ["shakespeare"], chosen, trained_on).values()
    rows = [*_given(corpora, "shakespeare", settings.split, {}), *own]
    parts = [tables.budget(own), score_table(rows, tables.TRANSLATION), tables.samples(own)]
    return _saved(settings, "shakespeare", {"shakespeare": rows}, parts)


def ablation(settings: RewritingSettings) -> list[Path]:
    results = _results(settings, _corpora(settings), ["yelp"], systems.ABLATION)
    own = results["yelp"]
    parts = [tables.budget(own), score_table(own, tables.TRANSFER), tables.samples(own)]
    return _saved(settings, "ablation", results, parts)


def grammar(settings: RewritingSettings) -> list[Path]:
    corpora = _corpora(settings)
    agreed = agreement(corpora.file(f"ud_english/en_ewt-ud-{settings.split}.conllu"))
    results = _results(settings, corpora, ["grammar"], systems.GRAMMAR)
    own = results["grammar"]
    parts = [
        "The training sentences are labelled by rule, not by people. The rules against the treebank's gold "
        "annotation; in brackets, the mean over an attribute's values:",
        tables.agreement(agreed),
        tables.budget(own),
        "Each sentence is rewritten to all 16 rows of the grid. Accuracy by the rules:",
        score_table(own, tables.BY_RULES),
        "By the rules, over only the requests that change the attribute:",
        score_table(own, tables.CHANGED),
        "By the separately trained classifier:",
        score_table(own, tables.BY_CLASSIFIER),
        tables.grid(own),
        tables.samples(own),
    ]
    return _saved(settings, "grammar", results, parts, {"agreement": agreed})


def _corpora(settings: RewritingSettings) -> Corpora:
    return Corpora(Path(settings.corpora), Path(settings.out) / "data")


def _results(
    settings: RewritingSettings,
    corpora: Corpora,
    names: Sequence[str],
    chosen: Sequence[System],
    trained_on: Mapping[str, str] | None = None,
) -> Results:
    def prepare(system: System, corpus: str) -> tuple[TrainConfig, Path]:
        data = corpora.table((trained_on or {}).get(system.name, corpus), "train")
        config = systems.config_of(system, corpus, settings.scale, data=data, attribute_columns=_ATTRIBUTES[corpus])
        return config, corpora.table(corpus, settings.split)

    return gather(plan(settings, names, chosen, 1, prepare), settings)


def _given(corpora: Corpora, corpus: str, split: str, outputs: Mapping[str, Sequence[str]]) -> list[Seeds]:
    """Rows for the input itself, and for other systems' outputs."""
    training, scored = (
        read_labelled(corpora.table(corpus, each), "", _ATTRIBUTES[corpus]) for each in ("train", split)
    )
    judges = Judges(training)
    cases = cases_of(scored, judges.attributes)
    texts = {
        "copy the input": [case.text for case in cases],
        **{f"{name} (published)": outputs[name] for name in outputs},
    }
    return [Seeds(System(name, name, ""), [{"scores": scores(judges, cases, own)}]) for name, own in texts.items()]


def _saved(
    settings: RewritingSettings, name: str, results: Results, parts: Sequence[str], more: Report | None = None
) -> list[Path]:
    text, figures = (Path(settings.out) / f"{name}.{suffix}" for suffix in ("md", "json"))
    opening = [f"# {name.title()}", f"Scored on the {settings.split} split, at the {settings.scale} scale."]
    text.write_text("\n\n".join([*opening, *parts]) + "\n", encoding="utf-8")
    nested = {corpus: {each.system.name: each.results for each in own} for corpus, own in results.items()}
    figures.write_text(json.dumps(nested | (more or {}), ensure_ascii=False, indent=1) + "\n", encoding="utf-8")
    return [text, figures]
