//! A stored run opens whole and predicts as it did, and damage is noticed.

use std::fs;
use std::path::{Path, PathBuf};

use causalrep_engine::{Compute, Config, Destination, Output, Predictor, Progress, Results, train};
use causalrep_runs::RunDir;
use causalrep_runs::config::Backend;

/// Small runs on generated data, as format 1 stored them, each with an input and its predictions.
/// Every later release must open them as they are.
fn format_1(kind: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1").join(kind)
}

fn open(dir: &Path) -> Result<Predictor, String> {
    Predictor::open(dir, &Compute::open(Backend::Cpu).unwrap(), |_| ()).map_err(|error| error.to_string())
}

/// Those of a run with no label are its features.
fn predictions(run: &Path, input: &Path) -> Result<String, String> {
    let write = if run.ends_with("autoencoder") || run.ends_with("features") {
        Predictor::encode
    } else {
        Predictor::predict
    };
    let dir = tempfile::tempdir().unwrap();
    let out = dir.path().join("p.csv");
    write(&open(run)?, input, &Output::New(out.clone())).map_err(|error| error.to_string())?;
    Ok(fs::read_to_string(out).unwrap())
}

fn assert_predicts(run: &Path, stored: &Path, input: &str) {
    let (found, stored) = (
        predictions(run, &stored.join(input)).unwrap(),
        fs::read_to_string(stored.join("predictions.csv")).unwrap(),
    );
    let [found, stored] = [&found, &stored].map(|csv| csv.split([',', '\n']).collect::<Vec<_>>());
    assert_eq!(found.len(), stored.len());
    for (found, stored) in found.into_iter().zip(stored) {
        // Another processor rounds differently.
        let near = found
            .parse::<f64>()
            .ok()
            .zip(stored.parse::<f64>().ok())
            .is_some_and(|(a, b)| (a - b).abs() < 1e-3);
        assert!(near || found == stored, "{run:?}: {found} against {stored}");
    }
}

#[test]
fn a_fresh_run_stores_what_it_returns() {
    let dir = tempfile::tempdir().unwrap();
    let overrides = ["backend=cpu", "training.steps=20", "pinpointer.kind=ppca", "methods=['causal-rep']"];
    let config = Config::load("colored_mnist.toml".as_ref(), &overrides.map(String::from)).unwrap();
    let run = train(&config, &Destination::Exactly(dir.path().into()), |_| ()).unwrap();
    assert_eq!(RunDir::read_metrics(&run.dir).unwrap(), run.metrics);
    open(&run.dir).unwrap();
}

#[test]
fn runs_of_format_1_open_and_repeat_their_predictions() {
    for (kind, input) in [
        ("table", "input.csv"),
        ("text", "input.csv"),
        ("array", "input.npy"),
        ("sparse", "input.npy"),
        ("images", "input.npy"),
        ("autoencoder", "input.npy"),
        ("features", "input.npy"),
    ] {
        let run = format_1(kind);
        let seed = match RunDir::read_metrics(&run).unwrap() {
            Results::Supervised(metrics) => metrics.seed,
            Results::Disentangled(results) => results.seed,
        };
        assert_eq!(Config::load(&RunDir::config_path(&run), &[]).unwrap().seed, seed);
        assert_predicts(&run, &run, input);
    }
}

#[test]
fn a_damaged_or_later_model_is_an_error() {
    let whole = fs::read(format_1("images").join("model.safetensors")).unwrap();
    let replaced = |from: &str, to: &str| {
        let at = whole.windows(from.len()).position(|window| window == from.as_bytes()).unwrap();
        [&whole[..at], to.as_bytes(), &whole[at + from.len()..]].concat()
    };
    let cases = [
        (whole[..whole.len() - 9].to_vec(), "cannot be opened"),
        ([&whole[..whole.len() - 4], &f32::NAN.to_le_bytes()].concat(), "not finite"),
        (replaced("readout.bias", "readout.lost"), "readout.bias is missing"),
        (replaced(r#"features\":4"#, r#"features\":5"#), "expected [16, 5]"),
        (replaced(r#"format\":1"#, r#"format\":9"#), "upgrade causalrep"),
    ];
    for (bytes, cause) in cases {
        let dir = tempfile::tempdir().unwrap();
        fs::write(dir.path().join("model.safetensors"), bytes).unwrap();
        let message = open(dir.path()).err().unwrap();
        assert!(message.contains(cause) && message.contains("model.safetensors"), "{message}");
    }
    let message = predictions(&format_1("table"), &format_1("text").join("input.csv")).unwrap_err();
    assert!(message.contains("input.csv") && message.contains("age"), "{message}");
}

#[test]
fn an_unfinished_run_of_format_1_goes_on_to_the_same_predictions() {
    let (stored, dir) = (format_1("unfinished"), tempfile::tempdir().unwrap());
    fs::create_dir(dir.path().join("checkpoints")).unwrap();
    for name in
        ["config.toml", "log.jsonl", "checkpoints/vae.checkpoint", "checkpoints/causal-rep.checkpoint"]
    {
        fs::copy(stored.join(name), dir.path().join(name)).unwrap();
    }
    let config = Config::load(&RunDir::config_path(dir.path()), &[]).unwrap();
    let after_the_checkpoints = |progress: Progress| assert!(!progress.is_counted() || progress.step >= 10);
    train(&config, &Destination::Resuming(dir.path().into()), after_the_checkpoints).unwrap();
    assert_predicts(dir.path(), &stored, "input.npy");
}

#[test]
fn an_unfinished_autoencoder_of_format_1_keeps_the_defaults_of_its_time() {
    let (stored, dir) = (format_1("unfinished-autoencoder"), tempfile::tempdir().unwrap());
    fs::create_dir(dir.path().join("checkpoints")).unwrap();
    for name in ["config.toml", "log.jsonl", "checkpoints/beta-vae.checkpoint"] {
        fs::copy(stored.join(name), dir.path().join(name)).unwrap();
    }
    // As its user wrote it, which leaves the recipe, the batch and the learning rate to the defaults.
    let config = Config::load(&stored.join("written.toml"), &[]).unwrap();
    train(&config, &Destination::Resuming(dir.path().into()), |progress| {
        assert!(!progress.is_counted() || progress.step > 1)
    })
    .unwrap();
    let run = dir.path().join("autoencoder");
    fs::create_dir(&run).unwrap();
    fs::copy(dir.path().join("model.safetensors"), run.join("model.safetensors")).unwrap();
    assert_predicts(&run, &stored, "input.npy");
}
