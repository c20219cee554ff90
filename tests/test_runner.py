import dataclasses
import json
import random
import re
import signal
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import apex_tf
from apex_tf import UserError, Writer, runner
from apex_tf.folder import ModelFolder
from apex_tf.training.checkpoints import Checkpoints
from apex_tf.training.schedule import Schedule
from apex_tf.training.step import Stepper


def events(config, split, tag):
    accumulator = EventAccumulator(str(Path(config.model_dir) / "logs" / split), {"tensors": 0}).Reload()
    return np.array([tf.make_ndarray(event.tensor_proto) for event in accumulator.Tensors(tag)])


def test_tensorboard_shows_the_kl_held_at_its_target(trained):
    assert events(trained, "train", "kl")[-20:].mean() == pytest.approx(trained.kl_target, rel=0.1)
    assert set(events(trained, "train", "kl_target")) == {trained.kl_target}
    assert 0 < events(trained, "train", "kl_weight")[-1] <= 1
    reconstruction = events(trained, "train", "reconstruction")
    assert reconstruction[-1] < reconstruction[0] / 4
    assert re.search(r"→ [A-Z].*\.", events(trained, "validation", "samples")[-1].item().decode())


def test_a_finished_run_is_left_as_it_is(trained):
    assert apex_tf.train(trained) == Path(trained.model_dir) / "export" / "1"


def test_another_run_s_folder_is_never_overwritten(trained, tmp_path, catalog):
    with pytest.raises(UserError, match=r"different run \(--kl_target=1.0\)"):
        apex_tf.train(dataclasses.replace(trained, kl_target=5))
    (tmp_path / "fewer.csv").write_text("".join(catalog.read_text().splitlines(keepends=True)[:-1]))
    with pytest.raises(UserError, match=r"different run \(other data\)"):
        apex_tf.train(dataclasses.replace(trained, data=tmp_path / "fewer.csv"))
    with pytest.raises(UserError, match="is in use and is no apex-tf model"):
        apex_tf.train(dataclasses.replace(trained, model_dir=tmp_path))
    assert [path.name for path in tmp_path.iterdir()] == ["fewer.csv"]


def test_two_trainers_cannot_share_a_folder(trained):
    with ModelFolder(trained.model_dir).training_lock(), pytest.raises(UserError, match="Another process"):
        apex_tf.train(trained)


def test_a_timed_run_that_is_interrupted_and_resumed_equals_an_unbroken_run_of_its_steps(
    tiny, tmp_path, monkeypatch, last_state
):
    timed = tiny(model_dir=tmp_path / "timed", train_minutes=0.05)
    take = Stepper.take

    def take_and_press_ctrl_c(self, step, *others):
        take(self, step, *others)
        if step == 4 and self.schedule.total > 0:
            signal.raise_signal(signal.SIGINT)

    with monkeypatch.context() as patch:
        patch.setattr(Stepper, "take", take_and_press_ctrl_c)
        with pytest.raises(KeyboardInterrupt):
            apex_tf.train(timed)
    apex_tf.train(timed)
    unbroken = tiny(model_dir=tmp_path / "unbroken", train_steps=ModelFolder(timed.model_dir).steps)
    apex_tf.train(unbroken)
    assert "kl_weight/0" in last_state(timed.model_dir)
    np.testing.assert_equal(last_state(timed.model_dir), last_state(unbroken.model_dir))


def test_a_model_goes_on_with_new_data_and_labels_and_its_original_stays_as_it_was(cli, trained, catalog, tmp_path):
    def contents():
        return {path: path.read_bytes() for path in Path(trained.model_dir).rglob("*") if path.is_file()}

    data, before = tmp_path / "new.csv", contents()
    data.write_text("".join(catalog.read_text().splitlines(keepends=True)[:300]).replace("material=", "cloth="))
    flags = [f"--init_from={trained.model_dir}", f"--data={data}", "--train_steps=40"]
    assert (
        "--width=32, which its weights depend on" in cli("train", *flags, f"--model_dir={tmp_path}/a", "--width=64")[2]
    )
    assert "a new folder outside it" in cli("train", *flags, f"--model_dir={trained.model_dir}/new")[2]
    assert cli("train", *flags, f"--model_dir={tmp_path}/on", "--learning_rate=0.001")[0] == 0

    config = ModelFolder(tmp_path / "on").config()
    assert (config.kl_target, config.learning_rate) == (trained.kl_target, 0.001)
    assert events(config, "train", "reconstruction")[0] < events(trained, "train", "reconstruction")[0] / 3
    [text] = Writer.load(config.model_dir).write("product=coat | cloth=silk")
    assert "silk" in text
    assert "cloth" not in text
    assert contents() == before


def test_a_model_cannot_go_on_in_a_script_that_it_cannot_spell(trained, tmp_path):
    rows = (json.dumps({"keywords": ["裤子"], "text": f"这款裤子穿着舒适{chr(0x4E00 + n)}。"}) for n in range(60))
    (tmp_path / "zh.jsonl").write_text("\n".join(rows))
    config = apex_tf.TrainConfig.continuing(trained.model_dir, data=tmp_path / "zh.jsonl", model_dir=tmp_path / "zh")
    with pytest.raises(UserError, match="cannot spell"):
        apex_tf.train(config)
    assert not (tmp_path / "zh").exists()


def test_a_nan_loss_stops_the_run_before_anything_is_saved(tiny, tmp_path):
    with pytest.raises(UserError, match=r"NaN by step 20.*--learning_rate"):
        apex_tf.train(tiny(model_dir=tmp_path, learning_rate=1e30, train_steps=200))
    assert not list(tmp_path.glob("checkpoints/*"))


def test_the_paper_preset_trains_until_validation_stalls_and_exports_its_best(tiny, tmp_path, monkeypatch):
    bounds, record = iter([9, 5, 6, 6, 6, 6]), Schedule.record_validation
    monkeypatch.setattr(Schedule, "record_validation", lambda self, _: record(self, next(bounds)))
    kept, keep = [], Checkpoints.keep_as_best
    monkeypatch.setattr(Checkpoints, "keep_as_best", lambda self: kept.append(keep(self) or self._best))
    config = tiny("paper", model_dir=tmp_path, key_value_heads=2, text_layers=1)
    export = apex_tf.train(config)
    assert len(events(config, "validation", "bound")) == 6
    assert len(kept) == 2

    exported = tf.train.load_checkpoint(str(export / "variables" / "variables"))
    best = runner.best_model(ModelFolder(tmp_path))
    assert len(exported.get_variable_to_shape_map()) - 1 == len(best.writing_weights) < len(best.weights)
    np.testing.assert_array_equal(exported.get_tensor("weights/0/.ATTRIBUTES/VARIABLE_VALUE"), best.writing_weights[0])
    np.testing.assert_array_equal(best.pieces.table, kept[1]["best/pieces/table"])
    [result] = Writer.load(tmp_path).write_many(["product=coat"])
    assert result.text
    assert result.status.startswith("check")


def test_chinese_keeps_its_punctuation_and_loses_its_placeholders(tiny, tmp_path):
    rng, rows = random.Random(0), []
    for _ in range(400):
        color, fit = rng.choice(["黑色", "白色", "蓝色", "红色"]), rng.choice(["宽松", "修身", "直筒"])
        praise = "，".join(rng.sample(["穿着舒适", "简约大方", "四季可穿", "做工精细", "轻松搭配"], 2))
        opening = rng.choice(["BRAND", "<UNK>", "_num_", "这款"])
        rows.append(
            {"content": f"颜色#{color}*版型#{fit}", "summary": f"{opening}{color}裤子，{fit}的版型，{praise}！"}
        )
    (tmp_path / "zh.jsonl").write_text("\n".join(map(json.dumps, rows)))
    apex_tf.train(tiny(data=tmp_path / "zh.jsonl", model_dir=tmp_path / "zh", train_steps=200))
    texts = Writer.load(tmp_path / "zh").write("颜色=墨绿色，版型=阔腿", num=10)
    assert re.fullmatch("(这款)?墨绿色裤子，阔腿的版型(，....){1,2}！", texts[0])
    assert not re.search("[ -~⁇]", "".join(texts))
