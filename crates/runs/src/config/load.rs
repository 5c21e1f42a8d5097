//! Reads a config, applies `--set`, and traces a mistake back to where it was written.

use std::path::{Path, PathBuf};

use toml::{Table, Value};

use super::check::Invalid;
use super::source::Source;
use super::{Config, DataKind, RecipeKind, Vae, suggest};
use crate::ConfigError;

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
        let (mut config, mut table): (Self, Table) = (source.parse()?, source.parse()?);
        if !table.contains_key("data") {
            let problem = "there is no [data] section; `causalrep init <your data>` writes one";
            return Err(source.error(None, problem.into()));
        }
        let states_encoders_format = table.contains_key("format") && config.data.encoder.is_some();
        for Override { assignment, place, .. } in overrides {
            let error = |problem: String| ConfigError::at(place, problem);
            assign(&mut table, assignment).map_err(error)?;
            config = table
                .clone()
                .try_into()
                .map_err(|e: toml::de::Error| error(suggest::explain(e.message())))?;
        }
        let overriding = |key: &str| overrides.iter().rfind(|change| sets(&change.assignment, key));
        let refuse = |key: &str, problem: String| match overriding(key) {
            Some(change) => ConfigError::at(&change.place, problem),
            None => source.error(source.offset_of(key), problem),
        };
        let mut written = table.get("data").and_then(Value::as_table).into_iter().flat_map(Table::keys);
        if let Some(key) = written.find(|key| !config.data.kind.takes(key)) {
            return Err(refuse(&format!("data.{key}"), config.data.kind.refusal(key)));
        }
        config.data.encoder.take_if(|name| name.eq_ignore_ascii_case("none"));
        if config.data.encoder.is_some() && !states_encoders_format && overriding("format").is_none() {
            config.format = config.format.max(Self::FORMAT);
        }
        config.check().map_err(|invalid| refuse(invalid.key, invalid.to_string()))?;
        if let Some((key, advice)) = config.foreign_keys().into_iter().find(|(key, _)| has(&table, key)) {
            let inner = table.get(key).and_then(Value::as_table).and_then(|keys| keys.keys().next());
            let key = inner.map_or(key.to_owned(), |inner| format!("{key}.{inner}"));
            return Err(refuse(&key, format!("`{key}` {advice}")));
        }
        if config.disentangles() {
            let is_annealed = config.recipe() == RecipeKind::Annealed;
            let defaults = if is_annealed { Vae::for_annealing() } else { Vae::for_disentangling() };
            config.vae = over(&defaults, table.get("vae")).unwrap_or(config.vae);
        }

        // The stored config must repeat the run from any folder.
        let Self { data, pinpointer, .. } = &mut config;
        let base = |key: &str, usual: &Path| {
            overriding(key).map_or(usual, |change| change.folder.as_path()).to_owned()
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
        Ok(config)
    }

    /// Checks every value of a config that was built or changed in code.
    pub fn validate(&self) -> Result<(), ConfigError> {
        self.check().map_err(|invalid: Invalid| ConfigError::at("config", invalid.to_string()))
    }
}

fn has(table: &Table, key: &str) -> bool {
    match key.split_once('.') {
        Some((section, key)) => table.get(section).is_some_and(|keys| keys.get(key).is_some()),
        None => table.contains_key(key),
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
