"""Write what transformers, timm and sentence-transformers make of some tiny models, for the encoders' tests.

Each weight follows from its name and shape, as in crates/interop/tests/encoders/models.rs, so none is stored.
Usage: encoder_reference.py > crates/interop/tests/encoders/reference.json
"""

import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers as tf
from PIL import Image
from safetensors.numpy import load_file, save_file

import pytorch_encoders

TEXTS = ["not good film", "very " * 9 + "bad good " * 30, "bad"]
WORDS = ["[UNK]", "[PAD]", "[SEP]", "not", "good", "bad", "very", "[CLS]"]
SIZES = {"hidden_size": 12, "num_hidden_layers": 1, "num_attention_heads": 2}
TEXT = SIZES | {"vocab_size": 8, "intermediate_size": 7, "max_position_embeddings": 48, "pad_token_id": 1}
VISION = SIZES | {"intermediate_size": 7, "image_size": 24, "patch_size": 8}
RESNET = {"embedding_size": 4, "hidden_sizes": [8, 12], "depths": [2, 1]}
SCALING = {"image_mean": [0.5, 0.4, 0.3], "image_std": [0.2, 0.3, 0.4]}
SQUASHED = SCALING | {"size": {"height": 24, "width": 24}}
CROPPED = SCALING | {"size": {"shortest_edge": 20}, "crop_size": {"height": 16, "width": 16}}
SENTENCE = "sentence_transformers.models."
PROMPTED = {
    "modules.json": [
        {"idx": 0, "name": "0", "path": "", "type": SENTENCE + "Transformer"},
        {"idx": 1, "name": "1", "path": "1_Pooling", "type": SENTENCE + "Pooling"},
    ],
    "1_Pooling/config.json": {
        "word_embedding_dimension": 12,
        "pooling_mode_mean_tokens": True,
        "include_prompt": False,
    },
    "config_sentence_transformers.json": {"prompts": {"query": "very not "}, "default_prompt_name": "query"},
}


def tensor(name: str, shape: tuple[int, ...]) -> Any:
    seed = 0
    for byte in name.encode():
        seed = (seed * 31 + byte) % 2**32
    count = int(np.prod(shape))
    mixed = np.arange(count, dtype=np.uint32) * np.uint32(2_654_435_761) + np.uint32(seed)
    mixed = (mixed ^ mixed >> 15) * np.uint32(2_246_822_519)
    uniform = ((mixed ^ mixed >> 13) >> 8) / 16_777_216 - 0.5
    if len(shape) == 1:
        return (1 + uniform if name.endswith(("weight", "var")) else uniform / 4).astype(np.float32)
    return (uniform * np.sqrt(12 * shape[0] / count)).astype(np.float32).reshape(shape)


def picture(width: int, height: int) -> Any:
    y, x = np.mgrid[:height, :width]
    channels = [40 + x * 170 // width, 40 + y * 170 // height, 60 + (x // 8 + y // 8) % 2 * 120]
    return Image.fromarray(np.stack(channels, 2).astype(np.uint8))


def tokenizer(length: int) -> dict[str, Any]:
    vocabulary = {word: number for number, word in enumerate(WORDS)}
    model = {"type": "WordLevel", "unk_token": "[UNK]", "vocab": vocabulary}
    marks = {"type": "BertProcessing", "cls": ["[CLS]", 7], "sep": ["[SEP]", 2]}
    special = {"pad_token": "[PAD]", "sep_token": "[SEP]"}
    keys = special | {"tokenizer_class": "PreTrainedTokenizerFast", "model_max_length": length}
    splitting = {"added_tokens": [], "pre_tokenizer": {"type": "BertPreTokenizer"}}
    return {
        "tokenizer.json": splitting | {"post_processor": marks, "model": model},
        "tokenizer_config.json": keys | {"model_input_names": ["input_ids", "attention_mask"]},
    }


def processor(kind: str, keys: dict[str, Any]) -> dict[str, Any]:
    return {"preprocessor_config.json": keys | {"image_processor_type": f"{kind}ImageProcessor"}}


def case(network: Any, config: dict[str, Any], files: dict[str, Any], side: int | None = None) -> Any:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        network(network.config_class(**config)).save_pretrained(folder)
        stored = load_file(folder / "model.safetensors").items()
        shapes = {key: values.shape for key, values in stored if values.dtype == np.float32}
        weights = {key: tensor(key, shape) for key, shape in shapes.items()}
        save_file(weights, folder / "model.safetensors", {"format": "pt"})
        files = files | {"config.json": config | {"model_type": network.config_class.model_type}}
        for file, contents in files.items():
            (folder / file).parent.mkdir(exist_ok=True)
            (folder / file).write_text(json.dumps(contents))
        found = {"files": files, "shapes": shapes, "resolution": side}
        if "tokenizer.json" in files:
            found["texts"] = rounded(pytorch_encoders.of_texts(name)(TEXTS))
        if "preprocessor_config.json" in files:
            paths = [folder / "wide.png", folder / "tall.png"]
            for path, size in zip(paths, [(53, 40), (31, 46)], strict=True):
                picture(*size).save(path)
            found["pictures"] = rounded(pytorch_encoders.of_images(name, side)([str(path) for path in paths]))
        return found


def rounded(embeddings: Any) -> Any:
    return np.asarray(embeddings, dtype=float).round(5).ravel().tolist()


def main() -> None:
    distil = {"dim": 12, "n_layers": 2, "n_heads": 3, "hidden_dim": 7, "vocab_size": 8}
    both = {"text_config": TEXT, "vision_config": VISION}
    siglip = tokenizer(48) | processor("Siglip", SQUASHED)
    convnext = processor("ConvNext", SCALING | {"size": 24, "crop_pct": 0.875, "resample": 3})
    with torch.inference_mode():
        cases = {
            "bert with a prompt": case(tf.BertModel, TEXT, tokenizer(20) | PROMPTED),
            "distilbert": case(tf.DistilBertModel, distil | {"max_position_embeddings": 48}, tokenizer(48)),
            "roberta": case(tf.RobertaForMaskedLM, TEXT, tokenizer(46)),
            "mpnet": case(tf.MPNetModel, TEXT, tokenizer(46)),
            "siglip": case(tf.SiglipModel, both, siglip),
            "vit, enlarged": case(tf.ViTForImageClassification, VISION, processor("ViT", SQUASHED), 40),
            "dinov2": case(tf.Dinov2Model, VISION | {"mlp_ratio": 1}, processor("Bit", CROPPED)),
            "resnet": case(tf.ResNetForImageClassification, RESNET, convnext),
            "basic resnet": case(tf.ResNetModel, RESNET | {"layer_type": "basic"}, convnext, 32),
        }
    print(
        "{\n"
        + ",\n".join(f"{json.dumps(name)}: {json.dumps(found)}" for name, found in cases.items())
        + "\n}"
    )


if __name__ == "__main__":
    main()
