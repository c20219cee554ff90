"""Which column of a catalogue is the title, the description or an attribute."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Self

from apex_tf.config import ColumnSettings
from apex_tf.data.claims.lexicon import AUDIENCE, BRAND, COLOR, MATERIAL
from apex_tf.data.shop.markup import is_html
from apex_tf.data.shop.platforms import PLATFORMS, Platform, platform_of
from apex_tf.data.tables.base import Table, cell_text, column_key

CATEGORY, TAGS = "category", "tags"


def _names(*names: str) -> list[str]:
    return [column_key(prefix + name) for name in names for prefix in ("", "product", "item")]


TEXT_NAMES = _names("text", "description", "long description", "body (html)", "body html", "desc", "copy", "body")
TEXT_NAMES += [
    *_names("short description", "summary"),
    "postcontent",
    "描述",
    "商品描述",
    "产品描述",
    "商品详情",
    "详情",
    "文案",
]
TITLE_NAMES = [*_names("title", "name", "display name"), "product", "item", "posttitle"]
TITLE_NAMES += ["标题", "商品标题", "商品名称", "产品名称", "宝贝标题", "名称", "品名"]
_LABELS = {
    key: label
    for label, names in {
        BRAND: ("brand", "brands", "brand name", "vendor", "manufacturer", "品牌"),
        AUDIENCE: ("gender", "audience", "sex", "ideal for", "性别"),
        COLOR: ("color", "colour", "primary color", "primary colour", "base colour", "main color", "颜色"),
        MATERIAL: ("material", "materials", "fabric", "材质", "面料"),
        CATEGORY: ("category", "categories", "type", "分类", "类目", "类型"),
        TAGS: ("tags", "tag", "标签"),
    }.items()
    for key in _names(*names)
}
# Words in the name of a column that is about the sale, the record or the shop's own affairs.
_NEVER = re.compile(
    r"\b(id|ids|sku|upc|ean|gtin|isbn|asin|mpn|barcode|code|handle|slug|price|cost|msrp|mrp|margin|discount|tax|currency"
    r"|stock|qty|quantity|inventory|availability|url|link|image|images|photo|date|created|updated|status|published"
    r"|visible|visibility|shipping|supplier|warehouse|internal|note|notes|comment|comments|seo|meta|rating|reviews?"
    r"|size|sizes|description|generated|parent|position|attribute set)\b"
    r"|价格|库存|编号|货号|链接|图片|备注|供应商|尺码"
)
_NO_KEYWORD = re.compile(
    r"(?i)(?:https?://|www\.).*|\S+@\S+|\S+\.(?:jpe?g|png|gif|webp|pdf|html?)|default title|default category"
    r"|yes|no|true|false|y|n|是|否|none|null|nan|n/?a|tb[acd]|other|misc|various|see .*|unknown"
    r"|uncategori[sz]ed|(?:in|out of)[ _]stock"
    r"|(?:[a-z]{3} ?|rs\.? ?)?[\W\d_]+(?: ?(?:usd|eur|gbp|inr|cad|aud|cny|元))?"
    r"|(?=\S*\d)(?=(?:\S*\d){3})[a-z\d_./#-]{5,}"
)
_LONGEST_VALUE = 60  # Characters. A longer one is prose.
_SAMPLE = 200  # Rows.

KNOWN_NAMES = {*TEXT_NAMES, *TITLE_NAMES, *_LABELS, *(column_key(m) for each in PLATFORMS for m in each.marks)}


def may_be_keyword(value: str) -> bool:
    """Ids, prices, stock, URLs and yes/no flags never are."""
    return 0 < len(value) <= _LONGEST_VALUE and not _NO_KEYWORD.fullmatch(value)


@lru_cache(maxsize=1_024)
def label_of(name: str) -> str | None:
    """The same for Vendor, Brand and Product_Brand. None for a column or an option that is no attribute."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower().strip()
    return _LABELS.get(column_key(name)) or (own_label(name) if words and not _NEVER.search(words) else None)


def own_label(name: str) -> str:
    return column_key(name).replace("=", "")[:60]


@dataclass(frozen=True)
class Columns:
    """Indices into a table's columns."""

    platform: Platform | None
    title: int | None
    text: int | None
    attributes: dict[int, str]  # Their labels.
    keyword_labels: Sequence[str] = ()  # Those that the user made keywords,
    context_labels: Sequence[str] = ()  # and context.
    options: list[tuple[int, int]] = field(default_factory=list)  # Name and value.
    metafields: dict[int, str] = field(default_factory=dict)  # Shopify's, which list the variants' values too.
    packed: int | None = None

    @classmethod
    def choose(cls, table: Table, settings: ColumnSettings, text: int | None) -> Self:
        platform = platform_of(table.columns)
        title = table.find([platform.title] if platform else TITLE_NAMES)
        keywords = [table.named(name) for name in settings.keyword_columns]
        context = [table.named(name) for name in settings.context_columns]
        named = {index: _named_label(table.columns[index]) for index in keywords + context}
        if title in context or (keywords and title not in keywords):
            title = None
        else:
            named.pop(title, None)  # type: ignore[arg-type]
        required, optional = ([named[index] for index in group if index in named] for group in (keywords, context))
        if keywords:
            return cls(platform, title, text, named, required, optional)

        others = [index for index in range(len(table.columns)) if index not in (title, text)]
        found = _attributes(table, others) if not platform or platform.other_attributes else {}
        if not platform:
            return cls(None, title, text, found | named, required, optional)
        listed = {i: label for name, label in platform.attributes.items() if (i := table.find([name])) is not None}
        pairs = ([table.find([name.format(n)]) for name in platform.options or ("", "")] for n in range(1, 31))
        options = [(name, value) for name, value in pairs if name is not None and value is not None]
        metafields = {
            index: label
            for index in others
            if "(product.metafields.shopify." in (name := table.columns[index])
            if (label := label_of(name.partition("(")[0]))
        }
        packed = table.find([platform.packed])
        return cls(platform, title, text, found | listed | named, required, optional, options, metafields, packed)

    def holds_html(self, table: Table, index: int) -> bool:
        if self.platform and column_key(table.columns[index]) in (column_key(self.platform.text), "shortdescription"):
            return self.platform.html
        cells = (cell_text(row.cells[index]) for row in itertools.islice(table.rows(), 10 * _SAMPLE))
        return "html" in table.columns[index].lower() or any(map(is_html, cells))


def split_values(cell: str) -> list[str]:
    """A cell's values. Of a path such as "Clothing > Shirts", only the last step."""
    parts = re.split(r"[|;\n，、]|(?<!\\),(?!\d{3})", cell)
    return [value for part in parts if (value := " ".join(part.rpartition(">")[2].replace("\\,", ",").split()))]


def _named_label(name: str) -> str:
    usual = _LABELS.get(column_key(name))
    return usual if usual in (BRAND, AUDIENCE) else own_label(name)


def _attributes(table: Table, indices: Sequence[int]) -> dict[int, str]:
    """A column with a name that we do not know must also hold words."""
    sample = list(itertools.islice(table.rows(), _SAMPLE))
    found = {}
    for index in indices:
        name = table.columns[index]
        cells = [cell for row in sample if (cell := cell_text(row.cells[index]).strip())]
        wordy = sum(len(cell) < 200 and any(map(may_be_keyword, split_values(cell))) for cell in cells)
        if (label := label_of(name)) and (column_key(name) in _LABELS or 2 * wordy >= len(cells)):
            found[index] = label
    return found
