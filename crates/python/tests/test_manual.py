"""The manual's links, and its marks for the figures that `scripts/measure` writes."""

import re
import runpy

import pytest
from conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


@pytest.fixture
def measure(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    return runpy.run_path(str(ROOT / "scripts/measure"))


def test_each_measured_table_stands_once_and_is_filled(measure):
    marks = [mark for page in PAGES for mark in re.findall(r"^<!--(.+)-->\n(.*)", prose(page), re.MULTILINE)]
    assert sorted(name for name, _ in marks) == sorted(measure["TABLES"])
    assert all(first_line for _, first_line in marks), marks


def test_a_new_table_replaces_the_old_one_and_nothing_else(measure, tmp_path):
    page, place = tmp_path / "page.md", measure["markdown"].place
    page.write_text("Before.\n<!--a-->\n| old |\n| rows |\n\nAfter.\n\n<!--a-b-->\n| other |\n")
    place([page], "a", r"| new \1 |")
    assert page.read_text() == "Before.\n<!--a-->\n| new \\1 |\n\nAfter.\n\n<!--a-b-->\n| other |\n"
    with pytest.raises(LookupError, match="0 pages"):
        place([page], "b", "| lost |")
