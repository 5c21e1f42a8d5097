"""The search alone."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.multiclass import type_of_target

from . import _native
from ._files import scratch
from ._report import CausalRepWarning
from ._rows import Inputs
from ._settings import flattened, thread_count
from ._shortcuts import Shortcuts
from ._supervised import WITHOUT_BASELINES, CausalRepClassifier, CausalRepRegressor


def find_shortcuts(
    X: Inputs,
    y: ArrayLike | None = None,
    *,
    confounders: Any = None,
    sample_weight: ArrayLike | None = None,
    subjects: Any = None,
    feature_names: Any = None,
    **parameters: Any,
) -> Shortcuts:
    """Find what `fit` would adjust for, to use in a trainer of your own.

    It takes the arguments of `CausalRepClassifier.fit`, and any parameter of the estimator, such as `encoder` or
    `class_weight`. A `y` with fractions is treated as a regression target. To treat whole numbers as one, pass
    `config={"data.task": "regression"}`.
    """
    task = flattened(parameters.get("config")).get("data.task")
    is_number = task == "regression" or (
        task is None and y is not None and type_of_target(np.asarray(y)) == "continuous"
    )
    estimator = (CausalRepRegressor if is_number else CausalRepClassifier)(**parameters)
    rows, derived, _ = estimator._labelled(X, y, confounders, sample_weight, subjects, feature_names)
    settings = estimator._settings(rows, WITHOUT_BASELINES, derived)
    with scratch() as folder:
        for note in _native.search(
            settings, rows.source(), folder / "found", thread_count(estimator.threads)
        ):
            warnings.warn(note, CausalRepWarning, stacklevel=2)
        return Shortcuts((folder / "found").read_bytes())
