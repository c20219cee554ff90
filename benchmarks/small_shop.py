"""The `pretrained` preset beside what a small shop could use instead: fluency, faithfulness and speed."""

import json
import math
import random
from functools import partial
from pathlib import Path

from apex_tf import Item, Writer  # isort: skip (quiets TensorFlow)

import keras
import keras_hub
import numpy as np
import tensorflow as tf
from absl import app, flags
from timing import best_setting, compare

from apex_tf.data.claims.facts import VALUE, Facts
from apex_tf.data.claims.lexicon import COLOR, MATERIAL, NUMBER
from apex_tf.data.items import value_of
from apex_tf.data.labels import Labels
from apex_tf.data.reading import read_items
from apex_tf.evaluation.metrics import distinct_ngrams
from apex_tf.evaluation.order import order_accuracy
from apex_tf.folder import ModelFolder

DATA = flags.DEFINE_string("data", None, "The held-out items.", required=True)
MODELS = flags.DEFINE_list("models", None, "Models of one training file; first, the pretrained one.", required=True)
OUT = flags.DEFINE_string("out", None, "A JSON file for the texts. Those in it are used again.", required=True)
PROMPTED = flags.DEFINE_string("prompted", "hf://HuggingFaceTB/SmolLM2-135M-Instruct", "The model that is prompted.")
JUDGE = flags.DEFINE_string("judge", "hf://HuggingFaceTB/SmolLM2-360M", "The model that gives the perplexity.")
PARTS = flags.DEFINE_list("parts", "quality,speed", "What to measure.")

EXAMPLES, NEW_TOKENS = 2, 130


def values(entries: tuple[str, ...]) -> list[str]:
    return list(map(value_of, entries))


def asking(item: Item) -> str:
    return (
        "Write a product description with these keywords, exactly and in this order: "
        f"{'; '.join(values(item.keywords))}. "
        f"You may also mention: {'; '.join(values(item.context))}. State no other facts."
    )


def generated(
    model: keras.Model, prompts: list[list[int]], new: int, stop: list[int] | None, rows: int
) -> list[list[int]]:
    """In batches of `rows`, all of one width, so that XLA compiles once."""
    ids = keras.utils.pad_sequences(prompts, max(map(len, prompts)) + new, padding="post")
    lengths = np.array(list(map(len, prompts)))
    mask, texts = np.arange(ids.shape[1]) < lengths[:, None], {}
    for batch in np.array_split(lengths.argsort(kind="stable"), math.ceil(len(prompts) / rows)):
        out = model.generate({"token_ids": ids[batch], "padding_mask": mask[batch]}, stop_token_ids=stop)
        for number, row, own in zip(batch, out["token_ids"], out["padding_mask"], strict=True):
            texts[number] = row[own][lengths[number] :][:new].tolist()
    return [texts[number] for number in range(len(prompts))]


def causal_model(preset: str) -> keras.Model:
    model = keras_hub.models.CausalLM.from_preset(preset, preprocessor=None)
    model.compile(sampler="greedy")
    return model


def prompted(items: list[Item], training: list[Item], labels: Labels) -> list[str]:
    """A chat whose earlier turns are examples: short training texts, each asked for by its own keywords."""
    tokenizer, model = keras_hub.tokenizers.Tokenizer.from_preset(PROMPTED.value), causal_model(PROMPTED.value)
    opening, closing = (tokenizer.token_to_id(f"<|im_{name}|>") for name in ("start", "end"))

    def turn(role: str, text: str) -> list[int]:
        return [opening, *tokens(tokenizer, f"{role}\n{text}"), *([closing, *tokens(tokenizer, "\n")] if text else [])]

    mentioned = (Item(item.keywords, item.context[:4], item.text) for item in map(labels.as_its_text_has_it, training))
    fitting = [item for item in mentioned if len(item.text) < 350 and len(item.keywords) == 4]
    shown = [
        n
        for item in random.Random(0).sample(fitting, EXAMPLES)
        for n in turn("user", asking(item)) + turn("assistant", item.text)
    ]
    prompts = [shown + turn("user", asking(item)) + turn("assistant", "") for item in items]
    return [
        tokenizer.detokenize([n for n in own if n != closing]).strip()
        for own in generated(model, prompts, NEW_TOKENS, [closing], rows=4)
    ]


def tokens(tokenizer: keras_hub.tokenizers.Tokenizer, text: str) -> list[int]:
    return np.asarray(tokenizer(text)).tolist()


def perplexities(systems: dict[str, list[str]]) -> dict[str, float]:
    tokenizer, judge = (
        keras_hub.tokenizers.Tokenizer.from_preset(JUDGE.value),
        keras_hub.models.Backbone.from_preset(JUDGE.value, dtype="float32"),
    )

    @tf.function(input_signature=[tf.TensorSpec([None, None], tf.int32), tf.TensorSpec([None, None], tf.bool)])
    def surprise(ids: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        states = judge({"token_ids": ids, "padding_mask": tf.cast(mask, tf.int32)})
        logits = judge.token_embedding(states[:, :-1][mask[:, 1:]], reverse=True)
        return tf.reduce_sum(tf.nn.sparse_softmax_cross_entropy_with_logits(ids[:, 1:][mask[:, 1:]], logits))

    def perplexity(texts: list[str]) -> float:
        rows, total = (
            sorted(([tokenizer.start_token_id, *tokens(tokenizer, text)] for text in texts if text), key=len),
            0.0,
        )
        for start in range(0, len(rows), 6):
            ids = keras.utils.pad_sequences(rows[start : start + 6], padding="post", value=-1)
            total += float(surprise(np.maximum(ids, 0), ids >= 0))
        return math.exp(total / sum(len(row) - 1 for row in rows))

    return {name: perplexity(texts) for name, texts in systems.items()}


def quality(folder: ModelFolder, items: list[Item]) -> None:
    out, facts = Path(OUT.value), folder.language().facts
    listed = Facts(facts.values)  # Also features, care, origin and certificates, but no word that no list has.
    systems = json.loads(out.read_text()) if out.exists() else {}
    for name in (name for name in (*MODELS.value, "prompted") if name not in systems):
        if name == "prompted":
            systems[name] = prompted(
                items, read_items(Path(folder.config().data), folder.config()).items, folder.labels()
            )
        else:
            systems[name] = [result.text for result in Writer.load(name).write_many(items)]
        out.write_text(json.dumps(systems, indent=1))
    systems["the shop's"] = [item.text for item in items]
    bare = [", ".join(values(item.keywords + item.context)) for item in items]
    print("Dis-2 of the bare requests: {:,}, {:.2f}".format(*distinct_ngrams(bare, 2)))
    print(
        "| texts | written | words | perplexity | Dis-2: count, share | all keywords | in order | a value | any fact |"
    )
    for name, perplexity in perplexities(systems).items():
        pairs = [(text, item) for text, item in zip(systems[name], items, strict=True) if text]
        shares = np.mean(
            [
                [
                    all(order_accuracy([text], [[value]]) for value in values(item.keywords)),
                    order_accuracy([text], [values(item.keywords)]),
                    bool(facts.unsupported(text, item.keywords + item.context, (NUMBER, COLOR, MATERIAL, VALUE))),
                    bool(listed.unsupported(text, item.keywords + item.context)),
                ]
                for text, item in pairs
            ],
            0,
        )
        count, share = distinct_ngrams([text for text, _ in pairs], 2)
        figures = [
            len(pairs),
            f"{np.mean([len(text.split()) for text, _ in pairs]):.0f}",
            f"{perplexity:.1f}",
            f"{count:,}, {share:.2f}",
        ]
        print("", name, *figures, *(f"{each:.0%}" for each in shares), "", sep=" | ", flush=True)


def speed(folder: ModelFolder, items: list[Item]) -> None:
    """The peer reads just the request's values, and writes as many tokens as our texts have on average."""
    preset, writer = folder.config().pretrained, Writer.load(folder.path)
    tokenizer, model = keras_hub.tokenizers.Tokenizer.from_preset(preset), causal_model(preset)
    new = round(np.mean([len(tokens(tokenizer, result.text)) for result in writer.write_many(items) if result.text]))
    prompts = [tokens(tokenizer, ", ".join(values(item.keywords + item.context))) for item in items]
    prompts = [(prompt * 9)[: round(np.mean(list(map(len, prompts))))] for prompt in prompts]  # So no row waits.
    print(f"{len(prompts[0])} tokens of request, and {new} of text.")

    def peer(xla: bool, rows: int) -> int:
        if model.jit_compile != xla:
            model.compile(sampler="greedy", jit_compile=xla)
        return len(tokenizer.detokenize(generated(model, prompts, new, None, rows)))

    tried = [(False, 60), (True, 20), (True, 60)]
    settings = {f"{'XLA' if xla else 'no XLA'}, {rows} rows": partial(peer, xla, rows) for xla, rows in tried}
    best = best_setting("KerasHub's generate", settings)
    best[1]()
    compare("texts", lambda: len(list(writer.write_many(items))), dict([best]), rounds=3)


def main(_: list[str]) -> None:
    folder = ModelFolder.open(MODELS.value[0])
    items = folder.labels().requests(read_items(Path(DATA.value), folder.config()))
    for part in PARTS.value:
        {"quality": quality, "speed": speed}[part](folder, items)


if __name__ == "__main__":
    app.run(main)
