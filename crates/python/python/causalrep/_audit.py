"""Audits of any model, and of any representation."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from . import _native, _predictions
from ._estimator import Estimator
from ._frames import feature_names, is_series
from ._index import joined, joined_label
from ._labels import add_classes, add_values
from ._report import Report
from ._row_table import parsed
from ._rows import Inputs, Rows
from ._run import scratch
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
    predictions: Any = None,
    groups: Any = None,
    subjects: Any = None,
) -> Report:
    """Test whether a model relies on a shortcut, score features as causes of `y`, or list candidate shortcuts.

    Parameters
    ----------
    X, y, confounders, subjects
        As for `CausalRepClassifier.fit`. The confounder is found in `X`, unless `confounders` gives it.
    features : array, frame or fitted estimator of this package, optional
        The representation, with a row for each row of `X`. Audit a model on rows that it was not fitted to.
    columns : str, int or list of them, optional
        In place of `features`: columns of `X` by name or place, or words of its texts.
    task : {"auto", "classification", "regression"}
        With "auto", a label is a class if it is text or has at most 20 distinct whole numbers.
    threads, random_state, config
        As for the estimators.
    predictions : array, frame or fitted model, optional
        In place of `features`: a model's prediction for each row of `X`, or its probability of each class in sorted
        order, or a frame as `causalrep predict` writes it, or anything with `predict`.
    groups : array, series, frame, str or list of str, optional
        Columns that the predictions should not follow. Unlike with `confounders`, `X` is searched as well.

    Returns
    -------
    Report
        With the keys of `causalrep audit --json`: the scores are in `report["representation"]["features"]`, and
        `report["model"]["status"]` is "relies" or "none-found". `report.rows` has each row's slice and weight.
    """
    if sum(subject is not None for subject in (features, columns, predictions)) > 1:
        raise ValueError("give features or columns or predictions, not several")
    rows, y = Rows.identified(X, subjects, least_rows=1), joined_label(y, X)
    chosen = None if columns is None else _names(columns, rows)
    rows.add_confounders(confounders, X)
    rows.add_confounders(groups, X, "groups")
    (add_classes if _has_classes(y, task) else add_values)(rows, y)
    keys = rows.config(flattened(config) | {"seed": seed(random_state)})
    predicted = None if predictions is None else _predictions.table(predictions, X, rows.classes).native()
    with ExitStack() as stack:
        run, values = None, None
        if isinstance(features, Estimator):
            run = stack.enter_context(features._fitted.on_disk())
        elif features is not None:
            values = _matrix(joined(features, X, "features"))
        rows_file = stack.enter_context(scratch()) / "rows.csv"
        subject = (run, chosen, values, predicted)
        report = Report(
            *_native.audit(assignments(keys), rows.native(), subject, rows_file, thread_count(threads))
        )
        report.rows = parsed(rows_file.read_bytes())
        return report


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
    features = features.to_frame() if is_series(features) else features
    values = check_array(features, dtype=np.float32, order="C", ensure_2d=False, input_name="features")
    values = values.reshape(len(values), -1)
    return feature_names(features, values.shape[1]), values
