"""Embed a table of image paths or texts as a careful user of PyTorch would, and print the seconds that it took.

The time runs from the files to the embeddings, and leaves out importing and loading the model.
Usage: pytorch_encoders.py ENCODER TABLE.csv OUT.npy [--resolution N]
"""

import argparse
import csv
import json
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

Embed = Callable[[list[str]], Any]
# The quickest of 4, 8, 16 and 32.
IMAGE_BATCH = 8


def of_images(name: str, side: int | None) -> Embed:
    prepare, network = of_timm(name, side) if name.startswith("timm/") else of_transformers(name, side)

    def embed(paths: list[str]) -> Any:
        def batch(start: int) -> Any:
            return torch.stack(
                [prepare(Image.open(path).convert("RGB")) for path in paths[start:][:IMAGE_BATCH]]
            )

        with ThreadPoolExecutor(1) as pool:
            parts = []
            coming = pool.submit(batch, 0)
            for start in range(IMAGE_BATCH, len(paths) + IMAGE_BATCH, IMAGE_BATCH):
                pixels = coming.result()
                if start < len(paths):
                    coming = pool.submit(batch, start)
                parts.append(network(pixels))
        return torch.cat(parts)

    return embed


def of_timm(name: str, side: int | None) -> tuple[Any, Any]:
    import timm

    model = timm.create_model(f"hf-hub:{name}", pretrained=True, num_classes=0).eval()
    keys = timm.data.resolve_data_config({"input_size": side and (3, side, side)}, model=model)
    model = model.to(memory_format=torch.channels_last)
    return timm.data.create_transform(**keys), lambda x: model(
        x.contiguous(memory_format=torch.channels_last)
    )


def of_transformers(name: str, side: int | None) -> tuple[Any, Any]:
    import transformers

    processor = transformers.AutoImageProcessor.from_pretrained(name)
    kind = transformers.AutoConfig.from_pretrained(name).model_type
    model = (transformers.SiglipVisionModel if kind == "siglip" else transformers.AutoModel).from_pretrained(
        name
    )
    sizes: dict[str, Any] = {}
    if side and kind == "dinov2":
        shortest = side * processor.size["shortest_edge"] // processor.crop_size["height"]
        sizes = {"size": {"shortest_edge": shortest}, "crop_size": {"height": side, "width": side}}
    elif side:
        sizes = {"size": {"shortest_edge": side} if kind == "resnet" else {"height": side, "width": side}}

    def network(pixels: Any) -> Any:
        output = model(pixels, **({"interpolate_pos_encoding": True} if kind in ("vit", "siglip") else {}))
        states = output.last_hidden_state
        if kind == "dinov2":
            return torch.cat([states[:, 0], states[:, 1:].mean(1)], 1)
        return states[:, 0] if kind == "vit" else output.pooler_output.flatten(1)

    return lambda image: processor(image, return_tensors="pt", **sizes).pixel_values[0], network


def of_texts(name: str) -> Embed:
    import transformers

    if transformers.AutoConfig.from_pretrained(name).model_type != "siglip":
        from sentence_transformers import SentenceTransformer

        embed: Embed = SentenceTransformer(name, device="cpu").encode
        return embed
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.SiglipTextModel.from_pretrained(name)
    options = {"padding": "max_length", "truncation": True, "return_tensors": "pt"}
    return lambda texts: model(tokenizer(texts, **options).input_ids).pooler_output


def arguments(description: str | None) -> tuple[argparse.Namespace, list[dict[str, str]]]:
    """The command's options, and the rows of its table."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("encoder")
    parser.add_argument("table", type=Path, help="has a column `path` or `text`")
    parser.add_argument("out", type=Path)
    parser.add_argument("--resolution", type=int)
    args = parser.parse_args()
    with args.table.open(newline="", encoding="utf-8") as file:
        return args, list(csv.DictReader(file))


def main() -> None:
    args, rows = arguments(__doc__)
    if "path" in rows[0]:
        embed = of_images(args.encoder, args.resolution)
        items = [str(args.table.parent / row["path"]) for row in rows]
    else:
        embed = of_texts(args.encoder)
        items = [row["text"] for row in rows]
    with torch.inference_mode():
        embed(items[:IMAGE_BATCH])
        start = time.perf_counter()
        np.save(args.out, np.asarray(embed(items)))
    print(json.dumps({"seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main()
