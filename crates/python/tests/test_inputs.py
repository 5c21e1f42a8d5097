"""Pictures, vectorisers and built-in datasets in; rows back out of a code."""

import numpy as np
import pytest
from conftest import marked, patients, reviews
from encoders import pictures, tiny
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline

import causalrep
from causalrep import BoxVae, CausalRepClassifier, IossVae

pytestmark = pytest.mark.filterwarnings("ignore::causalrep.CausalRepWarning")


@pytest.mark.parametrize("encoder", [None, "dinov2"])
def test_a_folder_and_a_list_of_files_are_pictures(tmp_path, monkeypatch, encoder):
    monkeypatch.chdir(tmp_path)
    paths, labels, _ = pictures()
    order = np.argsort(paths)
    paths, labels = [str(paths[row]) for row in order], labels[order]
    options = {"encoder": tiny(encoder), "resolution": 28} if encoder else {"steps": 50}
    models = [
        CausalRepClassifier(**options).fit(*given)
        for given in [("pics",), (tmp_path / "pics", labels), (paths, labels)]
    ]
    for model in models:
        assert "images" in model.report_["dataset"] and list(model.classes_) == ["tall", "wide"]
        np.testing.assert_allclose(model.predict_proba(paths), models[0].predict_proba("pics"), atol=1e-6)
    with pytest.raises(ValueError, match=r"there is no file .*gone\.png"):
        CausalRepClassifier().fit(["gone.png", *paths[1:]], labels)
    as_text = CausalRepClassifier(config={"data.kind": "text"}).fit(paths, labels)
    assert "documents" in as_text.report_["dataset"]


def test_a_vectorisers_names_reach_the_report_through_a_pipeline_or_by_hand():
    X, y = reviews(1500, 0.9)
    pipeline = clone(make_pipeline(CountVectorizer(binary=True), CausalRepClassifier())).fit(X, y)
    counts, names = pipeline[0].transform(X), pipeline[0].get_feature_names_out()
    for found in (pipeline[-1].shortcuts_, causalrep.find_shortcuts(counts, y, feature_names=names)):
        assert found.names in (["has also"], ["has so"])
    assert "x[" not in str(pipeline[-1].report_)
    with pytest.raises(ValueError, match="a name for each column"):
        CausalRepClassifier().fit(counts, y, feature_names=names[1:])


def test_a_built_in_dataset_and_ones_own_predictions_beside_ours():
    quick = {"data.resolution": 7, "training.steps": 20, "vae.steps": 20}
    data = causalrep.load_dataset("colored_mnist", seed=3, config=quick)
    train, far = data.train, data.splits["ood"]
    assert (
        train.X.shape[1:] == (7, 7, 2)
        and 0 <= train.X.min() < train.X.max() <= 1
        and data.classes == ["3", "8"]
    )
    assert np.mean((train.groups == "red") == (train.y == 0)) == pytest.approx(0.9, abs=0.02)

    def by_colour(X):
        return (X[..., 1].sum((1, 2)) > X[..., 0].sum((1, 2))).astype(int)

    report = data.compare(by_colour, name="colour", methods=["erm"])
    scores = report["others"]["colour"]["ood"]
    assert (
        scores["accuracy"] == pytest.approx(np.mean(by_colour(far.X) == far.y)) and scores["accuracy"] < 0.15
    )
    assert (
        scores["worst_group_accuracy"] == 0
        and "\ncolour " in str(report).replace("\n  ", "\n")
        and "erm" in report["methods"]
    )
    with pytest.raises(ValueError, match="give each of its"):
        data.compare({split: rows.y[1:] for split, rows in data.splits.items()})


def test_words_numbers_and_factors_as_arrays(tmp_path):
    X, y = reviews(300, 0.5)
    (tmp_path / "t.csv").write_text(
        "text,y\n" + "".join(f"{text},{label}\n" for text, label in zip(X, y, strict=True))
    )
    (tmp_path / "t.toml").write_text("[data]\nkind = 'text'\ntrain = 't.csv'\nlabel = 'y'\ntext = 'text'")
    words = causalrep.load_dataset(tmp_path / "t.toml")
    mine, test = LogisticRegression().fit(words.train.X, words.train.y), words.splits["test"]
    assert len(words.feature_names) == test.X.shape[1]
    assert words.compare(mine)["others"]["yours"]["test"]["accuracy"] == pytest.approx(
        mine.score(test.X, test.y)
    )
    toy = causalrep.load_dataset("toy_linear")
    perfect = toy.compare({name: rows.y for name, rows in toy.splits.items()}, methods=["linear"])
    assert all(scores["r2"] == pytest.approx(1) for scores in perfect["others"]["yours"].values())
    sources = causalrep.load_dataset("mixed_sources")
    assert sources.train.factors is None and all(len(rows.factors) > 1 for rows in sources.splits.values())


@pytest.mark.parametrize("kind", [BoxVae, IossVae])
def test_a_code_is_decoded_into_the_rows_own_units_and_keeps_its_names(kind):
    random = np.random.default_rng(0)
    X = random.uniform(size=(1000, 2)) @ random.normal(size=(2, 8)) * np.geomspace(0.1, 1000, 8) + 50
    model = kind(steps=300, latents=3).fit(X)
    codes = model.transform(X)
    assert r2_score(X, model.inverse_transform(codes)) > 0.8
    scored = str(causalrep.score(random.uniform(size=(200, 3)) * [1, 0, 1], min_spread=0.01))
    assert list(model.get_feature_names_out()) == ["z1", "z2", "z3"] and "z2 (constant)" in scored
    with pytest.raises(ValueError, match="3 latents"):
        model.inverse_transform(codes[:, :2])


def test_images_and_tables_are_decoded_in_their_shape():
    images = np.zeros((300, 8, 8, 1), np.uint8)
    images[marked(300, 0.5)[1] == 1, :4] = 200
    model = IossVae(steps=300, latents=2).fit(
        images + np.random.default_rng(0).integers(5, size=images.shape, dtype=np.uint8)
    )
    assert np.abs(model.inverse_transform(model.transform(images)) - images).mean() < 25
    frame = patients(600)[0][["age", "site"]]
    model = IossVae(steps=500, latents=3).fit(frame)
    ages, sites = model.inverse_transform(model.transform(frame)).T
    assert r2_score(frame["age"], ages) > 0.7 and np.mean(sites == frame["site"]) > 0.9
