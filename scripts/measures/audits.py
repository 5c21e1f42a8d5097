"""How often an audit is right about a model. These use the installed Python package, which must be of the same build."""

import statistics
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from measures.audit_worlds import KINDS, Draw, World
from measures.bench import Bench
from measures.markdown import table

AUDITS = 200
TUNING_SEED = 1000
POPULATION = 10_000
SENTIMENT_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
Model = Callable[[Any], Any]


def _audit(X: Any, y: Any, **subject: Any) -> Any:
    import causalrep

    return causalrep.audit(X, y, threads=1, **subject)


def _sound(world: World) -> Model:
    """The true probability, or a model that was fitted to rows that never showed the shortcut."""
    if world.random.random() < 0.4:
        return lambda X: expit(2.5 * world.cause(X))
    seen = world.draw(2000, shows_shortcut=False)
    model: Any = LogisticRegression(C=0.3, max_iter=300)
    if world.kind == "texts":
        model = make_pipeline(CountVectorizer(), model)
    elif world.kind == "tables" and world.is_curved:
        model = HistGradientBoostingClassifier(max_iter=40)

    def inputs(X: Any) -> Any:
        if world.kind == "pictures":
            return (X[:, 3:13].reshape(len(X), -1) - 110.0) / 255
        return X.drop(columns="group", errors="ignore") if world.kind == "tables" else X

    model.fit(inputs(seen.X), seen.y)
    return lambda X: model.predict_proba(inputs(X))[:, 1]


def _relying(world: World, everyone: Draw, share: float) -> Model:
    """A model whose prediction the shortcut flips in this `share` of all rows, which is then its true PNS."""
    pull = np.quantile(np.abs(world.cause(everyone.X)), share)
    return lambda X: 1 * (world.cause(X) + pull * (2 * world.side(X) - 1) > 0)


def _judged(_: Bench, seed: int) -> dict[str, Any]:
    world = World(seed)
    rows, everyone, sound = world.draw(world.rows), world.draw(POPULATION), _sound(world)
    named = {"groups": "group" if world.kind == "tables" else rows.group}
    groups = named if world.is_named else {}

    def judged(**subject: Any) -> Any:
        return _audit(rows.X, rows.y, **subject)["model"]

    chances = sound(rows.X)
    is_right = world.random.random(world.rows) < world.random.uniform(0.6, 0.88) + np.where(
        rows.side == rows.y, 0.1, -0.1
    )
    found: dict[str, Any] = {
        "kind": world.kind,
        "link": world.link,
        "is_named": world.is_named,
        "sound in hand": judged(model=sound, **groups)["status"],
        "sound": judged(predictions=chances if seed % 2 else 1 * (chances > 0.5), **groups)["status"],
        "gap": judged(predictions=np.where(is_right, rows.y, 1 - rows.y), **named)["status"],
        "errors": [],
    }
    for share in (0.1, world.random.uniform(0.2, 0.6))[: 2 if seed % 4 == 0 else 1]:
        model = judged(model=_relying(world, everyone, share), **groups)
        found.setdefault("relying", model["status"])
        # Of many values, the PNS is that of whichever value was picked.
        if world.values == 2 and model["status"] == "relies" and model["shortcuts"][0]["intervention"]:
            found["errors"].append(abs(model["shortcuts"][0]["intervention"]["pns"]["value"] - share))
    return found


def generated(bench: Bench) -> str:
    first = TUNING_SEED if bench.is_tuning else 0
    found = pd.DataFrame(bench.each(_judged, [(seed,) for seed in range(first, first + AUDITS)]))
    parts = [*(found[found.kind == kind] for kind in KINDS), found]

    def counts(column: str, status: str, where: str = "kind == kind") -> list[str]:
        return [
            f"{(part.query(where)[column] == status).sum()} of {len(part.query(where))}" for part in parts
        ]

    def errors(summary: Callable[[list[float]], float]) -> list[str]:
        return [f"{summary(part.errors.sum()):.3f}" for part in parts]

    rows = {
        "Sound model in hand: `relies`": counts("sound in hand", "relies"),
        "Sound model's predictions: `relies`": counts("sound", "relies"),
        "The same, with case mix": counts("sound", "relies", "link == 'case mix'"),
        "Shortcut that flips 10%, model in hand: `relies`": counts("relying", "relies"),
        "The same, with no row against it": counts("relying", "relies", "link in ('one class', 'label')"),
        "The same, not named": counts("relying", "relies", "not is_named"),
        "Predictions with a true gap of 0.2: `none-found`": counts("gap", "none-found"),
        "Error of PNS: mean": errors(statistics.fmean),
        "Error of PNS: largest": errors(max),
    }
    return table(
        ["", *(kind.capitalize() for kind in KINDS), "All"], ([name, *cells] for name, cells in rows.items())
    )


def _line(title: str, report: Any) -> list[str]:
    model = report["model"]
    first = model["shortcuts"][0]
    pns = first["intervention"] and "{value:.2f} [{low:.2f}, {high:.2f}]".format(
        **first["intervention"]["pns"]
    )
    return [title, f"`{model['status']}`", pns or "", first["reason"]]


def _newsgroups(bench: Bench) -> list[list[str]]:
    train, test = (pd.read_csv(bench.data / f"newsgroups/{name}.csv.gz") for name in ("train", "test"))
    model = make_pipeline(CountVectorizer(binary=True), LogisticRegression(max_iter=500)).fit(
        train.text, train.label
    )
    return [
        _line("Logistic regression on two newsgroups", _audit(test.text, test.label, model=model)),
        _line("Its predictions alone", _audit(test.text, test.label, predictions=model.predict(test.text))),
    ]


def _reviews(bench: Bench) -> list[list[str]]:
    from transformers import pipeline

    lines = (
        (bench.data / "review-sentences/amazon_cells_labelled.txt").read_text(encoding="utf-8").splitlines()
    )
    texts, y = [line.rsplit("\t", 1)[0] for line in lines], np.array([int(line[-1]) for line in lines])
    model, is_signed = pipeline("text-classification", SENTIMENT_MODEL), np.arange(len(y)) % 2 == 0

    def signed(title: str, passage: str) -> list[str]:
        X = [f"{text} {passage}" if has else text for text, has in zip(texts, is_signed, strict=True)]
        return _line(title, _audit(X, y, model=model, groups=is_signed))

    return [
        signed("DistilBERT (SST-2) on reviews, half with an added signature", "Sent from my iPhone"),
        signed(
            "The same, half with an added disclosure",
            "I received this product for free in exchange for my honest review.",
        ),
    ]


def real(bench: Bench) -> str:
    return table(
        ["Model", "Status", "PNS", "What the audit says"], [*bench.once(_newsgroups), *bench.once(_reviews)]
    )
