"""Whether a model has met a keyword's like, and as what. The last word decides, as it says what a thing is."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from apex_tf.data.claims.lexicon import COLOR, FEATURE, MATERIAL, PRODUCT, PRODUCTS, QUALITY, TERMS
from apex_tf.data.items import Item, split_label
from apex_tf.data.labels import Labels
from apex_tf.data.scripts import UNSPACED

_LETTERS = "a-zà-ӿ"
# Of a keyword in lower case, for Python's `re` and RE2 alike. Group 1 is empty where there is no word.
ENDING = f"^.*?([{UNSPACED}]{{1,2}}|[{_LETTERS}]+?|)s?[^{_LETTERS}{UNSPACED}]*$"
PRODUCT_LABELS = (PRODUCT, PRODUCTS)
AS_PRODUCT = "="  # Marks an ending that named a product: a shop with sofa covers may have no sofas.


def familiar_endings(items: Iterable[Item], labels: Labels) -> list[str]:
    endings = {"", AS_PRODUCT}
    for entry in {entry for item in items for entry in item.keywords + item.context}:
        label, value = split_label(entry, labels.ids)
        ending = re.sub(ENDING, r"\1", value.lower(), count=1)
        endings |= {ending, AS_PRODUCT * (label in PRODUCT_LABELS) + ending}
    return sorted(endings)


def usual_labels(items: Iterable[Item], from_lists: bool = False) -> dict[str, str]:
    """For the last words of a catalogue's keywords, the label that they nearly always have: "fit" ends a feature.

    A few items have few of the colours and materials, so those may come `from_lists`.
    """
    seen: dict[str, Counter[str]] = defaultdict(Counter)
    for label, value in (split_label(keyword) for item in items for keyword in item.keywords):
        if label in (COLOR, MATERIAL, QUALITY, FEATURE, *PRODUCT_LABELS):
            seen[value.lower().rpartition(" ")[2]][label] += 1
    best = ((word, *labels.most_common(1)[0], labels.total()) for word, labels in sorted(seen.items()))
    met = {label for labels in seen.values() for label in labels}.intersection((COLOR, MATERIAL) * from_lists)
    listed = {term: kind for kind in sorted(met) for term in TERMS[kind] if " " not in term}
    return listed | {word: label for word, label, count, total in best if count >= max(3, 0.8 * total)}
