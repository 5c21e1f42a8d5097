"""Write the NumPy, SciPy and scikit-learn values that the measures of disentanglement are tested against."""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import sqrtm
from scipy.stats import entropy, kurtosis
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import balanced_accuracy_score, mutual_info_score, r2_score
from sklearn.neighbors import NearestCentroid

Array = NDArray[np.float64]
OUT = Path(__file__).parent.parent / "crates/metrics/tests/disentanglement/reference.json"
ROWS, FITTED, BINS = 600, 480, 20
# Categories, levels and a continuous factor.
ORDERED = [False, True, True]


def binned(values: Array) -> Array:
    return np.asarray(np.digitize(values, np.histogram_bin_edges(values, BINS)[:-1]), dtype=np.float64)


def mean_gap(scores: Array) -> float:
    ranked = np.sort(scores, axis=0)
    return float(np.mean(ranked[-1] - ranked[-2]))


def irs(codes: Array, levels: Array) -> float:
    def deviation(rows: Array) -> Array:
        return np.asarray(np.percentile(np.abs(rows - rows.mean(axis=0)), 99, axis=0))

    largest = np.abs(codes - codes.mean(axis=0)).max(axis=0)
    held = [np.mean([deviation(codes[f == level]) for level in np.unique(f)], axis=0) for f in levels.T]
    return float(np.average((1 - np.array(held) / largest).max(axis=0), weights=largest))


def predictability(column: Array, factor: Array, ordered: bool) -> float:
    if ordered:
        return float(np.corrcoef(column, factor)[0, 1] ** 2)
    guesses = NearestCentroid().fit(column[:, None], factor).predict(column[:, None])
    return max(float(balanced_accuracy_score(factor, guesses, adjusted=True)), 0.0)


def concentration(importance: Array) -> float:
    scores = 1 - entropy(importance, base=importance.shape[1], axis=1)
    return float(np.average(scores, weights=importance.sum(axis=1)))


def forest(codes: Array, factor: Array, ordered: bool) -> tuple[Array, float]:
    """The importances and the informativeness, on one split of the rows."""
    kind = RandomForestRegressor if ordered else RandomForestClassifier
    criterion = "squared_error" if ordered else "entropy"
    model = kind(criterion=criterion, max_depth=8, min_samples_leaf=5, max_features=None, random_state=0)
    guesses = model.fit(codes[:FITTED], factor[:FITTED]).predict(codes[FITTED:])
    truth, commonest = factor[FITTED:], np.bincount(factor[:FITTED].astype(int)).argmax()
    score = (
        r2_score(truth, guesses) if ordered else 1 - np.mean(guesses != truth) / np.mean(truth != commonest)
    )
    return model.feature_importances_, float(score)


def main() -> None:
    random = np.random.default_rng(0)
    shape = random.integers(3, size=ROWS)
    size = np.clip(shape + random.integers(6, size=ROWS), 0, 6)
    factors = np.column_stack([shape, size, random.uniform(0, 5, ROWS).round(5)])
    mixing = np.array([[1, 0.1, 0, 0], [0.05, 1, 0.4, 0], [0, 0.3, -1, 0]])
    noise = random.standard_t(6, size=(ROWS, 4)) * [0.15, 0.2, 0.2, 0.5]
    codes = (factors @ mixing + noise).round(5)

    covariance = np.cov(codes.T)
    root, trace = np.diag(np.sqrt(np.diag(covariance))), np.trace(covariance)
    levels = np.column_stack([shape, size, binned(factors[:, 2])])
    information = [
        [mutual_info_score(binned(z), f) / mutual_info_score(f, f) for f in levels.T] for z in codes.T
    ]
    kinds = list(zip(factors.T, ORDERED, strict=True))
    forests = [forest(codes, *kind) for kind in kinds]
    importance = np.column_stack([shares for shares, _ in forests])
    values = {
        "codes": codes.tolist(),
        "factors": factors.tolist(),
        "sd": codes.std(axis=0).tolist(),
        "kurtosis": kurtosis(codes, fisher=False).tolist(),
        "total_correlation": (np.log(np.diag(covariance)).sum() - np.linalg.slogdet(covariance)[1]) / 2,
        "wasserstein_dependency": 2 * (trace - np.trace(sqrtm(root @ covariance @ root))) / trace,
        "irs": irs(codes, levels),
        "information": information,
        "mig": mean_gap(np.array(information)),
        "sap": mean_gap(np.array([[predictability(z, *kind) for kind in kinds] for z in codes.T])),
        "importance": importance.tolist(),
        "dci": [concentration(importance), concentration(importance.T), np.mean([fit for _, fit in forests])],
    }
    OUT.write_text(json.dumps(values, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
