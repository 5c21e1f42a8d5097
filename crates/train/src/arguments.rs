//! The commands and their options. Doc comments here are the text of `--help`.

use std::path::PathBuf;
use std::time::Duration;

use causalrep_engine::AuditOptions;
use causalrep_runs::config::{Backend, Method, Precision};
use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::values::{backends, method, precisions, seconds, share};

const TRAIN_EXAMPLES: &str = "Examples:\n  train --config colored_mnist.toml\n  train --config colored_mnist.toml --set data.agreement=0.95 --seed 3";
const DATASETS: [&str; 7] =
    ["mnist", "dsprites", "cars3d", "mpi3d", "mpi3d-realistic", "mpi3d-real", "smallnorb"];
const FETCH_EXAMPLES: &str = "Examples:\n  causalrep data fetch mnist";

/// Learn features that ignore a shortcut, with no group labels
#[derive(Debug, Parser)]
#[command(
    name = "causalrep",
    version,
    after_help = "Examples:\n  causalrep train --config colored_mnist.toml\n  \
    causalrep init reviews.csv && causalrep train --config reviews.toml --out run\n  \
    causalrep predict run --input new.csv --out predictions.csv"
)]
pub(crate) struct Causalrep {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub gpu: Gpu,
}

#[derive(Debug, Args)]
pub(crate) struct Gpu {
    /// The GPU to use: its number in `causalrep devices`, part of its name, or `hardware` for any real one
    #[arg(long, global = true, value_name = "WHICH")]
    pub adapter: Option<String>,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Look at your data and write a config for it
    Init(Init),
    /// Train CAUSAL-REP or an autoencoder beside its baselines, and write a report
    Train(Train),
    /// Train over a grid of settings and seeds, here or on Slurm, and sum up the results
    Sweep(Sweep),
    /// Run the paper's tables and figures, and write one page that sets ours beside them
    Reproduce(Reproduce),
    /// Write a model's prediction for each row of a file
    #[command(after_help = "Examples:\n  causalrep predict run --input new.csv --out predictions.csv\n  \
        causalrep predict run --input photos/")]
    Predict(Apply),
    /// Write a model's features for each row of a file
    #[command(after_help = "Examples:\n  causalrep encode run --input new.csv --out z.npy")]
    Encode(Apply),
    /// Write a pretrained encoder's embedding of each image or text
    Embed(Embed),
    /// Write a model as ONNX, with its numeric preprocessing
    Export(Export),
    /// Test whether a model relies on a shortcut, score a representation's features, or list the candidates
    Audit(Box<Audit>),
    /// Measure how disentangled a code is, with or without the true factors
    Score(Score),
    /// List the backends and the device that each would use
    #[command(after_help = "Examples:\n  causalrep devices\n  causalrep devices --check gpu --adapter 1")]
    Devices {
        /// Compare this backend's losses and gradients with the CPU's
        #[arg(long, value_name = "BACKEND", value_parser = backends())]
        check: Option<Backend>,
        /// Measure the most GFLOP/s that the processor's threads can do together
        #[arg(long, conflicts_with = "check")]
        peak: bool,
    },
    /// Manage datasets
    #[command(subcommand, after_help = FETCH_EXAMPLES)]
    Data(DataCommand),
    /// Print a script that completes commands and flags in your shell
    Completions(Completions),
    /// Print a JSON Schema of configs, for your editor
    #[command(after_help = "Examples:\n  causalrep schema > causalrep.schema.json\n\n\
        Then start a config with the line: #:schema ./causalrep.schema.json")]
    Schema,
}

#[derive(Debug, Subcommand)]
pub(crate) enum DataCommand {
    /// Download a dataset into the cache ($CAUSALREP_CACHE, or your cache folder)
    #[command(after_help = FETCH_EXAMPLES)]
    Fetch {
        /// The dataset
        #[arg(ignore_case = true, value_parser = DATASETS)]
        dataset: String,
        /// Use this address instead of the usual mirrors; may be repeated
        #[arg(long, value_name = "URL")]
        mirror: Vec<String>,
    },
}

/// Train CAUSAL-REP or an autoencoder beside its baselines, and write a report
#[derive(Debug, Parser)]
#[command(name = "train", version, after_help = TRAIN_EXAMPLES)]
pub(crate) struct TrainAlone {
    #[command(flatten)]
    pub train: Train,
    #[command(flatten)]
    pub gpu: Gpu,
}

#[derive(Debug, Args)]
#[command(
    after_help = TRAIN_EXAMPLES
)]
pub(crate) struct Train {
    /// A TOML file, or the name of a built-in config such as colored_mnist.toml
    #[arg(long, value_name = "FILE")]
    pub config: PathBuf,
    #[command(flatten)]
    pub settings: Settings,
    /// A new or empty folder for the run [default: runs/<config>-seed<N>]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Go on with the run in --out from its checkpoints, or start it if nothing was saved
    #[arg(long, requires = "out")]
    pub resume: bool,
    /// Also copy the run's rows.csv to this new file: each row's split, prediction, values of the candidates and weight
    #[arg(long, value_name = "FILE")]
    pub rows: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub(crate) struct Settings {
    /// Where to compute; auto takes a real GPU for large work [default: the config's, else auto]
    #[arg(long, value_parser = backends())]
    pub backend: Option<Backend>,
    /// Decides every random draw [default: the config's, else 0]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(..=i64::MAX as u64))]
    pub seed: Option<u64>,
    /// Override a config key with a TOML value; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
}

#[derive(Debug, Args)]
#[command(
    after_help = "Examples:\n  causalrep sweep colored_mnist.toml --grid data.agreement=0.7,0.9 --seeds 5\n  \
    causalrep sweep my_sweep.toml --launcher slurm\n  causalrep sweep my_sweep.toml --retry"
)]
pub(crate) struct Sweep {
    /// A sweep's TOML file, or a config as for train
    pub file: PathBuf,
    /// Try each of these values of a config key; may be repeated
    #[arg(long, value_name = "KEY=A,B")]
    pub grid: Vec<String>,
    /// The sweep's folder; runs that are finished there are not made again [default: sweeps/<file>]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub runs: Runs,
}

#[derive(Debug, Args)]
#[command(after_help = "Examples:\n  causalrep reproduce\n  causalrep reproduce fig6 --full\n  \
    causalrep reproduce celeba --data ~/datasets")]
pub(crate) struct Reproduce {
    /// Studies, by name or by a number in the paper such as fig6 or table3 [default: all]
    #[arg(value_name = "NAME")]
    pub names: Vec<String>,
    /// List the studies, and run none
    #[arg(long, exclusive = true)]
    pub list: bool,
    /// Run every seed, setting and step, which takes hours [default: a quick size]
    #[arg(long)]
    pub full: bool,
    /// A folder that holds CelebA or review corpora; may be repeated [default: the cache]
    #[arg(long, value_name = "DIR")]
    pub data: Vec<PathBuf>,
    /// The folder; runs that are finished there are not made again [default: reproduction]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub runs: Runs,
}

#[derive(Debug, Args)]
pub(crate) struct Runs {
    /// How many seeds [default: the sweep's own, else 3]
    #[arg(long, value_name = "N")]
    pub seeds: Option<u64>,
    /// Override a config key in every run; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// Where to compute [default: the config's, else auto]
    #[arg(long, value_parser = backends())]
    pub backend: Option<Backend>,
    /// Where the runs are made
    #[arg(long, value_enum, default_value_t = Launcher::Local)]
    pub launcher: Launcher,
    /// Local runs at a time [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub jobs: Option<u16>,
    /// Make the runs that failed again
    #[arg(long)]
    pub retry: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Launcher {
    /// On this machine's cores
    Local,
    /// As a job array, with the resources of [slurm] in the file
    Slurm,
}

#[derive(Debug, Args)]
#[command(
    after_help = "Examples:\n  causalrep init reviews.csv\n  causalrep init patients.csv --label outcome\n  \
    causalrep init photos/ --unlabelled"
)]
pub(crate) struct Init {
    /// A table, an array file, or a folder of images or texts
    pub path: PathBuf,
    /// The column to predict [default: a guess]
    #[arg(long, value_name = "NAME")]
    pub label: Option<String>,
    /// The data has no label: write a config for autoencoders
    #[arg(long, conflicts_with = "label")]
    pub unlabelled: bool,
    /// A pretrained encoder for images or texts, or none [default: DINOv2 for photographs]
    #[arg(long, value_name = "NAME", conflicts_with = "unlabelled")]
    pub encoder: Option<String>,
    /// Say how the data is written, such as data.sheet=Visits or data.day_first=true; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// The config to write [default: the data's name, with .toml]
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long)]
    pub force: bool,
}

#[derive(Debug, Args)]
#[command(after_help = "Examples:\n  causalrep export run --onnx model.onnx")]
pub(crate) struct Export {
    /// The folder of a finished run
    pub run: PathBuf,
    /// The file to write
    #[arg(long, value_name = "FILE")]
    pub onnx: PathBuf,
    /// Include the pretrained encoder, so that the graph takes pictures of any size, or token ids
    #[arg(long)]
    pub with_encoder: bool,
    #[command(flatten)]
    pub model: Model,
    /// Replace that file if it exists
    #[arg(long)]
    pub force: bool,
}

#[derive(Debug, Args)]
#[command(after_help = "Examples:\n  source <(causalrep completions bash)\n  \
    causalrep completions fish --train > ~/.config/fish/completions/train.fish")]
pub(crate) struct Completions {
    /// The shell
    #[arg(ignore_case = true)]
    pub shell: clap_complete::Shell,
    /// For the train command, in place of causalrep
    #[arg(long)]
    pub train: bool,
}

#[derive(Debug, Args)]
pub(crate) struct Model {
    /// erm for the run's plain model, which adjusts for nothing [default: the one that the verdict is about]
    #[arg(long, value_name = "NAME", value_parser = method)]
    pub method: Option<Method>,
    /// The run's pretrained encoder, if its folder has moved
    #[arg(long, value_name = "DIR")]
    pub encoder: Option<String>,
}

#[derive(Debug, Args)]
pub(crate) struct Apply {
    /// The folder of a finished run
    pub run: PathBuf,
    /// New rows, in any form that training reads; labels are not needed
    #[arg(long, value_name = "PATH")]
    pub input: PathBuf,
    /// A .csv or .tsv file, or for encode a .npy file [default: CSV on standard output]
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long)]
    pub force: bool,
    /// A column of the input to copy to the start of each row of results
    #[arg(long, value_name = "COLUMN")]
    pub id: Option<String>,
    #[command(flatten)]
    pub model: Model,
    /// Say how to read the input, such as data.decimal=, or data.encoding=shift_jis; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// Where to compute
    #[arg(long, value_parser = backends(), default_value = "auto")]
    pub backend: Backend,
}

#[derive(Debug, Args)]
#[command(
    after_help = "Examples:\n  causalrep embed photos/ --encoder facebook/dinov2-small --out photos.csv\n  \
    causalrep embed reviews.csv --encoder intfloat/e5-small-v2 --prefix 'query: ' --out reviews.npy\n  \
    causalrep embed new/ --run runs/first --out new.npy"
)]
pub(crate) struct Embed {
    /// Images, a table of texts or image paths, or a .txt file with a text on each line
    pub data: PathBuf,
    /// A Hugging Face id, perhaps with @revision, or a folder; with --run, where its encoder has moved to
    #[arg(long, value_name = "NAME", required_unless_present = "run")]
    pub encoder: Option<String>,
    /// Prepare and embed the rows exactly as this run does, which is what its ONNX file takes
    #[arg(long, value_name = "DIR", conflicts_with_all = ["column", "resolution", "prefix", "precision"])]
    pub run: Option<PathBuf>,
    /// A .npy, .csv or .tsv file [default: CSV on standard output]
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long)]
    pub force: bool,
    /// The column of texts or image paths [default: the evident one]
    #[arg(long, value_name = "NAME")]
    pub column: Option<String>,
    /// The side in pixels that an image encoder sees [default: its own]
    #[arg(long, value_name = "N")]
    pub resolution: Option<usize>,
    /// Put this before each text [default: the encoder's default prompt]
    #[arg(long, value_name = "TEXT")]
    pub prefix: Option<String>,
    /// What the encoder computes in [default: auto]
    #[arg(long, value_parser = precisions())]
    pub precision: Option<Precision>,
    /// Say how to read a table, such as data.encoding=shift_jis; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// Where to compute
    #[arg(long, value_parser = backends(), default_value = "auto")]
    pub backend: Backend,
}

#[derive(Debug, Args)]
#[command(after_help = "Examples:\n  causalrep audit reviews.csv --html shortcuts.html\n  \
    causalrep audit patients.csv --predictions mine.csv --groups site --rows rows.csv\n  \
    causalrep audit patients.csv --model 'python predict.py' --groups site --fail-on relies,untested\n  \
    causalrep audit patients.csv --label outcome --columns smoker,age\n  causalrep audit --run runs/first")]
pub(crate) struct Audit {
    /// Labelled data, or a config [default: the config of the run]
    #[arg(required_unless_present_any = ["run", "config", "model"])]
    pub data: Option<PathBuf>,
    /// The config, as for train
    #[arg(long, value_name = "FILE", conflicts_with = "data")]
    pub config: Option<PathBuf>,
    /// The column to predict [default: the config's, or a guess]
    #[arg(long, value_name = "NAME")]
    pub label: Option<String>,
    /// Audit a model by editing its inputs: a run's folder, or a command that reads rows and prints their predictions
    #[arg(long, value_name = "RUN_OR_COMMAND", groups = ["audited", "judged"])]
    pub model: Option<String>,
    /// Audit a model by its predictions alone: a table or an array, with a class, a number or probabilities for each row
    #[arg(long, value_name = "FILE", groups = ["audited", "judged"])]
    pub predictions: Option<PathBuf>,
    /// The column of the patient, speaker or author, or "none", as data.subject [default: an id that recurs]
    #[arg(long, value_name = "NAME")]
    pub subject: Option<String>,
    /// Audit the features of this run
    #[arg(long, value_name = "DIR", group = "audited")]
    pub run: Option<PathBuf>,
    /// Audit this table or array, which has a row for each row of the data
    #[arg(long, value_name = "FILE", group = "audited")]
    pub embeddings: Option<PathBuf>,
    /// Audit these columns or words
    #[arg(long, value_name = "A,B", value_delimiter = ',', group = "audited")]
    pub columns: Option<Vec<String>>,
    /// Print JSON in place of the table
    #[arg(long)]
    pub json: bool,
    /// Also write a page, which shows what each candidate shortcut looks like
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Also write each row's label, prediction, slice, values of the candidates and weight, as CSV
    #[arg(long, value_name = "FILE")]
    pub rows: Option<PathBuf>,
    /// Replace those files if they exist
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub settings: Settings,
    #[command(flatten)]
    pub judging: Judging,
}

#[derive(Debug, Args)]
#[group(requires = "judged")]
#[command(next_help_heading = "For a model")]
pub(crate) struct Judging {
    /// Columns that the model should not follow, as data.groups
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub groups: Vec<String>,
    /// The column of the predicted class or number [default: one with a usual name]
    #[arg(long, value_name = "NAME")]
    pub prediction_column: Option<String>,
    /// The column of a lone probability, or "none" to read no probabilities
    #[arg(long, value_name = "NAME")]
    pub probability_column: Option<String>,
    /// Predict a class from this probability of it upwards [default: the file's predictions, or 0.5]
    #[arg(long, value_name = "P", value_parser = share)]
    pub threshold: Option<f64>,
    /// The most edited rows to ask --model about
    #[arg(long, value_name = "ROWS", default_value_t = AuditOptions::BUDGET)]
    pub budget: usize,
    /// erm for the plain model of the run in --model
    #[arg(long, value_name = "NAME", value_parser = method, requires = "model")]
    pub method: Option<Method>,
    /// An earlier version's predictions, to compare on the same groups and slices
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Exit with 3 on any of these statuses, or on a regression from --baseline
    #[arg(long, value_name = "STATUS", value_delimiter = ',', ignore_case = true)]
    pub fail_on: Vec<Failure>,
    /// The least gap, share of changed predictions or fall from --baseline that counts [default: 0.05]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    pub tolerance: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Failure {
    Relies,
    Differs,
    Untested,
    NoneFound,
    Regression,
}

#[derive(Debug, Args)]
#[command(after_help = "Examples:\n  causalrep score codes.npy\n  \
    causalrep score codes.csv --ignore id,label --html supports.html\n  \
    causalrep score saved.npz --entry mu --factors saved.npz --factors-entry labels --json")]
pub(crate) struct Score {
    /// A table or array with a row for each example and a column for each dimension
    pub codes: PathBuf,
    /// The true factors of the same rows, by their id or in their order; adds the scores against them, such as MIG and DCI
    #[arg(long, value_name = "FILE")]
    pub factors: Option<PathBuf>,
    /// Print JSON in place of the table
    #[arg(long)]
    pub json: bool,
    /// Also write a page, which shows the support of each pair of columns
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Replace that page if it exists
    #[arg(long)]
    pub force: bool,
    /// Decides every random draw
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// The time for the exact IOSS, after which it is an interval; the rest may take as long again [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true)]
    pub budget: Option<Duration>,
    /// The entry of an archive that holds the codes [default: the only one, or a usual name such as z]
    #[arg(long, value_name = "NAME", help_heading = "Reading the codes")]
    pub entry: Option<String>,
    /// Leave out these columns; an array's are called z1, z2 and so on
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Reading the codes")]
    pub ignore: Vec<String>,
    /// Drop a column whose standard deviation is under this share of the largest [default: stop at one under 0.01]
    #[arg(long, value_name = "SHARE", value_parser = share, help_heading = "Reading the codes")]
    pub min_spread: Option<f64>,
    /// Say how to read a table, such as data.decimal=, or data.header=false; may be repeated
    #[arg(long, value_name = "KEY=VALUE", help_heading = "Reading the codes")]
    pub set: Vec<String>,
    /// The entry of an archive that holds the factors [default: the only one, or a usual name such as y]
    #[arg(long, value_name = "NAME", requires = "factors", help_heading = "Reading the factors")]
    pub factors_entry: Option<String>,
    /// Use only these factors; an array's are numbered from 0
    #[arg(
        long,
        value_name = "A,B",
        value_delimiter = ',',
        requires = "factors",
        help_heading = "Reading the factors"
    )]
    pub factor_columns: Vec<String>,
    /// Factors whose numbers name categories, and have no order
    #[arg(
        long,
        value_name = "A,B",
        value_delimiter = ',',
        requires = "factors",
        help_heading = "Reading the factors"
    )]
    pub categorical: Vec<String>,
}
