"""Embed a table as `pytorch_encoders.py` does, but with the network in ONNX Runtime or OpenVINO. Prints each one's seconds.

A time runs from the files to the embeddings, and leaves out exporting and loading the model. Each peer's embeddings go to
FOLDER/PEER.npy. OpenVINO chooses its own precision, which is bf16 where the processor has it.
Usage: runtime_encoders.py ENCODER TABLE.csv FOLDER [--resolution N]
"""

import json
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import openvino
import torch
import transformers
from onnxruntime.quantization import QuantType, quantize_dynamic
from PIL import Image

from pytorch_encoders import arguments, of_transformers

Batch = dict[str, Any]
THREADS = int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count() or 1)
# The quickest of these counts. Streams run batches side by side, each on its share of the threads.
IMAGE_BATCHES, TEXT_BATCHES, STREAMS = (1, 4), (8, 32), sorted({1, THREADS})
MOST_TOKENS = 256


class Sentences(torch.nn.Module):
    """A model that pools by its mean, to length 1."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.model = transformers.AutoModel.from_pretrained(name)

    def forward(self, input_ids: Any, attention_mask: Any) -> Any:
        states = self.model(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        return torch.nn.functional.normalize((states * attention_mask[..., None]).sum(1))


class Pictures(torch.nn.Module):
    """DINOv2's first token, beside the mean of the others."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.model = transformers.AutoModel.from_pretrained(name)

    def forward(self, pixels: Any) -> Any:
        states = self.model(pixels).last_hidden_state
        return torch.cat([states[:, 0], states[:, 1:].mean(1)], 1)


def runners(graph: Path, streams: int) -> Iterator[tuple[str, Callable[[Batch], Any]]]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS // streams
    for name, path in (("onnxruntime", graph), ("onnxruntime_int8", graph.with_stem("int8"))):
        session = onnxruntime.InferenceSession(path, options)
        yield name, lambda batch, session=session: session.run(None, batch)[0]  # type: ignore[misc]
    settings = {"INFERENCE_NUM_THREADS": THREADS, "NUM_STREAMS": streams}
    compiled = openvino.Core().compile_model(graph, "CPU", settings)
    idle = [compiled.create_infer_request() for _ in range(streams)]

    def infer(batch: Batch) -> Any:
        request = idle.pop()
        output = request.infer(batch)[0]
        idle.append(request)
        return output

    yield "openvino", infer


def main() -> None:
    args, rows = arguments(__doc__)
    has_texts = "text" in rows[0]
    # Texts of like length share a batch, so that little is padded.
    order = np.argsort([len(row.get("text", "")) for row in rows], kind="stable")
    if has_texts:
        tokenizer = transformers.AutoTokenizer.from_pretrained(args.encoder)
    else:
        prepare = of_transformers(args.encoder, args.resolution)[0]

    def batch(places: Any) -> Batch:
        if not has_texts:
            pictures = (Image.open(args.table.parent / rows[place]["path"]) for place in places)
            return {"pixels": np.stack([prepare(picture.convert("RGB")) for picture in pictures])}
        texts = [rows[place]["text"] for place in places]
        found = tokenizer(texts, padding=True, truncation=True, max_length=MOST_TOKENS, return_tensors="np")
        return {name: found[name] for name in ("input_ids", "attention_mask")}

    example, graph = batch(order[[0, -1]]), args.out / "graph.onnx"
    torch.onnx.export(
        (Sentences if has_texts else Pictures)(args.encoder).eval(),
        tuple(map(torch.from_numpy, example.values())),
        graph,
        input_names=list(example),
        dynamic_axes={name: {0: "rows", 1: "tokens"} if has_texts else {0: "rows"} for name in example},
        dynamo=False,
    )
    quantize_dynamic(
        graph, graph.with_stem("int8"), ["MatMul"], per_channel=True, weight_type=QuantType.QInt8
    )

    def timed(run: Callable[[Batch], Any], streams: int, size: int, places: Any) -> tuple[float, Any]:
        start = time.perf_counter()
        with ThreadPoolExecutor(streams) as pool:
            parts = pool.map(lambda first: run(batch(places[first:][:size])), range(0, len(places), size))
            embeddings = np.concatenate(list(parts))
        return time.perf_counter() - start, embeddings

    best: dict[str, tuple[float, Any, int, int]] = {}
    for streams in STREAMS:
        for name, run in runners(graph, streams):
            run(example)
            for size in TEXT_BATCHES if has_texts else IMAGE_BATCHES:
                tried = timed(run, streams, size, order[::10])[0]
                if name not in best or tried < best[name][0]:
                    best[name] = tried, run, streams, size
    seconds = {}
    for name, (_, run, streams, size) in best.items():
        seconds[name], embeddings = timed(run, streams, size, order)
        np.save(args.out / f"{name}.npy", embeddings[np.argsort(order)])
    print(json.dumps(seconds))


if __name__ == "__main__":
    main()
