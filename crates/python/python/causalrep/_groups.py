"""The accuracy of the worst group, as a metric and as a scorer."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length, column_or_1d

from ._frames import named_columns, spellings
from ._index import joined


def worst_group_accuracy(y_true: ArrayLike, y_pred: ArrayLike, groups: Any) -> float:
    """The lowest accuracy among the rows that share a label and a value of each column of `groups`."""
    y_pred, groups = joined(y_pred, y_true, "y_pred", "y_true"), joined(groups, y_true, "groups", "y_true")
    return _worst(y_true, y_pred, [cells for _, cells in named_columns(groups, "groups")])


def worst_group_scorer(columns: str | int | Sequence[str | int]) -> Callable[[Any, Any, ArrayLike], float]:
    """A `scoring` for scikit-learn's searches, whose groups are these `columns` of `X`, by name or position.

    Unlike accuracy, it does not reward a shortcut that still works in every fold.
    """
    return partial(_score, [columns] if isinstance(columns, str | int) else list(columns))


def _score(wanted: list[str | int], estimator: Any, X: Any, y: ArrayLike) -> float:
    columns = named_columns(X, "X")
    known: dict[str | int, Any] = {
        **dict(columns),
        **{place: cells for place, (_, cells) in enumerate(columns)},
    }
    if absent := [name for name in wanted if name not in known]:
        raise ValueError(f"X has no column {absent[0]!r}; its columns are {[name for name, _ in columns]}")
    return _worst(y, estimator.predict(X), [known[name] for name in wanted])


def _worst(y_true: ArrayLike, y_pred: ArrayLike, groups: list[Any]) -> float:
    labels, predictions = column_or_1d(y_true), column_or_1d(y_pred)
    keys = [spellings(cells) for cells in groups]
    check_consistent_length(labels, predictions, *keys)
    hits = defaultdict(list)
    for label, prediction, *key in zip(labels, predictions, *keys, strict=True):
        hits[label, *key].append(label == prediction)
    return min(float(np.mean(own)) for own in hits.values())
