"""Learn features that ignore a shortcut, audit any model or representation, and score disentanglement.

The estimators follow scikit-learn's conventions, and run the engine of the `causalrep` command.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._native import VERSION

if TYPE_CHECKING:
    from ._audit import audit
    from ._datasets import Dataset, Split, load_dataset
    from ._find import find_shortcuts
    from ._groups import worst_group_accuracy, worst_group_scorer
    from ._load import load
    from ._report import CausalRepWarning, Report
    from ._scores import dci, ioss, irs, mig, sap, score
    from ._shortcuts import Shortcuts
    from ._supervised import CausalRepClassifier, CausalRepRegressor
    from ._transformers import BoxVae, IossVae, UnsupervisedCausalRep

__version__: str = VERSION
__all__ = [
    "BoxVae",
    "CausalRepClassifier",
    "CausalRepRegressor",
    "CausalRepWarning",
    "Dataset",
    "IossVae",
    "Report",
    "Shortcuts",
    "Split",
    "UnsupervisedCausalRep",
    "audit",
    "dci",
    "find_shortcuts",
    "ioss",
    "irs",
    "load",
    "load_dataset",
    "mig",
    "sap",
    "score",
    "worst_group_accuracy",
    "worst_group_scorer",
]
_PARTS = (
    "_audit",
    "_datasets",
    "_find",
    "_groups",
    "_load",
    "_report",
    "_scores",
    "_shortcuts",
    "_supervised",
    "_transformers",
)

if not TYPE_CHECKING:
    # Imported on first use: the commands live in this package, and must not wait for scikit-learn.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        for part in _PARTS:
            members = vars(import_module(f".{part}", __name__))
            for public in members.keys() & __all__:
                # Pickles then name the package, and outlive any change to its files.
                members[public].__module__ = __name__
                globals()[public] = members[public]
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
