"""The reference page, which `scripts/python_reference.py` makes from the docstrings."""

import runpy

import pytest
from conftest import ROOT

SCRIPT = runpy.run_path(str(ROOT / "scripts/python_reference.py"))


def test_the_page_is_up_to_date():
    fresh = SCRIPT["Reference"](SCRIPT["PACKAGE"]).page()
    assert SCRIPT["PAGE"].read_text(encoding="utf-8") == fresh, "run python scripts/python_reference.py"


def test_a_public_name_with_no_docstring_is_refused(tmp_path):
    (tmp_path / "__init__.py").write_text('"""A package."""\n__all__ = ["bare"]\ndef bare(): ...')
    with pytest.raises(ValueError, match="bare is public"):
        SCRIPT["Reference"](tmp_path).page()
