"""CAUSAL-REP with labels."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin

from ._features import FeatureLearner
from ._labels import add_classes, add_values
from ._rows import Inputs, Rows

WITHOUT_BASELINES = {"methods": ["causal-rep"]}


class CausalRepClassifier(ClassifierMixin, FeatureLearner):
    """Predicts a class from features that ignore a shortcut. See `__init__` for the parameters.

    Attributes
    ----------
    classes_ : ndarray
        The classes, in the order of `predict_proba`.
    report_ : Report
        The verdict, and what was adjusted for.

    Examples
    --------
    >>> model = CausalRepClassifier().fit(X, y)               # finds a crisp shortcut unaided
    >>> model = CausalRepClassifier().fit(frame, y, "site")   # in a table, name it
    """

    classes_: NDArray[Any]

    def fit(self, X: Inputs, y: ArrayLike, confounders: Any = None) -> Self:
        """Find the shortcut, learn features that ignore it, and fit the read-out.

        Parameters
        ----------
        X : array, frame, sparse matrix or list of str
            An array with three or four axes holds images, and strings are documents. In a frame, the
            shortcut is never chosen unaided, since any column may be a cause.
        y : array of shape (rows,)
            The labels.
        confounders : array, series, frame, str or list of str, optional
            The shortcut's values, which may have gaps, or the names of columns of `X`. Predicting needs neither.
        """
        rows = Rows.of(X, least_rows=2)
        rows.add_confounders(confounders)
        classes = add_classes(rows, y)
        self._fit(X, rows, WITHOUT_BASELINES)
        # With `data.test_share`, a rare class may be in no training row.
        self.classes_ = classes[[rows.classes.index(name) for name in self._run.description["classes"]]]
        return self

    def predict_proba(self, X: Inputs) -> NDArray[np.float64]:
        """The probability of each class, were the shortcut independent of the label."""
        return self._apply(X, predicts=True)

    def predict(self, X: Inputs) -> NDArray[Any]:
        """The likeliest class of each row."""
        places: NDArray[np.intp] = self.predict_proba(X).argmax(axis=1)
        return self.classes_[places]


class CausalRepRegressor(RegressorMixin, FeatureLearner):
    """Predicts a number from features that ignore a shortcut. See `__init__` for the parameters.

    Attributes
    ----------
    report_ : Report
        The verdict, and what was adjusted for.
    """

    def fit(self, X: Inputs, y: ArrayLike, confounders: Any = None) -> Self:
        """As `CausalRepClassifier.fit`, for a `y` of numbers."""
        rows = Rows.of(X, least_rows=2)
        rows.add_confounders(confounders)
        add_values(rows, y)
        return self._fit(X, rows, WITHOUT_BASELINES)

    def predict(self, X: Inputs) -> NDArray[np.float64]:
        """The prediction for each row, in the units of `y`."""
        return self._apply(X, predicts=True)[:, 0]
