"""A run's files as they may leave the machine: with no row of the data, and no path."""

import csv
import io
import re

# Pages of earlier releases do not mark what they quote.
QUOTES = re.compile(
    r"<!--rows-->.*?<!--/rows-->|<blockquote>.*?</blockquote>|<img [^>]*(?:--images:|image/jpeg)[^>]*>",
    re.DOTALL,
)
# A TOML string that is an absolute path, up to its last part.
FOLDERS = re.compile(
    r"""(?<=[ \[])(?:(")(?:/|[A-Za-z]:\\)(?:[^"\\\n]|\\.)*(?:/|\\\\)|(')(?:/|[A-Za-z]:\\)[^'\n]*[/\\])"""
)
KEPT_COLUMNS = ("row", "split", "weight")


def without_paths(files: dict[str, bytes]) -> dict[str, bytes]:
    config = FOLDERS.sub(lambda found: found[1] or found[2], files["config.toml"].decode())
    return files | {"config.toml": config.encode()}


def without_rows(files: dict[str, bytes]) -> dict[str, bytes]:
    """`rows.csv` keeps only which rows were trained on, and their weights."""
    files = dict(files)
    if "report.html" in files:
        files["report.html"] = QUOTES.sub("", files["report.html"].decode()).encode()
    if "rows.csv" in files:
        kept = io.StringIO()
        writer = csv.DictWriter(kept, KEPT_COLUMNS, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(csv.DictReader(io.StringIO(files["rows.csv"].decode(), newline="")))
        files["rows.csv"] = kept.getvalue().encode()
    return files
