import keras_hub
import numpy as np
import pytest
import tensorflow as tf

from apex_tf import UserError
from apex_tf.data.vocabulary import UNKNOWN, Vocabulary
from apex_tf.layers.attention import mask_bias
from apex_tf.models.pretrained.backbone import Backbone, Placed, Prefix
from apex_tf.models.pretrained.presets import arrays_of, pieces_of

TEXT = " This linen shirt, from a shop, has 2 pockets."


@pytest.mark.parametrize("kind", ["gpt2", "llama"])
def test_an_untrained_backbone_splits_and_reads_a_text_as_keras_hub_does(presets, kind):
    preset = presets[kind]
    vocabulary = Vocabulary.borrowed(pieces_of(preset), [TEXT], [])
    arrays, [ids] = arrays_of(preset, vocabulary), vocabulary.encode([TEXT])
    tokenizer, stock = keras_hub.tokenizers.Tokenizer.from_preset(preset), keras_hub.models.Backbone.from_preset(preset)
    theirs = np.array(tokenizer(TEXT))
    assert [vocabulary.spellings()[piece] for piece in ids] == [tokenizer.detokenize([int(each)]) for each in theirs]

    backbone, time = Backbone(arrays, rank=2), tf.range(len(ids))
    nothing = Prefix((), tf.zeros([1, 1, len(ids), 0]), None, None, None)
    ours = backbone.whole(Placed(arrays["inputs"][ids], time), mask_bias(time[:, None] >= time)[None], nothing)
    expected = stock({"token_ids": theirs[None], "padding_mask": np.ones_like(theirs)[None]})[0]
    np.testing.assert_allclose(backbone.output(ours), expected, atol=0.02)


def test_a_borrowed_vocabulary_writes_few_pieces_and_reads_them_all(presets):
    vocabulary = Vocabulary.borrowed(pieces_of(presets["gpt2"]), [" it's a shirt"], [" with", " nosuchword"])
    assert {" shirt", " with"} <= set(vocabulary.spellings())
    assert vocabulary.size < 15
    straight, curly, other, chinese = vocabulary.encode([" it's", " it’s", " jacket", "裤"])
    assert straight == curly
    assert min(other) >= vocabulary.size
    assert chinese == [UNKNOWN]


def test_a_preset_that_cannot_be_had_is_named_with_the_way_out(tmp_path):
    with pytest.raises(UserError, match=rf"{tmp_path} could not be fetched or read \(.+--pretrained=FOLDER"):
        pieces_of(str(tmp_path))
