"""Lessons from a few texts that say far more than their requests do.

Hardly a sentence of such a text is true of another product, and a model that learnt them would go on saying them. So
each is recast: it keeps what states no fact, and goes on to all that its request gives.
"""

import itertools
import random
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from apex_tf.data.alignment import find_mentions
from apex_tf.data.claims import frames
from apex_tf.data.claims.lessons import Lesson, maybe_unlabelled
from apex_tf.data.claims.lexicon import (
    ADJECTIVES,
    AUDIENCE,
    BRAND,
    COLOR,
    FEATURE,
    MATERIAL,
    PRODUCT,
    QUALITY,
    TERMS,
    holds,
    plain,
)
from apex_tf.data.claims.remarks import REMARKED, Remarks, ending, is_purpose
from apex_tf.data.claims.retelling import Retelling
from apex_tf.data.claims.roles import MODIFYING, NAMING, STATEMENT, as_parts
from apex_tf.data.items import Item, value_of
from apex_tf.data.scripts import closed

Roles = Mapping[str, str]  # By entry.

_VARIED = 2  # Lessons of a product, besides the one for its own request.
_REMARKED, _OWN_WORDS = 0.9, 0.7  # How often a remark, or the text's own sentences, are used where there are any.
_STRANGE = 0.25  # How often a varied lesson gains a detail of each kind.
# Model-written, like the frames.
_QUALITIES = (
    "warm, soft, light, sturdy, stretchy, packable, machine washable, quick drying, made in Italy, made in Peru"
)
_STRANGERS = {
    COLOR: TERMS[COLOR],
    MATERIAL: TERMS[MATERIAL],
    QUALITY: [*ADJECTIVES, *_QUALITIES.split(", ") * 2],
    AUDIENCE: ["men", "women", "girls", "boys", "kids"],
    BRAND: ["Velox", "Norrland", "Oak & Ash"],
}
_PRODUCTS = re.split(
    r",\s",
    """backpack, belt, blanket, blouse, boots, cap, cardigan, chair, coat, cushion, dress, gloves, hat, hoodie, jacket,
jeans, lamp, leggings, mug, pants, rain jacket, rug, sandals, scarf, shirt, shorts, skirt, sneakers, socks, sweater,
t-shirt, tote bag, towel, trousers, vest, wallet, watch""",
)
_LONGEST_LIST = 3
_DETAILS = (*MODIFYING, FEATURE, STATEMENT)


class Recasting:
    def __init__(self, remarks: Remarks, retelling: Retelling) -> None:
        self._remarks, self._retelling = remarks, retelling

    def lessons(self, item: Item, roles: Roles, own: str, rng: random.Random) -> Iterator[Lesson]:
        """`own` is what the item's text says without a fact of its own."""
        for lesson in self._made(item, roles, own, rng):
            keywords, context = (map(self._marked, each) for each in (lesson.item.keywords, lesson.item.context))
            yield lesson._replace(item=Item(keywords, context, lesson.item.text))

    def _marked(self, entry: str) -> str:
        return f"{REMARKED}={value_of(entry)}" if ending(value_of(entry)) in self._remarks else entry

    def _made(self, item: Item, roles: Roles, own: str, rng: random.Random) -> Iterator[Lesson]:
        yield Lesson(self._answered(item, roles, own * (rng.random() < _OWN_WORDS), rng))
        around = [entry for entry in item.context if roles.get(entry) not in (*NAMING, *_DETAILS)]
        for _ in range(_VARIED):
            yield Lesson(maybe_unlabelled(self._answered(*self._varied(roles, around, rng), "", rng), rng))
        varied, roles = self._varied(roles, around, rng)
        parts = as_parts({entry: roles[entry] for entry in varied.keywords})
        if parts.product:
            parts = replace(parts, features=parts.features[:3])
            yield from self._retelling.typed(Item((), around), parts, rng)
            yield _terse(varied.keywords, roles, rng)

    def _varied(self, roles: Roles, around: list[str], rng: random.Random) -> tuple[Item, Roles]:
        """A part of the request in another order, with further details that teach only where their like goes."""
        roles = dict(roles)
        if PRODUCT in roles.values() and rng.random() < _STRANGE:
            roles = {entry: role for entry, role in roles.items() if role not in NAMING}
            roles[f"{PRODUCT}={rng.choice(_PRODUCTS)}"] = PRODUCT
        for role, value in self._strangers(roles, rng):
            known = [plain(value_of(entry)) for entry in roles]
            if not any(holds(each, plain(ending(value))) or holds(plain(value), each) for each in known):
                roles[value if role == STATEMENT else f"{role}={value}"] = role
        details = [entry for entry, role in roles.items() if role in _DETAILS]
        details = rng.sample(details, rng.randint((len(details) + 1) // 2, len(details)))
        name = [entry for entry in details if roles[entry] in MODIFYING and rng.random() < 0.3]
        name += [entry for entry, role in roles.items() if role in NAMING]
        details = [entry for entry in details if entry not in name]
        count = rng.randint(0, len(details))
        around = [
            *around,
            *(entry for entry, role in roles.items() if role in (BRAND, AUDIENCE) and entry not in around),
        ]
        return Item(name + details[:count], details[count:] + around), roles

    def _strangers(self, roles: Roles, rng: random.Random) -> Iterator[tuple[str, str]]:
        lacking = [role for role in _STRANGERS if role not in roles.values()]
        yield from ((role, rng.choice(_STRANGERS[role])) for role in lacking if rng.random() < _STRANGE)
        features = rng.sample(list(self._remarks), min(len(self._remarks), 3))
        for feature in features[2:]:
            if not is_purpose(remark := rng.choice(self._remarks[feature])) and rng.random() < _STRANGE:
                yield STATEMENT, f"{feature} {remark}"
        yield from ((FEATURE, feature) for feature in features[: rng.randint(1, 2)])

    def _answered(self, item: Item, roles: Roles, own: str, rng: random.Random) -> Item:
        """With a text that has the keywords in their order, and then the context, its plain features last."""
        remarks = {
            entry: rng.choice(known)
            for entry in item.keywords + item.context
            if roles.get(entry) == FEATURE and (known := self._remarks.get(ending(value_of(entry))))
            if rng.random() < _REMARKED
        }
        context = sorted(item.context, key=lambda entry: (roles.get(entry) == FEATURE, entry not in remarks))
        roles = {entry: roles[entry] for entry in (*item.keywords, *context) if entry in roles}
        entries, plural = list(roles), as_parts(roles).is_plural
        sentences, said = [own], [entries[each.keyword] for each in find_mentions(own, list(map(value_of, roles)))]
        if not own or any(roles[entry] not in _DETAILS and entry not in said for entry in item.keywords):
            sentences, said = _opening(roles, remarks, rng)
        groups = list(_groups([entry for entry in entries if entry not in said], roles, remarks))
        lists = int(FEATURE in map(roles.get, said))
        for group in groups:
            role, values = roles[group[0]], list(map(value_of, group))
            if remark := remarks.get(group[0]):
                sentences.append(frames.remarked(values[0], remark, is_purpose(remark), plural))
            elif role == FEATURE:
                sentences.append(frames.listing(values, plural, lists, group is groups[-1], rng))
                lists += 1
            else:
                sentences.append(closed(values[0]) if role == STATEMENT else frames.stating(role, values, plural))
        return Item(item.keywords, item.context, " ".join(sentences))


def _opening(roles: Roles, remarks: Mapping[str, str], rng: random.Random) -> tuple[list[str], list[str]]:
    """Sentences that name the product and say the first thing of it, and the entries in them."""
    leading = list(itertools.takewhile(lambda entry: roles[entry] != PRODUCT, roles)) * (PRODUCT in roles.values())
    name = [entry for entry, role in roles.items() if role in NAMING or (role in MODIFYING and entry in leading)]
    first = next(_groups([entry for entry in roles if entry not in name], roles, remarks), [])
    first = [entry for entry in first if entry not in remarks and roles[entry] != STATEMENT]
    parts, after = (as_parts({entry: roles[entry] for entry in own}) for own in (name + first, first))
    given = {role: value_of(entry) for entry, role in roles.items()}
    brand, audience, is_name = given.get(BRAND, ""), given.get(AUDIENCE, ""), not given.get(PRODUCT, "").islower()
    return frames.retell(parts, brand, audience, rng, after=after.keywords, is_name=is_name), name + first


def _terse(keywords: Sequence[str], roles: Roles, rng: random.Random) -> Lesson:
    """In one sentence where English allows it, with the name first."""
    name = list(itertools.takewhile(lambda entry: roles[entry] != PRODUCT, keywords))
    rest = keywords[len(name) :]
    own = {entry: roles[entry] for entry in keywords if roles[entry] not in (FEATURE, STATEMENT)}
    own |= dict.fromkeys([entry for entry in rest if roles[entry] == FEATURE][:4], FEATURE)
    after = as_parts({entry: role for entry, role in own.items() if entry in rest}).keywords
    text = " ".join(frames.retell(as_parts(own), "", "", rng, after=after, is_terse=True))
    return Lesson(maybe_unlabelled(Item(list(own), text=text), rng), is_terse=True)


def _groups(entries: Sequence[str], roles: Roles, remarks: Mapping[str, str]) -> Iterator[list[str]]:
    """The details of each sentence: a few neighbours with one role, or one by itself."""
    details = (entry for entry in entries if roles[entry] in _DETAILS)
    for _, run in itertools.groupby(details, lambda e: e if e in remarks or roles[e] == STATEMENT else roles[e]):
        left = list(run)
        while left:
            count = 2 if len(left) == _LONGEST_LIST + 1 else _LONGEST_LIST
            yield left[:count]
            left = left[count:]
