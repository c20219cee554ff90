import pytest
from hypothesis import given
from hypothesis import strategies as st

from apex_tf import Item
from apex_tf.data.claims.clauses import is_whole, with_subject, without
from apex_tf.data.claims.facts import Facts


@pytest.mark.parametrize(
    ("text", "strict", "unsupported"),
    [
        ("This linen shirt has two pockets and is 100% organic.", False, ["two", "pockets", "100", "organic"]),
        (
            "Made in Italy, with a lifetime warranty. Machine wash.",
            False,
            ["Italy", "lifetime", "warranty", "Machine wash"],
        ),
        ("This linen shirt has a mandarin yoke.", True, ["mandarin", "yoke"]),
        ("Add this linen shirt to your wardrobe, and wear it only with joy.", True, []),
        ("这件黑色衬衫有两个口袋，一点也不麻烦。很修长，袖口也好。", False, ["黑色", "两个", "口袋"]),
    ],
)
def test_facts_that_a_request_lacks_are_found(text, strict, unsupported):
    assert Facts(strict=strict).unsupported(text, ["linen", "shirt"]) == unsupported


def test_a_brand_is_a_fact_unless_it_is_an_ordinary_word():
    items = [
        Item(f"brand={name}", text=f"Only by {name}, with care and love.") for name in ("AND", "ONLY", "WITH", "Velox")
    ]
    assert Facts.learn(items, is_catalogue=True).values == ["velox"]


@given(st.text() | st.text("ab1 -'黑色%£.İ"), st.booleans())
def test_claims_lie_in_order_within_the_text(text, strict):
    edges = [edge for claim in Facts(strict=strict).claims(text) for edge in claim[:2]]
    assert [0, *edges, len(text)] == sorted([0, *edges, len(text)])


@pytest.mark.parametrize(
    ("sentence", "fact", "left"),
    [
        ("This coat is a classic, featuring horn buttons.", "horn buttons", "This coat is a classic."),
        ("Cut from wool, it is a fine choice.", "wool", "It is a fine choice."),
        ("This coat comes with a belt.", "belt", ""),
        ("It combines style with warmth.", "warmth", ""),
        ("The wool feels good all day.", "wool", ""),
        ("这件外套简约大方，连帽设计，防寒又俏皮，黑色十分百搭。", "连帽", "这件外套简约大方，黑色十分百搭。"),
    ],
)
def test_a_fact_leaves_with_its_clause_and_what_stays_is_a_sentence(sentence, fact, left):
    unwanted, wanted = ([(sentence.find(word), sentence.find(word) + len(word))] for word in (fact, "黑色"))
    assert without(sentence, unwanted, wanted) == left


def test_captions_and_specifications_are_not_whole_sentences():
    assert not any(
        map(is_whole, ["Blue shirt, has a hood.", "Warranty: it is 1 year.", "Cushioned rubber foam footbed."])
    )
    assert all(
        map(
            is_whole, ["Meet your new coat.", "These socks feature stripes.", with_subject("Made of soft wool.", False)]
        )
    )
