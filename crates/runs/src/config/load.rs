//! Reads a config, applies `--set`, and traces a mistake back to where it was written.

use std::path::Path;

use toml::{Table, Value};

use super::check::Invalid;
use super::keys::{self, NETWORK_KEYS};
use super::overrides::{Override, assign, overriding, sets};
use super::paths::folder_of;
use super::source::Source;
use super::{Config, RecipeKind, Vae, suggest};
use crate::migrate::config as migrate;
use crate::{ConfigError, RunDir};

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
