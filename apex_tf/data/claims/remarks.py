"""What a shop's texts say that a feature is good for, as in "articulated knees / allow a full range of motion"."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from apex_tf.data.claims.lexicon import FUNCTION_WORDS, KINDS, MATERIAL, ORDINARY, is_plural, plain

Remarks = Mapping[str, Sequence[str]]  # By a feature's `ending`.
REMARKED = "remarked"  # The label of a feature that has some. Untold, a model would make them of other features too.

_CLAUSE = re.compile(r"(.+?)(?:[;:!?]|\.(?!\d)|$|(,| [-–—] | while | and (?=an? |the )))")
_PURPOSE = ("for", "that", "to")
_OPENING = {"a", "an", "the", "its", "and"}
# Verbs of a benefit (model-written). Others tell how one product works: a waistband that "rolls down".
_HELPING = """accommodate add allow cast create eliminate enhance ensure fend give glide help hold improve increase
invite keep lay lend let lie make manage minimize offer pamper preserve prevent protect provide reduce shade shield
simplify slip stay stop won't"""
_HELPS = {form for verb in _HELPING.split() for form in (verb, f"{verb}s", f"{verb[:-1]}ies")}
_DESCRIBING = {"is", "are", "has", "have", "with", "that", "that's", "about", "above", "below"}  # A fact follows.
# These tie a remark to one kind of product: the sun protection of a shirt shades no legs.
_BODY = set(
    re.findall(r"\w+", "head face eyes ears nose arms hands chest hips legs thighs knees ankles foot feet toes")
)
_STEM = 5  # Letters. By them, "insulation" is as much a fact as "insulated".
_STEMS = {term[:_STEM] for term in KINDS if len(term) > _STEM} | {term[:-3] for term in KINDS if term.endswith("ing")}
_SHORTEST, _LONGEST = 2, 9  # Words.


def ending(feature: str) -> str:
    """The noun alone would not do: not every finish sheds water."""
    return " ".join(feature.lower().split()[-2:])


def is_purpose(remark: str) -> bool:
    """It follows "It has a hood". Any other remark has the feature as its subject."""
    return remark.partition(" ")[0] in _PURPOSE


def learn_remarks(texts: Iterable[str], features: Iterable[str], products: Iterable[str]) -> Remarks:
    """What a material or a whole product does differs from one to the next, so those get none."""
    nouns, wholes = ({name.lower().rpartition(" ")[2] for name in names} for names in (features, products))
    parts = {noun for noun in nouns - wholes - {"fabric", "blend", "material"} if KINDS.get(noun) != MATERIAL}
    parts, nouns, found = parts - FUNCTION_WORDS, nouns - ORDINARY, defaultdict(set)
    for text in set(texts):
        for clause, goes_on in _CLAUSE.findall(re.sub(r" ?\([^()]*\)", "", text)):
            for feature, remark in _remarks_in(clause.split(), parts, nouns):
                is_cut = goes_on and re.search(r"\b(an?|the) \S+$", remark)  # As in "for a soft, dry feel".
                # No guard could keep one of ordinary words, such as "stay put", from other features.
                if not (is_cut or ORDINARY.issuperset(plain(remark).split())):
                    found[feature].add(remark)
    return {feature: sorted(found[feature]) for feature in sorted(found)}


def _remarks_in(words: list[str], parts: Collection[str], nouns: Collection[str]) -> Iterator[tuple[str, str]]:
    lower = [word.lower() for word in words]
    for index, (before, noun, following) in enumerate(zip(lower, lower[1:], lower[2:], strict=False)):
        if noun not in parts or before in FUNCTION_WORDS or is_plural(before):
            continue
        small = [word for word in lower[:index] if word in FUNCTION_WORDS and word not in _OPENING]
        rest = words[index + 2 :]
        if following in _PURPOSE:
            is_remark = not small or small[-1] in ("with", "it", "they", "this", "these")
            is_remark &= following == "for" or not _HELPS.isdisjoint(rest[1:2])
        else:
            agrees = is_plural(noun) != following.endswith("s") or following == "won't"
            is_remark = following in _HELPS and agrees and not small and not any(map(is_plural, lower[:index]))
        # It ends before a condition, or before a second verb where an s shows one.
        cut = r" (when|without|and \S+s)\b.*" if following.endswith("s") else r" (when|without) .*"
        remark = re.sub(cut, "", " ".join(rest)).split()
        if is_remark and _SHORTEST <= len(remark) <= _LONGEST and not any(_states_a_fact(w, nouns) for w in remark[1:]):
            yield f"{before} {noun}", " ".join(remark)


def _states_a_fact(word: str, nouns: Collection[str]) -> bool:
    if word in _DESCRIBING or word in _BODY or word in nouns or f"{word}s" in nouns:
        return True
    if not re.fullmatch("[a-z]+(?:['’-][a-z]+)*", word):
        return True
    return any(unit in KINDS or {unit[:_STEM], unit.removesuffix("s")} & _STEMS for unit in plain(word).split())
