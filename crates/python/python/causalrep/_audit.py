"""Algorithm 1: the probabilities of causation of any representation."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from . import _native
from ._estimator import Estimator
from ._labels import add_classes, add_values
from ._report import Report
from ._rows import Inputs, Rows, feature_names, is_pandas
from ._settings import Config, RandomState, assignments, flattened, seed, thread_count

# As the command reads a label.
MOST_WHOLE_CLASSES = 20


def audit(
    X: Inputs,
    y: ArrayLike,
    features: Any = None,
    *,
    columns: str | int | Sequence[str | int] | None = None,
    confounders: Any = None,
    task: str = "auto",
    threads: int | None = None,
    random_state: RandomState = 0,
    config: Config | None = None,
) -> Report:
    """Score each feature of a representation as a cause of `y` or, given none, list the candidate shortcuts.

    Parameters
    ----------
    X, y, confounders
        As for `CausalRepClassifier.fit`. C is found in `X`, unless `confounders` gives it.
    features : array, frame or fitted estimator of this package, optional
        The representation, with a row for each row of `X`. Audit a model on rows that it was not fitted to.
    columns : str, int or list of them, optional
        In place of `features`: columns of `X` by name or place, or words of its texts.
    task : {"auto", "classification", "regression"}
        With "auto", a label is a class if it is text or has at most 20 distinct whole numbers.
    threads, random_state, config
        As for the estimators.

    Returns
    -------
    Report
        With the keys of `causalrep audit --json`: the scores are in `report["representation"]["features"]`.
    """
    if features is not None and columns is not None:
        raise ValueError("give features or columns, not both")
    rows = Rows.of(X)
    chosen = None if columns is None else _names(columns, rows)
    rows.add_confounders(confounders)
    (add_classes if _has_classes(y, task) else add_values)(rows, y)
    keys = rows.config(flattened(config) | {"seed": seed(random_state)})
    with ExitStack() as stack:
        run, values = None, None
        if isinstance(features, Estimator):
            run = stack.enter_context(features._fitted.on_disk())
        elif features is not None:
            values = _matrix(features)
        return Report(
            *_native.audit(assignments(keys), rows.native(), run, chosen, values, thread_count(threads))
        )


def _names(columns: Any, rows: Rows) -> list[str]:
    def name(column: str | int) -> str:
        if isinstance(column, str):
            return column
        return rows.names[column] if 0 <= column < len(rows.names) else f"x[{column}]"

    return [name(column) for column in ([columns] if np.ndim(columns) == 0 else columns)]


def _has_classes(y: ArrayLike, task: str) -> bool:
    if task not in ("auto", "classification", "regression"):
        raise ValueError(f"task must be 'auto', 'classification' or 'regression', not {task!r}")
    if task != "auto":
        return task == "classification"
    values = np.asarray(y)
    return values.dtype.kind not in "iuf" or (
        bool(np.all(values % 1 == 0)) and len(np.unique(values)) <= MOST_WHOLE_CLASSES
    )


def _matrix(features: Any) -> tuple[list[str], Any]:
    features = features.to_frame() if is_pandas(features, "Series") else features
    values = check_array(features, dtype=np.float32, order="C", ensure_2d=False, input_name="features")
    values = values.reshape(len(values), -1)
    return feature_names(features, values.shape[1]), values
