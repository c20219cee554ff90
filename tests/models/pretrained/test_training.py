import shutil
from pathlib import Path

import numpy as np
import pytest
from tensorflow.core.protobuf import saved_model_pb2

import apex_tf
from apex_tf import Writer, runner
from apex_tf.folder import ModelFolder
from apex_tf.models.pretrained.apex import PretrainedApex


@pytest.fixture(scope="module")
def folder(tiny, presets, tmp_path_factory):
    """Its preset is gone by the time that the tests run."""
    own = tmp_path_factory.mktemp("small")
    preset = shutil.copytree(presets["gpt2"], own / "preset")
    apex_tf.train(tiny("pretrained", pretrained=preset, model_dir=own / "model", train_steps=300))
    shutil.rmtree(preset)
    return ModelFolder(own / "model")


def test_every_keyword_comes_as_typed_and_in_order_in_a_batch_of_several_chunks(folder):
    names = [f"Zörblatt 裤 {number}" for number in range(2 * PretrainedApex.most_rows + 5)]
    writer = Writer.load(folder.path)
    results = list(writer.write_many([["product=coat", name, "material=linen"] for name in names]))
    for name, result in zip(names, results, strict=True):
        assert result.text.lower().index("coat") < result.text.index(name) < result.text.lower().index("linen")
    assert writer.write(["product=coat", names[-1], "material=linen"]) == results[-1].texts


def test_an_absurd_word_fails_its_own_row_only(folder):
    absurd, usual = Writer.load(folder.path).write_many([["x" * 8_000], ["product=coat"]])
    assert absurd == ([], "error: a keyword of more than 200 characters")
    assert "coat" in usual.text.lower()


def test_the_export_holds_only_what_tensorflow_serving_runs(folder, unlisted_ops):
    saved = saved_model_pb2.SavedModel.FromString((folder.newest_export() / "saved_model.pb").read_bytes())
    assert unlisted_ops(saved.meta_graphs[0]) == set()


def test_the_adapters_learn_and_a_checkpoint_holds_no_frozen_weight(folder, last_state):
    adapted = runner.best_model(folder).decoder.blocks[0].attend
    np.testing.assert_array_equal(adapted.kernel, folder.backbone()["0/attend/kernel"])
    assert np.abs(adapted.up).max() > 0
    assert {Path(name).name for name in last_state(folder.path) if "/decoder/" in name} == {"down", "up"}
