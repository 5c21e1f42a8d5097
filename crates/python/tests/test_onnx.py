"""onnxruntime agrees with `predict` and `encode`, at any batch size."""

import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from conftest import marked, patients, reviews
from scipy import sparse

from causalrep import BoxVae, CausalRepClassifier, CausalRepRegressor, IossVae, UnsupervisedCausalRep

TOLERANCE = {"atol": 1e-4, "rtol": 1e-6}


def exported(command):
    printed = command("causalrep export run --onnx model.onnx").stdout
    onnx.checker.check_model("model.onnx", full_check=True)
    session = onnxruntime.InferenceSession("model.onnx")
    assert all(f"{end.name}: " in printed for end in session.get_inputs() + session.get_outputs())
    metadata = {key: json.loads(text) for key, text in session.get_modelmeta().custom_metadata_map.items()}
    return session, metadata


def assert_agrees(command, session, file, feeds):
    names = [output.name for output in session.get_outputs()]
    command(f"causalrep encode run --input {file} --out z.npy --force")
    expected = {"features": np.load("z.npy")}
    if "prediction" in names:
        command(f"causalrep predict run --input {file} --out p.csv --force")
        written = pd.read_csv("p.csv", dtype={"prediction": str} if "probabilities" in names else None)
        expected |= {
            "prediction": written["prediction"].to_numpy(),
            "probabilities": written.iloc[:, 1:].to_numpy(),
        }
    assert expected["features"].std(axis=0).max() > 0.01
    for rows in (1, 7, None):
        for name, found in zip(
            names, session.run(None, {key: feed[:rows] for key, feed in feeds.items()}), strict=True
        ):
            if found.dtype == object:
                assert list(found) == list(expected[name][:rows])
            else:
                np.testing.assert_allclose(found, expected[name][:rows], **TOLERANCE)


def assert_array_agrees(command, X):
    np.save("x.npy", X.astype(np.float32))
    assert_agrees(command, exported(command)[0], "x.npy", {"input": X.astype(np.float32)})


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "kind", [CausalRepClassifier, CausalRepRegressor, UnsupervisedCausalRep, IossVae, BoxVae]
)
def test_arrays_with_offsets_outliers_and_a_removed_mark(command, kind, store):
    X, y, _ = marked(1000, 0.9)
    X[:, 0], X[:, 6] = X[:, 0] + 1e5, 3
    kind(steps=100).fit(store(X), y).save("run")
    X[0, 1], X[1, 6] = 1e9, -5
    assert_array_agrees(command, X[:300])


@pytest.mark.parametrize("representation", ["linear", "convex", "subset"])
def test_the_papers_representations(command, representation):
    X, y, _ = marked(300, 0.5)
    CausalRepRegressor(representation=representation, features=3, steps=50).fit(X, 1e4 + 100 * y).save("run")
    assert_array_agrees(command, X)


def test_the_main_jobs_network(command):
    command(
        "train --config colored_mnist.toml --set methods=['causal-rep'] --set training.steps=200 --out run"
    )
    pixels = np.random.default_rng(0).random((40, 14, 14, 2)) ** 4
    assert_array_agrees(command, np.concatenate([pixels, pixels * 255]))


@pytest.mark.parametrize("method", ["ioss-vae", "vae-ica"])
def test_a_convolutional_encoder_of_odd_sides(command, method):
    random = np.random.default_rng(0)
    images = (random.random((4, 11, 6, 3)) * 1.5 - 0.25).clip(0, 1)[random.integers(4, size=120)] * 255
    # Under the Gaussian likelihood, four images are worth enough to keep a plain VAE's latents open.
    config = {"vae.kind": "conv", "vae.likelihood": "gaussian" if method == "vae-ica" else "auto"}
    IossVae(method=method, steps=300, hidden=[16], config=config).fit(images).save("run")
    assert_array_agrees(command, images)


@pytest.mark.filterwarnings("ignore::causalrep.CausalRepWarning")
def test_an_encoder_that_looks_through_a_window(command):
    random, images = np.random.default_rng(0), np.full((300, 30, 21, 3), 30, np.uint8)
    for image, (y, x, side) in zip(
        images[1:], random.integers([0, 0, 3], [15, 8, 14], (299, 3)), strict=True
    ):
        image[y : y + side, x : x + side] = random.integers(100, 255, 3)
    model = IossVae(method="vae", steps=200, config={"disentangling.decoder": "pose"}).fit(images)
    assert model.report_["decoder"] == "pose"
    model.save("run")
    assert_array_agrees(command, images)


@pytest.mark.filterwarnings("ignore::causalrep.CausalRepWarning")
def test_a_table_with_a_code_a_heavy_tail_and_dates(command):
    a, b, days = np.random.default_rng(0).normal(size=(3, 400))
    when = pd.Timestamp("2020-01-01") + pd.to_timedelta((100 * days).round(), unit="D")
    frame = pd.DataFrame({"coded": np.where(a > 1.5, -999, a), "heavy": np.exp(4 * b), "when": when})
    CausalRepClassifier(steps=100).fit(frame, a + b + days > 0).save("run")
    frame.to_csv("x.csv", index=False)
    seconds = frame.assign(when=(when - pd.Timestamp(0)).total_seconds())
    assert_agrees(command, exported(command)[0], "x.csv", {"input": seconds.to_numpy(np.float32)})


def test_an_array_far_from_zero_is_centred_before_it_is_rounded(command):
    X = np.random.default_rng(0).normal(size=(400, 3))
    model = CausalRepClassifier(steps=100).fit(X + 1e10, X[:, 0] > 0)
    assert model.score(X + 1e10, X[:, 0] > 0) > 0.95
    model.save("run")
    np.save("x.npy", X + 1e10)
    assert_agrees(command, exported(command)[0], "x.npy", {"input": X + 1e10})


@pytest.mark.parametrize(("offset", "kind"), [(0, "float"), (1.7e9, "double")])
def test_a_table_with_gaps_and_categories(command, offset, kind):
    frame, y = patients(600)
    frame["age"] += offset
    CausalRepClassifier(steps=100).fit(frame, y, confounders="site").save("run")
    frame.loc[0, "ward"], frame.loc[1, "ward"], frame.loc[2, "dose"] = "unseen", "east", np.nan
    frame.to_csv("x.csv", index=False)
    session, metadata = exported(command)
    assert session.get_inputs()[0].type == f"tensor({kind})" and metadata["classes"] == ["ill", "well"]
    feeds = {
        "input": frame[metadata["input_columns"]].to_numpy(np.float64 if offset else np.float32),
        "categories": frame[metadata["categories_columns"]].fillna("").astype(str).to_numpy(object),
    }
    assert_agrees(command, session, "x.csv", feeds)


@pytest.mark.parametrize("counts", [False, True])
def test_text_from_the_counts_of_its_terms(command, counts):
    texts, y = reviews(400, 0.9)
    CausalRepClassifier(steps=100, config={"data.ngrams": 1, "data.counts": counts}).fit(texts, y).save("run")
    Path("x.txt").write_text("\n".join(texts))
    session, metadata = exported(command)
    X = np.array([[text.split().count(term) for term in metadata["terms"]] for text in texts], np.float32)
    assert_agrees(command, session, "x.txt", {"input": X})


@pytest.mark.filterwarnings("ignore::causalrep.CausalRepWarning")
def test_a_table_with_several_spellings_and_units(command):
    random = np.random.default_rng(0)
    sex, grade = random.choice(["Male", "MALE", "Female"], 400), random.choice(["1.0", "2.0"], 400)
    mass, unit = random.normal(70, 9, 400).round(1), random.choice(["kg", "lb"], 400, p=[0.8, 0.2])
    y = (sex == "Female") + (grade == "2.0") * 1.0 + (unit == "lb") + mass / 9
    frame = pd.DataFrame({"sex": sex, "grade": grade, "mass": np.char.add(mass.astype(str), unit), "y": y})
    frame.to_csv("x.csv", index=False)
    Path("c.toml").write_text("[data]\nkind = 'table'\ntrain = 'x.csv'\nlabel = 'y'\ncategorical = ['grade']")
    command("train --config c.toml --out run --set representation.kind=linear")
    session, metadata = exported(command)
    assert (metadata["input_columns"], metadata["categories_columns"]) == (["mass"], ["sex", "grade", "mass"])
    cells = np.stack([sex, grade, unit], axis=1).astype(object)
    assert_agrees(command, session, "x.csv", {"input": mass[:, None].astype(np.float32), "categories": cells})


def test_images_of_four_bands_keep_their_fractions(command):
    images = np.random.default_rng(0).random((300, 6, 6, 4)) * 0.002
    y = np.arange(300) % 2
    images[:, 2:4, :, 3] += 0.001 * y[:, None, None]
    model = CausalRepClassifier(steps=300, config={"pinpointer.kind": "none"}).fit(images[:200], y[:200])
    assert model.score(images[200:], y[200:]) > 0.9
    model.save("run")
    assert_array_agrees(command, images)
