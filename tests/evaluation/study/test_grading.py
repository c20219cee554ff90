import csv
import itertools
import json
import random

import numpy as np
import pytest
from scipy import stats

SYSTEMS, ITEMS = {"alpha": "Good", "beta": "Fair", "gamma": "=Poor"}, 30


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write(path, rows, separator=",", above=""):
    with path.open("w", newline="") as file:
        file.write(above)
        writer = csv.DictWriter(file, list(rows[0]), delimiter=separator)
        writer.writeheader()
        writer.writerows(rows)


@pytest.fixture
def study(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "data.csv", [{"keywords": f"coat {n}", "text": f"Coat {n}."} for n in range(50)])
    for name, word in SYSTEMS.items():
        (tmp_path / f"{name}.txt").write_text("".join(f"{word} coat {n}\n" for n in range(50)))
    flags = ["--data=data.csv", "--outputs=alpha.txt,beta=beta.txt", "--outputs=gamma.txt", "--out=study"]
    flags.append(f"--items={ITEMS}")
    assert cli("study", "sheets", *flags)[:2] == (0, "study/sheets\nstudy/key.csv\n")
    assert "may hold a study's key or grades" in cli("study", "sheets", *flags)[2]
    return tmp_path / "study"


@pytest.fixture
def grades(study):
    """Fills the sheets in at random; gives [grader, system, item, criterion]."""
    key, rng = {row["id"]: row for row in read(study / "key.csv")}, random.Random(0)
    given = np.zeros((3, 3, ITEMS, 2), int)
    for grader in range(3):
        rows = read(path := study / "sheets" / f"grader_{grader + 1}.csv")
        for row in rows:
            system, item = list(SYSTEMS).index(key[row["id"]]["system"]), int(key[row["id"]]["item"]) - 1
            given[grader, system, item] = rng.choices([0, 1, 2], [1 + system, 2, 3 - system], k=2)
            row["fluency"], row["relevance"] = given[grader, system, item]
        write(path, rows)
    return given


@pytest.fixture
def score(cli):
    return lambda *more: cli("study", "score", "--key=study/key.csv", "--sheets=study/sheets", *more)


def test_sheets_are_blind_and_shuffled_and_the_key_tells_the_truth(study):
    key = {row["id"]: row["system"] for row in read(study / "key.csv")}
    first, second = (read(study / "sheets" / f"grader_{n}.csv") for n in (1, 2))
    assert first != second
    assert sorted(first, key=str) == sorted(second, key=str)
    assert len(first) == len(key) == 3 * ITEMS
    for row in first:
        assert row["text"] == f"{SYSTEMS[key[row['id']]]} {row['keywords']}".replace("=", "'=")
    assert not any(name in path.read_text() for path in (study / "sheets").iterdir() for name in SYSTEMS)
    for rows in (first, sorted(first, key=lambda row: row["id"])):
        assert abs(stats.spearmanr(range(len(rows)), [key[row["id"]] == "alpha" for row in rows]).statistic) < 0.3


def test_the_statistics_equal_scipy_s(grades, score):
    report = json.loads(score("--json")[1])
    assert report["means"]["beta"] == pytest.approx(
        {"fluency": grades[:, 1, :, 0].mean(), "relevance": grades[:, 1, :, 1].mean(), "average": grades[:, 1].mean()}
    )
    taus = [stats.kendalltau(a[..., 1], b[..., 1]).statistic for a, b in itertools.combinations(grades, 2)]
    assert report["kendall_tau"]["relevance"] == pytest.approx(np.mean(taus))
    ours = [test for test in report["t_tests"] if test["criterion"] == "average"]
    theirs = [stats.ttest_rel(a, b) for a, b in itertools.combinations(grades.mean((0, 3)), 2)]
    np.testing.assert_allclose([(test["t"], test["p"]) for test in ours], theirs)
    ranked = sorted(ours, key=lambda test: test["p"])
    holm = np.maximum.accumulate([test["p"] * factor for test, factor in zip(ranked, (3, 2, 1), strict=True)])
    assert [test["p_holm"] for test in ranked] == pytest.approx(holm)
    assert "| average | alpha − gamma | 30 |" in score()[1]


@pytest.mark.usefixtures("grades")
def test_a_sheet_that_a_spreadsheet_saved_scores_the_same(study, score):
    before, path = score(), study / "sheets" / "grader_1.csv"
    rows = [
        {"ID": r["id"].upper(), "Relevance ": f"{r['relevance']},0", "FLUENCY": "０１２"[int(r["fluency"])]}
        for r in read(path)
    ]
    path.unlink()
    write(path.with_suffix(".txt"), rows, ";", above="Grader one\n\n")
    (study / "sheets" / "~$grader_1.xlsx").write_text("lock")
    assert score() == before


def test_an_empty_grade_is_no_zero(study, grades, score):
    path = study / "sheets" / "grader_3.csv"
    write(path, [row | {"fluency": ""} for row in read(path)])
    assert json.loads(score("--json")[1])["means"]["alpha"]["fluency"] == pytest.approx(grades[:2, 0, :, 0].mean())


@pytest.mark.usefixtures("grades")
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"fluency": "3"}, "line 2, has '3' for fluency"),
        ({"id": "t1"}, "not in the key"),
        ({"id": ""}, "If that row sums"),
        (None, "the same sheet"),
    ],
)
def test_a_bad_sheet_is_named(study, score, change, message):
    first, *rest = read(path := study / "sheets" / "grader_2.csv")
    write(path if change else path.with_name("earlier.csv"), [first | (change or {"fluency": ""}), *rest])
    status, output, errors = score()
    assert (status, output) == (1, "")
    assert message in errors


@pytest.mark.usefixtures("grades")
def test_a_sheet_whose_ids_alone_were_sorted_is_refused(study, score):
    rows = read(path := study / "sheets" / "grader_1.csv")
    write(path, [row | {"id": code} for row, code in zip(rows, sorted(row["id"] for row in rows), strict=True)])
    assert "another id's text" in score()[2]


@pytest.mark.usefixtures("study")
def test_empty_sheets_give_no_figures(score):
    assert "There are no grades" in score()[2]


def test_rewrites_stand_side_by_side_and_have_the_paper_s_three_grades(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "data.csv", [{"text": f"Coat {n} is bad.", "tone": "harsh"} for n in range(12)])
    for name in ("good", "poor"):
        (tmp_path / f"{name}.txt").write_text("".join(f"Coat {n} is {name}.\n" for n in range(12)))
    flags = ["--data=data.csv", "--outputs=good.txt,poor.txt", "--out=study", "--graders=1", "--set=tone=kind"]
    assert cli("study", "sheets", *flags)[0] == 0
    rows = read(path := tmp_path / "study" / "sheets" / "grader_1.csv")
    assert [row["source"] for row in rows[::2]] == [row["source"] for row in rows[1::2]]
    assert {row["wanted"] for row in rows} == {"tone=kind"}
    assert len({"good" in row["text"] for row in rows[::2]}) == 2

    for row in rows:
        row |= {"attribute": int("good" in row["text"]), "content": 1, "fluency": 5 if "good" in row["text"] else 2}
    write(path, rows)
    report = json.loads(cli("study", "score", "--key=study/key.csv", "--sheets=study/sheets", "--json")[1])
    assert report["means"] == {
        "good": {"attribute": 1, "content": 1, "fluency": 5},
        "poor": {"attribute": 0, "content": 1, "fluency": 2},
    }
    write(path, [rows[0] | {"fluency": 0}])
    assert "A grade is 1, 2, 3, 4 or 5" in cli("study", "score", "--key=study/key.csv", "--sheets=study/sheets")[2]
