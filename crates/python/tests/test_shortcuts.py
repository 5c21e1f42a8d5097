"""What the search found, as an object."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from conftest import marked, patients, reviews
from encoders import pictures, texts, tiny
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score

import causalrep
from causalrep import CausalRepClassifier, find_shortcuts
from causalrep.torch import Erasure

pytestmark = pytest.mark.filterwarnings("ignore::causalrep.CausalRepWarning")


def embedded(rows, agreement, seed=0, gap=3.0, kinds=2):
    """Generated embeddings in odd units. A cause and a stronger shortcut are each spread over all columns."""
    fixed, random = np.random.default_rng(99), np.random.default_rng(seed)
    y = random.integers(2, size=rows)
    place = np.where(random.random(rows) < agreement, y, 1 - y)
    ways = np.linalg.qr(fixed.normal(size=(40, 40)))[0]
    places = 2 * random.integers(kinds // 2, size=rows) + place
    X = random.normal(size=(rows, 40)) + np.outer(2.5 * y, ways[-1]) + gap * np.sqrt(2) * ways[places]
    return X * fixed.uniform(1, 5, 40) + 100, y, place


def correlation(a, b, weights):
    spreads = np.cov(a, b, aweights=weights)
    return abs(spreads[0, 1]) / np.sqrt(spreads[0, 0] * spreads[1, 1])


def test_an_embeddings_shortcut_is_assigned_weighed_and_erased_in_new_rows():
    (X, y, _), (X_new, y_new, place), (X_far, y_far, _) = (
        embedded(3000, 0.9),
        embedded(3000, 0.9, 1),
        embedded(2000, 0.1, 2),
    )
    found = find_shortcuts(X, y)
    assert found.assign(X_new).shape == (3000, 1) and len(found.names) == 1
    assert adjusted_rand_score(found.assign(X_new)[:, 0], place) > 0.95
    weights = found.weights(X_new, y_new)
    assert correlation(y_new, place, weights) < 0.1 and correlation(y_new, place, None) > 0.7
    np.testing.assert_allclose(found.weights(X_new[:1], y_new[:1]), weights[:1])
    np.testing.assert_allclose(np.exp(-found.offsets(X_new)[np.arange(3000), y_new]), weights, rtol=0.1)

    def far(prepare):
        return LogisticRegression().fit(prepare(X) - 100, y).score(prepare(X_far) - 100, y_far)

    assert far(found.erase) > 0.83 and far(np.asarray) < 0.7
    np.testing.assert_allclose(found.erase(found.erase(X_new)), found.erase(X_new), atol=1e-3)
    np.testing.assert_allclose(Erasure(found)(torch.tensor(X_new)), found.erase(X_new), atol=1e-3)


@pytest.mark.parametrize("kinds", [2, 12])
def test_on_the_training_rows_the_weights_are_those_of_training(kinds):
    """With many kinds of place, they are against broad clusters."""
    X, y, _ = embedded(3000, 0.9, kinds=kinds, gap=1.8 if kinds > 2 else 3.0)
    model = CausalRepClassifier().fit(X, y)
    weights = model.shortcuts_.weights(X, y)
    assert (
        model.sample_weight_.std() > 0.3
        and np.mean(np.isclose(weights, model.sample_weight_, rtol=0.01)) > 0.98
    )
    np.testing.assert_array_equal(find_shortcuts(X, y).weights(X, y), weights)


def test_a_column_that_hardly_varies_does_not_blow_up_the_erasure():
    """Real encoders have such columns, and fine-tuning moves them."""
    X, y, place = embedded(2000, 0.9)
    X[:, 0] = 1e-9 * (X[:, 0] - 100 + place)
    found, moved = find_shortcuts(X, y), X + 1e-3 * np.eye(40)[0]
    assert found.names and np.abs(found.erase(moved) - found.erase(X)).max() < 2e-3


def test_a_mark_is_flattened_and_nothing_else_changes():
    X, y, mark = marked(2000, 0.9)
    found = find_shortcuts(X, y)
    erased = found.erase(X)
    assert found.names == ["x[11]"] and adjusted_rand_score(found.assign(X)[:, 0], mark) == 1
    assert erased[:, -1].std() < 1e-5 and np.allclose(erased[:, :-1], X[:, :-1], atol=1e-5)
    assert correlation(y, mark, found.weights(X, y)) < 1e-3


def test_a_named_column_is_read_where_the_rows_have_it():
    (X, y), (X_new, y_new) = patients(1500), patients(500, seed=1)
    found = find_shortcuts(X, y, confounders="site")
    sites = np.array(found.values["site"])[found.assign(X_new)[:, 0]]
    assert list(sites) == list(X_new["site"])
    apart = found.weights(X_new.drop(columns="site"), y_new, confounders=X_new["site"].str.upper().to_numpy())
    np.testing.assert_array_equal(apart, found.weights(X_new, y_new))
    with pytest.raises(ValueError, match="only embeddings and rows of plain numbers"):
        found.erase(X_new)
    with pytest.raises(ValueError, match="class 'dead'"):
        found.weights(X_new[:1], ["dead"])


def test_a_named_number_and_a_numeric_label():
    random = np.random.default_rng(0)
    y = random.normal(size=3000)
    age = 50 + 10 * (0.6 * y + 0.8 * random.normal(size=3000))
    X = pd.DataFrame({"a": y + random.normal(size=3000), "b": age / 5 + random.normal(size=3000), "age": age})
    found = find_shortcuts(X, y, confounders="age")
    assert found.values == {"age": []} and pd.Series(found.assign(X)[:, 0]).corr(X["age"], "spearman") > 0.999
    assert correlation(y, age, found.weights(X, y)) < 0.25
    assert found.erase(X).shape == (3000, 2)


def test_nothing_found_changes_nothing():
    X, y, _ = marked(500, 0.5)
    found = find_shortcuts(X[:, :5], y)
    assert found.names == [] and found.assign(X[:, :5]).shape == (500, 0)
    np.testing.assert_allclose(found.weights(X[:, :5], y), 1)
    np.testing.assert_array_equal(found.erase(X[:, :5]), X[:, :5])


def test_texts_and_every_way_to_store_it(tmp_path):
    (X, y), (X_new, y_new) = reviews(1500, 0.9), reviews(300, 0.5, seed=1)
    model = CausalRepClassifier().fit(X, y)
    found = model.shortcuts_
    assert adjusted_rand_score(found.assign(X_new)[:, 0], ["also" in text for text in X_new]) == 1
    found.save(tmp_path / "found")
    model.save(tmp_path / "run")
    copies = [
        causalrep.load(tmp_path / "found"),
        causalrep.load(tmp_path / "run").shortcuts_,
        causalrep.Shortcuts.load(tmp_path / "run"),
    ]
    for copy in [*copies, pickle.loads(pickle.dumps(found)), pickle.loads(pickle.dumps(model)).shortcuts_]:
        assert copy.names == found.names
        np.testing.assert_array_equal(copy.weights(X_new, y_new), found.weights(X_new, y_new))
    with pytest.raises(FileExistsError):
        found.save(tmp_path / "found")
    (tmp_path / "found").write_bytes((tmp_path / "found").read_bytes()[:-4] + b"oops")
    with pytest.raises(ValueError, match="altered or damaged"):
        causalrep.load(tmp_path / "found")


def test_a_stored_file_of_model_format_4_still_opens():
    """It is the search of `marked(2000, 0.9)`. Never regenerate it."""
    found = causalrep.load(Path(__file__).with_name("shortcuts-4.safetensors"))
    X, y, mark = marked(2000, 0.9)
    assert found.names == ["x[11]"] and found.erase(X)[:, -1].std() < 1e-5
    assert correlation(y, mark, found.weights(X, y)) < 1e-3


def test_pictures_in_a_folder_and_an_encoder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paths, _, colours = pictures(400)
    assert adjusted_rand_score(find_shortcuts("pics").assign(paths)[:, 0], colours) > 0.95
    X, y = texts(200)
    found = find_shortcuts(X, y, confounders=["not" in text for text in X], encoder=tiny("distilbert"))
    erased = found.erase(X)
    assert np.linalg.matrix_rank(found.erasure[1]) == 1 and erased.shape == (200, len(found.erasure[0]))
    np.testing.assert_allclose(found.erase(erased), erased, atol=1e-4)
