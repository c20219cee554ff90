"""Counts how often a trained model keeps the promises of `write`, on seeded random requests made from a file."""

import random
from pathlib import Path

from absl import app, flags

from apex_tf import Item, Writer
from apex_tf.data.reading import read_items
from apex_tf.data.vocabulary import PLACEHOLDER
from apex_tf.evaluation.order import holds_in_order
from apex_tf.folder import ModelFolder

DATA = flags.DEFINE_string("data", None, "A file of items.", required=True)
MODEL = flags.DEFINE_string("model_dir", None, "A trained model.", required=True)
ROWS = flags.DEFINE_integer("rows", 2000, "Requests for each count.")

UNSEEN = ["Zörblatt & Søn", "Q'xotl", "iPhone 17", "🧵", "👩‍🔧 kit", "1,000 g/m²", "A|X", "墨绿色", "Привет", "e=mc²"]


def main(_: list[str]) -> None:
    folder, writer, rng = ModelFolder.open(MODEL.value), Writer.load(MODEL.value), random.Random(0)
    labels = folder.labels()
    items = labels.requests(read_items(Path(DATA.value), folder.config()))

    known = sorted({entry for item in items for entry in item.keywords + item.context})
    # Keywords that contain one another count as one, so they are left out here.
    values = {labels.value(entry).lower(): entry for entry in known + UNSEEN}
    apart = [entry for value, entry in values.items() if sum(value in other for other in values) == 1]
    apart += [f"Name{number}x" for number in range(50 - len(apart))]
    requests = [Item(rng.sample(apart, 1 + row % 50)) for row in range(ROWS.value)]
    results = list(writer.write_many(requests, num=2))
    kept = [
        holds_in_order(text, [labels.value(keyword) for keyword in request.keywords])
        for request, result in zip(requests, results, strict=True)
        for text in result.texts or [""]
    ]
    print(f"1 to 50 keywords, as typed and in order: {sum(kept)} of {len(kept)} texts")

    requests = rng.choices(items, k=ROWS.value)
    options = [{"order": "free"}, {"order": "free", "diversity": 1, "seed": 1}]
    for half, option in zip((requests[::2], requests[1::2]), options, strict=True):
        batched, again = ([result.text for result in writer.write_many(half, **option)] for _ in range(2))
        alone = [next(writer.write_many([item], **option)).text for item in half]
        same = sum(first == second for first, second in zip(alone, batched, strict=True))
        print(f"{option}: {same} of {len(half)} the same alone and batched; the batch repeats: {batched == again}")
        print(f"  texts with a placeholder: {sum(bool(PLACEHOLDER.search(text)) for text in batched)}")


if __name__ == "__main__":
    app.run(main)
