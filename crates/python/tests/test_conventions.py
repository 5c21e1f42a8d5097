"""scikit-learn's conventions."""

import pickle

import numpy as np
import pytest
from conftest import marked, patients
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from causalrep import BoxVae, CausalRepClassifier, CausalRepRegressor, IossVae, UnsupervisedCausalRep

pytestmark = pytest.mark.filterwarnings("ignore::causalrep.CausalRepWarning")
SMALL = {"hidden": [32], "steps": 200}


@parametrize_with_checks(
    [
        CausalRepClassifier(**SMALL),
        CausalRepClassifier(steps=100),
        CausalRepRegressor(**SMALL),
        CausalRepRegressor(steps=100),
        UnsupervisedCausalRep(hidden=[16], steps=20),
        IossVae(hidden=[16], steps=20),
        BoxVae(latents=2, starts=1, hidden=[16], steps=20),
    ]
)
def test_every_check_of_an_estimator(estimator, check):
    check(estimator)


def test_a_grid_search_in_processes_slices_the_confounders():
    X, y, mark = marked(1500, 0.9)
    pipeline = make_pipeline(StandardScaler(), CausalRepClassifier(**SMALL, threads=1))
    search = GridSearchCV(
        pipeline, {"causalrepclassifier__features": [2, 3]}, cv=2, n_jobs=2, error_score="raise"
    )
    search.fit(X, y, causalrepclassifier__confounders=mark)
    best = search.best_estimator_
    assert best.transform(X).shape == (1500, search.best_params_["causalrepclassifier__features"])
    assert best[-1].report_["selection"]["used_group_labels"]
    assert best.score(*marked(1500, 0.1, seed=1)[:2]) > 0.7


def test_features_feed_another_model_under_their_names():
    frame, y = patients(600)
    columns = make_column_transformer(
        (StandardScaler(), ["age", "dose"]), (OneHotEncoder(sparse_output=False), ["site"])
    )
    pipeline = make_pipeline(columns, IossVae(latents=3, hidden=[32], steps=300), LogisticRegression())
    pipeline.set_output(transform="pandas").fit(frame, y)
    assert list(pipeline[-1].feature_names_in_) == ["z1", "z2", "z3"]
    assert pipeline.score(frame, y) > 0.7


def test_a_pickle_needs_no_file_and_names_only_stable_places():
    frame, y = patients(300)
    model = CausalRepClassifier(**SMALL).fit(frame, y, confounders="site")
    stored = pickle.dumps(model)
    np.testing.assert_array_equal(pickle.loads(stored).predict_proba(frame), model.predict_proba(frame))
    assert b"_supervised" not in stored and b"_native" not in stored


def test_a_refit_forgets_the_earlier_columns():
    model = CausalRepClassifier(**SMALL).fit(*patients(300))
    assert list(model.feature_names_in_[:2]) == ["age", "dose"]
    model.fit(*marked(300, 0.5)[:2])
    assert model.n_features_in_ == 12 and not hasattr(model, "feature_names_in_")
