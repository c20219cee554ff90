import dataclasses

import numpy as np
import pytest

from apex_tf import preparation
from apex_tf.data import cache, corpus
from apex_tf.preparation import TrainingData


@pytest.fixture
def config(tiny, tmp_path, monkeypatch, catalog):
    monkeypatch.setattr(cache, "_SMALLEST", 0)
    data = tmp_path / "data.csv"
    data.write_text("".join(catalog.read_text().splitlines(keepends=True)[:200]))
    return tiny(data=data, model_dir=tmp_path / "model", cache_dir=tmp_path / "cache")


def contents(data):
    return data.fingerprint, hash(data.language.vocabulary.proto), data.validation, next(data.batches.shuffled(0))


def test_a_second_run_reads_no_row_and_gets_the_same_batches(config, monkeypatch, tmp_path):
    first = TrainingData.of(config)
    monkeypatch.delattr(preparation, "read_items")
    second = TrainingData.of(dataclasses.replace(config, kl_target=5, model_dir=tmp_path / "other"))
    np.testing.assert_equal(contents(second), contents(first))
    assert second.language.is_same(first.language)
    assert (tmp_path / "cache").stat().st_mode & 0o077 == 0


def test_other_rows_other_settings_and_damage_are_prepared_anew(config, tmp_path):
    first = TrainingData.of(config)
    [entry] = (tmp_path / "cache").iterdir()
    entry.write_bytes(entry.read_bytes()[:-100])
    np.testing.assert_equal(contents(TrainingData.of(config)), contents(first))
    for merges in range(10, 15):
        size = TrainingData.of(dataclasses.replace(config, vocabulary_merges=merges)).language.vocabulary.size
        assert size < first.language.vocabulary.size
    assert len(list((tmp_path / "cache").iterdir())) == 4
    TrainingData.of(config)
    (tmp_path / "data.csv").write_text((tmp_path / "data.csv").read_text().replace("coat", "cape"))
    assert TrainingData.of(config).fingerprint != first.fingerprint


def test_a_user_s_own_files_in_the_cache_folder_stay(config, tmp_path):
    (tmp_path / "cache").mkdir()
    theirs = [tmp_path / "cache" / f"prepared-{number}.npz" for number in range(6)]
    for path in theirs:
        path.touch()
    TrainingData.of(config)
    assert all(path.exists() for path in theirs)


def test_a_cache_that_cannot_be_written_costs_nothing(config):
    assert TrainingData.of(dataclasses.replace(config, cache_dir=config.data)).batches.steps_per_epoch


def test_a_large_file_is_encoded_in_other_processes_as_in_one(config, monkeypatch):
    data = TrainingData.of(config)
    rows = corpus.Corpus.split(preparation.read_items(preparation.Path(config.data), config), config).training
    monkeypatch.setattr(corpus, "_SAMPLE", 50)
    monkeypatch.setattr(corpus, "_CHUNK", 60)
    np.testing.assert_equal(data.language.examples(rows, config).arrays(), data.batches.examples.arrays())
