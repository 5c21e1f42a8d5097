//! Runs as Slurm job arrays. The sweep's folder, the program and the data must be on every node.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{fs, io, thread};

use causalrep_runs::config::sweep::Slurm;

use crate::SweepError;
use crate::folder::{Folder, JobArray, State, Task, task_file};

const SCRIPT_NAME: &str = "job.sh";
/// The same text for every sweep: settings reach a run in its config file, never through a shell.
const SCRIPT: &str = r#"#!/bin/sh
# Usage: job.sh PROGRAM RUN...  Each task of the array takes one run.
set -eu
program=$1
shift $((SLURM_ARRAY_TASK_ID + 1))
export RAYON_NUM_THREADS="${SLURM_CPUS_PER_TASK:-1}"
# A task that Slurm has requeued goes on from its checkpoints.
exec "$program" train --config "tasks/$1.toml" --out "runs/$1" --resume
"#;
const NEEDS_GPU: &str = r#"# The job has asked for a GPU, so it fails without a real one.
export CAUSALREP_ADAPTER="${CAUSALREP_ADAPTER:-hardware}"
"#;
/// Slurm's default `MaxArraySize` allows this many tasks.
const MOST_TASKS: usize = 1000;
/// The queue is asked less and less often, since a cluster's controller serves everyone.
const PAUSES: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(30)];
/// A busy controller misses a request now and then.
const MOST_SILENCES: usize = 5;
/// A new job may take a moment to be listed, and its results to reach a shared disk.
const LEAST_ABSENCES: usize = 4;

fn call(program: &str, arguments: &[OsString]) -> Result<String, SweepError> {
    let mut command = Command::new(program);
    // These filter what `squeue` lists, so a job that they hid would seem to have ended.
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"SQUEUE_")) {
        command.env_remove(name);
    }
    let output = command.args(arguments).output().map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => SweepError::Unsuitable(format!(
            "`{program}` was not found; run this on a login node of the cluster, or leave out --launcher slurm"
        )),
        _ => SweepError::Launch(format!("cannot start `{program}`: {error}")),
    })?;
    let [printed, complaint] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    if output.status.success() { Ok(printed) } else { Err(SweepError::Launch(complaint.trim().into())) }
}

/// Refuses what cannot work, before anything is written.
pub(crate) fn check(out: &Path) -> Result<(), SweepError> {
    let whole = std::path::absolute(out).unwrap_or_else(|_| out.to_owned());
    if whole.to_string_lossy().contains(['%', '\\']) {
        let problem = "Slurm gives % and \\ in a path a meaning of its own; choose another --out";
        return Err(SweepError::Unsuitable(format!("{}: {problem}", whole.display())));
    }
    call("sbatch", &["--version".into()]).map(drop)
}

pub(crate) fn run(
    folder: &mut Folder,
    tasks: &[&Task],
    program: &Path,
    settings: &Slurm,
    say: &dyn Fn(&str),
) -> Result<(), SweepError> {
    let script = if settings.gpus > 0 {
        SCRIPT.replace("# A task that", &format!("{NEEDS_GPU}# A task that"))
    } else {
        SCRIPT.into()
    };
    folder.write(SCRIPT_NAME, script.as_bytes())?;
    // One array after another, so that the concurrency and a cluster's cap on waiting jobs both hold.
    for chunk in tasks.chunks(settings.array_size.unwrap_or(MOST_TASKS)) {
        let numbers: Vec<usize> = chunk.iter().map(|task| task.number).collect();
        let printed =
            call("sbatch", &arguments(&folder.path, &numbers, program, settings)).map_err(|error| {
                SweepError::Unsuitable(format!(
                    "Slurm did not take the sweep; check [slurm] in its file, where `array_size` must be within the cluster's MaxArraySize\n{error}"
                ))
            })?;
        // A site's wrapper may print first, and a federation adds `;cluster`.
        let mut reply = printed.trim().lines().last().unwrap_or_default().split(';').map(str::trim);
        let job = reply.next().and_then(|job| job.parse().ok());
        let job = job.ok_or_else(|| SweepError::Launch(format!("sbatch gave no job id: {printed}")))?;
        let cluster = reply.next().filter(|name| !name.is_empty()).map(String::from);
        folder.set_arrays(vec![JobArray { job, cluster, numbers }])?;
        wait(folder, say)?;
    }
    Ok(())
}

fn arguments(folder: &Path, numbers: &[usize], program: &Path, settings: &Slurm) -> Vec<OsString> {
    let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
    let limit = settings.concurrency.map(|most| format!("%{most}")).unwrap_or_default();
    let options = [
        ("job-name", Some("causalrep".to_owned())),
        ("array", Some(format!("0-{}{limit}", numbers.len() - 1))),
        ("output", Some(output_name("%A", "%a"))),
        ("cpus-per-task", Some(settings.cpus.to_string())),
        ("gres", (settings.gpus > 0).then(|| format!("gpu:{}", settings.gpus))),
        ("partition", settings.partition.clone()),
        ("account", settings.account.clone()),
        ("time", settings.time.clone()),
        ("mem", settings.memory.clone()),
    ];
    let mut words: Vec<OsString> = vec!["--parsable".into(), "--chdir".into(), folder.clone().into()];
    words.extend(options.into_iter().filter_map(|(name, value)| Some(format!("--{name}={}", value?).into())));
    words.extend([folder.join(SCRIPT_NAME).into(), program.into()]);
    words.extend(numbers.iter().map(|number| number.to_string().into()));
    words
}

fn output_name(job: impl std::fmt::Display, index: impl std::fmt::Display) -> String {
    format!("tasks/slurm-{job}_{index}.out")
}

/// Waits for the jobs that the folder knows of, perhaps from an earlier command, and notes how they ended.
pub(crate) fn wait(folder: &mut Folder, say: &dyn Fn(&str)) -> Result<(), SweepError> {
    for JobArray { job, cluster, numbers } in folder.arrays() {
        say(&format!(
            "Waiting for Slurm job {job}. If you stop this command, the job goes on; repeat it to collect."
        ));
        // Where the queue is out of reach, a job that has done all its work need not be asked after.
        let is_done = || numbers.iter().all(|&number| folder.state(number) == State::Finished);
        if !is_done() {
            follow(*job, cluster.as_deref(), &is_done, say)?;
        }
        for (index, &number) in numbers.iter().enumerate() {
            // A task that was cancelled in the queue has no output, and an earlier attempt's log must go.
            let log = folder.path.join(task_file(number, "log"));
            if fs::rename(folder.path.join(output_name(job, index)), &log).is_err() {
                let _ = fs::remove_file(log);
            }
            folder.settle(number, &format!("Slurm ended task {job}_{index} before it finished"))?;
        }
    }
    if folder.arrays().is_empty() { Ok(()) } else { Ok(folder.set_arrays(Vec::new())?) }
}

/// Until the queue no longer has it. Unless it `is_done`, one answer is not enough to show that.
fn follow(
    job: u64,
    cluster: Option<&str>,
    is_done: &dyn Fn() -> bool,
    say: &dyn Fn(&str),
) -> Result<(), SweepError> {
    // Not `--jobs`, which is an error once Slurm has forgotten the job.
    let mut question =
        Vec::from(["--me", "--all", "--noheader", "--array", "--format=%F %T"].map(OsString::from));
    question.extend(cluster.map(|name| format!("--clusters={name}").into()));
    let mut absences = 0;
    let ([mut pause, longest], mut silences, mut last) = (PAUSES, 0, HashMap::new());
    loop {
        match call("squeue", &question) {
            Ok(queue) => {
                let mut states: HashMap<String, usize> = HashMap::new();
                for state in queue.lines().filter_map(|line| line.trim().strip_prefix(&format!("{job} "))) {
                    *states.entry(state.to_lowercase()).or_default() += 1;
                }
                absences = if states.is_empty() { absences + 1 } else { 0 };
                if absences >= LEAST_ABSENCES || (absences > 0 && is_done()) {
                    return Ok(());
                }
                if absences == 0 && states != last {
                    let mut counts: Vec<String> =
                        states.iter().map(|(state, count)| format!("{state} {count}")).collect();
                    counts.sort();
                    say(&format!("Job {job}: {}", counts.join(", ")));
                }
                (silences, last) = (0, states);
            }
            Err(SweepError::Launch(_)) if silences < MOST_SILENCES => silences += 1,
            Err(error) => {
                return Err(SweepError::Launch(format!(
                    "cannot follow Slurm job {job}; repeat this command later\n{error}"
                )));
            }
        }
        thread::sleep(pause);
        pause = pause.mul_f64(1.1).min(longest);
    }
}
