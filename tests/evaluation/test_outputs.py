import pytest

from apex_tf import UserError
from apex_tf.config import ColumnSettings
from apex_tf.evaluation.outputs import score_outputs

COAT, SHIRT = "A red coat for cold days.", "This shirt, in linen, is light."
DATA = f'keywords,text\nred | coat,Some other words.\nlinen | shirt,"{SHIRT}"\nred | coat,{COAT}\n'


@pytest.fixture
def score(tmp_path):
    def run(name, content, data=DATA, encoding="utf-8"):
        (tmp_path / "data.csv").write_text(data)
        (tmp_path / name).write_text(content, encoding, newline="")
        return score_outputs(tmp_path / name, tmp_path / "data.csv", ColumnSettings())

    return run


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("a.txt", f"{COAT}\n{SHIRT}\n", "utf-8"),
        ("a.hyp", f"{COAT}\r\n\r\n{SHIRT}\r\n\r\n", "utf-16"),
        ("a.txt", f"{COAT}\n{SHIRT}\n{COAT}", "utf-8-sig"),
        ("a.csv", f"keywords;text;System output\nlinen|shirt;no;{SHIRT}\nred|coat;no;{COAT}\n", "utf-8"),
        ("a.txt", f"Keywords\tOutput\nlinen, shirt\t{SHIRT}\nRed | Coat\t{COAT}\n", "utf-8"),
        ("a.csv", f"My system\n\nkeywords;text;generated\nlinen|shirt;no;{SHIRT}\nred|coat;no;{COAT}\n", "utf-8"),
        (
            "a.jsonl",
            f'{{"keywords": ["red", "coat"], "text": "{COAT}"}}\n{{"keywords": "linen|shirt", "text": "{SHIRT}"}}',
            "utf-8",
        ),
    ],
)
def test_outputs_meet_their_references_however_they_were_saved(score, name, content, encoding):
    report = score(name, content, encoding=encoding)
    assert (report["bleu"], report["rouge_l"]) == pytest.approx((100, 100))
    assert (report["inputs"], report["texts_per_input"], report["order_accuracy"]) == (2, 1, 0.5)


def test_an_input_without_a_text_is_counted(score):
    report = score("a.txt", f"\n{SHIRT}\n")
    assert (report["bleu"], report["refused_share"]) == pytest.approx((100, 0.5))


def test_a_catalogue_with_a_generated_column_is_scored_against_its_own_descriptions(score):
    rows = [("Red Wool Coat", "A red wool coat for cold days."), ("Linen Shirt", "This linen shirt is very light.")]
    data = "Title,Description\n" + "".join(f"{title},{text}\n" for title, text in rows)
    written = "Title,Description,generated,generated_status\n" + "".join(f"{a},{b},{b},ok\n" for a, b in rows[::-1])
    assert score("a.csv", written, data)["bleu"] == pytest.approx(100)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "a\nb\nc\nd\n", "has 4 lines, but .* 2 inputs in 3 rows"),
        ("a.txt", "", "has 0 lines"),
        ("a.csv", "keywords,result\nred|coat,A coat.\n", "no column called generated"),
        ("a.csv", f"keywords,text,mine\nred|coat,{COAT},A coat.\n", "has the references in its column text"),
        ("a.csv", "keywords,output\nsofa,A sofa.\n", "no text for any input"),
    ],
)
def test_outputs_that_do_not_fit_are_refused(score, name, content, message):
    with pytest.raises(UserError, match=message):
        score(name, content)
