import conllu
import pytest

from apex_tf.evaluation.rewriting.grammar import GRID, clauses, label
from apex_tf.evaluation.rewriting.treebank import agreement, gold_grammar

IN_GRID_ORDER = """
The soup was served cold. | It wasn't even brought out. | We ordered soup. | They did not care.
The soup is freshly made. | It's not being served. | She loves soup. | I don't like it.
You will be seated. | It won't be forgotten. | We'll come back. | I will never return.
It could have been cooked longer. | It shouldn't be sold. | I'd go again. | I would not be disappointed.
"""


def test_the_rules_tell_the_16_rows_of_the_grid_apart():
    assert [label(text) for text in IN_GRID_ORDER.strip().replace("\n", "|").split("|")] == GRID


@pytest.mark.parametrize(
    ("text", "count"), [("Great fried rice!", 0), ("Joe's pizza to go", 0), ("I think it was fine.", 2)]
)
def test_only_finite_verbs_make_clauses(text, count):
    assert len(list(clauses(text))) == count


def test_gold_labels_come_from_the_root_and_its_auxiliaries():
    rows = ["1 It it 5 nsubj:pass _", "2 would would 5 aux VerbForm=Fin", "3 not not 5 advmod _"]
    rows += ["4 be be 5 aux:pass VerbForm=Inf", "5 sold sell 0 root Tense=Past|VerbForm=Part"]
    [sentence] = conllu.parse("\n".join(rows).replace(" ", "\t"), ["id", "form", "lemma", "head", "deprel", "feats"])
    assert gold_grammar(sentence) == ("subjunctive", "conditional", "passive", "yes")


def test_the_rules_agree_with_the_treebank(corpora):
    agreed = agreement(corpora / "ud_english" / "en_ewt-ud-dev.conllu")["one"]
    assert all(agreed[name]["all"] > 94 for name in GRID[0]._fields)
