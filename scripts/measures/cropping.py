"""The plain model on whole rows, and on what an encoder's own preparation leaves of them."""

from measures.bench import Bench, methods
from measures.markdown import compared, table
from measures.suite import DINOV2, MINILM, SEEDS, Case, mean_group
from measures.tasks import NEWSGROUPS

PICTURES = ["birds", "pacs", "bar", "office"]


def _texts(bench: Bench, fit: str) -> list[float]:
    changes = [methods("erm"), f"data.encoder={MINILM}", "data.words=false", f"data.fit={fit}"]
    [runs] = bench.runs([NEWSGROUPS.run(bench, *changes)], bench.seeds(SEEDS))
    return [mean_group(run["methods"]["erm"]["test"]) for run in runs]


def fits(bench: Bench) -> str:
    def row(name: str) -> list[str]:
        cases = [Case(name, DINOV2, is_cropped=is_cropped) for is_cropped in (False, True)]
        return [cases[0].title(), *compared([case.ours(bench, "erm") for case in cases])]

    texts = [NEWSGROUPS.title, *compared([_texts(bench, fit) for fit in ("whole", "crop")])]
    return table(["Task", "Whole", "Cropped"], [*map(row, PICTURES), texts])
