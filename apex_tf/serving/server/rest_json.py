"""The JSON of TensorFlow Serving's `:predict`, in its row form (`instances`) and its columnar form (`inputs`)."""

import base64
import json
from typing import Any

import numpy as np

from apex_tf.serving.server.refusal import invalid
from apex_tf.serving.server.service import Call
from apex_tf.serving.tensors import DATA_TYPES, STRING, Columns, DataType

Json = dict[str, Any]

_JSON_TYPES: dict[str, set[type]] = {"b": {bool}, "i": {int}, "f": {int, float}}  # By NumPy's kind.


def read_object(body: bytes) -> Json:
    """Bytes that are not UTF-8 pass as lone surrogates, and so spoil only the row that they are in."""
    try:
        document = json.loads(body.decode("utf-8-sig", "surrogateescape"))
    except (ValueError, RecursionError) as error:
        raise invalid(f"JSON Parse error: {error}") from None
    if not isinstance(document, dict):
        raise invalid("The body must be a JSON object.")
    return document


def signature_name(document: Json) -> str:
    name = document.get("signature_name", "")
    if not (isinstance(name, str) and name.isprintable()):
        raise invalid("'signature_name' must be a string of printable characters.")
    return name


def read_inputs(document: Json, call: Call) -> Columns:
    if ("instances" in document) == ("inputs" in document):
        raise invalid("The body must have either 'instances' or 'inputs'.")
    given = _transposed(document["instances"], call) if "instances" in document else _named(document["inputs"], call)
    for name, values in given.items():
        if not isinstance(values, list):
            raise invalid(f"Input {name} must be a list, with one value a row.")
    call.check_lengths({name: len(values) for name, values in given.items()})
    return {name: _column(name, values, DATA_TYPES[call.dtypes[name]]) for name, values in given.items()}


def write_outputs(document: Json, outputs: Columns) -> Json:
    """In the form of the request. A signature with one output leaves its name out."""
    columns = {name: _values(column) for name, column in outputs.items()}
    key = "predictions" if "instances" in document else "outputs"
    if len(columns) == 1:
        return {key: next(iter(columns.values()))}
    if key == "outputs":
        return {key: columns}
    return {key: [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]}


def _transposed(instances: object, call: Call) -> Json:
    if not (isinstance(instances, list) and instances):
        raise invalid("'instances' must be a list of at least one row.")
    call.check_lengths({"instances": len(instances)})
    if len({_is_named(instance) for instance in instances}) > 1:
        raise invalid("'instances' must hold either objects or plain values, not both.")
    rows = [_named(instance, call) for instance in instances]
    return {name: [row[name] for row in rows] for name in call.dtypes}


def _named(value: Any, call: Call) -> Json:
    if _is_named(value):
        call.check_names(value)
        return value
    if len(call.dtypes) > 1:
        raise invalid(f"The signature {call.signature} needs an object with the inputs {', '.join(call.dtypes)}.")
    return dict.fromkeys(call.dtypes, value)


def _is_named(value: object) -> bool:
    return isinstance(value, dict) and not _is_base64(value)


def _is_base64(value: object) -> bool:
    return isinstance(value, dict) and len(value) == 1 and isinstance(value.get("b64"), str)


def _column(name: str, values: list[Any], kind: DataType) -> np.ndarray:
    try:
        if kind is STRING:
            return np.array([_bytes(value) for value in values], kind.numpy)
        if set(map(type, values)) <= _JSON_TYPES[np.dtype(kind.numpy).kind]:
            with np.errstate(over="ignore"):
                return np.array(values, kind.numpy)
    except (ValueError, OverflowError):
        pass
    raise invalid(f"Input {name} must have one value of the type {kind.name} in each row.")


def _bytes(value: Any) -> bytes:
    if isinstance(value, str):
        return value.encode(errors="surrogatepass")
    if not _is_base64(value):
        raise ValueError
    return base64.b64decode(value["b64"] + "=" * (-len(value["b64"]) % 4), validate=True)


def _values(column: np.ndarray) -> list[Any]:
    if column.dtype == np.object_:
        return [cell.decode(errors="replace") for cell in column]
    if column.dtype == np.float32:
        return [float(str(number)) for number in column]  # The shortest decimal that is this float32.
    return column.tolist()
