"""Requests that make a server prepare a signature before its first real request."""

from collections.abc import Mapping

import numpy as np

from apex_tf.serving.protocol import Request, as_inputs
from apex_tf.serving.tensors import DATA_TYPES, STRING, Columns

_REQUESTS = [Request("one | two"), Request("three", diversity=0.5)]


def warmup_inputs(dtypes: Mapping[str, int]) -> Columns:
    """`dtypes` has each input's `tensorflow.DataType`. An input that no `Request` has gets a word, or zero."""
    known = as_inputs(_REQUESTS)
    return {
        name: known.get(name, np.full(len(_REQUESTS), b"one" if dtype == STRING.number else 0, DATA_TYPES[dtype].numpy))
        for name, dtype in dtypes.items()
    }
