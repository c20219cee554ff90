"""Counts how often `avoid` and `max_chars` are kept, on seeded random requests made from a file's products."""

import random
import re
from collections import Counter
from pathlib import Path

from absl import app, flags

from apex_tf import Writer
from apex_tf.config import WriteSettings
from apex_tf.data.items import join_keywords
from apex_tf.data.reading import read_items
from apex_tf.evaluation.order import holds_in_order
from apex_tf.folder import ModelFolder
from apex_tf.serving.protocol import Request

DATA = flags.DEFINE_string("data", None, "A file of products with texts.", required=True)
MODEL = flags.DEFINE_string("model_dir", None, "A trained model.", required=True)
ROWS = flags.DEFINE_integer("rows", 10_000, "Requests.")


def main(_: list[str]) -> None:
    folder, writer, rng = ModelFolder.open(MODEL.value), Writer.load(MODEL.value), random.Random(0)
    labels = folder.labels()
    items = labels.requests(read_items(Path(DATA.value), folder.config(), habits=folder.habits()))
    items = rng.choices(items, k=ROWS.value)
    cases = []
    for item, usual in zip(items, writer.write_many(items), strict=True):
        # What the model wants to write is hardest to avoid: one to three of its own words or pairs, in any case.
        own = re.sub("|".join(re.escape(labels.value(keyword)) for keyword in item.keywords), "|", usual.text)
        phrases = re.findall(r"\w+" if rng.random() < 0.7 else r"\w+ \w+", own) or ["nothing"]
        avoid = [rng.choice([str.lower, str.upper, str.title])(p) for p in rng.choices(phrases, k=rng.randint(1, 3))]
        limit = rng.randint(len(usual.text) // 2 + 1, 2 * len(usual.text) + 1)
        kind = rng.choice(["avoid", "max_chars", "both"])
        cases.append((kind, item, avoid * (kind != "max_chars"), limit * (kind != "avoid")))

    requests = (
        Request.of(item, WriteSettings(avoid=join_keywords(avoid), max_chars=limit, diversity=seed % 2, seed=seed))
        for seed, (_, item, avoid, limit) in enumerate(cases)
    )
    counts = Counter[tuple[str, str]]()
    for (kind, item, avoid, limit), (texts, status) in zip(cases, writer.answer(requests), strict=True):
        counts[kind, status] += 1
        for text in texts:
            kept = holds_in_order(text, list(map(labels.value, item.keywords)))
            kept &= not limit or (len(text) <= limit and text[-1] in ".!?。！？")
            kept &= not any(re.search(rf"(?i)\b{re.escape(phrase)}\b", text) for phrase in avoid)
            counts["all", "texts that keep both, with every keyword" if kept else "texts that BREAK one"] += 1
    for (kind, status), count in sorted(counts.items()):
        print(f"{kind:10}{count:7,}  {status}")


if __name__ == "__main__":
    app.run(main)
