import csv
import json
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from apex_tf import UserError
from apex_tf.evaluation.study import counts, lift
from apex_tf.evaluation.study.settings import LiftSettings


@pytest.fixture
def measure(tmp_path):
    def run(content, **settings):
        (tmp_path / "clicks.csv").write_text(content)
        return lift.click_lift(LiftSettings(data=tmp_path / "clicks.csv", **settings))

    return run


def traffic(rng, products, rate):
    """Products that differ in how often they are shown, and in their appeal."""
    impressions = rng.integers(100, 5000, products)
    return np.stack([impressions, rng.binomial(impressions, rate * rng.gamma(3, 1 / 3, products))], 1)


def test_a_product_keeps_its_arm_and_its_variants_share_it(cli, tmp_path):
    def arms(numbers, seed=0):
        rows = "".join(f"p{n};{n:04}-{size};=A1\n" for n in numbers for size in "SM")
        (tmp_path / "in.csv").write_text(f"Handle;SKU;Note\n{rows}")
        flags = [f"--data={tmp_path}/in.csv", f"--output={tmp_path}/out.csv", f"--seed={seed}"]
        (tmp_path / "out.csv").unlink(missing_ok=True)
        assert cli("study", "assign", *flags)[0] == 0
        assert "may be the record of a test" in cli("study", "assign", *flags)[2]
        with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
            written = list(csv.reader(file, delimiter=";"))[1:]
        assert "".join(";".join(row[:3]) + "\n" for row in written) == rows
        return {(row[0], row[3]) for row in written}

    everything = arms(range(1000))
    assert len(everything) == 1000
    assert stats.binomtest(sum(arm == "apex" for _, arm in everything), 1000).pvalue > 0.01
    assert arms(range(99, 0, -1)) < everything
    assert 400 < len(arms(range(1000), seed=1) & everything) < 600


@pytest.mark.parametrize(
    "content",
    [
        "ID,SKU,Parent\n1,tee,\n" + "".join(f"{n},tee-{n},tee\n" for n in range(2, 20)),
        "ID,SKU,Parent\n1,,\n" + "".join(f"{n},tee-{n},id:1\n" for n in range(2, 20)),
        "sku;configurable_variations\n"
        + "".join(f"t{n};\n" for n in range(20))
        + "tee;"
        + "|".join(f"sku=t{n},size={n}" for n in range(20)),
    ],
    ids=["WooCommerce", "WooCommerce without a SKU", "Magento"],
)
def test_variations_follow_their_parent(cli, tmp_path, content):
    (tmp_path / "in.csv").write_text(content)
    assert cli("study", "assign", f"--data={tmp_path}/in.csv", f"--output={tmp_path}/out.jsonl")[0] == 0
    assert len({json.loads(line)["arm"] for line in (tmp_path / "out.jsonl").read_text().splitlines()}) == 1


@pytest.mark.parametrize("subtotal", ["Subtotal {},{}", "Total,{1}", ",{} total"])
def test_subtotals_and_row_numbers_are_no_products(measure, subtotal):
    days = [("Total Gym", 50, 2), ("Total Gym", 70, 1), ("Mat", 200, 3), ("Ball", 90, 4)]
    rows = [f"{name} {arm},{arm},{shown},{clicks}" for arm in ("control", "apex") for name, shown, clicks in days]
    sums = [f"{subtotal.format(arm, arm)},410,10" for arm in ("control", "apex")]
    report = measure("product,arm,impressions,clicks,id\n" + "".join(f"{r},{n}\n" for n, r in enumerate(rows + sums)))
    assert [(arm["products"], arm["impressions"]) for arm in report["arms"].values()] == [(3, 410)] * 2


def test_totals_give_scipy_s_relative_risk(measure):
    report = measure('Arm,Impressions,Clicks\nControl,"20,000",400\napex,21 000,480.0\nTotal,"41,000",880\n')
    theirs = stats.contingency.relative_risk(480, 21_000, 400, 20_000)
    assert (report["unit"], report["arms"]["apex"]["lift"]) == ("impression", pytest.approx(theirs.relative_risk - 1))
    np.testing.assert_allclose(np.add(report["arms"]["apex"]["interval"], 1), theirs.confidence_interval())


def test_the_interval_by_product_agrees_with_scipy_s_bootstrap(measure):
    rng = np.random.default_rng(0)
    arms = {"control": traffic(rng, 400, 0.02), "apex": traffic(rng, 400, 0.023)}
    # Each product has two days.
    rows = [f"{arm}{n},{arm},{i - 50},{c}\n{arm}{n},{arm},50,0\n" for arm in arms for n, (i, c) in enumerate(arms[arm])]
    ours = measure("sku,arm,impressions,clicks\n" + "".join(rows))["arms"]["apex"]

    def drawn_lift(*chosen):
        control, apex = (each[rows].sum(0) for each, rows in zip(arms.values(), chosen, strict=True))
        return apex[1] / apex[0] / (control[1] / control[0]) - 1

    theirs = stats.bootstrap([np.arange(400)] * 2, drawn_lift, n_resamples=3000, method="percentile", rng=0)
    assert (ours["products"], ours["lift"]) == (400, pytest.approx(drawn_lift(*[np.arange(400)] * 2)))
    np.testing.assert_allclose(ours["interval"], theirs.confidence_interval, atol=0.012)


def test_the_interval_covers_the_true_lift_as_often_as_it_says():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(600):
        arm, control = (lift._by_product(traffic(rng, 40, rate)) for rate in (0.022, 0.02))
        low, high = lift._lift(arm, control, 0.95)["interval"]
        covered += low < 0.1 < high
    assert covered / 600 == pytest.approx(0.95, abs=0.025)


def test_clicks_on_variants_count_for_the_product_that_was_assigned(cli, tmp_path):
    (tmp_path / "arms.csv").write_text("Handle,SKU,arm\na,1,old\na,2,old\nb,3,old\nc,4,new\nd,5,new\n")
    (tmp_path / "clicks.csv").write_text("sku,views,clicks\n1,50,1\n2,50,2\n3,100,1\n4,100,5\n5,100,1\nTotal,400,10\n")
    flags = [f"--data={tmp_path}/clicks.csv", f"--assignment={tmp_path}/arms.csv", "--control=old"]
    arms = json.loads(cli("study", "lift", *flags, "--json")[1])["arms"]
    assert (arms["old"]["products"], arms["old"]["ctr"], arms["new"]["lift"]) == pytest.approx((2, 0.02, 0.5))
    assert "| new | 2 | 200 | 6 | 3.000% | +50.00% |" in cli("study", "lift", *flags)[1]


def test_an_arm_without_clicks_has_no_interval(measure):
    report = measure("arm,impressions,clicks\ncontrol,100,0\napex,100,3\n")
    assert (report["arms"]["apex"]["lift"], report["arms"]["apex"]["interval"]) == (None, None)
    assert "n/a" in lift.describe(report)


@given(st.integers(0, 10**12), st.sampled_from(["", ",", ".", " ", "\u202f", "'"]), st.sampled_from(["", "00"]))
def test_a_count_is_read_with_any_marks_between_thousands(number, mark, decimals):
    cell = f"{number:,}".replace(",", mark) + (",."[mark != "."] + decimals if decimals else "")
    table, row = SimpleNamespace(path="a.csv", columns=["clicks"]), SimpleNamespace(line=2, cells=[cell])
    if mark == "." and not decimals and number % 1000 == 0 and 0 < number < 10**6:
        with pytest.raises(UserError, match="may or may not be thousands"):
            counts._count(table, row, 0)
    else:
        assert counts._count(table, row, 0) == number


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,control,10,1\nb,apex,10,11", "more clicks than impressions for b"),
        ("a,control,10,1\na,apex,10,1", "line 3, has 'a' in a second arm"),
        ("a,control,10,1\nb,,10,1", "line 3, has the product 'b', which is in no arm"),
        ("a,control,10,1\nb,apex,10,1.5", "'1.5' for clicks"),
        ("a,control,10,1\nb,apex,-10,1", "'-10' for impressions"),
        ("a,control,10,1\nb,apex,10,", "line 3, has no clicks"),
        ("a,control,10,1\nb,apex,10,1\n,apex,10,1", "line 4, has no product. If that row sums"),
        ("a,control,9,1\nb,control,8,2\nSumme,control,17,3\nc,apex,9,1", "'Summe' equals the rest of its arm"),
        ("a,control,10,1\nb,control,9,1\nc,contorl,10,1", "the arm 'contorl' has one product"),
        ("a,old,10,1\nb,new,10,1", "has the arms: old, new"),
    ],
)
def test_counts_that_cannot_be_right_are_refused(measure, rows, message):
    with pytest.raises(UserError, match=message):
        measure(f"id,arm,impressions,clicks\n{rows}\n")
