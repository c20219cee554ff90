"""Texts a second, strings in and out: `Writer` against CTranslate2 and KerasHub's sampler at the same shape.

The peers decode for our mean number of steps, at the best of several batch sizes.
"""

import functools
import itertools
from pathlib import Path

import peers
from absl import app, flags
from sentencepiece import SentencePieceProcessor
from timing import Work, best_setting, compare

from apex_tf import Item, Writer
from apex_tf.data.claims.lessons import Lesson
from apex_tf.data.examples import Examples, align
from apex_tf.data.reading import read_items
from apex_tf.folder import ModelFolder

DATA = flags.DEFINE_string("data", None, "A file of items to write for.", required=True)
MODEL = flags.DEFINE_string("model_dir", None, "A trained model.", required=True)
ROWS = flags.DEFINE_integer("rows", 8192, "Requests a round; a multiple of 1,024.")
KERAS_HUB = flags.DEFINE_boolean("keras_hub", True, "Also time KerasHub's sampler.")


def at_sizes(peer: peers.Peer, items: list[Item], sizes: tuple[int, ...], note: str = "") -> dict[str, Work]:
    return {f"{note}batch {size}": functools.partial(lambda size: len(peer(items, size)), size) for size in sizes}


def main(_: list[str]) -> None:
    folder = ModelFolder.open(MODEL.value)
    config, language, writer = folder.config(), folder.language(), Writer.load(MODEL.value)
    requests = language.labels.requests(read_items(Path(DATA.value), config))
    distinct = dict.fromkeys(Item(item.keywords, item.context) for item in requests)
    items = list(itertools.islice(itertools.cycle(distinct), ROWS.value))

    results = writer.write_many(items, order="free")
    written = [Item(item.keywords, item.context, result.text) for item, result in zip(items, results, strict=True)]
    lengths = Examples.encode(
        [align(Lesson(item), language.labels, config.slots) for item in written], language.vocabulary
    ).lengths
    print(f"Our texts take {lengths.mean():.1f} steps on average.")
    shape = config, SentencePieceProcessor(model_proto=language.vocabulary.proto, num_threads=1), round(lengths.mean())

    translators = {kind: peers.ctranslate(*shape, kind) for kind in ("float32", "int8")}
    bulk = [
        best_setting(f"CTranslate2 {kind}", at_sizes(own, items, (32, 64, 128))) for kind, own in translators.items()
    ]
    if KERAS_HUB.value:
        few = items[: len(items) // 8]
        settings = at_sizes(peers.keras_hub_sampler(*shape, xla=True), few, (64, 256), "XLA, ")
        settings |= at_sizes(peers.keras_hub_sampler(*shape, xla=False), few, (64, 256), "no XLA, ")
        bulk.append(best_setting("KerasHub", settings))
    print("In bulk:")
    compare("texts", lambda: sum(1 for _ in writer.write_many(items, order="free")), dict(bulk))

    few = items[:: len(items) // 64 | 1]
    print("One request at a time:")
    compare(
        "texts",
        lambda: len([writer.write(item.keywords, item.context, order="free") for item in few]),
        {"CTranslate2 float32": lambda: len(translators["float32"](few, 1))},
    )


if __name__ == "__main__":
    app.run(main)
