"""What the autoencoders share: the way back from a code."""

import json
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array

from ._estimator import Estimator
from ._settings import thread_count


class Autoencoder(Estimator):
    def inverse_transform(self, X: ArrayLike) -> NDArray[Any]:
        """The row that the decoder expects for each code, in the units of the data that was given to `fit`.

        Images are (rows, height, width, channels) at the model's resolution. A table has its input columns in order, with the
        likeliest of each category. With an encoder, the rows are its embeddings.
        """
        codes, latents = (
            check_array(X, dtype=np.float64, order="C", input_name="X"),
            len(self.get_feature_names_out()),
        )
        if codes.shape[1] != latents:
            raise ValueError(
                f"X has {codes.shape[1]} columns; give the {latents} latents that `transform` gives"
            )
        buffer, described = self._fitted.model.decode(codes, thread_count(self.threads))
        inputs = np.frombuffer(buffer, np.float32).reshape(len(codes), -1).astype(np.float64)
        units, shape = json.loads(described)
        return np.stack([_column(inputs, unit) for unit in units], axis=1).reshape(len(codes), *shape)


def _column(inputs: NDArray[np.float64], unit: dict[str, Any] | None) -> Any:
    if unit is None:
        return np.full(len(inputs), None)
    own = inputs[:, unit["input"] :]
    if "levels" in unit:
        levels = np.array([level or None for level in unit["levels"]], dtype=object)
        return levels[own[:, : len(levels)].argmax(axis=1)]
    return unit["mean"] + unit["sd"] * own[:, 0]
