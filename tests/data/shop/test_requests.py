import pytest
from hypothesis import given
from hypothesis import strategies as st

from apex_tf import Item
from apex_tf.config import ColumnSettings
from apex_tf.data.claims.lexicon import plain
from apex_tf.data.labels import Labels
from apex_tf.data.layouts import Layout
from apex_tf.data.reading import read_items
from apex_tf.data.shop.columns import Columns
from apex_tf.data.shop.habits import Habits
from apex_tf.data.shop.products import Product

COLUMNS = Columns(None, 0, None, {})


@pytest.fixture(scope="module")
def habits(shop_catalog):
    return read_items(shop_catalog, ColumnSettings()).habits


@pytest.fixture
def asked(tmp_path, habits):
    def asked(content, name="a.csv"):
        (tmp_path / name).write_text(content)
        layout = Layout(tmp_path / name, ColumnSettings(), need_text=False)
        return [(len(rows), product and layout.asked(product, habits).item) for rows, product, _ in layout.records()]

    return asked


@pytest.mark.parametrize(
    ("title", "keywords", "context"),
    [
        (
            "Women Navy Blue & White Slim Fit Printed Shirt AB12345",
            "color=navy blue | color=white | product=printed shirt | feature=slim fit",
            "audience=women",
        ),
        (
            "Men's Pack of 3 Solid Trousers - Black",
            "pack=pack of 3 | color=black | products=solid trousers",
            "audience=men",
        ),
        ("Air Zoom Pegasus, Limited Run | $99", "product=Air Zoom Pegasus", ""),
        ("Black Fit and Flare Dress", "color=black | product=Fit and Flare Dress", ""),
        ("Solar Women Black Solid Shirt", "color=black | line=Solar | product=solid shirt", "audience=women"),
        ("X-Men Shirt", "product=X-Men Shirt", ""),
        ("Solid Shirt for Men, Navy", "color=navy | product=solid shirt", "audience=men"),
        ("Solid Trousers in Slim Fit 55142", "products=solid trousers | feature=slim fit", ""),
        ("Velox - Black Shirt (Belt Not Included)", "color=black | line=Velox | product=shirt", ""),
        ("Coral", "product=coral", ""),
        ("新款黑色纯棉圆领卫衣", "color=黑色 | material=纯棉 | 圆领 | 卫衣", ""),
    ],
)
def test_a_title_gives_keywords(habits, title, keywords, context):
    assert habits.request(Product(title, [], ""), COLUMNS).item == Item(keywords, context)


@given(
    st.lists(
        st.sampled_from(
            [
                "Men",
                "Black",
                "&",
                "and",
                "Navy",
                "-",
                ",",
                "Slim",
                "Fit",
                "of",
                "Pack",
                "2",
                "Shirt",
                "ml",
                "for",
                "with",
                "(",
                "Light",
                "裙",
            ]
        ),
        max_size=9,
    )
)
def test_a_request_never_has_a_word_that_the_title_lacks(habits, words):
    item = habits.request(Product(" ".join(words), [], ""), COLUMNS).item
    said = {word for entry in item.keywords + item.context for word in plain(entry.rpartition("=")[2]).split()}
    assert said <= {*plain(" ".join(words)).split(), "and"}


def test_a_brand_leaves_the_title_but_a_word_like_it_stays(habits):
    asked = habits.request(Product("AND Black Shirt and Trousers", [("brand", "AND")], ""), COLUMNS)
    assert asked.item == Item("color=black | products=shirt and trousers", "brand=AND")


def test_a_column_gives_keywords_only_if_the_texts_usually_state_it():
    products = [Product("Shirt", [("material", "linen"), ("season", "fall")], "A linen shirt.")] * 9
    assert Habits.learn(products).request(products[0], COLUMNS).item == Item(
        "material=linen | product=shirt", "season=fall"
    )


def test_the_title_wins_over_a_column_and_a_value_that_is_often_wrong_is_not_trusted(habits):
    def request(title, color):
        return habits.request(Product(title, [("color", color)], ""), COLUMNS)[:2]

    assert request("Black Shirt", "Red") == (Item("color=black | product=shirt"), "color=Red")
    assert request("Navy Shirt", "Blue") == (Item("color=navy | product=shirt"), "")
    assert request("Shirt", "Red") == (Item("product=shirt"), "")
    assert request("Whitening Kit", "White") == (Item("product=Whitening Kit"), "")
    assert request("Shirt", "White") == (Item("product=shirt", "color=white"), "")


@pytest.mark.parametrize(
    ("title", "materials", "said", "flagged"),
    [
        ("Linen Shirt", "Polyester", [], True),
        ("Non-Iron Shirt", "Cotton", ["cotton"], False),
        ("Cotton Shirt", '"Cotton, Polyester"', ["cotton", "polyester"], False),
        ("Cotton Shirt", '"60% Cotton, 40% Polyester"', ["60% cotton and 40% polyester"], False),
        ("Shirt", '"Not leather, see label, Other"', [], False),
    ],
)
def test_a_material_is_said_whole_or_not_at_all(tmp_path, habits, title, materials, said, flagged):
    (tmp_path / "a.csv").write_text(f"Title,Material\n{title},{materials}\n")
    layout = Layout(tmp_path / "a.csv", ColumnSettings(), need_text=False)
    item, contradiction, _ = layout.asked(next(layout.records()).content, habits)
    assert (list(item.keywords[1:]), bool(contradiction)) == ([f"material={each}" for each in said], flagged)


def test_a_column_that_the_model_never_met_gets_the_nearest_label():
    labels = Labels(["feature", "material", "quality"], [])
    item = labels.understood(
        Item("product=bag | fabric=nylon | extras=waterproof | extras=audio pocket", "season=fall")
    )
    assert item == Item("bag | material=nylon | quality=waterproof | feature=audio pocket", "fall")


def test_a_product_for_everyone_is_not_said_to_be_for_men(habits):
    both = Product("Shirt", [("audience", "Men"), ("audience", "Women")], "")
    assert not habits.request(both, COLUMNS).item.context
    assert not habits.request(Product("Unisex Shirt", [("audience", "Men")], ""), COLUMNS).item.context


def test_ids_prices_stock_links_flags_and_notes_are_never_attributes(tmp_path):
    (tmp_path / "a.csv").write_text(
        "SKU,Name,Unit Price,Left,Page,Organic,Supplier,Internal Notes,Ref,Variant,Pattern\n"
        "a-1,Shirt,9.99 USD,12,https://shop.example/a,yes,Acme,do not reorder,XK29301,Default Title,striped\n"
    )
    [record] = Layout(tmp_path / "a.csv", ColumnSettings(), need_text=False).records()
    assert record.content == Product("Shirt", [("pattern", "striped")], "")


SHIRT, JACKET = Item("product=shirt", "brand=Velox"), Item("product=jacket", "color=black")


@pytest.mark.parametrize(
    ("content", "products"),
    [
        (
            "Handle,Title,Body (HTML),Vendor,Option1 Name,Option1 Value\na,Shirt,,Velox,Color,Black\na,,,,,White\n"
            "b,Jacket,,,Color,Black\na,,,,,Navy\n",
            [(2, SHIRT), (1, JACKET), (1, None)],
        ),
        (
            "Title,URL handle,Description,Vendor,Option1 name,Option1 value,"
            "Color (product.metafields.shopify.color-pattern)\n"
            "Shirt,a,,Velox,Title,Default Title,black; white\nJacket,b,,,Size,S,black\n,b,,,,M,\n",
            [(1, SHIRT), (2, JACKET)],
        ),
        (
            "ID,Type,Name,Published,Regular price,Brands,Attribute 1 name,Attribute 1 value(s)\n"
            '1,variable,Shirt,1,,Velox,Color,"Black, White"\n2,simple,Jacket,1,9,,Color,Black\n'
            '3,"variation, virtual",Shirt - Black,1,9,,Color,Black\n',
            [(1, SHIRT), (1, JACKET), (1, None)],
        ),
        (
            "sku,store_view_code,attribute_set_code,name,visibility,tax_class_name,additional_attributes\n"
            'a,,Top,Shirt,Catalog,Taxable Goods,"manufacturer=Velox,size=M"\na,de,Top,Hemd,,,\n'
            "b,,Top,Jacket,Catalog,,color=Black\na-1,,Top,Shirt-M,Not Visible Individually,,\n",
            [(1, SHIRT), (1, None), (1, JACKET), (1, None)],
        ),
        (
            "TITLE,DESCRIPTION,PRICE,CURRENCY_CODE,TAGS,MATERIALS,VARIATION 1 NAME,VARIATION 1 VALUES,SKU\n"
            'Shirt,,9,USD,gift_idea,linen,Color,"Black,White",\n',
            [(1, Item("product=shirt | material=linen"))],
        ),
        (
            "id\ttitle\tlink\titem_group_id\tbrand\tcolor\n1\tShirt - Black\tx\tg\tVelox\tBlack\n"
            "2\tShirt - White\tx\tg\tVelox\tWhite\n3\tJacket\tx\t\t\tBlack\n",
            [(2, SHIRT), (1, JACKET)],
        ),
    ],
    ids=["Shopify", "new Shopify", "WooCommerce", "Magento", "Etsy", "Merchant"],
)
def test_a_product_s_request_holds_only_what_is_true_of_all_its_variants(asked, content, products):
    assert asked(content) == products


def test_the_description_never_reaches_a_request(asked):
    assert asked("Title,Description,Short description\nShirt,A silk shirt.,Of silk\n") == [(1, Item("product=shirt"))]


def test_chinese_titles_are_split_into_the_phrases_that_the_texts_use():
    products = [
        Product(f"{style}{thing}", [], f"这件{thing}很{style}。")
        for style in ("复古", "宽松")
        for thing in ("风衣", "连衣裙")
    ]
    asked = Habits.learn(products).request(Product("爆款宽松连衣裙复古", [], ""), COLUMNS)
    assert (asked.item.keywords, asked.free_order) == (("宽松", "连衣裙", "复古"), True)
