"""The one inference path of a rewriter: a graph from texts and attributes to texts, and its serving signatures."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import tensorflow as tf

from apex_tf.config import TrainConfig
from apex_tf.data.sentences.batches import Sentences
from apex_tf.data.sentences.corpus import Group
from apex_tf.data.sentences.splitting import BLANK, WORD_END
from apex_tf.data.vocabulary import RESERVED
from apex_tf.models.rewriting.base import Rewriting
from apex_tf.models.rewriting.critic import of_labels
from apex_tf.serving import protocol
from apex_tf.serving.parsing import first_failure
from apex_tf.serving.protocol import Rewrite
from apex_tf.serving.rewriting.choosing import best_rewrites
from apex_tf.serving.rewriting.parsing import Parsed, SentenceParser
from apex_tf.serving.rewriting.rendering import render
from apex_tf.serving.signatures import Tensors, specs_of

_CHUNK_WORDS = 24_000  # Over all the candidates that are decoded together. This bounds a request's memory.
_SURE = math.log(0.9)  # A sentence that has the wanted labels with this probability is left as it is.
_EVEN = math.log(0.5)

_replace, _matches = tf.strings.regex_replace, tf.strings.regex_full_match


class _Done(NamedTuple):
    text: tf.Tensor  # [sentence]
    judged: tf.Tensor  # [sentence, attribute]; the critic's log probability of each wanted label
    is_read: tf.Tensor  # [sentence]; it has a word that the model knows and may change
    is_doubtful: tf.Tensor  # [sentence]; for a model that cannot copy: it had something that should stay


class RewriterGraph(tf.Module):
    def __init__(self, model: Rewriting, config: TrainConfig) -> None:
        super().__init__()
        self.weights = [weight.value for weight in model.writing_weights]  # As in a `WriterGraph`.
        self.parser = parser = SentenceParser(model.language)
        self._choices = tuple(f"{name}={value}" for name, value in model.language.attributes.choices)

        def rewrite(inputs: Tensors) -> Tensors:
            return _rewrite(model, parser, config, inputs)

        self.rewrite = tf.function(rewrite, input_signature=[specs_of(Rewrite)], autograph=False)

    def signatures(self) -> dict[str, Callable[..., Tensors]]:
        def with_score(**inputs: tf.Tensor) -> Tensors:
            return self.rewrite(inputs)

        def serving_default(**inputs: tf.Tensor) -> Tensors:
            outputs = self.rewrite(inputs)
            return {name: outputs[name] for name in ("text", "status")}

        return {
            function.__name__: tf.function(function, autograph=False).get_concrete_function(**specs_of(Rewrite))
            for function in (serving_default, with_score)
        }

    def preview(self, groups: Sequence[Group], free_order: bool) -> list[str]:
        """Validation sentences with a label that they lack, each with its rewrite from the weights as they are now."""
        requests = [
            Rewrite("".join(words).strip(), next(c for label, c in enumerate(self._choices, 1) if label not in labels))
            for (words, labels), *_ in groups
        ]
        texts = self.rewrite(protocol.as_inputs(requests))["text"].numpy()
        pairs = zip(requests, texts, strict=True)
        return [
            " ".join(line.split()) for request, text in pairs for line in (" | ".join(request), f"→ {text.decode()}")
        ]


def _rewrite(model: Rewriting, parser: SentenceParser, config: TrainConfig, inputs: Tensors) -> Tensors:
    parsed = parser(inputs["text"], inputs["attributes"])
    rows, plain = tf.size(parsed.problem), _replace(parsed.sentences, WORD_END, "")
    lengths = tf.strings.length(parsed.sentences) - tf.strings.length(plain)
    has_words = _matches(plain, r"(?s:.*\p{L}.*)") & ~_matches(plain, f"(?i){BLANK}*(?:n/a|nan|null|none|tbd)")
    is_long = has_words & (lengths > protocol.MAX_SENTENCE_WORDS)
    done = _all_sentences(model, parser, config, parsed, plain, tf.where(has_words & ~is_long, lengths, 0))

    def any_in_row(flags: tf.Tensor) -> tf.Tensor:
        return tf.math.unsorted_segment_sum(tf.cast(flags, tf.int32), parsed.row, rows) > 0

    text = tf.strings.unsorted_segment_join(parsed.around[0] + done.text + parsed.around[1], parsed.row, rows)
    names = list(model.language.attributes.values)
    is_missed = any_in_row(done.judged < _EVEN)
    missed, drifted = (
        _replace(tf.strings.reduce_join(tf.where(is_missed & flags, [f", {name}" for name in names], ""), 1), "^, ", "")
        for flags in (parsed.wanted > 0, parsed.wanted == 0)
    )
    is_same = text == inputs["text"]
    status = first_failure(
        [
            (any_in_row(is_long), protocol.LONG_SENTENCE),
            (~any_in_row(done.is_read), protocol.NO_WORDS),
            (is_same & (missed == ""), protocol.ALREADY),
            (any_in_row(done.is_doubtful), protocol.DOUBTFUL if model.slots else protocol.NAMES_LOST),
        ],
        otherwise=protocol.OK,
    )
    for listed, remark in ((drifted, protocol.DRIFTED), (missed, protocol.NOT_CHANGED)):
        check = tf.strings.join([protocol.CHECK, listed, remark])
        both = tf.strings.join([check, _replace(status, f"^{protocol.CHECK}", "")], "; ")
        status = tf.where(listed == "", status, tf.where(status == protocol.OK, check, both))
    status = tf.where(parsed.problem == "", status, tf.strings.join([protocol.ERROR, parsed.problem]))
    score = tf.math.unsorted_segment_sum(tf.reduce_sum(done.judged, 1), parsed.row, rows)
    return {"text": text, "status": status, "score": score}


def _all_sentences(
    model: Rewriting, parser: SentenceParser, config: TrainConfig, parsed: Parsed, plain: tf.Tensor, lengths: tf.Tensor
) -> _Done:
    """Those with a length, in chunks of like length. The others stay `plain`."""
    order, total = tf.argsort(lengths, direction="DESCENDING"), tf.reduce_sum(tf.cast(lengths > 0, tf.int32))
    wanted = tf.gather(parsed.wanted, parsed.row)

    def chunk(start: tf.Tensor, done: _Done) -> tuple[tf.Tensor, _Done]:
        count = tf.maximum(_CHUNK_WORDS // (config.candidates * (lengths[order[start]] + 1)), 1)
        chosen = order[start : tf.minimum(start + count, total)]
        new = _sentences(model, parser, config, tf.gather(parsed.sentences, chosen), tf.gather(wanted, chosen))
        return start + count, _updated(done, chosen, new)

    nothing = _Done(plain, tf.zeros_like(wanted, tf.float32), *[tf.zeros_like(lengths, tf.bool)] * 2)
    return tf.while_loop(lambda start, _: start < total, chunk, (tf.constant(0), nothing), parallel_iterations=1)[1]


def _sentences(
    model: Rewriting, parser: SentenceParser, config: TrainConfig, sentences: tf.Tensor, wanted: tf.Tensor
) -> _Done:
    """An attribute that is not set keeps the value that the critic finds."""
    source = parser.source(sentences)
    judged = model.critic.judge(source.ids)
    had = model.critic.completed(Sentences(source.ids, tf.zeros_like(wanted)))
    labels = tf.where(wanted > 0, wanted, had)
    is_read = tf.reduce_any((source.ids >= RESERVED) & ~source.stays & ~source.is_mark, 1)
    judged = tf.where(is_read[:, None], of_labels(judged, labels), 0.0)
    done = _Done(_replace(sentences, WORD_END, ""), judged, is_read, tf.zeros_like(is_read))
    # A model with one candidate is taken as it is, so the critic has no say in its text.
    is_raw = config.candidates == 1
    chosen = tf.where(is_read & (tf.reduce_any((wanted > 0) & (judged < _SURE), 1) | is_raw))[:, 0]

    def changed() -> _Done:
        own, own_had, own_labels, old = tf.nest.map_structure(
            lambda each: tf.gather(each, chosen), (source, had, labels, done)
        )
        best, is_whole, is_doubtful = best_rewrites(model, own, own_had, own_labels, config)
        is_doubtful = is_doubtful if model.slots else tf.reduce_any(own.stays, 1)
        new = _Done(render(best, own, model.language.vocabulary), best.judged, old.is_read, is_doubtful)
        # A rewrite that makes sure of no label is only damage.
        helps = tf.where(
            (is_whole & tf.reduce_any((best.judged >= _EVEN) & (best.judged > old.judged) & (old.judged < _SURE), 1))
            | is_raw
        )[:, 0]
        return _updated(done, tf.gather(chosen, helps), _Done(*(tf.gather(field, helps) for field in new)))

    return tf.cond(tf.size(chosen) > 0, changed, lambda: done)


def _updated(done: _Done, chosen: tf.Tensor, new: _Done) -> _Done:
    return _Done(
        *(tf.tensor_scatter_nd_update(old, chosen[:, None], part) for old, part in zip(done, new, strict=True))
    )
