"""Properties of reading, on generated tables that are saved in every format and given as frames."""

import io
import json
import tomllib
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

import causalrep
from causalrep import CausalRepRegressor

pytestmark = pytest.mark.filterwarnings("ignore::causalrep.CausalRepWarning")

ROWS = 160
SEEDS = range(8)
# Barely trained, so that every input still moves the features.
SETTINGS = {"representation.kind": "linear", "representation.features": 4, "training.steps": 1}


def among(*values):
    # The last two are rare.
    shares = np.array([20] * (len(values) - 2) + [1, 1])
    return lambda random: [
        *values,
        *(values[place] for place in random.choice(len(values), ROWS - len(values), p=shares / shares.sum())),
    ]


def amounts(draw):
    return lambda random: draw(random).round(2).tolist()


def with_some(count, value, draw):
    return lambda random: [value] * count + draw(random)[count:]


def spelt(pattern, draw):
    return lambda random: [pattern.format(value) for value in draw(random)]


def days(random):
    return [timedelta(days=int(day), hours=int(day) % 24) for day in random.integers(900, size=ROWS)]


def dates(random):
    return [datetime.fromisoformat("2021-01-01") + time for time in days(random)]


NORMAL = amounts(lambda random: random.normal(50, 5, ROWS))
# Each with the type that it should be given.
COLUMNS = {
    "plain": ("number", NORMAL),
    "gaps": ("number", with_some(20, None, NORMAL)),
    "dose": ("number", with_some(30, 0.0, amounts(lambda random: random.normal(500, 5, ROWS)))),
    "coded": ("number", with_some(9, -999.0, with_some(15, None, NORMAL))),
    "tail": ("number", amounts(lambda random: np.exp(random.normal(4, 2, ROWS)))),
    "spikes": ("number", with_some(1, 3e4, with_some(2, 9e4, NORMAL))),
    "key": ("number", lambda random: random.integers(12, size=ROWS).tolist()),
    "price": ("number", spelt("€{:.2f}", NORMAL)),
    "weight": ("number", spelt("{:.2f} kg", NORMAL)),
    "level": ("number", with_some(4, "<40", with_some(9, "40", spelt("{:.0f}", NORMAL)))),
    "genotype": ("category", among("AA", "aa", "Aa", "aA")),
    "region": ("category", among("EU", "NA", "APAC", "MEA")),
    "referral": ("category", among("stress test", "training injury", "Gürtelrose", "other")),
    "ward": (
        "category",
        with_some(10, None, lambda random: among("east", "west", "a, b", 'c "d"')(random)[::-1]),
    ),
    "smoker": ("category", lambda random: (random.random(ROWS) < 0.3).tolist()),
    "visit": ("date", dates),
    "seen": ("date", spelt("{:%d/%m/%Y}", dates)),
    "stay": ("duration", days),
}


def generated(seed):
    """Every second column for each seed, and so each of them in two of any four tables."""
    random = np.random.default_rng(seed)
    names = np.random.default_rng(seed // 2).permutation(list(COLUMNS))[seed % 2 :: 2].tolist()
    columns = {name: COLUMNS[name][1](random) for name in names} | {"y": NORMAL(random)}
    return {name: [cells[row] for row in random.permutation(ROWS)] for name, cells in columns.items()}


def picked(table, rows):
    return {name: [cells[row] for row in rows] for name, cells in table.items()}


def workbook(table, path):
    book = openpyxl.Workbook()
    for row in [list(table), *zip(*table.values(), strict=True)]:
        book.active.append(row)
    book.save(path)


def as_json(**options):
    return lambda table, path: pd.DataFrame(table).to_json(
        path, orient="records", date_format="iso", **options
    )


def as_csv(**options):
    return lambda table, path: pd.DataFrame(table).to_csv(path, index=False, **options)


WRITERS = {
    "t.csv": as_csv(),
    "german.csv": as_csv(sep=";", decimal=",", encoding="cp1252"),
    "t.tsv.gz": as_csv(sep="\t"),
    "t.jsonl": as_json(lines=True),
    "t.json": as_json(),
    "pandas.parquet": lambda table, path: pd.DataFrame(table).to_parquet(path),
    "polars.parquet": lambda table, path: pl.DataFrame(table).write_parquet(path),
    "t.xlsx": workbook,
}
FRAMES = {"pandas": pd.DataFrame, "polars": pl.DataFrame}
FORMS = [*WRITERS, *FRAMES]


def given(table, form):
    if form in FRAMES:
        return FRAMES[form](table)
    WRITERS[form](table, form)
    return Path(form)


def inputs(table):
    return {name: cells for name, cells in table.items() if name != "y"}


def trained(command, table, form, columns=""):
    run = f"run{len(list(Path().glob('run*')))}"
    if form in FRAMES:
        model = CausalRepRegressor(config=SETTINGS)
        model.fit(given(inputs(table), form), pd.Series(table["y"], name="y")).save(run)
    else:
        settings = "".join(f"{key} = {json.dumps(value)}\n" for key, value in SETTINGS.items())
        data = f"[data]\nkind = 'table'\ntrain = '{given(table, form)}'\nlabel = 'y'\ntest_share = 0\n"
        Path("c.toml").write_text(f"methods = ['causal-rep']\n{settings}{data}{columns}", encoding="utf-8")
        command(f"train --config c.toml --out {run}")
    return causalrep.load(run)


def features(model, table, form):
    return np.asarray(model.transform(given(inputs(table), form)))


@pytest.mark.parametrize("seed", SEEDS)
def test_every_form_of_a_table_trains_the_same_model_and_is_read_alike(command, seed):
    table = generated(seed)
    first = trained(command, table, FORMS[seed])
    expected = features(first, table, FORMS[seed])
    assert expected.std(axis=0).min() > 0.1
    for form in FORMS:
        for model in first, trained(command, table, form):
            np.testing.assert_allclose(features(model, table, form), expected, atol=1e-4, err_msg=form)


@pytest.mark.parametrize("seed", SEEDS)
def test_init_writes_the_schema_that_training_finds_in_any_order_of_rows(command, seed):
    table, form = generated(seed), list(WRITERS)[seed]

    def schema(rows):
        config = command(f"causalrep init {given(picked(table, rows), form)} --label y --force").stdout
        return "[data.columns]" + config.split("[data.columns]")[1].split("\n\n")[0]

    written = schema(range(ROWS))
    columns = tomllib.load(io.BytesIO(written.encode()))["data"]["columns"]
    types = {name: entry if isinstance(entry, str) else entry["type"] for name, entry in columns.items()}
    assert types == {name: COLUMNS[name][0] for name in inputs(table)}
    for name in table:
        assert schema(sorted(range(ROWS), key=lambda row: str(table[name][row]), reverse=True)) == written
    stated, surveyed = (features(trained(command, table, form, own), table, form) for own in (written, ""))
    np.testing.assert_allclose(stated, surveyed, atol=1e-5)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_rows_result_does_not_depend_on_the_other_rows(command, seed):
    table, random = generated(seed), np.random.default_rng(seed)
    model = trained(command, table, FORMS[-1 - seed])
    for form in FORMS:
        whole = features(model, table, form)
        for count in (1, 1, 1, 2, 5, ROWS):
            rows = random.permutation(ROWS)[:count]
            found = features(model, picked(table, rows), form)
            np.testing.assert_allclose(found, whole[rows], atol=1e-5, err_msg=f"{form}, rows {rows}")


@pytest.mark.parametrize("seed", SEEDS)
def test_values_that_differ_in_training_stay_distinct(command, seed):
    table = generated(seed)
    for form in FORMS:
        model = trained(command, table, form)
        for name in inputs(table):
            values = list(dict.fromkeys(table[name]))
            found = features(model, picked(table, [0] * len(values)) | {name: values}, form)
            assert len(np.unique(found, axis=0)) == len(values), (form, name)
