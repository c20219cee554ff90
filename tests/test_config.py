import pytest

from apex_tf import TrainConfig, UserError
from apex_tf.config import WriteSettings, preset_names


def test_the_presets_are_one_model_in_three_settings():
    default, gpu, paper = map(TrainConfig.preset, ("default", "gpu", "paper"))
    assert default == TrainConfig()
    assert (paper.slots, paper.width, paper.heads, paper.decoder_layers, paper.kp, paper.ki) == (
        False,
        512,
        8,
        3,
        -0.01,
        -1e-4,
    )
    assert (gpu.slots, gpu.width, gpu.decoder_layers, gpu.ki) == (True, 512, 3, default.ki)


def test_a_setting_overrides_its_preset():
    assert TrainConfig.preset("paper", width=64).width == 64


@pytest.mark.parametrize("name", preset_names())
def test_settings_survive_being_written_as_flags(name):
    columns = "attribute_columns" if TrainConfig.preset(name).rewrites else "keyword_columns"
    config = TrainConfig.preset(name, train_minutes=0.5, **{columns: ["Title", "Tags"]})
    assert TrainConfig(**config.as_flags()) == config


@pytest.mark.parametrize(
    ("kind", "values", "message"),
    [
        (TrainConfig, {"kl_target": "two"}, "--kl_target must be a number"),
        (TrainConfig, {"kl_target": "nan"}, "--kl_target must be at least"),
        (TrainConfig, {"train_minutes": "inf"}, "--train_minutes must be at least"),
        (TrainConfig, {"kl_rule": "pid"}, "one of pi, cost"),
        (TrainConfig, {"kl_rule": "cost"}, "give --train_minutes or --train_steps"),
        (TrainConfig, {"train_steps": 5, "train_minutes": 5}, "not both"),
        (TrainConfig, {"model": "dpgan"}, "use --config=dpgan"),
        (TrainConfig, {"width": 30}, "multiple of --heads"),
        (WriteSettings, {"diversity": 1.5}, "from 0 to 1"),
        (WriteSettings, {"num": 0}, "from 1 to 100"),
        (WriteSettings, {"num": 2, "diversity": 0}, "only one text"),
    ],
)
def test_a_bad_setting_is_named(kind, values, message):
    with pytest.raises(UserError, match=message):
        kind(**values)
