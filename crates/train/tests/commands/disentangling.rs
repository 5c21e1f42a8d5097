use causalrep_data::{Mnist, stream};
use rand::RngExt;
use serde_json::Value;

use crate::samples::{floats, photos};
use crate::workspace::{Outcome, Workspace};

/// `dsprites.toml`, with every method, in a few seconds.
pub const TINY: &str = "--config dsprites.toml --set data.rows=400 --set data.test_rows=150 --set data.resolution=8 \
    --set vae.hidden=[32] --set vae.latents=3 --set vae.batch_size=16 --set penalty.probes=100 --set penalty.critic=[8]";

pub fn figure(metrics: &Value, method: &str, split: &str, name: &str) -> f64 {
    metrics["methods"][method][split][name].as_f64().unwrap()
}

/// Eight sensors that each mix `heat` and `load`. Those fill a square, but go together in `tied` of the rows.
pub fn sensors(rows: usize, tied: f64, seed: u64) -> String {
    let mut random = stream(seed, "sensors");
    let mut text = String::from("heat,load,s0,s1,s2,s3,s4,s5,s6,s7\n");
    for _ in 0..rows {
        let [heat, own]: [f64; 2] = random.random();
        let load = if random.random_bool(tied) { 0.8 * heat + 0.2 * own } else { own };
        let read = |angle: f64| format!("{:.4}", heat * angle.cos() + load * angle.sin());
        let readings: Vec<String> = (0..8).map(|sensor| read(0.4 * f64::from(sensor))).collect();
        text += &format!("{heat:.4},{load:.4},{}\n", readings.join(","));
    }
    text
}

#[test]
fn every_method_trains_on_rendered_sprites_whatever_the_threads() {
    let here = Workspace::new();
    let train = |out: &str, threads: &str| {
        let line = format!("train {TINY} --set vae.steps=200 --backend cpu --out {out}");
        Outcome::of(here.command(&line).env("RAYON_NUM_THREADS", threads)).succeeded()
    };
    let (printed, metrics, log) = (train("run", "3").stdout, here.metrics("run"), here.read("run/log.jsonl"));
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let terms = [
        ("support-vae", "kl"),
        ("vae", "kl"),
        ("beta-vae", "kl"),
        ("factor-vae", "critic"),
        ("beta-tcvae", "total correlation"),
        ("ioss-vae", "ioss"),
        ("hfs", "hausdorff"),
    ];
    let mut losses = Vec::new();
    for (method, term) in terms {
        let own: Vec<&Value> = lines.iter().filter(|line| line["stage"] == method).collect();
        let [first, last] = [own[0], own[own.len() - 1]];
        assert!(last["validation"].as_f64() > first["validation"].as_f64(), "{method}");
        assert!(last["terms"][term].is_f64() && printed.contains(method), "{method}");
        losses.push(figure(&metrics, method, "independent", "negative_elbo").to_bits());
    }
    // They start alike, so a penalty that did nothing could repeat another method's figure.
    assert!((1..losses.len()).all(|place| !losses[..place].contains(&losses[place])));

    train("alone", "1");
    assert_eq!(here.model("alone"), here.model("run"));
    here.run("train --config run/config.toml --out again").succeeded();
    assert_eq!(here.model("again"), here.model("run"));
}

#[test]
fn correlated_factors_of_a_table_are_separated_and_never_reach_training() {
    let here = Workspace::new();
    let (rows, apart) = (sensors(2000, 0.7, 0), sensors(500, 0.0, 1));
    here.write("rows.csv", &rows);
    here.write("apart.csv", &apart);
    let train = |name: &str, train: &str, test: &str| {
        let data = format!("kind = 'table'\ntrain = '{train}'\ntest = '{test}'\nfactors = ['heat', 'load']");
        let options = "--set methods=['support-vae','vae'] --set vae.steps=1200 --set vae.hidden=[] --set vae.latents=3 --set vae.learning_rate=0.02";
        here.train_own(name, &data, options)
    };
    let metrics = train("run", "rows.csv", "apart.csv");
    let [ours, plain] = ["support-vae", "vae"].map(|method| figure(&metrics, method, "test", "dci"));
    assert!(ours > 0.95 && ours > plain + 0.2, "{ours} against {plain}");

    // The stored model gives the code that the run scored.
    here.run("causalrep encode run --input apart.csv --out z.npy").succeeded();
    let line = "causalrep score z.npy --min-spread 0.2 --factors apart.csv --factor-columns heat,load --json";
    let scored: Value = serde_json::from_str(&here.run(line).succeeded().stdout).unwrap();
    assert!(
        (scored["ioss"].as_f64().unwrap() - figure(&metrics, "support-vae", "test", "ioss")).abs() < 1e-4
    );

    here.write("swapped.csv", rows.replacen("heat,load", "load,heat", 1));
    here.write("other.csv", sensors(200, 0.5, 2));
    train("other", "swapped.csv", "other.csv");
    assert_eq!(here.model("other"), here.model("run"));
    here.run("causalrep predict run --input apart.csv").failed(2, &["no label", "causalrep encode"]);
}

/// The summed variance of the pixels of the 3s among the first 1,200 digits, at half their size.
fn spread_of_threes() -> f64 {
    let digits = Mnist::embedded().unwrap().train;
    let threes: Vec<_> =
        (0..1200).filter(|&row| digits.labels[row] == 3).map(|row| digits.images.image(row)).collect();
    let variance = |pixel: usize| {
        let corner = pixel / 14 * 56 + pixel % 14 * 2;
        let level = |image: &[u8]| {
            [0, 1, 28, 29].map(|step| f64::from(image[corner + step])).iter().sum::<f64>() / 1020.0
        };
        let moment =
            |power| threes.iter().map(|image| level(image).powi(power)).sum::<f64>() / threes.len() as f64;
        moment(2) - moment(1).powi(2)
    };
    (0..14 * 14).map(variance).sum()
}

#[test]
fn convolutions_train_on_a_flat_folder_and_dense_layers_on_a_lone_array() {
    let here = Workspace::new();
    photos(&here, "photos", 0..1200, 0.5);
    let values: Vec<f64> = (0..600).map(|place| f64::from(place % 7 * (place % 6))).collect();
    here.write("values.npy", floats(6, &values));
    let cases = [
        (
            "photos/three",
            "three",
            "--set vae.kind=conv --set vae.channels=[8,8] --set data.resolution=14",
            spread_of_threes(),
        ),
        // Five columns vary, and each is standardised.
        ("values.npy", "values", "", 5.0),
    ];
    for (input, name, options, of_the_mean_row) in cases {
        here.run(&format!("causalrep init {input} --unlabelled")).succeeded();
        let small = "--backend cpu --set vae.steps=1000 --set vae.learning_rate=0.005 --set vae.hidden=[32] --set vae.batch_size=32";
        here.run(&format!("train --config {name}.toml --out {name}-run {small} {options}")).succeeded();
        // Training starts from the mean row, so that is what learning nothing would score.
        let error = figure(&here.metrics(&format!("{name}-run")), "vae", "test", "squared_error");
        assert!(error < 0.75 * of_the_mean_row, "{name}: {error} against {of_the_mean_row}");
        let code = here.run(&format!("causalrep encode {name}-run --input {input}")).succeeded().stdout;
        assert!(code.lines().next().unwrap().ends_with("z9,z10") && code.lines().count() > 100);
    }
    assert!(here.read("three-run/report.html").contains("data:image/png"));
}

#[test]
fn a_config_that_cannot_work_is_refused_before_anything_is_written() {
    let here = Workspace::new();
    here.write("rows.csv", sensors(100, 0.0, 0));
    here.write("rows.toml", "methods = ['hfs']\n[data]\nkind = 'table'\ntrain = 'rows.csv'");
    let cases: [(&str, &[&str]); 9] = [
        ("rows.toml --set vae.kind=conv", &["needs images"]),
        ("rows.toml --set vae.likelihood=bernoulli", &["pixels"]),
        ("rows.toml --set vae.latents=500", &["at most 128"]),
        ("rows.toml --set training.steps=5", &["training.steps", "[vae]"]),
        ("rows.toml --set data.factors=warmth", &["rows.csv", "warmth"]),
        ("rows.toml --set methods=['hfs','causal-rep']", &["two runs"]),
        ("dsprites.toml --set methods=['causal-rep']", &["no label"]),
        ("colored_mnist.toml --set penalty.hfs=1", &["only by autoencoders"]),
        ("cars3d.toml", &["causalrep data fetch cars3d"]),
    ];
    for (arguments, mentions) in cases {
        here.run(&format!("train --backend cpu --config {arguments}")).failed(2, mentions);
    }
    assert!(!here.path("runs").exists());
}
