"""Whole jobs: data to training to export."""

import contextlib
import errno
import functools
import logging
import math
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from apex_tf.config import TrainConfig
from apex_tf.data.arrays import Arrays
from apex_tf.errors import UserError
from apex_tf.folder import ModelFolder
from apex_tf.models.registry import Model, build
from apex_tf.models.rewriting.base import Rewriting
from apex_tf.preparation import TrainingData
from apex_tf.serving.export import is_exported, save_version
from apex_tf.serving.rewriting.graph import RewriterGraph
from apex_tf.serving.signatures import WriterGraph
from apex_tf.training import precision
from apex_tf.training.checkpoints import Checkpoints, restore_best, start_from
from apex_tf.training.chief import Chief
from apex_tf.training.cluster import Cluster
from apex_tf.training.kl_weight import KLWeight, kl_weight_rule
from apex_tf.training.loop import Loop
from apex_tf.training.replicas import Replicas
from apex_tf.training.step import Stepper

log = logging.getLogger(__name__)

_SAMPLES = 4
_SPARE_TIME = 0.07  # Of --train_minutes: for checkpoints, sample texts and the export.
_FULL_DISK = [os.strerror(number) for number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)]


def train(
    config: TrainConfig,
    data: TrainingData | None = None,
    *,
    strategy: tf.distribute.Strategy | None = None,
    started: float | None = None,
) -> Path | None:
    """Trains a model in `config.model_dir`, or resumes there, and returns the path of its export.

    Unless a `strategy` says otherwise, it uses all local GPUs and all workers of `TF_CONFIG`. Only the chief writes,
    and the other workers return None. `started`, on the monotonic clock, is when `train_minutes` began.
    """
    started = started or time.monotonic()
    folder, data = ModelFolder(config.model_dir), data or TrainingData.of(config)
    cluster = Cluster(strategy)
    with _told_of_a_full_disk(folder), cluster.watching(), contextlib.ExitStack() as held:
        cluster.require_same(ascii([config.identity(), data.identity()]))
        is_known = cluster.is_chief and folder.is_resumable(config, data.fingerprint)
        backbone = folder.backbone() if is_known else _new_backbone(config, data)
        if cluster.is_chief:
            held.enter_context(folder.training_lock())
            if not folder.is_resumable(config, data.fingerprint):
                folder.create(config, data.fingerprint, data.language, backbone)
        new_model = functools.partial(_build, config, data.language, backbone)
        replicas = _replicas(config, new_model, cluster)
        if not cluster.is_chief:
            loop = Loop(replicas, data.batches, None)
            loop.run(cluster.chiefs(0) or _fitted_steps(loop, config, started))
            cluster.wait_for_all()
            return None

        # Samples come from the graph that is exported, and that one computes in float32.
        stepper, served = replicas.first, new_model()
        graph: Any = _graph(served, config)

        def samples() -> list[str]:
            for copy, weight in zip(served.trainable_variables, stepper.model.trainable_variables, strict=True):
                copy.assign(weight)
            return graph.preview(data.validation[:_SAMPLES], data.has_free_order)

        if config.init_from:
            log.info("Going on from the best weights of %s.", config.init_from)
            start_from(ModelFolder(config.init_from).checkpoints, stepper.model)
        validation = list(data.language.batches(data.validation, config).once())
        chief = Chief(stepper, validation, Checkpoints(folder.checkpoints, stepper), folder.logs, samples)
        loop = Loop(replicas, data.batches, chief)
        if not cluster.chiefs(folder.steps or 0) and (steps := _fitted_steps(loop, config, started)):
            folder.record_steps(steps)
            log.info("That is --train_steps=%d, which repeats this run.", steps)
        loop.run(folder.steps)
        restore_best(folder.checkpoints, served)
        if is_exported(graph, folder):
            log.info("%s is already trained and exported.", folder.path)
        else:
            if (config.kl_rule, config.kl_target) == ("pi", "auto"):
                _report_set_point(stepper.rule)
            save_version(graph, folder)
        cluster.wait_for_all()  # A worker that left earlier would bring the chief down.
        return folder.newest_export()


def export(folder: ModelFolder) -> Path:
    """Exports the best checkpoint as a new version."""
    with _told_of_a_full_disk(folder):
        return save_version(_graph(best_model(folder), folder.config()), folder)


def best_model(folder: ModelFolder) -> Model:
    model = _build(folder.config(), folder.language(), folder.backbone())
    restore_best(folder.checkpoints, model)
    return model


def _new_backbone(config: TrainConfig, data: TrainingData) -> Arrays | None:
    if config.init_from:
        return ModelFolder(config.init_from).backbone()
    if not config.pretrained:
        return None
    from apex_tf.models.pretrained.presets import arrays_of  # Only a new model needs KerasHub.

    return arrays_of(config.pretrained, data.language.vocabulary)


def _replicas(config: TrainConfig, new_model: Callable[[str], Model], cluster: Cluster) -> Replicas:
    dtype = precision.resolve(config.precision)

    def stepper() -> Stepper:
        keras.utils.set_random_seed(config.seed)
        return Stepper(new_model(dtype), kl_weight_rule(config), config, dtype == "float16")

    replicas = Replicas(cluster, stepper)
    parameters = sum(math.prod(weight.shape) for weight in replicas.first.model.trainable_variables)
    shared = f", on {cluster.replicas} replicas" * (cluster.replicas > 1)
    log.info("%s parameters to train, in %s%s.", f"{parameters:,}", dtype, shared)
    return replicas


def _fitted_steps(loop: Loop, config: TrainConfig, started: float) -> int | None:
    if not config.train_minutes:
        return None
    budget = 60 * config.train_minutes
    return loop.steps_that_fit(started + budget * (1 - _SPARE_TIME), at_least_seconds=budget / 2)


def _build(config: TrainConfig, language: Any, backbone: Arrays | None, dtype: str = "float32") -> Model:
    with precision.layers_in(dtype):
        return build(config, language, backbone)


def _graph(model: Model, config: TrainConfig) -> WriterGraph | RewriterGraph:
    if isinstance(model, Rewriting):
        return RewriterGraph(model, config)
    return WriterGraph(model, model.writing_weights, config)


def _report_set_point(rule: KLWeight) -> None:
    if target := rule.held_target():
        log.info("The run settled on --kl_target=%.2f. A higher one gives more varied texts.", target)
    else:
        log.warning("The run ended before its KL settled, so it found no target. Train for longer, or give a number.")


@contextlib.contextmanager
def _told_of_a_full_disk(folder: ModelFolder) -> Iterator[None]:
    try:
        yield
    except (OSError, tf.errors.OpError) as error:
        if not (causes := [cause for cause in _FULL_DISK if cause in str(error)]):
            raise
        raise UserError(
            f"{folder.path} cannot be written: {causes[0]}. Make room, and the same command resumes."
        ) from None
