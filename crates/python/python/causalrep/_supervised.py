"""CAUSAL-REP with labels."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.class_weight import compute_sample_weight

from ._features import FeatureLearner
from ._files import StrPath
from ._index import joined, joined_label
from ._labels import add_classes, add_values, by_keyword, checked_weights, parsed_classes
from ._rows import Inputs, Rows, is_path
from ._settings import Config, RandomState

WITHOUT_BASELINES = {"methods": ["causal-rep"]}
ClassWeight = Literal["balanced"] | Mapping[Any, float] | None


class Supervised(FeatureLearner):
    @property
    def plain_(self) -> Self:
        """The plain model of the same run, which is kept whenever a shortcut that you did not name was adjusted for."""
        plain = copy(self)
        plain._run = self._fitted.plain()
        return plain


class CausalRepClassifier(ClassifierMixin, Supervised):
    """Predicts a class from features that ignore a shortcut. See `__init__` for the other parameters.

    Parameters
    ----------
    class_weight : "balanced" or dict, optional
        "balanced" makes each class count equally, and a dict gives each class's weight. By default classes
        count equally if a shortcut is adjusted for, and otherwise by their sizes.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted, which is the order of `predict_proba`.
    report_ : Report
        The verdict, and what was adjusted for.

    Examples
    --------
    >>> model = CausalRepClassifier().fit(X, y)  # in an array, searches for the shortcut
    >>> model = CausalRepClassifier().fit(frame, y, confounders="site")  # in a table, name it
    """

    classes_: NDArray[Any]

    # scikit-learn reads the parameters from this signature, so it must spell out those that it passes on.
    def __init__(
        self,
        *,
        pinpointer: str | Sequence[str] | None = None,
        representation: str | None = None,
        hidden: Sequence[int] | None = None,
        features: int | None = None,
        steps: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        l2: float | None = None,
        encoder: StrPath | None = None,
        resolution: int | None = None,
        backend: str = "auto",
        threads: int | None = None,
        random_state: RandomState = 0,
        config: Config | None = None,
        class_weight: ClassWeight = None,
        confounders: Any = None,
    ) -> None:
        super().__init__(
            pinpointer=pinpointer,
            representation=representation,
            hidden=hidden,
            features=features,
            steps=steps,
            batch_size=batch_size,
            learning_rate=learning_rate,
            l2=l2,
            encoder=encoder,
            resolution=resolution,
            backend=backend,
            threads=threads,
            random_state=random_state,
            config=config,
            confounders=confounders,
        )
        self.class_weight = class_weight

    __init__.__doc__ = FeatureLearner.__init__.__doc__

    @by_keyword
    def fit(
        self,
        X: Inputs,
        y: ArrayLike | None = None,
        *,
        confounders: Any = None,
        sample_weight: ArrayLike | None = None,
        subjects: Any = None,
        feature_names: Any = None,
    ) -> Self:
        """Find the shortcut, learn features that ignore it, and fit the linear head.

        Parameters
        ----------
        X : array, frame, sparse matrix, list of str or of picture files, or folder
            An array with three or four axes holds images, and other strings are documents. In a frame, the
            shortcut is never chosen unaided, since any column may be a cause.
        y : array of shape (rows,)
            The labels. A folder needs none if it has a subfolder for each class. Otherwise they are paired with the
            folder's pictures in sorted order.
        confounders : array, series, frame, str or list of str, optional
            The shortcut's values, which may be missing in some rows, or the names of columns of `X`. Predicting needs neither.
        sample_weight : array of shape (rows,), optional
            How much each row counts in training.
        subjects : array, series or str, optional
            The patient, speaker or author of each row, or the name of that column, or "none". A subject's rows stay
            together in every split. The default is an id that recurs in a frame or in its index.
        feature_names : list of str, optional
            What to call the columns of an array or a sparse matrix. In a pipeline, they come from the steps before.

        Notes
        -----
        A pandas series or frame is joined to `X` by its index.
        """
        rows, derived, classes = self._labelled(X, y, confounders, sample_weight, subjects, feature_names)
        self._fit(X, rows, WITHOUT_BASELINES, derived)
        stored = self._run.description["classes"]
        # With `data.test_share`, a rare class may be in no training row.
        self.classes_ = (
            np.sort(parsed_classes(stored))
            if classes is None
            else classes[[rows.classes.index(name) for name in stored]]
        )
        return self

    def _labelled(
        self,
        X: Inputs,
        y: ArrayLike | None,
        confounders: Any,
        sample_weight: ArrayLike | None,
        subjects: Any,
        feature_names: Any,
    ) -> tuple[Rows, Config, NDArray[Any] | None]:
        """The rows, the keys that `class_weight` stands for, and the classes unless only the folders show them."""
        is_weighted = isinstance(self.class_weight, Mapping)
        if not is_weighted and self.class_weight not in ("balanced", None):
            raise ValueError(f'class_weight must be "balanced", a dict or None, not {self.class_weight!r}')
        derived = {"objective.balance": "none" if is_weighted else self.class_weight and "classes"}
        if y is None and is_path(X):
            if is_weighted or any(own is not None for own in (confounders, sample_weight, subjects)):
                raise ValueError(
                    "values for each row need a y too; give a list of the pictures, and their labels"
                )
            self._count = 0
            return Rows.of_folder(X), derived | {"data.task": "classification"}, None
        rows = self._rows_of(X, confounders, subjects, feature_names)
        y, sample_weight = joined_label(y, X), joined(sample_weight, X, "sample_weight")
        classes = add_classes(rows, y)
        weights = checked_weights(sample_weight, rows.count)
        if isinstance(self.class_weight, Mapping):
            of_classes = compute_sample_weight(dict(self.class_weight), np.ravel(np.asarray(y)))
            weights = checked_weights(of_classes if weights is None else of_classes * weights, rows.count)
        rows.add_weights(weights)
        return rows, derived, classes

    def predict_proba(self, X: Inputs) -> NDArray[np.float64]:
        """The probability of each class, calibrated for data in which the shortcut is independent of the label."""
        stored = self._fitted.description["classes"]
        return self._apply(X, predicts=True)[:, [stored.index(str(name)) for name in self.classes_]]

    def predict(self, X: Inputs) -> NDArray[Any]:
        """The likeliest class of each row."""
        places: NDArray[np.intp] = self.predict_proba(X).argmax(axis=1)
        return self.classes_[places]


class CausalRepRegressor(RegressorMixin, Supervised):
    """Predicts a number from features that ignore a shortcut. See `__init__` for the parameters.

    Attributes
    ----------
    report_ : Report
        The verdict, and what was adjusted for.
    """

    @by_keyword
    def fit(
        self,
        X: Inputs,
        y: ArrayLike,
        *,
        confounders: Any = None,
        sample_weight: ArrayLike | None = None,
        subjects: Any = None,
        feature_names: Any = None,
    ) -> Self:
        """As `CausalRepClassifier.fit`, for a `y` of numbers."""
        rows = self._labelled(X, y, confounders, sample_weight, subjects, feature_names)[0]
        return self._fit(X, rows, WITHOUT_BASELINES)

    def _labelled(
        self,
        X: Inputs,
        y: ArrayLike | None,
        confounders: Any,
        sample_weight: ArrayLike | None,
        subjects: Any,
        feature_names: Any,
    ) -> tuple[Rows, Config, None]:
        rows = self._rows_of(X, confounders, subjects, feature_names)
        y, sample_weight = joined_label(y, X), joined(sample_weight, X, "sample_weight")
        add_values(rows, y)
        rows.add_weights(checked_weights(sample_weight, rows.count))
        return rows, {}, None

    def predict(self, X: Inputs) -> NDArray[np.float64]:
        """The prediction for each row, in the units of `y`."""
        return self._apply(X, predicts=True)[:, 0]
