import json

import pytest

from apex_tf.evaluation.experiments import results
from apex_tf.evaluation.rewriting import systems


def test_the_ablation_varies_the_two_losses_and_nothing_else():
    flags = [systems.config_of(system, "yelp", "cpu").as_flags() for system in systems.ABLATION]
    varied = {(each.pop("content_loss"), float(each.pop("adversarial_weight")) > 0) for each in flags}
    assert len(varied) == 6
    assert all(each == flags[0] for each in flags)


@pytest.mark.parametrize("experiment", ["sentiment", "shakespeare", "ablation", "grammar"])
def test_a_missing_corpus_is_named_before_any_training(cli, tmp_path, monkeypatch, experiment):
    monkeypatch.delattr(results, "measure_all")
    status, _, messages = cli("reproduce", experiment, f"--corpora={tmp_path}", f"--out={tmp_path / 'out'}")
    assert status == 1
    assert f"{tmp_path} lacks " in messages


def test_an_unknown_system_gets_the_known_ones(cli, tmp_path):
    status, _, messages = cli("reproduce", "ablation", f"--corpora={tmp_path}", f"--out={tmp_path}", "--systems=gpt")
    assert (status, "has no gpt. Its --systems are: autoencoding, " in messages) == (1, True)


def test_the_published_yelp_outputs_get_their_known_figures(cli, corpora, tmp_path):
    flags = [f"--corpora={corpora}", f"--out={tmp_path}", "--corpus=yelp", "--systems=ctrlgen", "--train_steps=20"]
    assert cli("reproduce", "sentiment", *flags)[0] == 0
    [result] = json.loads((tmp_path / "sentiment.json").read_text())["yelp"]["DualRL (published)"]
    assert result["scores"]["bleu_to_references"] == pytest.approx(54.9, abs=0.1)
    assert result["scores"]["g"] == pytest.approx(69.2, abs=0.7)
