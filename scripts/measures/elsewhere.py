"""The finding outside the product: a Burn network of one's own, a PyTorch loop, and onnxruntime."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import binary
from measures.bench import Bench, Metrics, data_in, figures, output_of
from measures.markdown import compared, mean_and_sd, table

EXPORTED_PICTURES = 500


def _own_model(bench: Bench, folder: Path, seed: int) -> Metrics:
    program = bench.train.parent / "examples/own_model"
    if not program.exists():
        output_of(["cargo", "build", "--release", "--example", "own_model"], binary.ROOT)
    output_of([program, f"seed={seed}", "backend=cpu", "methods=['causal-rep']"], folder)
    return dict(json.loads((folder / "runs/own_model/metrics.json").read_text(encoding="utf-8")))


def own_model(bench: Bench) -> str:
    [main] = bench.runs([("colored_mnist.toml", [])])
    own = bench.each_in_folder(_own_model, bench.seeds())
    columns = [
        figures(*pair, "worst accuracy")
        for pair in ((own, "causal-rep"), (main, "causal-rep"), (main, "erm"))
    ]
    header = [f"Colored MNIST, {len(own)} seeds", "The example", "The main job", "Its plain model"]
    return table(header, [["Accuracy on the worst split", *map(mean_and_sd, columns)]])


def _fine_tuned(bench: Bench, seed: int, flags: list[str]) -> list[float]:
    command = [
        sys.executable,
        binary.ROOT / "examples/fine_tune.py",
        bench.data / "stormfront",
        "--seed",
        seed,
        *flags,
    ]
    return [
        float(figure)
        for figure in re.findall(
            r": (\d\.\d+)$", output_of(["env", "OMP_NUM_THREADS=1", *command]), re.MULTILINE
        )
    ]


def fine_tuning(bench: Bench) -> str:
    seeds = bench.seeds()
    arms = [
        np.array(bench.each(_fine_tuned, [(seed, flags) for seed in seeds]))
        for flags in ([], ["--erase"], ["--plain"])
    ]
    rows = [
        [name, *compared([arm[:, place].tolist() for arm in arms])]
        for place, name in ((1, "Worst group"), (0, "Accuracy"))
    ]
    return table(
        [
            f"Hate speech, {len(seeds)} seeds",
            "The example",
            "With `--erase`",
            "The same loop, with balanced classes alone",
        ],
        rows,
    )


def _exported(bench: Bench, folder: Path, seed: int, precision: str) -> list[str]:
    import onnxruntime
    from PIL import Image

    birds = bench.data / "birds"
    paths = [
        birds / path
        for path in pd.read_csv(birds / "test.csv")["path"].sample(EXPORTED_PICTURES, random_state=seed)
    ]
    pd.DataFrame({"path": paths}).to_csv(folder / "new.csv", index=False)
    settings = [data_in(birds), "pinpointer.namer=none", f"data.precision={precision}"]
    options = [word for setting in settings for word in ("--set", setting)]
    bench.causalrep(folder, "train", "--config", "birds.toml", *options, "--seed", seed, "--out", "run")
    bench.causalrep(folder, "predict", "run", "--input", "new.csv", "--out", "ours.csv")
    output_of(
        [bench.train.with_name("causalrep"), "export", "run", "--onnx", "m.onnx", "--with-encoder"], folder
    )
    session, ours = onnxruntime.InferenceSession(folder / "m.onnx"), pd.read_csv(folder / "ours.csv")
    pictures = (np.asarray(Image.open(path).convert("RGB"))[None] for path in paths)
    found = [session.run(["probabilities", "prediction"], {"input": picture}) for picture in pictures]
    probabilities, classes = map(np.concatenate, zip(*found, strict=True))
    gaps = np.abs(probabilities - ours.filter(like="probability_").to_numpy()).max(1)
    return [
        precision,
        f"{np.mean(classes == ours['prediction']):.1%}",
        f"{gaps.mean():.4f}",
        f"{gaps.max():.4f}",
    ]


def exports(bench: Bench) -> str:
    rows = [bench.each_in_folder(_exported, range(1), precision)[0] for precision in ("bf16", "f32")]
    first = f"onnxruntime against `predict` on {EXPORTED_PICTURES} birds, by the run's precision"
    return table([first, "The same class", "Mean gap in probability", "Largest gap"], rows)
