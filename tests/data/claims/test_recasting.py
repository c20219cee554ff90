import itertools
import random
import re
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apex_tf import Item
from apex_tf.data.alignment import find_mentions, mention_order
from apex_tf.data.claims.facts import Facts
from apex_tf.data.claims.remarks import learn_remarks
from apex_tf.data.claims.roles import roles_of
from apex_tf.data.claims.teacher import Teacher
from apex_tf.data.corpus import Corpus
from apex_tf.data.items import value_of
from apex_tf.data.labels import Labels

PANTS = Item(
    "product=Ridge Pants | material=100% nylon | feature=articulated knees",
    "feature=zip fly | feature=belt loops | category=Bottoms",
    "Born on the cliffs of Wyoming. The Ridge Pants are a fine companion. Articulated knees improve mobility. "
    "With a hidden pocket.",
)
FACTS = Facts(strict=True, remarks={"articulated knees": ["improve mobility"]})


def lessons(item, rounds=40):
    teacher = Teacher(FACTS, is_catalogue=False, whole_sentences=True, reason_rate=0.2)
    return [lesson.item for number in range(rounds) for lesson in teacher.lessons(item, number)]


@pytest.mark.parametrize(
    ("text", "remarks"),
    [
        ("The taped seams prevent chafing; it is blue.", {"taped seams": ["prevent chafing"]}),
        ("With a chest pocket for small essentials.", {"chest pocket": ["for small essentials"]}),
        ("A chest pocket holds keys and converts to a pouch.", {"chest pocket": ["holds keys"]}),
        ("A chest pocket (zipped) holds keys.", {"chest pocket": ["holds keys"]}),
        ("A chest pocket unzips completely.", {}),
        ("A chest pocket holds 2 phones.", {}),
        ("A chest pocket holds an iPhone.", {}),
        ("A chest pocket shades your legs.", {}),
        ("The taped seams stay put.", {}),
        ("A chest pocket adds insulation.", {}),
        ("With a chest pocket for a soft, clean look.", {}),
        ("It sits clear of the taped seams to prevent chafing.", {}),
        ("The rain jacket keeps you dry. The stretch fabric keeps you dry.", {}),
    ],
)
def test_only_what_a_part_is_good_for_is_a_remark(text, remarks):
    features = ["taped seams", "chest pocket", "stretch fabric", "hooded jacket"]
    assert learn_remarks([text], features, ["Storm Jacket"]) == remarks


def test_entries_without_labels_get_their_roles():
    item = Item(
        "navy | linen | shirt | side vents | machine washable | made in Peru | flat seams reduce chafing",
        "category=Tops | fabric=soft linen | colour=teal",
        "We love this breezy shirt.",
    )
    assert list(roles_of(item, False).values()) == [
        *("color", "material", "product", "feature", "quality", "quality", "statement", "color")
    ]


def test_the_item_s_own_request_gets_all_its_features_and_its_own_true_sentence():
    own = [
        each.text
        for each in lessons(PANTS)
        if list(map(value_of, each.context)) == ["zip fly", "belt loops", "Bottoms"]
    ]
    assert all("zip fly" in text and "belt loops" in text and "Bottoms" not in text for text in own)
    opening = (
        "The Ridge Pants are a fine companion. They are made of 100% nylon. The articulated knees improve mobility."
    )
    assert any(text.startswith(opening) for text in own)


def test_a_remark_goes_only_with_its_feature_which_is_labelled():
    for each in lessons(PANTS) + lessons(Item("product=Cap | feature=mesh lining", text="A cap for Wyoming.")):
        assert "mobility" not in each.text or "remarked=articulated knees" in each.keywords + each.context
        assert "Wyoming" not in each.text


ENTRIES = ["product=Ridge Pants", "color=teal", "hemp", "waterproof", "zip fly", "articulated knees", "fit=loose cut"]


@given(st.lists(st.sampled_from([*ENTRIES, "flat seams reduce chafing", "brand=Velox"]), min_size=1, unique=True))
def test_any_request_is_answered_in_full_and_with_no_other_fact(entries):
    for each in lessons(Item(entries, text=PANTS.text), rounds=2):
        keywords = list(map(value_of, each.keywords))
        assert len(mention_order(find_mentions(each.text, keywords))) == len(keywords)
        assert not FACTS.unsupported(each.text, each.keywords + each.context)


@pytest.mark.parametrize(("words", "is_recast"), [(20, False), (5_000, True)])
def test_only_texts_with_much_of_their_own_to_say_are_recast(words, is_recast):
    rng = random.Random(0)
    known = list(map("".join, itertools.islice(itertools.permutations(string.ascii_lowercase, 5), words)))
    items = [Item("shirt", text=f"This shirt is for the {' and '.join(rng.sample(known, 8))}.") for _ in range(100)]
    facts = Facts.learn(items, is_catalogue=False, recast=True)
    assert facts.strict == (facts.remarks is not None) == is_recast
    assert not Facts.learn(items, is_catalogue=False).strict


def test_a_terse_lesson_has_no_remark_and_no_flourish():
    teacher = Teacher(FACTS, is_catalogue=False, whole_sentences=True, reason_rate=0)
    terse = [each.item for number in range(60) for each in teacher.lessons(PANTS, number) if each.is_terse]
    assert not any("mobility" in each.text for each in terse)
    assert not any(re.search("collection|look|choice|pick", each.text) for each in terse if "knees" in each.text)
    assert any(re.fullmatch("[^.]* made of 100% nylon and [a-z]+ articulated knees.", each.text) for each in terse)


def test_a_label_stays_known_though_all_its_values_are_remarked(tiny):
    words = map("".join, itertools.permutations(string.ascii_lowercase, 5))
    texts = (
        f"It is for the {' and '.join(itertools.islice(words, 6))}. Taped seams prevent chafing." for _ in range(60)
    )
    items = [Item("product=Storm Jacket | seams=taped seams", text=text) for text in texts]
    language, _ = Corpus(items, [], Labels.learn(items), None, False).prepare(tiny(recast=True))
    assert language.facts.remarks == {"taped seams": ["prevent chafing"]}
    assert {"seams", "remarked"} <= set(language.labels.names)
