"""Class weights, row weights, and the warning about a column that may be the cause."""

import pickle

import numpy as np
import pytest
from conftest import marked
from sklearn.linear_model import LinearRegression, LogisticRegression

from causalrep import CausalRepClassifier, CausalRepRegressor, CausalRepWarning


def rare_class():
    random = np.random.default_rng(0)
    y = random.random(4000) < 0.1
    return random.normal(size=(4000, 3)) + np.outer(y, [2, 0, 0]), np.where(y, "rare", "common")


@pytest.mark.parametrize("class_weight", [None, "balanced", {"rare": 4}])
def test_class_weights_give_the_probabilities_of_scikit_learn(class_weight):
    X, y = rare_class()
    ours = CausalRepClassifier(steps=100, class_weight=class_weight).fit(X, y)
    theirs = LogisticRegression(class_weight=class_weight).fit(X, y)
    assert np.abs(ours.predict_proba(X) - theirs.predict_proba(X)).mean() < 0.01


def test_row_weights_choose_which_rows_are_fitted():
    random = np.random.default_rng(0)
    X, weights = random.normal(size=(2000, 2)), np.tile([0.0, 0.2, 1.0, 3.0], 500)
    y = np.where(weights > 0.5, X[:, 0], -X[:, 0]) + 0.1 * random.normal(size=2000)
    expected = LinearRegression().fit(X, y, sample_weight=weights).predict(X)
    found = CausalRepRegressor(representation="linear").fit(X, y, sample_weight=weights).predict(X)
    np.testing.assert_allclose(found, expected, atol=0.05)
    classifier = CausalRepClassifier(steps=100).fit(X, y > 0, sample_weight=weights < 0.5)
    assert classifier.score(X, X[:, 0] < 0) > 0.95


@pytest.mark.parametrize(
    ("keys", "weights", "words"),
    [({"class_weight": "even"}, None, "class_weight"), ({}, -1, "negative"), ({}, [1, 2], "shape")],
)
def test_bad_weights_are_refused(keys, weights, words):
    with pytest.raises(ValueError, match=words):
        CausalRepClassifier(**keys).fit(*rare_class(), sample_weight=weights)


def test_a_lone_two_valued_column_is_removed_with_a_warning_until_it_is_confirmed(recwarn):
    X, y, _ = marked(2000, 0.9)
    with pytest.warns(CausalRepWarning, match=r"x\[11\].*may be the cause.*accuracy went from 0\.9"):
        CausalRepClassifier(steps=100).fit(X, y)
    confirmed = CausalRepClassifier(steps=100, config={"pinpointer.shortcuts": ["x[11]"]}).fit(X, y)
    assert confirmed.report_["confounder"]["removed_inputs"] == ["x[11]"] and not recwarn


def test_a_pickle_with_no_class_weight_has_the_default():
    model = CausalRepClassifier()
    del model.class_weight
    assert pickle.loads(pickle.dumps(model)).get_params()["class_weight"] is None
