//! `causalrep sweep` and `causalrep reproduce`, which have results to print even when some runs fail.

use std::path::{Path, PathBuf};

use causalrep_runs::config::sweep::{Changes, Sweep};
use causalrep_sweep::reproduce::{self, Request};
use causalrep_sweep::{Launcher, Options, SweepError};

use crate::arguments::{self, Runs};
use crate::commands::tell;
use crate::{fail, print, tables};

/// The file of this command, if it could be found.
type Program = std::io::Result<PathBuf>;
/// What to print, and what failed.
type Outcome = Result<(String, Option<String>), SweepError>;

pub(crate) fn sweep(arguments: arguments::Sweep, program: Program) -> u8 {
    finish(run_sweep(arguments, program))
}

pub(crate) fn reproduce(arguments: arguments::Reproduce, program: Program) -> u8 {
    finish(run_studies(arguments, program))
}

fn run_sweep(arguments::Sweep { file, grid, out, runs }: arguments::Sweep, program: Program) -> Outcome {
    let out = out.unwrap_or_else(|| Path::new("sweeps").join(file.file_stem().unwrap_or_default()));
    let options = options(&runs, out, program)?;
    let sweep = Sweep::load(&file, &Changes { set: overrides(&runs), grid, seeds: runs.seeds })?;
    let summary = causalrep_sweep::run(&sweep, &options, &say)?;
    let failed = Some(summary.failures.len()).filter(|&failed| failed > 0);
    Ok((
        tables::sweep(&summary, &options.out),
        failed.map(|failed| format!("{failed} of {} runs", summary.runs)),
    ))
}

fn run_studies(
    arguments::Reproduce { names, list, full, data, out, runs }: arguments::Reproduce,
    program: Program,
) -> Outcome {
    if list {
        return Ok((tables::study_names(reproduce::studies()?), None));
    }
    let options = options(&runs, out.unwrap_or_else(|| "reproduction".into()), program)?;
    let check_data = &|config: &_| causalrep_engine::check_data(config).map_err(|error| error.to_string());
    let view_code = &|run: &_| causalrep_engine::view_code(run).map_err(|error| error.to_string());
    let request =
        Request { names, full, seeds: runs.seeds, set: overrides(&runs), data, check_data, view_code };
    let done = reproduce::run(&request, &options, &say)?;
    let failed =
        Some(done.studies.iter().map(|study| study.failures).sum::<usize>()).filter(|&failed| failed > 0);
    Ok((tables::studies(&done, &options.out), failed.map(|failed| format!("{failed} of the runs"))))
}

fn overrides(runs: &Runs) -> Vec<String> {
    runs.set.iter().cloned().chain(runs.backend.map(|backend| format!("backend={backend}"))).collect()
}

fn options(runs: &Runs, out: PathBuf, program: Program) -> Result<Options, SweepError> {
    let launcher = match (runs.launcher, runs.jobs) {
        (arguments::Launcher::Local, jobs) => Launcher::Local(jobs.map(usize::from)),
        (arguments::Launcher::Slurm, None) => Launcher::Slurm,
        (arguments::Launcher::Slurm, Some(_)) => {
            let problem = "--jobs is for local runs; set `concurrency` under [slurm] in the sweep's file";
            return Err(SweepError::Unsuitable(problem.into()));
        }
    };
    let program = program
        .map_err(|error| SweepError::Launch(format!("cannot find this program's own file: {error}")))?;
    Ok(Options {
        takes_gpu: |config| causalrep_engine::Compute::would_take_gpu(config, 1),
        is_current: |config, dir| {
            causalrep_engine::is_current(config, dir).map_err(|error| error.to_string())
        },
        out,
        program,
        launcher,
        retry: runs.retry,
    })
}

fn say(line: &str) {
    tell(&tables::printable(line));
}

fn finish(outcome: Outcome) -> u8 {
    match outcome {
        Ok((results, failed)) => failed
            .map_or(print(&results), |runs| fail(format!("{runs} failed; --retry makes them again"), false)),
        Err(error @ SweepError::Stopped(code)) => {
            tell(&format!("\n{error}"));
            code
        }
        Err(error) => fail(&error, error.is_bad_input()),
    }
}
