"""Training examples a second: our step against the same CVAE made of stock KerasHub layers.

The peer has the same sizes, dropout rate, optimizer, tokens and memory allocator. It has no pointer and no controller,
which spares it some work. It is timed with and without XLA, and with batches sorted into length buckets.
"""

import itertools
from pathlib import Path

from apex_tf import TrainConfig  # isort: skip (quiets TensorFlow)

import keras
import keras_hub
import numpy as np
import tensorflow as tf
from absl import app, flags
from timing import Work, best_setting, compare

from apex_tf.data.claims.lessons import Lesson
from apex_tf.data.corpus import Corpus, Language
from apex_tf.data.examples import Examples, align
from apex_tf.data.reading import read_items
from apex_tf.data.vocabulary import SLOT, START
from apex_tf.models.apex import Apex
from apex_tf.training import precision
from apex_tf.training.kl_weight import kl_weight_rule
from apex_tf.training.step import Stepper

DATA = flags.DEFINE_string("data", None, "A training file.", required=True)
PRESET = flags.DEFINE_string("config", "default", "The preset whose sizes both sides take.")
STEPS = flags.DEFINE_integer("steps", 24, "Steps a round; a multiple of the buckets.")
PRECISIONS = flags.DEFINE_list("precisions", None, "The peer's to try. Unset: float32, and ours.")
BUCKETS = flags.DEFINE_list("buckets", "4,8", "The peer's numbers of length buckets to try. Each compiles anew.")


class StockCVAE(keras.Model):
    def __init__(self, config: TrainConfig, language: Language) -> None:
        super().__init__()

        def stack(layer: type, count: int) -> list[keras.Layer]:
            return [
                layer(config.feed_forward, config.heads, config.dropout, normalize_first=True) for _ in range(count)
            ]

        def gaussian() -> keras.Sequential:
            hidden = [keras.layers.Dense(size, "tanh") for size in config.latent_layers]
            return keras.Sequential([*hidden, keras.layers.Dense(2 * config.latent_size, dtype="float32")])

        self.pieces = keras_hub.layers.ReversibleEmbedding(language.vocabulary.size, config.width)
        self.positions = keras_hub.layers.SinePositionEncoding()
        self.keyword_encoder = stack(keras_hub.layers.TransformerEncoder, config.keyword_layers)
        self.text_encoder = stack(keras_hub.layers.TransformerEncoder, config.text_layers)
        self.decoder = stack(keras_hub.layers.TransformerDecoder, config.decoder_layers)
        self.prior, self.posterior, self.from_latent = gaussian(), gaussian(), keras.layers.Dense(config.width)
        self.norm = keras.layers.LayerNormalization()

    def call(self, keywords: tf.Tensor, tokens: tf.Tensor, training: bool) -> tf.Tensor:
        inputs, targets = tokens[:, :-1], tokens[:, 1:]
        has_keyword, has_token = keywords[..., 0] > 0, targets > 0
        states, x = tf.reduce_mean(self.pieces(keywords), 2), self.pieces(inputs)
        states += self.positions(states)
        text = x = x + self.positions(x)
        for layer in self.keyword_encoder:
            states = layer(states, padding_mask=has_keyword, training=training)
        for layer in self.text_encoder:
            text = layer(text, padding_mask=has_token, training=training)
        mean, spread = tf.split(self.posterior(tf.concat([tf.reduce_mean(text, 1), states[:, 0]], -1)), 2, -1)
        prior_mean, prior_spread = tf.split(self.prior(states[:, 0]), 2, -1)
        latent = self.from_latent(mean + tf.exp(spread / 2) * tf.random.normal(tf.shape(mean)))
        memory = tf.concat([latent[:, None], states[:, 1:]], 1)
        for layer in self.decoder:
            x = layer(x, memory, encoder_padding_mask=has_keyword, training=training)
        logits = tf.cast(self.pieces(self.norm(x), reverse=True), tf.float32)
        surprise = tf.nn.sparse_softmax_cross_entropy_with_logits(targets, logits) * tf.cast(has_token, tf.float32)
        kl = prior_spread - spread + (tf.exp(spread) + (mean - prior_mean) ** 2) / tf.exp(prior_spread) - 1
        return (tf.reduce_sum(surprise) + tf.reduce_sum(kl) / 2) / tokens.shape[0]


def padded_batches(examples: Examples, language: Language, size: int, buckets: int) -> list[tuple[np.ndarray, ...]]:
    """Equally full buckets, each padded to its own longest text and longest list of keywords."""
    lengths, rng, batches = np.minimum(examples.lengths, language.max_length), np.random.default_rng(0), []
    for bucket in np.array_split(np.argsort(lengths), buckets):
        for _ in range(max(STEPS.value // buckets, 1)):
            tokens = np.zeros((size, 1 + lengths[bucket].max()), np.int32)
            keywords = np.zeros((size, 1 + examples.keyword_counts[bucket].max(), examples.pieces.shape[1]), np.int32)
            tokens[:, 0] = keywords[:, 0, 0] = START
            for row, example in enumerate(rng.choice(bucket, size)):
                text = examples.tokens[examples.token_starts[example] :][: lengths[example]]
                tokens[row, 1 : 1 + len(text)] = np.where(text < language.vocabulary.size, text, SLOT)
                pieces = examples.pieces[examples.keyword_starts[example] :][: examples.keyword_counts[example]]
                keywords[row, 1 : 1 + len(pieces)] = pieces
            batches.append((keywords, tokens))
    return batches


def stock(
    config: TrainConfig, language: Language, examples: Examples, size: int, dtype: str, xla: bool, buckets: int
) -> Work:
    batches = padded_batches(examples, language, size, buckets)
    with precision.layers_in(dtype):
        model = StockCVAE(config, language)
        model(*map(tf.constant, batches[0]), training=False)
    optimizer = keras.optimizers.AdamW(1e-4, global_clipnorm=1.0)
    optimizer.build(model.trainable_variables)

    @tf.function(jit_compile=xla)
    def step(keywords: tf.Tensor, tokens: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            loss = model(keywords, tokens, training=True)
        optimizer.apply(tape.gradient(loss, model.trainable_variables), model.trainable_variables)
        return loss

    def work() -> int:
        losses = [step(*batch) for batch in batches]
        assert np.isfinite(losses[-1])
        return len(batches) * size

    return work


def main(_: list[str]) -> None:
    tf.get_logger().setLevel("ERROR")  # Each bucket is traced, on purpose.
    config = TrainConfig.preset(PRESET.value)
    corpus = Corpus.split(read_items(Path(DATA.value), config), config)
    language, batches = corpus.prepare(config)
    dtype = precision.resolve(config.precision)
    with precision.layers_in(dtype):
        stepper = Stepper(Apex(config, language), kl_weight_rule(config), config)
    stream = enumerate(batches.shuffled(config.seed))

    def ours() -> int:
        """Making the batches is timed too; the peer's are ready."""
        texts = 0
        for step, batch in itertools.islice(stream, STEPS.value):
            stepper.take(step, batch)
            texts += np.count_nonzero(batch.texts)
        stepper.report()
        return texts

    examples = Examples.encode(
        [align(Lesson(item), corpus.labels, config.slots) for item in corpus.training], language.vocabulary
    )
    size = round(len(examples) / batches.steps_per_epoch)
    settings = {
        f"{kind}, {'XLA' if xla else 'no XLA'}, {buckets} buckets": stock(
            config, language, examples, size, kind, xla, buckets
        )
        for kind in PRECISIONS.value or sorted({"float32", dtype})
        for xla, buckets in [*((True, int(count)) for count in BUCKETS.value), (False, int(BUCKETS.value[0]))]
    }
    compare("examples", ours, dict([best_setting("KerasHub", settings)]))


if __name__ == "__main__":
    app.run(main)
