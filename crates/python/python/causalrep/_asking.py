"""An estimator, a function or a Hugging Face pipeline, asked about rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from ._edits import taken
from ._predictions import Columns, columns_of, probabilities
from ._rows import Inputs, Rows, is_texts

BATCH_ROWS = 2048
# A batch of wide rows has fewer, and about so many values.
BATCH_VALUES = 1 << 23
PIPELINE_BATCH_ROWS = 16


def is_model(value: object) -> bool:
    return hasattr(value, "predict") or callable(value)


@dataclass
class Asked:
    model: Any
    # The label's, in order, or none if it is a number.
    classes: list[str]

    def about(self, X: Inputs, count: int, wants_probabilities: bool = True) -> Rows:
        """Its predictions of the `count` rows of `X`, a batch at a time."""
        width = int(np.prod(X.shape[1:])) if isinstance(X, np.ndarray) else 1
        size = int(np.clip(BATCH_VALUES // width, 1, BATCH_ROWS))
        parts = []
        for rows in np.split(np.arange(count), range(size, count, size)):
            parts.append(self._columns(X if count <= size else taken(X, rows), wants_probabilities))
            if len(parts[-1][0][1]) != len(rows):
                raise ValueError(
                    f"the model gave {len(parts[-1][0][1])} predictions for {len(rows)} rows; give one for each"
                )
        columns = [
            (name, np.concatenate([np.asarray(dict(part)[name]) for part in parts])) for name, _ in parts[0]
        ]
        return Rows.of_columns(columns, count)

    def _columns(self, X: Inputs, wants_probabilities: bool) -> Columns:
        if hasattr(self.model, "task") and hasattr(self.model, "model") and callable(self.model):
            return self._of_records(self._of_pipeline(X))
        if not hasattr(self.model, "predict"):
            return self._of_output(self.model(X))
        columns = self._of_output(self.model.predict(X))
        has_probabilities = hasattr(self.model, "predict_proba") and self.classes and len(columns) == 1
        if wants_probabilities and has_probabilities:
            classes = [str(name) for name in getattr(self.model, "classes_", self.classes)]
            columns += probabilities(self.model.predict_proba(X), classes)
        return columns

    def _of_pipeline(self, X: Inputs) -> Any:
        options: dict[str, Any] = {"batch_size": PIPELINE_BATCH_ROWS}
        if self.model.task == "zero-shot-classification":
            found = self.model(list(X), candidate_labels=self.classes, **options)
            return [
                [
                    {"label": label, "score": score}
                    for label, score in zip(one["labels"], one["scores"], strict=True)
                ]
                for one in found
            ]
        options["top_k"] = self.model.model.config.num_labels
        if is_texts(X):
            # Texts of like lengths share a batch, so that little of it is padding.
            texts = list(X)
            order = np.argsort([len(text) for text in texts])
            found = self.model([texts[row] for row in order], truncation=True, **options)
            return [found[place] for place in np.argsort(order)]
        from PIL import Image

        return self.model([Image.fromarray(row) for row in np.asarray(X)], **options)

    def _of_output(self, output: Any) -> Columns:
        output = getattr(output, "logits", output)
        if hasattr(output, "detach"):
            output = output.detach().cpu().numpy()
        if isinstance(output, list) and output:
            first = output[0][0] if isinstance(output[0], list) else output[0]
            if isinstance(first, Mapping):
                return self._of_records(output)
        if isinstance(output, np.ndarray) and output.ndim == 2 and output.shape[1] > 1:
            are_logits = (output < 0).any() or not np.allclose(output.sum(axis=1), 1, atol=0.01)
            output = softmax(output, axis=1) if are_logits else output
        return columns_of(output, self.classes, "the model's output")

    def _of_records(self, records: list[Any]) -> Columns:
        """As a pipeline gives them: for each row a `label` and its `score`, or a list of those."""
        scores = [
            {one["label"]: one["score"] for one in (row if isinstance(row, list) else [row])}
            for row in records
        ]
        config = getattr(getattr(self.model, "model", None), "config", None)
        codes = {label: code for code, label in getattr(config, "id2label", {}).items()}

        def name(label: str) -> str:
            code = str(codes.get(label, label.removeprefix("LABEL_")))
            return code if label not in self.classes and code in self.classes else label

        if not self.classes:
            return [("prediction", [max(row.values()) for row in scores])]
        columns: Columns = [("prediction", [name(max(row, key=row.__getitem__)) for row in scores])]
        labels = sorted(scores[0])
        if len(labels) > 1 and all(sorted(row) == labels for row in scores):
            return columns + probabilities(
                [[row[label] for label in labels] for row in scores], [*map(name, labels)]
            )
        return [*columns, ("confidence", [max(row.values()) for row in scores])]
