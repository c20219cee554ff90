"""Descriptions as shops store them, turned into plain sentences and back."""

import html
import re
from collections import Counter
from collections.abc import Iterable

from selectolax.lexbor import LexborHTMLParser

from apex_tf.data.scripts import closed, join_sentences

_BLOCKS = "p, div, br, li, ul, ol, tr, td, th, dt, dd, h1, h2, h3, h4, h5, h6, hr, blockquote, section"
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]*>|<!--|&#?\w+;")
_ESCAPED_MARKUP = re.compile(r"&lt;/?[a-z]+\d?(?:&gt;|\s|/)")
_SHORTCODE = re.compile(r"\[/?[a-z_]+(?: [^\[\]]*)?\]|\{\{[^{}]*\}\}")  # WordPress's, and Magento's directives.
_BLANK_HTML = re.compile(r"(?i)(?:\s|&nbsp;|\\n|</?(?:p|div|br|span) ?/?>)*")
_BULLET = re.compile(r"^[-*•·✓✔>\s]+")
# Where one sentence's last word meets the next one's first: lockOne, closure2 main, sides.Key, TSAOne.
_SEAM = re.compile(
    r"(?<=[a-z]{2})(?=[A-Z]|\d+ [a-z])|(?<=\d m)(?=[A-Z])"
    r"|(?<=[A-Z]{2}|.[\d)%])(?=[A-Z][a-z]{2})|(?<=[a-z)][.!?])(?=[A-Z])"
)
_SPECIFICATION = re.compile(r"[A-Z][a-z]+(?: \w+)?:")
_LETTERS = re.compile(r"[A-Za-z]+")
_OFTEN = 2  # Times that a word must stand alone to count as one.


def is_html(cell: str) -> bool:
    return bool(re.search(r"</(?:p|li|div|b|strong|span)>|<br\b|<p>", cell))


def is_blank(cell: str) -> bool:
    """An editor leaves `<p></p>` behind. A cell with only a picture in it is not blank."""
    return bool(_BLANK_HTML.fullmatch(cell))


def as_html(text: str) -> str:
    """Brackets, braces and backslashes are escaped too: shop systems would run them as shortcodes or line breaks."""
    return "<p>" + re.sub(r"[\[{\\]", lambda match: f"&#{ord(match[0])};", html.escape(text, quote=False)) + "</p>"


def as_lines(cell: str) -> list[str]:
    """The text of HTML, a line for each block. WooCommerce writes a line break as a backslash and an n."""
    cell = _SHORTCODE.sub(" ", re.sub(r"(?<!\\)(?:\\r)?\\n", "\n", cell))
    if _ESCAPED_MARKUP.search(cell):
        cell = html.unescape(cell)
    if _MARKUP.search(cell):
        # In HTML a line break is a space, unless no tag does its job.
        page = LexborHTMLParser(" ".join(cell.split()) if re.search(r"<(?:p|br|div)\b", cell) else cell)
        page.strip_tags(["script", "style", "head"])
        for block in page.css(_BLOCKS):
            block.insert_before("\n")
            block.insert_after("\n")
        cell = page.text()
    return [line for line in (_BULLET.sub("", " ".join(line.split())) for line in cell.splitlines()) if line]


class Seams:
    """Parts sentences that an export glued together. It knows words from the catalogue, and names from its titles."""

    def __init__(self, lines: Iterable[str], titles: Iterable[str]) -> None:
        self._words = Counter(word for line in lines for word in _LETTERS.findall(line))
        self._names = {word for title in titles for word in _LETTERS.findall(title)}

    def sentences(self, lines: Iterable[str]) -> str:
        parted = (part.strip() for line in lines for part in _SEAM.sub(self._part, line).split("\n"))
        return join_sentences([closed(part) for part in parted if re.search(r"\w", part)])

    def _part(self, seam: re.Match[str]) -> str:
        before = re.search(r"[A-Za-z]*$", seam.string[max(seam.start() - 40, 0) : seam.start()])
        after = _LETTERS.match(seam.string, seam.start())
        left, right = before[0] if before else "", after[0] if after else ""
        if not left:
            return "\n" * (self._is_word(right) or seam.string[seam.start() - 1] in ".!?")
        if right and left + right in self._names:
            return ""
        if _SPECIFICATION.match(seam.string, seam.start()):
            return "\n"
        # PlayStation and YouTube begin with a capital; a sentence's last word seldom does.
        is_name = left.istitle() and right.istitle() and not (self._is_word(left) and self._is_word(right))
        return "" if is_name or (len(left) < 4 and not self._is_word(left)) else "\n"

    def _is_word(self, word: str) -> bool:
        return self._words[word] + self._words[word.lower()] >= _OFTEN
