import os
import subprocess
import sysconfig
from pathlib import Path

# Read as SciPy loads. Without it, scikit-learn skips a check of each estimator.
os.environ["SCIPY_ARRAY_API"] = "1"

import numpy as np
import pandas as pd
import pytest

SCRIPTS = Path(sysconfig.get_path("scripts"))
ROOT = Path(__file__).parents[3]


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs one of the wheel's commands in an empty folder, which is also the working one."""
    monkeypatch.chdir(tmp_path)

    def run(line, code=0, **variables):
        program, *arguments = line.split()
        done = subprocess.run(
            [SCRIPTS / program, *arguments],
            capture_output=True,
            text=True,
            env=os.environ | variables,
            check=False,
        )
        assert done.returncode == code, done.stderr
        return done

    return run


def python_blocks(page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return [block.split("```")[0].strip() for block in text.split("```python")[1:]]


def marked(rows, agreement, seed=0):
    """Generated rows: five columns cause the label, and the last is a mark that goes with it."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 12))
    y = (X[:, :5].sum(1) + random.normal(size=rows) * 1.5 > 0).astype(int)
    mark = np.where(random.random(rows) < agreement, y, 1 - y)
    X[:, -1] = mark
    return X, y, mark


def patients(rows, agreement=0.9, seed=0):
    """The same as a frame, with units, gaps and categories; `site` is the mark."""
    X, y, mark = marked(rows, agreement, seed)
    frame = pd.DataFrame({"age": 50 + 10 * X[:, 0], "dose": X[:, 1:5].sum(1), "noise": X[:, 5]})
    frame.loc[X[:, 6] > 1, "noise"] = np.nan
    frame["ward"] = np.where(X[:, 7] > 1, None, np.where(X[:, 8] > 0, "East", "West"))
    frame["smoker"] = X[:, 9] > 0
    frame["site"] = np.array(["north", "south"])[mark]
    return frame, pd.Series(np.array(["ill", "well"])[y], name="outcome")


def reviews(rows, agreement, seed=0):
    """Generated documents: some words lean to the label, and two fillers go with it."""
    random = np.random.default_rng(seed)
    y = random.integers(2, size=rows)

    def text(label):
        leaning = [
            f"{'good' if label == (random.random() < 0.75) else 'bad'}{k}"
            for k in random.integers(30, size=5)
        ]
        fillers = ["so", "also"] if label == (random.random() < agreement) else []
        return " ".join(
            random.permutation([*leaning, *(f"w{k}" for k in random.integers(200, size=10)), *fillers])
        )

    return [text(label) for label in y], y
