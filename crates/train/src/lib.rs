//! The `train` and `causalrep` commands: arguments and printing only.
//!
//! Results go to stdout and progress to stderr. The exit code is 2 for bad input and 1 for a failed run.

mod arguments;
mod commands;
mod interrupt;
mod progress;
mod sweep;
mod tables;

use std::io::Write;
use std::process::ExitCode;

use causalrep_engine::{Error, Predictor};
use clap::Parser;

use arguments::{Causalrep, Command, DataCommand, Train};

// Tensor operations make many large temporaries, which the system allocator is slow to hand out.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs `train` on the process's arguments.
pub fn train_main() -> ExitCode {
    prepare_environment();
    interrupt::train(Train::parse())
}

/// Runs `causalrep` on the process's arguments.
pub fn causalrep_main() -> ExitCode {
    prepare_environment();
    finish(match Causalrep::parse().command {
        Command::Init(arguments) => commands::init(arguments),
        Command::Train(arguments) => return interrupt::train(arguments),
        Command::Sweep(arguments) => return sweep::sweep(arguments),
        Command::Reproduce(arguments) => return sweep::reproduce(arguments),
        Command::Predict(arguments) => commands::apply(arguments, Predictor::predict),
        Command::Encode(arguments) => commands::apply(arguments, Predictor::encode),
        Command::Audit(arguments) => commands::audit(arguments),
        Command::Score(arguments) => commands::score(arguments),
        Command::Devices => Ok(tables::devices(&causalrep_engine::devices())),
        Command::Data(DataCommand::Fetch { dataset, mirror }) => commands::fetch(&dataset, mirror),
    })
}

/// Sets the variables that libraries would otherwise miss.
fn prepare_environment() {
    let is_unset = |name| std::env::var_os(name).is_none();
    let set = |name, value: &str| {
        // SAFETY: this runs first in `main`, before any other thread exists.
        unsafe { std::env::set_var(name, value) }
    };
    // With no desktop session, Mesa's device-selection layer prints lines that start with "error:".
    if cfg!(target_os = "linux") && is_unset("XDG_RUNTIME_DIR") {
        set("NODEVICE_SELECT", "1");
    }
    // Without it, candle counts the processors again for every matrix product.
    if let Some(cores) = std::thread::available_parallelism().ok().filter(|_| is_unset("RAYON_NUM_THREADS")) {
        set("RAYON_NUM_THREADS", &cores.to_string());
    }
}

fn finish(result: Result<String, Error>) -> ExitCode {
    // A closed pipe is the reader's choice, and the run is stored either way.
    match result {
        Ok(output) if output.is_empty() => ExitCode::SUCCESS,
        Err(Error::ClosedPipe) => ExitCode::SUCCESS,
        Ok(output) => {
            let _ = writeln!(std::io::stdout(), "{output}");
            ExitCode::SUCCESS
        }
        Err(error) => fail(&error, error.is_bad_input()),
    }
}

fn fail(error: impl std::fmt::Display, is_bad_input: bool) -> ExitCode {
    commands::tell(&format!("error: {error}"));
    ExitCode::from(if is_bad_input { 2 } else { 1 })
}
