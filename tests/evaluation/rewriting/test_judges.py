import csv
import json
import math

import pytest
import sacrebleu

from apex_tf.evaluation.rewriting.judges import KneserNey, plain_words


def test_the_language_model_s_probabilities_add_up_to_one_and_favour_what_it_read():
    model = KneserNey([text.split() for text in ["a b c", "a b d", "b c a", "a b c", "rare d"]])
    for context in [("<s>", "<s>"), ("a", "b"), ("c", "b"), ("<unk>", "<unk>")]:
        assert sum(model.probability((*context, word)) for word in model.words) == pytest.approx(1)
    assert model.perplexity([["a", "b", "c"]]) < 3 < model.perplexity([["c", "b", "new"]])


def test_the_judges_read_ordinary_text_as_they_read_the_corpus():
    assert plain_words("I DIDN’T wait 20 minutes!") == plain_words("i did n't wait _num_ minutes !")


@pytest.fixture
def score(cli, reviews, tmp_path):
    rows = [
        ["The staff were rude and the food was cold.", "negative", "The staff were friendly and the food was hot."],
        ["The delivery was really quick here.", "positive", "The delivery was really slow here."],
    ]
    with (tmp_path / "test.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["text", "sentiment", "reference"], *rows])

    def run(name, content, *flags):
        (tmp_path / name).write_text(content)
        files = [f"--outputs={tmp_path / name}", f"--data={tmp_path / 'test.csv'}", f"--judge_data={reviews}"]
        status, output, messages = cli("evaluate", *files, "--json", *flags)
        return messages if status else json.loads(output)

    return run, rows


def test_any_system_s_outputs_are_scored_as_lines_or_as_a_table(score):
    run, ((first, _, good), (second, _, other)) = score
    report = run("out.txt", f"{good}\n{second}\n")
    expected = sacrebleu.corpus_bleu([good, second], [[good, other]], lowercase=True).score
    assert (report["accuracy"], report["unchanged_share"], report["round_trip_bleu_4"]) == (50, 0.5, None)
    assert report["bleu_to_references"] == pytest.approx(expected)
    assert report["g"] == pytest.approx(math.sqrt(50 * expected))
    assert run("out.csv", f"text;Generated\n{second};{second}\n{first};{good}\n") == report
    assert run("out.txt", f"{good}\n{second}\n", "--set=sentiment=positive")["accuracy"] == 100
    assert run("out.txt", f"\n{other}\n")["refused_share"] == 0.5
    assert "a line for each of the 2 rows" in run("out.txt", "one\ntwo\nthree\n")
    assert "sentiment: negative, positive" in run("out.txt", "a\nb\n", "--set=sentiment=glad")
