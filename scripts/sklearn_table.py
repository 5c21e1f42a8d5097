"""The ten lines of scikit-learn that `scripts/benchmark` times a default run on a small table against.

`make FOLDER SEED ROWS` writes a generated table and a config for it. `run FOLDER` fits a cross-validated logistic
regression and boosted trees, and prints the better accuracy on the test rows.
"""

import json
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegressionCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

CONFIG = '[data]\nkind = "table"\ntrain = "train.csv"\ntest = "test.csv"\nlabel = "y"\n'


def make(folder: Path, seed: int, rows: int) -> None:
    """Twelve numbers, of which four tell the class, and a category."""
    random = np.random.default_rng(seed)
    for name, count in (("train", rows), ("test", rows // 4)):
        y = random.integers(2, size=count)
        x = random.normal(size=(count, 12)) + np.outer(y, np.arange(12) < 4)
        table = pd.DataFrame(x.round(3), columns=[f"measure_{letter}" for letter in "abcdefghijkl"])
        table.assign(site=random.choice(list("ABCD"), count), y=y).to_csv(folder / f"{name}.csv", index=False)
    (folder / "table.toml").write_text(CONFIG)


def run(folder: Path) -> float:
    train, test = (pd.get_dummies(pd.read_csv(folder / f"{name}.csv")) for name in ("train", "test"))
    y, new_y = train.pop("y"), test.pop("y")
    test = test.reindex(columns=train.columns, fill_value=False)
    models = [make_pipeline(StandardScaler(), LogisticRegressionCV()), HistGradientBoostingClassifier()]
    return max(float(model.fit(train, y).score(test, new_y)) for model in models)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if sys.argv[1] == "make":
        make(Path(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]))
    else:
        print(json.dumps({"accuracy": run(Path(sys.argv[2]))}))
