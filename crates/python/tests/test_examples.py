"""The worked examples and the notebook. A generated table stands in for the download of Adult."""

import json

import numpy as np
import pytest
import sklearn.datasets
from conftest import ROOT, patients, python_blocks


@pytest.fixture(autouse=True)
def stand_in(monkeypatch):
    X, y = patients(4000)
    X = X.astype({"ward": "category", "site": "category"})  # as OpenML gives them
    monkeypatch.setattr(
        sklearn.datasets, "fetch_openml", lambda *_, **__: (X.rename(columns={"site": "sex"}), y)
    )


def test_the_worked_examples_run_and_show_what_they_say(capsys):
    names = {}
    for block in python_blocks("examples.md"):
        exec(block, names)  # noqa: S102
    assert names["report"]["model"]["status"] == "relies"
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    worst = {line[0]: float(line[1]) for line in lines if line[:1] in (["mine"], ["ours"], ["reweighted"])}
    assert worst["ours"] > worst["mine"] + 0.1, worst
    assert worst["reweighted"] > worst["mine"], worst
    # A latent that is left idle has no agreement, and rounding decides whether one is.
    assert np.nanmin(names["vae"].agreement_) < 0.8


def test_the_notebook_has_the_code_of_the_first_two():
    cells = json.loads((ROOT / "examples/audit_and_train.ipynb").read_text(encoding="utf-8"))["cells"]
    code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    assert code == python_blocks("examples.md")[:2]
