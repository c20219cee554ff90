import pytest

from apex_tf import Item
from apex_tf.data.alignment import find_mentions
from apex_tf.data.claims.facts import Facts
from apex_tf.data.claims.teacher import Teacher
from apex_tf.data.items import split_label
from apex_tf.data.scripts import split_sentences

STRICT = Facts(strict=True)
CAPTION = Item(
    "color=navy | product=casual shirt | feature=slim fit",
    "brand=Velox | audience=men",
    "Navy casual shirt, has a spread collar, long sleeves, and 1 patch pocket. Warranty: 1 year.",
)
PROSE = Item(
    "product=Leather Daypack",
    text="Mauve Daypack. Meet our mauve leather daypack. "
    "This roomy daypack is a fine companion, featuring 3 pockets. Made in Italy.",
)
CHINESE = Item("衬衫", text="这件衬衫简约又大方，纯棉的面料，穿着很舒服。两个口袋非常实用。")


def lessons(item, facts=STRICT, **changes):
    teacher = Teacher(**{"facts": facts, "is_catalogue": True, "whole_sentences": True, "reason_rate": 0.2} | changes)
    return [lesson for number in range(60) for lesson in teacher.lessons(item, number)]


@pytest.mark.parametrize(("item", "facts"), [(CAPTION, STRICT), (PROSE, STRICT), (CHINESE, Facts())])
def test_every_fact_of_a_lesson_is_in_its_request_and_every_keyword_in_its_text(item, facts):
    made = lessons(item, facts)
    assert len({lesson.item.keywords for lesson in made}) > 2
    for request, is_reason, _ in made:
        keywords = [split_label(keyword)[1] for keyword in request.keywords]
        assert not facts.unsupported(request.text, [*keywords, *request.context])
        assert len({mention.keyword for mention in find_mentions(request.text, keywords)}) == len(keywords)
        assert not is_reason or (len(keywords) <= 2 and len(split_sentences(request.text)) == 1)
    assert any(lesson.is_reason for lesson in made)


@pytest.mark.parametrize(
    ("item", "facts", "text"),
    [
        (CAPTION, STRICT, "This navy casual shirt from Velox is made for men and has a slim fit."),
        (PROSE, STRICT, "Meet our Leather Daypack. This piece is a fine companion."),
        (CHINESE, Facts(), "这件衬衫简约又大方。"),
    ],
)
def test_the_item_s_own_request_gets_a_text_with_nothing_more(item, facts, text):
    assert Item(item.keywords, item.context, text) in [lesson.item for lesson in lessons(item, facts)]


def test_a_caption_stays_a_caption_if_the_shop_wants_that():
    assert all(lesson.item.text.startswith(("Navy", "Warranty")) for lesson in lessons(CAPTION, whole_sentences=False))


def test_without_guards_a_text_is_learnt_as_it_is():
    assert {lesson.item for lesson in lessons(CAPTION, None, reason_rate=0)} == {CAPTION}
