"""Another model's predictions, as the table that an audit reads."""

from typing import Any

import numpy as np

from ._frames import has_names, is_frame, is_series, named_columns
from ._index import joined
from ._rows import Inputs, Rows

Columns = list[tuple[str, Any]]


def table(predictions: Any, X: Inputs, classes: list[str], name: str = "predictions") -> Rows:
    """`classes` are the label's, in order, or none if it is a number."""
    # The engine joins by an id that both have.
    both = [
        {name for name, _ in named_columns(own, "")} if has_names(own) else set() for own in (predictions, X)
    ]
    columns = columns_of(predictions if both[0] & both[1] else joined(predictions, X, name), classes, name)
    return Rows.of_columns(columns, len(columns[0][1]))


def columns_of(predictions: Any, classes: list[str], name: str) -> Columns:
    """Any names are kept, since they may say which class a probability is of."""
    if is_frame(predictions) or is_series(predictions):
        return named_columns(predictions, "prediction")
    values = np.asarray(predictions)
    if values.ndim == 1 or values.shape[1:] == (1,):
        return [("prediction", values.ravel())]
    if values.shape[1:] != (len(classes),):
        raise ValueError(
            f"{name} has the shape {values.shape}; give one for each row, or a probability for each class. "
            "If it has more classes than y, give a frame whose columns are named by them"
        )
    return probabilities(values, classes)


def probabilities(values: Any, classes: list[str]) -> Columns:
    return [(f"probability_{name}", own) for name, own in zip(classes, np.asarray(values).T, strict=True)]
