//! A stored model is whole: it repeats its run's predictions, and damage is noticed.

use std::fs;
use std::path::{Path, PathBuf};

use causalrep_data::{ColoredMnist, Coloring, Dataset, Images, Mnist};
use causalrep_engine::{Compute, Config, Destination, Predictor, train};
use causalrep_runs::RunDir;
use causalrep_runs::config::{Backend, Method};

fn dataset(seed: u64) -> Dataset {
    let recipe = ColoredMnist {
        classes: vec![vec![3], vec![8]],
        agreement: 0.9,
        label_noise: 0.25,
        resolution: 14,
        coloring: Coloring::Label,
        extra_agreements: Vec::new(),
    };
    recipe.generate(&Mnist::embedded().unwrap(), seed).unwrap()
}

fn open(dir: &Path) -> Result<Predictor, String> {
    Predictor::open(dir, &Compute::open(Backend::Cpu).unwrap()).map_err(|error| error.to_string())
}

fn assert_repeats_its_metrics(dir: &Path) {
    let metrics = RunDir::read_metrics(dir).unwrap();
    let predictor = open(dir).unwrap();
    for split in dataset(metrics.seed).splits {
        let (images, labels) = (&split.examples.images, &split.examples.labels);
        let predictions = predictor.predict(images).unwrap();
        let hits = predictions.iter().zip(labels).filter(|(a, b)| a == b).count();
        let stored = metrics.methods[&Method::CausalRep][&split.name].accuracy;
        // Another processor may round one borderline row the other way.
        assert!(
            stored > 0.6 && (hits as f64 - stored * labels.len() as f64).abs() < 1.5,
            "{hits} against {stored}"
        );
        for row in [0, 700, 1983] {
            let alone = Images::new(images.shape(), images.image(row).to_vec()).unwrap();
            assert_eq!(predictor.predict(&alone).unwrap(), [predictions[row]]);
        }
    }
}

/// A small run, as format 1 stored it. Every later release must open it as it is.
fn format_1() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1")
}

#[test]
fn a_fresh_run_opens_and_repeats_its_metrics() {
    let dir = tempfile::tempdir().unwrap();
    let overrides =
        ["backend=cpu", "seed=5", "training.steps=100", "pinpointer.kind=ppca", "methods=['causal-rep']"];
    let config = Config::load("colored_mnist.toml".as_ref(), &overrides.map(String::from)).unwrap();
    let run = train(&config, &Destination::Exactly(dir.path().into()), &|_| ()).unwrap();
    assert_eq!(RunDir::read_metrics(&run.dir).unwrap(), run.metrics);
    assert_repeats_its_metrics(&run.dir);
}

#[test]
fn a_run_of_format_1_opens_and_repeats_its_metrics() {
    assert_eq!(Config::load(&format_1().join("config.toml"), &[]).unwrap().seed, 7);
    assert_repeats_its_metrics(&format_1());
}

#[test]
fn a_damaged_or_later_model_is_an_error() {
    let whole = fs::read(format_1().join("model.safetensors")).unwrap();
    let replaced = |from: &str, to: &str| {
        let at = whole.windows(from.len()).position(|window| window == from.as_bytes()).unwrap();
        [&whole[..at], to.as_bytes(), &whole[at + from.len()..]].concat()
    };
    let cases = [
        (whole[..whole.len() - 9].to_vec(), "cannot be opened"),
        (replaced("readout.bias", "readout.lost"), "readout.bias is missing"),
        (replaced(r#"features\":4"#, r#"features\":5"#), "expected [16, 5]"),
        (replaced(r#"format\":1"#, r#"format\":2"#), "upgrade causalrep"),
    ];
    for (bytes, cause) in cases {
        let dir = tempfile::tempdir().unwrap();
        fs::write(dir.path().join("model.safetensors"), bytes).unwrap();
        let message = open(dir.path()).unwrap_err();
        assert!(message.contains(cause) && message.contains("model.safetensors"), "{message}");
    }
    let grey = Mnist::embedded().unwrap().test.images;
    assert!(open(&format_1()).unwrap().predict(&grey).unwrap_err().to_string().contains("[14, 14, 2]"));
}
