"""Whole jobs: data to training to export."""

import logging
import time
from pathlib import Path

import keras

from apex_tf.config import TrainConfig
from apex_tf.data.corpus import Corpus, Language
from apex_tf.data.reading import read_items
from apex_tf.errors import UserError
from apex_tf.folder import ModelFolder
from apex_tf.models.apex import Apex
from apex_tf.serving.export import save_version
from apex_tf.serving.signatures import WriterGraph
from apex_tf.training import precision
from apex_tf.training.checkpoints import Checkpoints, restore_best
from apex_tf.training.kl_weight import kl_weight_rule
from apex_tf.training.loop import Loop
from apex_tf.training.step import Stepper

log = logging.getLogger(__name__)

_SAMPLES = 4
_SPARE_TIME = 0.07  # Of --train_minutes: for checkpoints, sample texts and the export.


def train(config: TrainConfig) -> Path:
    """Trains a model in `config.model_dir`, or resumes there, and returns the path of its export."""
    started = time.monotonic()
    folder = ModelFolder(config.model_dir)
    if not config.data:
        raise UserError("Name the training file with --data.")
    corpus = Corpus.split(read_items(Path(config.data), config), config.validation_share)
    fingerprint = corpus.fingerprint()
    known = folder.language() if folder.is_resumable(config, fingerprint) else None
    language, batches = corpus.prepare(config, known)

    with folder.training_lock():
        if not folder.is_resumable(config, fingerprint):
            folder.create(config, fingerprint, language)
        keras.utils.set_random_seed(config.seed)
        dtype = precision.resolve(config.precision)
        model = _build(config, language, dtype)
        log.info("%s parameters, %s pieces, %s.", f"{model.count_params():,}", f"{language.vocabulary.size:,}", dtype)
        stepper = Stepper(model, kl_weight_rule(config), config, loss_scaling=dtype == "float16")

        # Samples come from the graph that is exported, and that one computes in float32.
        served = _build(config, language)
        graph = _graph(served, config)

        def samples() -> list[str]:
            served.set_weights(model.get_weights())
            return graph.preview(corpus.validation[:_SAMPLES], corpus.has_free_order)

        validation = list(language.batches(corpus.validation, config).once())
        loop = Loop(stepper, batches, validation, Checkpoints(folder.checkpoints, stepper), folder.logs, samples)
        if config.train_minutes and not folder.steps:
            budget = 60 * config.train_minutes
            folder.record_steps(loop.steps_that_fit(started + budget * (1 - _SPARE_TIME), at_least_seconds=budget / 2))
            log.info("That is --train_steps=%d, which repeats this run.", folder.steps)
        if not loop.run(folder.steps) and _is_exported(folder):
            log.info("%s is already trained and exported.", folder.path)
            return folder.newest_export()
        restore_best(folder.checkpoints, served)
        return save_version(graph, folder)


def export(folder: ModelFolder) -> Path:
    """Exports the best checkpoint as a new version."""
    return save_version(_graph(best_model(folder), folder.config()), folder)


def best_model(folder: ModelFolder) -> Apex:
    model = _build(folder.config(), folder.language())
    restore_best(folder.checkpoints, model)
    return model


def _build(config: TrainConfig, language: Language, dtype: str = "float32") -> Apex:
    with precision.layers_in(dtype):
        return Apex(config, language, config.slots)


def _graph(model: Apex, config: TrainConfig) -> WriterGraph:
    return WriterGraph(model, model.writing_weights, config)


def _is_exported(folder: ModelFolder) -> bool:
    """An export made while training was under way does not count."""
    newest_checkpoint = max(path.stat().st_mtime for path in folder.checkpoints.glob("best/*"))
    return bool(folder.versions()) and (folder.newest_export() / "saved_model.pb").stat().st_mtime >= newest_checkpoint
