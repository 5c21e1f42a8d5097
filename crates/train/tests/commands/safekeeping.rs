//! Ways to lose a file, a result or a run.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use crate::samples::npy;
use crate::slurm::wait_for;
use crate::sweeping::{study, summary};
use crate::workspace::{Outcome, Workspace};

fn trained() -> Workspace {
    let here = study();
    here.run("train --config study/base.toml --out run").succeeded();
    here
}

#[test]
fn no_command_writes_over_what_it_reads() {
    let here = trained();
    std::os::unix::fs::symlink("study", here.path("link")).unwrap();
    let before = (here.read("study/rows.csv"), here.read("study/away.csv"), here.model("run"));
    for line in [
        "predict run --input study/away.csv --out link/away.csv",
        "encode run --input study/a*.csv --out study/away.csv",
        "export run --onnx run/model.safetensors",
        "init study/rows.csv --out study/rows.csv",
        "audit study/base.toml --html study/rows.csv",
        "audit study/base.toml --predictions study/away.csv --rows study/away.csv",
        "score study/rows.csv --html study/../study/rows.csv",
    ] {
        for force in ["", "--force"] {
            let outcome = here.run(&format!("causalrep {line} {force}"));
            outcome.failed(2, &["this command reads that file"]);
            assert!(!outcome.stderr.contains("--force"));
        }
    }
    assert!(before == (here.read("study/rows.csv"), here.read("study/away.csv"), here.model("run")));
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_standard_output_is_a_failure() {
    let here = study();
    for line in ["schema", "--help", "audit study/base.toml --json", "sweep study/base.toml"] {
        let full = fs::File::create("/dev/full").unwrap();
        Outcome::of(here.command(&format!("causalrep {line}")).stdout(full)).failed(1, &["standard output"]);
    }
}

#[test]
fn an_altered_model_is_refused() {
    let here = trained();
    let whole = here.model("run");
    let digit = whole.windows(7).position(|bytes| bytes == b"mean\\\":").unwrap() + 10;
    for place in [whole.len() - 3, digit] {
        let mut bytes = whole.clone();
        bytes[place] ^= 1;
        here.write("run/model.safetensors", bytes);
        here.run("causalrep predict run --input study/away.csv").failed(2, &["model.safetensors", "altered"]);
    }
    here.write("run/model.safetensors", &whole[..100]);
    here.run("train --config study/base.toml --out run --resume").failed(2, &["model.safetensors"]);
}

#[test]
fn codes_past_the_limit_are_refused_from_their_header() {
    let here = Workspace::new();
    here.write("big.npy", npy("<f4", &[300_000, 1000], &[]));
    fs::File::options().write(true).open(here.path("big.npy")).unwrap().set_len(128 + 1_200_000_000).unwrap();
    here.run_limited("-v 2000000", "causalrep score big.npy").failed(2, &["limit of 250000000"]);
}

#[test]
fn a_terminated_sweep_stops_its_runs_and_marks_none_as_failed() {
    let here = study();
    let line = "causalrep sweep study/base.toml --seeds 2 --jobs 1 --set training.steps=1000000 --set training.patience=10000";
    let mut sweep = here.command(line).stderr(Stdio::null()).spawn().unwrap();
    let log = here.path("sweeps/base/runs/1/log.jsonl");
    wait_for("a step", || log.metadata().ok().filter(|log| log.len() > 0));
    let refused = here.run(line);
    assert!(
        Command::new("sh").args(["-c", &format!("kill -TERM {}", sweep.id())]).status().unwrap().success()
    );
    assert_eq!(sweep.wait().unwrap().code(), Some(143));
    refused.failed(2, &["wait for that"]);
    assert!(here.read("sweeps/base/tasks/1.log").contains("Stopped, and saved"));
    assert!(!here.path("sweeps/base/tasks/1.failed").exists() && !here.path("sweeps/base/runs/2").exists());
    assert!(fs::File::open(log).unwrap().try_lock().is_ok());
}

/// A stand-in for Slurm with a second cluster. It takes arrays of two, hides a job from the first question, and runs
/// it only once it has been asked after properly.
const SBATCH: &str = r#"#!/bin/sh
[ "$1" = --version ] && exit
cd "$3"; shift 3
while [ "${1#--}" != "$1" ]; do [ "${1#--array=0-}" != "$1" ] && last=${1#--array=0-}; shift; done
[ "$last" -lt 2 ] || { echo "Invalid job array specification" >&2; exit 1; }
echo "cd $PWD; for task in \$(seq 0 $last); do SLURM_ARRAY_TASK_ID=\$task sh $*; done" > "$QUEUE/job"
rm -f "$QUEUE/asked"; echo "7;east"
"#;
const SQUEUE: &str = r#"#!/bin/sh
case "$*" in *--clusters=east*) ;; *) exit ;; esac
[ -z "$SQUEUE_PARTITION" ] && [ -e "$QUEUE/job" ] || exit 0
[ -e "$QUEUE/asked" ] || { touch "$QUEUE/asked"; exit; }
sh "$QUEUE/job" >/dev/null 2>&1; rm "$QUEUE/job"; echo "CLUSTER: east"; echo "7 RUNNING"
"#;

#[test]
fn a_job_that_the_queue_hides_has_not_ended_and_arrays_can_be_smaller() {
    let here = study();
    for (name, script) in [("bin/sbatch", SBATCH), ("bin/squeue", SQUEUE)] {
        here.write(name, script);
        fs::set_permissions(here.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let sweep = |slurm: &str| {
        here.write("study/grid.toml", format!("config = 'base.toml'\nseeds = 3\n[slurm]\n{slurm}"));
        let path = format!("{}:{}", here.path("bin").display(), std::env::var("PATH").unwrap());
        let mut command = here.command("causalrep sweep study/grid.toml --launcher slurm");
        Outcome::of(command.env("PATH", path).env("QUEUE", here.path("bin")).env("SQUEUE_PARTITION", "other"))
    };
    sweep("").failed(2, &["`array_size`"]);
    sweep("array_size = 2").succeeded();
    let summary = summary(&here, "sweeps/grid");
    assert!(summary["runs"] == 3 && summary["failures"] == serde_json::json!([]));
}
