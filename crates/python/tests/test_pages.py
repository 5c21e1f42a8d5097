"""Every kind of page in a real browser, and what a page made in Python advises."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import patients, reviews
from PIL import Image

import causalrep

pytestmark = pytest.mark.filterwarnings("ignore::causalrep.CausalRepWarning")

BROWSER = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
WIDTHS = [1280, 390]
LONG = "a_name_that_is_far_too_long_for_a_narrow_screen_and_has_no_space_in_it_anywhere"
# Each page is loaded into a frame of each width. Its folds are opened once the first screen has been measured.
MEASURE = """
function faults(frame) {
  const page = frame.contentDocument, found = [];
  const next = page.querySelector(".verdict").getBoundingClientRect().bottom;
  if (frame.width > 1000 && next > 800) found.push(`the next step ends at ${next}`);
  page.querySelectorAll("details").forEach(fold => fold.open = true);
  if (page.documentElement.scrollWidth > frame.width) found.push("the page scrolls sideways");
  for (const part of page.body.querySelectorAll("*:not(svg *, .scroll *)")) {
    const box = part.parentElement.closest(".tile, .verdict, .lanes, body");
    const spills = part.scrollWidth > part.clientWidth + 1 && part.matches("h1, p, .tile, .verdict, td");
    if (spills || part.getBoundingClientRect().right > box.getBoundingClientRect().right + 1)
      found.push(part.outerHTML.slice(0, 80));
  }
  if (page.body.innerText.includes("`")) found.push("a raw backtick");
  if (page.querySelector("script, link, [src]:not([src^='data:'])")) found.push("it loads something");
  return [`${frame.name} at ${frame.width}`, found.slice(0, 3)];
}
onload = () => {
  const all = Object.fromEntries([...document.querySelectorAll("iframe")].map(faults));
  document.body.textContent = JSON.stringify(all);
};
"""


def faults(pages, folder):
    frames = (
        f'<iframe name="{name}" width="{width}" height="800" srcdoc="{html.escape(page)}"></iframe>'
        for name, page in pages.items()
        for width in WIDTHS
    )
    harness = folder / "harness.html"
    harness.write_text(f'<meta charset="utf-8"><script>{MEASURE}</script><body>{"".join(frames)}', "utf-8")
    flags = [
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-background-networking",
        "--hide-scrollbars",
    ]
    line = [BROWSER, *flags, f"--user-data-dir={folder / 'profile'}", "--dump-dom", harness.as_uri()]
    shown = subprocess.run(line, capture_output=True, text=True, check=True, timeout=300).stdout
    return json.loads(html.unescape(re.search("<body>(.*)</body>", shown, re.DOTALL)[1]))


def write_pictures():
    """Generated: the class is a bar, and the background agrees with it nine times in ten."""
    random = np.random.default_rng(0)
    for row in range(300):
        is_wide = random.random() < 0.5
        is_red = is_wide == (random.random() < 0.9)
        picture = random.normal(0, 30, (16, 16, 3)) + ([130, 40, 40] if is_red else [40, 40, 130])
        (picture if is_wide else picture.swapaxes(0, 1))[6:10, 2:14] += 40
        path = Path("pictures", LONG if is_wide else "tall", f"{LONG}{row}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture.clip(0, 255).astype("u1")).save(path)


@pytest.mark.skipif(not BROWSER and "CAUSALREP_REQUIRE_BROWSER" not in os.environ, reason="needs Chromium")
def test_no_page_overflows_on_a_desk_or_a_phone(command, tmp_path):
    write_pictures()
    frame, y = patients(600)
    frame["site"] += [f"_{LONG}{row % 2}" for row in range(600)]
    frame.rename(columns={"dose": LONG}).assign(outcome=y).to_csv("rows.csv", index=False)
    texts, moods = reviews(400, 0.9)
    pd.DataFrame({"text": [f"{LONG} {text}" for text in texts], "mood": moods}).to_csv(
        "texts.csv", index=False
    )
    codes = np.random.default_rng(0).random((200, 3))
    pd.DataFrame(codes, columns=[LONG, "b", "c"]).to_csv("codes.csv", index=False)
    Path("rows.toml").write_text(
        "[data]\nkind = 'table'\ntrain = 'rows.csv'\nlabel = 'outcome'\ngroups = 'site'\n"
        "[pinpointer]\nkind = 'observed'\ncolumns = 'site'\n[representation]\nkind = 'linear'\n"
    )
    for data in ["pictures", "texts.csv", "codes.csv --unlabelled"]:
        command(f"causalrep init {data}")
    for line in [
        "train --config pictures.toml --set training.steps=60 --out pictures-run",
        "train --config texts.toml --out texts-run",
        "train --config rows.toml --set data.folds=site --out folds-run",
        "train --config codes.toml --set vae.steps=30 --out codes-run",
        "causalrep audit rows.csv --model folds-run --groups site --html model.html",
        "causalrep audit rows.toml --columns age,noise,smoker --html features.html",
        "causalrep audit texts.csv --html candidates.html",
        "causalrep score codes.csv --factors codes.csv --budget 0.2 --html score.html",
        "causalrep sweep rows.toml --grid objective.erase=true,false --seeds 2 --out sweep",
        "causalrep reproduce causation --out paper",
    ]:
        command(line)
    files = [*Path().glob("*.html"), *Path().glob("*/report.html")]
    pages = {str(file): file.read_text(encoding="utf-8") for file in files}
    assert len(pages) == 10
    pages["too wide"] = pages["score.html"].replace("</h1>", '</h1><p style="width:1400px">wide</p>')
    found = faults(pages, tmp_path)
    assert all(found.pop(f"too wide at {width}") for width in WIDTHS)
    assert len(found) == 20 and not {page: own for page, own in found.items() if own}


def test_python_is_advised_in_its_own_words():
    frame, y = patients(600)
    plain = causalrep.CausalRepClassifier().fit(frame, y)
    assert "pass its values as `confounders`" in plain.summary_
    leaking = causalrep.CausalRepClassifier().fit(frame.assign(copy=y), y)
    assert "drop it from `X`" in leaking.summary_

    texts, moods = reviews(1500, 0.9)
    found = causalrep.CausalRepClassifier().fit(texts, moods)
    setting = re.search("`config=({[^`]*causes[^`]*})`", found.summary_)[1]
    refused = causalrep.CausalRepClassifier(config=json.loads(setting)).fit(texts, moods)
    assert (
        found.report_["confounder"]["adjusted"]
        and refused.report_["confounder"]["factors"][0]["treatment"] == "dropped"
    )

    audit = causalrep.audit(frame, y, predictions=plain.predict(frame), groups="site")
    score = causalrep.score(np.c_[np.arange(100), np.random.default_rng(0).random((100, 2))], min_spread=0)
    assert "if it is an id" in str(score)
    for report in [plain.report_, leaking.report_, found.report_, audit, score]:
        text = re.sub("<style>.*</style>|<[^>]*>", " ", report.html, flags=re.DOTALL) + str(report)
        assert not re.search(r"--[a-z]|\[pinpointer\]|pinpointer\.columns", text)


@pytest.mark.parametrize(
    ("X", "arguments", "advice"),
    [
        (
            np.random.default_rng(0).integers(0, 255, (40, 8, 8, 3), np.uint8),
            {"columns": "a"},
            "pass `features`",
        ),
        (pd.DataFrame({"a": np.arange(40.0)}), {"columns": "a", "confounders": "b"}, "(confounders)"),
        (pd.DataFrame({"a": np.arange(40.0)}), {"predictions": np.arange(40) % 2, "groups": "b"}, "(groups)"),
    ],
)
def test_an_error_names_the_argument_to_change(X, arguments, advice):
    with pytest.raises(ValueError, match=re.escape(advice)):
        causalrep.audit(X, np.arange(40) % 2, **arguments)
