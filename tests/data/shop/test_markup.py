import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apex_tf.data.shop.markup import Seams, as_html, as_lines, is_blank


@pytest.mark.parametrize(
    ("cell", "lines"),
    [
        (
            "<p>Soft &amp;\n<b>light</b>.<p><ul><li>Zip</li><li>Hood</li></ul><style>p {}</style>",
            ["Soft & light.", "Zip", "Hood"],
        ),
        (r"Soft.\n\n- Zip\n[gallery ids=1]", ["Soft.", "Zip"]),
        ("&lt;p&gt;Soft&lt;/p&gt;", ["Soft"]),
        ("Weighs <5 kg, or >3", ["Weighs <5 kg, or >3"]),
    ],
)
def test_markup_becomes_clean_lines(cell, lines):
    assert as_lines(cell) == lines


@pytest.mark.parametrize(
    ("glued", "parted"),
    [
        ("has a TSA lockOne handle", "has a TSA lock. One handle."),
        ("a zip closure2 main pockets", "a zip closure. 2 main pockets."),
        ("Display: AnalogueMovement: Quartz", "Display: Analogue. Movement: Quartz."),
        ("on both sides.Key features", "on both sides. Key features."),
        (
            "Fits an iPhone, a PlayStation and myCoolCase by McQueen",
            "Fits an iPhone, a PlayStation and myCoolCase by McQueen.",
        ),
    ],
)
def test_glued_sentences_are_parted_and_names_are_spared(glued, parted):
    assert Seams([glued], ["myCoolCase"]).sentences([glued]) == parted


@given(st.text('a <>&[{\\"=;#'))
def test_text_stays_text_in_html(text):
    inner = as_html(text).removeprefix("<p>").removesuffix("</p>")
    assert html.unescape(inner) == text
    assert not set(inner) & set("<>[{\\")


def test_a_cell_with_only_a_picture_is_not_blank():
    assert (is_blank(" <p>&nbsp;<br /></p>"), is_blank('<p><img src="a.png"></p>')) == (True, False)
