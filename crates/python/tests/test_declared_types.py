"""What a file or a frame declares. In each table, the label follows from what would be lost."""

import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from causalrep import CausalRepClassifier

pytestmark = pytest.mark.filterwarnings("ignore::causalrep.CausalRepWarning")

ROWS = 400
NOISE = np.random.default_rng(0).normal(size=ROWS).round(3)
Y = np.random.default_rng(1).integers(2, size=ROWS)


def train(command, file, keys="", code=0):
    Path("c.toml").write_text(f"[data]\nkind = 'table'\ntrain = '{file}'\nlabel = 'y'\n{keys}")
    run = Path(f"run{len(list(Path().glob('run*')))}")
    done = command(f"train --config c.toml --out {run} --set representation.kind=linear", code)
    return done.stderr if code else json.loads((run / "metrics.json").read_text())


def accuracy(metrics):
    return metrics["methods"]["erm"]["test"]["accuracy"]


@pytest.mark.parametrize("library", [pd.DataFrame, lambda columns: pl.from_pandas(pd.DataFrame(columns))])
@pytest.mark.parametrize(
    "cells",
    [
        [f"{10_000 + 2 * (row % 12) + label}" for row, label in enumerate(Y)],
        [["007", "7"][label] for label in Y],
        pd.Categorical([["null", None][label] for label in Y]),
        pd.to_timedelta(9 * Y + NOISE + 5, unit="D"),
        pd.to_timedelta(9 * Y + NOISE + 5, unit="ms"),
        [np.array([noise, 9 * label + noise]) for noise, label in zip(NOISE, Y, strict=True)],
    ],
)
def test_a_frames_column_is_read_by_its_type(library, cells):
    frame = library({"noise": NOISE[::-1], "cause": cells})
    model = CausalRepClassifier(representation="linear").fit(frame[:300], Y[:300])
    assert model.score(frame[300:], Y[300:]) == 1


def labelled(file, names, codes):
    features = {"y": {"_type": "ClassLabel", "names": names}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(pa.table({"x": 9 * Y + NOISE, "y": codes}, metadata=metadata), file)


def test_class_labels_are_matched_by_name(command):
    labelled("a.parquet", ["bad", "good"], Y)
    labelled("b.parquet", ["good", "bad"], 1 - Y)
    metrics = train(command, "a.parquet", "test = 'b.parquet'")
    assert accuracy(metrics) == 1 and metrics["confounder"]["classes"] == ["bad", "good"]
    labelled("a.parquet", ["bad", "good"], np.where(np.arange(ROWS) == 6, -1, Y))
    assert "row 7" in train(command, "a.parquet", code=2)


def test_a_list_is_found_after_any_number_of_nulls(command):
    lists = [None] * 80 + [[noise, 9.0 * label] for noise, label in zip(NOISE[80:], Y[80:], strict=True)]
    columns = {"e": lists, "y": np.where(np.arange(ROWS) < 80, 0, Y)}
    pq.write_table(pa.table(columns), "t.parquet")
    assert accuracy(train(command, "t.parquet")) == 1
    lists[200] = [1.0, 2.0, 3.0]
    pq.write_table(pa.table(columns), "t.parquet")
    error = train(command, "t.parquet", code=2)
    assert "row 201" in error and "list of 2 numbers" in error


def test_a_page_that_fails_its_checksum_is_refused(command):
    options = {"compression": "none", "use_dictionary": False, "write_statistics": False}
    pq.write_table(pa.table({"x": NOISE, "y": Y}), "t.parquet", write_page_checksum=True, **options)
    train(command, "t.parquet")
    file = Path("t.parquet")
    file.write_bytes(file.read_bytes().replace(NOISE[50:52].tobytes(), (NOISE[50:52] + 1).tobytes()))
    assert "checksum" in train(command, "t.parquet", code=2)


def test_a_long_list_is_refused(command):
    pq.write_table(pa.table({"e": [[0] * 100_001] * 3, "y": [0, 1, 0]}), "t.parquet")
    assert "limit of 100,000" in train(command, "t.parquet", code=2)


def test_a_workbook_with_notes_first_merged_cells_and_decimal_commas(command):
    book = openpyxl.Workbook()
    book.active.append(["Exported from the registry"])
    sheet = book.create_sheet("Visits")
    sheet.append(["site", "dose", "y"])
    for row, noise in enumerate(NOISE):
        sheet.append([f"site {row // 100}", f"{noise:.2f}".replace(".", ","), row // 100 % 2])
    for start in range(2, ROWS, 100):
        sheet.merge_cells(f"A{start}:A{start + 99}")
    book.save("t.xlsx")
    metrics = train(command, "t.xlsx")
    names = {term["name"] for term in metrics["top_inputs"]["erm"]}
    assert accuracy(metrics) == 1 and names == {"dose", *(f"site=site {site}" for site in range(4))}
    assert 'sheet = "Visits"' in command("causalrep init t.xlsx").stdout
    assert "`Visits`" in command("causalrep init t.xlsx --force --set data.sheet=Absent", 2).stderr
