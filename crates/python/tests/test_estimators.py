"""What the estimators learn from each kind of input, and what they refuse."""

import html
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from conftest import marked, patients, python_blocks, reviews
from scipy import sparse
from sklearn.datasets import make_regression
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline

from causalrep import (
    BoxVae,
    CausalRepClassifier,
    CausalRepRegressor,
    CausalRepWarning,
    IossVae,
    UnsupervisedCausalRep,
    load,
)

QUICK = {"hidden": [16], "steps": 20}


@pytest.mark.parametrize("is_given", [False, True])
def test_a_mark_in_an_array_is_ignored_whether_found_or_given(is_given):
    (X, y, mark), (new, truth, _) = marked(3000, 0.9), marked(3000, 0.1, seed=1)
    model = CausalRepClassifier().fit(X, y, confounders=mark if is_given else None)
    assert model.score(new, truth) > max(0.65, LogisticRegression().fit(X, y).score(new, truth) + 0.2)
    assert model.report_["selection"]["used_group_labels"] == is_given


@pytest.fixture(scope="module")
def unmixed():
    """A model of three mixed sources, of which two go together, and its code for independent ones."""
    random = np.random.default_rng(0)
    drawn = random.random((12_000, 3))
    sources = drawn[random.random(len(drawn)) < np.exp(-((drawn[:, 0] - drawn[:, 1]) ** 2) / 0.08)]
    mixing = random.normal(size=(3, 12))
    seen, new = (np.tanh((rows - 0.5) @ mixing) for rows in (sources, drawn))
    model = BoxVae().fit(seen)
    code, rival = model.transform(new), IossVae(method="vae-ica").fit(seen).transform(new)

    def worst_source(code):
        return abs(np.corrcoef(drawn.T, code[:, code.std(0) > 0].T)[:3, 3:]).max(1).min()

    return model, code, worst_source(code), worst_source(rival)


def test_correlated_sources_are_recovered_better_than_by_ica_with_no_setting(unmixed):
    model, code, ours, theirs = unmixed
    assert (model.agreement_[:3] > 0.9).all()
    assert np.isnan(model.agreement_[3:]).all() and not code[:, 3:].any()
    assert ours > theirs + 0.05


def test_every_correlated_source_is_recovered_closely(unmixed):
    assert unmixed[2] > 0.97


def test_a_named_column_is_adjusted_for_and_not_needed_later():
    (frame, y), (new, truth) = patients(3000), patients(3000, 0.1, seed=1)
    model = CausalRepClassifier().fit(frame, y, confounders="site")
    assert model.score(new, truth) > max(0.75, CausalRepClassifier().fit(frame, y).score(new, truth) + 0.2)
    expected = model.predict_proba(new)
    for same in (new.drop(columns="site"), new[new.columns[::-1]], new.assign(extra=1), new.to_numpy()):
        np.testing.assert_array_equal(model.predict_proba(same), expected)
    given = CausalRepClassifier().fit(frame, y, confounders=frame["site"])
    np.testing.assert_array_equal(given.predict_proba(new), expected)
    with pytest.raises(ValueError, match="no column `dose`"):
        model.predict(new.drop(columns="dose"))


def test_a_regression_does_not_lean_on_a_proxy_of_its_confounder():
    def draw(link, seed):
        cause, site, noise = np.random.default_rng(seed).normal(size=(3, 3000))
        return np.c_[cause, site + 0.3 * noise], 1000 + 50 * (cause + link * site), site

    (X, y, site), (new, truth, _) = draw(1, 0), draw(0, 1)
    score = CausalRepRegressor().fit(X, y, confounders=site).score(new, truth)
    assert score > max(0.8, LinearRegression().fit(X, y).score(new, truth) + 0.5)


def test_a_small_noisy_table_is_not_overfitted():
    X, y = make_regression(2400, 10, n_informative=5, noise=100, random_state=0)
    scores = [
        model.fit(X[:400], y[:400]).score(X[400:], y[400:])
        for model in (CausalRepRegressor(), LinearRegression())
    ]
    assert scores[0] > scores[1] - 0.1


def test_fillers_are_ignored_in_texts_and_in_sparse_counts():
    (texts, y), (new, truth) = reviews(3000, 0.9), reviews(2000, 0.1, seed=1)
    plain = make_pipeline(CountVectorizer(binary=True), LogisticRegression()).fit(texts, y).score(new, truth)
    for model in (CausalRepClassifier(), make_pipeline(CountVectorizer(binary=True), CausalRepClassifier())):
        assert model.fit(texts, y).score(new, truth) > max(0.8, plain + 0.15)


def test_a_sparse_matrix_too_large_to_fill_in_is_fitted():
    random, (rows, width) = np.random.default_rng(0), (20_000, 1_000_000)
    y = random.integers(2, size=rows)
    columns = np.c_[random.integers(100, width, size=(rows, 4)), 50 * y + random.integers(60, size=rows)]
    X = sparse.csr_array((np.ones(5 * rows), columns.ravel(), np.arange(rows + 1) * 5), (rows, width))
    assert CausalRepClassifier(pinpointer="none", steps=600).fit(X, y).score(X[:2000], y[:2000]) > 0.85


@pytest.mark.parametrize("store", [np.asarray, sparse.csc_matrix])
def test_a_model_reads_dense_and_sparse_rows_alike(store):
    X, y, _ = marked(200, 0.5)
    X[np.abs(X) < 1] = 0
    model = CausalRepClassifier(**QUICK).fit(store(X), y)
    np.testing.assert_array_equal(model.transform(X), model.transform(sparse.coo_array(X)))


def test_the_seed_alone_decides_a_model():
    X, _, _ = marked(300, 0.9)
    first, *same, other = (
        UnsupervisedCausalRep(**QUICK, **keys).fit_transform(layout(X))
        for keys, layout in [
            ({}, np.asarray),
            ({"threads": 1}, np.asfortranarray),
            ({"threads": 3}, lambda X: X.astype(">f4")),
            ({}, pd.DataFrame),
            ({"random_state": 1}, np.asarray),
        ]
    )
    assert all(np.array_equal(first, features) for features in same) and not np.allclose(first, other)


@pytest.mark.parametrize("classes", [["a", "A", "NA", " a"], [10, -2, 7, 100], [False, True]])
def test_classes_are_kept_as_they_are(classes):
    places = np.arange(400) % len(classes)
    X = np.eye(len(classes))[places] + np.random.default_rng(0).normal(size=(400, len(classes))) * 0.1
    y = np.array(classes)[places]
    np.testing.assert_array_equal(CausalRepClassifier(pinpointer="none", steps=200).fit(X, y).predict(X), y)


def test_images_are_read_as_bytes_or_floats():
    images = np.random.default_rng(0).integers(256, size=(80, 9, 7, 3), dtype=np.uint8)
    model = IossVae(latents=4, **QUICK, config={"vae": {"kind": "conv"}}).fit(images)
    assert "images at 7 x 9" in model.report_["dataset"]
    np.testing.assert_array_equal(model.transform(images), model.transform(images / 255))


def test_a_notebook_shows_the_report_and_the_users_text_stays_text():
    frame, y = patients(300)
    model = CausalRepClassifier(**QUICK)
    assert "iframe" not in model._repr_html_()
    model.fit(frame.rename(columns={"dose": '"><script>x'}), y)
    shown = model._repr_mimebundle_()["text/html"]
    assert shown == model._repr_html_() and html.escape(model.report_.html) in shown
    assert "<script>x" not in model.report_.html and "script" in model.report_.html
    assert f"Verdict: {model.report_['verdict']['status']}" in str(model.report_)


def test_what_was_left_out_or_not_identified_is_a_warning():
    frame, y = patients(300, agreement=1.0)
    with pytest.warns(CausalRepWarning) as caught:
        CausalRepClassifier(**QUICK).fit(frame.assign(row=range(300)), y, confounders="site")
    messages = " ".join(str(warning.message) for warning in caught)
    assert "`row` is left out" in messages and "not-identified" in messages
    assert {warning.filename for warning in caught} == {__file__}


@pytest.mark.parametrize(
    ("parameters", "changes", "error", "message"),
    [
        ({"steps": -1}, {}, ValueError, "training.steps"),
        ({"hidden": "wide"}, {}, ValueError, "representation.hidden"),
        ({"hidden": [object()]}, {}, TypeError, "a setting must be"),
        ({"config": {"training.stpes": 1}}, {}, ValueError, "steps"),
        ({"config": "x.toml"}, {}, TypeError, "must be a dict"),
        ({"threads": 0}, {}, ValueError, "threads"),
        ({"learning_rate": float("nan")}, {}, ValueError, "learning_rate"),
        ({}, {"confounders": "sites"}, ValueError, "did you mean `site`"),
        ({}, {"confounders": [0, 1]}, ValueError, "has 2 rows"),
        ({}, {"y": ["a"] * 100}, ValueError, "only one class"),
        ({}, {"X": np.ones((100, 2))}, ValueError, "the same in every training row"),
        ({}, {"X": np.eye(100), "confounders": "site"}, ValueError, "only a frame's columns"),
        ({}, {"X": np.eye(4), "y": [0, 1, 0, 1]}, ValueError, "at least 10"),
        ({}, {"X": pd.DataFrame(np.eye(100, 2), columns=["a", "a"])}, ValueError, "both named `a`"),
        ({}, {"X": pd.DataFrame({"a": [*range(99), np.inf]})}, ValueError, "row 100, column `a`"),
    ],
)
def test_a_mistake_is_an_ordinary_exception(parameters, changes, error, message):
    frame, y = patients(100)
    with pytest.raises(error, match=message) as caught:
        CausalRepClassifier(**parameters).fit(**{"X": frame, "y": y} | changes)
    assert "--set" not in str(caught.value)


@pytest.mark.filterwarnings("ignore::causalrep.CausalRepWarning")
@pytest.mark.parametrize("kind", [CausalRepClassifier, CausalRepRegressor, UnsupervisedCausalRep, IossVae])
def test_tiny_and_degenerate_inputs_fit_or_are_refused_as_bad_input(kind):
    random, fitted = np.random.default_rng(0), 0
    for case in range(40):
        shape = (random.integers(10, 30), *random.integers(1, 6, size=1 + case % 3))
        X = (
            random.normal(size=shape)
            * 10.0 ** random.integers(-8, 8)
            * (random.random(shape) < random.random())
        )
        X = [X, X > 0, np.abs(X)][case % 4 % 3]
        X = sparse.csr_array(X) if X.ndim == 2 and case % 2 else X
        try:
            model = kind(hidden=[4], steps=5).fit(X, random.integers(1 + case % 5, size=shape[0]))
        except ValueError:
            continue
        fitted += 1
        assert np.isfinite(model.transform(X)).all()
    assert fitted > 20


def test_the_manuals_example_runs(command):
    subprocess.run([sys.executable, "-c", python_blocks("python.md")[0]], check=True)
    assert load("run").classes_.tolist() == [False, True]
