"""The parameters of CAUSAL-REP, with labels or without."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ._estimator import Estimator
from ._files import StrPath
from ._row_table import RowTable
from ._rows import Inputs, Rows
from ._settings import Config, RandomState
from ._shortcuts import Shortcuts


class FeatureLearner(Estimator):
    _KEYS: ClassVar[dict[str, str]] = {
        "pinpointer": "pinpointer.kind",
        "representation": "representation.kind",
        "hidden": "representation.hidden",
        "features": "representation.features",
        "steps": "training.steps",
        "batch_size": "training.batch_size",
        "learning_rate": "training.learning_rate",
        "l2": "objective.l2",
    }

    _FIT_DEPTH: ClassVar[int] = 5

    # The rows of `fit`, unless the run was loaded.
    _count = 0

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
        confounders: Any = None,
    ) -> None:
        """A parameter that is None takes the default of the matching config key.

        Parameters
        ----------
        pinpointer : str or list of str, optional
            How the shortcut is found: "auto", "ppca", "two-valued", "within-class", "mixture", "vae",
            "topics", "errors" or "none". The default is "auto", or only the `confounders` if `fit` is given some.
        representation : {"auto", "mlp", "conv", "linear", "convex", "subset"}, optional
            The family of networks. With "auto" or "linear", and none of `hidden`, `features` and `l2`,
            cross-validation tunes a linear model; "auto" takes hidden layers where they do better.
        hidden : list of int, optional
            The widths of the dense layers.
        features : int, optional
            The number of features to learn.
        steps : int, optional
            The most gradient steps; training stops early on held-out rows.
        batch_size : int, optional
            Rows in a step.
        learning_rate : float, optional
            Adam's step size.
        l2 : float, optional
            The strength of the penalty on weights.
        encoder : str or path, optional
            A pretrained model that embeds pictures or texts first, such as "facebook/dinov2-small", or its folder.
        resolution : int, optional
            The side of a picture in pixels.
        backend : {"auto", "cpu", "ndarray", "gpu"}
            Where to train; "auto" takes a real GPU if the work is large and the GPU is faster.
        threads : int, optional
            The default is one for each core. Results do not depend on it.
        random_state : int, RandomState or None
            Decides every random draw.
        config : dict, optional
            Any other keys of the config, such as `{"objective.positivity": 2.0}`.
        confounders : str or list of str, optional
            The columns of a frame that are the shortcut, unless `fit` is given others. Naming them here saves
            routing an argument of `fit` through a pipeline or a search.
        """
        self.pinpointer = pinpointer
        self.representation = representation
        self.hidden = hidden
        self.features = features
        self.steps = steps
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.l2 = l2
        self.encoder = encoder
        self.resolution = resolution
        self.backend = backend
        self.threads = threads
        self.random_state = random_state
        self.config = config
        self.confounders = confounders

    @property
    def rows_(self) -> RowTable:
        """The columns of the run's `rows.csv`, which `pandas.DataFrame` takes as they are."""
        return self._fitted.rows

    @property
    def shortcuts_(self) -> Shortcuts:
        """The shortcuts that were adjusted for, as an object that can assign, weight and erase them in any rows."""
        return self._fitted.shortcuts

    @property
    def sample_weight_(self) -> NDArray[np.float64]:
        """The weight that training gave each row of `fit`, for use in another trainer. A row set aside has 0."""
        is_trained, places = self._trained_rows()
        weights = self.rows_["weight"][is_trained]
        return np.bincount(places, weights, minlength=self._row_count()).astype(np.float64)

    @property
    def factors_(self) -> dict[str, NDArray[Any]]:
        """Maps each candidate shortcut's name to its value in each row of `fit`. A row set aside has NaN."""
        is_trained, places = self._trained_rows()
        factors = {}
        for factor in self.report_["confounder"]["factors"]:
            values = self.rows_.get(f"factor_{factor['number']}")
            if values is None:
                raise AttributeError(
                    "a pickle keeps no values of the rows, nor does `save` without rows=True"
                )
            factors[factor["name"]] = np.full(self._row_count(), np.nan, values.dtype)
            factors[factor["name"]][places] = values[is_trained]
        return factors

    def _trained_rows(self) -> tuple[NDArray[np.bool_], NDArray[np.intp]]:
        """Which of `rows_` were trained on, and their places in `X`."""
        is_trained = self.rows_["split"] == "train"
        places = self.rows_["row"][is_trained] - 1
        return is_trained, places if self._origins is None else self._origins[places]

    def _row_count(self) -> int:
        return self._count or int(self._trained_rows()[1].max()) + 1

    def _rows_of(self, X: Inputs, confounders: Any, subjects: Any, feature_names: Any = None) -> Rows:
        rows = Rows.identified(X, subjects)
        rows.add_confounders(self.confounders if confounders is None else confounders, X)
        if feature_names is not None:
            rows.feature_names = [str(name) for name in feature_names]
            if rows.array is None or rows.array.shape[1:] != (len(rows.feature_names),):
                raise ValueError(
                    "feature_names must have a name for each column of an array or a sparse matrix"
                )
        self._count = rows.count
        return rows
