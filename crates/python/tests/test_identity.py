"""Subjects, a frame's index as the rows' key, and what a pickle or a saved run holds of the rows."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import patients, reviews
from sklearn.metrics import get_scorer

import causalrep
from causalrep import CausalRepClassifier


def linear(**config):
    return CausalRepClassifier(representation="linear", config=config)


def test_subjects_are_named_given_or_found_in_a_frame_or_its_index():
    random = np.random.default_rng(0)
    who = np.repeat(np.arange(50), 6)
    X = random.normal(size=(50, 60))[who] + 0.1 * random.normal(size=(300, 60))
    y, frame = random.integers(2, size=50)[who], pd.DataFrame(X).add_prefix("m")
    named = frame.assign(patient=[f"P{own}" for own in who])
    fits = [
        linear().fit(X, y, subjects=who),
        linear().fit(frame.assign(who=who), y, subjects="who"),
        linear().fit(frame.assign(who=who), y, subjects=pd.Series(who, name="who")),
        linear().fit(named, y),
        linear().fit(named.set_index("patient"), y),
        linear().fit(named.assign(visit=np.arange(300) % 6).set_index(["patient", "visit"]), y),
    ]
    assert {model.report_["verdict"]["status"] for model in fits} == {"not-identified"}
    assert all("60 columns" in model.report_["dataset"] for model in fits)
    assert linear().fit(X, y).report_["validation"]["causal-rep"]["score"] > 0.95

    def width(**keywords):
        found = causalrep.audit(X, y, predictions=1 * (X[:, 0] > 0), **keywords)["model"]["scores"][
            "intervals"
        ]
        return found["accuracy"]["high"] - found["accuracy"]["low"]

    assert width(subjects=who) > 2 * width()
    with pytest.raises(ValueError, match="a value for each"):
        linear().fit(X, y, subjects="who")


def test_series_are_joined_by_the_index_or_refused():
    frame, y = patients(400)
    frame.index = y.index = [f"case {row}" for row in range(400)]
    site, weights = frame.pop("site"), pd.Series(np.linspace(0.5, 2, 400), frame.index)
    model = linear().fit(frame, y, confounders=site, sample_weight=weights)
    assert list(model.rows_["key"]) == list(frame.index)
    turned = linear().fit(frame, y[::-1], confounders=site[::-1], sample_weight=weights[::-1])
    np.testing.assert_array_equal(turned.predict_proba(frame), model.predict_proba(frame))

    mine = y.where(site == "north", "ill")
    expected = causalrep.audit(frame, y, predictions=mine, groups=site)["model"]
    assert expected["status"] == "relies" and expected["slices"][0]["keys"][0].startswith("case ")
    for predictions in (mine[::-1], mine[::-1].to_frame("prediction"), mine.reset_index(drop=True)):
        assert causalrep.audit(frame, y, predictions=predictions, groups=site[::-1])["model"] == expected
    with pytest.raises(ValueError, match="index of sample_weight is not that of X"):
        linear().fit(frame, y, sample_weight=weights.rename(str.upper))
    shuffled = frame.reset_index(drop=True).sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match="only counts its rows"):
        linear().fit(shuffled, y.to_numpy(), confounders=site.reset_index(drop=True))


def test_a_loaded_classifier_has_its_classes_in_numpys_order(command):
    frame, y = patients(400)
    frame.assign(label=y.map({"ill": "TB", "well": "healthy"})).to_csv("rows.csv", index=False)
    command("causalrep init rows.csv")
    command("train --config rows.toml --out run --set representation.kind=linear")
    loaded, rows = causalrep.load("run"), pd.read_csv("rows.csv")
    assert list(loaded.classes_) == ["TB", "healthy"] and loaded.score(frame, rows.label) > 0.85
    assert get_scorer("roc_auc")(loaded, frame, rows.label) > 0.9


def test_a_pickle_and_a_saved_run_hold_no_row_and_no_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts, y = reviews(400, 0.9)
    texts = [f"only{row}here jo{row // 2}@example.org {text}" for row, text in enumerate(texts)]
    model = linear().fit(pd.Series(texts, [f"secret{row}" for row in range(400)]), y)
    model.save("run")
    model.save("whole", rows=True)

    def held(contents):
        return [
            part in contents
            for part in (b"here email_address", b"secret1", b"example.org", str(tmp_path).encode())
        ]

    def joined(folder):
        return b"".join(file.read_bytes() for file in Path(folder).iterdir())

    assert held(pickle.dumps(model)) == held(joined("run")) == [False] * 4
    assert held(joined("whole")) == [True, True, False, False]
    for bare in (pickle.loads(pickle.dumps(model)), causalrep.load("run")):
        np.testing.assert_array_equal(bare.predict_proba(texts), model.predict_proba(texts))
        np.testing.assert_array_equal(bare.sample_weight_, model.sample_weight_)
        assert not hasattr(bare, "factors_")
    assert (
        copy.deepcopy(model).factors_.keys()
        == causalrep.load("whole").factors_.keys()
        == model.factors_.keys()
    )
