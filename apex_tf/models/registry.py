"""The model that each value of `--model` names."""

from collections.abc import Callable
from typing import Any

from apex_tf.config import TrainConfig
from apex_tf.data.arrays import Arrays
from apex_tf.models.apex import Apex
from apex_tf.models.baselines.base import Baseline
from apex_tf.models.baselines.crossalign import CrossAlign
from apex_tf.models.baselines.ctrlgen import CtrlGen
from apex_tf.models.baselines.dpgan import DPGAN
from apex_tf.models.baselines.expansionnet import ExpansionNet
from apex_tf.models.baselines.seq2seq import Seq2seq
from apex_tf.models.pretrained.apex import PretrainedApex
from apex_tf.models.rewriter import TunedRewriter
from apex_tf.models.rewriter_paper import PaperRewriter
from apex_tf.models.rewriting.base import Rewriting

Model = Apex | Baseline | Rewriting

_KINDS: dict[str, Callable[[TrainConfig, Any], Model]] = {
    "apex": Apex,
    "seq2seq": Seq2seq,
    "dpgan": DPGAN,
    "expansionnet": ExpansionNet,
    "rewriter": TunedRewriter,
    "rewriter_paper": PaperRewriter,
    "ctrlgen": CtrlGen,
    "crossalign": CrossAlign,
}


def build(config: TrainConfig, language: Any, backbone: Arrays | None = None) -> Model:
    if backbone:
        return PretrainedApex(config, language, backbone)
    return _KINDS[config.model](config, language)
