"""The decoder's promises hold whatever a model's logits are, so these tests script them."""

from types import SimpleNamespace

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from apex_tf.config import DecodeSettings
from apex_tf.data.batches import ANY_ORDER, CONTEXT, Keywords
from apex_tf.data.vocabulary import END, PAD, RESERVED
from apex_tf.decoding.interface import Logits
from apex_tf.decoding.loop import Job, decode
from apex_tf.decoding.sampler import choose

SIZE, MAX_LENGTH, KEYWORDS, STEPS = 16, 12, 6, 40
WORD = RESERVED


class Scripted:
    """Plays back logits [row, step, token]."""

    slots, latent_size = True, 2
    language = SimpleNamespace(
        vocabulary=SimpleNamespace(size=SIZE, spellings=lambda: ["word"] * (SIZE - 1) + ["0"]),
        max_length=MAX_LENGTH,
        mentions_again=True,
        unwritten=sorted(set(range(RESERVED)) - {END}),
    )

    def __init__(self, script):
        self.script = script

    def start(self, keywords, brief, deviation):
        return self.script

    def step(self, state, token, position, progress):
        return Logits(state[:, position, :SIZE], state[:, position, SIZE:]), state


@tf.function(reduce_retracing=True, autograph=False)
def _decode(script, order, owner, diversity, seeds, banned):
    job = Job(Keywords(None, None, order, owner, None), None, diversity, diversity, seeds, banned)
    return decode(Scripted(script), job, DecodeSettings(no_repeat=4, repeat_penalty=2))


def run(script, orders, diversity=0.0, seeds=None, banned=PAD):
    order, owner = np.zeros((2, len(orders), KEYWORDS), np.int32)
    for row, values in enumerate(orders):
        order[row, : len(values)], owner[row, : len(values)] = values, 1
    seeds = np.array(seeds or range(len(orders)), np.int32)
    decoded = _decode(
        script.astype(np.float32),
        order,
        owner,
        np.full(len(orders), diversity, np.float32),
        seeds,
        np.full((len(orders), 1), banned, np.int32),
    )
    return [[token for token in row if token != PAD] for row in decoded.tokens.numpy()], decoded.strain.numpy().tolist()


def wanting(*tokens):
    script = np.zeros((1, STEPS, SIZE + 2 * KEYWORDS))
    for step in range(STEPS):
        script[0, step, tokens[min(step, len(tokens) - 1)]] = 9
    return script


def slot(keyword):
    return SIZE + 2 * keyword


requests = st.tuples(st.integers(0, 4), st.booleans(), st.integers(0, 2)).map(
    lambda drawn: [ANY_ORDER if drawn[1] else rank + 1 for rank in range(drawn[0])] + [CONTEXT] * drawn[2]
)


@given(
    st.lists(requests, min_size=1, max_size=4), st.integers(0, 999), st.sampled_from([0, 0.5, 2]), st.integers(0, 27)
)
def test_any_logits_give_every_keyword_in_order_without_loops_alone_or_batched(orders, seed, diversity, favourite):
    script = np.random.default_rng(seed).normal(0, 3, (len(orders), STEPS, SIZE + 2 * KEYWORDS))
    script[..., favourite] += 12
    texts, _ = run(script, orders, diversity)
    for row, (order, tokens) in enumerate(zip(orders, texts, strict=True)):
        mentioned = list(dict.fromkeys((token - SIZE) // 2 for token in tokens if token >= SIZE))
        required = [keyword for keyword in mentioned if order[keyword] != CONTEXT]
        assert (sorted(required) if ANY_ORDER in order else required) == list(range(np.count_nonzero(order)))
        assert all(token >= RESERVED for token in tokens[:-1])
        phrases = [tuple(tokens[start : start + 4]) for start in range(len(tokens) - 3)]
        assert len(set(phrases)) == len(phrases)
        assert run(script[row : row + 1], [order], diversity, [row])[0] == [tokens]


def test_a_model_that_obeys_is_left_alone():
    tokens = [WORD, slot(0) + 1, WORD + 1, slot(2), slot(1), END]
    assert run(wanting(*tokens), [[1, 2, CONTEXT]]) == ([tokens], [[0, 0]])


def test_a_model_that_would_end_early_is_held_back_and_that_is_noted():
    assert run(wanting(END, slot(0), END), [[1]]) == ([[WORD, slot(0), END]], [[0, 1]])


def test_keywords_are_forced_in_when_the_room_runs_out():
    script = wanting(WORD)
    script[..., SIZE:] = script[..., END] = -50
    [tokens], forced = run(script, [[1, 2]])
    assert (tokens[-2:], len(tokens), forced) == ([slot(0), slot(1)], MAX_LENGTH + 6, [[2, 0]])


@pytest.mark.parametrize(
    ("wanted", "kept"),
    [("aa", 1), ("000", 2), ("KK", 1), ("KaKa", 3), ("abab", 3), ("abcabc", 5), ("abcdxabcd", 8), ("abcxabc", 7)],
)
def test_a_loop_is_broken_where_it_would_close(wanted, kept):
    tokens = [WORD + "xabcd....0K".index(letter) for letter in wanted]
    [written], _ = run(wanting(*tokens, END), [[CONTEXT]])
    assert [a == b for a, b in zip(written, tokens, strict=False)] == [True] * kept + [False] * (len(tokens) - kept)


def test_a_repeated_pair_gives_way_to_a_close_second():
    a, b, c, d = range(WORD + 1, WORD + 5)
    script = wanting(a, b, c, a, b, END)
    script[0, 4, d] = 8
    assert run(script, [[CONTEXT]])[0] == [[a, b, c, a, d, END]]


def test_a_text_ends_only_when_that_is_likelier_than_all_ways_to_go_on():
    script = wanting(WORD, END)
    script[0, 1, WORD + 1 : WORD + 3] = 8.6, 8.5
    assert run(script, [[CONTEXT]])[0] == [[WORD, WORD + 1, END]]


def test_a_banned_token_gives_way_to_the_next_best():
    script = wanting(WORD, END)
    script[0, 0, WORD + 2] = 5
    assert run(script, [[CONTEXT]], banned=WORD)[0] == [[WORD + 2, END]]


def test_a_row_without_keywords_writes_nothing():
    assert run(wanting(WORD), [[]]) == ([[]], [[0, 0]])


def test_sampling_follows_the_tempered_distribution_without_its_tail():
    logits = tf.tile(tf.math.log([[1e-9, 0.6, 0.3, 0.09, 0.01]]), [1000, 1])
    tokens = choose(
        Logits(logits[:, :2], logits[:, 2:]), tf.fill([1000], 0.5), (tf.range(1000.0) + 0.5) / 1000, 0
    ).token
    squares = np.array([0, 0.6, 0.3, 0.09, 0]) ** 2
    assert np.bincount(tokens, minlength=5) / 1000 == pytest.approx(squares / squares.sum(), abs=0.002)
