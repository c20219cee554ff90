import json
import shutil
import statistics

import pytest

from apex_tf.evaluation.experiments import tables
from apex_tf.evaluation.experiments.results import Seeds
from apex_tf.evaluation.experiments.systems import BENCHMARKS, SYSTEMS


def test_an_experiment_runs_from_the_corpus_to_its_tables_and_is_not_run_twice(slow, cli, catalog, tmp_path):
    (tmp_path / "e2e").mkdir()
    shutil.copy(catalog, tmp_path / "e2e" / "train.csv")
    scored = tmp_path / "e2e" / "testset_w_refs.csv"
    scored.write_text("".join(catalog.read_text().splitlines(keepends=True)[:30]))
    out = tmp_path / "out"
    flags = [f"--corpora={tmp_path}", f"--out={out}", "--corpus=e2e", "--seeds=1"]

    status, output, _ = cli("reproduce", "table1", *flags, "--train_steps=120", "--systems=cyclical-5,expansionnet")
    assert (status, output.split()) == (0, [f"{out}/table{name}" for name in ("1.md", "2.md", "1.json", "1.png")])
    figures = json.loads((out / "table1.json").read_text())["e2e"]
    for name, has_latent in (("cyclical-5", True), ("expansionnet", False)):
        summary, outputs = figures[name]["summary"], out / "runs" / "e2e" / f"{name}-seed0" / "outputs.txt"
        again = json.loads(cli("evaluate", f"--outputs={outputs}", f"--data={scored}", "--json")[1])
        assert 15 < summary["scores.rouge_l"]["mean"] == again["rouge_l"]
        assert f"| {again['rouge_l']:.1f} |" in (out / "table1.md").read_text()
        assert (summary["kl"] is not None) == has_latent
    assert "| ExpansionNet | " in (out / "table2.md").read_text()

    trained = {path: path.stat().st_mtime for path in out.glob("runs/**/*")}
    assert cli("reproduce", "kl", *flags, "--train_steps=120", "--systems=cyclical-5")[0] == 0
    assert trained == {path: path.stat().st_mtime for path in out.glob("runs/**/*")}
    [curves] = json.loads((out / "kl.json").read_text())["e2e"]["cyclical-5"]["runs"]
    assert curves["step"] == [20, 40, 60, 80, 100, 120]
    assert (out / "kl.png").read_bytes().startswith(b"\x89PNG")
    assert "holds a different run" in cli("reproduce", "kl", *flags, "--train_steps=9", "--systems=cyclical-5")[2]


def test_a_cell_is_the_mean_and_the_sample_s_deviation():
    seeds = Seeds(SYSTEMS[0], [{"order_accuracy": value, "kl": None} for value in (0.9, 0.95, 1)])
    row = tables.scores([seeds], [tables.ORDERED[0], tables.UNORDERED[0]]).splitlines()[-1]
    assert row == f"| Apex PI-1 | 95.0 ± {statistics.stdev([90, 95, 100]):.1f} |  |"


@pytest.mark.parametrize("scale", ["cpu", "paper"])
@pytest.mark.parametrize("benchmark", BENCHMARKS.values())
def test_all_systems_get_one_budget_and_the_paper_s_have_no_guard_or_mask(tmp_path, benchmark, scale):
    *papers, ours = (system.config(benchmark, scale, tmp_path) for system in SYSTEMS)
    assert len({(each.train_steps, each.batch_size, each.vocabulary_merges) for each in (*papers, ours)}) == 1
    assert ours.slots
    assert not any(each.slots or each.guards or each.no_repeat or each.cautious_end for each in papers)
    assert papers[0].width == papers[7].width == ours.width == (512 if scale == "paper" else 64)
