use causalrep_data::stream;
use causalrep_datasets::Mnist;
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
fn every_method_trains_by_the_published_recipe_whatever_the_threads() {
    let methods = "['ioss-vae','vae','beta-vae','factor-vae','beta-tcvae','hfs']";
    let options = format!("--set methods={methods} --set disentangling.recipe=published");
    assert_every_method_trains(&options, ("ioss-vae", "ioss-vae"));
}

#[test]
fn every_method_trains_by_the_annealed_recipe_whatever_the_threads() {
    assert_every_method_trains("--set disentangling.starts=2", ("box-vae", "box-vae 2"));
}

/// `first` is the stored method, and one of its stages.
fn assert_every_method_trains(options: &str, first: (&str, &str)) {
    let here = Workspace::new();
    let train = |out: &str, threads: &str| {
        let line = format!("train {TINY} {options} --set vae.steps=200 --backend cpu --out {out}");
        Outcome::of(here.command(&line).env("RAYON_NUM_THREADS", threads)).succeeded()
    };
    let (printed, metrics, log) = (train("run", "3").stdout, here.metrics("run"), here.read("run/log.jsonl"));
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let terms = [
        (first.0, "kl"),
        ("vae", "kl"),
        ("beta-vae", "kl"),
        ("factor-vae", "critic"),
        ("beta-tcvae", "total correlation"),
        ("ioss-vae", "ioss"),
        ("hfs", "hausdorff"),
    ];
    let mut losses = Vec::new();
    // The first may be one of the others.
    for &(method, term) in &terms[usize::from(terms[1..].iter().any(|(other, _)| *other == first.0))..] {
        let stage = if method == first.0 { first.1 } else { method };
        let own: Vec<&Value> = lines.iter().filter(|line| line["stage"] == stage).collect();
        let [earliest, last] = [own[0], own[own.len() - 1]];
        assert!(last["validation"].as_f64() > earliest["validation"].as_f64(), "{method}");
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
        let options = "--set methods=['box-vae','vae'] --set vae.steps=1200 --set vae.hidden=[] --set vae.latents=3 --set vae.learning_rate=0.02";
        here.train_own(name, &data, options)
    };
    let metrics = train("run", "rows.csv", "apart.csv");
    let [ours, plain] = ["box-vae", "vae"].map(|method| figure(&metrics, method, "test", "dci"));
    assert!(ours > 0.95 && ours > plain + 0.2, "{ours} against {plain}");

    // The stored model gives the code that the run scored.
    here.run("causalrep encode run --input apart.csv --out z.npy").succeeded();
    let line = "causalrep score z.npy --min-spread 0.2 --factors apart.csv --factor-columns heat,load --json";
    let scored: Value = serde_json::from_str(&here.run(line).succeeded().stdout).unwrap();
    assert!((scored["ioss"].as_f64().unwrap() - figure(&metrics, "box-vae", "test", "ioss")).abs() < 1e-4);

    here.write("swapped.csv", rows.replacen("heat,load", "load,heat", 1));
    here.write("other.csv", sensors(200, 0.5, 2));
    train("other", "swapped.csv", "other.csv");
    assert_eq!(here.model("other"), here.model("run"));
    here.run("causalrep predict run --input apart.csv").failed(2, &["no label", "causalrep encode"]);
}

/// The status of the check `name`, and its finding.
fn check<'a>(metrics: &'a Value, name: &str) -> [&'a str; 2] {
    let checks = metrics["verdict"]["checks"].as_array().unwrap();
    let found = checks.iter().find(|check| check["name"] == name).unwrap();
    ["status", "finding"].map(|key| found[key].as_str().unwrap())
}

fn train_built_in(here: &Workspace, config: &str, options: &str) -> Value {
    let quick = "--backend cpu --seed 100 --set vae.scoring_seconds=0 --set data.test_rows=2000";
    here.run(&format!("train --config {config} {quick} {options} --out run")).succeeded();
    here.metrics("run")
}

#[test]
fn box_vae_unmixes_correlated_sources_where_ica_cannot() {
    let metrics = train_built_in(&Workspace::new(), "mixed_sources.toml", "--set disentangling.starts=2");
    let [ours, ica] = ["box-vae", "vae-ica"].map(|method| figure(&metrics, method, "independent", "dci"));
    assert!(ours > 0.75 && ours > ica + 0.1, "{ours} against {ica}");
    let losses: Vec<f64> = serde_json::from_value(metrics["starts"]["losses"].clone()).unwrap();
    let kept = losses[metrics["starts"]["kept"].as_u64().unwrap() as usize - 1];
    assert!(losses.len() == 2 && losses.iter().all(|&loss| kept <= loss));
}

#[test]
fn one_latent_moves_a_sprite_across_and_another_moves_it_down() {
    let options = "--set methods=['box-vae'] --set disentangling.starts=2 --set data.resolution=16 \
        --set disentangling.decoder=broadcast";
    let metrics = train_built_in(&Workspace::new(), "dsprites_pairs.toml", options);
    let gap = figure(&metrics, "box-vae", "independent", "mig");
    assert!(gap > 0.27 && metrics["decoder"] == "broadcast", "{gap}");
    assert_eq!(metrics["verdict"]["status"], "ok", "{}", metrics["verdict"]);
}

#[test]
fn the_decoder_with_a_pose_wins_on_sprites_and_a_latent_is_their_shape() {
    let options =
        "--set methods=['vae'] --set data.pairs=[] --set data.sampling=independent --set vae.steps=1600";
    let metrics = train_built_in(&Workspace::new(), "dsprites_pairs.toml", options);
    let information: Vec<Vec<f64>> =
        serde_json::from_value(metrics["methods"]["vae"]["independent"]["information"].clone()).unwrap();
    // With the other decoders, the size tells a third of the shape, and nothing tells more.
    let has_shape = information.iter().any(|latent| latent[0] > 0.55 && latent[0] > 2.0 * latent[1]);
    assert!(metrics["decoder"] == "pose" && has_shape, "{} {information:?}", metrics["decoder"]);
}

#[test]
fn a_weak_latent_that_differs_between_starts_does_not_spoil_the_verdict_on_the_others() {
    let options = "--set methods=['box-vae'] --set disentangling.starts=2 --set disentangling.decoder=dense";
    let metrics = train_built_in(&Workspace::new(), "scene.toml", options);
    assert!(figure(&metrics, "box-vae", "independent", "mig") > 0.4);
    assert_eq!(metrics["verdict"]["status"], "ok", "{}", metrics["verdict"]);
}

#[test]
fn hues_that_go_round_get_a_latent_each() {
    let options = "--set methods=['box-vae','vae'] --set disentangling.starts=2 --set disentangling.decoder=dense \
        --set data.resolution=16 --set data.hue_circle=true";
    let metrics = train_built_in(&Workspace::new(), "scene.toml", options);
    let [ours, plain] = ["box-vae", "vae"].map(|method| figure(&metrics, method, "independent", "mig"));
    assert!(ours > 0.25 && ours > 2.0 * plain, "{ours} against {plain}");
}

#[test]
fn a_code_whose_axes_nothing_fixes_is_not_ok() {
    // A ball looks the same from every side.
    let (here, mut random) = (Workspace::new(), stream(0, "ball"));
    let points = std::iter::repeat_with(|| random.random::<[f64; 4]>().map(|value| value - 0.5));
    let ball = points.filter(|point| point.iter().map(|value| value * value).sum::<f64>() < 0.25);
    here.write("ball.npy", floats(4, &ball.take(20_000).flatten().collect::<Vec<_>>()));
    let train = |method: &str| {
        let options = format!(
            "--set methods=['{method}'] --set vae.steps=600 --set vae.latents=4 --set vae.scoring_seconds=0"
        );
        here.train_own(method, "kind = 'array'\ntrain = 'ball.npy'", &options)
    };
    for (method, cause) in [("box-vae", "4 starts"), ("beta-tcvae", "one start")] {
        let metrics = train(method);
        let [status, finding] = check(&metrics, "starts");
        assert!(status == "warning" && finding.contains(cause), "{finding}");
    }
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
    let cases: [(&str, &[&str]); 13] = [
        ("rows.toml --set disentangling.decoder=broadcast", &["needs images"]),
        ("dsprites.toml --set disentangling.decoder=pose --set vae.latents=4", &["vae.latents", "pose"]),
        ("rows.toml --set disentangling.starts=0", &["disentangling.starts"]),
        ("dsprites_pairs.toml --set vae.kind=conv --set disentangling.recipe=annealed", &["no convolutions"]),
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
