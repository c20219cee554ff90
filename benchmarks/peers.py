"""The writing peers: Transformers of a given shape, with random weights, that take strings and return strings.

They encode one position a keyword and decode greedily for a given number of steps, so all their rows end together.
They have no pointer, latent, guard or repeat check to pay for.
"""

import tempfile
from collections.abc import Callable, Sequence

from apex_tf import Item, TrainConfig  # isort: skip (quiets TensorFlow)

import ctranslate2
import keras
import keras_hub
import numpy as np
import tensorflow as tf
from ctranslate2.specs import attention_spec, common_spec, transformer_spec
from sentencepiece import SentencePieceProcessor

from apex_tf.machine import cores

Peer = Callable[[Sequence[Item], int], list[str]]  # Of the items, and a batch size.


def _source(tokenizer: SentencePieceProcessor, item: Item, kind: type) -> list:
    entries = item.keywords + item.context
    return tokenizer.encode(" ".join(entries), out_type=kind)[: 1 + len(entries)]


def ctranslate(config: TrainConfig, tokenizer: SentencePieceProcessor, steps: int, compute_type: str) -> Peer:
    """One single-threaded stream per core."""
    with tempfile.TemporaryDirectory() as directory:
        _save(config, tokenizer.id_to_piece(list(range(len(tokenizer)))), directory)
        translator = ctranslate2.Translator(
            directory, compute_type=compute_type, intra_threads=1, inter_threads=len(cores())
        )
    options = {"beam_size": 1, "min_decoding_length": steps, "max_decoding_length": steps}

    def write(items: Sequence[Item], batch_size: int) -> list[str]:
        sources = (_source(tokenizer, item, str) for item in items)
        if batch_size == 1:
            results = [translator.translate_batch([source], **options)[0] for source in sources]
        else:
            results = translator.translate_iterable(sources, max_batch_size=batch_size, **options)
        return [tokenizer.decode(result.hypotheses[0]) for result in results]

    return write


def keras_hub_sampler(config: TrainConfig, tokenizer: SentencePieceProcessor, steps: int, xla: bool) -> Peer:
    """Stock layers, with both of their caches. They cannot share a key/value head."""
    layers, sizes = keras_hub.layers, (config.feed_forward, config.heads)
    pieces = layers.ReversibleEmbedding(len(tokenizer), config.width)
    positions, norm = layers.PositionEmbedding(steps + 1), keras.layers.LayerNormalization()
    encoder = [layers.TransformerEncoder(*sizes, normalize_first=True) for _ in range(config.keyword_layers)]
    decoder = [layers.TransformerDecoder(*sizes, normalize_first=True) for _ in range(config.decoder_layers)]

    def empty(rows: int, length: int) -> tf.Tensor:
        return tf.zeros([rows, 2, length, config.heads, config.width // config.heads])

    @tf.function(jit_compile=xla)
    def generate(sources: tf.Tensor) -> tf.Tensor:
        (rows, length), mask, states = sources.shape, sources > 0, pieces(sources)
        for layer in encoder:
            states = layer(states, padding_mask=mask)
        prompt = tf.ones([rows, steps + 1], tf.int32)

        def forward(tokens: tf.Tensor, caches: list, index: tf.Tensor, memories: list, fill: int | None) -> tuple:
            x, filled = pieces(tokens), []
            x += positions(x, start_index=index)
            for layer, cache, memory in zip(decoder, caches, memories, strict=True):
                x, *both = layer(
                    x,
                    states,
                    encoder_padding_mask=mask,
                    self_attention_cache=cache,
                    self_attention_cache_update_index=index,
                    cross_attention_cache=memory,
                    cross_attention_cache_update_index=fill,
                )
                filled.append(both)
            return pieces(norm(x), reverse=True)[:, 0], *map(list, zip(*filled, strict=True))

        caches, memories = ([empty(rows, each)] * len(decoder) for each in (steps + 1, length))
        _, _, memories = forward(prompt[:, :1], caches, 0, memories, 0)

        def following(prompt: tf.Tensor, caches: list, index: tf.Tensor) -> tuple:
            logits, caches, _ = forward(tf.slice(prompt, [0, index - 1], [rows, 1]), caches, index - 1, memories, None)
            return logits, None, caches

        return keras_hub.samplers.GreedySampler()(following, prompt, caches, index=1)

    def write(items: Sequence[Item], batch_size: int) -> list[str]:
        sources = keras.utils.pad_sequences([_source(tokenizer, item, int) for item in items], padding="post")
        batches = (sources[start : start + batch_size] for start in range(0, len(items), batch_size))
        return [text for batch in batches for text in tokenizer.decode(generate(batch).numpy().tolist())]

    return write


def _save(config: TrainConfig, pieces: list[str], directory: str) -> None:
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
