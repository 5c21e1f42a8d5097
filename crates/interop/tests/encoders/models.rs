//! Small encoders and pictures that the tests write. Stored runs hold their fingerprints, so none may change.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use causalrep_data::pictures::Picture;
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

/// From `scripts/encoder_reference.py`: a tiny model of each family, and what its Python original gives.
pub static REFERENCE: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("reference.json")).unwrap());

/// Pseudo-random values that depend only on the name and the shape.
fn tensor(name: &str, shape: &[usize]) -> Vec<u8> {
    let seed = name.bytes().fold(0u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
    let count: usize = shape.iter().product();
    let values = (0..count as u32).map(|index| {
        let mixed = index.wrapping_mul(2_654_435_761).wrapping_add(seed);
        let mixed = (mixed ^ mixed >> 15).wrapping_mul(2_246_822_519);
        let uniform = ((mixed ^ mixed >> 13) >> 8) as f32 / 16_777_216.0 - 0.5;
        match shape {
            [_] if name.ends_with("weight") || name.ends_with("var") => 1.0 + uniform,
            [_] => uniform / 4.0,
            _ => uniform * (12.0 * shape[0] as f32 / count as f32).sqrt(),
        }
    });
    values.flat_map(f32::to_le_bytes).collect()
}

pub fn write_json(dir: &Path, name: &str, value: Value) {
    fs::create_dir_all(dir.join(name).parent().unwrap()).unwrap();
    fs::write(dir.join(name), value.to_string()).unwrap();
}

fn model(config: Value, shapes: Vec<(String, Vec<usize>)>) -> TempDir {
    let dir = tempdir().unwrap();
    write_json(dir.path(), "config.json", config);
    write_weights(&dir.path().join("model.safetensors"), &shapes);
    dir
}

pub fn bert() -> TempDir {
    bert_of_width(4)
}

pub fn bert_of_width(width: usize) -> TempDir {
    let tables = [("word", 8), ("position", 12), ("token_type", 2)];
    let mut shapes = tables
        .map(|(name, rows)| (format!("embeddings.{name}_embeddings.weight"), vec![rows, width]))
        .to_vec();
    let mut add = |name: String, shape: &[usize]| {
        shapes.extend([(format!("{name}.weight"), shape.to_vec()), (format!("{name}.bias"), vec![shape[0]])]);
    };
    add("embeddings.LayerNorm".into(), &[width]);
    for layer in ["encoder.layer.0", "encoder.layer.1"] {
        for part in ["self.query", "self.key", "self.value", "output.dense"] {
            add(format!("{layer}.attention.{part}"), &[width, width]);
        }
        add(format!("{layer}.attention.output.LayerNorm"), &[width]);
        add(format!("{layer}.intermediate.dense"), &[6, width]);
        add(format!("{layer}.output.dense"), &[width, 6]);
        add(format!("{layer}.output.LayerNorm"), &[width]);
    }
    let config = json!({"model_type": "bert", "vocab_size": 8, "hidden_size": width, "num_hidden_layers": 2,
        "num_attention_heads": 2, "intermediate_size": 6, "max_position_embeddings": 12});
    let dir = model(config, shapes);
    let tokenizer = json!({
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "padding": {"strategy": {"Fixed": 12}, "direction": "Right", "pad_id": 7, "pad_type_id": 0, "pad_token": "[PAD]"},
        "model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100,
            "vocab": {"[UNK]": 0, "[CLS]": 1, "[SEP]": 2, "not": 3, "good": 4, "bad": 5, "very": 6, "[PAD]": 7}},
    });
    write_json(dir.path(), "tokenizer.json", tokenizer);
    dir
}

pub fn resnet() -> TempDir {
    let mut shapes = Vec::new();
    let mut add = |conv: String, norm: String, outputs: usize, inputs: usize, side: usize| {
        shapes.push((format!("{conv}.weight"), vec![outputs, inputs, side, side]));
        shapes.extend(
            ["weight", "bias", "running_mean", "running_var"]
                .map(|part| (format!("{norm}.{part}"), vec![outputs])),
        );
    };
    add("conv1".into(), "bn1".into(), 64, 3, 7);
    for (stage, inputs, outputs) in [(1, 64, 64), (2, 64, 128), (3, 128, 256), (4, 256, 512)] {
        for (block, step, inputs) in [(0, 1, inputs), (0, 2, outputs), (1, 1, outputs), (1, 2, outputs)] {
            add(
                format!("layer{stage}.{block}.conv{step}"),
                format!("layer{stage}.{block}.bn{step}"),
                outputs,
                inputs,
                3,
            );
        }
        add(
            format!("layer{stage}.0.downsample.0"),
            format!("layer{stage}.0.downsample.1"),
            outputs,
            inputs,
            1,
        );
    }
    let preparation = json!({"input_size": [3, 32, 32], "crop_pct": 0.8, "interpolation": "bicubic", "mean": [0.5, 0.4, 0.3], "std": [0.2, 0.3, 0.4]});
    model(json!({"architecture": "resnet18", "pretrained_cfg": preparation}), shapes)
}

/// A BMP of two gradients and a chequerboard.
pub fn picture(dir: &Path, width: u32, height: u32) -> Picture {
    let header = [0, 0, 54, 40, width, height, 32 << 16 | 1, 0, 0, 0, 0, 0, 0];
    let mut file = [&b"BM"[..], &header.map(u32::to_le_bytes).concat()].concat();
    for (y, x) in (0..height).rev().flat_map(|y| (0..width).map(move |x| (y, x))) {
        file.extend(
            [60 + (x / 8 + y / 8) % 2 * 120, 40 + y * 170 / height, 40 + x * 170 / width, 0].map(|v| v as u8),
        );
    }
    let path = dir.join(format!("{width}x{height}.bmp"));
    fs::write(&path, file).unwrap();
    Picture::file(path)
}

pub fn write_weights(path: &Path, shapes: &[(String, Vec<usize>)]) {
    let values: Vec<Vec<u8>> = shapes.iter().map(|(name, shape)| tensor(name, shape)).collect();
    let views = shapes.iter().zip(&values);
    let views = views
        .map(|((name, shape), values)| (name, TensorView::new(Dtype::F32, shape.clone(), values).unwrap()));
    fs::write(path, safetensors::serialize(views, None).unwrap()).unwrap();
}

pub fn shapes(family: &str) -> Vec<(String, Vec<usize>)> {
    let shapes: BTreeMap<_, _> = serde_json::from_value(REFERENCE[family]["shapes"].clone()).unwrap();
    shapes.into_iter().collect()
}

/// One of [`REFERENCE`].
pub fn tiny(family: &str) -> TempDir {
    let dir = model(json!({}), shapes(family));
    for (name, contents) in REFERENCE[family]["files"].as_object().unwrap() {
        write_json(dir.path(), name, contents.clone());
    }
    dir
}
