"""The parameters of CAUSAL-REP, with labels or without."""

from collections.abc import Sequence
from typing import ClassVar

from ._estimator import Estimator
from ._settings import Config, RandomState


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
        backend: str = "auto",
        threads: int | None = None,
        random_state: RandomState = 0,
        config: Config | None = None,
    ) -> None:
        """A parameter that is None has the default of its key in the config.

        Parameters
        ----------
        pinpointer : str or list of str, optional
            How the shortcut C is found: "auto", "ppca", "two-valued", "within-class", "mixture", "vae",
            "topics", "errors" or "none". The default is "auto", or only the `confounders` if `fit` is given some.
        representation : {"auto", "mlp", "conv", "linear", "convex", "subset"}, optional
            The family of networks. Unless it, `hidden`, `features` or `l2` is set, cross-validation tunes a
            linear model, and takes hidden layers only where they do better.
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
        backend : {"auto", "cpu", "ndarray", "gpu"}
            Where to train; "auto" takes a real GPU if there is one.
        threads : int, optional
            The default is one for each core. Results do not depend on it.
        random_state : int, RandomState or None
            Decides every random draw.
        config : dict, optional
            Any other keys of the config, such as `{"objective.positivity": 2.0}`.
        """
        self.pinpointer = pinpointer
        self.representation = representation
        self.hidden = hidden
        self.features = features
        self.steps = steps
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.l2 = l2
        self.backend = backend
        self.threads = threads
        self.random_state = random_state
        self.config = config
