"""The worked examples and the notebook. A generated table stands in for the download of Adult."""

import json
import runpy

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


def test_the_page_on_ones_own_trainer_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in python_blocks("own-trainer.md"):
        exec(block, names)  # noqa: S102
    assert names["found"].names and set(names["report"]["others"]["mine"]) == set(names["data"].splits)


def test_the_notebook_has_the_code_of_the_first_two():
    cells = json.loads((ROOT / "examples/audit_and_train.ipynb").read_text(encoding="utf-8"))["cells"]
    code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    assert code == python_blocks("examples.md")[:2]


def test_fine_tuning_in_pytorch_gives_up_the_shortcut():
    """On generated sentences, whose topic goes with a mild sentiment. It downloads MiniLM."""
    example, random = runpy.run_path(str(ROOT / "examples/fine_tune.py")), np.random.default_rng(0)
    verdicts = [["dull", "poor", "weak", "awful", "bad"], ["fine", "good", "great", "lovely", "superb"]]
    topics = [
        ["pizza", "pasta", "soup", "salad", "curry"],
        ["goalkeeper", "striker", "referee", "midfielder", "defender"],
    ]

    def draw(rows, agreement):
        y = random.integers(2, size=rows)
        said, about = (np.where(random.random(rows) < share, y, 1 - y) for share in (0.8, agreement))
        words = [
            (*random.choice(topics[topic], 2), random.choice(verdicts[verdict]))
            for verdict, topic in zip(said, about, strict=True)
        ]
        return [
            f"On day {day}, the {a} and the {b} were {verdict}." for day, (a, b, verdict) in enumerate(words)
        ], y

    (X, y), (X_far, y_far) = draw(1000, 0.9), draw(300, 0.1)
    plain, ours = (
        np.mean(
            example["predict"](
                example["fine_tune"](X, y.tolist(), 24, 0, is_plain=is_plain, erases=True), X_far
            ).numpy()
            == y_far
        )
        for is_plain in (True, False)
    )
    assert ours > 0.65 and plain < 0.4, (ours, plain)
