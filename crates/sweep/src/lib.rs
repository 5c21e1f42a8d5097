//! Runs every config of a [`Sweep`] that has no results yet, and sums up all of them.
//!
//! Each run is a process of its own, so that one that fails or is killed takes no other with it.

mod collect;
mod error;
mod folder;
mod formats;
mod local;
pub mod reproduce;
mod select;
mod signals;
mod slurm;
mod stale;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use causalrep_runs::Config;
use causalrep_runs::config::sweep::Sweep;
use causalrep_runs::summary::Summary;

pub use error::SweepError;
use folder::{Folder, State, Task};

/// Where the runs are made.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Launcher {
    /// On this machine, so many at a time; by default, one for each core, or one if they take a GPU.
    Local(Option<usize>),
    /// As a job array.
    Slurm,
}

/// How to carry out a sweep.
#[derive(Debug, Clone)]
pub struct Options {
    /// A new or empty folder, or that of an earlier sweep, whose runs are reused.
    pub out: PathBuf,
    /// The `causalrep` command.
    pub program: PathBuf,
    /// Where to run it.
    pub launcher: Launcher,
    /// Whether runs that failed before are tried again.
    pub retry: bool,
    /// Whether a run of this config, on one thread of this machine, would take a GPU.
    pub takes_gpu: fn(&Config) -> bool,
    /// Whether the finished run of this config, in this folder, is of the data as it is now; or why that cannot be read.
    pub is_current: fn(&Config, &Path) -> Result<bool, String>,
}

/// Carries out `sweep`, writes its tables and its page, and tells `say` how it goes.
///
/// A run that fails is listed in the summary, and is no error of the sweep.
pub fn run(sweep: &Sweep, options: &Options, say: &(dyn Fn(&str) + Sync)) -> Result<Summary, SweepError> {
    select::check(sweep)?;
    if options.launcher == Launcher::Slurm {
        slurm::check(&options.out)?;
    }
    let mut folder = Folder::open(&options.out)?;
    slurm::wait(&mut folder, say)?;
    let tasks = folder.tasks(sweep)?;
    let notes = BTreeSet::from_iter(sweep.cells.iter().flat_map(|cell| &cell.config.notes));
    notes.iter().for_each(|note| say(&format!("note: {note}")));

    let distinct = Task::distinct(&tasks);
    let with = |state| {
        distinct.iter().copied().filter(|task| folder.state(task.number) == state).collect::<Vec<_>>()
    };
    let (finished, mut failed, mut due) = (with(State::Finished), with(State::Failed), with(State::Due));
    if options.retry {
        due.append(&mut failed);
    }
    let left = if failed.is_empty() { String::new() } else { format!(", {} failed before", failed.len()) };
    say(&format!("{} runs: {} finished{left}, {} to do", distinct.len(), finished.len(), due.len()));
    stale::check(&folder, &finished, options, say)?;
    due.iter().try_for_each(|task| folder.reopen(task.number))?;
    match options.launcher {
        Launcher::Local(jobs) => local::run(&folder, &due, options, jobs, say)?,
        Launcher::Slurm => slurm::run(&mut folder, &due, &options.program, &sweep.slurm, say)?,
    }

    let collected = collect::all(&folder, sweep, &tasks)?;
    formats::write_all(&folder, sweep, &collected)?;
    Ok(collected.summary)
}

/// The page of the sweep in the folder `out`.
pub fn report_path(out: &Path) -> PathBuf {
    out.join(formats::PAGE)
}
