//! Each command: from its arguments to what it prints.

use std::io::Write;
use std::path::{Path, PathBuf};

use causalrep_data::{EncoderChoice, Starter, cache_dir};
use causalrep_datasets::Download;
use causalrep_engine::{
    Backend, Compute, Config, Destination, EmbedOptions, Error, OpenOptions, Output, Predictor, Progress,
    ScoreOptions, starter_overrides,
};
use causalrep_runs::{NewFile, RunDir, StoreError};
use clap::CommandFactory;

use crate::arguments::{Apply, Causalrep, Completions, Embed, Export, Init, Model, Score, Settings, Train};
use crate::progress::{DownloadBar, stage_bars};
use crate::{own_inputs, tables};

/// All that goes to stderr passes here, so that the user's text in it cannot drive the terminal.
pub(crate) fn tell(message: &str) {
    let lines = Vec::from_iter(message.split('\n').map(tables::printable));
    let _ = writeln!(std::io::stderr(), "{}", lines.join("\n"));
}

fn tell_notes(notes: &[String]) {
    notes.iter().for_each(|note| tell(&format!("note: {}", tables::printable(note))));
}

pub(crate) fn with_flags(mut config: Config, settings: &Settings) -> Config {
    config.seed = settings.seed.unwrap_or(config.seed);
    config.backend = settings.backend.unwrap_or(config.backend);
    config
}

pub(crate) fn init(arguments: Init) -> Result<String, Error> {
    let whole = arguments.path.canonicalize().unwrap_or_else(|_| arguments.path.clone());
    let name = whole.file_prefix().unwrap_or("data".as_ref());
    let out = arguments.out.unwrap_or_else(|| PathBuf::from(name).with_added_extension("toml"));
    let folder = out.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let starter = Starter {
        config_dir: folder,
        label: arguments.label.as_deref(),
        encoder: encoder_choice(arguments.encoder),
        table: starter_overrides(&arguments.set, false)?,
    };
    let draft = if arguments.unlabelled { Starter::unlabelled_config } else { Starter::config };
    let text = draft(&starter, &arguments.path)?;
    let dir = format!("data.dir={}", serde_json::Value::from(folder.to_string_lossy()));
    let drafted = Config::parse("the new config", &text, &[dir]).map(|config| own_inputs::of_config(&config));
    own_inputs::check([&out], drafted.into_iter().flatten().chain([arguments.path]))?;
    NewFile::for_user(&out, arguments.force)?.fill(text.as_bytes())?;
    tell(&format!("Wrote {}. Check it, then run: train --config {}\n", out.display(), quoted(&out)));
    Ok(text.trim_end().into())
}

pub(crate) fn encoder_choice(named: Option<String>) -> EncoderChoice {
    match named {
        Some(name) if name.eq_ignore_ascii_case("none") => EncoderChoice::None,
        // The config may be saved elsewhere, and its paths are relative to it.
        Some(name) if Path::new(&name).is_dir() => {
            EncoderChoice::Named(std::path::absolute(&name).map_or(name, |path| path.display().to_string()))
        }
        Some(name) => EncoderChoice::Named(name),
        None if cfg!(feature = "pretrained") => EncoderChoice::Auto,
        None => EncoderChoice::None,
    }
}

/// `path` as one word of a shell command.
pub(crate) fn quoted(path: &Path) -> String {
    let text = path.to_string_lossy();
    let is_plain = text.chars().all(|letter| letter.is_alphanumeric() || "._-/".contains(letter));
    if is_plain { text.into_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

pub(crate) fn train(
    arguments: Train,
    watch: impl Fn(Progress) + Send + Sync + 'static,
) -> Result<String, Error> {
    let config = with_flags(Config::load(&arguments.config, &arguments.settings.set)?, &arguments.settings);
    let name = arguments.config.file_stem().unwrap_or_default().to_string_lossy();
    let numbered = || Destination::Numbered(Path::new("runs").join(format!("{name}-seed{}", config.seed)));
    let named = if arguments.resume { Destination::Resuming } else { Destination::Exactly };
    let destination = arguments.out.map_or_else(numbered, named);
    if cfg!(debug_assertions) {
        tell("note: this debug build trains very slowly; build with --release");
    }
    let show = stage_bars();
    let progress = move |progress: Progress| {
        watch(progress);
        show(progress);
    };
    if arguments.rows.is_some() && config.disentangles() {
        return Err(Error::Unsuitable(
            "autoencoders have no predictions or weights to list; leave out --rows".into(),
        ));
    }
    // Tried now and made later, so that an interrupted run leaves no part of it.
    arguments.rows.iter().try_for_each(|path| new_rows_file(path).map(drop))?;
    let run = causalrep_engine::train(&config, &destination, progress)?;
    if let Some(path) = &arguments.rows {
        let own = RunDir::rows_path(&run.dir);
        let rows = std::fs::read(&own).map_err(|error| StoreError::read(&own, error))?;
        new_rows_file(path)?.fill(&rows)?;
    }
    Ok(format!("{}\n\nReport: {}", tables::results(&run.metrics), run.report.display()))
}

/// `train` replaces nothing, so it has no `--force` to advise.
fn new_rows_file(path: &Path) -> Result<NewFile, StoreError> {
    NewFile::for_user(path, false).map_err(|error| match error {
        StoreError::Exists { path } => {
            StoreError::Unfit { path, problem: "already exists, and was left as it is".into() }
        }
        other => other,
    })
}

/// `predict`, `encode` or `embed --run`.
pub(crate) fn apply(
    arguments: Apply,
    write: fn(&Predictor, &Path, &Output) -> Result<usize, Error>,
) -> Result<String, Error> {
    own_inputs::check(
        &arguments.out,
        RunDir::own_paths(&arguments.run).into_iter().chain([arguments.input.clone()]),
    )?;
    let mut predictor = open(&arguments.run, arguments.model, arguments.backend)?;
    predictor.set(&arguments.set)?;
    arguments.id.iter().for_each(|column| predictor.copy_id(column));
    let written =
        write_rows(arguments.out, arguments.force, |output| write(&predictor, &arguments.input, output))?;
    tell_notes(&predictor.take_notes());
    Ok(written)
}

pub(crate) fn embed(arguments: Embed) -> Result<String, Error> {
    let Embed { data, encoder, run, out, force, set, backend, .. } = arguments;
    if let Some(run) = run {
        let model = Model { method: None, encoder };
        return apply(
            Apply { run, input: data, out, force, id: None, model, set, backend },
            Predictor::embed,
        );
    }
    own_inputs::check(&out, [data.clone()])?;
    let mut options = EmbedOptions::default();
    options.column = arguments.column;
    options.resolution = arguments.resolution;
    options.prefix = arguments.prefix;
    options.precision = arguments.precision;
    options.set = set;
    let (compute, encoder) = (Compute::for_encoder(backend, options.precision)?, encoder.unwrap_or_default());
    let written = write_rows(out, force, |output| {
        causalrep_engine::embed(&data, &encoder, &options, &compute, output, stage_bars())
    })?;
    tell_notes(&options.take_notes());
    Ok(written)
}

fn open(run: &Path, Model { method, encoder }: Model, backend: Backend) -> Result<Predictor, Error> {
    let mut options = OpenOptions::default();
    options.method = method;
    options.encoder = encoder;
    Predictor::open_with(run, &options, &Compute::for_run(backend, run)?, stage_bars())
}

pub(crate) fn devices(check: Option<Backend>) -> Result<String, Error> {
    let Some(backend) = check else {
        return Ok(tables::devices(&causalrep_engine::devices(), &causalrep_engine::adapter_names()));
    };
    let checks = causalrep_engine::check_device(&Compute::open(backend)?)?;
    let table = tables::device_checks(&checks);
    match checks.iter().all(|check| check.passes()) {
        true => Ok(table),
        false => Err(Error::System(format!(
            "`{backend}` computes wrongly here; use `--backend cpu`, or update the driver\n{table}"
        ))),
    }
}

/// `write` gives the number of rows.
fn write_rows(
    out: Option<PathBuf>,
    force: bool,
    write: impl FnOnce(&Output) -> Result<usize, Error>,
) -> Result<String, Error> {
    let Some(out) = out else { return write(&Output::Stdout).map(|_| String::new()) };
    let rows = write(&output(&out, force))?;
    Ok(format!("Wrote {rows} row{} to {}", if rows == 1 { "" } else { "s" }, out.display()))
}

pub(crate) fn output(path: &Path, force: bool) -> Output {
    if force { Output::Replacing(path.into()) } else { Output::New(path.into()) }
}

pub(crate) fn export(arguments: Export) -> Result<String, Error> {
    own_inputs::check([&arguments.onnx], RunDir::own_paths(&arguments.run))?;
    let predictor = open(&arguments.run, arguments.model, Backend::Cpu)?;
    let export =
        if arguments.with_encoder { Predictor::export_onnx_with_encoder } else { Predictor::export_onnx };
    let signature = export(&predictor, &output(&arguments.onnx, arguments.force))?;
    Ok(format!("Wrote {}\n  {}", arguments.onnx.display(), signature.join("\n  ")))
}

pub(crate) fn completions(Completions { shell, train }: Completions) -> String {
    let (mut command, mut script) =
        (if train { crate::arguments::TrainAlone::command() } else { Causalrep::command() }, Vec::new());
    let name = command.get_name().to_owned();
    clap_complete::generate(shell, &mut command, name, &mut script);
    String::from_utf8_lossy(&script).trim_end().into()
}

pub(crate) fn write_page(page: Option<(NewFile, PathBuf)>, html: &str) -> Result<(), Error> {
    if let Some((page, path)) = page {
        page.fill(html.as_bytes())?;
        tell(&format!("Report: {}", path.display()));
    }
    Ok(())
}

pub(crate) fn score(arguments: Score) -> Result<String, Error> {
    own_inputs::check(&arguments.html, arguments.factors.iter().chain([&arguments.codes]).cloned())?;
    let page = arguments.html.as_deref().map(|path| NewFile::for_user(path, arguments.force)).transpose()?;
    let mut options = ScoreOptions::default();
    options.seed = arguments.seed;
    options.budget = arguments.budget.unwrap_or(options.budget);
    options.min_spread = arguments.min_spread;
    options.entry = arguments.entry;
    options.ignore = arguments.ignore;
    options.set = arguments.set;
    options.factors_entry = arguments.factors_entry;
    options.factor_columns = arguments.factor_columns;
    options.categorical = arguments.categorical;
    let report = causalrep_engine::score(&arguments.codes, arguments.factors.as_deref(), &options)?;
    write_page(page.zip(arguments.html), &report.html)?;
    Ok(if arguments.json { report.scores.to_json() } else { tables::score(&report.scores) })
}

pub(crate) fn fetch(dataset: &str, mirrors: Vec<String>) -> Result<String, Error> {
    let mut download = Download::named(dataset)?;
    if !mirrors.is_empty() {
        download.mirrors = mirrors;
    }
    let dir = cache_dir()?.join(&download.folder);
    let bar = DownloadBar::new();
    download.fetch(&dir, &mut |progress| bar.show(progress))?;
    Ok(format!("{}\nChecked and stored in {}", download.credit, dir.display()))
}
