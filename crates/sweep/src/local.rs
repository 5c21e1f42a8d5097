//! Runs on this machine's cores.

use std::fs::File;
use std::io;
use std::path::Path;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use causalrep_runs::Config;

use crate::folder::{Folder, Task, run_name, task_file};
use crate::signals::Listener;
use crate::{Options, SweepError};

const THREADS: &str = "RAYON_NUM_THREADS";

pub(crate) fn run(
    folder: &Folder,
    tasks: &[&Task],
    options: &Options,
    jobs: Option<usize>,
    say: &(dyn Fn(&str) + Sync),
) -> Result<(), SweepError> {
    let allowed = std::env::var(THREADS).ok().and_then(|text| text.parse().ok()).filter(|&cores| cores > 0);
    let cores = allowed.unwrap_or_else(|| thread::available_parallelism().map_or(1, usize::from));
    let takes_gpu = |task: &&Task| {
        Config::load(&folder.path.join(task_file(task.number, "toml")), &[])
            .is_ok_and(|config| (options.takes_gpu)(&config))
    };
    let is_on_gpu = jobs.is_none() && tasks.iter().any(takes_gpu);
    if is_on_gpu {
        say("The runs may take a GPU, so they go one at a time; `--jobs` lets them share it.");
    }
    let jobs = jobs.unwrap_or(if is_on_gpu { 1 } else { cores }).min(tasks.len()).max(1);
    let (next, ended) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let signals = Listener::new();
    let stop = || signals.code().map_or(Ok(()), |code| Err(SweepError::Stopped(code)));
    let work = || -> Result<(), SweepError> {
        while let Some(task) = tasks.get(next.fetch_add(1, Ordering::Relaxed)) {
            stop()?;
            let status = start(folder, task.number, &options.program, (cores / jobs).max(1))
                .and_then(|run| signals.wait(run))
                .map_err(|error| {
                    SweepError::Launch(format!("cannot start {}: {error}", options.program.display()))
                })?;
            // A run that was asked to stop has not failed.
            stop()?;
            let failure = folder.settle(task.number, &format!("it was stopped ({status})"))?;
            let outcome = failure.map_or("done".into(), |reason| format!("failed: {reason}"));
            let count = ended.fetch_add(1, Ordering::Relaxed) + 1;
            say(&format!("[{count}/{}] {}: {outcome}", tasks.len(), task.settings));
        }
        Ok(())
    };
    thread::scope(|scope| {
        let stopping = || work().inspect_err(|_| next.store(tasks.len(), Ordering::Relaxed));
        let workers: Vec<_> =
            (0..jobs).map(|_| thread::Builder::new().spawn_scoped(scope, stopping)).collect();
        workers.into_iter().try_for_each(|worker| {
            let worker =
                worker.map_err(|error| SweepError::Launch(format!("cannot start {jobs} jobs: {error}")))?;
            worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    })
}

fn start(folder: &Folder, number: usize, program: &Path, threads: usize) -> io::Result<Child> {
    let log = File::create(folder.path.join(task_file(number, "log")))?;
    Command::new(program)
        .args(["train", "--config", &task_file(number, "toml"), "--out", &run_name(number), "--resume"])
        .current_dir(&folder.path)
        .env(THREADS, threads.to_string())
        // A run that outlives its sweep keeps the folder locked, so that no other sweep clears its files.
        .stdin(folder.lock.try_clone()?)
        .stdout(log.try_clone()?)
        .stderr(log)
        .spawn()
}
