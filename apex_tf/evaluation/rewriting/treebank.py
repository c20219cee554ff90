"""How far the grammar rules agree with the gold annotation of a Universal Dependencies treebank."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import conllu

from apex_tf.evaluation import Report
from apex_tf.evaluation.rewriting.grammar import Grammar, clauses

_MODALS = {**dict.fromkeys(("would", "could", "should", "might"), "conditional"), "will": "future", "shall": "future"}


def agreement(path: Path) -> dict[str, Report]:
    """For the sentences with a finite main clause, and for those among them in which the rules find just one clause."""
    pairs = []
    for sentence in conllu.parse(path.read_text(encoding="utf-8")):
        if gold := gold_grammar(sentence):
            pairs.append((gold, list(clauses(sentence.metadata["text"]))))
    return {
        "any": _shares([(gold, found[0]) for gold, found in pairs if found], len(pairs)),
        "one": _shares([(gold, found[0]) for gold, found in pairs if len(found) == 1], len(pairs)),
    }


def gold_grammar(sentence: conllu.TokenList) -> Grammar | None:
    """That of the root and its auxiliaries. An order, or a sentence without a finite verb, has none."""
    root = next(word for word in sentence if word["head"] == 0)
    children = [word for word in sentence if word["head"] == root["id"]]
    verbs = [*(word for word in children if word["deprel"] in ("aux", "aux:pass", "cop")), root]
    finite = next((word for word in verbs if (word["feats"] or {}).get("VerbForm") == "Fin"), None)
    if not finite or finite["feats"].get("Mood") == "Imp":
        return None
    return Grammar.of(
        _MODALS.get(finite["lemma"]) or ("past" if finite["feats"].get("Tense") == "Past" else "present"),
        is_passive=any(word["deprel"] == "aux:pass" for word in children),
        is_negated=any(word["lemma"] in ("not", "never") for word in children),
    )


def _shares(pairs: Sequence[tuple[Grammar, Grammar]], total: int) -> Report:
    """`balanced` is the mean over the gold values, so that the usual value cannot hide a rare one."""
    report: Report = {"sentences": len(pairs), "coverage": 100 * len(pairs) / total}
    for place, name in enumerate(Grammar._fields):
        both = [(gold[place], found[place]) for gold, found in pairs]
        by_value = [fmean(found == value for gold, found in both if gold == value) for value in dict(both)]
        report[name] = {"all": 100 * fmean(gold == found for gold, found in both), "balanced": 100 * fmean(by_value)}
    return report
