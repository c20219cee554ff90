"""Texts a second, strings in and out: `Writer.write_many` against CTranslate2.

The peers are Transformers with random weights and our vocabulary. They encode one position a keyword and decode
greedily for our mean number of steps, so all their rows end together. They run one single-threaded stream per core,
at the best of several batch sizes, and have no pointer, latent or repeat check to pay for.
"""

import itertools
import os
import tempfile
from pathlib import Path

import ctranslate2
import numpy as np
import sentencepiece
from absl import app, flags
from ctranslate2.specs import attention_spec, common_spec, transformer_spec
from timing import Work, best_setting, compare

from apex_tf import Item, TrainConfig, Writer
from apex_tf.data.claims.lessons import Lesson
from apex_tf.data.examples import Examples, align
from apex_tf.data.reading import read_items
from apex_tf.folder import ModelFolder

DATA = flags.DEFINE_string("data", None, "A file of items to write for.", required=True)
MODEL = flags.DEFINE_string("model_dir", None, "A trained model.", required=True)
ROWS = flags.DEFINE_integer("rows", 8192, "Requests a round.")


def save_peer(config: TrainConfig, pieces: list[str], directory: str) -> None:
    rng, width = np.random.default_rng(0), config.width
    shared = config.key_value_heads == 1
    key_value = 2 * config.key_value_heads * width // config.heads

    def linear(spec: common_spec.LinearSpec, outputs: int, inputs: int) -> None:
        spec.weight = rng.normal(0, inputs**-0.5, (outputs, inputs)).astype(np.float32)

    def norm(spec: common_spec.LayerNormSpec) -> None:
        spec.gamma, spec.beta = np.ones(width, np.float32), np.zeros(width, np.float32)

    def attention(spec: attention_spec.MultiHeadAttentionSpec, *outputs: int) -> None:
        norm(spec.layer_norm)
        for layer, size in zip(spec.linear, outputs, strict=True):
            linear(layer, size, width)

    encoder = transformer_spec.TransformerEncoderSpec(config.keyword_layers, config.heads, multi_query_attention=shared)
    decoder = transformer_spec.TransformerDecoderSpec(config.decoder_layers, config.heads, multi_query_attention=shared)
    for stack in (encoder, decoder):
        norm(stack.layer_norm)
        for layer in stack.layer:
            attention(layer.self_attention, width + key_value, width)
            if stack is decoder:
                attention(layer.attention, width, key_value, width)
            norm(layer.ffn.layer_norm)
            linear(layer.ffn.linear_0, config.feed_forward, width)
            linear(layer.ffn.linear_1, width, config.feed_forward)
    for table in (encoder.embeddings[0], decoder.embeddings, decoder.projection):
        linear(table, len(pieces), width)
    spec = transformer_spec.TransformerSpec(encoder, decoder)
    spec.register_source_vocabulary(pieces)
    spec.register_target_vocabulary(pieces)
    spec.validate()
    spec.optimize()
    spec.save(directory)


def peer(config: TrainConfig, proto: bytes, compute_type: str, items: list[Item], steps: int) -> dict[str, Work]:
    tokenizer = sentencepiece.SentencePieceProcessor(model_proto=proto, num_threads=1)
    with tempfile.TemporaryDirectory() as directory:
        save_peer(config, tokenizer.id_to_piece(list(range(len(tokenizer)))), directory)
        translator = ctranslate2.Translator(
            directory, compute_type=compute_type, intra_threads=1, inter_threads=len(os.sched_getaffinity(0))
        )

    def at(batch_size: int) -> Work:
        def work() -> int:
            sources = (
                tokenizer.encode(" ".join(item.keywords + item.context), out_type=str)[
                    : 1 + len(item.keywords + item.context)
                ]
                for item in items
            )
            results = translator.translate_iterable(
                sources, max_batch_size=batch_size, beam_size=1, min_decoding_length=steps, max_decoding_length=steps
            )
            return len([tokenizer.decode(result.hypotheses[0]) for result in results])

        return work

    return {f"batch {size}": at(size) for size in (32, 64, 128)}


def main(_: list[str]) -> None:
    folder = ModelFolder.open(MODEL.value)
    config, language, writer = folder.config(), folder.language(), Writer.load(MODEL.value)
    requests = language.labels.requests(read_items(Path(DATA.value), config))
    items = list(itertools.islice(itertools.cycle(dict.fromkeys(requests)), ROWS.value))

    results = writer.write_many(items, order="free")
    written = [Item(item.keywords, item.context, result.text) for item, result in zip(items, results, strict=True)]
    lengths = Examples.encode(
        [align(Lesson(item), language.labels, config.slots) for item in written], language.vocabulary
    ).lengths
    print(f"Our texts take {lengths.mean():.1f} steps on average.")
    proto, steps = language.vocabulary.proto, round(lengths.mean())
    peers = [
        best_setting("CTranslate2 float32, same size", peer(config, proto, "float32", items, steps)),
        best_setting("CTranslate2 int8, same size", peer(config, proto, "int8", items, steps)),
        best_setting(
            "CTranslate2 int8, the paper's size",
            peer(TrainConfig.preset("paper"), proto, "int8", items[: len(items) // 16], steps),
        ),
    ]
    compare("texts", lambda: sum(1 for _ in writer.write_many(items, order="free")), dict(peers))


if __name__ == "__main__":
    app.run(main)
