"""Opening a run directory as a fitted estimator."""

import tomllib
from pathlib import Path
from typing import Any

import numpy as np

from ._files import StrPath
from ._labels import parsed_classes
from ._run import Run
from ._shortcuts import Shortcuts
from ._supervised import CausalRepClassifier, CausalRepRegressor
from ._transformers import BoxVae, IossVae, UnsupervisedCausalRep

Fitted = CausalRepClassifier | CausalRepRegressor | UnsupervisedCausalRep | IossVae | BoxVae
KINDS: dict[str, type[Fitted]] = {
    "classifier": CausalRepClassifier,
    "regressor": CausalRepRegressor,
    "features": UnsupervisedCausalRep,
    "autoencoder": IossVae,
}


def load(path: StrPath) -> Any:
    """The model of a run made by `train` or `save`, as a fitted estimator of the matching class.

    Its `config` holds the run's settings except those of the data, so that a clone trains in the same way on other rows.
    If all the class names are numbers, `classes_` holds numbers. A file that `Shortcuts.save` wrote gives a `Shortcuts`.
    """
    if Path(path).is_file():
        return Shortcuts.load(path)
    run = Run.read(Path(path), on_cpu=False)
    model = run.description
    try:
        config = tomllib.loads(run.files["config.toml"].decode())
    except ValueError as error:
        raise ValueError(f"{Path(path, 'config.toml')}: {error}; restore it") from error
    for key in ("backend", "data"):
        config.pop(key, None)
    config.get("pinpointer", {}).pop("columns", None)
    kind = BoxVae if run.report.get("stored") == "box-vae" else KINDS[model["kind"]]
    estimator = kind(random_state=config.pop("seed", 0), config=config)
    estimator._run = run
    if model["kind"] == "autoencoder":
        config.pop("methods", None)
    if isinstance(estimator, IossVae):
        estimator.method = run.report["stored"]
    if isinstance(estimator, CausalRepClassifier):
        estimator.classes_ = np.sort(parsed_classes(model["classes"]))
    if model["columns"]:
        estimator.feature_names_in_ = np.array(model["columns"], dtype=object)
    if width := len(model["columns"]) or (not model["reads_images"] and model["width"]):
        estimator.n_features_in_ = width
    return estimator
