import json
from statistics import fmean
from types import SimpleNamespace

import nltk
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu
from rouge_score.rouge_scorer import RougeScorer

from apex_tf.evaluation import metrics
from apex_tf.evaluation.order import holds_in_order, order_accuracy

sentences = st.lists(st.sampled_from(["red", "coat", "a", "silk", "for"]), max_size=9).map(" ".join)


def test_bleu_takes_any_number_of_references_and_ignores_case():
    references = [["a red silk coat for you"], ["nothing alike", "THE navy linen shirt is here"]]
    assert metrics.bleu(["A red silk coat for you", "the navy linen shirt is here"], references) == pytest.approx(100)


def test_chinese_is_scored_by_character():
    assert metrics.bleu(["宽松的版型很舒适"], [["宽松的版型很舒服"]]) == pytest.approx(100 * (4 / 8) ** 0.25)
    assert metrics.rouge_l(["宽松版型"], [["别的", "宽松的版型呀"]]) == pytest.approx(80)
    assert metrics.distinct_ngrams(["宽松宽松", "polo衫"], 2) == (3, 0.75)
    assert metrics.self_bleu(["宽松版型", "宽松长裤"])[0] == pytest.approx(50)
    assert metrics.meteor(["宽松版型"], [["宽松版型"]]) == (pytest.approx(100 * (1 - 0.5 / 4**3)), "exact")


@given(sentences, st.lists(sentences, min_size=1, max_size=3))
def test_rouge_l_equals_rouge_score_s(text, references):
    theirs = RougeScorer(["rougeL"]).score_multi(references, text)["rougeL"].fmeasure
    assert metrics.rouge_l([text], [references]) == pytest.approx(100 * theirs)


@given(st.lists(sentences, min_size=2, max_size=6), st.integers(1, 3))
def test_self_bleu_equals_nltk_s(texts, n):
    split = [text.split() for text in texts]
    theirs = fmean(
        sentence_bleu(split[:index] + split[index + 1 :], own, [1 / n] * n, SmoothingFunction().method1)
        for index, own in enumerate(split)
    )
    assert metrics.self_bleu(texts)[n - 1] == pytest.approx(100 * theirs)


def test_self_bleu_reads_only_the_first_thousand_texts():
    assert metrics.self_bleu(["a red coat"] * 1000 + ["other words"]) == pytest.approx([100] * 3)


@pytest.mark.parametrize(
    ("installed", "matched", "stages"), [(False, 2, "exact+stem"), (True, 3, "exact+stem+synonym")]
)
def test_meteor_says_which_stages_ran_and_downloads_nothing(monkeypatch, installed, matched, stages):
    def ensure_loaded():
        if not installed:
            raise LookupError

    synset = SimpleNamespace(lemmas=lambda: [SimpleNamespace(name=lambda: "coat")])
    wordnet = SimpleNamespace(ensure_loaded=ensure_loaded, synsets=lambda word: [synset] * (word == "jacket"))
    monkeypatch.setitem(vars(nltk.corpus), "wordnet", wordnet)
    monkeypatch.delattr(nltk, "download")
    expected = 100 * matched / 3 * (1 - 0.5 / matched**3)
    assert metrics.meteor(["A warming jacket"], [["no", "a warm coat"]]) == (pytest.approx(expected), stages)


@pytest.mark.parametrize(
    ("text", "held"),
    [
        ("Linen by Ox", 1),
        ("Ox linen", 0),
        ("linen by ox", 0),
        ("LINEN by Ox", 0),
        ("linen Oxford", 0),
        ("linen牛Ox", 1),
    ],
)
def test_the_promise_needs_the_order_the_spelling_and_whole_words(text, held):
    assert holds_in_order(text, ["linen", "Ox"]) == held


def test_order_accuracy_ignores_case_and_requests_without_keywords():
    assert order_accuracy(["LINEN by ox", "Ox linen", "any"], [["linen", "Ox"], ["linen", "Ox"], []]) == 0.5


@pytest.mark.parametrize(("system", "published"), [("tgen", 65.93), ("slug", 66.19)])
def test_evaluate_gives_the_published_e2e_scores(cli, corpora, system, published):
    files = [f"--outputs={corpora}/e2e/system_outputs/{system}.tsv", f"--data={corpora}/e2e/testset_w_refs.csv"]
    assert json.loads(cli("evaluate", *files, "--json")[1])["bleu"] == pytest.approx(published, abs=0.005)
