"""Columns of values as `TensorProto`s, and back. Works on any message with those fields, without TensorFlow."""

import itertools
from typing import Any, NamedTuple

import numpy as np

Columns = dict[str, np.ndarray]  # Each is [row]. Strings are `bytes` objects.


class DataType(NamedTuple):
    number: int  # In tensorflow.DataType.
    name: str
    field: str  # The TensorProto field that lists its values.
    numpy: type


STRING = DataType(7, "string", "string_val", np.object_)
DATA_TYPES = {
    kind.number: kind
    for kind in (
        DataType(1, "float32", "float_val", np.float32),
        DataType(3, "int32", "int_val", np.int32),
        STRING,
        DataType(9, "int64", "int64_val", np.int64),
        DataType(10, "bool", "bool_val", np.bool_),
    )
}
_BY_NUMPY = {kind.numpy: kind for kind in DATA_TYPES.values()}


def write_column(tensor: Any, column: np.ndarray) -> None:
    kind = _BY_NUMPY[column.dtype.type]
    tensor.dtype = kind.number
    tensor.tensor_shape.dim.add(size=len(column))
    getattr(tensor, kind.field).extend(column.tolist())


def read_column(tensor: Any) -> np.ndarray:
    """Raises ValueError if the values do not fit the shape. Check the shape first: one value can fill any length."""
    kind, rows = DATA_TYPES[tensor.dtype], tensor.tensor_shape.dim[0].size
    if content := tensor.tensor_content:
        values = _unpack_strings(content, rows) if kind is STRING else np.frombuffer(content, kind.numpy).tolist()
    else:
        listed = getattr(tensor, kind.field)
        values = listed[: rows + 1]
        # TensorFlow repeats the last value to the end of the tensor.
        values += (values[-1:] or [b"" if kind is STRING else 0]) * (rows - len(values))
    if len(values) != rows:
        raise ValueError(f"its values do not fit its shape, [{rows}]")
    return np.array(values, kind.numpy)


def string_bytes(columns: Columns) -> int:
    return sum(sum(map(len, column.tolist())) for column in columns.values() if column.dtype == np.object_)


def _unpack_strings(content: bytes, rows: int) -> list[bytes]:
    """Every string's length as a varint, then the strings."""
    lengths, position = [], 0
    for _ in range(rows):
        length = 0
        for place, byte in enumerate(content[position : position + 5]):
            length |= (byte & 0x7F) << 7 * place
            if byte < 0x80:
                break
        else:
            raise ValueError("its tensor_content is cut short")
        lengths.append(length)
        position += place + 1
    edges = list(itertools.accumulate(lengths, initial=position))
    if edges[-1] != len(content):
        raise ValueError(f"its tensor_content does not hold {rows} strings")
    return [content[start:end] for start, end in itertools.pairwise(edges)]
