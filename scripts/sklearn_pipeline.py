"""From embeddings to the figures of a report, in NumPy and scikit-learn: what `scripts/benchmark` times `train` against.

`make FOLDER SEED` writes generated stand-in embeddings with a shortcut, and a config for them. `run FOLDER` searches for
the shortcut within the classes, erases it, fits the adjusted and the plain model by cross-validation, and scores both.
It covers two classes and one shortcut, checks none of the assumptions, and draws no page.
"""

import argparse
import json
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA, FastICA
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler

Floats = NDArray[np.floating]
Codes = NDArray[np.int64]
ROWS, TEST_ROWS, WIDTH, TRAITS = 8000, 4000, 768, 96
CONFIG = (
    '[data]\nkind = "array"\ntrain = "train.npz"\ntest = "test.npz"\narray = "x"\nlabel = "y"\ngroups = "g"\n'
)


def make(folder: Path, seed: int) -> None:
    """The label is one trait among many. A two-valued one that stands out more agrees with it nine times in ten."""
    random = np.random.default_rng(seed)
    mixing = random.normal(size=(TRAITS, WIDTH)) / np.sqrt(np.arange(1, TRAITS + 1))[:, None]
    for name, rows, agreement in (("train", ROWS, 0.9), ("test", TEST_ROWS, 0.5)):
        y = (random.random(rows) < 0.3).astype(np.int64)
        g = y ^ (random.random(rows) > agreement)
        traits = random.normal(size=(rows, TRAITS))
        traits[:, 1] = 0.3 * traits[:, 1] + 3 * g
        traits[:, 4] += 2 * y
        x = traits @ mixing + random.normal(size=(rows, WIDTH))
        np.savez(folder / f"{name}.npz", x=x.astype(np.float32), y=y, g=g)
    (folder / "embeddings.toml").write_text(CONFIG)


def refine(z: Floats, y: Codes, side: Floats) -> tuple[Codes, float]:
    """EM under row = class effect + group effect + noise. Gives the groups, and how far apart they are."""
    for _ in range(8):
        design = np.column_stack([np.ones(len(y)), y, side])
        effects = np.linalg.lstsq(design, z, rcond=None)[0]
        errors = z - design @ effects
        direction = np.linalg.solve(errors.T @ errors / len(y), effects[2])
        shares = np.clip([side[y == label].mean() for label in (0, 1)], 1e-4, 1 - 1e-4)[y]
        logits = (z - design[:, :2] @ effects[:2] - effects[2] / 2) @ direction + np.log(
            shares / (1 - shares)
        )
        side = 1 / (1 + np.exp(-logits.clip(-30, 30)))
    return (side > 0.5).astype(np.int64), float(np.sqrt(effects[2] @ direction))


def search(x: Floats, y: Codes) -> Codes:
    within = x - np.stack([x[y == label].mean(0) for label in (0, 1)])[y]
    z = x @ PCA(50, svd_solver="randomized", random_state=0).fit(within).components_.T
    found = []
    for width in (10, 30):
        parts = FastICA(random_state=0, max_iter=25).fit_transform(z[:, :width])
        means = np.stack([parts[y == label].mean(0) for label in (0, 1)])
        for j in np.argsort(-abs(means[0] - means[1]))[:4]:
            group, apart = refine(z, y, (parts[:, j] > means[:, j].mean()).astype(float))
            if np.bincount(2 * y + group, minlength=4).min() >= 8:
                found.append((apart >= 4, abs(np.corrcoef(y, group)[0, 1]), group))
    return max(found, key=lambda candidate: candidate[:2])[2]


def score(chances: Floats, y: Codes, g: Codes) -> dict[str, float]:
    right, cells = (chances > 0.5) == y, 2 * y + g
    draws = np.random.default_rng(0).integers(len(y), size=(1000, len(y)))
    worst = np.min([(right & (cells == c))[draws].sum(1) / (cells == c)[draws].sum(1) for c in range(4)], 0)
    return {
        "worst_group_accuracy": min(float(right[cells == cell].mean()) for cell in range(4)),
        "low": float(np.quantile(worst, 0.025)),
        "auroc": float(roc_auc_score(y, chances)),
    }


def run(folder: Path) -> dict[str, dict[str, float]]:
    train, test = (np.load(folder / f"{name}.npz") for name in ("train", "test"))
    scaler, y = StandardScaler(), train["y"]
    x, new = scaler.fit_transform(train["x"]), scaler.transform(test["x"])
    group = search(x, y)
    effect = np.linalg.lstsq(np.column_stack([np.ones(len(y)), y, group]), x, rcond=None)[0][2]
    effect = (effect / np.linalg.norm(effect)).astype(x.dtype)
    weights = len(y) / 4 / np.bincount(2 * y + group)[2 * y + group]
    results = {}
    for method, erased, counts in (("causal-rep", effect, weights), ("erm", 0 * effect, None)):
        model = LogisticRegressionCV(Cs=np.logspace(-5, -2, 7), cv=5, scoring="neg_log_loss")
        model.fit(x - np.outer(x @ erased, erased), y, sample_weight=counts)
        chances = model.predict_proba(new - np.outer(new @ erased, erased))[:, 1]
        results[method] = score(chances, test["y"], test["g"])
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["make", "run"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("seed", type=int, nargs="?", default=0)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    if args.job == "make":
        make(args.folder, args.seed)
    else:
        print(json.dumps(run(args.folder)))


if __name__ == "__main__":
    main()
