//! Every kind of stage, stopped every few steps, ends as if it had not been.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use causalrep_engine::{Config, Destination, Error, Progress, train};
use serde_json::Value;

const SUPERVISED: &str = "[data]\nresolution = 4\n[representation]\nchannels = [4]\nhidden = [8]\nfeatures = 3\n\
    [training]\nsteps = 24\ncheck_every = 5\npatience = 2\nbatch_size = 32\nlearning_rate = 0.05\n\
    [vae]\nsteps = 12\nhidden = [8]\nlatents = 2\n";

fn config(text: &str) -> Config {
    Config::parse("test", &format!("backend = 'cpu'\n{text}"), &[]).unwrap()
}

/// The lines of the stages, in order and without their times; and the steps that it was resumed from.
fn log(dir: &Path) -> (Vec<String>, Vec<u64>) {
    let text = fs::read_to_string(dir.join("log.jsonl")).unwrap();
    let lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let checks = lines.iter().filter(|line| line["stage"].is_string());
    let mut checks: Vec<_> = checks
        .map(|line| ["stage", "step", "terms", "validation"].map(|key| line[key].to_string()).join(" "))
        .collect();
    checks.sort();
    (checks, lines.iter().filter_map(|line| line["resumed_from_step"].as_u64()).collect())
}

fn assert_resumes_exactly(text: &str) {
    let (config, folder) = (config(text), tempfile::tempdir().unwrap());
    let [whole, broken] = ["whole", "broken"].map(|name| folder.path().join(name));
    train(&config, &Destination::Exactly(whole.clone()), |_| ()).unwrap();
    loop {
        let taken = AtomicUsize::new(0);
        let stop = move |progress: Progress| {
            if progress.can_stop()
                && progress.kept_step.is_none()
                && taken.fetch_add(1, Ordering::Relaxed) >= 6
            {
                progress.stop();
            }
        };
        match train(&config, &Destination::Resuming(broken.clone()), stop) {
            Err(Error::Stopped { dir }) => assert_eq!(dir.as_ref(), Some(&broken)),
            finished => break drop(finished.unwrap()),
        }
    }
    let [expected, found] = [&whole, &broken].map(|dir| fs::read(dir.join("model.safetensors")).unwrap());
    assert!(found == expected && !broken.join("checkpoints").exists());
    let (checks, resumed) = log(&broken);
    assert_eq!(checks, log(&whole).0);
    assert!(resumed.len() > 3 && resumed.windows(2).all(|pair| pair[1] >= pair[0] + 7), "{resumed:?}");
}

#[test]
fn supervised_stages_and_rivals() {
    assert_resumes_exactly(&format!(
        "methods = ['causal-rep', 'vae', 'xrm', 'group-dro']\n{SUPERVISED}[objective]\nform = 'softmax'\n[rivals]\nxrm_steps = 20\ndro_step = 0.1"
    ));
}

#[test]
fn stages_on_views() {
    assert_resumes_exactly(&format!(
        "unsupervised = true\nmethods = ['causal-rep', 'subject-id']\n{SUPERVISED}"
    ));
}

#[test]
fn autoencoders() {
    assert_resumes_exactly(
        "methods = ['factor-vae', 'hfs']\n[disentangling]\nrecipe = 'published'\n[data]\nkind = 'dsprites'\nrows = 200\ntest_rows = 100\nresolution = 8\n\
         [vae]\nsteps = 30\nhidden = [8]\nlatents = 3\nbatch_size = 16\n[penalty]\ncritic = [4]",
    );
}

#[test]
fn the_stages_of_box_vae() {
    assert_resumes_exactly(
        "methods = ['box-vae']\n[data]\nkind = 'mixed-sources'\nrows = 200\ntest_rows = 100\n[disentangling]\nstarts = 1\n\
         [vae]\nsteps = 40\nhidden = [16]\nlatents = 3\nlearning_rate = 0.02\nscoring_seconds = 0",
    );
}

#[test]
fn a_run_that_diverges_keeps_a_checkpoint_that_is_finite() {
    let layers = ["64"; 16].join(",");
    let config = config(&format!(
        "methods = ['causal-rep']\n[data]\nresolution = 4\n[pinpointer]\nkind = 'none'\n[representation]\nhidden = [{layers}]\n[training]\nlearning_rate = 10\nsteps = 40"
    ));
    let folder = tempfile::tempdir().unwrap();
    let attempt = |stops: bool| {
        train(&config, &Destination::Resuming(folder.path().into()), move |progress| {
            if stops {
                progress.stop()
            }
        })
        .unwrap_err()
    };
    let failure = std::iter::repeat_with(|| attempt(true))
        .find(|error| !matches!(error, Error::Stopped { .. }))
        .unwrap();
    let Error::Diverged { step, what, .. } = &failure else { panic!("{failure}") };
    assert!(what.contains("the loss term `"), "{failure}");
    assert_eq!(attempt(false).to_string(), failure.to_string());
    assert_eq!(log(folder.path()).1.last(), Some(&(*step as u64 - 1)));
}
