import csv
from collections import defaultdict

import pytest

from apex_tf.evaluation import metrics


def test_bleu_takes_any_number_of_references_and_ignores_case():
    references = [["a red silk coat for you"], ["nothing alike", "THE navy linen shirt is here"]]
    assert metrics.bleu(["A red silk coat for you", "the navy linen shirt is here"], references) == pytest.approx(100)


def test_chinese_is_scored_by_character():
    assert metrics.bleu(["宽松的版型很舒适"], [["宽松的版型很舒服"]]) == pytest.approx(100 * (4 / 8) ** 0.25)
    assert metrics.rouge_l(["宽松版型"], [["别的", "宽松的版型呀"]]) == pytest.approx(80)
    assert metrics.distinct_ngrams(["宽松宽松", "polo衫"], 2) == (3, 0.75)


@pytest.mark.parametrize(
    ("text", "held"), [("Linen by Ox", True), ("Ox linen", False), ("linen by ox", False), ("LINEN by Ox", False)]
)
def test_order_accuracy_needs_the_order_and_the_spelling(text, held):
    assert metrics.holds_in_order(text, ["linen", "Ox"]) == held


@pytest.mark.parametrize(("system", "published"), [("tgen", 65.93), ("slug", 66.19)])
def test_bleu_gives_the_published_e2e_scores(corpora, system, published):
    references = defaultdict(list)
    with (corpora / "e2e" / "testset_w_refs.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            references[row["mr"]].append(row["ref"])
    with (corpora / "e2e" / "system_outputs" / f"{system}.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    score = metrics.bleu([row["output"] for row in rows], [references[row["MR"]] for row in rows])
    assert score == pytest.approx(published, abs=0.005)
