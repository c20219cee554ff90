"""The one inference path: a graph from request strings to texts, and its serving signatures."""

from collections.abc import Callable, Sequence

import keras
import tensorflow as tf

from apex_tf.config import DESCRIPTION, REASON, TrainConfig, WriteSettings
from apex_tf.data.batches import Brief
from apex_tf.data.items import Item
from apex_tf.decoding.guards import FactGuard
from apex_tf.decoding.interface import WritingDecoder
from apex_tf.decoding.loop import Job
from apex_tf.layers import randomness
from apex_tf.serving import protocol
from apex_tf.serving.attempts import Wanted, write_checked
from apex_tf.serving.parsing import Parsed, RequestParser
from apex_tf.serving.protocol import Request

Tensors = dict[str, tf.Tensor]


def specs_of(kind: type[protocol.AnyRequest]) -> dict[str, tf.TensorSpec]:
    return {name: tf.TensorSpec([None], tf.as_dtype(dtype), name) for name, dtype in protocol.dtypes_of(kind).items()}


_SPECS = specs_of(Request)
_FOR_RESEARCH = {"guards", "temperature"}


class WriterGraph(tf.Module):
    def __init__(self, decoder: WritingDecoder, weights: Sequence[keras.Variable], config: TrainConfig) -> None:
        super().__init__()
        # The module holds the backing variables. Holding the Keras model would break loading as a bare graph.
        self.weights = [weight.value for weight in weights]
        self.parser = parser = RequestParser(decoder.language)
        self.guard = guard = FactGuard(decoder.language.facts)

        def write(inputs: Tensors) -> Tensors:
            return _write(decoder, parser, guard, config, inputs)

        self.write = tf.function(write, input_signature=[_SPECS], autograph=False)

    def signatures(self) -> dict[str, Callable[..., Tensors]]:
        def with_score(**inputs: tf.Tensor) -> Tensors:
            rows = tf.shape(inputs["keywords"])
            defaults = Request._field_defaults.items()
            unset = {name: tf.fill(rows, tf.constant(value, _SPECS[name].dtype)) for name, value in defaults}
            return self.write(unset | inputs)

        def with_options(**inputs: tf.Tensor) -> Tensors:
            outputs = with_score(**inputs)
            return {name: outputs[name] for name in ("text", "status")}

        def serving_default(**inputs: tf.Tensor) -> Tensors:
            return with_options(**inputs)

        names = {serving_default: ["keywords"], with_options: _SPECS.keys() - _FOR_RESEARCH, with_score: _SPECS}
        return {
            function.__name__: tf.function(function, autograph=False).get_concrete_function(
                **{name: spec for name, spec in _SPECS.items() if name in inputs}
            )
            for function, inputs in names.items()
        }

    def preview(self, items: Sequence[Item], free_order: bool) -> list[str]:
        """Validation items' requests, each with its text from the weights as they are now."""
        inputs = protocol.as_inputs([Request.of(item, WriteSettings(), free_order) for item in items])
        texts = self.write(inputs)["text"].numpy()
        requests = (" | ".join(item.keywords + item.context) for item in items)
        return [line for request, text in zip(requests, texts, strict=True) for line in (request, f"→ {text.decode()}")]


def _write(
    decoder: WritingDecoder, parser: RequestParser, guard: FactGuard, config: TrainConfig, inputs: Tensors
) -> Tensors:
    diversity, style = inputs["diversity"], inputs["style"]
    temperature = tf.where(inputs["temperature"] < 0, diversity, inputs["temperature"])
    in_range = (diversity >= 0) & (diversity <= protocol.MAX_DIVERSITY)
    is_temperate = temperature <= protocol.MAX_DIVERSITY
    max_chars = tf.cast(tf.clip_by_value(inputs["max_chars"], -1, 2**24), tf.int32)
    # The given order is as good a free order as any, for a model that never learnt to choose one.
    parsed = parser(
        inputs["keywords"],
        inputs["context"],
        inputs["avoid"],
        inputs["free_order"] & (config.free_order_rate > 0),
        checks=[
            (~in_range, f"a diversity outside 0 to {protocol.MAX_DIVERSITY:g}"),
            (~is_temperate, f"a temperature that is no number up to {protocol.MAX_DIVERSITY:g}"),
            (max_chars < 0, "a max_chars below 0"),
            (
                (style != "") & (style != DESCRIPTION) & (style != REASON),
                f"a style other than {DESCRIPTION} or {REASON}",
            ),
        ],
    )
    brief = Brief(tf.cast(style == REASON, tf.int32)[:, None], max_chars[:, None])
    nothing = tf.zeros([tf.size(style), 0], tf.int32)
    diversity, temperature = (tf.where(in_range & is_temperate, each, 0.0) for each in (diversity, temperature))
    job = Job(parsed.keywords, brief, diversity, temperature, _seeds(parsed, inputs["seed"]), nothing)
    wanted = Wanted(job, parsed.values, parsed.spaced, parsed.avoided, max_chars, inputs["guards"] & config.guards)
    text, status, score = write_checked(decoder, guard, config, wanted)
    both = tf.strings.join([status, protocol.UNFAMILIAR.partition(" ")[2]], "; ")
    flagged = tf.where(status == protocol.OK, protocol.UNFAMILIAR, both)
    status = tf.where((text != "") & parsed.is_unfamiliar, flagged, status)
    status = tf.where(parsed.problem == "", status, tf.strings.join([protocol.ERROR, parsed.problem]))
    return {"text": text, "status": status, "score": score}


def _seeds(parsed: Parsed, seed: tf.Tensor) -> tf.Tensor:
    """Mixes in the request, or every product written with one seed would take the same turns."""
    request = tf.strings.to_hash_bucket_fast(tf.strings.reduce_join(parsed.values, 1), 2**32)
    return randomness.derive(randomness.derive(request, tf.bitwise.right_shift(seed, 32)), seed)
