import pytest

from apex_tf import Item
from apex_tf.data.labels import Labels

ITEMS = 5 * [
    Item((), "name=Mill | food=Thai | type=pub | kids=yes", "The Mill is a pub with Thai food, for families."),
    Item((), "name=Oak | food=Thai | type=pub | kids=no", "The Oak is a pub with Thai food."),
    Item((), "name=Elm | food=Thai | type=bistro | kids=no", "Elm is a Thai bistro."),
]


@pytest.mark.parametrize(
    ("by_label", "keywords"),
    [(False, ("name=Elm", "food=Thai", "type=bistro")), (True, ("name=Elm", "type=bistro", "food=Thai"))],
)
def test_what_texts_state_becomes_keywords_in_its_usual_order(by_label, keywords):
    request = Labels.learn(ITEMS).with_places(ITEMS, by_label).parted(ITEMS[2])
    assert (request.keywords, request.context) == (keywords, ("kids=no",))
