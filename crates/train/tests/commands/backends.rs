use std::io::Write;

use crate::disentangling::{TINY, figure};
use crate::samples;
use crate::workspace::{Outcome, Workspace, worst};

/// Small enough for a software renderer, and still every stage of the main job.
const SMALL: &str = "--set data.dir=digits --set data.label_noise=0 --set data.agreement=0.8 --set data.resolution=8 \
    --set vae.steps=40 --set vae.hidden=[32] --set vae.latents=8 --set vae.batch_size=64 --set vae.learning_rate=0.01 \
    --set representation.channels=[8] --set representation.hidden=[] --set representation.features=4 \
    --set training.steps=60 --set training.batch_size=64 --set training.shift=0 --set training.learning_rate=0.01";

fn assert_trains_like_the_cpu(here: &Workspace, backend: &str) {
    here.write_digits("digits", 768, |_, _, digit| digit);
    here.run(&format!("train --config colored_mnist.toml --backend {backend} --out run {SMALL}")).succeeded();
    let (metrics, cpu) = (here.metrics("run"), here.train("cpu", SMALL));
    assert!(metrics["device"].as_str().unwrap().starts_with(backend));
    assert!(worst(&metrics, "causal-rep") > 0.75, "{}", worst(&metrics, "causal-rep"));
    for method in ["causal-rep", "erm", "vae"] {
        assert!((worst(&metrics, method) - worst(&cpu, method)).abs() < 0.03, "{method}");
    }

    // Sparse rows take another path, in training and in prediction.
    here.write("reviews.csv", samples::reviews(300, 0.9, 0));
    let text = "kind = 'text'\ntrain = 'reviews.csv'\nlabel = 'mood'\nngrams = 1\n[training]\nsteps = 20\nbatch_size = 16";
    here.train_own("text", text, "");
    here.run(&format!("train --config text.toml --backend {backend} --out other")).succeeded();
    let probabilities = |run: &str, backend: &str| -> Vec<f64> {
        let csv = here
            .run(&format!("causalrep predict {run} --input reviews.csv --backend {backend}"))
            .succeeded()
            .stdout;
        csv.lines().skip(1).map(|line| line.rsplit(',').next().unwrap().parse().unwrap()).collect()
    };
    let expected = probabilities("text", "cpu");
    for (found, tolerance) in [(probabilities("text", backend), 1e-4), (probabilities("other", "cpu"), 0.05)]
    {
        assert!(found.len() == 300 && found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < tolerance));
    }

    for backend in [backend, "cpu"] {
        let options = "--set methods=['hfs','factor-vae','box-vae'] --set disentangling.recipe=published --set disentangling.starts=1 --set vae.steps=6";
        here.run(&format!("train {TINY} {options} --backend {backend} --out sprites-{backend}")).succeeded();
    }
    for method in ["hfs", "factor-vae", "box-vae"] {
        let loss =
            |backend| figure(&here.metrics(&format!("sprites-{backend}")), method, "test", "negative_elbo");
        assert!((loss(backend) / loss("cpu") - 1.0).abs() < 1e-3, "{method}");
    }
    #[cfg(feature = "pretrained")]
    crate::encoders::assert_embeds_like_the_cpu(backend);
}

fn device_line(outcome: Outcome, backend: &str) -> String {
    outcome
        .succeeded()
        .stdout
        .lines()
        .map(str::trim)
        .find(|line| line.starts_with(backend))
        .unwrap()
        .to_owned()
}

#[test]
#[cfg_attr(not(feature = "ndarray"), ignore = "built without ndarray")]
fn ndarray_trains_like_the_cpu() {
    assert_trains_like_the_cpu(&Workspace::new(), "ndarray");
}

#[test]
fn wgpu_trains_like_the_cpu() {
    let here = Workspace::new();
    let line = device_line(here.run("causalrep devices"), "gpu");
    if line.contains("unavailable") {
        assert!(std::env::var_os("CAUSALREP_REQUIRE_GPU").is_none(), "{line}");
        // Written past the harness, which would hide a passing test's output.
        return writeln!(std::io::stderr(), "SKIPPED training on wgpu: {line}").unwrap();
    }
    assert_eq!(line.contains("taken by auto"), !line.contains("software"), "{line}");
    assert_eq!(here.run("causalrep devices --check gpu").succeeded().stdout.matches("ok ").count(), 9);
    assert_trains_like_the_cpu(&here, "gpu");
    for line in here.read("run/log.jsonl").lines() {
        let line: serde_json::Value = serde_json::from_str(line).unwrap();
        assert!(line["gpu_reads"] == 0.0 && line["gpu_launches"].as_f64().unwrap() < 80.0, "{line}");
    }

    let large = "--set data.resolution=64 --set representation.channels=[256] --set representation.hidden=[] \
        --set methods=['erm'] --set pinpointer.kind=none --set training.steps=1 --set data.dir=digits";
    // A whole chunk of these rows would outgrow a software renderer's buffer, so they are sent in smaller ones.
    let trained = here.train("wide", &format!("{large} --set training.batch_size=8"));
    assert!(trained["device"].as_str().unwrap().starts_with("cpu"));
    here.write("one.npy", samples::npy("|u1", &[1, 64, 64, 2], &[5; 64 * 64 * 2]));
    let last_values = |command: &str| {
        ["gpu", "cpu"].map(|backend| {
            let line = format!("causalrep {command} wide --input one.npy --backend {backend}");
            here.run(&line).succeeded().stdout.trim().rsplit(',').next().unwrap().parse::<f64>().unwrap()
        })
    };
    let [found, expected] = last_values("predict");
    assert!((found - expected).abs() < 1e-4, "{found} against {expected}");
    // A probability near 0 or 1 would hide a wrong feature.
    let [found, expected] = last_values("encode");
    assert!((found / expected - 1.0).abs() < 1e-3, "{found} against {expected}");
    here.run("causalrep devices --check gpu --adapter no-such-card").failed(2, &["no-such-card", "0: "]);
    if line.contains("software") {
        here.run(&format!(
            "train --config colored_mnist.toml --backend gpu {large} --set training.batch_size=1500"
        ))
        .failed(2, &["largest buffer", "training.batch_size"]);
        here.run("train --config colored_mnist.toml --adapter hardware").failed(2, &["no GPU adapter"]);
    }
}

#[test]
#[cfg(all(target_os = "linux", feature = "gpu"))]
fn with_no_driver_gpu_is_a_clear_error_and_auto_takes_the_cpu() {
    let here = Workspace::new();
    let run = |line: &str| {
        let hidden = ["VK_ICD_FILENAMES", "VK_DRIVER_FILES", "__EGL_VENDOR_LIBRARY_FILENAMES"];
        Outcome::of(here.command(line).envs(hidden.map(|name| (name, here.path("none.json")))))
    };
    run("train --config colored_mnist.toml --backend gpu").failed(2, &["no GPU adapter", "--backend cpu"]);
    assert!(!here.path("runs").exists());
    assert!(device_line(run("causalrep devices"), "cpu").contains("taken by auto"));
    let outcome = run(&format!("train --config colored_mnist.toml {}", crate::workspace::QUICK)).succeeded();
    assert!(outcome.stdout.contains("on cpu"));
}

#[test]
#[cfg(feature = "gpu")]
fn a_sweep_on_a_gpu_goes_one_run_at_a_time_and_never_falls_back_to_the_cpu() {
    let here = Workspace::new();
    here.write("grid.toml", "config = 'colored_mnist.toml'\nseeds = 2");
    let outcome = here.run("causalrep sweep grid.toml --out grid --adapter no-such-card");
    assert_eq!(outcome.code, Some(1), "{}", outcome.stderr);
    assert!(outcome.stderr.contains("one at a time"), "{}", outcome.stderr);
    assert_eq!(outcome.stdout.matches("no GPU adapter").count(), 2, "{}", outcome.stdout);
}
