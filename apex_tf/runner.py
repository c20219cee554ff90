"""Whole jobs: data to training to export."""

import logging
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras

from apex_tf.config import TrainConfig
from apex_tf.data.corpus import Corpus, Language
from apex_tf.data.reading import read_items
from apex_tf.data.sentences.corpus import SentenceCorpus, SentenceLanguage
from apex_tf.data.sentences.reading import read_labelled
from apex_tf.errors import UserError
from apex_tf.folder import ModelFolder
from apex_tf.models.registry import Model, build
from apex_tf.models.rewriting.base import Rewriting
from apex_tf.serving.export import save_version
from apex_tf.serving.rewriting.graph import RewriterGraph
from apex_tf.serving.signatures import WriterGraph
from apex_tf.training import precision
from apex_tf.training.checkpoints import Checkpoints, restore_best
from apex_tf.training.kl_weight import KLWeight, kl_weight_rule
from apex_tf.training.loop import Batches, Loop
from apex_tf.training.step import Stepper

log = logging.getLogger(__name__)

_SAMPLES = 4
_SPARE_TIME = 0.07  # Of --train_minutes: for checkpoints, sample texts and the export.


@dataclass(frozen=True)
class TrainingData:
    """A training file made ready. Runs with the same file, columns and data settings can share it."""

    corpus: Corpus | SentenceCorpus
    fingerprint: str
    language: Any  # The corpus's kind of language, and of batches.
    batches: Batches

    @classmethod
    def of(cls, config: TrainConfig) -> "TrainingData":
        folder = ModelFolder(config.model_dir)
        if not config.data:
            raise UserError("Name the training file with --data.")
        corpus: Corpus | SentenceCorpus
        if config.rewrites:
            file = read_labelled(Path(config.data), config.text_column, config.attribute_columns)
            corpus = SentenceCorpus.split(file, config)
        else:
            corpus = Corpus.split(read_items(Path(config.data), config), config)
        fingerprint = corpus.fingerprint()
        known = folder.language() if folder.is_resumable(config, fingerprint) else None
        return cls(corpus, fingerprint, *corpus.prepare(config, known))


def train(config: TrainConfig, data: TrainingData | None = None) -> Path:
    """Trains a model in `config.model_dir`, or resumes there, and returns the path of its export."""
    started = time.monotonic()
    folder, data = ModelFolder(config.model_dir), data or TrainingData.of(config)
    corpus, language = data.corpus, data.language
    with folder.training_lock():
        if not folder.is_resumable(config, data.fingerprint):
            folder.create(config, data.fingerprint, language)
        keras.utils.set_random_seed(config.seed)
        dtype = precision.resolve(config.precision)
        model = _build(config, language, dtype)
        log.info("%s parameters, %s tokens, %s.", f"{model.count_params():,}", f"{language.vocabulary.size:,}", dtype)
        stepper = Stepper(model, kl_weight_rule(config), config, loss_scaling=dtype == "float16")

        # Samples come from the graph that is exported, and that one computes in float32.
        served = _build(config, language)
        graph: Any = _graph(served, config)

        def samples() -> list[str]:
            served.set_weights(model.get_weights())
            return graph.preview(corpus, _SAMPLES)

        validation = list(language.batches(corpus.validation, config).once())
        loop = Loop(stepper, data.batches, validation, Checkpoints(folder.checkpoints, stepper), folder.logs, samples)
        if config.train_minutes and not folder.steps:
            budget = 60 * config.train_minutes
            folder.record_steps(loop.steps_that_fit(started + budget * (1 - _SPARE_TIME), at_least_seconds=budget / 2))
            log.info("That is --train_steps=%d, which repeats this run.", folder.steps)
        if not loop.run(folder.steps) and _is_exported(folder):
            log.info("%s is already trained and exported.", folder.path)
            return folder.newest_export()
        if (config.kl_rule, config.kl_target) == ("pi", "auto"):
            _report_set_point(stepper.rule)
        restore_best(folder.checkpoints, served)
        return save_version(graph, folder)


def export(folder: ModelFolder) -> Path:
    """Exports the best checkpoint as a new version."""
    return save_version(_graph(best_model(folder), folder.config()), folder)


def best_model(folder: ModelFolder) -> Model:
    model = _build(folder.config(), folder.language())
    restore_best(folder.checkpoints, model)
    return model


def _build(config: TrainConfig, language: Language | SentenceLanguage, dtype: str = "float32") -> Model:
    with precision.layers_in(dtype):
        return build(config, language)


def _graph(model: Model, config: TrainConfig) -> WriterGraph | RewriterGraph:
    if isinstance(model, Rewriting):
        return RewriterGraph(model, config)
    return WriterGraph(model, model.writing_weights, config)


def _report_set_point(rule: KLWeight) -> None:
    if target := rule.held_target():
        log.info("The run settled on --kl_target=%.2f. A higher one gives more varied texts.", target)
    else:
        log.warning("The run ended before its KL settled, so it found no target. Train for longer, or give a number.")


def _is_exported(folder: ModelFolder) -> bool:
    """An export made while training was under way does not count."""
    newest_checkpoint = max(path.stat().st_mtime for path in folder.checkpoints.glob("best/*"))
    return bool(folder.versions()) and (folder.newest_export() / "saved_model.pb").stat().st_mtime >= newest_checkpoint
