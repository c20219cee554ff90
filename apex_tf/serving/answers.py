"""The outputs of the `with_score` signature as rows, wherever the graph ran."""

from apex_tf.serving.protocol import Answer
from apex_tf.serving.tensors import Columns

SIGNATURE = "with_score"


def as_answers(outputs: Columns) -> list[Answer]:
    columns = [
        [cell.decode() for cell in column] if column.dtype == object else column.tolist()
        for column in (outputs[name] for name in Answer._fields)
    ]
    return list(map(Answer._make, zip(*columns, strict=True)))
