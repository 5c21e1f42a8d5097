"""Figures as Markdown, and their places in the manual."""

import re
import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path

from measures.bench import Metrics


def mean_and_sd(values: Sequence[float], decimals: int = 3) -> str:
    if len(values) < 2:
        return "".join(f"{value:.{decimals}f}" for value in values)
    return f"{statistics.mean(values):.{decimals}f} ± {statistics.stdev(values):.{decimals}f}"


def compared(columns: Sequence[Sequence[float]]) -> list[str]:
    """A cell for each column, in bold where its mean is the highest as printed."""
    means = [round(statistics.mean(column), 3) for column in columns]
    return [
        f"**{mean_and_sd(column)}**" if mean == max(means) else mean_and_sd(column)
        for column, mean in zip(columns, means, strict=True)
    ]


def passed(runs: list[Metrics]) -> str:
    return f"{sum(run['verdict']['status'] == 'ok' for run in runs)}/{len(runs)}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in [header, *rows]]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def place(pages: Iterable[Path], name: str, text: str) -> None:
    """Replaces the lines from `<!--name-->` to the next empty one, on the one page that has that mark."""
    block = re.compile(rf"^<!--{re.escape(name)}-->\n(?:.+\n)*", re.MULTILINE)
    found = [page for page in pages if block.search(page.read_text(encoding="utf-8"))]
    if len(found) != 1:
        raise LookupError(f"{len(found)} pages have the mark <!--{name}-->; give it to exactly one")
    draft = found[0].with_suffix(".draft")
    new = block.sub(lambda _: f"<!--{name}-->\n{text}\n", found[0].read_text(encoding="utf-8"))
    draft.write_text(new, encoding="utf-8")
    draft.replace(found[0])
