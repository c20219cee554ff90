import csv

import keras
import keras_hub
import numpy as np
import pytest
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

SIZES = {"num_layers": 2, "hidden_dim": 32, "intermediate_dim": 48}
KINDS = {
    "gpt2": (keras_hub.models.GPT2Backbone, keras_hub.models.GPT2Tokenizer, {"num_heads": 2}),
    "llama": (
        keras_hub.models.Llama3Backbone,
        keras_hub.models.Llama3Tokenizer,
        {"num_query_heads": 4, "num_key_value_heads": 2},
    ),
}
SPECIAL = [
    "<|endoftext|>",
    "<|begin_of_text|>",
    "<|end_of_text|>",
    "<|start_header_id|>",
    "<|end_header_id|>",
    "<|eot_id|>",
]


@pytest.fixture(scope="session")
def presets(catalog, tmp_path_factory):
    """Folders of tiny backbones with random weights, and a byte-level BPE of the synthetic catalogue."""
    folder, bpe = tmp_path_factory.mktemp("presets"), Tokenizer(models.BPE())
    bpe.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    texts = [f" {row['text']} café" for row in csv.DictReader(catalog.read_text().splitlines())]
    bpe.train_from_iterator(
        texts, trainers.BpeTrainer(vocab_size=800, initial_alphabet=alphabet, special_tokens=SPECIAL)
    )
    vocabulary, merges = bpe.model.save(str(folder))
    for name, (backbone_class, tokenizer_class, heads) in KINDS.items():
        keras.utils.set_random_seed(0)
        backbone, rng = backbone_class(bpe.get_vocab_size(), **SIZES, **heads), np.random.default_rng(0)
        backbone.set_weights([weight + rng.normal(0, 0.2, weight.shape) for weight in backbone.get_weights()])
        backbone.save_to_preset(str(folder / name))
        tokenizer_class(vocabulary, merges).save_to_preset(str(folder / name))
    return {name: str(folder / name) for name in KINDS}
