"""Another model's predictions, as the table that an audit reads."""

from typing import Any

import numpy as np

from ._frames import has_names, named_columns
from ._index import joined
from ._rows import Inputs, Rows


def table(predictions: Any, X: Inputs, classes: list[str]) -> Rows:
    """`classes` are the label's, in order, or none if it is a number."""
    if hasattr(predictions, "predict"):
        model = predictions
        columns = [("prediction", np.asarray(model.predict(X)))]
        if classes and hasattr(model, "predict_proba"):
            columns += _probabilities(model.predict_proba(X), [str(name) for name in model.classes_])
    elif has_names(predictions):
        columns = named_columns(predictions, "predictions")
        # The engine joins by an id that both have.
        if not has_names(X) or {name for name, _ in columns}.isdisjoint(
            name for name, _ in named_columns(X, "X")
        ):
            columns = named_columns(joined(predictions, X, "predictions"), "predictions")
    else:
        values = np.asarray(joined(predictions, X, "predictions"))
        if values.ndim == 2 and values.shape[1] == 1:
            values = values[:, 0]
        if values.ndim == 1 and len(classes) == 2 and values.dtype.kind == "f" and (values % 1 > 0).any():
            values = np.column_stack([1 - values, values])
        if values.ndim == 1:
            columns = [("prediction", values)]
        elif values.shape[1:] == (len(classes),):
            columns = [
                ("prediction", np.array(classes)[values.argmax(axis=1)]),
                *_probabilities(values, classes),
            ]
        else:
            raise ValueError(
                f"predictions has the shape {values.shape}; give one for each row, or a probability for each class"
            )
    return Rows.of_columns(columns, len(columns[0][1]))


def _probabilities(values: Any, classes: list[str]) -> list[tuple[str, Any]]:
    return [(f"probability_{name}", own) for name, own in zip(classes, np.asarray(values).T, strict=True)]
