"""Write the NumPy, SciPy and scikit-learn values that the Rust tests compare against.

Nothing here shares code or method with the Rust side: regressions are plain least squares on the
full design matrix, and gradients are central differences in float64.
"""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import log_softmax, softmax
from scipy.stats import binomtest, entropy
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.mixture import GaussianMixture

Array = NDArray[np.float64]
OUT = Path(__file__).parent.parent / "crates/engine/tests/engine/reference.json"
AUDIT_OUT = Path(__file__).parent.parent / "crates/metrics/tests/reference.json"
ROWS, FEATURES = 23, 4
RIDGE, POSITIVITY = 0.3, 0.7
# Constants that are part of what the Rust side defines.
UNEXPLAINED_FLOOR, CONFOUNDER_RIDGE, MIXTURE_FLOOR = 1e-4, 1e-3, 1e-4


def standardise(f: Array, w: Array) -> Array:
    centred = f - w @ f
    return np.asarray(centred / np.sqrt(w @ centred**2))


def r_squared(f: Array, c: Array, w: Array) -> Array:
    fits = [LinearRegression().fit(c, column, w).score(c, column, w) for column in f.T]
    return np.array(fits)


def linear_score(form: str, c: Array, y: Array, w: Array, f: Array) -> float:
    z, d = standardise(f, w), f.shape[1]
    design = np.hstack([z, c, np.ones((len(f), 1))])
    root = np.sqrt(w)[:, None]
    stacked = np.vstack([design * root, np.sqrt(RIDGE) * np.eye(d, design.shape[1])])
    targets = np.vstack([y * root, np.zeros((d, y.shape[1]))])
    theta = np.linalg.lstsq(stacked, targets, rcond=1e-10)[0]
    beta, gamma = theta[:d], theta[d:-1]
    given_c = (w @ (y - LinearRegression().fit(c, y, w).predict(c)) ** 2).sum()
    if form == "partial-r2":
        left = ((targets - stacked @ theta) ** 2).sum() / given_c
        return float(-0.5 * np.log(left + UNEXPLAINED_FLOOR))
    cross = (w @ ((z @ beta) * ((c - w @ c) @ gamma))).sum() if form == "eq21" else 0.0
    return float(((beta**2).sum() + 2 * cross) / (2 * given_c))


def log_likelihood(theta: Array, z: Array, c: Array, y: Array, w: Array) -> float:
    logits = np.hstack([z, c, np.ones((len(z), 1))]) @ theta
    return float(w @ (log_softmax(logits, axis=1) * y).sum(axis=1))


def softmax_score(c: Array, y: Array, w: Array, fitted_on: Array) -> Callable[[Array], float]:
    """Fit Eq 20 once, and return the gain as a function of f with that fit held fixed."""
    z = standardise(fitted_on, w)
    ridges = np.array([RIDGE] * z.shape[1] + [CONFOUNDER_RIDGE] * (c.shape[1] + 1))

    def cost(flat: Array) -> float:
        theta = flat.reshape(len(ridges), -1)
        return float(0.5 * (ridges @ theta**2).sum() - log_likelihood(theta, z, c, y, w))

    found = minimize(cost, np.zeros(len(ridges) * y.shape[1]), jac="3-point", tol=1e-10)
    theta = found.x.reshape(len(ridges), -1)
    baseline = log_likelihood(theta, 0 * z, c, y, w)
    return lambda f: log_likelihood(theta, standardise(f, w), c, y, w) - baseline


def differences(function: Callable[[Array], float], at: Array) -> Array:
    steps = 1e-5 * np.eye(at.size).reshape(-1, *at.shape)
    slopes = [(function(at + step) - function(at - step)) / 2e-5 for step in steps]
    return np.array(slopes).reshape(at.shape)


def loss_case(form: str, f: Array, c: Array, y: Array, w: Array) -> dict[str, Any]:
    score = softmax_score(c, y, w, f) if form == "softmax" else partial(linear_score, form, c, y, w)

    def positivity(f: Array) -> float:
        return float(-POSITIVITY * np.log(1 - r_squared(f, c, w) + UNEXPLAINED_FLOOR).mean())

    gradient = differences(lambda f: positivity(f) - score(f), f)
    return {"form": form, "pns": -score(f), "positivity": positivity(f), "gradient": gradient}


def conditional_pns(f: Array, c: Array, y: Array) -> Array:
    design = np.hstack([f, c])
    fit = LinearRegression().fit(design, y)
    noise = ((y - fit.predict(design)) ** 2).mean(axis=0).sum()
    through_c = (c - c.mean(axis=0)) @ fit.coef_[:, f.shape[1] :].T
    parts = [np.outer(column - column.mean(), fit.coef_[:, j]) for j, column in enumerate(f.T)]
    return np.array([(part**2 + 2 * part * through_c).sum() / (2 * noise * len(f)) for part in parts])


def cross_fitted(f: Array, c: Array, y: Array) -> tuple[Array, float, float]:
    """Eq 21 for each feature, Eq 22, and the partial R², from one refit for each row that is left out."""

    def noises(design: Array) -> Array:
        hat = design @ np.linalg.pinv(design, rcond=1e-9)
        kept = [np.arange(len(y)) != row for row in range(len(y))]
        unseen = np.array(
            [design[~rows][0] @ np.linalg.lstsq(design[rows], y[rows], rcond=1e-9)[0] for rows in kept]
        )
        return np.asarray(((y - hat @ y) * (y - unseen)).sum(axis=1))

    given = np.hstack([c, np.ones((len(y), 1))])
    design = np.hstack([f, given])
    noise, pulls = noises(design), np.linalg.pinv(design, rcond=1e-9)[: f.shape[1]]
    beta, centred = pulls @ y, f - f.mean(axis=0)
    products = beta @ beta.T - (pulls * noise) @ pulls.T
    through_c = given @ np.linalg.lstsq(given, centred, rcond=1e-9)[0]
    own, shared = centred.T @ centred / len(y), through_c.T @ through_c / len(y)
    cross = (beta * (through_c.T @ y / len(y))).sum(axis=1) - (products * shared).sum(axis=1)
    conditional = (np.diag(products * own) + 2 * cross) / (2 * noise.mean())
    joint = ((products * own).sum() + 2 * cross.sum()) / (2 * noise.mean())
    return conditional, float(joint), float(1 - noise.mean() / noises(given).mean())


def audit_case(f: Array, c: Array, y: Array) -> dict[str, Any]:
    others = [np.hstack([np.delete(f, j, axis=1), c]) for j in range(f.shape[1])]
    return {
        "confounders": c,
        "outcomes": y,
        "in_sample": conditional_pns(f, c, y),
        "conditional": cross_fitted(f, c, y)[0],
        "unconditional": np.array([cross_fitted(column[:, None], c, y)[1] for column in f.T]),
        "joint": np.array([cross_fitted(f, c, y)[1]]),
        "partial_r2": np.array([cross_fitted(column[:, None], c, y)[2] for column in f.T]),
        "redundancy": np.array(
            [LinearRegression().fit(x, f[:, j]).score(x, f[:, j]) for j, x in enumerate(others)]
        ),
    }


def ppca_score(components: int, fitted: Array, held_out: Array) -> float:
    pca = PCA(components, svd_solver="full").fit(fitted)
    # scikit-learn divides by n - 1, and the maximum-likelihood fit by n.
    pca.explained_variance_ *= 1 - 1 / len(fitted)
    pca.noise_variance_ *= 1 - 1 / len(fitted)
    return float(pca.score(held_out))


def evaluation_values() -> dict[str, Any]:
    random = np.random.default_rng(3)
    labels = random.integers(3, size=60)
    # Few distinct rows, so that there are ties.
    probabilities = softmax(
        np.eye(3)[labels] + random.integers(3, size=(60, 3)) * [1.13, 0.87, 0.71], axis=1
    ).round(7)
    predicted = probabilities.argmax(axis=1)
    hits, confidence = predicted == labels, probabilities.max(axis=1)
    bins = (10 * confidence).astype(int)
    wilson = binomtest(int(hits.sum()), 60).proportion_ci(method="wilson")
    return {
        "labels": labels,
        "probabilities": probabilities,
        "accuracy": [hits.mean(), wilson.low, wilson.high],
        "balanced_accuracy": balanced_accuracy_score(labels, predicted),
        "auroc": np.mean([roc_auc_score(labels == k, probabilities[:, k]) for k in range(3)]),
        "calibration_error": np.abs(np.bincount(bins, confidence - hits)).sum() / 60,
    }


def ioss_case(f: Array) -> dict[str, Any]:
    probes, trim = np.random.default_rng(5).random((40, f.shape[1])).round(3), 0.1

    def penalty(f: Array) -> float:
        edge = int(np.ceil(trim * len(f)))
        low, high = np.sort(f, axis=0)[[edge, -1 - edge]]
        gaps = cdist((low + probes * (high - low)) / np.ptp(f, axis=0), f / np.ptp(f, axis=0)).min(axis=1)
        return float(np.sort(gaps)[-1 - int(trim * len(probes))])

    return {"probes": probes, "trim": trim, "penalty": penalty(f), "gradient": differences(penalty, f)}


def audit_values(inputs: dict[str, Array]) -> dict[str, Any]:
    f, continuous = inputs["features"], inputs["continuous"][:, :1]
    pairs = [
        (inputs["discrete_c"], inputs["classes"]),
        (inputs["continuous_c"], continuous),
        (np.zeros((ROWS, 0)), inputs["binary"]),
    ]
    fitted, held_out = f[:15], f[15:]
    pca = PCA().fit(fitted)
    return {
        "features": f,
        "cases": [audit_case(f, c, y) for c, y in pairs],
        "evaluation": evaluation_values(),
        "fitted_scores": pca.transform(fitted),
        "held_out_scores": pca.transform(held_out),
        "held_out_likelihood": np.array([ppca_score(k, fitted, held_out) for k in range(FEATURES)]),
    }


def write(path: Path, values: dict[str, Any]) -> None:
    text = json.dumps(values, separators=(",", ":"), default=lambda array: array.round(7).tolist())
    path.write_text(text + "\n")


def host_values(inputs: dict[str, Array], w: Array) -> dict[str, Any]:
    f, c, y, points = (inputs[name] for name in ("features", "continuous_c", "classes", "points"))
    z = standardise(f, w)
    logistic = LogisticRegression(C=1 / RIDGE, tol=1e-10).fit(z, y.argmax(axis=1), w)
    pca = PCA(2).fit(f)
    floor = MIXTURE_FLOOR * points.var(axis=0).mean()
    mixture = GaussianMixture(3, reg_covar=floor, tol=1e-9, n_init=5, random_state=0).fit(points)
    target = inputs["continuous"][:, :1]
    left = [(x - LinearRegression().fit(c, x, w).predict(c))[:, 0] for x in (f[:, :1], target)]
    covariance = np.cov(left, aweights=w)
    return {
        "conditional_pns": conditional_pns(f, c, y),
        "r_squared": r_squared(f, c, w),
        "partial_correlation": covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1]),
        "linear": Ridge(RIDGE).fit(z, inputs["continuous"], w).predict(z),
        "logistic": logistic.predict_proba(z),
        "eigenvalues": pca.explained_variance_ * (ROWS - 1) / ROWS,
        "directions": np.abs(pca.components_.T),
        "posterior_variance": pca.noise_variance_ / pca.explained_variance_[1],
        "effective_rank": np.exp(entropy(pca.explained_variance_)),
        "mixture_log_likelihood": mixture.score(points),
        "mixture_confidence": mixture.predict_proba(points).max(axis=1),
    }


def main() -> None:
    random = np.random.default_rng(7)
    c = random.normal(size=(ROWS, 2))
    f = random.normal(size=(ROWS, FEATURES)) * [1, 2, 0.5, 3] + c @ random.normal(size=(2, FEATURES)) + 1
    continuous = f @ random.normal(size=(FEATURES, 2)) + 2 * c + 3 * random.normal(size=(ROWS, 2))
    ranks = continuous[:, 0].argsort().argsort()
    blobs = [random.normal(size=(n, 2)) @ random.normal(size=(2, 2)) for n in (20, 30, 40)]
    inputs: dict[str, Array] = {
        "features": f.round(3),
        "weights": random.uniform(0.2, 3, size=(ROWS, 1)).round(3),
        "continuous_c": c.round(3),
        # Of short rank: its columns sum to 1, and no row has the last value.
        "discrete_c": np.eye(4)[np.digitize(c[:, 0], [-0.5, 0.3])],
        "binary": (ranks[:, None] > 12).astype(np.float64),
        "classes": np.eye(3)[ranks // 8],
        "continuous": continuous.round(3),
        "points": np.vstack([blobs[0], blobs[1] + [7, 0], blobs[2] + [2, 8]]).round(3),
    }
    w = inputs["weights"][:, 0] / inputs["weights"].sum()
    pairs = [("discrete_c", "binary"), ("discrete_c", "classes"), ("continuous_c", "continuous")]
    cases = [(form, *pair) for form in ("partial-r2", "eq67", "eq21") for pair in pairs]
    cases += [("softmax", "discrete_c", "classes"), ("softmax", "continuous_c", "classes")]
    losses = [
        {"confounders": by, "outcomes": of} | loss_case(form, inputs["features"], inputs[by], inputs[of], w)
        for form, by, of in cases
    ]
    values = {"ridge": RIDGE, "positivity": POSITIVITY, **inputs, **host_values(inputs, w), "losses": losses}
    write(OUT, values | {"ioss": ioss_case(inputs["features"])})
    write(AUDIT_OUT, audit_values(inputs))


if __name__ == "__main__":
    main()
