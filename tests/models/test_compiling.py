import re

import pytest
import tensorflow as tf

from apex_tf.config import REWRITERS, WRITERS
from apex_tf.models.pretrained.presets import arrays_of
from apex_tf.models.registry import build
from apex_tf.preparation import TrainingData
from apex_tf.training.kl_weight import kl_weight_rule
from apex_tf.training.step import Stepper


@pytest.mark.parametrize("preset", [*WRITERS[1:], "default", "paper", "pretrained", *REWRITERS])
def test_no_phase_of_any_model_needs_the_host_or_a_dynamic_shape(tiny, tiny_rewriter, presets, tmp_path, preset):
    source = presets["llama"] * (preset == "pretrained")
    config = (tiny_rewriter if preset in REWRITERS else tiny)(
        preset, model_dir=tmp_path, batch_size=4, pretrained=source
    )
    data = TrainingData.of(config)
    model = build(config, data.language, source and arrays_of(source, data.language.vocabulary))
    stepper = Stepper(model, kl_weight_rule(config), config)
    batch = next(data.batches.shuffled(0))
    # TensorFlow keeps int32 variables on the host.
    assert not [variable for variable in stepper.variables if variable.dtype == tf.int32]
    for compiled in stepper.compiled.values():
        program = compiled.experimental_get_compiler_ir(batch, tf.constant(0, tf.int64))(stage="hlo")
        assert "dot(" in program
        assert re.findall(r"(?:(?:outfeed|infeed|send|recv|custom-call)\(|\[[0-9,]*(?:<=|\?)).{0,40}", program) == []
