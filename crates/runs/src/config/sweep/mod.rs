//! A sweep: one config for each combination of some keys' values. `docs/sweeps.md` is the reference.

mod axes;
mod keys;

use std::path::{Path, PathBuf};

use toml::Table;

use self::axes::{Dimension, Written};
use self::keys::SweepFile;
pub use self::keys::{Criterion, Select, Slurm};
use super::Config;
use super::overrides::Override;
use super::paths::folder_of;
use super::source::Source;
use crate::ConfigError;
use crate::migrate::config as migrate;
use crate::summary::Axis;

/// The most runs of one sweep.
const MAX_RUNS: usize = 20_000;

/// What a command line adds to a sweep.
#[derive(Debug, Clone, Default)]
pub struct Changes {
    /// `KEY=VALUE`, for every run.
    pub set: Vec<String>,
    /// `KEY=VALUE,VALUE,…`, each a new axis or new values for one.
    pub grid: Vec<String>,
    /// Seeds from 0, in place of the file's.
    pub seeds: Option<u64>,
}

/// One combination of values.
#[derive(Debug, Clone)]
pub struct Cell {
    /// The place of its value on each axis.
    pub places: Vec<usize>,
    /// Its config, but for the seed.
    pub config: Config,
}

/// A sweep whose every config has been checked.
#[derive(Debug, Clone)]
pub struct Sweep {
    /// What the page calls it.
    pub title: String,
    /// What varies, in the order written.
    pub axes: Vec<Axis>,
    /// The last axis varies fastest.
    pub cells: Vec<Cell>,
    /// Every cell is run with each.
    pub seeds: Vec<u64>,
    /// The figures to report, each `SPLIT.MEASURE`; empty for the usual ones.
    pub show: Vec<String>,
    /// The axes that are settings to choose.
    pub select: Select,
    /// What each Slurm task asks for.
    pub slurm: Slurm,
}

impl Sweep {
    /// Reads a sweep's file, or a run's config to which `changes` give the grid.
    pub fn load(path: &Path, changes: &Changes) -> Result<Self, ConfigError> {
        Self::read(Source::open(path)?, path, Some(folder_of(path)), changes)
    }

    /// One of the paper's sweeps, such as `paper/latents.toml`. No file takes its place, or its configs'.
    pub fn built_in(name: &str, changes: &Changes) -> Result<Self, ConfigError> {
        Self::read(Source::built_in(name.into())?, name.as_ref(), None, changes)
    }

    /// `folder` is where the configs that it names are looked for first.
    fn read(
        source: Source,
        path: &Path,
        folder: Option<&Path>,
        changes: &Changes,
    ) -> Result<Self, ConfigError> {
        let refuse = |key: &str, problem: String| source.error(source.offset_of(key), problem);
        let table: Table = source.parse()?;
        let is_run = table.contains_key("data");
        let earlier = if is_run { Ok(None) } else { migrate::sweep_assignment(&table) };
        let earlier = earlier.map_err(|problem| refuse("format", problem))?;
        let (file, written) = if is_run {
            (SweepFile::default(), Written::default())
        } else {
            (source.parse()?, Written::read(&source, folder_of(path))?)
        };
        file.check().map_err(|invalid| refuse(invalid.key, invalid.to_string()))?;

        let Written { mut set, mut dimensions } = written;
        set.extend(Override::of_flags(&Vec::from_iter(earlier.map(String::from))));
        for flag in &changes.grid {
            let given = Dimension::of_flag(flag)?;
            match dimensions.iter_mut().find(|known| known.key == given.key) {
                Some(known) => *known = given,
                None => dimensions.push(given),
            }
        }
        let flags = Override::of_flags(&changes.set);
        dimensions.iter().try_for_each(|dimension| dimension.check_against(&flags))?;
        if let Some(change) = set.iter().chain(&flags).find(|change| axes::key_of(change) == "seed") {
            return Err(ConfigError::at(&change.place, axes::SEED_ADVICE));
        }
        let axes: Vec<Axis> = dimensions.iter().map(Dimension::axis).collect();
        file.select.check(&axes).map_err(|problem| refuse("select.over", problem))?;

        let seed_count = changes.seeds.unwrap_or(file.seeds);
        let runs = axes.iter().fold(seed_count as usize, |runs, axis| runs.saturating_mul(axis.values.len()));
        if !(1..=MAX_RUNS).contains(&runs) {
            let problem = format!(
                "this is {runs} runs; a sweep has from 1 to {MAX_RUNS}, so change the seeds or the grid"
            );
            return Err(source.error(None, problem));
        }

        let base = if is_run { path.file_name().map(Path::new) } else { file.config.as_deref() };
        let cell = |places: Vec<usize>| {
            let chosen =
                || dimensions.iter().zip(&places).map(|(dimension, &place)| &dimension.values[place]);
            let own = chosen().find_map(|value| value.config.as_deref());
            let missing =
                "there is no `config`; name the config to vary, as in config = \"colored_mnist.toml\"";
            let (base, home) =
                open_config(folder, own.or(base).ok_or_else(|| source.error(None, missing.into()))?)?;
            let overrides: Vec<Override> = set
                .iter()
                .chain(chosen().flat_map(|value| &value.overrides))
                .chain(&flags)
                .cloned()
                .collect();
            let config = Config::from_source(&base, &home, &overrides)?;
            Ok(Cell { places, config })
        };
        let cells: Vec<Cell> =
            combinations(&axes).into_iter().map(cell).collect::<Result<_, ConfigError>>()?;
        let name = || path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self {
            title: file.title.unwrap_or_else(name),
            axes,
            cells,
            seeds: (file.first_seed..file.first_seed + seed_count).collect(),
            show: file.show.0,
            select: file.select,
            slurm: file.slurm,
        })
    }
}

/// The config `name` in `folder` or, if there is none, the built-in one; and what its paths are relative to.
fn open_config(folder: Option<&Path>, name: &Path) -> Result<(Source, PathBuf), ConfigError> {
    let built_in = Source::built_in(name.display().to_string());
    match folder.map(|folder| folder.join(name)) {
        Some(path) if path.exists() || built_in.is_err() => {
            Ok((Source::open(&path)?, folder_of(&path).to_owned()))
        }
        _ => Ok((built_in?, PathBuf::new())),
    }
}

fn combinations(axes: &[Axis]) -> Vec<Vec<usize>> {
    axes.iter().fold(vec![Vec::new()], |starts, axis| {
        let longer =
            |start: Vec<usize>| (0..axis.values.len()).map(move |place| [&start[..], &[place]].concat());
        starts.into_iter().flat_map(longer).collect()
    })
}
