//! Small encoders that the tests write, in folders and on a loopback hub.
//!
//! Reference values are from timm and transformers, with the weights of [`tensor`].
#![cfg(test)]

use std::collections::HashMap;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use candle_core::{Device, Tensor};
use causalrep_data::pictures::Picture;
use causalrep_data::{DataError, Embedder};
use causalrep_interop::{Encoder, Hub};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

/// Pseudo-random values that depend only on the name and the shape.
fn tensor(name: &str, shape: &[usize]) -> Tensor {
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
    Tensor::from_vec(values.collect(), shape, &Device::Cpu).unwrap()
}

fn write_json(dir: &Path, name: &str, value: Value) {
    fs::create_dir_all(dir.join(name).parent().unwrap()).unwrap();
    fs::write(dir.join(name), value.to_string()).unwrap();
}

fn model(config: Value, shapes: Vec<(String, Vec<usize>)>) -> TempDir {
    let dir = tempdir().unwrap();
    write_json(dir.path(), "config.json", config);
    let weights: HashMap<_, _> =
        shapes.iter().map(|(name, shape)| (name.as_str(), tensor(name, shape))).collect();
    candle_core::safetensors::save(&weights, dir.path().join("model.safetensors")).unwrap();
    dir
}

fn bert() -> TempDir {
    let tables = [("word", 8), ("position", 12), ("token_type", 2)];
    let mut shapes =
        tables.map(|(name, rows)| (format!("embeddings.{name}_embeddings.weight"), vec![rows, 4])).to_vec();
    let mut add = |name: String, shape: &[usize]| {
        shapes.extend([(format!("{name}.weight"), shape.to_vec()), (format!("{name}.bias"), vec![shape[0]])]);
    };
    add("embeddings.LayerNorm".into(), &[4]);
    for layer in ["encoder.layer.0", "encoder.layer.1"] {
        for part in ["self.query", "self.key", "self.value", "output.dense"] {
            add(format!("{layer}.attention.{part}"), &[4, 4]);
        }
        add(format!("{layer}.attention.output.LayerNorm"), &[4]);
        add(format!("{layer}.intermediate.dense"), &[6, 4]);
        add(format!("{layer}.output.dense"), &[4, 6]);
        add(format!("{layer}.output.LayerNorm"), &[4]);
    }
    let config = json!({"model_type": "bert", "vocab_size": 8, "hidden_size": 4, "num_hidden_layers": 2,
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

fn resnet() -> TempDir {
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
fn picture(dir: &Path, width: u32, height: u32) -> Picture {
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

fn offline(cache: Option<&Path>) -> Hub {
    let (cache, patience) = (cache.map(Path::to_owned), Duration::from_secs(60));
    Hub { endpoint: String::new(), token: None, offline: true, patience, cache }
}

fn open(name: impl AsRef<Path>, hub: &Hub) -> Result<Encoder, DataError> {
    Encoder::open_with(name.as_ref().to_str().unwrap(), hub, Box::new(|_, _, _| {}))
}

fn embed(encoder: &Encoder, texts: &[&str]) -> Vec<f32> {
    encoder.texts(&texts.iter().map(|&text| text.into()).collect::<Vec<_>>()).unwrap()
}

/// An encoder, and a function that gives the number of rows it computed in its last call.
fn counting(model: &TempDir, cache: &Path) -> (Encoder, impl Fn() -> u64 + use<>) {
    let count = Arc::new(AtomicU64::new(0));
    let shared = count.clone();
    let progress = Box::new(move |_: &str, done, _| shared.store(done, Ordering::Relaxed));
    let encoder =
        Encoder::open_with(model.path().to_str().unwrap(), &offline(Some(cache)), progress).unwrap();
    (encoder, move || count.swap(0, Ordering::Relaxed))
}

fn only_file(dir: PathBuf) -> PathBuf {
    let [entry] = &fs::read_dir(dir).unwrap().flatten().collect::<Vec<_>>()[..] else {
        panic!("not one file")
    };
    entry.path()
}

#[track_caller]
fn assert_close(found: &[f32], expected: &[f32], tolerance: f32) {
    assert!(
        expected.iter().enumerate().all(|(i, value)| (found[i] - value).abs() < tolerance),
        "{:?}",
        &found[..expected.len()]
    );
}

#[track_caller]
fn assert_refused<T>(result: Result<T, DataError>, words: &str) {
    let message = result.err().expect(words).to_string();
    assert!(message.contains(words), "{message}");
}

/// Serves `files` as `owner/<behaviour>` until the process ends. Returns the hub and the requests it gets.
fn serve(files: &Path, cache: &Path) -> (Hub, Arc<Mutex<Vec<String>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let (files, requests) = (files.to_owned(), Arc::new(Mutex::new(Vec::new())));
    let log = requests.clone();
    std::thread::spawn(move || {
        for mut connection in listener.incoming().flatten() {
            let lines = BufReader::new(&connection).lines().map_while(Result::ok);
            let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            log.lock().unwrap().push(request.join("\n"));
            let parts: Vec<_> = request[0].split(' ').nth(1).unwrap().splitn(6, '/').collect();
            let (behaviour, file) = (parts[2], parts[5]);
            let length = |bytes: usize| format!("Content-Length: {bytes}\r\n");
            let (status, headers, body) = match (behaviour, fs::read(files.join(file))) {
                ("missing", _) | (_, Err(_)) => (404, length(0), vec![]),
                ("gated", _) => (401, length(0), vec![]),
                ("broken", _) => (500, length(0), vec![]),
                ("portal", _) => (200, length(6), b"<html>".to_vec()),
                ("moved", _) => (
                    302,
                    format!("Location: http://localhost:{port}/owner/good/resolve/main/{file}\r\n"),
                    vec![],
                ),
                ("cut", Ok(whole)) => (200, length(whole.len()), whole[..12].to_vec()),
                ("cut-silently", Ok(whole)) if file == "model.safetensors" => {
                    (200, String::new(), whole[..whole.len() - 1].to_vec())
                }
                (_, Ok(whole)) => (200, length(whole.len()), whole),
            };
            let head = format!("HTTP/1.1 {status} X\r\nConnection: close\r\n{headers}\r\n");
            connection.write_all(&[head.into_bytes(), body].concat()).unwrap();
        }
    });
    (Hub { endpoint: format!("http://127.0.0.1:{port}/"), offline: false, ..offline(Some(cache)) }, requests)
}

#[test]
fn texts_match_transformers_under_each_pooling() {
    let model = bert();
    let embedding = || embed(&open(&model, &offline(None)).unwrap(), &["not good film"]);
    assert_close(&embedding(), &[0.39001, -0.18595, 0.19181, -0.17033], 1e-4);
    write_json(model.path(), "1_Pooling/config.json", json!({"pooling_mode": "max"}));
    assert_close(&embedding(), &[0.99114, 0.91788, 0.83305, 0.36343], 1e-4);
    write_json(
        model.path(),
        "pool/config.json",
        json!({"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}),
    );
    write_json(
        model.path(),
        "modules.json",
        json!([{"path": "pool", "type": "models.Pooling"}, {"path": "", "type": "models.Normalize"}]),
    );
    assert_close(&embedding(), &[0.75501, -0.6146, -0.01546, 0.22799], 1e-4);
}

#[test]
fn a_text_is_truncated_and_embedded_whatever_its_neighbours() {
    let model = bert();
    let encoder = open(&model, &offline(None)).unwrap();
    let texts = ["good", "", &"very 猫 ".repeat(5000), "good", "not bad"];
    assert_eq!(embed(&encoder, &texts), texts.map(|text| embed(&encoder, &[text])).concat());
    assert_eq!(embed(&encoder, &texts[2..3]), embed(&encoder, &[&"very 猫 ".repeat(5)]));
    assert!(embed(&encoder, &[]).is_empty());
    write_json(
        model.path(),
        "sentence_bert_config.json",
        json!({"max_seq_length": 4, "do_lower_case": true}),
    );
    let shorter = open(&model, &offline(None)).unwrap();
    assert_eq!(embed(&shorter, &["NOT bad very good"]), embed(&encoder, &["not bad"]));
    assert_ne!(shorter.fingerprint(), encoder.fingerprint());
    assert_refused(encoder.pictures(&[]), "reads texts");
}

#[test]
fn pictures_match_timm_and_are_cached_by_content_and_crop() {
    let (model, dir) = (resnet(), tempdir().unwrap());
    let (encoder, computed) = counting(&model, dir.path());
    let original = picture(dir.path(), 53, 40);
    let alone = encoder.pictures(std::slice::from_ref(&original)).unwrap();
    assert_close(&alone, &[0.2884, 0.0634, 0.35145, 1.20885, 0.57748, 0.58145, 0.67783, 0.3327], 1e-4);
    assert_eq!((alone.len(), computed()), (encoder.width(), 1));

    let copy = dir.path().join("copy.bmp");
    fs::copy(original.name(), &copy).unwrap();
    let rows =
        encoder.pictures(&[Picture::file(copy), original.cropped(20), picture(dir.path(), 1, 300)]).unwrap();
    assert_eq!(computed(), 2);
    assert!(rows[..512] == alone && rows[512..1024] != alone);
    assert_refused(
        encoder.pictures(&[Picture::file(model.path().join("config.json"))]),
        "config.json: it is not a JPEG",
    );
    assert_refused(encoder.texts(&[]), "reads images");
}

#[test]
fn cached_rows_are_shared_and_damaged_ones_recomputed() {
    let (model, cache) = (bert(), tempdir().unwrap());
    let [(first, _), (second, computed)] = [(); 2].map(|()| counting(&model, cache.path()));
    let texts = ["good", "bad", "very", "very"];
    let expected = embed(&open(&model, &offline(None)).unwrap(), &texts);
    embed(&first, &texts[..2]);
    assert_eq!((embed(&second, &texts), computed()), (expected.clone(), 1));

    let path = only_file(cache.path().join("embeddings/v1"));
    let mut bytes = fs::read(&path).unwrap();
    bytes[40] ^= 1;
    fs::write(&path, &bytes[..bytes.len() - 3]).unwrap();
    for recomputed in [2, 0] {
        let (encoder, computed) = counting(&model, cache.path());
        assert_eq!((embed(&encoder, &texts), computed()), (expected.clone(), recomputed));
    }
}

#[test]
fn writers_at_once_lose_no_rows() {
    let (model, cache) = (bert(), tempdir().unwrap());
    let texts: Vec<_> = (0..120).map(|row| format!("{}{row}", "not good ".repeat(row % 5))).collect();
    std::thread::scope(|scope| {
        for part in texts.chunks(30) {
            let (encoder, _) = counting(&model, cache.path());
            scope.spawn(move || part.chunks(1).for_each(|row| drop(encoder.texts(row).unwrap())));
        }
    });
    let (encoder, computed) = counting(&model, cache.path());
    let expected = open(&model, &offline(None)).unwrap().texts(&texts).unwrap();
    assert_eq!((encoder.texts(&texts).unwrap(), computed()), (expected, 0));
}

#[test]
fn a_model_is_downloaded_once_and_again_only_if_damaged() {
    let (model, cache) = (bert(), tempdir().unwrap());
    let (hub, requests) = serve(model.path(), cache.path());
    let name = "owner/good@refs/pr/1";
    assert_refused(open(name, &Hub { offline: true, ..hub.clone() }), "HF_HUB_OFFLINE");
    assert!(requests.lock().unwrap().is_empty());
    let local = open(&model, &hub).unwrap();
    assert_eq!(open(name, &hub).unwrap().fingerprint(), local.fingerprint());
    let first = requests.lock().unwrap().split_off(0).remove(0);
    assert!(first.starts_with("GET /owner/good/resolve/refs%2Fpr%2F1/config.json"), "{first}");
    open(name, &offline(Some(cache.path()))).unwrap();
    fs::write(only_file(cache.path().join("models/owner--good")).join("model.safetensors"), "damaged")
        .unwrap();
    assert_eq!(open(name, &hub).unwrap().fingerprint(), local.fingerprint());
    assert_eq!(requests.lock().unwrap().len(), 1);
}

#[test]
fn an_unwritable_cache_fails_nothing() {
    let model = bert();
    let (hub, _) = serve(model.path(), &model.path().join("config.json/cache"));
    assert_eq!(embed(&open("owner/good", &hub).unwrap(), &["good"]).len(), 4);
}

#[test]
fn a_failed_download_is_explained_and_not_kept() {
    let (model, cache) = (bert(), tempdir().unwrap());
    let (hub, _) = serve(model.path(), cache.path());
    for (behaviour, words, file) in [
        ("missing", "no such model", "config.json"),
        ("gated", "HF_TOKEN", "config.json"),
        ("broken", "500", "config.json"),
        ("portal", "not what its name says", "config.json"),
        ("cut", "run the command again", "config.json"),
        ("cut-silently", "cut short", "model.safetensors"),
    ] {
        assert_refused(open(format!("owner/{behaviour}"), &hub), words);
        let kept = fs::read_dir(cache.path().join(format!("models/owner--{behaviour}/main"))).unwrap();
        let names: Vec<_> = kept.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        assert!(!names.iter().any(|name| name.starts_with(file) || name.starts_with('.')), "{names:?}");
    }
}

#[test]
fn the_token_goes_to_the_hub_and_to_no_other_host() {
    let (model, cache) = (bert(), tempdir().unwrap());
    let (hub, requests) = serve(model.path(), cache.path());
    open("owner/moved", &Hub { token: Some("example".into()), ..hub }).unwrap();
    let requests = requests.lock().unwrap();
    assert!(requests.iter().any(|request| request.contains("localhost")));
    for request in requests.iter() {
        assert_eq!(request.contains("Bearer example"), !request.contains("localhost"), "{request}");
    }
}

#[test]
fn a_name_cannot_leave_the_cache() {
    for name in ["../absent", "a/b@../..", "/absent", "a/b/c", "a\\b", "a/b?c", "a--b", "a/b@", ""] {
        assert_refused(open(name, &offline(None)), "neither a folder nor");
    }
}

#[test]
fn an_unsupported_or_damaged_model_is_explained() {
    let dense = json!([{"path": "2_Dense", "type": "sentence_transformers.models.Dense"}]);
    for (file, contents, words) in [
        ("config.json", json!({"model_type": "gpt2"}), "`gpt2`, which is not supported. Supported are"),
        ("config.json", json!({"architecture": "resnet50d"}), "resnet18, resnet34"),
        ("config.json", json!({"architecture": "resnet18"}), "does not fit"),
        ("config.json", json!({"architecture": "resnet18", "crop_pct": 0}), "crop_pct"),
        ("config.json", json!({"model_type": "bert"}), "vocab_size"),
        ("modules.json", dense, "Dense"),
        ("1_Pooling/config.json", json!({"pooling_mode_lasttoken": true}), "lasttoken"),
        ("sentence_bert_config.json", json!({"max_seq_length": 1}), "max_seq_length"),
        ("tokenizer.json", json!({}), "tokenizer.json: it is not valid"),
        ("model.safetensors", json!({}), "cut short or damaged"),
    ] {
        let model = bert();
        write_json(model.path(), file, contents);
        assert_refused(open(&model, &offline(None)), words);
    }
}

#[test]
#[ignore = "downloads 140 MB from the Hugging Face hub"]
fn the_real_models_match_timm_and_transformers() {
    let cache = tempdir().unwrap();
    let hub = Hub { cache: Some(cache.path().into()), ..Hub::from_environment() };
    let minilm = open("sentence-transformers/all-MiniLM-L6-v2", &hub).unwrap();
    for (text, expected) in [
        ("The café was not good.", [0.07356, 0.04996, -0.00017, 0.0579]),
        ("", [-0.11884, 0.0483, -0.00255, -0.01101]),
        (&"word ".repeat(1000), [-0.00812, -0.09559, -0.03867, 0.04966]),
    ] {
        assert_close(&embed(&minilm, &[text]), &expected, 1e-4);
    }
    let resnet = open("timm/resnet18.a1_in1k", &hub).unwrap();
    let features = resnet.pictures(&[picture(cache.path(), 178, 218)]).unwrap();
    let largest = [203, 102, 385, 206, 92].map(|index| features[index]);
    assert_close(&largest, &[3.24069, 2.26872, 1.50125, 1.22253, 1.19883], 0.05);
}
