"""Where words and sentences end, in scripts with spaces and without. The patterns suit Python's `re` and RE2 alike."""

import re

UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"  # Thai, Lao, kana and Han.
SENTENCE_END = '[.!?。！？]["”’)）]*'

has_unspaced = re.compile(f"[{UNSPACED}]").search
ends_sentence = re.compile(f"{SENTENCE_END}$").search
_in_spaced_word = re.compile(f"[^\\W_{UNSPACED}]").match
# Not after an initial or a short form, as in U.S. Polo and approx. 5.
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\bapprox\.) (?![a-z])|(?<=[。！？])(?![。！？”）]) ?")


def inside_word(text: str, position: int) -> bool:
    return 0 < position < len(text) and bool(_in_spaced_word(text, position - 1) and _in_spaced_word(text, position))


def split_sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_BREAK.split(text) if sentence]


def closed(sentence: str) -> str:
    """With a full stop, unless it has an ending."""
    sentence = sentence.rstrip(" ,;:，；：、")
    return sentence if ends_sentence(sentence) else sentence + ("。" if has_unspaced(sentence) else ".")


def join_sentences(sentences: list[str]) -> str:
    return "".join(sentence + " " * (not has_unspaced(sentence)) for sentence in sentences).strip()
