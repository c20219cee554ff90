import csv
import dataclasses
import json
import re
import sqlite3

import openpyxl
import pytest
from lxml import etree

from apex_tf import Writer
from apex_tf.data.shop import platforms
from apex_tf.data.tables import workbook
from apex_tf.serving.bulk import filling, job
from apex_tf.serving.bulk.journal import Journal
from apex_tf.serving.bulk.tasks import CONTRADICTED, FILLED, NAMELESS
from apex_tf.serving.bulk.twins import TWIN

SHOPIFY = (
    "Handle;Title;Body (HTML);Vendor;Option1 Name;Option1 Value;Variant Barcode;Variant Price;Image Src\n"
    "a;Navy Shirt;<p></p>;Nora <& Bram;Size;S;0012345678901234567;9,90;a.png\n"
    "a;;;;;M;007;9,90;\n"
    "a;;;;;;;;b.png\n"
    'b;Black Jacket;"<p>Ours; ""kept"".</p>";Velox;Title;Default Title;;1,00;\n'
)
FEED = """<?xml version="1.0"?>
<rss version="2.0" xmlns:g="http://base.google.com/ns/1.0"><channel><title>Shop</title><!-- Kept. -->
<item><g:id>01</g:id><title>Navy Shirt</title><link>x</link><g:shipping><g:price>1 USD</g:price></g:shipping></item>
<item><g:id>02</g:id><title>Black Jacket</title><link>y</link><g:description>Ours.</g:description></item>
</channel></rss>"""
G = "{http://base.google.com/ns/1.0}"


@pytest.fixture
def write(cli, shop, shop_writer, tmp_path, monkeypatch):
    monkeypatch.setattr(Writer, "load", lambda _: shop_writer)
    monkeypatch.chdir(tmp_path)

    def write(content, *flags, data="in.csv", output="out.csv"):
        if content is not None:
            (tmp_path / data).write_text(content)
        status, _, errors = cli("write", f"--model_dir={shop}", f"--data={data}", f"--output={output}", *flags)
        return errors if status else None

    return write


def rows(name, separator=","):
    with open(name, encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=separator))


def test_every_cell_comes_back_and_the_request_repeats_the_text(write, shop_writer, caplog):
    caplog.set_level("INFO")
    assert write(SHOPIFY) is None
    output = rows("out.csv", ";")
    assert [row[:-3] for row in output] == rows("in.csv", ";")
    assert output[0][-3:] == ["generated", "generated_status", "generated_request"]
    assert [row[-2][:7] for row in output[1:]] == ["ok", "skipped", "skipped", "ok"]
    assert [bool(row[-3]) for row in output[1:]] == [True, False, False, True]
    assert shop_writer.write(**json.loads(output[1][-1])) == [output[1][-3]]
    assert "Shopify layout. Keywords: Title. Context: Vendor." in caplog.text
    assert "2 ok; 2 skipped" in caplog.text


def test_an_output_column_gets_escaped_text_and_only_where_it_is_empty(write):
    write(SHOPIFY, "--output_column=body (html)")
    _, shirt, _, _, jacket = rows("out.csv", ";")
    assert shirt[2] == f"<p>{shirt[-3].replace('<&', '&lt;&amp;')}</p>"
    assert "<& Bram" in shirt[-3]
    assert (jacket[2], jacket[-2]) == ('<p>Ours; "kept".</p>', FILLED)
    write(SHOPIFY, "--output_column=Body (HTML)", "--overwrite")
    assert "black jacket" in rows("out.csv", ";")[4][2]


def test_the_import_file_has_the_new_texts_and_the_variants_but_no_price(write):
    write(SHOPIFY)
    header, first, second = rows("out.import.csv")
    assert header == ["Handle", "Title", "Option1 Name", "Option1 Value", "Body (HTML)"]
    assert (first[:4], second) == (["a", "Navy Shirt", "Size", "S"], ["a", "", "", "M", ""])
    assert re.fullmatch("<p>.*navy shirt.*</p>", first[4])


def test_without_its_option_columns_a_shopify_file_gets_no_import_file(write, tmp_path, caplog):
    write(SHOPIFY)
    write("Handle,Title,Body (HTML)\na,Navy Shirt,\n")
    assert not list(tmp_path.glob("*import*"))
    assert "without the column Option1 Name" in caplog.text


def test_an_import_file_never_replaces_a_description_that_the_user_did_not_mean(write, tmp_path, caplog):
    woo = "ID,Type,Name,Published,Regular price,Short description,Description\n7,simple,Shirt,1,9,Old,Long\n"
    write(woo, "--output_column=Short description", "--overwrite")
    assert rows("out.import.csv")[0] == ["ID", "Short description"]
    write(woo.replace(",Description", "").replace(",Long", ""))
    assert not list(tmp_path.glob("*import*"))
    assert "has no column Description" in caplog.text


def test_a_product_whose_variants_stand_apart_is_kept_out_of_the_import_file(write, caplog):
    write(SHOPIFY + "a;;;;;L;008;9,90;\n", "--overwrite")
    assert [row[0] for row in rows("out.import.csv")] == ["Handle", "b"]
    assert "stand apart: 1." in caplog.text


def test_import_files_are_split_between_products_and_stale_parts_go(write, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(platforms, "PLATFORMS", [dataclasses.replace(platforms.PLATFORMS[0], import_bytes=230)])
        write(SHOPIFY, "--overwrite")
    assert [[row[0] for row in rows(f"out.import{part}.csv")] for part in ("", "-2")] == [
        ["Handle", "a", "a"],
        ["Handle", "b"],
    ]
    write(SHOPIFY)
    assert [path.name for path in tmp_path.glob("*import*")] == ["out.import.csv"]


def test_a_feed_keeps_its_elements_and_marks_generated_text(write):
    assert write(FEED, "--output_column=description", data="in.xml", output="out.xml") is None
    output = etree.parse("out.xml")
    shirt, jacket = output.iter("item")
    assert (shirt.findtext(f"{G}shipping/{G}price"), output.xpath("//comment()")[0].text) == ("1 USD", " Kept. ")
    assert (shirt.find(f"{G}description"), jacket.findtext(f"{G}description")) == (None, "Ours.")
    [changed] = etree.parse("out.import.xml").iter("item")
    assert changed.findtext(f"{G}id") == "01"
    for item in (shirt, changed):
        marked = [part.text for part in item.find(f"{G}structured_description")]
        assert marked == ["trained_algorithmic_media", shirt.findtext("generated")]

    write(None, data="in.xml", output="out.tsv")
    _, shirt, _ = rows("out.tsv", "\t")
    assert json.loads(shirt[-1])["max_chars"] == 5000
    assert rows("out.import.tsv", "\t")[1] == ["01", f'trained_algorithmic_media:"{shirt[-3]}"']


@pytest.mark.parametrize("is_small", [True, False])
def test_a_workbook_keeps_its_sheets_types_and_formulas(write, monkeypatch, is_small):
    monkeypatch.setattr(workbook, "_SMALL", 10**6 * is_small)
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Goods")
    for row in (["Spring"], [], ["SKU", "Title", "Price", "Gross"], [7, "Navy Shirt", 9.9, "=C4*1.2"]):
        sheet.append(row)
    sheet["A4"].number_format = "000"
    sheet.column_dimensions["C"].hidden = True
    book.save("in.xlsx")
    assert write(None, data="in.xlsx", output="out.xlsx") is None
    notes, goods = openpyxl.load_workbook("out.xlsx")
    assert (notes["A1"].value, goods["A1"].value, goods["E3"].value) == ("Notes", "Spring", "generated")
    assert ([cell.value for cell in goods[4][:4]], goods["A4"].number_format) == (
        [7, "Navy Shirt", 9.9, "=C4*1.2"],
        "000",
    )
    assert goods.column_dimensions["C"].hidden == is_small
    write(None, data="in.xlsx")
    assert rows("out.csv")[1][:5] == ["007", "Navy Shirt", "9.9", "", goods["E4"].value]


def test_no_generated_cell_runs_as_a_formula(write, shop_writer, monkeypatch):
    backend = shop_writer._backend
    monkeypatch.setattr(shop_writer, "_backend", lambda rows: [each._replace(text="=1+1") for each in backend(rows)])
    write("Title,Code\nShirt,=2\n", "--output_column=Copy")
    assert rows("out.csv")[1][1:4] == ["=2", "'=1+1", "'=1+1"]
    write(None, output="out.xlsx")
    assert [(cell.value, cell.data_type) for cell in openpyxl.load_workbook("out.xlsx").active[2][1:3]] == [
        ("=2", "s"),
        ("=1+1", "s"),
    ]


def test_a_bad_row_gets_a_status_and_keeps_its_cells(write):
    write('Title,Primary Color\nShirt,Navy,surplus\n"Open,Navy\n,Small 1\nBlack Shirt,White\nShirt,\n')
    _, long, quoted, nameless, contradicted, good = rows("out.csv")
    assert (long[:2], long[3][:17], long[-1]) == (["Shirt", "Navy"], "error: more cells", "surplus")
    assert (quoted[:2], quoted[3][:20]) == (['"Open', "Navy"], "error: a stray quote")
    assert (contradicted[3], "white" in contradicted[2].lower()) == (f"{CONTRADICTED} (color=White)", False)
    assert (nameless[3], good[3]) == (f"error: {NAMELESS}", "ok")


def test_products_with_the_same_inputs_get_different_texts_or_say_that_they_did_not(write, shop_writer):
    write("Title,Brand,Gender\n" + "Navy Slim Fit Shirt,Velox,Men\n" * 6)
    _, *output = rows("out.csv")
    assert len({row[3] for row in output}) == 6
    assert shop_writer.write(**json.loads(output[5][5])) == [output[5][3]]
    write("Title,Brand,Gender\n" + "Navy Slim Fit Shirt,Velox,Men\n" * 400)
    _, *output = rows("out.csv")
    assert sum(row[4] != TWIN for row in output) == len({row[3] for row in output}) < 400


def test_an_interrupted_run_leaves_no_output_and_resumes_to_the_same_one(
    write, shop_catalog, tmp_path, monkeypatch, caplog
):
    caplog.set_level("INFO")
    for module in (job, filling):
        monkeypatch.setattr(module, "CHUNK", 200)
    write(shop_catalog.read_text(), output="whole.csv")
    add = Journal.add

    def add_until_ctrl_c(self, outcomes):
        if self.products == 400:
            raise KeyboardInterrupt
        add(self, outcomes)

    with monkeypatch.context() as patch:
        patch.setattr(Journal, "add", add_until_ctrl_c)
        write(None)
    assert not (tmp_path / "out.csv").exists()
    write(None)
    assert "Resuming after 400 products" in caplog.text
    assert rows("out.csv") == rows("whole.csv")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "out.csv", "whole.csv"]


def test_a_large_file_is_read_by_a_second_process_to_the_same_result(write, shop_catalog, monkeypatch):
    write(shop_catalog.read_text(), output="small.csv")
    monkeypatch.setattr(filling, "_LARGE", 0)
    assert write(None) is None
    assert rows("out.csv") == rows("small.csv")


def test_an_input_that_changes_during_the_run_gives_no_output(write, tmp_path, monkeypatch):
    monkeypatch.setattr(Journal, "add", lambda *_: (tmp_path / "in.csv").write_text("Title\nJacket\nShirt\n"))
    assert "changed while it was being read" in write("Title\nShirt\n")
    assert not (tmp_path / "out.csv").exists()


def test_two_runs_cannot_share_an_output(write):
    other = sqlite3.connect(".out.csv.journal")
    Journal(other, "another run")
    assert "Another process is writing out.csv" in write(SHOPIFY)
    other.close()


@pytest.mark.parametrize(
    ("content", "flags", "names", "message"),
    [
        (SHOPIFY, [], {"output": "in.csv"}, "is the input file"),
        (SHOPIFY, [], {"data": "out.import.csv"}, "has the name of out.csv's import file"),
        (SHOPIFY, [], {"output": "out.xml"}, "A feed cannot hold the column 'Body (HTML)'"),
        (SHOPIFY, [], {"output": "out.doc"}, "needs a name that ends in"),
        ("Title,Generated\nShirt,\n", [], {}, "already has the column Generated"),
        ("Title,Description\nShirt,\n", ["--output_column=Descripton"], {}, "Did you mean"),
        ("Title\nShirt\n", ["--overwrite"], {}, "--overwrite needs --output_column"),
        ("SKU,Price\n1,2\n", [], {}, "has no title or keywords column. It has: SKU, Price"),
    ],
)
def test_a_job_that_cannot_end_well_is_refused_at_once(write, tmp_path, content, flags, names, message):
    assert message in write(content, *flags, **names)
    assert [path.read_text() for path in tmp_path.iterdir()] == [content]


def test_the_sample_exports_are_read_without_flags_and_written_back_unchanged(write, corpora):
    for path in (corpora / "shop_exports").glob("*.?sv"):
        assert write(None, data=path, output=f"out{path.suffix}") is None
        before, after = (rows(name, "\t" if path.suffix == ".tsv" else ",") for name in (path, f"out{path.suffix}"))
        assert [row[:-3] for row in after] == before
        assert all(row[-3] or row[-2].startswith("skipped") for row in after)
    path = corpora / "shop_exports" / "google_merchant_feed.xml"
    write(None, data=path, output="out.xml")
    before, after = (
        [(e.tag, (e.text or "").strip()) for e in etree.parse(str(name)).getroot().iter()] for name in (path, "out.xml")
    )
    assert [each for each in after if not str(each[0]).startswith("generated")] == before
