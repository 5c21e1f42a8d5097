//! The `train` and `causalrep` commands: arguments and printing only. This library is for the two binaries
//! and the Python package, and may change in any release.
//!
//! Results go to stdout and progress to stderr. The exit code is 2 for bad input, 1 for a failed run, and 3 for
//! an audit's gate.

mod activity;
mod arguments;
mod audit;
mod commands;
mod interrupt;
mod own_inputs;
mod progress;
mod sweep;
pub mod tables;
mod values;

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;

use causalrep_engine::{Config, Error, Predictor};
use clap::Parser;

use arguments::{Causalrep, Command, DataCommand, Gpu, TrainAlone};

// Tensor operations make many large temporaries, which the system allocator is slow to hand out.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs `causalrep` on `arguments`, which start with its name, and gives the exit code. `program` is the
/// file that runs this command, for a sweep to start.
///
/// # Safety
/// It sets environment variables, so no other thread may be using them.
pub unsafe fn causalrep_main(arguments: Vec<OsString>, program: std::io::Result<PathBuf>) -> u8 {
    Causalrep::try_parse_from(arguments).map_or_else(usage, |parsed| {
        // SAFETY: the caller's promise.
        unsafe { prepare_environment(parsed.gpu) };
        run(parsed.command, program)
    })
}

/// As [`causalrep_main`], for `train`.
///
/// # Safety
/// The same.
pub unsafe fn train_main(arguments: Vec<OsString>) -> u8 {
    TrainAlone::try_parse_from(arguments).map_or_else(usage, |parsed| {
        // SAFETY: the caller's promise.
        unsafe { prepare_environment(parsed.gpu) };
        interrupt::train(parsed.train)
    })
}

fn usage(error: clap::Error) -> u8 {
    written(error.print()).max(error.exit_code() as u8)
}

fn run(command: Command, program: std::io::Result<PathBuf>) -> u8 {
    finish(match command {
        Command::Init(arguments) => commands::init(arguments),
        Command::Train(arguments) => return interrupt::train(arguments),
        Command::Sweep(arguments) => return sweep::sweep(arguments, program),
        Command::Reproduce(arguments) => return sweep::reproduce(arguments, program),
        Command::Predict(arguments) => commands::apply(arguments, Predictor::predict),
        Command::Encode(arguments) => commands::apply(arguments, Predictor::encode),
        Command::Embed(arguments) => commands::embed(arguments),
        Command::Audit(arguments) => match audit::audit(*arguments) {
            Ok((output, Some(failure))) => {
                let code = print(&output);
                commands::tell(&format!("--fail-on: {failure}"));
                return if code == 0 { 3 } else { code };
            }
            done => done.map(|(output, _)| output),
        },
        Command::Score(arguments) => commands::score(arguments),
        Command::Export(arguments) => commands::export(arguments),
        Command::Completions(arguments) => Ok(commands::completions(arguments)),
        Command::Schema => Ok(Config::json_schema()),
        Command::Devices { peak: true, .. } => Ok(format!("{:.0}", causalrep_engine::peak_flops() / 1e9)),
        Command::Devices { check, .. } => commands::devices(check),
        Command::Data(DataCommand::Fetch { dataset, mirror }) => commands::fetch(&dataset, mirror),
    })
}

/// Sets the variables that libraries would otherwise miss, and handles a signal that would end the process.
unsafe fn prepare_environment(gpu: Gpu) {
    let is_unset = |name| std::env::var_os(name).is_none();
    let set = |name, value: &str| {
        // SAFETY: the caller promises that no other thread uses the environment.
        unsafe { std::env::set_var(name, value) }
    };
    // Once handled, a limit on the size of files is an error like a full disk.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default());
    // So that the runs of a sweep have it too.
    gpu.adapter.iter().for_each(|adapter| set(causalrep_engine::Compute::ADAPTER, adapter));
    // With no desktop session, Mesa's device-selection layer prints lines that start with "error:".
    if cfg!(target_os = "linux") && is_unset("XDG_RUNTIME_DIR") {
        set("NODEVICE_SELECT", "1");
    }
}

fn finish(result: Result<String, Error>) -> u8 {
    match result {
        Ok(output) if output.is_empty() => 0,
        Err(Error::ClosedPipe) => 0,
        Ok(output) => print(&output),
        Err(error) => fail(&error, error.is_bad_input()),
    }
}

/// Gives the exit code.
fn print(output: &str) -> u8 {
    let mut stdout = std::io::stdout();
    written(writeln!(stdout, "{output}").and_then(|()| stdout.flush()))
}

fn written(outcome: std::io::Result<()>) -> u8 {
    match outcome {
        // A closed pipe is the reader's choice, and a run is stored either way.
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            fail(format!("standard output cannot be written ({error}); check the free space"), false)
        }
        _ => 0,
    }
}

fn fail(error: impl std::fmt::Display, is_bad_input: bool) -> u8 {
    commands::tell(&format!("error: {error}"));
    if is_bad_input { 2 } else { 1 }
}
