"""The one inference path: a graph from request strings to texts, and its serving signatures."""

from collections.abc import Callable, Sequence

import keras
import tensorflow as tf

from apex_tf.config import RepeatSettings
from apex_tf.data.items import Item
from apex_tf.data.vocabulary import END
from apex_tf.decoding.interface import Decoder
from apex_tf.decoding.loop import decode
from apex_tf.decoding.rules import Strain
from apex_tf.layers import randomness
from apex_tf.serving import protocol
from apex_tf.serving.parsing import Parsed, RequestParser, first_failure
from apex_tf.serving.protocol import Request
from apex_tf.serving.rendering import render

Tensors = dict[str, tf.Tensor]

_SPECS = {name: tf.TensorSpec([None], tf.as_dtype(dtype), name) for name, dtype in protocol.DTYPES.items()}


class WriterGraph(tf.Module):
    def __init__(
        self, decoder: Decoder, weights: Sequence[keras.Variable], repeats: RepeatSettings, knows_free_order: bool
    ) -> None:
        super().__init__()
        # The module holds the backing variables. Holding the Keras model would break loading as a bare graph.
        self.weights = [weight.value for weight in weights]
        self.parser = parser = RequestParser(decoder.language)

        def write(inputs: Tensors) -> Tensors:
            return _write(decoder, parser, repeats, knows_free_order, inputs)

        self.write = tf.function(write, input_signature=[_SPECS], autograph=False)

    def signatures(self) -> dict[str, Callable[..., Tensors]]:
        def with_score(**inputs: tf.Tensor) -> Tensors:
            return self.write(inputs)

        def with_options(**inputs: tf.Tensor) -> Tensors:
            outputs = self.write(inputs)
            return {name: outputs[name] for name in ("text", "status")}

        def serving_default(keywords: tf.Tensor) -> Tensors:
            defaults = {
                name: tf.fill(tf.shape(keywords), tf.constant(value, _SPECS[name].dtype))
                for name, value in Request._field_defaults.items()
            }
            return with_options(keywords=keywords, **defaults)

        specs = {serving_default: {"keywords": _SPECS["keywords"]}, with_options: _SPECS, with_score: _SPECS}
        return {
            function.__name__: tf.function(function, autograph=False).get_concrete_function(**inputs)
            for function, inputs in specs.items()
        }

    def preview(self, items: Sequence[Item]) -> list[str]:
        """Each item's request, then its text from the weights as they are now."""
        texts = self.write(protocol.as_inputs([Request.of(item, free_order=True) for item in items]))["text"].numpy()
        requests = (" | ".join(item.keywords + item.context) for item in items)
        return [line for request, text in zip(requests, texts, strict=True) for line in (request, f"→ {text.decode()}")]


def _write(
    decoder: Decoder, parser: RequestParser, repeats: RepeatSettings, knows_free_order: bool, inputs: Tensors
) -> Tensors:
    diversity = inputs["diversity"]
    in_range = (diversity >= 0) & (diversity <= protocol.MAX_DIVERSITY)
    unsupported = (inputs["avoid"] != "") | (inputs["max_chars"] != 0)
    unsupported |= (inputs["style"] != "") & (inputs["style"] != "description")
    # The given order is as good a free order as any, for a model that never learnt to choose one.
    parsed = parser(
        inputs["keywords"],
        inputs["context"],
        inputs["free_order"] & knows_free_order,
        checks=[
            (~in_range, f"a diversity outside 0 to {protocol.MAX_DIVERSITY:g}"),
            (unsupported, "this model does not support avoid, max_chars or style"),
        ],
    )
    decoded = decode(
        decoder, parsed.keywords, tf.where(in_range, diversity, 0.0), _seeds(parsed, inputs["seed"]), repeats
    )
    strain = Strain(*tf.unstack(decoded.strain > 0, axis=1))
    status = first_failure(
        [
            (strain.forced, protocol.FORCED),
            (~tf.reduce_any(decoded.tokens == END, 1), protocol.CUT),
            (strain.held, protocol.HELD),
        ],
        otherwise=protocol.OK if decoder.slots else protocol.UNCHECKED,
    )
    return {
        "text": render(decoded.tokens, parsed.values, decoder.language.vocabulary),
        "status": tf.where(parsed.problem == "", status, tf.strings.join([protocol.ERROR, parsed.problem])),
        "score": decoded.log_probability,
    }


def _seeds(parsed: Parsed, seed: tf.Tensor) -> tf.Tensor:
    """Mixes in the request, or every product written with one seed would take the same turns."""
    request = tf.strings.to_hash_bucket_fast(tf.strings.reduce_join(parsed.values, 1), 2**32)
    return randomness.derive(randomness.derive(request, tf.bitwise.right_shift(seed, 32)), seed)
