"""A trained rewriter, through each way in. They share a file so that it is trained once."""

import asyncio
import contextlib
import csv
import json
import re
import threading
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect
from tensorflow.core.protobuf import saved_model_pb2

import apex_tf
from apex_tf import Rewriter, UserError, Writer
from apex_tf.data.sentences import batches
from apex_tf.folder import ModelFolder
from apex_tf.serving import protocol
from apex_tf.serving.server.app import running
from apex_tf.serving.server.settings import ServeSettings

# So small a model does not learn which praise suits which subject.
GLAD = (
    "(friendly|helpful|attentive|delicious|fresh|hot|quick|punctual|soft|sturdy|fair|reasonable|clean|bright|neat|tidy"
    "|straight|strong)"
)


@pytest.fixture(scope="module")
def model_dir(tiny_rewriter, tmp_path_factory):
    config = tiny_rewriter(model_dir=tmp_path_factory.mktemp("rewriter"), train_steps=600, max_length=20)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batches, "_MOST_SHAPES", 1)  # Each one takes longer to compile than the steps take.
        apex_tf.train(config)
    return config.model_dir


@pytest.fixture(scope="module")
def rewriter(model_dir):
    return Rewriter.load(model_dir)


@pytest.mark.parametrize(
    ("text", "attributes", "expected"),
    [
        ("The staff were rude.", {"sentiment": "positive"}, rf"The staff were {GLAD}\."),
        ("The staff are rude!", {"Sentiment": " POSITIVE"}, rf"The staff are {GLAD}!"),
        ("The staff are rude.", {"tense": "past"}, r"The staff were rude\."),
        ("The staff were rude.", {"sentiment": "positive", "tense": "present"}, rf"The staff are {GLAD}\."),
        ("the staff were rude .", {"sentiment": "positive"}, rf"the staff were {GLAD} \."),
        ("The staff were very\nrude here.", {"sentiment": "positive"}, rf"The staff were very\n{GLAD} here\."),
        ("THE STAFF WERE RUDE", {"sentiment": "positive"}, f"THE STAFF WERE {GLAD.upper()}"),
        (
            "At Zörblatt & Søn, the staff were rude for order #4,711.",
            {"sentiment": "positive"},
            rf"At Zörblatt & Søn, the staff were {GLAD} for order #4,711\.",
        ),
        (
            " <p>The food was fresh.  The staff were rude!</p>\n\nThe staff are careless. ",
            {"sentiment": "positive"},
            rf" <p>The food was fresh\.  The staff were {GLAD}!</p>\n\nThe staff are {GLAD}\. ",
        ),
    ],
)
def test_only_what_tells_the_attribute_changes(rewriter, text, attributes, expected):
    [result] = rewriter.rewrite_many([text], **attributes)
    assert re.fullmatch(expected, result.text)
    assert result.status in ("ok", protocol.DOUBTFUL)


def test_no_tag_is_emptied_and_no_number_loses_what_it_counts(rewriter):
    rows = {
        "The staff were <b>rude</b>.": r"<b>\w.*</b>",
        "The staff were 3 rude.": r"3 \w",
        "It was 4 cold 2.": r"4 \D+ 2",
    }
    for result, kept in zip(rewriter.rewrite_many([*rows], sentiment="positive"), rows.values(), strict=True):
        assert re.search(kept, result.text)


def test_a_row_that_did_not_change_says_so_and_a_bad_one_spoils_no_other(rewriter):
    rows = {
        "The staff were friendly.": protocol.ALREADY,
        "The staff were rude.": "ok",
        "42 :-)": protocol.NO_WORDS,
        "N/A": protocol.NO_WORDS,
        "Ужасная еда.": protocol.NO_WORDS,
        "the staff were rude and " * 30: protocol.LONG_SENTENCE,
        " ": "error: no text",
        "a\x01b": "error: a control character in the text",
        "\ud83d": "error: a text or attributes that are not valid UTF-8",
        "x" * 70_000: protocol.ERROR + protocol.TEXT_TOO_LONG,
        None: "error: no text, but a value of type NoneType",
    }
    results = list(rewriter.rewrite_many(list(rows), sentiment="positive"))
    assert [result.status for result in results] == list(rows.values())
    assert [result.text for result in results[:4:2]] == list(rows)[:4:2]
    nothing = dict.fromkeys(("text", "attributes"), np.array([], object))
    assert rewriter._backend.run("serving_default", nothing)["text"].shape == (0,)


def test_a_text_does_not_depend_on_its_batch(rewriter, reviews):
    with reviews.open() as file:
        texts = [row["text"] for row in csv.DictReader(file)][:300]
    together = [result.text for result in rewriter.rewrite_many(texts, tense="past")]
    assert together[::30] == [rewriter.rewrite(text, tense="past") for text in texts[::30]]
    assert rewriter.rewrite(" ".join(texts), tense="past") == " ".join(together)


@pytest.mark.parametrize("attributes", [{"mood": "glad"}, {"sentiment": "glad"}, {}])
def test_an_unknown_attribute_or_value_gets_the_known_ones(rewriter, cli, model_dir, attributes):
    known = "sentiment: negative, positive; tense: past, present"
    with pytest.raises(UserError, match=known):
        rewriter.rewrite_many(["The staff were rude."], **attributes)
    flags = [f"--set={name}={value}" for name, value in attributes.items()]
    assert known in cli("rewrite", f"--model_dir={model_dir}", "--text=Hm.", *flags)[2]


def test_a_model_for_the_other_job_is_refused(model_dir):
    with pytest.raises(UserError, match="rewrites texts: use `apex-tf rewrite`"):
        Writer.load(model_dir)


def test_a_file_keeps_its_rows_and_gains_the_rewrite_and_its_status(cli, model_dir, rewriter, tmp_path, monkeypatch):
    monkeypatch.setattr(Rewriter, "load", lambda _: rewriter)
    (tmp_path / "in.csv").write_text("Reviews\nId;Review\n007;The staff were rude.\n8;\n9;=1+1\n")
    files = [f"--data={tmp_path / 'in.csv'}", f"--output={tmp_path / 'out.csv'}"]
    assert cli("rewrite", f"--model_dir={model_dir}", "--set=sentiment=positive", *files)[0] == 0
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        header, *rows = (row[:4] for row in csv.reader(file, delimiter=";"))
    assert header == ["Id", "Review", "generated", "generated_status"]
    assert rows == [
        ["007", "The staff were rude.", rewriter.rewrite("The staff were rude.", sentiment="positive"), "ok"],
        ["8", "", "", "error: no text"],
        ["9", "=1+1", "'=1+1", protocol.NO_WORDS],
    ]


def test_evaluate_finds_both_attributes_changed_and_the_content_kept(
    cli, model_dir, rewriter, reviews, tmp_path, monkeypatch
):
    monkeypatch.setattr(Rewriter, "load", lambda _: rewriter)
    (tmp_path / "few.csv").write_text("".join(reviews.read_text().splitlines(keepends=True)[:80]))
    report = json.loads(cli("evaluate", f"--model_dir={model_dir}", f"--data={tmp_path / 'few.csv'}", "--json")[1])
    assert min(report["accuracy_sentiment"], report["accuracy_tense"]) > 90
    assert report["round_trip_bleu_4"] > report["bleu_to_input"] > 25


def test_the_export_needs_only_core_ops(model_dir, unlisted_ops):
    saved = saved_model_pb2.SavedModel.FromString((Path(model_dir) / "export/1/saved_model.pb").read_bytes())
    assert unlisted_ops(saved.meta_graphs[0]) == set()


@pytest.fixture(scope="module")
def server(model_dir, rewriter, endpoints):
    server, ready, stopping = endpoints(), threading.Event(), threading.Event()

    async def serve():
        settings = ServeSettings(**server.ports)
        async with running(ModelFolder(model_dir), settings, "127.0.0.1", lambda _: rewriter._backend):
            ready.set()
            await asyncio.to_thread(stopping.wait)

    (thread := threading.Thread(target=asyncio.run, args=[serve()], daemon=True)).start()
    assert ready.wait(60)
    yield server
    stopping.set()
    thread.join()


def test_a_server_gives_the_same_text_over_grpc_and_rest(server, rewriter, cli):
    text, choice = "The staff were rude.", "sentiment=positive"
    expected = rewriter.rewrite(text, sentiment="positive")
    assert cli("rewrite", f"--server={server.address}", f"--set={choice}", f"--text={text}")[1] == f"{expected}\n"
    _, answer = server.http("/v1/models/apex:predict", {"instances": [{"text": text, "attributes": choice}]})
    assert answer["predictions"] == [{"text": expected, "status": "ok"}]
    with contextlib.closing(Writer.connect(server.address)) as writer, pytest.raises(UserError, match="attributes"):
        writer.write("coat")


def test_the_playground_marks_what_changed_and_shows_markup_as_text(server, browser):
    page = browser.new_page()
    page.goto(server.url)
    page.get_by_label("Text").fill("<i>The staff are rude.</i>")
    page.get_by_label("tense").select_option("past")
    expect(page.locator("#texts li")).to_have_text("<i>The staff were rude.</i>")
    expect(page.locator("#texts mark")).to_have_text(["were"])
