"""A whole file as items, for training and evaluation."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from apex_tf.config import ColumnSettings
from apex_tf.data.items import Item
from apex_tf.data.layouts import Layout
from apex_tf.data.shop.habits import Habits
from apex_tf.data.shop.markup import Seams, as_lines
from apex_tf.data.shop.products import Product
from apex_tf.data.vocabulary import PLACEHOLDER

log = logging.getLogger(__name__)

_MAX_TEXT_CHARS = 20_000
_UNSET = ColumnSettings()


@dataclass(frozen=True)
class ItemFile:
    path: Path
    items: list[Item]  # Each has a text.
    is_attribute_list: bool
    habits: Habits | None  # Of a catalogue.
    has_free_order: bool  # Its requests leave the keywords' order to the model.


def read_items(
    path: Path, settings: ColumnSettings, trained: ColumnSettings = _UNSET, habits: Habits | None = None
) -> ItemFile:
    """Skips and reports the rows that cannot be used. A catalogue's `habits` are learnt from it unless given."""
    layout, skipped = Layout(path, settings, need_text=True, trained=trained), defaultdict(list)
    contents: dict[int, Item | Product] = {}
    for rows, content, problem in layout.records():
        if problem:
            skipped[problem].append(rows[0].line)
        elif content:
            contents[rows[0].line] = content
    free_orders = len(contents) * layout.is_attribute_list
    if layout.columns:
        products = _as_plain_text({line: each for line, each in contents.items() if isinstance(each, Product)})
        habits = habits or Habits.learn([product for product in products.values() if product.description])
        log.info("%s", layout.describe(habits))
        for line, product in products.items():
            request, _, is_free = layout.asked(product, habits)
            free_orders += is_free
            contents[line] = Item(request.keywords, request.context, product.description)

    items = []
    for line, item in contents.items():
        assert isinstance(item, Item)
        # A catalogue's text gives keywords of its own.
        asks_nothing = layout.columns and not (item.keywords or item.context)
        if problem := (None if asks_nothing else item.problem()) or text_problem(item.text):
            skipped[problem].append(line)
        else:
            items.append(item)
    report_skipped(path, skipped)
    return ItemFile(
        path, items, layout.is_attribute_list, habits if layout.columns else None, 2 * free_orders > len(contents)
    )


def report_skipped(path: Path, skipped: Mapping[str, Sequence[int]]) -> None:
    """`skipped` has the lines for each problem."""
    for problem, lines in skipped.items():
        shown = ", ".join(map(str, lines[:5])) + ", ..." * (len(lines) > 5)
        log.warning("Skipped %d of the rows in %s for %s (line %s).", len(lines), path, problem, shown)


def _as_plain_text(products: dict[int, Product]) -> dict[int, Product]:
    lines = {line: as_lines(product.description) for line, product in products.items()}
    names = (f"{product.title} {' '.join(value for _, value in product.attributes)}" for product in products.values())
    seams = Seams((text for texts in lines.values() for text in texts), names)
    return {line: product._replace(description=seams.sentences(lines[line])) for line, product in products.items()}


def text_problem(text: str) -> str:
    if len(text) > _MAX_TEXT_CHARS:
        return f"a text of more than {_MAX_TEXT_CHARS:,} characters"
    return "" if PLACEHOLDER.sub("", text).strip() else "no text"
