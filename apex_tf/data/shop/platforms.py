"""How shop systems lay their exports out, and what they want back. Names match as in `column_key`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from apex_tf.data.tables.base import column_key

_MEGABYTE = 1_000_000


@dataclass(frozen=True, kw_only=True)
class Platform:
    name: str
    marks: Sequence[str]  # A file with all these columns has this layout.
    title: str
    text: str
    attributes: Mapping[str, str] = field(default_factory=dict)  # Column: label.
    other_attributes: bool = False  # Whether columns that are not listed here may be attributes too.
    options: tuple[str, str] | None = None  # The columns of option N's name and of its value.
    packed: str = ""  # A column of `name=value,name=value`.
    group: str = ""  # Neighbouring rows that share it are one product.
    variant_marks: Mapping[str, str] = field(default_factory=dict)  # Column: pattern of a row that is no product.
    html: bool = True
    identity: Sequence[str]  # The columns of an import file, before the text.
    import_rows: str = "first"  # Of a product: its "first" row, its "variants" too, or "each" with the text.
    import_bytes: int | None = None
    max_chars: int = 0


def _shopify(handle: str, text: str, name: str, value: str, mark: str) -> Platform:
    options = (f"Option{{}} {name}", f"Option{{}} {value}")
    return Platform(
        name="Shopify",
        marks=(handle, "Title", mark),
        title="Title",
        text=text,
        attributes={"Vendor": "brand", "Type": "category", "Tags": "tags", "Google Shopping / Gender": "audience"},
        options=options,
        group=handle,
        variant_marks={"Title": ""},
        # Without the option columns, an import replaces the variants with a default one.
        identity=(
            handle,
            "Title",
            *(column.format(n) for n in (1, 2, 3) for column in (*options, "Option{} Linked To")),
        ),
        import_rows="variants",
        import_bytes=15 * _MEGABYTE,
    )


def _magento(marks: Sequence[str], other_attributes: bool) -> Platform:
    return Platform(
        name="Magento",
        marks=marks,
        title="name",
        text="description",
        attributes={"categories": "category", "manufacturer": "brand", "color": "color", "material": "material"},
        other_attributes=other_attributes,
        packed="additional_attributes",
        variant_marks={"store_view_code": ".+", "visibility": "Not Visible Individually", "name": ""},
        identity=("sku",),
        import_bytes=2 * _MEGABYTE,  # PHP's default limit on uploads.
    )


MERCHANT = Platform(
    name="Google Merchant",
    marks=("id", "title", "link"),
    title="title",
    text="description",
    attributes={"product_type": "category", "gender": "audience"}
    | {n: n for n in ("brand", "color", "material", "pattern")},
    group="item_group_id",
    html=False,
    identity=("id",),
    import_rows="each",
    import_bytes=4_000 * _MEGABYTE,
    max_chars=5_000,
)

PLATFORMS = (
    *(_shopify("Handle", "Body (HTML)", "Name", "Value", mark) for mark in ("Body (HTML)", "Option1 Name")),
    _shopify("URL handle", "Description", "name", "value", "URL handle"),
    Platform(
        name="WooCommerce",
        marks=("Type", "Name", "Published", "Regular price"),
        title="Name",
        text="Description",
        attributes={"Brands": "brand", "Categories": "category", "Tags": "tags"},
        options=("Attribute {} name", "Attribute {} value(s)"),
        variant_marks={"Type": r".*\bvariation\b.*"},
        identity=("ID", "SKU"),
        import_bytes=2 * _MEGABYTE,
    ),
    _magento(("sku", "name", "attribute_set_code"), other_attributes=False),
    _magento(("sku", "name", "attribute_set"), other_attributes=True),
    Platform(
        name="Etsy",
        marks=("TITLE", "CURRENCY_CODE", "TAGS", "MATERIALS"),
        title="TITLE",
        text="DESCRIPTION",
        attributes={"TAGS": "tags", "MATERIALS": "material"},
        options=("VARIATION {} NAME", "VARIATION {} VALUES"),
        html=False,
        identity=("SKU", "TITLE"),
    ),
    MERCHANT,
)


def platform_of(columns: Sequence[str]) -> Platform | None:
    keys = set(map(column_key, columns))
    return next((platform for platform in PLATFORMS if keys.issuperset(map(column_key, platform.marks))), None)
