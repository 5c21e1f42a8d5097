#!/usr/bin/env python3
"""Write the generated Parquet and Excel files that crates/train/tests/commands/typed_files.rs reads.

Needs pandas, PyArrow, openpyxl and Pillow.
"""

import io
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

FOLDER = Path(__file__).parents[1] / "crates/train/tests/typed"
ROWS = 120


def write(name: str, columns: dict[str, Any], classes: int = 0) -> None:
    label = {"_type": "ClassLabel", "names": [f"intent{k}" for k in range(classes)]}
    metadata = {"huggingface": json.dumps({"info": {"features": {"label": label}}})} if classes else None
    pq.write_table(pa.table(columns, metadata=metadata), FOLDER / name, compression="zstd")


def picture(is_wide: bool, shift: int) -> dict[str, object]:
    pixels, file = np.zeros((12, 12), np.uint8), io.BytesIO()
    pixels[2 + shift % 7] = 120 + shift
    Image.fromarray(pixels if is_wide else pixels.T).save(file, "PNG")
    return {"bytes": file.getvalue(), "path": None}


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    random = np.random.default_rng(0)
    y = np.arange(ROWS) % 2
    when = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(10**7, size=ROWS) + y * 2e7, unit="s")
    frame = pd.DataFrame(
        {
            "when": when.astype("datetime64[ns]"),
            "icd": random.choice(["250.0", "250.00", "NA"], ROWS),
            "site": pd.Categorical(random.choice([10, 20, 40], ROWS)),
            "y": y,
        },
        index=pd.Index(random.permutation(ROWS) + 1000, name="patient"),
    )
    frame.to_parquet(FOLDER / "frame.parquet", compression="zstd")
    frame.astype({"when": "datetime64[ms]"}).to_parquet(FOLDER / "frame_ms.parquet", compression="zstd")
    frame.to_csv(FOLDER / "frame.csv", index=False)
    with pd.ExcelWriter(FOLDER / "frame.xlsx") as book:
        frame.to_excel(book, sheet_name="Patients", index=False, startrow=2, startcol=1)
        book.sheets["Patients"]["B1"] = "Admissions, by site"
        pd.DataFrame({"source": ["generated"]}).to_excel(book, sheet_name="About", index=False)

    vectors = (random.normal(size=(ROWS, 16)) + y[:, None]).round(1)
    for shard, rows in enumerate([slice(0, 50), slice(50, 100)]):
        write(f"train-0000{shard}-of-00002.parquet", {"embedding": vectors[rows].tolist(), "label": y[rows]})
    write("test-00000-of-00001.parquet", {"embedding": vectors[100:].tolist(), "label": y[100:]})
    write("images.parquet", {"image": [picture(bool(label), row) for row, label in enumerate(y)], "label": y})
    intents = np.arange(ROWS) % 24
    texts = [f"please help with topic{intent} for order {row // 2}" for row, intent in enumerate(intents)]
    write("intents.parquet", {"text": texts, "label": 2 * intents}, classes=48)


if __name__ == "__main__":
    main()
