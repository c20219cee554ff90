"""A text as sentences of words, with nothing lost: each word keeps the white space before it.

The rules mean the same to the `regex` module and to RE2, because the exported graph splits requests with them too.
"""

import functools

import regex

from apex_tf.data.scripts import UNSPACED

WORD_END, SENTENCE_END = "\x01", "\x02"
CONTROL = r"[\x00-\x08\x0b\x0c\x0e-\x1f]"  # No text may hold one, so the two marks are free.
_BLANKS = "\\p{Z}\t\n\r\u200b\ufeff"
BLANK = f"[{_BLANKS}]"
_LETTER = rf"(?:[^\P{{L}}{UNSPACED}]|[\p{{M}}\p{{N}}_])"
_CLITIC = "['’](?i:s|m|d|ll|re|ve)"
CLITIC = f"(?:(?i:n['’]t)|{_CLITIC})"
BLOCK_TAG = r"</?(?i:p|br|div|li|ul|ol|h[1-6]|table|tr|td|th)(?:[ /][^<>]{0,500})?>"
STOP = "[.!?。！？]"

_WORDS = [
    r"</?[A-Za-z][A-Za-z0-9]*(?: [^<>]{0,500})?/?>",
    "&#?[A-Za-z0-9]{2,8};",
    rf"https?://[^{_BLANKS}<>]*[^{_BLANKS}<>.,;:!?)\"'”’]",
    r"[A-Za-z0-9._+-]{1,64}@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+",
    # A full stop that ends no sentence stays with its short form.
    r"(?:Mr|Mrs|Ms|Dr|St|Prof|[Aa]pprox|vs|Inc|Ltd|Co|[A-HJ-Z])\.\B",
    r"(?:[A-Za-z]\.){2,}\B",
    rf"[\p{{Sc}}#]?\p{{N}}+(?:[.,:/-]\p{{N}}+)*(?:%|{_LETTER}*(?:[-'’]{_LETTER}+)*)",
    rf"{_LETTER}+(?:[-'’&]{_LETTER}+|\.(?:com|org|net|co|io)\b)*",
    rf"{_CLITIC}\b",
    r"\.{2,}|-{2,}",
    rf"[^{_BLANKS}]\p{{M}}*",
]
_W, _S = WORD_END, SENTENCE_END
WORD_RULES = [
    (f"({BLANK}*(?:{'|'.join(_WORDS)})|{BLANK}+$)", rf"\1{_W}"),
    (f"({_LETTER})({CLITIC}){_W}", rf"\1{_W}\2{_W}"),
]
_CLOSERS = f'(?:["”’)）]{_W})*'
SENTENCE_RULES = [
    (f"({_W}{BLANK}*[.!?]{_W}{_CLOSERS})({BLANK}+[^{_BLANKS}.!?,;:){_W}])", rf"\1{_S}\2"),
    (f"({_W}[.!?]{_W})(\\p{{Lu}}\\p{{Ll}})", rf"\1{_S}\2"),
    (f"([。！？]{_W}{_CLOSERS})([^。！？”’）])", rf"\1{_S}\2"),
    (f"{_W}({BLANK}*[\n\r])", rf"{_W}{_S}\1"),
    (f"({BLANK}*{BLOCK_TAG}{_W})", rf"{_S}\1{_S}"),
]

_control, _pieces = regex.compile(CONTROL), regex.compile(f"{BLANK}*[^{_BLANKS}]+|{BLANK}+").findall
_word_rules, _sentence_rules = (
    [(regex.compile(pattern), replacement) for pattern, replacement in rules] for rules in (WORD_RULES, SENTENCE_RULES)
)


def split_words(text: str) -> list[str]:
    return _with_word_ends(text).split(WORD_END)[:-1]


def split_sentences(text: str) -> list[list[str]]:
    marked = _marked(_with_word_ends(text), _sentence_rules)
    return [sentence.split(WORD_END)[:-1] for sentence in marked.split(SENTENCE_END) if sentence]


def _with_word_ends(text: str) -> str:
    """Only a tag has a space inside it, so any other text is marked piece by piece, and most pieces have been met."""
    text = _control.sub(" ", text)
    return _marked(text, _word_rules) if "<" in text else "".join(map(_marked_piece, _pieces(text)))


@functools.lru_cache(1 << 17)
def _marked_piece(piece: str) -> str:
    return _marked(piece, _word_rules)


def _marked(text: str, rules: list[tuple[regex.Pattern[str], str]]) -> str:
    for pattern, replacement in rules:
        text = pattern.sub(replacement, text)
    return text
