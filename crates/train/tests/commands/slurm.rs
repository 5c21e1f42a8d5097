//! Sweeps on a real Slurm: `scripts/with_slurm cargo test --release --test commands -- --ignored slurm`.
#![cfg(unix)]

use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use crate::samples::patients;
use crate::sweeping::{study, summary, written};
use crate::workspace::Outcome;

fn call(program: &str, arguments: &[&str]) -> String {
    Outcome::of(Command::new(program).args(arguments)).succeeded().stdout
}

pub fn wait_for<T>(what: &str, look: impl Fn() -> Option<T>) -> T {
    let pause = || thread::sleep(Duration::from_millis(100));
    (0..1200).find_map(|_| look().or_else(|| (pause(), None).1)).unwrap_or_else(|| panic!("never saw {what}"))
}

#[test]
fn with_no_slurm_the_launcher_is_refused() {
    let here = study();
    Outcome::of(
        here.command("causalrep sweep study/base.toml --launcher slurm").env("PATH", here.path("none")),
    )
    .failed(2, &["`sbatch` was not found"]);
    assert!(!here.path("sweeps").exists());
}

#[test]
#[ignore = "needs scripts/with_slurm"]
fn slurm_repeats_only_a_killed_task_and_gives_the_local_results() {
    let here = study();
    // A run that reads a pipe waits there until it is killed. The pipe's name is shell code.
    let name = "$(touch ran); `touch ran`.csv";
    let pipe = here.path(&format!("study/{name}"));
    call("mkfifo", &[pipe.to_str().unwrap()]);
    here.write(
        "study/grid.toml",
        format!(
            "config = 'base.toml'\nseeds = 1\n[grid]\ndata.train = ['rows.csv', '{name}', 'away.csv']\n\
             [slurm]\npartition = 'short'\ntime = '7:00'\ncpus = 2\nmemory = '300M'\nconcurrency = 1"
        ),
    );
    let line = "causalrep sweep study/grid.toml --out out --launcher slurm";
    let mut waiting = here.command(line).stderr(Stdio::null()).spawn().unwrap();
    let job = wait_for("the job", || {
        let manifest: serde_json::Value =
            serde_json::from_slice(&fs::read(here.path("out/sweep.json")).ok()?).ok()?;
        manifest["arrays"][0]["job"].as_u64()
    });
    let task = format!("{job}_1");
    wait_for("the second task", || here.path(&format!("out/tasks/slurm-{task}.out")).exists().then_some(()));
    let asked = call("scontrol", &["show", "job", &task]);
    for part in
        ["Partition=short", "TimeLimit=00:07:00", "CPUs/Task=2", "MinMemoryNode=300M", "ArrayTaskThrottle=1"]
    {
        assert!(asked.contains(part), "{part} is not in: {asked}");
    }

    // The job outlives the command that began it, and the next command takes it up.
    waiting.kill().unwrap();
    waiting.wait().unwrap();
    call("scancel", &[&task]);
    let collected = here.run(line);
    assert!(
        collected.code == Some(1) && collected.stderr.contains("1 of 3 runs failed"),
        "{}",
        collected.stderr
    );
    assert!(collected.stdout.contains("CANCELLED"), "{}", collected.stdout);

    fs::remove_file(&pipe).unwrap();
    fs::write(&pipe, patients(400, 0.9, 2)).unwrap();
    let before = [1, 3].map(|run| written(&here, "out", run));
    assert!(here.run(&format!("{line} --retry")).succeeded().stderr.contains("2 finished, 1 to do"));
    assert_eq!([1, 3].map(|run| written(&here, "out", run)), before);
    assert!(!here.path("out/ran").exists() && !here.read("out/job.sh").contains("touch"));

    here.run("causalrep sweep study/grid.toml --out local").succeeded();
    assert_eq!(summary(&here, "out"), summary(&here, "local"));
}

#[test]
#[ignore = "needs scripts/with_slurm"]
fn slurm_refusing_a_request_is_bad_input_in_its_own_words() {
    let here = study();
    for (request, complaint) in [("partition = 'x; touch ran'", "partition"), ("gpus = 1", "gres")] {
        here.write("study/grid.toml", format!("config = 'base.toml'\n[slurm]\n{request}"));
        here.run("causalrep sweep study/grid.toml --launcher slurm").failed(2, &["[slurm]", complaint]);
    }
}
