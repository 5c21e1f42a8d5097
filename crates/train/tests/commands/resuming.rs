//! Runs that are killed, interrupted, starved of space or changed, and then resumed.
#![cfg(unix)]

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use causalrep_data::stream;
use rand::RngExt;
use serde_json::Value;

use crate::samples::patients;
use crate::workspace::Workspace;

const STAGES: &str = "train --config rows.toml --set methods=['causal-rep','erm','xrm'] --set pinpointer.kind=vae --set vae.steps=150 \
    --set training.steps=500 --set rivals.xrm_steps=150 --resume --out";
/// Far longer than any test waits, and with a checkpoint far larger than its log.
const ENDLESS: &str = "train --config rows.toml --set methods=['causal-rep'] --set training.steps=1000000 --set training.patience=1000 \
    --set representation.hidden=[256,256] --out run";

fn workspace() -> Workspace {
    let here = Workspace::new();
    here.write("rows.csv", patients(600, 0.9, 0));
    here.write("rows.toml", "backend = 'cpu'\n[data]\nkind = 'table'\ntrain = 'rows.csv'\nlabel = 'outcome'\n[representation]\nhidden = [32]");
    here
}

/// Killed when dropped, so that a failed test leaves no process.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

impl Running {
    fn start(here: &Workspace, line: &str) -> Self {
        Self(here.command(line).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap())
    }

    fn until(mut self, is_so: impl Fn() -> bool) -> Self {
        while !is_so() {
            assert_eq!(self.0.try_wait().unwrap(), None);
            sleep(Duration::from_millis(5));
        }
        self
    }

    /// Its exit code and what it said.
    fn signal(mut self, name: &str) -> (Option<i32>, String) {
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -{name} {}", self.0.id())])
                .status()
                .unwrap()
                .success()
        );
        let said = std::io::read_to_string(self.0.stderr.take().unwrap()).unwrap();
        (self.0.wait().unwrap().code(), said)
    }
}

fn log(here: &Workspace, run: &str) -> Vec<Value> {
    let text = fs::read_to_string(here.path(&format!("{run}/log.jsonl"))).unwrap_or_default();
    text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

fn resumptions(here: &Workspace, run: &str) -> Vec<u64> {
    log(here, run).iter().filter_map(|line| line["resumed_from_step"].as_u64()).collect()
}

#[test]
fn fifty_kills_at_random_moments_change_no_byte() {
    let (here, began) = (workspace(), Instant::now());
    here.run(&format!("{STAGES} whole")).succeeded();
    // Only to spread the kills over a run, on any machine.
    let (length, mut random) = (began.elapsed(), stream(0, "kills"));
    let (mut kills, mut went_on) = (0, false);
    for run in (0..).map(|number| format!("run{number}")) {
        for _ in 0..5 {
            let mut running = Running::start(&here, &format!("{STAGES} {run}"));
            sleep(length.mul_f64(random.random::<f64>().powi(2) * 0.7));
            match running.0.try_wait().unwrap() {
                Some(status) => {
                    assert!(status.success(), "{:?}", running.0.stderr.take().map(std::io::read_to_string))
                }
                None => kills += 1,
            }
        }
        here.run(&format!("{STAGES} {run}")).succeeded();
        assert!(here.model(&run) == here.model("whole"));
        assert_eq!(here.metrics(&run), here.metrics("whole"));
        went_on |= resumptions(&here, &run).iter().any(|&step| step > 0);
        if kills >= 50 {
            break;
        }
    }
    assert!(went_on);
}

#[test]
fn a_signal_saves_and_a_run_that_cannot_go_on_is_refused_whole() {
    let (here, resume) = (workspace(), format!("{ENDLESS} --resume"));
    let running = Running::start(&here, ENDLESS).until(|| !log(&here, "run").is_empty());
    here.run(ENDLESS).failed(2, &["already has files", "--resume"]);
    here.run(&resume).failed(2, &["another run is at work"]);
    let (code, said) = running.signal("INT");
    assert!(code == Some(130) && said.contains("--resume --out run"), "{code:?}: {said}");

    let (name, logged) = ("run/checkpoints/causal-rep.checkpoint", here.read("run/log.jsonl"));
    let (saved, last_step) =
        (fs::read(here.path(name)).unwrap(), log(&here, "run").last().unwrap()["step"].as_u64().unwrap());
    here.run(&format!("{resume} --set objective.ridge=2"))
        .failed(2, &["`objective.ridge` was 1.0 and is now 2.0"]);
    here.write("rows.csv", patients(600, 0.9, 0).replacen(",ill\n", ",healthy\n", 1));
    here.run(&resume).failed(2, &["other data"]);
    here.write("rows.csv", patients(600, 0.9, 0));
    let mut altered = saved.clone();
    altered[saved.len() / 2] ^= 1;
    for damaged in [&saved[..saved.len() - 1], &altered, &[]] {
        here.write(name, damaged);
        here.run(&resume).failed(2, &["causal-rep.checkpoint", "cut short or altered", "delete it"]);
    }
    assert_eq!(here.read("run/log.jsonl"), logged);

    // Room for the log and not for a checkpoint, as on a disk that fills up.
    here.write(name, &saved);
    here.run_limited(&format!("-f {}", saved.len() / 2048), &resume)
        .failed(1, &["cannot be written", "free space"]);
    assert!(fs::read(here.path(name)).unwrap() == saved);
    assert_eq!(here.path("run/checkpoints").read_dir().unwrap().count(), 1);

    let running = Running::start(&here, &resume).until(|| resumptions(&here, "run").len() == 2);
    assert_eq!(running.signal("TERM").0, Some(143));
    assert!(resumptions(&here, "run").iter().all(|&step| step >= last_step));
}

#[test]
fn only_a_run_or_an_empty_folder_is_resumed() {
    let (here, line) = (workspace(), "train --config rows.toml --set training.steps=5 --resume --out");
    here.write("mine/log.jsonl", "precious");
    here.run(&format!("{line} mine")).failed(2, &["mine", "not the folder of a run"]);
    assert_eq!(here.read("mine/log.jsonl"), "precious");
    here.run("train --config rows.toml --resume").failed(2, &["--out"]);
    if cfg!(target_os = "linux") {
        // Read-only even for root.
        here.run(&format!("{line} /proc/run")).failed(2, &["/proc/run", "cannot be used as a folder"]);
    }

    let printed = here.run(&format!("{line} run")).succeeded().stdout;
    let again = here.run(&format!("{line} run")).succeeded();
    assert_eq!((again.stdout, again.stderr, resumptions(&here, "run")), (printed, String::new(), vec![0]));
    here.write("rows.csv", patients(600, 0.9, 1));
    here.run(&format!("{line} run")).failed(2, &["other data"]);
}

#[test]
fn a_sweep_resumes_a_run_that_was_stopped_and_restarts_one_that_gave_an_error() {
    let here = workspace();
    let long = "--set training.steps=2000 --set training.patience=1000";
    let sweep = |out: &str| format!("causalrep sweep rows.toml --seeds 1 {long} --out {out}");
    for out in ["same", "changed"] {
        // On one thread the stages take turns, so one is still to come at the first checkpoint.
        let mut command = here.command(&sweep(out));
        command.env("RAYON_NUM_THREADS", "1").process_group(0).stderr(Stdio::null());
        let saved = here.path(&format!("{out}/runs/1/checkpoints"));
        let running = Running(command.spawn().unwrap()).until(|| saved.exists());
        let group = format!("kill -TERM -{}", running.0.id());
        assert!(Command::new("sh").args(["-c", &group]).status().unwrap().success());
        fs::File::open(here.path(&format!("{out}/sweep.lock"))).unwrap().lock().unwrap();
    }
    here.run(&sweep("same")).succeeded();
    here.run(&format!("train --config rows.toml {long} --out unbroken")).succeeded();
    let starts = resumptions(&here, "same/runs/1");
    assert!(matches!(starts[..], [0, step] if step > 0), "{starts:?}");
    assert!(here.model("same/runs/1") == here.model("unbroken"));

    here.write("rows.csv", patients(600, 0.9, 1));
    assert!(here.run(&sweep("changed")).stdout.contains("other data"));
    here.run(&format!("{} --retry", sweep("changed"))).succeeded();
}
