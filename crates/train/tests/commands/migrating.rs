//! What earlier releases stored. The files in `stored/da0c2fd` are that release's own, and are never made again.

use std::fs;
use std::path::{Path, PathBuf};

use causalrep_runs::config::{FactorId, Method};
use causalrep_runs::{Config, RunDir};

use crate::workspace::Workspace;

const RESUME: &str = "train --config run/config.toml --out run --resume";

fn stored(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored").join(name)
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().flatten() {
        match entry.path().is_dir() {
            true => copy(&entry.path(), &to.join(entry.file_name())),
            false => drop(fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

/// With the folder `name` as `run`.
fn with_run(name: &str) -> Workspace {
    let here = Workspace::new();
    copy(&stored(name), &here.path("run"));
    here
}

fn assert_same_numbers(now: &str, then: &str) {
    let [now, then] = [now, then]
        .map(|text| Vec::from_iter(text.split([',', '\n']).filter_map(|cell| cell.parse::<f64>().ok())));
    assert!(!then.is_empty() && now.len() == then.len());
    assert!(now.iter().zip(&then).all(|(now, then)| (now - then).abs() < 1e-3), "{now:?} against {then:?}");
}

/// The stages that the notes say start again, and the steps that the others went on from.
fn resumed(here: &Workspace) -> (Vec<String>, u64) {
    let metrics = here.metrics("run");
    let notes = metrics["notes"].as_array().unwrap().iter().map(|note| note.as_str().unwrap());
    let stages =
        notes.filter_map(|note| Some(note.strip_prefix("The stage `")?.split_once('`')?.0.to_owned()));
    let log = here.read("run/log.jsonl");
    let mut lines = log.lines().rev().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    (stages.collect(), lines.find_map(|line| line["resumed_from_step"].as_u64()).unwrap())
}

/// That of the checkpoint of `stage` in the folder `name`.
fn saved_step(name: &str, stage: &str) -> u64 {
    let bytes = fs::read(stored(name).join(format!("checkpoints/{stage}.checkpoint"))).unwrap();
    let header = bytes.split(|&byte| byte == b'\n').next().unwrap();
    serde_json::from_slice::<serde_json::Value>(header).unwrap()["state"]["step"].as_u64().unwrap()
}

#[test]
fn an_unchanged_stage_goes_on_from_its_checkpoint_to_the_same_predictions() {
    let name = "da0c2fd/unfinished";
    let here = with_run(name);
    assert!(here.run(RESUME).succeeded().stdout.contains("An earlier release began this run"));
    assert_eq!(resumed(&here), (vec![], saved_step(name, "causal-rep") + saved_step(name, "erm")));
    let predicted = here.run("causalrep predict run --input run/input.npy").succeeded().stdout;
    assert_same_numbers(&predicted, &here.read("run/predictions.csv"));
}

#[test]
fn other_settings_or_data_are_still_refused_and_nothing_is_deleted() {
    let here = with_run("da0c2fd/renumbered");
    here.run(&format!("{RESUME} --set training.cross_validate=true"))
        .failed(2, &["was false and is now true"]);
    here.write("run/config.toml", here.read("run/config.toml").replace("agreement = 0.8", "agreement = 0.7"));
    here.run(RESUME).failed(2, &["other data"]);
    assert_eq!(fs::read_dir(here.path("run/checkpoints")).unwrap().count(), 2);
}

#[test]
fn a_stage_that_has_changed_starts_again_and_is_named() {
    for (name, changed, kept) in [
        ("da0c2fd/renumbered", "causal-rep", "erm"),
        ("da0c2fd/unfinished-support-vae", "support-vae", "vae"),
    ] {
        let here = with_run(name);
        let said = here.run(RESUME).succeeded().stdout;
        assert!(said.contains(&format!("The stage `{changed}` starts again")), "{said}");
        assert_eq!(resumed(&here), (vec![changed.to_owned()], saved_step(name, kept)));
    }
}

#[test]
fn rows_that_are_now_read_otherwise_start_every_stage_again() {
    let here = with_run("format-1/odd-columns");
    let said = here.run(RESUME).succeeded().stdout;
    assert!(said.contains("An earlier release stored these results"), "{said}");
    let predicted = here.run("causalrep predict run --input run/data.csv").succeeded().stdout;
    assert_same_numbers(&predicted, &here.read("run/predictions.csv"));

    // Any checkpoint of that release will do, since only its fingerprint is looked at.
    fs::remove_file(here.path("run/metrics.json")).unwrap();
    copy(&stored("../../../engine/tests/format-1/unfinished/checkpoints"), &here.path("run/checkpoints"));
    here.run(RESUME).succeeded();
    assert_eq!(resumed(&here), (vec!["causal-rep".to_owned(), "vae".to_owned()], 0));
}

#[test]
fn a_model_of_support_vae_encodes_as_it_did_and_its_config_trains_box_vae() {
    let here = with_run("da0c2fd/support-vae");
    let code = here.run("causalrep encode run --input run/input.npy").succeeded().stdout;
    assert_same_numbers(&code, &here.read("run/features.csv"));
    let causalrep_runs::Results::Disentangled(results) = RunDir::read_metrics(&here.path("run")).unwrap()
    else {
        panic!("not of autoencoders")
    };
    assert_eq!((results.stored, results.selection.estimator), (Method::SupportVae, None));

    let said = here.run("train --config run/config.toml --set vae.steps=40 --out again").succeeded().stdout;
    assert!(said.contains("today's methods") && said.contains("takes the place of"), "{said}");
    assert_eq!(here.metrics("again")["stored"], "box-vae");
    assert_eq!(here.metrics("again")["selection"]["estimator"], "autoencoder");
    let written = here.read("again/config.toml");
    assert!(written.contains("format = 3") && !written.contains("support"), "{written}");
}

#[test]
fn the_numbers_of_a_finished_runs_candidates_become_their_names() {
    let config = Config::load(&stored("da0c2fd/named/config.toml"), &[]).unwrap();
    assert_eq!(config.pinpointer.shortcuts.0, [FactorId::Name("the class that a row looks like".into())]);
    let unfinished = Config::load(&stored("da0c2fd/renumbered/config.toml"), &[]).unwrap();
    assert_eq!(unfinished.pinpointer.shortcuts.0, [FactorId::Number(1)]);
    assert!(unfinished.notes.iter().any(|note| note.contains("numbered otherwise")));
}

#[test]
fn a_sweep_keeps_its_finished_runs() {
    let here = with_run("da0c2fd/sweep");
    let outcome =
        here.run("causalrep sweep run/written.toml --grid data.rows=200,300,400 --seeds 1 --out run");
    assert!(outcome.succeeded().stderr.contains("3 runs: 2 finished, 1 to do"));
    assert_eq!(here.metrics("run/runs/3")["selection"]["estimator"], "least-squares");
}
