import csv
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from apex_tf import Writer


@pytest.mark.parametrize(
    "arguments",
    ["--help", "train --help", "reproduce kl --help", "study", "write --nmu=2", "write --model_dir=none --keywords=a"],
)
def test_help_and_flag_errors_do_not_import_tensorflow(arguments):
    script = "import sys; from apex_tf.cli.main import run; run(sys.argv[1:]); sys.exit('tensorflow' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", script, *arguments.split()], capture_output=True)
    assert done.returncode == 0
    assert done.stdout or done.stderr


def test_help_imports_no_large_library():
    script = "import sys; from apex_tf.cli.main import run; run(['write', '--help']); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "rich", "regex", "filelock", "chardet", "grpc"} & set(modules)


def test_write_prints_the_texts_and_nothing_else(trained, writer):
    flags = [
        f"--model_dir={trained.model_dir}",
        "--keywords=product=coat",
        "--keywords=material=silk",
        "--num=3",
        "--seed=4",
    ]
    done = subprocess.run([sys.executable, "-m", "apex_tf", "write", *flags], capture_output=True, text=True)
    assert done.stdout.splitlines() == writer.write("product=coat | material=silk", num=3, seed=4)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_small_file_gets_the_command_for_a_pretrained_model_unless_a_preset_is_named(
    cli, catalog, tmp_path, monkeypatch
):
    (data := tmp_path / "few rows.csv").write_text("".join(catalog.read_text().splitlines(keepends=True)[:300]))
    started = []
    monkeypatch.setattr("apex_tf.train", lambda config, *_, **__: started.append(config), raising=False)
    status, _, messages = cli("train", f"--data={data}", f"--model_dir={tmp_path}/model")
    assert (status, started) == (1, [])
    assert f"    apex-tf train --config=pretrained '--data={data}' --model_dir={tmp_path}/model\n" in messages
    assert cli("train", f"--data={data}", f"--model_dir={tmp_path}/model", "--config=default")[0] == 0
    assert [config.pretrained for config in started] == [""]


def test_a_folder_s_flags_repeat_its_run(cli, trained):
    assert cli("train", f"--flagfile={trained.model_dir}/flags.cfg") == (0, "", "")


def test_write_adds_columns_to_a_file_and_keeps_every_cell(cli, trained, writer, tmp_path):
    (tmp_path / "in.csv").write_text("sku;Keywords\n007;product=coat, material=silk\n008;\n009;=1+1 | coat\n")
    flags = [f"--model_dir={trained.model_dir}", f"--data={tmp_path}/in.csv", "--num=2"]
    assert cli("write", *flags, f"--output={tmp_path}/out.csv")[0] == 0
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        header, good, empty, formula = csv.reader(file, delimiter=";")
    assert header == ["sku", "Keywords", "generated", "generated_2", "generated_status", "generated_request"]
    assert good[:-1] == [
        "007",
        "product=coat, material=silk",
        *writer.write("product=coat | material=silk", num=2),
        "ok",
    ]
    assert empty[:-1] == ["008", "", "", "", "error: no keyword and no context"]
    assert re.match("[^=].*=1\\+1|'=1\\+1", formula[2])

    assert cli("write", *flags, f"--output={tmp_path}/out.jsonl")[0] == 0
    assert json.loads((tmp_path / "out.jsonl").read_text().splitlines()[0]) == dict(zip(header, good, strict=True))
    assert "is the input file" in cli("write", *flags, f"--output={tmp_path}/in.csv")[2]


def test_evaluate_reports_every_measure(cli, trained, catalog, tmp_path):
    header, *rows = catalog.read_text().splitlines()
    (tmp_path / "dev.csv").write_text("\n".join([header, *rows[:50], rows[0]]))
    status, output, _ = cli("evaluate", f"--model_dir={trained.model_dir}", f"--data={tmp_path}/dev.csv", "--json")
    report = json.loads(output)
    assert (status, report["rows"], report["order_accuracy"], report["order_accuracy_shuffled"]) == (0, 51, 1, 1)
    assert report["inputs"] == len({row.split(",")[0] for row in rows[:50]})
    assert 15 < report["bleu"] < report["rouge_l"] < 100
    assert report["invented_share"] == report["unsupported_share"] == report["refused_share"] == 0
    assert 0 < report["dis_1"] < report["dis_2"]
    assert 15 < report["meteor"] < 100
    assert 0 < report["self_bleu_3"] < report["self_bleu_1"] < 100
    assert report["forced_share"] < 0.2
    assert report["kl"] == pytest.approx(trained.kl_target, rel=0.5)


def test_export_adds_a_version_that_replaces_a_damaged_one(cli, trained, writer, tmp_path):
    copy = Path(shutil.copytree(trained.model_dir, tmp_path / "copy"))
    (copy / "export" / "1" / "saved_model.pb").write_text("damaged")
    assert "is damaged. Make a new version" in cli("write", f"--model_dir={copy}", "--keywords=coat")[2]
    assert cli("export", f"--model_dir={copy}")[:2] == (0, f"{copy}/export/2\n")
    assert sorted(path.name for path in (copy / "export").iterdir()) == ["1", "2"]
    assert Writer.load(copy).write("coat") == writer.write("coat")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("wirte", "no command 'wirte'"),
        ("train --modle_dir=x", "Did you mean --model_dir?"),
        ("train --data=a.csv", "needs --data=FILE and --model_dir=DIR"),
        ("train --config=huge", "default, dpgan, expansionnet, gpu, paper, pretrained, rewriter"),
        ("train --flagfile=none.cfg", "none.cfg"),
        ("train --data=none.csv --model_dir=new", "none.csv does not exist"),
        ("write --model_dir=. --keywords=a", "is no apex-tf model"),
        ("write --model_dir=newer --keywords=a", "has format 99"),
        ("write --model_dir=. --keywords=|", "no keyword and no context"),
        ("write --model_dir=. --keywords=" + "a|" * 51, "more than 50 keywords"),
        ("write --model_dir=. --keywords=relaxed fit", "'fit' belongs to no flag"),
        ("write --model_dir=. --data=a.csv", "--data and --output together"),
        ("write --model_dir=. --keywords=a --overwrite", "--overwrite is for files"),
        ("evaluate --model_dir=none --data=a.csv", "it does not exist"),
        ("evaluate --data=a.csv", "either --model_dir=DIR or --outputs=FILE"),
        ("evaluate --data=a.csv --outputs=b.txt --num=2", "--num is for a model's writing"),
        ("reproduce table9", "one of kl, table1"),
        ("reproduce kl --corpora=. --out=out", "lacks e2e/train.csv"),
        ("study score --sheets=.", "needs --key"),
        ("study assign --data=a.csv --output=b.csv --arms=A,a", "two or more different names"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing_behind(cli, tmp_path, monkeypatch, line, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "newer").mkdir()
    (tmp_path / "newer" / "model.json").write_text('{"format": 99}')
    status, output, errors = cli(*line.split())
    assert (status, output, errors.count("\n")) == (1, "", 1)
    assert message in errors
    assert [path.name for path in tmp_path.iterdir()] == ["newer"]
