"""An exported encoder, run by onnxruntime, agrees with `predict`."""

import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from encoders import FAMILIES, pictures, texts, tiny
from PIL import Image
from tokenizers import Tokenizer

from causalrep import CausalRepClassifier

pytestmark = pytest.mark.filterwarnings("ignore::causalrep.CausalRepWarning")
SIZES = [(53, 40), (31, 46), (12, 12), (200, 333)]
PLAIN = {"pinpointer.kind": "none", "pinpointer.namer": "none"}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def opened(path="model.onnx"):
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    return session, {
        key: json.loads(text) for key, text in session.get_modelmeta().custom_metadata_map.items()
    }


@pytest.mark.parametrize("fit", ["whole", "crop"])
@pytest.mark.parametrize("family", [name for name, case in FAMILIES.items() if "pictures" in case])
def test_pictures_of_any_size(family, fit):
    paths, _, colours = pictures(sizes=SIZES)
    model = CausalRepClassifier(
        encoder=tiny(family), resolution=FAMILIES[family]["resolution"], config=PLAIN | {"data.fit": fit}
    )
    model.fit(paths, colours).to_onnx("model.onnx", with_encoder=True)
    session, expected = opened()[0], model.transform(paths)
    for size in range(len(SIZES)):
        batch = np.stack([Image.open(path) for path in paths[size :: len(SIZES)]])
        # A byte of a resized picture may round the other way.
        np.testing.assert_allclose(
            session.run(["features"], {"input": batch})[0], expected[size :: len(SIZES)], atol=0.01
        )


@pytest.mark.parametrize("words", [False, True])
@pytest.mark.parametrize("family", [name for name, case in FAMILIES.items() if "texts" in case])
def test_texts_through_the_tokenizer_beside_it(family, words):
    X, y = texts()
    X[0] = "very bad " * 90
    config = PLAIN | {"data.words": words, "data.ngrams": 1, "data.fit": "crop"}
    model = CausalRepClassifier(encoder=tiny(family), config=config).fit(X, y)
    model.to_onnx("model.onnx", with_encoder=True)
    session, metadata = opened()
    encoded = Tokenizer.from_file("model.tokenizer.json").encode_batch(X)
    feeds = {
        "input_ids": [own.ids for own in encoded],
        "attention_mask": [own.attention_mask for own in encoded],
    }
    if words:
        feeds["terms"] = [
            [text.lower().replace(",", "").split().count(term) for term in metadata["terms"]] for text in X
        ]
    np.testing.assert_allclose(session.run(["features"], feeds)[0], model.transform(X), atol=1e-3)
    with pytest.raises(FileExistsError):
        model.to_onnx("model.onnx", with_encoder=True)


def test_a_fine_tuned_encoder_goes_along(command):
    X, y = texts(300)
    config = PLAIN | {
        "training.encoder_blocks": 1,
        "training.encoder_steps": 100,
        "training.encoder_learning_rate": 0.01,
    }
    model = CausalRepClassifier(encoder=tiny("distilbert"), config=config).fit(X, y)
    model.save("run")
    assert "--with-encoder" in command("causalrep export run --onnx model.onnx", code=2).stderr
    assert "model.tokenizer.json" in command("causalrep export run --onnx model.onnx --with-encoder").stdout
    encoded = Tokenizer.from_file("model.tokenizer.json").encode_batch(X)
    feeds = {
        "input_ids": [own.ids for own in encoded],
        "attention_mask": [own.attention_mask for own in encoded],
    }
    np.testing.assert_allclose(
        opened()[0].run(["probabilities"], feeds)[0], model.predict_proba(X), atol=1e-3
    )


@pytest.mark.parametrize("fit", ["whole", "crop"])
def test_the_metadata_is_enough_to_prepare_a_picture(fit):
    """With the manual's snippet and transformers' own network."""
    import torch
    import transformers
    from conftest import python_blocks

    paths, _, colours = pictures(sizes=SIZES)
    network = transformers.Dinov2Model(
        transformers.Dinov2Config(hidden_size=16, num_hidden_layers=1, num_attention_heads=2, image_size=28)
    )
    network.eval().save_pretrained("encoder")
    processor = {
        "size": {"shortest_edge": 32},
        "crop_size": {"height": 28, "width": 28},
        "image_mean": [0.4, 0.5, 0.6],
    }
    Path("encoder/preprocessor_config.json").write_text(json.dumps(processor))
    model = CausalRepClassifier(encoder="encoder", config=PLAIN | {"data.fit": fit}).fit(paths, colours)
    model.to_onnx("model.onnx")
    (session, metadata), names = opened(), {}
    exec(next(block for block in python_blocks("export.md") if "def prepared" in block), names)  # noqa: S102
    pixels = np.stack(
        [names["prepared"](Image.open(path), metadata["encoder_preparation"]) for path in paths]
    )
    states = network(torch.tensor(pixels)).last_hidden_state.detach().numpy()
    assert metadata["encoder_preparation"]["pooling"] == "first token, then the mean of the others"
    embeddings = np.hstack([states[:, 0], states[:, 1:].mean(1)])
    np.testing.assert_allclose(
        session.run(["features"], {"input": embeddings})[0], model.transform(paths), atol=0.01
    )


def test_a_run_with_no_encoder_is_refused():
    with pytest.raises(ValueError, match="leave out with_encoder=True"):
        CausalRepClassifier().fit(*texts()).to_onnx("model.onnx", with_encoder=True)
    assert not Path("model.onnx").exists()
