"""What every estimator shares: fitting a run, applying its model, and storing it."""

import warnings
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _native
from ._files import StrPath, scratch
from ._frames import is_table
from ._migrate import stamped, upgraded
from ._new_rows import new_rows
from ._pipelines import names_from_pipeline
from ._report import CausalRepWarning, Report
from ._rows import FEW_ROWS, Inputs, Rows, is_path
from ._run import Run
from ._settings import Config, RandomState, assignments, flattened, seed, thread_count

# The checks whose warnings say that a figure may mislead.
WARNED = ("leak", "test", "folds", "cause", "adjustment", "reliance")
COMMON_KEYS = {"encoder": "data.encoder", "resolution": "data.resolution"}


class Estimator(TransformerMixin, BaseEstimator):
    # The config key of each parameter that stands for one.
    _KEYS: ClassVar[dict[str, str]]
    # The frames from a warning up to the caller of `fit`.
    _FIT_DEPTH: ClassVar[int] = 4

    backend: str
    config: Config | None
    encoder: StrPath | None
    random_state: RandomState
    resolution: int | None
    threads: int | None
    _run: Run
    _origins: NDArray[np.intp] | None = None

    def transform(self, X: Inputs) -> NDArray[np.float64]:
        """The learnt features of each row, as `causalrep encode` gives them.

        `X` is the same kind of data as was given to `fit`, or the path of a file or folder that the command reads.
        """
        return self._apply(X, predicts=False)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """The names of the columns of `transform`."""
        return np.array(self._fitted.description["features"], dtype=object)

    @property
    def report_(self) -> Report:
        """The verdict, what was adjusted for, and the rest of `metrics.json`."""
        return self._fitted.report

    @property
    def summary_(self) -> str:
        """The finding and the next step, in a few plain sentences."""
        return str(self.report_.get("summary", ""))

    def save(self, path: StrPath, *, rows: bool = False) -> None:
        """Write a run directory that `load` and the command open. `path` must be new or empty.

        Like a pickle, it holds no row of the data. With `rows=True` it keeps the report's examples and all of `rows_`.
        """
        self._fitted.save(path, rows)

    def to_onnx(self, path: StrPath, *, overwrite: bool = False, with_encoder: bool = False) -> None:
        """Write the model with its numeric preprocessing, as `causalrep export` does.

        `with_encoder` includes the pretrained encoder, so that the graph takes pictures of any size, or token ids.
        """
        self._fitted.model.export(path, overwrite, with_encoder)

    @property
    def _fitted(self) -> Run:
        check_is_fitted(self)
        return self._run

    def __getstate__(self) -> dict[str, Any]:
        return stamped(super().__getstate__())

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(upgraded(type(self), state))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_run")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.three_d_array = True
        return tags

    @property
    def _repr_html_(self) -> Callable[[], str]:
        return self.report_._repr_html_ if self.__sklearn_is_fitted__() else super()._repr_html_

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if not self.__sklearn_is_fitted__():
            return dict(super()._repr_mimebundle_(**options))
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    def _settings(self, rows: Rows, defaults: Config, derived: Config | None = None) -> list[str]:
        """A named parameter, or a key `derived` from one, outranks `config`, and that the `defaults`."""
        named = flattened(
            {key: getattr(self, name) for name, key in (COMMON_KEYS | self._KEYS).items()}
        ) | flattened(derived)
        common = {"backend": self.backend, "seed": seed(self.random_state)}
        return assignments(rows.config({**defaults, **flattened(self.config), **named, **common}))

    def _fit(self, X: Inputs, rows: Rows, defaults: Config, derived: Config | None = None) -> Self:
        """Trains on `rows`, which were made of `X`."""
        if rows.array is not None and not rows.feature_names:
            # A step that knows no names of its own calls its columns x0, x1 and so on.
            names = names_from_pipeline(self)
            rows.feature_names = [] if names == [f"x{place}" for place in range(len(names))] else names
        with scratch() as folder:
            _native.train(
                self._settings(rows, defaults, derived), rows.source(), folder, thread_count(self.threads)
            )
            self._run = Run.read(folder, on_cpu=self.backend not in ("auto", "gpu"))
        self._origins = rows.origins
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(self, name):
                delattr(self, name)
        if rows.array is not None or is_table(X):
            validate_data(self, X if rows.array is None else rows.array, skip_check_array=True)
        self._warn(rows.count or FEW_ROWS)
        return self

    def _warn(self, count: int) -> None:
        notes, verdict = list(self.report_["notes"]), self.report_["verdict"]
        if count < FEW_ROWS:
            notes.append(f"With only {count} rows, the verdict and the stopping point are unreliable.")
        elif verdict["status"] == "not-identified":
            notes.append(f"The verdict is not-identified: {' '.join(verdict['reasons'])} See `report_`.")
        warned = [check for check in verdict["checks"] if check["status"] == "warning"]
        notes += [check["finding"] for check in warned if check["name"] in WARNED]
        for note in notes:
            warnings.warn(note, CausalRepWarning, stacklevel=self._FIT_DEPTH)

    def _apply(self, X: Inputs, predicts: bool) -> NDArray[np.float64]:
        run = self._fitted
        rows = X if is_path(X) else self._new_rows(X).native()
        buffer, notes = run.model.apply(rows, predicts, thread_count(self.threads))
        for note in notes:
            warnings.warn(note, CausalRepWarning, stacklevel=3)
        values = np.frombuffer(buffer)
        return values.reshape(-1, len(run.description["classes" if predicts else "features"]) or 1)

    def _new_rows(self, X: Inputs) -> Rows:
        model = self._run.description
        width = getattr(self, "n_features_in_", len(model["columns"]))
        rows = new_rows(X, model, list(getattr(self, "feature_names_in_", map(str, range(width)))))
        if (
            rows.array is not None
            and rows.array.ndim == 2
            and model["width"] == width
            and not model["reads_images"]
        ):
            validate_data(self, rows.array, reset=False, skip_check_array=True)
        return rows
