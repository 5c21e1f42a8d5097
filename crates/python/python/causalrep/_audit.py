"""Audits of any model, and of any representation."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array, column_or_1d

from . import _native, _predictions
from ._asking import Asked, is_model
from ._edits import edited
from ._estimator import Estimator
from ._files import scratch
from ._frames import feature_names, is_series, is_table, named_columns
from ._index import joined, joined_label
from ._labels import add_classes, add_values
from ._report import Report
from ._row_table import parsed
from ._rows import Inputs, Rows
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
    model: Any = None,
    baseline: Any = None,
    threshold: float | None = None,
    tolerance: float | None = None,
    budget: int | None = None,
) -> Report:
    """Test whether a model relies on a shortcut, score features as causes of `y`, or list candidate shortcuts.

    Parameters
    ----------
    X, y, confounders, subjects
        As for `CausalRepClassifier.fit`. The confounder is found in `X`, unless `confounders` gives it. With
        `predictions`, `X` may be None.
    features : array, frame or fitted estimator of this package, optional
        The representation, with a row for each row of `X`. Audit a model on rows that it was not fitted to.
    columns : str, int or list of them, optional
        In place of `features`: columns of `X` by name or position, or words of its texts.
    task : {"auto", "classification", "regression"}
        With "auto", a label is a class if it is text or has at most 20 distinct whole numbers.
    threads, random_state, config
        As for the estimators.
    model : estimator, function or Hugging Face pipeline, optional
        In place of `features`: a model that takes rows like those of `X`. The audit edits rows and has it predict
        them again, which shows what it relies on even if the shortcut always agrees with the label.
    predictions : array, series or frame, optional
        In place of `model`: its class or number for each row of `X`, its probability of each class in sorted order,
        its probability of the second of two classes, or a frame or series whose names say which of these it holds.
        A model that is passed here is treated as `model`.
    groups : array, series, frame, str or list of str, optional
        Columns that the predictions should not follow. `X` is still searched for other shortcuts, which it is not
        when you give `confounders`.
    baseline : model or predictions, optional
        An earlier version, to compare on the same groups and slices.
    threshold : float, optional
        With one probability for each row, its class is predicted from this value upwards. That class is the one in the
        name of the series, or else the second of the two.
    tolerance : float, optional
        The smallest effect that counts: a gap between groups, a share of changed predictions, or a fall from the
        baseline. The default is 0.05.
    budget : int, optional
        The most edited rows that `model` is asked about. The default is 10,000.

    Returns
    -------
    Report
        It has the keys of `causalrep audit --json`: the scores are in `report["representation"]["features"]`, and
        `report["model"]["status"]` is "relies", "differs", "untested" or "none-found". `report.rows` has each row's
        slice and weight.
    """
    if sum(subject is not None for subject in (features, columns, predictions, model)) > 1:
        raise ValueError("give features or columns or predictions or a model, not several")
    if is_model(predictions):
        model, predictions = predictions, None
    if model is not None and not is_model(model):
        raise TypeError("model must have a method predict, or be a function; give an array as predictions=")
    if (
        model is None
        and predictions is None
        and any(one is not None for one in (baseline, threshold, tolerance))
    ):
        raise ValueError("baseline, threshold and tolerance are for a model; give model or predictions")
    if budget is not None and budget < 0:
        raise ValueError(f"budget is {budget}; give a number of rows that is 0 or more")
    if X is None:
        if predictions is None or is_model(baseline):
            raise ValueError("X is None; only predictions can be audited with no inputs")
        # The others are then paired with the label, by its index.
        rows, X = Rows.of_columns([], len(column_or_1d(y))), y
        rows.identify(X, subjects)
    else:
        rows, y = Rows.identified(X, subjects, least_rows=1), joined_label(y, X)
    given = [name for name, _ in named_columns(X, "X")] if is_table(X) else []
    chosen = None if columns is None else _names(columns, rows)
    rows.add_confounders(confounders, X)
    rows.add_confounders(groups, X, "groups")
    (add_classes if _has_classes(y, task) else add_values)(rows, y)
    keys = rows.config(flattened(config) | {"seed": seed(random_state)})

    def table(given: Any, name: str) -> _native.Rows | None:
        if is_model(given):
            return Asked(given, rows.classes).about(X, rows.count).native()
        return None if given is None else _predictions.table(given, X, rows.classes, name).native()

    def ask(places: list[int], *edit: Any) -> _native.Rows:
        asked = Asked(model, rows.classes)
        return asked.about(edited(X, places, *edit), len(places), threshold is not None).native()

    predicted = table(predictions if model is None else model, "predictions")
    options = {
        "model": None if model is None else (ask, given, _adjusted_for(model)),
        "baseline": table(baseline, "baseline"),
        "threshold": threshold,
        "tolerance": tolerance,
        "budget": budget,
    }
    with ExitStack() as stack:
        run, values = None, None
        if isinstance(features, Estimator):
            run = stack.enter_context(features._fitted.on_disk())
        elif features is not None:
            values = _matrix(joined(features, X, "features"))
        rows_file = stack.enter_context(scratch()) / "rows.csv"
        subject = (run, chosen, values, predicted)
        report = Report(
            *_native.audit(
                assignments(keys), rows.native(), subject, options, rows_file, thread_count(threads)
            )
        )
        report.rows = parsed(rows_file.read_bytes())
        return report


def _adjusted_for(model: Any) -> list[str]:
    last = model.steps[-1][1] if isinstance(model, Pipeline) else model
    if not isinstance(last, Estimator) or last._fitted.is_plain:
        return []
    factors = last.report_.get("confounder", {}).get("factors", [])
    return [factor["name"] for factor in factors if factor["treatment"] in ("adjusted", "removed")]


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
