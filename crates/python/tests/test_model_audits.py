"""Models in hand, whose counterfactuals can be counted here. All the data is generated."""

import threading
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from conftest import marked, patients, reviews
from scipy.special import expit
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import causalrep


def edit_of(report):
    return report["model"]["shortcuts"][0]["intervention"]


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_function_gets_frames_of_its_own_types_on_its_own_thread(library):
    frame, y = patients(800)
    frame = frame.drop(columns="ward").astype({"site": "category", "age": "float32"})
    X = frame.set_axis(frame.index[::-1] + 5) if library == "pandas" else pl.from_pandas(frame)

    def model(rows):
        assert threading.current_thread() is threading.main_thread()
        assert type(rows) is type(X) and list(rows.dtypes) == list(X.dtypes)
        is_south = np.asarray(rows["site"]) == "south"
        return np.where(np.asarray(rows["dose"]) > np.where(is_south, -1, 1), "well", "ill")

    report = causalrep.audit(X, y.to_numpy(), model=model, groups="site")
    assert report["model"]["status"] == "relies"
    assert edit_of(report)["pns"]["value"] == pytest.approx((frame.dose.abs() < 1).mean())


def test_a_numeric_label_is_audited_by_predictions_over_the_median():
    X, _, mark = marked(1000, 0.5)
    report = causalrep.audit(X, X[:, 0] + X[:, 1], model=lambda rows: rows[:, 0] + rows[:, -1], groups=mark)
    median = np.sort(X[:, 0] + mark)[499]
    assert report["model"]["status"] == "relies"
    assert edit_of(report)["pns"]["value"] == pytest.approx(
        ((X[:, 0] <= median) & (X[:, 0] + 1 > median)).mean()
    )


def test_words_are_edited_in_texts_and_in_a_sparse_matrix():
    texts, y = reviews(1500, 0.9)
    model = make_pipeline(CountVectorizer(), LogisticRegression()).fit(*reviews(1500, 0.9, seed=1))
    bare = [" ".join(word for word in text.split() if word not in ("so", "also")) for text in texts]
    truth = (model.predict(bare) != model.predict([text + " so also" for text in bare])).mean()
    for X, own in [(pd.Series(texts), model), (model[0].transform(texts), model[1])]:
        report = causalrep.audit(X, y, model=own)
        assert report["model"]["status"] == "relies"
        assert edit_of(report)["pns"]["value"] == pytest.approx(truth, abs=0.03)


def test_a_pipeline_is_read_by_the_codes_of_its_labels():
    class Pipeline:
        task = "text-classification"
        model = SimpleNamespace(config=SimpleNamespace(num_labels=2, id2label={0: "NEGATIVE", 1: "POSITIVE"}))

        def __call__(self, texts, top_k, truncation, batch_size):
            chances = expit([text.count("good") - 2.5 for text in texts])
            return [
                [{"label": "POSITIVE", "score": own}, {"label": "NEGATIVE", "score": 1 - own}]
                for own in chances
            ]

    texts, y = reviews(600, 0.9)
    model = causalrep.audit(texts, y, model=Pipeline())["model"]
    assert model["status"] == "none-found"
    assert model["scores"]["accuracy"] == np.mean([text.count("good") > 2 for text in texts] == y)


def test_a_mark_is_pasted_for_a_network_that_gives_logits():
    random = np.random.default_rng(0)
    y, X = random.integers(2, size=600), random.uniform(0.2, 0.6, (600, 3, 12, 12)).astype(np.float32)
    X[:, :, 4:8] += 0.03 * y[:, None, None, None]
    has_mark = (y == 1) & (random.random(600) < 0.5)
    X[has_mark, :, :2, :2] = 1

    def network(pull):
        def logits(rows):
            rows = torch.from_numpy(rows)
            score = rows[:, :, 4:8].mean((1, 2, 3)) - 0.42 + pull * (rows[:, 0, 0, 0] > 0.9)
            return torch.stack([-score, score], 1)

        return logits

    cause, report = X[:, :, 4:8].mean((1, 2, 3)), causalrep.audit(X, y, model=network(0.01), groups=has_mark)
    assert report["model"]["status"] == "relies" and edit_of(report)["edit"] == "mark"
    assert edit_of(report)["pns"]["value"] == pytest.approx(
        ((cause > 0.41) & (cause <= 0.42)).mean(), abs=0.005
    )
    assert causalrep.audit(X, y, model=network(0), groups=has_mark)["model"]["status"] == "none-found"


def test_an_embedding_is_moved_along_the_shortcut():
    random = np.random.default_rng(0)
    y = random.integers(2, size=2000)
    scene = np.where(random.random(2000) < 0.8, y, 1 - y)
    X = random.normal(size=(2000, 40)) + np.repeat(np.c_[y, scene], [10, 30], axis=1)
    sound, leaning = (np.repeat([1, pull], [10, 30]) for pull in (0, 0.1))
    report = causalrep.audit(X, y, model=lambda rows: 1 * (rows @ leaning > 6.5))
    without = X @ leaning - 3 * scene
    assert report["model"]["status"] == "relies" and edit_of(report)["edit"] == "shift"
    assert edit_of(report)["pns"]["value"] == pytest.approx(
        ((without > 3.5) & (without <= 6.5)).mean(), abs=0.03
    )
    assert causalrep.audit(X, y, model=lambda rows: 1 * (rows @ sound > 5))["model"]["status"] == "none-found"


def test_names_say_which_class_a_probability_is_of_and_no_inputs_are_needed():
    X, y, mark = marked(1000, 0.8)
    chance = expit(X[:, :5].sum(1) + 4 * mark - 2)
    named = pd.Series(np.where(y, "cancer", "normal"))
    for labels, given in [
        (named, pd.Series(chance, name="probability_cancer")),
        (y, pd.DataFrame({1: chance, 0: 1 - chance})),
        (y, chance > 0.5),
    ]:
        model = causalrep.audit(None, labels, predictions=given, groups=mark)["model"]
        assert model["status"] == "differs" and model["scores"]["accuracy"] == ((chance > 0.5) == y).mean()
    model = causalrep.audit(None, y, predictions=chance, threshold=0.95, baseline=chance > 0.5)["model"]
    assert model["scores"]["accuracy"] == ((chance > 0.95) == y).mean() and model["baseline"]["regression"]


def test_what_a_model_raises_reaches_the_caller():
    X, y, mark = marked(300, 0.9)

    def model(rows):
        if len(rows) != len(X):
            raise KeyError("mine")
        return y

    with pytest.raises(KeyError, match="mine"):
        causalrep.audit(X, y, model=model, groups=mark)
    with pytest.raises(ValueError, match="299 predictions for 300 rows"):
        causalrep.audit(X, y, model=lambda rows: y[1:])
