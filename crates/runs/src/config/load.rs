//! Reads a config, applies `--set`, and traces a mistake back to where it was written.

use std::path::{Path, PathBuf};

use toml::{Table, Value};

use super::check::Invalid;
use super::keys::{self, NETWORK_KEYS};
use super::source::Source;
use super::{Config, DataKind, RecipeKind, Vae, suggest};
use crate::migrate::config as migrate;
use crate::{ConfigError, RunDir};

/// A change to a config.
#[derive(Debug, Clone)]
pub(super) struct Override {
    /// `KEY=VALUE`.
    pub assignment: String,
    /// Where it was written, for errors.
    pub place: String,
    /// What a path in it is relative to.
    pub folder: PathBuf,
}

impl Override {
    pub fn of_flags(assignments: &[String]) -> Vec<Self> {
        let of = |text: &String| Self {
            assignment: text.clone(),
            place: format!("--set {text}"),
            folder: PathBuf::new(),
        };
        assignments.iter().map(of).collect()
    }
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}

impl Config {
    /// Reads the file `path` or, if there is none, the built-in config of that name, then applies
    /// each `KEY=VALUE` of `overrides`.
    ///
    /// Paths are relative to `data.dir` if there is one, else to the file. Those that an override sets
    /// are relative to the working folder.
    pub fn load(path: &Path, overrides: &[String]) -> Result<Self, ConfigError> {
        Self::from_source(&Source::open(path)?, folder_of(path), &Override::of_flags(overrides))
    }

    /// As [`Self::load`], for the text of a config whose paths are relative to the working folder.
    /// `name` stands for it in errors.
    pub fn parse(name: &str, text: &str, overrides: &[String]) -> Result<Self, ConfigError> {
        let source = Source { name: name.into(), text: text.into() };
        Self::from_source(&source, Path::new(""), &Override::of_flags(overrides))
    }

    pub(super) fn from_source(
        source: &Source,
        folder: &Path,
        overrides: &[Override],
    ) -> Result<Self, ConfigError> {
        let (mut config, table) = Self::with_overrides(source, overrides)?;
        let refuse = |key: &str, problem: String| match overriding(overrides, key) {
            Some(change) => ConfigError::at(&change.place, problem),
            None => source.error(source.offset_of(key), problem),
        };
        let mut written = table.get("data").and_then(Value::as_table).into_iter().flat_map(Table::keys);
        if let Some(key) = written.find(|key| !config.data.kind.takes(key)) {
            return Err(refuse(&format!("data.{key}"), config.data.kind.refusal(key)));
        }
        config.data.encoder.take_if(|name| name.eq_ignore_ascii_case("none"));
        let is_set = |key: &str| keys::get(&table, key).is_some();
        config.sets_network =
            config.training.cross_validate.is_none() && NETWORK_KEYS.into_iter().any(is_set);
        config.check().map_err(|invalid| refuse(invalid.key, invalid.to_string()))?;
        if let Some((key, advice)) = config.foreign_keys().into_iter().find(|(key, _)| is_set(key)) {
            let inner = table.get(key).and_then(Value::as_table).and_then(|keys| keys.keys().next());
            let key = inner.map_or(key.to_owned(), |inner| format!("{key}.{inner}"));
            return Err(refuse(&key, format!("`{key}` {advice}")));
        }
        if config.disentangles() {
            let is_annealed = config.recipe() == RecipeKind::Annealed;
            let defaults = if is_annealed { Vae::for_annealing() } else { Vae::for_disentangling() };
            config.vae = over(&defaults, table.get("vae")).unwrap_or(config.vae);
        }

        if !config.notes.is_empty() {
            let run = Some(folder).filter(|folder| RunDir::config_path(folder) == Path::new(&source.name));
            let note = migrate::name_candidates(&mut config, run);
            config.notes.extend(note);
        }
        config.resolve_paths(folder, overrides);
        Ok(config)
    }

    /// The config in today's format, and the keys that were set.
    fn with_overrides(source: &Source, overrides: &[Override]) -> Result<(Self, Table), ConfigError> {
        let mut table: Table = source.parse()?;
        let in_file = |key: &str, problem: String| source.error(source.offset_of(key), problem);
        let is_earlier = migrate::is_earlier(&table).map_err(|problem| in_file("format", problem))?;
        if let Some((key, problem)) = migrate::retired_key(&table).filter(|_| !is_earlier) {
            return Err(in_file(key, problem));
        }
        let mut config: Self = source.parse_without(&migrate::RETIRED_KEYS)?;
        if !table.contains_key("data") {
            let problem = "there is no [data] section; `causalrep init <your data>` writes one";
            return Err(source.error(None, problem.into()));
        }
        let typed = |table: &Table| {
            table.clone().try_into().map_err(|error: toml::de::Error| suggest::explain(error.message()))
        };
        let mut notes = Vec::new();
        if is_earlier {
            migrate::keep_estimator(&config, &mut table);
            notes = migrate::upgrade(&mut table);
            config = typed(&table).map_err(|problem| source.error(None, problem))?;
        }
        // A `format` among the overrides is that of them all, so it comes first.
        let (formats, others): (Vec<_>, Vec<_>) =
            overrides.iter().partition(|change| sets(&change.assignment, "format"));
        let mut upgraded = (table.clone(), Vec::new());
        for Override { assignment, place, .. } in formats.into_iter().chain(others) {
            let error = |problem: String| ConfigError::at(place, problem);
            assign(&mut table, assignment).map_err(error)?;
            upgraded = (table.clone(), Vec::new());
            if migrate::is_earlier(&table).map_err(error)? {
                upgraded.1 = migrate::upgrade(&mut upgraded.0);
            } else if let Some((_, problem)) = migrate::retired_key(&table) {
                return Err(error(problem));
            }
            config = typed(&upgraded.0).map_err(error)?;
        }
        config.notes = [notes, upgraded.1].concat();
        Ok((config, upgraded.0))
    }

    /// The keys of the file `path`, as they are written.
    pub(crate) fn written(path: &Path) -> Result<Table, ConfigError> {
        Source::open(path)?.parse()
    }

    /// The stored config must repeat the run from any folder.
    fn resolve_paths(&mut self, folder: &Path, overrides: &[Override]) {
        let Self { data, pinpointer, .. } = self;
        let base = |key: &str, usual: &Path| {
            overriding(overrides, key).map_or(usual, |change| change.folder.as_path()).to_owned()
        };
        let use_folder = |name: &mut String, key: &str, usual: &Path| {
            let local = resolve(&base(key, usual), name.as_ref());
            if local.is_dir() {
                *name = local.to_string_lossy().into_owned();
            }
        };
        use_folder(&mut pinpointer.namer, "pinpointer.namer", folder);
        if let Some(list) = &mut pinpointer.word_list {
            *list = resolve(&base("pinpointer.word_list", folder), list);
        }
        data.dir = data.dir.take().map(|dir| resolve(&base("data.dir", folder), &dir));
        let folder = data.dir.as_deref().unwrap_or(folder);
        let labels = data.label.take_if(|label| data.kind == DataKind::Array && is_npy(label));
        let sources = (data.train.iter_mut().map(|paths| ("data.train".to_owned(), paths)))
            .chain(data.test.iter_mut().map(|paths| ("data.test".to_owned(), paths)))
            .chain(data.eval.iter_mut().map(|(name, paths)| (format!("data.eval.{name}"), paths)));
        for (key, paths) in sources {
            paths.0.iter_mut().for_each(|path| *path = resolve(&base(&key, folder), path));
        }
        if let (Some(labels), Some(train)) = (labels, &mut data.train) {
            train.0.truncate(1);
            train.0.push(resolve(&base("data.label", folder), labels.as_ref()));
        }
        if let Some(encoder) = &mut data.encoder {
            use_folder(encoder, "data.encoder", folder);
        }
        if let Some(show) = &mut data.show {
            let file = resolve(&base("data.show", folder), show.as_ref());
            if file.is_file() {
                *show = file.to_string_lossy().into_owned();
            }
        }
    }

    /// Checks every value of a config that was built or changed in code.
    pub fn validate(&self) -> Result<(), ConfigError> {
        self.check().map_err(|invalid: Invalid| ConfigError::at("config", invalid.to_string()))
    }
}

/// `defaults` with the keys that were `written`.
fn over(defaults: &Vae, written: Option<&Value>) -> Option<Vae> {
    let mut keys = Table::try_from(defaults).ok()?;
    keys.extend(written.and_then(Value::as_table).cloned().unwrap_or_default());
    keys.try_into().ok()
}

fn resolve(base: &Path, dir: &Path) -> PathBuf {
    let joined = match (dir.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => base.join(dir),
    };
    std::path::absolute(&joined).unwrap_or(joined)
}

fn overriding<'a>(overrides: &'a [Override], key: &str) -> Option<&'a Override> {
    overrides.iter().rfind(|change| sets(&change.assignment, key))
}

/// Whether `assignment` sets `key` or the table that holds it.
fn sets(assignment: &str, key: &str) -> bool {
    let target = assignment.split('=').next().unwrap_or_default().trim();
    key.strip_prefix(target).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn assign(table: &mut Table, assignment: &str) -> Result<(), String> {
    let (key, text) = assignment.split_once('=').ok_or("expected KEY=VALUE, such as data.agreement=0.8")?;
    let (key, text) = (key.trim(), text.trim());
    // Shells eat quotes, so a bare word stands for a string.
    let value = match text.parse::<Value>() {
        Ok(value) => value,
        Err(error) if text.starts_with(['[', '{', '"']) => {
            return Err(format!("not a TOML value: {}", error.message()));
        }
        Err(_) => Value::String(text.to_owned()),
    };
    // Three parts at most, as in `data.eval.ood`.
    let mut parts: Vec<&str> = key.splitn(3, '.').collect();
    let name = parts.pop().unwrap_or_default();
    let home = parts.into_iter().try_fold(table, |table, section| {
        let entry = table.entry(section).or_insert_with(|| Table::new().into());
        entry.as_table_mut().ok_or(format!("`{section}` is a key, not a section"))
    })?;
    home.insert(name.to_owned(), value);
    Ok(())
}

fn is_npy(name: &str) -> bool {
    name.to_lowercase().trim_end_matches(".gz").ends_with(".npy")
}
