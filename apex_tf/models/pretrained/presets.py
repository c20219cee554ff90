"""A KerasHub preset as plain arrays, in the one layout that `Backbone` runs."""

import contextlib
import functools
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import keras_hub
import numpy as np
from keras_hub.src.tokenizers.byte_pair_tokenizer import bytes_to_unicode

from apex_tf.data.arrays import Arrays
from apex_tf.data.vocabulary import END, PAD, START, Vocabulary
from apex_tf.errors import UserError

log = logging.getLogger(__name__)

_POSITIONS = 1_280  # More than the longest text has. A later position would share the last one's.
_KINDS = (keras_hub.models.GPT2Backbone, keras_hub.models.LlamaBackbone)


def pieces_of(preset: str) -> dict[str, int]:
    """Those that are whole characters, each with the rank of the merge that makes it."""
    return {text: rank for text, (_, rank) in _pieces(preset).items() if text.isprintable()}


def arrays_of(preset: str, vocabulary: Vocabulary) -> Arrays:
    """The tables have a row for each of `vocabulary`'s pieces. Each norm's weights are folded into the next product."""
    with _loading(preset):
        backbone = keras_hub.models.Backbone.from_preset(_located(preset), dtype="float32")
    if not isinstance(backbone, _KINDS):
        raise UserError(f"--pretrained={preset} is a {type(backbone).__name__}. Give one of the GPT-2 or Llama kind.")
    pieces, embedding = _pieces(preset), backbone.token_embedding
    spellings = vocabulary.spellings(written_only=False)
    # A text follows a colon, and ends with its line.
    spellings[START], spellings[END] = ":", "\n"
    rows = [pieces.get(text, pieces[" "])[0] for text in spellings]
    inputs = embedding.embeddings.numpy()
    arrays = {"inputs": inputs[rows], "opening": inputs[_tokenizer(preset).start_token_id]}
    arrays["inputs"][PAD] = 0
    if not embedding.tie_weights:
        arrays["outputs"] = embedding.reverse_embeddings.numpy().T[rows]
    arrays |= (_gpt2 if isinstance(backbone, _KINDS[0]) else _llama)(backbone)
    return {
        name: each.astype(np.float16) if each.ndim > 1 and "turns" not in name else each
        for name, each in arrays.items()
    }


def _gpt2(backbone: Any) -> Arrays:
    arrays = {
        "heads": np.array([backbone.num_heads] * 2),
        "epsilon": np.array(backbone.layer_norm.epsilon),
        "positions": backbone.position_embedding.position_embeddings.numpy(),
        "scale": backbone.layer_norm.gamma.numpy(),
        "offset": backbone.layer_norm.beta.numpy(),
    }
    for index, layer in enumerate(backbone.transformer_layers):
        attention, first, second = (
            layer._self_attention_layer,
            layer._self_attention_layer_norm,
            layer._feedforward_layer_norm,
        )
        reading = [attention.query_dense, attention.key_dense, attention.value_dense]
        arrays |= _product(f"{index}/attend", reading, first.gamma, first.beta)
        arrays |= _product(f"{index}/mix", [attention.output_dense])
        arrays |= _product(f"{index}/expand", [layer._feedforward_intermediate_dense], second.gamma, second.beta)
        arrays |= _product(f"{index}/contract", [layer._feedforward_output_dense])
    return arrays


def _llama(backbone: Any) -> Arrays:
    half = backbone.hidden_dim // backbone.num_query_heads // 2
    rotary = backbone.transformer_layers[0]._self_attention_layer.rotary_embedding_layer
    arrays = {
        "heads": np.array([backbone.num_query_heads, backbone.num_key_value_heads]),
        "epsilon": np.array(backbone.layer_norm_epsilon),
        # A vector of ones and then zeros comes back as each position's cosines and sines.
        "turns": rotary(np.tile(np.repeat([1.0, 0.0], half), [1, _POSITIONS, 1])).numpy()[0],
        "scale": backbone.layer_norm.scale.numpy(),
    }
    for index, layer in enumerate(backbone.transformer_layers):
        attention = layer._self_attention_layer
        reading = [attention._query_dense, attention._key_dense, attention._value_dense]
        gated = [layer._feedforward_gate_dense, layer._feedforward_intermediate_dense]
        arrays |= _product(f"{index}/attend", reading, layer._self_attention_layernorm.scale)
        arrays |= _product(f"{index}/mix", [attention._output_dense])
        arrays |= _product(f"{index}/expand", gated, layer._feedforward_layernorm.scale)
        arrays |= _product(f"{index}/contract", [layer._feedforward_output_dense])
    return arrays


def _product(name: str, layers: list[Any], scale: Any = None, offset: Any = None) -> Arrays:
    """Layers that read the same input, side by side. Those after a norm read the model's width; the rest write it."""
    kernels = [layer.kernel.numpy() for layer in layers]
    kernel = np.hstack([own.reshape([-1, own.shape[-1]] if scale is None else [len(own), -1]) for own in kernels])
    arrays = {f"{name}/kernel": kernel if scale is None else scale.numpy()[:, None] * kernel}
    if layers[0].bias is not None:
        bias = np.hstack([layer.bias.numpy().ravel() for layer in layers])
        arrays[f"{name}/bias"] = bias if offset is None else bias + offset.numpy() @ kernel
    return arrays


@functools.cache
def _tokenizer(preset: str) -> Any:
    log.info("Loading %s.", preset)
    with _loading(preset):
        tokenizer = keras_hub.tokenizers.Tokenizer.from_preset(_located(preset))
    if not isinstance(tokenizer, keras_hub.tokenizers.BytePairTokenizer) or not hasattr(tokenizer, "start_token_id"):
        raise UserError(
            f"--pretrained={preset} has a {type(tokenizer).__name__}. Give a model of the GPT-2 or Llama 3 kind."
        )
    return tokenizer


@functools.cache
def _pieces(preset: str) -> dict[str, tuple[int, int]]:
    """Each piece's id and rank, by its text. The preset spells a piece's bytes as printable stand-ins."""
    tokenizer = _tokenizer(preset)
    byte_of = {stand_in: int.from_bytes(byte) for byte, stand_in in zip(*bytes_to_unicode(), strict=True)}
    ids, pieces = tokenizer.vocabulary, dict[str, tuple[int, int]]()
    for rank, token in enumerate([*byte_of, *(merge.replace(" ", "") for merge in tokenizer.merges)]):
        if token in ids:
            with contextlib.suppress(UnicodeDecodeError, KeyError):
                pieces.setdefault(bytes(byte_of[each] for each in token).decode(), (ids[token], rank))
    return pieces


def _located(preset: str) -> str:
    return preset if "://" in preset else str(Path(preset).expanduser())


@contextlib.contextmanager
def _loading(preset: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each hub's client has its own.
        cause = str(error).strip().partition("\n")[0].partition(". ")[0][:300].rstrip(":.")
        if "://" in preset and "has no config.json" in cause:  # KerasHub's words for any download that fails.
            cause = "there is no network, or no such model"
        elif "Unknown preset" in cause:
            cause = "it is no folder here, and no KerasHub preset"
        raise UserError(
            f"--pretrained={preset} could not be fetched or read ({cause}). Check the name and the network, or "
            "download it elsewhere (`hf download NAME --local-dir FOLDER`) and give --pretrained=FOLDER."
        ) from None
