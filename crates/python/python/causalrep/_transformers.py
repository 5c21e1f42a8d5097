"""Features learnt without labels."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from ._autoencoder import Autoencoder
from ._features import FeatureLearner
from ._files import StrPath
from ._labels import by_keyword
from ._migrate import RETIRED_METHODS
from ._rows import Inputs, Rows
from ._settings import Config, RandomState

AUTOENCODERS = (
    "ioss-vae",
    "box-vae",
    "vae",
    "vae-ica",
    "beta-vae",
    "factor-vae",
    "beta-tcvae",
    "hfs",
)


class UnsupervisedCausalRep(FeatureLearner):
    """Learns features without labels, from random augmentations of each row. See `__init__` for the parameters.

    The features are trained to tell which row an augmented view came from, beyond what the shortcut tells.
    The features alone do not stop a later model from using what is left of the shortcut; most of the
    method's gain comes from weighting that model's rows.

    Attributes
    ----------
    report_ : Report
        The verdict, and what was adjusted for.
    """

    @by_keyword
    def fit(self, X: Inputs, y: object = None, *, confounders: Any = None, subjects: Any = None) -> Self:
        """As `CausalRepClassifier.fit`, but `y` is ignored."""
        return self._fit(X, self._rows_of(X, confounders, subjects), {"unsupervised": True})


class BoxVae(Autoencoder):
    """Disentangles factors that may be correlated, with no setting to tune; `transform` gives the code.

    It is a variational autoencoder whose prior is a box times a learned tilt. Latents that it does not need are 0.
    A parameter that is None takes the default of the matching config key.

    Parameters
    ----------
    latents : int, optional
        The size of the code, and so the most factors that it can find.
    starts : int, optional
        The number of random starts. The one with the lowest loss is kept, and the others show which latents to trust.
    hidden : list of int, optional
        The encoder's widths.
    steps : int, optional
        The gradient steps of each start's first stage. The later stages are scaled in proportion.
    encoder : str or path, optional
        A pretrained model that embeds pictures or texts first, such as "facebook/dinov2-small", or its folder.
    resolution : int, optional
        The side of a picture in pixels.
    backend : {"auto", "cpu", "ndarray", "gpu"}
        Where to train.
    threads : int, optional
        The default is one for each core. Results do not depend on it.
    random_state : int, RandomState or None
        Decides every random draw.
    config : dict, optional
        Any other keys of the config, such as `{"disentangling.detail": 300}`.

    Attributes
    ----------
    agreement_ : array of shape (latents,)
        How far each latent comes out the same from the next best start, from 0 to 1. Trust those over 0.8.
        It is NaN for a latent that is not needed.
    report_ : Report
        The checks of the code, on held-out rows.
    """

    _KEYS: ClassVar[dict[str, str]] = {
        "latents": "vae.latents",
        "starts": "disentangling.starts",
        "hidden": "vae.hidden",
        "steps": "vae.steps",
    }

    def __init__(
        self,
        *,
        latents: int | None = None,
        starts: int | None = None,
        hidden: Sequence[int] | None = None,
        steps: int | None = None,
        encoder: StrPath | None = None,
        resolution: int | None = None,
        backend: str = "auto",
        threads: int | None = None,
        random_state: RandomState = 0,
        config: Config | None = None,
    ) -> None:
        self.latents = latents
        self.starts = starts
        self.hidden = hidden
        self.steps = steps
        self.encoder = encoder
        self.resolution = resolution
        self.backend = backend
        self.threads = threads
        self.random_state = random_state
        self.config = config

    def fit(self, X: Inputs, y: object = None, *, subjects: Any = None) -> Self:
        """Train on an array of rows or images, a frame or a sparse matrix. `y` is ignored.

        `subjects` is as for `CausalRepClassifier.fit`.
        """
        return self._fit(X, Rows.identified(X, subjects), {"methods": ["box-vae"]})

    @property
    def agreement_(self) -> NDArray[np.float64]:
        """How well each latent agrees across starts. It is NaN for an unused latent, and for all after a single start."""
        known = self.report_["starts"]["agreement"]
        return np.array(known + [np.nan] * (len(self.get_feature_names_out()) - len(known)))


class IossVae(Autoencoder):
    """A variational autoencoder with the IOSS penalty; `transform` gives its posterior means.

    `BoxVae` disentangles better. A parameter that is None takes the default of the matching config key.

    Parameters
    ----------
    latents : int, optional
        The size of the code.
    penalty : float, optional
        The weight of the IOSS penalty.
    method : str
        Another autoencoder in its place, such as "vae", "vae-ica", "beta-tcvae" or "hfs".
    hidden : list of int, optional
        The encoder's widths, which the decoder mirrors.
    steps : int, optional
        Gradient steps.
    batch_size : int, optional
        Rows in a step.
    learning_rate : float, optional
        Adam's step size.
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
        Any other keys of the config, such as `{"vae.kind": "conv"}`.

    Attributes
    ----------
    report_ : Report
        The checks of the code, on held-out rows.
    """

    _KEYS: ClassVar[dict[str, str]] = {
        "latents": "vae.latents",
        "penalty": "penalty.ioss_vae",
        "hidden": "vae.hidden",
        "steps": "vae.steps",
        "batch_size": "vae.batch_size",
        "learning_rate": "vae.learning_rate",
    }

    def __init__(
        self,
        *,
        latents: int | None = None,
        penalty: float | None = None,
        method: str = "ioss-vae",
        hidden: Sequence[int] | None = None,
        steps: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        encoder: StrPath | None = None,
        resolution: int | None = None,
        backend: str = "auto",
        threads: int | None = None,
        random_state: RandomState = 0,
        config: Config | None = None,
    ) -> None:
        self.latents = latents
        self.penalty = penalty
        self.method = method
        self.hidden = hidden
        self.steps = steps
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.encoder = encoder
        self.resolution = resolution
        self.backend = backend
        self.threads = threads
        self.random_state = random_state
        self.config = config

    def fit(self, X: Inputs, y: object = None, *, subjects: Any = None) -> Self:
        """Train on an array, a frame or a sparse matrix. `y` is ignored.

        `subjects` is as for `CausalRepClassifier.fit`.
        """
        if self.method not in AUTOENCODERS + RETIRED_METHODS:
            raise ValueError(f"method must be one of {', '.join(AUTOENCODERS)}, not {self.method!r}")
        return self._fit(X, Rows.identified(X, subjects), {"methods": [self.method]})
