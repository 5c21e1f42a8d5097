"""Results, for programs, terminals and notebooks."""

import html
import json
from collections.abc import Iterator, Mapping
from typing import Any

from ._row_table import RowTable


class CausalRepWarning(UserWarning):
    """A result that should not be taken at face value, or an input that was left out."""


class Report(Mapping[str, Any]):
    """The results of a run, an audit or a score.

    Its keys are those of the command's JSON. It prints as the command does, and a notebook shows its page.

    Attributes
    ----------
    html : str
        The page: one file, which needs no network.
    rows : dict of arrays, or None
        For an audit: the columns that `causalrep audit --rows` writes.
    """

    rows: RowTable | None = None

    def __init__(self, results: str, text: str, page: str) -> None:
        self._results: dict[str, Any] = json.loads(results)
        self._text = text
        self.html = page

    def __getitem__(self, key: str) -> Any:
        return self._results[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart, and the sandbox allows no script.
        style = "width:100%;height:720px;border:0"
        return f'<iframe sandbox title="causalrep report" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'
