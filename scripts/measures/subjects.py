"""Whether figures and audits stay honest when each patient has many rows. All the data is generated."""

import io
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import accuracy_score, balanced_accuracy_score, r2_score, roc_auc_score

from measures.bench import Bench, Metrics
from measures.markdown import table

SETS = 200
WIDTH = 8
NEW_PATIENTS = 5000
CONFIG = 'methods = ["causal-rep"]\n[data]\nkind = "table"\ntrain = "data.csv"\nlabel = "y"\n[training]\nsteps = 300\n'
FIGURES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "worst_group_accuracy": "worst class",
    "auroc": "AUROC",
    "r2": "R²",
    "rmse": "RMSE",
}


def _visits(random: np.random.Generator, patients: int, strength: float, is_number: bool = False) -> Any:
    """A patient's rows are alike, and have one label, which the first input causes with this `strength`."""
    own = random.normal(size=(patients, WIDTH))
    y = strength * own[:, 0] + random.logistic(size=patients)
    rows = np.repeat(np.arange(patients), random.integers(2, 51, patients))
    frame = pd.DataFrame(own[rows] + 0.4 * random.normal(size=(len(rows), WIDTH))).add_prefix("x").round(3)
    return frame.assign(
        patient_id=[f"P{row}" for row in rows], y=(y.round(3) if is_number else 1 * (y > 0))[rows]
    )


def _trained(bench: Bench, folder: Path, seed: int, strength: float, is_number: bool = False) -> Metrics:
    random = np.random.default_rng(seed)
    _visits(random, int(random.integers(20, 151)), strength, is_number).to_csv(
        folder / "data.csv", index=False
    )
    (folder / "config.toml").write_text(CONFIG)
    return bench.train_in(folder, seed)


def _beats_chance(bench: Bench, folder: Path, seed: int) -> list[bool]:
    """By the check `accuracy`, and by the interval of balanced accuracy on the test rows."""
    metrics = _trained(bench, folder, seed, 0)
    [check] = (check for check in metrics["verdict"]["checks"] if check["name"] == "accuracy")
    low = metrics["methods"]["causal-rep"]["test"]["intervals"]["balanced_accuracy"]["low"]
    return [check["status"] == "ok", low > 0.5]


def _covers(bench: Bench, folder: Path, seed: int, is_number: bool) -> dict[str, bool]:
    intervals = _trained(bench, folder, seed, 2, is_number)["methods"]["causal-rep"]["test"]["intervals"]
    new = _visits(np.random.default_rng([seed, 1]), NEW_PATIENTS, 2, is_number)
    new.to_csv(folder / "new.csv", index=False)
    found = pd.read_csv(io.StringIO(bench.causalrep(folder, "predict", "run", "--input", "new.csv")))
    if is_number:
        truth = {
            "r2": r2_score(new.y, found.prediction),
            "rmse": np.sqrt(np.mean((new.y - found.prediction) ** 2)),
        }
    else:
        truth = {
            "accuracy": accuracy_score(new.y, found.prediction),
            "balanced_accuracy": balanced_accuracy_score(new.y, found.prediction),
            "worst_group_accuracy": (new.y == found.prediction).groupby(new.y).mean().min(),
            "auroc": roc_auc_score(new.y, found.probability_1),
        }
    return {
        key: intervals[key]["low"] <= own <= intervals[key]["high"]
        for key, own in truth.items()
        if key in intervals
    }


def _accuses(bench: Bench, folder: Path, seed: int) -> bool:
    """A model of the cause alone, audited against a patient's sex and a ward that most patients stay in."""
    random = np.random.default_rng(seed)
    frame = _visits(random, int(random.integers(20, 151)), 2)
    patients = pd.factorize(frame.patient_id)[0]
    sex, ward = (random.integers(count, size=patients.max() + 1)[patients] for count in (2, 4))
    ward = np.where(random.random(len(frame)) < 0.2, random.integers(4, size=len(frame)), ward)
    frame.assign(sex=sex, ward=ward).to_csv(folder / "data.csv", index=False)
    chances = expit(1.7 * frame.x0)
    pd.DataFrame({"prediction": 1 * (chances > 0.5), "probability": chances}).to_csv(
        folder / "mine.csv", index=False
    )
    words = [
        "audit",
        "data.csv",
        "--label",
        "y",
        "--predictions",
        "mine.csv",
        "--groups",
        "sex,ward",
        "--json",
    ]
    return bool(json.loads(bench.causalrep(folder, *words))["model"]["status"] in ("relies", "differs"))


def honesty(bench: Bench) -> str:
    seeds = range(bench.seeds()[0] * SETS, (bench.seeds()[0] + 1) * SETS)
    called = np.sum(bench.each_in_folder(_beats_chance, seeds), axis=0)
    covered = pd.DataFrame(
        [own for is_number in (False, True) for own in bench.each_in_folder(_covers, seeds, is_number)]
    )
    shares = covered[list(FIGURES)].astype(float).mean()
    rows = {
        "Coin-toss labels called better than chance: by the verdict; by the test interval": "; ".join(
            f"{count} of {SETS}" for count in called
        ),
        f"Coverage of the 95% intervals of {', '.join(FIGURES.values())}": ", ".join(
            f"{one:.3f}" for one in shares
        ),
        "Audits of a sound model that said `relies` or `differs`": f"{sum(bench.each_in_folder(_accuses, seeds))} of {SETS}",
    }
    return table(["Measure", "Result"], rows.items())
