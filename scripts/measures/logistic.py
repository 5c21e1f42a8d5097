"""scikit-learn's side of the tables: logistic regression, tuned by cross-validation on training rows."""

import functools
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, train_test_split
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from measures.bench import Bench
from measures.tasks import BIRDS, BLOND, HATE, NEWSGROUPS, Task, faces, folder_of

DINOV2 = "facebook/dinov2-small"
# One of the newsgroups' four groups has two posts.
warnings.filterwarnings("ignore", "The least populated class")
# A frame with the columns `label` and, for a shortcut, `group`; and its inputs.
Part = tuple[Any, Any]


def _embedded(bench: Bench, rows: Any, *encoder: str) -> Any:
    with tempfile.TemporaryDirectory() as scratch:
        rows.to_csv(Path(scratch, "rows.csv"), index=False)
        options = ["--column", rows.name, "--out", "rows.npy", "--encoder", *encoder]
        bench.causalrep(Path(scratch), "embed", "rows.csv", *options)
        return np.load(Path(scratch, "rows.npy")).astype(np.float64)


def parts(bench: Bench, task: Task) -> list[Part]:
    """The rows to draw training rows from, and the test rows."""
    folder = folder_of(bench, task.config)
    if task == BLOND:
        table = faces(folder).rename(columns={"Blond_Hair": "label", "Male": "group"})
        frames = [table[table.trains], table[~table.trains]]
        return [(rows, _embedded(bench, rows.path, DINOV2, "--resolution", "112")) for rows in frames]
    files = ["train.csv.gz", "test_bodies.csv.gz"] if task == NEWSGROUPS else ["train.csv", "test.csv"]
    frames = [pd.read_csv(folder / file, keep_default_na=False) for file in files]
    frames = [rows.rename(columns={rows.columns[2]: "group"}) for rows in frames]
    if task == BIRDS:
        return [(rows, _embedded(bench, f"{folder}/" + rows.path, DINOV2)) for rows in frames]
    if task == HATE:
        return [
            (rows, _embedded(bench, rows.text, "sentence-transformers/all-MiniLM-L6-v2")) for rows in frames
        ]
    return [(rows, rows.text.to_numpy()) for rows in frames]


def worst_group(bench: Bench, task: Task, seed: int, is_told: bool) -> float:
    (train, X), test = bench.once(parts, task)
    if task == BLOND:
        drawn = np.random.default_rng(seed).permutation(len(train))[:8000]
        train, X = train.iloc[drawn], X[drawn]
    return float(group_accuracies((train, X), test, seed, is_told).min())


def group_accuracies(training: Part, testing: Part, seed: int, is_told: bool) -> Any:
    """Classes, or with `is_told` groups, count equally in the fit and in the accuracy that chooses its penalty."""
    (train, X), (test, X_test) = training, testing
    if isinstance(X, pd.DataFrame):
        prepare, strengths = for_table(), np.logspace(-3, 2, 6)
    elif X.ndim == 2:
        prepare, strengths = StandardScaler(), np.logspace(-5, -1, 5)
    else:
        prepare = TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2), min_df=2)
        strengths = np.logspace(-2, 2, 5)
    X, X_test = prepare.fit_transform(X), prepare.transform(X_test)
    y = train.label.to_numpy()
    cells = train.groupby(["label", "group"] if is_told else ["label"]).ngroup().to_numpy()
    weights = len(y) / (np.bincount(cells)[cells] * (cells.max() + 1))

    def fitted(strength: float, rows: Any) -> Any:
        return LogisticRegression(C=strength, max_iter=300).fit(X[rows], y[rows], sample_weight=weights[rows])

    def score(strength: float) -> float:
        folds = StratifiedKFold(3, shuffle=True, random_state=seed).split(cells, cells)
        return sum(
            weights[held] @ (fitted(strength, rest).predict(X[held]) == y[held]) for rest, held in folds
        )

    right = fitted(max(strengths, key=score), np.arange(len(y))).predict(X_test) == test.label.to_numpy()
    return test[["label", "group"]].assign(right=right).groupby(["label", "group"]).right.mean()


def ridge_r2(training: Part, testing: Part, is_told: bool) -> float:
    """With `is_told`, the rows are weighted so that the group says nothing of the label's fifth."""
    (train, X), (test, X_test) = training, testing
    fifths = pd.qcut(train.label, 5, duplicates="drop")
    keys = [[fifths], [train.group], [fifths, train.group]]
    of_fifth, of_group, of_both = (train.groupby(key, observed=True).label.transform("size") for key in keys)
    weights = of_fifth * of_group / of_both / len(train) if is_told else None
    prepare = for_table()
    model = RidgeCV(np.logspace(-2, 4, 7)).fit(prepare.fit_transform(X), train.label, sample_weight=weights)
    return float(model.score(prepare.transform(X_test), test.label))


@functools.cache
def plain_sets(data: Path) -> dict[str, Any]:
    """Frames with a `label` of 0 and 1. One with a column `text` is a corpus."""
    adult = pd.read_csv(data / "adult/adult.data", header=None, skipinitialspace=True).add_prefix("column")
    heart = pd.read_csv(data / "sites/heart.csv")
    brains = pd.read_csv(data / "sites/fcon1000.csv")
    cancer = datasets.load_breast_cancer(as_frame=True).frame

    def labelled(frame: Any, label: str) -> Any:
        return frame.drop(columns=label).copy().assign(label=pd.factorize(frame[label], sort=True)[0])

    def corpus(file: str, **options: Any) -> Any:
        frame = pd.read_csv(data / file, keep_default_na=False, **options).rename(columns=str.lower)
        return labelled(frame.rename(columns={"sentiment": "label"})[["text", "label"]], "label")

    lines = {"sep": "\t", "names": ["text", "label"], "quoting": 3}
    return {
        "Adult": labelled(adult, "column14"),
        "Heart disease": labelled(heart, "label"),
        "1000 Functional Connectomes": labelled(brains, "label"),
        "Breast cancer": labelled(cancer, "target"),
        "Hate speech": corpus("stormfront/train.csv"),
        "Newsgroups": corpus("newsgroups/test_bodies.csv.gz"),
        "IMDB reviews": corpus("imdb-counterfactual/orig/train.tsv", sep="\t"),
        "Yelp sentences": corpus("review-sentences/yelp_labelled.txt", **lines),
        "IMDB sentences": corpus("review-sentences/imdb_labelled.txt", **lines),
        "Amazon sentences": corpus("review-sentences/amazon_cells_labelled.txt", **lines),
    }


def write_split(rows: Any, seed: int, folder: Path) -> tuple[Any, Any]:
    """Also writes a config that has only the data's place."""
    train, test = train_test_split(rows, test_size=0.25, random_state=seed, stratify=rows.label)
    train.to_csv(folder / "train.csv", index=False)
    test.to_csv(folder / "test.csv", index=False)
    kind = "text" if "text" in rows else "table"
    keys = f'kind = "{kind}"\ntrain = "train.csv"\ntest = "test.csv"\nlabel = "label"\n'
    (folder / "config.toml").write_text(f'methods = ["causal-rep"]\n[data]\n{keys}')
    return train, test


def auroc_of_file(predictions: Path, test: Any) -> float:
    return float(roc_auc_score(test.label, pd.read_csv(predictions).iloc[:, -1]))


def for_table() -> Any:
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    is_number = make_column_selector(dtype_include="number")
    return make_column_transformer((numbers, is_number), remainder=OneHotEncoder(handle_unknown="ignore"))


def on_unseen_site(train: Any, test: Any, site: str, weighs_sites: bool) -> Any:
    """Scores of `test`. Classes count equally, and with `weighs_sites` they do so within each site."""
    keys = [site] * weighs_sites
    weights = train.groupby(keys or (lambda _: 0)).label.transform("size") / train.groupby(
        [*keys, "label"]
    ).label.transform("size")
    weights = (weights / weights.groupby(train.label).transform("sum") * len(train) / 2).to_numpy()
    prepare = for_table()
    X = prepare.fit_transform(train.drop(columns=["label", site]))
    head = LogisticRegression(max_iter=1000)
    model = GridSearchCV(
        head,
        {"C": np.logspace(-3, 1, 5)},
        scoring="neg_log_loss",
        cv=StratifiedKFold(3, shuffle=True, random_state=0),
    )
    fitted = model.fit(X, train.label, sample_weight=weights)
    return fitted.decision_function(prepare.transform(test.drop(columns=["label", site])))


def tuned_auroc(train: Any, test: Any) -> float:
    grid: dict[str, Any] = {"head__C": np.logspace(-3, 2, 6)}
    X, X_test = (rows.drop(columns="label") for rows in (train, test))
    if "text" in train:
        prepare, X, X_test = TfidfVectorizer(sublinear_tf=True), X.text, X_test.text
        grid = {"head__C": [0.3, 3, 30], "prepare__ngram_range": [(1, 1), (1, 2)]}
    else:
        prepare = for_table()
    head = LogisticRegression(class_weight="balanced", max_iter=1000)
    search = GridSearchCV(Pipeline([("prepare", prepare), ("head", head)]), grid, scoring="roc_auc", cv=3)
    return float(roc_auc_score(test.label, search.fit(X, train.label).decision_function(X_test)))
