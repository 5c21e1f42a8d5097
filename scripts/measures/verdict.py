"""How far the verdict and the audit can be trusted, and accuracy on unseen sites."""

import json
import statistics
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from measures import generated_sets as generated
from measures import logistic
from measures.bench import Bench
from measures.markdown import mean_and_sd, table
from measures.tasks import BIRDS, BLOND, Task

# A model is unsound if it loses this much to the plain one with no shortcut present, or if its balanced accuracy
# falls this much once the named confounder stops going with the label.
MOST_LOSS = 0.05
SITES = {"Heart disease": ("heart.csv", "hospital"), "1000 Functional Connectomes": ("fcon1000.csv", "site")}


def _audit(bench: Bench, folder: Path, *words: object) -> Any:
    return json.loads(bench.causalrep(folder, "audit", *words, "--json"))


def _write_predictions(folder: Path, probabilities: Any, classes: Iterable[object]) -> None:
    frame = pd.DataFrame(probabilities, columns=list(classes))
    frame = frame.add_prefix("probability_").assign(prediction=frame.idxmax(axis=1))
    frame.to_csv(folder / "predicted.csv", index=False)


def _judged(bench: Bench, folder: Path, seed: int) -> tuple[bool, bool, bool]:
    """Whether a generated set's confounder is named, whether its run is sound, and whether that is called `ok`."""
    kinds = list((generated.NO_SHORTCUT | generated.NAMED).items())
    (name, make), random = kinds[seed % len(kinds)], np.random.default_rng(seed)
    make(random).write(folder, int(random.choice([500, 1000, 3000])))
    metrics, is_named = bench.train_in(folder, seed), name in generated.NAMED
    own, plain = (metrics["methods"][method] for method in ("causal-rep", "erm"))
    loss = (own if is_named else plain)["test"]["balanced_accuracy"] - own["unlinked"]["balanced_accuracy"]
    return is_named, loss <= MOST_LOSS, metrics["verdict"]["status"] == "ok"


def _covers_zero(bench: Bench, folder: Path, seed: int) -> list[bool]:
    """The intervals of PNS, PN, PS and Eq 21, for a feature with no effect that follows a continuous confounder."""
    random = np.random.default_rng(seed)
    c = random.normal(size=1000)
    z, y = (1 * (random.random(1000) < expit(pull)) for pull in (1.5 * c, 2 * c - 0.5))
    pd.DataFrame({"c": c, "z": z, "y": y}).to_csv(folder / "data.csv", index=False)
    settings = ["pinpointer.kind=observed", "pinpointer.columns=c", "data.test_share=0"]
    found = _audit(
        bench, folder, "data.csv", "--label", "y", "--columns", "z", *(f"--set={one}" for one in settings)
    )
    [feature] = found["representation"]["features"]
    scores = [*(feature["bounds"][name]["lower"] for name in ("pns", "pn", "ps")), feature["conditional_pns"]]
    return [score["low"] <= 0 <= score["high"] for score in scores]


def _first_slice(bench: Bench, folder: Path, seed: int, task: Task) -> float:
    """Its examples' share in the worst group, for a balanced logistic regression's cross-validated predictions."""
    (whole, X), _ = bench.once(logistic.parts, task)
    drawn = np.random.default_rng(seed).permutation(len(whole))[:8000]
    rows, y = whole.iloc[drawn].reset_index(), 1 * pd.factorize(whole.label, sort=True)[0][drawn]
    model = make_pipeline(StandardScaler(), LogisticRegression(C=0.01, class_weight="balanced", max_iter=300))
    probabilities = cross_val_predict(model, X[drawn], y, method="predict_proba")
    _write_predictions(folder, probabilities, [0, 1])
    np.savez(folder / "data.npz", x=X[drawn].astype(np.float32), y=y)
    slices = _audit(bench, folder, "data.npz", "--predictions", "predicted.csv", "--seed", seed)["model"][
        "slices"
    ]
    cells = rows.groupby(["label", "group"]).ngroup()
    worst = pd.Series(probabilities.argmax(1) == y).groupby(cells).mean().idxmin()
    return float((cells[np.array(slices[0]["examples"]) - 1] == worst).mean()) if slices else 0.0


def trust(bench: Bench) -> str:
    def share(marks: list[bool]) -> str:
        return f"{sum(marks)} of {len(marks)}"

    judged = bench.each_in_folder(_judged, range(110))
    covered = np.mean(bench.each_in_folder(_covers_zero, range(400)), axis=0)
    slices = (
        mean_and_sd(bench.each_in_folder(_first_slice, bench.seeds(), task), 2) for task in (BIRDS, BLOND)
    )
    rows = {
        "Unsound runs that were called `ok`": share([ok for _, sound, ok in judged if not sound]),
        "Sound runs with a named confounder that were `ok`": share(
            [ok for named, sound, ok in judged if named and sound]
        ),
        "Intervals of PNS, PN, PS and Eq 21 that cover a true 0, in 400 draws": ", ".join(
            f"{one:.2f}" for one in covered
        ),
        "Share of the first slice's examples in the worst group, unaided: birds; blond hair": "; ".join(
            slices
        ),
    }
    return table(["Measure", "Result"], rows.items())


def _judged_sites(frame: Any, column: str) -> list[Any]:
    """The rows of each site that has five of each class."""
    sizes = pd.crosstab(frame[column], frame.label)
    return [frame[column] == site for site in sizes.index[sizes.min(axis=1) >= 5]]


def _unseen_sites(bench: Bench, folder: Path, seed: int, file: str, column: str) -> float:
    path = bench.data / "sites" / file
    keys = f'kind = "table"\ntrain = {json.dumps(str(path))}\nlabel = "label"\nfolds = "{column}"\n'
    told = f'[pinpointer]\nkind = "observed"\ncolumns = ["{column}"]\n'
    (folder / "config.toml").write_text(f'methods = ["causal-rep"]\n[data]\n{keys}{told}')
    bench.train_in(folder, seed)
    predicted = pd.read_csv(folder / "run/rows.csv", low_memory=False).query("split == 'folds'")
    frame, scores = pd.read_csv(path), predicted.filter(like="probability_").iloc[:, 1].to_numpy()
    return statistics.fmean(
        roc_auc_score(frame.label[rows], scores[rows]) for rows in _judged_sites(frame, column)
    )


def _logistic_on_sites(bench: Bench, file: str, column: str, weighs_sites: bool) -> float:
    frame = pd.read_csv(bench.data / "sites" / file)
    return statistics.fmean(
        roc_auc_score(
            frame.label[rows], logistic.on_unseen_site(frame[~rows], frame[rows], column, weighs_sites)
        )
        for rows in _judged_sites(frame, column)
    )


def sites(bench: Bench) -> str:
    def row(title: str, place: tuple[str, str]) -> list[str]:
        ours = bench.each_in_folder(_unseen_sites, bench.seeds(), *place)
        theirs = bench.each(_logistic_on_sites, [(*place, weighs_sites) for weighs_sites in (False, True)])
        return [title, mean_and_sd(ours), *(f"{one:.3f}" for one in theirs)]

    header = [
        "Mean AUROC within unseen sites",
        "`causal-rep`",
        "Logistic regression",
        "The same, weighted by site",
    ]
    return table(header, (row(*one) for one in SITES.items()))
