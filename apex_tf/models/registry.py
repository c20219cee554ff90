"""The model that each value of `--model` names."""

from apex_tf.config import TrainConfig
from apex_tf.data.corpus import Language
from apex_tf.models.apex import Apex
from apex_tf.models.baselines.base import Baseline
from apex_tf.models.baselines.dpgan import DPGAN
from apex_tf.models.baselines.expansionnet import ExpansionNet
from apex_tf.models.baselines.seq2seq import Seq2seq

Model = Apex | Baseline

_KINDS: dict[str, type[Model]] = {"apex": Apex, "seq2seq": Seq2seq, "dpgan": DPGAN, "expansionnet": ExpansionNet}


def build(config: TrainConfig, language: Language) -> Model:
    return _KINDS[config.model](config, language)
