//! `causalrep sweep`, which has results to print even when some of its runs fail.

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use causalrep_runs::config::sweep::{Changes, Sweep};
use causalrep_runs::summary::Summary;
use causalrep_sweep::{Launcher, Options, SweepError};

use crate::commands::tell;
use crate::{arguments, fail, tables};

pub(crate) fn main(arguments: arguments::Sweep) -> ExitCode {
    let name = arguments.file.file_stem().unwrap_or_default();
    let out = arguments.out.clone().unwrap_or_else(|| Path::new("sweeps").join(name));
    match run(arguments, &out) {
        Ok(summary) => {
            let _ = writeln!(std::io::stdout(), "{}", tables::sweep(&summary, &out));
            match summary.failures.len() {
                0 => ExitCode::SUCCESS,
                failed => {
                    fail(format!("{failed} of {} runs failed; --retry makes them again", summary.runs), false)
                }
            }
        }
        Err(error) => fail(&error, error.is_bad_input()),
    }
}

fn run(arguments: arguments::Sweep, out: &Path) -> Result<Summary, SweepError> {
    let arguments::Sweep { file, grid, seeds, mut set, backend, launcher, jobs, retry, .. } = arguments;
    let launcher = match (launcher, jobs) {
        (arguments::Launcher::Local, _) => Launcher::Local(jobs.map(usize::from)),
        (arguments::Launcher::Slurm, None) => Launcher::Slurm,
        (arguments::Launcher::Slurm, Some(_)) => {
            let problem = "--jobs is for local runs; set `concurrency` under [slurm] in the sweep's file";
            return Err(SweepError::Unsuitable(problem.into()));
        }
    };
    set.extend(backend.map(|backend| format!("backend={backend}")));
    let sweep = Sweep::load(&file, &Changes { set, grid, seeds })?;
    let program = std::env::current_exe()
        .map_err(|error| SweepError::Launch(format!("cannot find this program's own file: {error}")))?;
    let options = Options { out: out.to_owned(), program, launcher, retry };
    causalrep_sweep::run(&sweep, &options, &|line| tell(&tables::printable(line)))
}
