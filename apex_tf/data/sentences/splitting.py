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
APOSTROPHE = "(?:['’´]|&(?:#0?39|#x27|#8217|apos|rsquo);)"
_CLITIC = f"{APOSTROPHE}(?i:s|m|d|ll|re|ve)"
CLITIC = f"(?:[nN]{APOSTROPHE}[tT]|{_CLITIC})"
_CODE = "|".join(["(?s:<!--.*?-->)", *(rf"(?is:<{name}\b.*?</{name}>)" for name in ("script", "style", "pre"))])
_BLOCK_TAG = r"</?(?i:p|br|div|li|ul|ol|h[1-6]|table|tr|td|th)(?:[\s/][^<>]*)?>"

_WORDS = [
    _CODE,
    r"(?is:<code\b.*?</code>)|</?[A-Za-z][A-Za-z0-9-]*(?:\s[^<>]*)?/?>",
    r"\{\{[^{}]*\}\}|\{[^{}]*\}",  # A template's placeholder.
    rf"https?://[^{_BLANKS}<>]*[^{_BLANKS}<>.,;:!?)\"'”’]",
    r"[A-Za-z0-9._+-]{1,64}@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+",
    # A full stop that ends no sentence stays with its short form.
    r"(?:Mr|Mrs|Ms|Dr|St|Prof|[Aa]pprox|vs|Inc|Ltd|Co|[A-HJ-Z])\.\B",
    r"(?:[A-Za-z]\.){2,}\B",
    rf"[\p{{Sc}}#]?\p{{N}}+(?:[.,:/-]\p{{N}}+)*(?:%|{_LETTER}*(?:[-'’]{_LETTER}+)*)",
    rf"{_LETTER}+(?:(?:{APOSTROPHE}|-|&amp;){_LETTER}+|&\p{{Lu}}{_LETTER}*|\.(?:com|org|net|co|io)\b)*",
    rf"{_CLITIC}\b",
    "&#?[A-Za-z0-9]{2,8};",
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
    # A line that begins with a small letter goes on with the last one's sentence.
    (f"{_W}([\\p{{Z}}\t]*\r?\n[\\p{{Z}}\t]*[^\\p{{Ll}}\\p{{Z}}\t])", rf"{_W}{_S}\1"),
    (f"(^|{_W}|{_S})({BLANK}*(?:{_BLOCK_TAG}|<!--[^{_W}]*|<(?i:script|style|pre)[^{_W}]*))({_W})", rf"\1{_S}\2\3{_S}"),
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
    """Only markup has spaces inside it. Any other text is marked piece by piece, and most pieces have been met."""
    text = _control.sub(" ", text)
    return _marked(text, _word_rules) if "<" in text or "{" in text else "".join(map(_marked_piece, _pieces(text)))


@functools.lru_cache(1 << 17)
def _marked_piece(piece: str) -> str:
    return _marked(piece, _word_rules)


def _marked(text: str, rules: list[tuple[regex.Pattern[str], str]]) -> str:
    for pattern, replacement in rules:
        text = pattern.sub(replacement, text)
    return text
