import contextlib

import numpy as np
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from tensorflow.core.framework.tensor_pb2 import TensorProto

from apex_tf.serving.tensors import DATA_TYPES, read_column, write_column

STRINGS = st.lists(st.binary(max_size=3) | st.just(b"a" * 300), min_size=1, max_size=5)
COLUMNS = st.one_of(
    STRINGS.map(lambda values: np.array(values, object)),
    st.lists(st.booleans()).map(lambda values: np.array(values, bool)),
    st.lists(st.integers(-(2**63), 2**63 - 1)).map(lambda values: np.array(values, np.int64)),
    st.lists(st.floats(width=32)).map(lambda values: np.array(values, np.float32)),
)


def as_tensorflow_reads(tensor):
    return tf.io.parse_tensor(tensor.SerializeToString(), tf.as_dtype(tensor.dtype)).numpy()


@given(COLUMNS)
def test_tensorflow_and_we_read_what_the_other_writes(column):
    write_column(ours := TensorProto(), column)
    np.testing.assert_array_equal(as_tensorflow_reads(ours), column)
    packed = TensorProto.FromString(tf.io.serialize_tensor(column).numpy())
    for theirs in (tf.make_tensor_proto(column), packed):
        np.testing.assert_array_equal(read_column(theirs), column, strict=True)


@given(COLUMNS, st.integers(1, 3))
def test_missing_values_are_filled_in_as_tensorflow_does(column, missing):
    write_column(tensor := TensorProto(), column)
    tensor.tensor_shape.dim[0].size += missing
    np.testing.assert_array_equal(read_column(tensor), as_tensorflow_reads(tensor))


@given(st.sampled_from(sorted(DATA_TYPES)), st.integers(0, 3), st.binary(max_size=12))
def test_any_content_gives_the_stated_rows_or_a_value_error(dtype, rows, content):
    tensor = TensorProto(dtype=dtype, tensor_shape={"dim": [{"size": rows}]}, tensor_content=content)
    with contextlib.suppress(ValueError):
        assert read_column(tensor).shape == (rows,)
