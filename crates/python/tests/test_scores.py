"""`audit` and the scores of a code."""

import itertools
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, marked, patients
from scipy.spatial import KDTree

import causalrep


def test_ioss_equals_brute_force():
    Z = np.random.default_rng(0).normal(size=(40, 3)) @ np.triu(np.ones((3, 3)))
    scaled = (Z - Z.min(0)) / np.ptp(Z, axis=0)
    expected = KDTree(scaled).query(list(itertools.product(*scaled.T)))[0].max()
    assert causalrep.ioss(Z) == pytest.approx(expected, abs=1e-6)
    assert causalrep.ioss(list(itertools.product(range(3), range(4)))) == 0


def test_ioss_says_when_time_ran_out():
    with pytest.warns(causalrep.CausalRepWarning, match="between"):
        causalrep.ioss(np.random.default_rng(0).random((2000, 30)), budget=0)


def test_every_score_is_the_commands(command):
    random = np.random.default_rng(0)
    factors = pd.DataFrame({"size": random.integers(5, size=400), "kind": random.choice(list("abc"), 400)})
    Z = (np.c_[factors["size"], factors["kind"] == "b"] + random.normal(size=(400, 2)) * 0.2).astype(
        np.float32
    )
    np.save("z.npy", Z)
    factors.to_csv("factors.csv", index=False)
    expected = json.loads(command("causalrep score z.npy --factors factors.csv --json").stdout)
    report = causalrep.score(Z, factors)
    assert causalrep.ioss(Z) == report["ioss"] == expected["ioss"]
    for name in ("mig", "dci", "sap", "irs"):
        assert getattr(causalrep, name)(Z, factors) == report[name] == expected[name]
    assert "<svg" in report.html and "IOSS" in str(report)
    assert causalrep.mig(Z, factors.sample(frac=1, random_state=0)) < 0.1 < report["mig"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([np.eye(5, 1)], "only one column"),
        ([[[0, np.nan], [1, 2]]], "NaN"),
        ([np.eye(5, 2), np.arange(4)], "has 4 rows"),
        ([np.eye(5, 2) * [1, 1e-6]], "min_spread=0"),
    ],
)
def test_a_code_that_cannot_be_scored_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        causalrep.score(*arguments)


def test_an_audit_of_columns_is_the_commands(command):
    frame, y = patients(600)
    frame = frame.round(6)
    frame.join(y).to_csv("rows.csv", index=False)
    settings = "--set data.test_share=0 --set pinpointer.kind=observed --set pinpointer.columns=site"
    done = command(f"causalrep audit rows.csv --label outcome --columns dose,smoker --json {settings}")
    report = causalrep.audit(frame, y, columns=["dose", 4], confounders="site")
    assert report["representation"] == json.loads(done.stdout)["representation"]


def test_an_audit_tells_a_cause_from_noise_and_from_the_shortcut():
    X, y, mark = marked(2000, 0.8)
    features = pd.DataFrame({"cause": X[:, :5].sum(1), "noise": X[:, 6], "mark": mark})
    cause, noise, shortcut = causalrep.audit(X, y, features, confounders=mark)["representation"]["features"]
    assert cause["conditional_pns"]["low"] > 10 * noise["conditional_pns"]["high"]
    assert shortcut["status"] == "not-identified"
    assert causalrep.audit(X, y)["confounder"]["factors"][0]["top_inputs"][0]["name"] == "x[11]"
    with pytest.raises(ValueError, match="has 5 rows"):
        causalrep.audit(X, y, features[:5])


def test_a_fitted_model_is_audited_on_new_rows():
    model = causalrep.CausalRepClassifier(steps=200).fit(*patients(600), confounders="site")
    report = causalrep.audit(*patients(600, seed=1), model, confounders="site")
    assert report["representation"]["joint_pns"]["low"] > 0


def test_the_example_audits_real_data(tmp_path):
    page = tmp_path / "audit.html"
    printed = subprocess.check_output([sys.executable, ROOT / "examples/audit_diabetes.py", page], text=True)
    assert {"bmi", "triglycerides"} == set(printed.split("evidence is for ")[1].split(".")[0].split(" and "))
    assert "bmi" in page.read_text()


def test_a_column_in_small_units_is_never_dropped_unasked():
    factors = np.random.default_rng(0).random((2000, 3))
    Z = factors[:, [0, 1, 1]]
    with pytest.raises(ValueError, match="min_spread"):
        causalrep.ioss(Z * [1, 1e-3, 1e-3])
    assert causalrep.ioss(Z * [1, 1e-3, 1e-3], min_spread=0) == pytest.approx(causalrep.ioss(Z))
    assert causalrep.mig(factors * [1, 1, 1e-3], factors) == pytest.approx(
        causalrep.mig(factors, factors), abs=1e-3
    )
