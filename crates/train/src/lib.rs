//! The `train` and `causalrep` commands: arguments and printing only.
//!
//! Results go to stdout and progress to stderr. The exit code is 2 for bad input and 1 for a failed run.

mod arguments;
mod progress;
mod tables;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use causalrep_data::{Download, cache_dir};
use causalrep_engine::{Config, Destination, Error};
use clap::Parser;

use arguments::{Causalrep, Command, DataCommand, DatasetName, Train};
use progress::{DownloadBar, StageBars};

// Tensor operations make many large temporaries, which the system allocator is slow to hand out.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs `train` on the process's arguments.
pub fn train_main() -> ExitCode {
    quieten_mesa();
    finish(train(Train::parse()))
}

/// Runs `causalrep` on the process's arguments.
pub fn causalrep_main() -> ExitCode {
    quieten_mesa();
    finish(match Causalrep::parse().command {
        Command::Train(arguments) => train(arguments),
        Command::Devices => Ok(tables::devices(&causalrep_engine::devices())),
        Command::Data(DataCommand::Fetch { dataset: DatasetName::Mnist, mirror }) => fetch_mnist(mirror),
    })
}

/// With no desktop session, Mesa's device-selection layer prints lines that start with "error:".
fn quieten_mesa() {
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: this runs first in `main`, before any other thread exists.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}

fn finish(result: Result<String, Error>) -> ExitCode {
    // A closed pipe is the reader's choice, and the run is stored either way.
    match result {
        Ok(output) => {
            let _ = writeln!(std::io::stdout(), "{output}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "error: {error}");
            ExitCode::from(if error.is_bad_input() { 2 } else { 1 })
        }
    }
}

fn train(arguments: Train) -> Result<String, Error> {
    let mut config = Config::load(&arguments.config, &arguments.set)?;
    config.seed = arguments.seed.unwrap_or(config.seed);
    config.backend = arguments.backend.unwrap_or(config.backend);
    let name = arguments.config.file_stem().unwrap_or_default().to_string_lossy();
    let numbered = || Destination::Numbered(Path::new("runs").join(format!("{name}-seed{}", config.seed)));
    let destination = arguments.out.map_or_else(numbered, Destination::Exactly);
    if cfg!(debug_assertions) {
        let _ =
            writeln!(std::io::stderr(), "note: this debug build trains very slowly; build with --release");
    }
    let bars = StageBars::default();
    Ok(tables::run(&causalrep_engine::train(&config, &destination, &|progress| bars.show(progress))?))
}

fn fetch_mnist(mirrors: Vec<String>) -> Result<String, Error> {
    let mut download = Download::mnist()?;
    if !mirrors.is_empty() {
        download.mirrors = mirrors;
    }
    let dir = cache_dir()?.join("mnist");
    let bar = DownloadBar::new();
    download.fetch(&dir, &mut |progress| bar.show(progress))?;
    Ok(format!("{}\nChecked and stored in {}", download.credit, dir.display()))
}
