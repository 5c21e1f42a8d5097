use std::path::PathBuf;

use causalrep_runs::config::Backend;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, Subcommand, ValueEnum};

const BACKENDS: [(&str, Backend); 4] =
    [("auto", Backend::Auto), ("cpu", Backend::Cpu), ("ndarray", Backend::Ndarray), ("gpu", Backend::Gpu)];

/// Learn features that ignore a shortcut, with no group labels
#[derive(Debug, Parser)]
#[command(name = "causalrep", version)]
pub(crate) struct Causalrep {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Train CAUSAL-REP and its baselines, and write a report
    Train(Train),
    /// List the backends and the device that each would use
    Devices,
    /// Manage datasets
    #[command(subcommand)]
    Data(DataCommand),
}

#[derive(Debug, Subcommand)]
pub(crate) enum DataCommand {
    /// Download a dataset into the cache ($CAUSALREP_CACHE, or your cache folder)
    Fetch {
        /// The dataset
        #[arg(ignore_case = true)]
        dataset: DatasetName,
        /// Use this address instead of the usual mirrors; may be repeated
        #[arg(long, value_name = "URL")]
        mirror: Vec<String>,
    },
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub(crate) enum DatasetName {
    Mnist,
}

/// Train CAUSAL-REP and its baselines, and write a report
#[derive(Debug, Parser)]
#[command(
    name = "train",
    version,
    after_help = "Examples:\n  train --config colored_mnist.toml\n  train --config colored_mnist.toml --set data.agreement=0.95 --seed 3"
)]
pub(crate) struct Train {
    /// A TOML file, or the name of a built-in config such as colored_mnist.toml
    #[arg(long, value_name = "FILE")]
    pub config: PathBuf,
    /// Where to train; auto takes a real GPU if there is one [default: the config's, else auto]
    #[arg(long, value_parser = PossibleValuesParser::new(BACKENDS.map(|(name, _)| name)).try_map(backend))]
    pub backend: Option<Backend>,
    /// Decides every random draw [default: the config's, else 0]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(..=i64::MAX as u64))]
    pub seed: Option<u64>,
    /// Override a config key with a TOML value; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// A new or empty folder for the run [default: runs/<config>-seed<N>]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
}

fn backend(name: String) -> Result<Backend, &'static str> {
    BACKENDS
        .into_iter()
        .find(|(known, _)| *known == name)
        .map(|(_, backend)| backend)
        .ok_or("unknown backend")
}
