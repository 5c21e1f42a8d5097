import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import marked, patients, reviews
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score

import causalrep
from causalrep import CausalRepClassifier, CausalRepWarning


def linear(**options):
    return CausalRepClassifier(representation="linear", **options)


def test_the_weights_and_factors_make_another_trainer_robust():
    (X, y, mark), (X_new, y_new, _) = marked(3000, 0.9), marked(2000, 0.1, seed=1)
    model = linear().fit(X, y, confounders=mark)
    assert model.summary_.startswith('The shortcut is "confounders"') and "Next: " in model.summary_
    assert (model.factors_["confounders"] == mark).all()
    assert (pd.DataFrame(model.rows_).prediction == model.predict(X)).all()
    weighted = LogisticRegression().fit(X, y, sample_weight=model.sample_weight_)
    assert weighted.score(X_new, y_new) > 0.75
    assert LogisticRegression().fit(X, y).score(X_new, y_new) < 0.5
    assert (pickle.loads(pickle.dumps(model)).sample_weight_ == model.sample_weight_).all()


@pytest.mark.filterwarnings("ignore::causalrep.CausalRepWarning")
def test_weights_keep_to_their_rows_when_few_are_sorted_or_some_are_set_aside():
    X, y, _ = marked(30, 0.5)
    copies = np.arange(30) % 3
    assert np.allclose(linear(pinpointer="none").fit(X, y, sample_weight=copies).sample_weight_, copies)
    X, y, _ = marked(200, 0.5)
    model = linear(pinpointer="none", config={"data.test_share": 0.25}).fit(X, y)
    assert (model.sample_weight_ == (model.rows_["split"] == "train")).all()


def test_an_unasked_removal_warns_with_its_cost_and_keeps_the_plain_model():
    (texts, y), (new, y_new) = reviews(2000, 0.95), reviews(1000, 0.05, seed=1)
    with pytest.warns(
        CausalRepWarning, match=r"went from 0\.9.*pinpointer\.shortcuts.*pinpointer\.causes"
    ) as caught:
        model = CausalRepClassifier().fit(texts, y)
    assert caught[0].filename == __file__
    assert model.score(new, y_new) > 0.75
    assert model.plain_.score(new, y_new) < 0.5
    with warnings.catch_warnings(action="error"):
        confirmed = CausalRepClassifier(config={"pinpointer.confirmed": True}).fit(texts, y)
    assert not hasattr(confirmed, "plain_")


def test_confounders_in_the_constructor_and_the_scorer_work_in_cross_validation():
    frame, y = patients(1500)
    told = clone(linear(confounders="site"))
    assert (
        told.fit(frame, y).predict_proba(frame)
        == linear().fit(frame, y, confounders="site").predict_proba(frame)
    ).all()
    scorer = pickle.loads(pickle.dumps(causalrep.worst_group_scorer("site")))
    ours, plain = (
        cross_val_score(model, frame, y, scoring=scorer, cv=2).mean() for model in (told, linear())
    )
    assert ours > plain + 0.2
    right = pd.Series(told.predict(frame) == y).groupby([y, frame.site, frame.ward], dropna=False).mean()
    assert causalrep.worst_group_accuracy(y, told.predict(frame), frame[["site", "ward"]]) == right.min()
    with pytest.raises(ValueError, match="no column 'sight'"):
        causalrep.worst_group_scorer("sight")(told, frame, y)


def test_a_third_argument_is_refused_by_naming_both_that_it_could_be():
    X, y, mark = marked(300, 0.8)
    for model in (linear(), causalrep.CausalRepRegressor(), causalrep.UnsupervisedCausalRep()):
        with pytest.raises(TypeError, match=r"confounders=.*sample_weight="):
            model.fit(X, y, mark)


def test_a_polars_frame_is_read_by_name_as_a_pandas_one_is():
    frame, y = patients(400)
    cells = frame.astype(object).where(frame.notna(), None)
    other = pl.DataFrame(cells.to_dict("list")).with_columns(pl.col("ward").cast(pl.Categorical))
    expected = linear().fit(frame, y, confounders="site").predict_proba(frame)
    model = linear().fit(other, pl.Series("outcome", y.tolist()), confounders="site")
    assert list(model.feature_names_in_) == other.columns
    assert (model.predict_proba(other.select(reversed(other.columns))) == expected).all()
    assert (
        linear().fit(other.drop("site"), y, confounders=other["site"]).predict_proba(other) == expected
    ).all()
    with pytest.raises(ValueError, match="dose"):
        model.predict(other.rename({"dose": "amount"}))


def test_a_model_is_audited_from_any_form_of_its_predictions():
    X, y, mark = marked(2000, 0.9)
    plain = LogisticRegression().fit(X, y)
    chances = plain.predict_proba(X)
    frame = pd.DataFrame({"prediction": plain.predict(X), "probability_1": chances[:, 1]})
    reports = [causalrep.audit(X, y, predictions=given) for given in (plain, chances, chances[:, 1], frame)]
    for report in reports:
        assert report["model"]["status"] == "relies" and report["model"]["shortcuts"][0]["name"] == "x[11]"
        assert report["model"]["scores"]["auroc"] == pytest.approx(roc_auc_score(y, chances[:, 1]))
        assert (y != mark)[report.rows["slice"] == 1].all()
    sound = LogisticRegression().fit(X[:, :-1], y).predict(X[:, :-1])
    assert causalrep.audit(X[:, :-1], y, predictions=sound, groups=mark)["model"]["status"] == "none-found"
    assert causalrep.audit(X[:, :-1], y, predictions=mark, groups=mark)["model"]["status"] == "relies"
    with pytest.raises(ValueError, match="has 1999 rows, but the data has 2000"):
        causalrep.audit(X, y, predictions=y[1:])


def test_predicting_warns_of_rows_unlike_the_training_rows():
    X, y, _ = marked(200, 0.5)
    model = linear(pinpointer="none").fit(X, y)
    with pytest.warns(CausalRepWarning, match="another scale"):
        model.predict(1000 * X)
