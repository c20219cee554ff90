import pytest
import tensorflow as tf

from apex_tf.config import KLSettings
from apex_tf.training.kl_weight import PIController, kl_weight_rule


def weights(rule, kls):
    return [float(rule(tf.constant(float(kl)), tf.constant(0.0))) for kl in kls]


def test_the_controller_follows_the_paper_s_formula():
    assert weights(PIController(2, kp=-0.01, ki=-0.001), [12, 7]) == pytest.approx([0.1 + 0.01, 0.05 + 0.015])


@pytest.mark.parametrize(("stuck", "then"), [(0, 3), (40, 1)])
def test_the_controller_does_not_wind_up(stuck, then):
    *_, at_limit, released = weights(PIController(2, kp=-0.01, ki=-0.001), [stuck] * 300 + [then])
    assert at_limit == pytest.approx(round(at_limit), abs=0.04)
    assert 0 < released < 1


@pytest.mark.parametrize("target", [1, 2, 5])
def test_the_default_gains_settle_a_lagging_kl_at_any_target(target):
    rule, kl = kl_weight_rule(KLSettings(kl_target=target)), 0.0
    for _ in range(500):
        kl += 0.05 * (12 * 0.03 ** weights(rule, [kl])[0] - kl)
    assert kl == pytest.approx(target, rel=0.03)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"kl_rule": "cost", "anneal_share": 0.4}, {0: 0.0067, 0.2: 0.5, 0.4: 0.9933, 1: 1}),
        ({"kl_rule": "cyclical", "anneal_cycles": 4}, {0: 0, 0.0625: 0.5, 0.2: 1, 0.25: 0, 0.3125: 0.5}),
        ({"kl_rule": "fixed", "kl_weight": 0.3}, {0: 0.3, 1: 0.3}),
    ],
)
def test_the_schedules_follow_the_run(settings, expected):
    rule = kl_weight_rule(KLSettings(**settings))
    found = {progress: float(rule(tf.constant(9.0), tf.constant(float(progress)))) for progress in expected}
    assert found == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("collapse", "weight"), [(0.9, 0.5), (0.2, 0.125)])
def test_auto_halves_the_weight_until_the_kl_lives_and_then_holds_that_kl(collapse, weight):
    """The scripted KL falls with the weight, and vanishes from `collapse` on."""
    rule = kl_weight_rule(KLSettings(kl_target="auto"))
    step, kl = tf.function(lambda kl: rule(kl, 0.1)), 0.0

    def run(windows, pressure):
        nonlocal kl
        for _ in range(windows * rule.WINDOW):
            now = float(step(tf.constant(kl)))
            kl += 0.1 * (max(pressure * (1 - now / collapse), 0) - kl)
        return now

    assert rule.held_target() is None
    target = 8 * (1 - weight / collapse)
    assert (run(5, pressure=8), rule.held_target()) == pytest.approx((weight, target), rel=0.02)
    assert run(2, pressure=12) > weight
    assert kl == pytest.approx(target, rel=0.02)


def test_auto_waits_for_a_kl_that_is_coming_back():
    rule = kl_weight_rule(KLSettings(kl_target="auto"))
    rule.WINDOW = 2
    assert weights(rule, [0.03] * 4 + [0.3] * 2 + [0.9] * 2)[::2] == [0.5, 0.25, 0.125, 0.125]
