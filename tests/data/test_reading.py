import csv
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apex_tf import Item, UserError
from apex_tf.config import ColumnSettings
from apex_tf.data.labels import Labels
from apex_tf.data.layouts import Layout
from apex_tf.data.reading import read_items
from apex_tf.data.shop.habits import Habits

CLEAN = 'keywords,text\nlinen | navy,"A linen shirt, in navy."\ncafé | £20,The café costs £20.\n'
ITEMS = [Item("linen | navy", text="A linen shirt, in navy."), Item("café | £20", text="The café costs £20.")]


@pytest.fixture
def read(tmp_path):
    def read(content, name="items.csv", encoding="utf-8", **columns):
        (tmp_path / name).write_bytes(content.encode(encoding))
        return read_items(tmp_path / name, ColumnSettings(**columns))

    return read


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("keywords,text", " KEYWORDS , Description"),
        CLEAN.replace("\n", "\n,\n\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("linen | navy", '"[""linen"", ""navy""]"').replace("café | £20", "\"['café', '£20']\""),
        "Spring range, draft 2, do not share\nText\n\n" + CLEAN,
        "sep=;\nkeywords;text\nlinen | navy;A linen shirt, in navy.\ncafé | £20;The café costs £20.",
        "text\tkeywords\nA linen shirt, in navy.\tlinen, navy\nThe café costs £20.\tcafé, £20\n",
        'keywords, text\nlinen | navy, "A linen shirt, in navy."\ncafé | £20, The café costs £20.\n',
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(read, saved):
    assert read(saved).items == ITEMS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_english_encodings(read, encoding):
    assert read(CLEAN, encoding=encoding).items == ITEMS


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030"])
def test_the_adgen_layout(read, encoding):
    row = {"content": "类型#裤*版型#宽松", "summary": "这条裤子很宽松，穿起来舒服！"}
    file = read(json.dumps(row, ensure_ascii=False), "a.jsonl", encoding)
    assert file.items == [Item(context=["类型=裤", "版型=宽松"], text=row["summary"])]


def test_in_an_attribute_list_only_labels_that_are_nearly_always_spelled_out_give_keywords(read):
    file = read('mr,ref\n"name[Ox, Ltd], familyFriendly[yes]","Ox, Ltd welcomes children."\n')
    [request] = Labels.learn(file.items).requests(file)
    assert (request.keywords, request.context) == (("name=Ox, Ltd",), ("familyFriendly=yes",))


def test_a_prefix_that_the_texts_spell_out_is_no_label():
    assert Labels.learn([Item("E=mc2 | color=red", text="A red E=mc2 tee.")]).names == ["color"]


def test_json_lines_take_lists_strings_and_numbers(read):
    lines = '{"keywords": ["a, b", 7], "text": "x"}\n\n{"Keywords": "a, b", "context": null, "text": "y"}'
    assert read(lines, "a.jsonl").items == [Item(["a, b", "7"], text="x"), Item(["a", "b"], text="y")]


def test_named_columns_label_their_values(read):
    file = read(
        "Fabric,Season,Copy\nlinen,,A.\n", text_column="copy", keyword_columns="fabric", context_columns="season"
    )
    assert file.items == [Item(["fabric=linen"], text="A.")]


def test_a_model_s_own_columns_serve_for_later_files(tmp_path):
    (tmp_path / "new.csv").write_text("FABRIC,Title\nsilk,Scarf\n")
    trained = ColumnSettings(text_column="Copy", keyword_columns="Fabric")
    layout = Layout(tmp_path / "new.csv", ColumnSettings(), need_text=False, trained=trained)
    assert [layout.asked(record.content, Habits()).item for record in layout.records()] == [Item("fabric=silk")]


@given(
    rows=st.lists(st.tuples(*[st.text(' ab,;"\n|é', min_size=1).map(lambda cell: f"x{cell}")] * 2), min_size=1),
    separator=st.sampled_from(",;\t"),
)
def test_whatever_a_spreadsheet_writes_comes_back(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "sheet.csv"
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("keywords", "text"), *rows])
    assert read_items(path, ColumnSettings()).items == [Item(k, text=t) for k, t in rows]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", " \n", "a.csv is empty"),
        ("a.csv", "keywords,text\n", "no rows"),
        (
            "a.csv",
            "Handle,Title,Blurb\n1,2,3\n",
            "no text or description column. It has: Handle, Title, Blurb. .*--text_c",
        ),
        ("a.csv", "keywords,text,Text\n1,2,3\n", "2 columns called text"),
        ("a.csv", "PK\3\4\0\0\0\1\2" * 50, "not a text file"),
        ("a.xlsx", "keywords,text\na,b\n", "not a readable Excel workbook"),
        ("a.xml", "<rss><channel><item><title>A & B</title></item>", "not well-formed XML.* line 1"),
        ("a.xml", "<rss><channel></channel></rss>", "not a Google Merchant feed"),
        ("a.json", "[{}]", "is one JSON list"),
        ("a.jsonl", "1\n", "line 1, has JSON that is not an object"),
    ],
)
def test_a_bad_file_gets_its_place_and_cause(read, name, content, message):
    with pytest.raises(UserError, match=message):
        read(content, name)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "keywords,text\nlinen,Soft, and cool.\nb,Good.\n", r"more cells than the header .*\(line 2\)"),
        ("a.csv", 'keywords,text\na,"open\nb,Good.\n', r"a stray quote .*\(line 2\)"),
        ("a.csv", 'keywords,text\na,"open\nb,"Good."\n', r"a stray quote .*\(line 2\)"),
        ("a.csv", "mr,ref\nname[A],Good.\nname[B,y\n", r"no list of attributes in mr \(line 3\)"),
        ("a.jsonl", '{"keywords": \n{"keywords": "a", "text": "Good."}', r"invalid JSON .*\(line 1\)"),
        ("a.jsonl", '{"keywords": {"a": 1}}\n{"keywords": "a", "text": "Good."}', "a dict in keywords"),
        ("a.jsonl", '{"keywords": "a", "text": "\\ud83d"}\n{"keywords": "a", "text": "Good."}', "half of a character"),
    ],
)
def test_a_bad_row_is_reported_and_spoils_no_other(read, caplog, name, content, message):
    assert [item.text for item in read(content, name).items] == ["Good."]
    assert re.search(message, caplog.text)


def test_the_only_accent_of_a_large_file_may_be_on_its_last_row(read):
    file = read(
        "keywords,text\n" + "linen,A linen shirt.\n" * 100_000 + "café,The café costs £20.\n", encoding="cp1252"
    )
    assert file.items[-1] == Item("café", text="The café costs £20.")
