"""Runs pass between Python and the command, and give the same results in both."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, marked, patients, reviews
from scipy import sparse
from sklearn.base import clone

import causalrep
from causalrep import BoxVae, CausalRepClassifier, CausalRepRegressor, IossVae, UnsupervisedCausalRep, load

QUICK = {"hidden": [16], "steps": 50}


def test_a_frame_trains_the_model_that_its_csv_does(command):
    frame, y = patients(400)
    frame = frame.round(6)
    frame.join(y).to_csv("rows.csv", index=False)
    Path("rows.toml").write_text(
        '[data]\nkind = "table"\ntrain = "rows.csv"\nlabel = "outcome"\ntest_share = 0.0\n'
        '[pinpointer]\nkind = "observed"\ncolumns = ["site"]\n[training]\nsteps = 50\n'
    )
    command("train --config rows.toml --out theirs")
    CausalRepClassifier(steps=50).fit(frame, y, confounders="site").save("ours")
    assert Path("ours/model.safetensors").read_bytes() == Path("theirs/model.safetensors").read_bytes()

    loaded = load("theirs")
    command("causalrep predict ours --input rows.csv --out p.csv")
    written = pd.read_csv("p.csv")
    assert list(loaded.predict(frame)) == list(loaded.predict("rows.csv")) == list(written["prediction"])
    np.testing.assert_allclose(loaded.predict_proba(frame), written.iloc[:, 1:], atol=1e-6)
    np.testing.assert_array_equal(
        clone(loaded).fit(frame, y, confounders="site").transform(frame), loaded.transform(frame)
    )
    assert "Python program" in command("train --config ours/config.toml", code=2).stderr


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "kind", [CausalRepClassifier, CausalRepRegressor, UnsupervisedCausalRep, IossVae, BoxVae]
)
def test_each_estimator_saves_a_run_that_the_command_and_load_open(command, kind, store):
    X, y, _ = marked(200, 0.8)
    model = kind(**QUICK).fit(store(X), y)
    model.save("run")
    np.save("x.npy", X)
    np.savetxt("x.csv", X, delimiter=",")
    for name in ("npy", "csv"):
        command(f"causalrep encode run --input x.{name} --out z.npy --force")
        np.testing.assert_allclose(np.load("z.npy"), model.transform(X), atol=1e-5)
    loaded = pickle.loads(pickle.dumps(load("run")))
    assert type(loaded) is kind
    np.testing.assert_array_equal(clone(loaded).fit(store(X), y).transform(X), model.transform(X))
    if hasattr(model, "predict"):
        np.testing.assert_array_equal(loaded.predict(X), model.predict(X))


def test_a_text_model_reads_lists_series_frames_and_files(command):
    texts, y = reviews(300, 0.5)
    model = CausalRepClassifier(steps=50).fit(pd.Series(texts), y)
    frame = pd.DataFrame({"stars": y, "text": texts})
    frame.to_csv("new.csv")
    for same in (np.array(texts), frame, Path("new.csv")):
        np.testing.assert_array_equal(model.predict_proba(same), model.predict_proba(texts))


@pytest.mark.parametrize(
    "run",
    sorted(ROOT.glob("crates/engine/tests/format-*/*/**/model.safetensors")),
    ids=lambda path: path.parent.name,
)
def test_every_stored_run_loads_and_shows_its_verdict(run):
    metrics = json.loads(run.with_name("metrics.json").read_text())
    assert f"Verdict: {metrics['verdict']['status']}" in str(load(run.parent).report_)


def test_a_stored_pickle_opens_and_predicts_the_same():
    # Every later release must open this file as it is. It holds the model of the run beside it.
    run = ROOT / "crates/engine/tests/format-1/sparse"
    model = pickle.loads(Path(__file__).with_name("format-1.pickle").read_bytes())
    expected = pd.read_csv(run / "predictions.csv")
    np.testing.assert_allclose(
        model.predict_proba(np.load(run / "input.npy")), expected.iloc[:, 1:], atol=1e-3
    )
    assert clone(model).get_params()["steps"] == 30


def refitted(model, X, y):
    with pytest.warns(causalrep.CausalRepWarning) as warned:
        model = clone(model).fit(X, y)
    assert any("today's methods" in str(warning.message) for warning in warned)
    return model


def test_the_pickles_of_the_last_release_predict_the_same_and_train_by_todays_methods():
    # That release wrote this file, with `pinpointer.drop` in one config and `support-vae` as the other's method.
    stored = pickle.loads(Path(__file__).with_name("da0c2fd.pickle").read_bytes())
    X, y = np.array(stored["X"]), stored["y"]
    np.testing.assert_allclose(stored["classifier"].predict_proba(X[:5]), stored["probabilities"], atol=1e-4)
    np.testing.assert_allclose(stored["autoencoder"].transform(X[:5]), stored["code"], atol=1e-4)
    classifier, autoencoder = (refitted(stored[name], X, y) for name in ("classifier", "autoencoder"))
    assert classifier.report_["confounder"]["factors"][0]["treatment"] == "dropped"
    assert autoencoder.report_["stored"] == "box-vae"


def test_retired_names_are_refused_with_their_successors_after_a_pickle_too():
    X, y = marked(200, 0.8)[:2]
    for model, successor in [
        (CausalRepClassifier(config={"pinpointer.keep": [1]}), "pinpointer.shortcuts"),
        (IossVae(method="support-vae"), "box-vae"),
    ]:
        with pytest.raises(ValueError, match=successor):
            pickle.loads(pickle.dumps(model)).fit(X, y)


@pytest.mark.parametrize("kind", ["array", "autoencoder"])
def test_a_loaded_run_of_an_earlier_format_can_be_trained_again(kind):
    images = np.random.default_rng(0).integers(256, size=(200, 8, 8), dtype=np.uint8)
    X, y = marked(200, 0.8)[:2]
    model = load(ROOT / "crates/engine/tests/format-1" / kind)
    assert len(refitted(model, images if kind == "autoencoder" else X, y).get_feature_names_out()) > 0


def test_nothing_is_overwritten_and_damage_is_named(command):
    model = CausalRepClassifier(**QUICK).fit(*marked(200, 0.8)[:2])
    Path("empty").mkdir()
    model.save("empty")
    model.to_onnx("m.onnx")
    for write, path in [(model.save, "empty"), (model.save, "m.onnx"), (model.to_onnx, "m.onnx")]:
        with pytest.raises(FileExistsError):
            write(path)
    model.to_onnx("m.onnx", overwrite=True)
    assert sorted(path.name for path in Path().iterdir()) == ["empty", "m.onnx"]
    with pytest.raises(FileNotFoundError, match="finished run"):
        load("absent")
    Path("empty/model.safetensors").write_bytes(b"cut")
    with pytest.raises(ValueError, match="empty/model.safetensors"):
        load("empty")


def test_the_wheels_command_starts_its_own_runs_for_a_sweep(command):
    done = command("causalrep sweep toy_linear.toml --seeds 2 --set training.steps=5")
    assert "[2/2]" in done.stderr
    assert command("causalrep --version").stdout.split() == ["causalrep", causalrep.__version__]
    assert "no-such.toml" in command("train --config no-such.toml", code=2).stderr
