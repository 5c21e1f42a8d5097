"""The benchmarks' figures. Nothing else may run beside these."""

import json
import sys
from statistics import median
from typing import Any

import binary
from measures.bench import Bench, output_of
from measures.markdown import table

STEPS = {
    "causal_rep_step": "A step of the CAUSAL-REP loss; MLP 392-256-256-20, batch 512",
    "mlp_vae_step": "A step of `ioss-vae`; 4096-1200-1200-10, batch 64",
    "conv_vae_step": "A step of a convolutional VAE; 64 × 64, batch 64",
    "colored_mnist": "The main job",
    "embeddings": "Generated embeddings to a report, against scikit-learn",
    **{
        f"table_{rows}": f"A generated table of {rows:,} rows, against scikit-learn"
        for rows in (100, 300, 1000, 3000)
    },
    "predict": "Predicting one image, from a cold start",
}
ENCODERS = {
    "dinov2_224": "DINOv2, 224 pixels",
    "dinov2_112": "DINOv2, 112 pixels",
    "minilm": "MiniLM",
    "resnet18": "ResNet-18",
}


WAYS = {
    "causalrep": "Ours",
    "pytorch": "PyTorch",
    "onnxruntime": "ONNX Runtime",
    "openvino": "OpenVINO",
    "causalrep_int8": "Ours, int8",
    "onnxruntime_int8": "ONNX Runtime, int8",
}


def _script(_: Bench, name: str, *words: object) -> str:
    return output_of([sys.executable, binary.ROOT / "scripts" / name, *words])


def _benchmark(bench: Bench, cases: dict[str, str], *words: object) -> Any:
    options = ["--train", bench.train, "--json", "--cases", *cases, *words]
    return json.loads(bench.once(_script, "benchmark", *options))


def _steps(bench: Bench) -> Any:
    return _benchmark(bench, STEPS, "--rounds", 3)


def against_pytorch(bench: Bench) -> str:
    found = _steps(bench)

    def row(case: str, own: dict[str, float]) -> list[str]:
        speeds = [one["pytorch"]["seconds"] / one["causalrep"]["seconds"] for one in found["rounds"][case]]
        time = f"{own['ms']:.1f} ms" if own["ms"] < 1000 else f"{own['ms'] / 1000:.1f} s"
        speed = f"{own['speed']:.1f} ({min(speeds):.1f}–{max(speeds):.1f})"
        share = f"{own['peak_share']:.2f}" if "peak_share" in own else ""
        return [STEPS[case], time, speed, f"{own['memory']:.2f}", share]

    header = [
        f"{found['threads']} threads of {found['processor']}, PyTorch {found['pytorch'].partition('+')[0]}",
        "Our time",
        "Speed (range)",
        "Memory",
        f"Share of {found['peak_gflops']:.0f} GFLOP/s",
    ]
    return table(header, (row(*case) for case in found["medians"].items()))


def headline(bench: Bench) -> str:
    found = _steps(bench)
    steps = [found[case] for case in STEPS if case.endswith("step")]
    return (
        f"**Speed.** On {found['threads']} cores of an {found['processor']}, the main job runs {found['colored_mnist']:.1f} "
        f"times as fast as in PyTorch, and single steps {min(steps):.1f} to {max(steps):.1f} times."
    )


def gpu_counts(bench: Bench) -> str:
    found = _steps(bench)
    return (
        f"A step of the main job makes {found['gpu_launches_per_step']:.0f} kernel launches and "
        f"{found['gpu_reads_per_step']:.0f} reads from the device."
    )


def encoders(bench: Bench) -> str:
    found = _benchmark(bench, ENCODERS, "--rounds", 3, "--no-gpu")

    def row(case: str, own: dict[str, float]) -> list[str]:
        rounds = found["rounds"][case]

        def cell(name: str) -> str:
            time, cosine = map(median, zip(*(done["ways"][name] for done in rounds), strict=True))
            return f"{rounds[0]['rows'] / time:.0f} ({cosine:.4f})"

        cells = {name: cell(name) for name in rounds[0]["ways"]}
        ratios = [f"{own[name]:.2f}" if name in own else "" for name in ("fastest_peer", "int8", "memory")]
        return [ENCODERS[case], *(cells.get(name, "") for name in WAYS), *ratios]

    header = ["Rows a second (cosine)", *WAYS.values(), "Speed", "Speed in int8", "Memory"]
    return table(header, (row(*case) for case in found["medians"].items()))


def size(bench: Bench) -> str:
    return bench.once(_script, "scaling", "--train", bench.train).strip()


def ioss(bench: Bench) -> str:
    [codes] = (bench.data / "dsprites-latents/ioss_weight_0").glob("*.csv")
    return (
        bench.once(_script, "ioss_speed", codes).replace(codes.stem, "The authors' code of dSprites").strip()
    )
