//! Reads a config, applies `--set`, and traces a mistake back to where it was written.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use toml::de::DeTable;
use toml::{Table, Value};

use super::check::Invalid;
use super::{Config, DataKind, Vae, closest, suggest};
use crate::ConfigError;

macro_rules! built_in {
    ($($name:literal),* $(,)?) => { [$(($name, include_str!(concat!("../../configs/", $name)))),*] };
}

const BUILT_IN: [(&str, &str); 17] = built_in![
    "adult.toml",
    "cars3d.toml",
    "celeba.toml",
    "colored_mnist.toml",
    "colored_mnist_10.toml",
    "counterfactual_imdb.toml",
    "counterfactual_imdb_sentences.toml",
    "counterfactual_kindle.toml",
    "dsprites.toml",
    "dsprites_full.toml",
    "marked_mnist.toml",
    "mpi3d.toml",
    "reviews_amazon.toml",
    "reviews_kindle.toml",
    "reviews_tripadvisor.toml",
    "reviews_yelp.toml",
    "smallnorb.toml",
];
const MAX_BYTES: u64 = 1 << 20;
const MAX_EXCERPT: usize = 120;

impl Config {
    /// Reads the file `path` or, if there is none, the built-in config of that name, then applies
    /// each `KEY=VALUE` of `overrides`.
    ///
    /// Paths are relative to `data.dir` if there is one, else to the file. Those that an override sets
    /// are relative to the working folder.
    pub fn load(path: &Path, overrides: &[String]) -> Result<Self, ConfigError> {
        Self::from_source(&Source::open(path)?, path.parent().unwrap_or(Path::new("")), overrides)
    }

    /// As [`Self::load`], for the text of a config whose paths are relative to the working folder.
    /// `name` stands for it in errors.
    pub fn parse(name: &str, text: &str, overrides: &[String]) -> Result<Self, ConfigError> {
        Self::from_source(&Source { name: name.into(), text: text.into() }, Path::new(""), overrides)
    }

    fn from_source(source: &Source, folder: &Path, overrides: &[String]) -> Result<Self, ConfigError> {
        let parse_error = |error: toml::de::Error| {
            source.error(error.span().map(|span| span.start), suggest::explain(error.message()))
        };
        let mut config: Self = toml::from_str(&source.text).map_err(parse_error)?;
        let mut table: Table = toml::from_str(&source.text).map_err(parse_error)?;
        if !table.contains_key("data") {
            let problem = "there is no [data] section; `causalrep init <your data>` writes one";
            return Err(source.error(None, problem.into()));
        }
        for assignment in overrides {
            let error = |problem: String| ConfigError::at(format!("--set {assignment}"), problem);
            assign(&mut table, assignment).map_err(error)?;
            config = table
                .clone()
                .try_into()
                .map_err(|e: toml::de::Error| error(suggest::explain(e.message())))?;
        }
        let overriding = |key: &str| overrides.iter().rfind(|assignment| sets(assignment, key));
        let refuse = |key: &str, problem: String| match overriding(key) {
            Some(assignment) => ConfigError::at(format!("--set {assignment}"), problem),
            None => source.error(source.offset_of(key), problem),
        };
        let mut written = table.get("data").and_then(Value::as_table).into_iter().flat_map(Table::keys);
        if let Some(key) = written.find(|key| !config.data.kind.takes(key)) {
            return Err(refuse(&format!("data.{key}"), config.data.kind.refusal(key)));
        }
        config.check().map_err(|invalid| refuse(invalid.key, invalid.to_string()))?;
        if let Some(key) = config.foreign_keys().iter().find(|key| has(&table, key)) {
            let inner = table.get(*key).and_then(Value::as_table).and_then(|keys| keys.keys().next());
            let key = inner.map_or(key.to_string(), |inner| format!("{key}.{inner}"));
            let advice = if config.disentangles() {
                "is read only by \"causal-rep\"; remove it (autoencoders read [vae] and `data.factors`)"
            } else {
                "is read only by autoencoders; remove it, or set `methods = [\"support-vae\"]`"
            };
            return Err(refuse(&key, format!("`{key}` {advice}")));
        }
        if config.disentangles() {
            config.vae = over(&Vae::for_disentangling(), table.get("vae")).unwrap_or(config.vae);
        }

        // The stored config must repeat the run from any folder.
        let data = &mut config.data;
        let base =
            |key: &str, usual: &Path| if overriding(key).is_some() { PathBuf::new() } else { usual.into() };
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
            let local = resolve(&base("data.encoder", folder), encoder.as_ref());
            if local.is_dir() {
                *encoder = local.to_string_lossy().into_owned();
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

struct Source {
    name: String,
    text: String,
}

impl Source {
    fn open(path: &Path) -> Result<Self, ConfigError> {
        let name = path.display().to_string();
        let mut bytes = Vec::new();
        match File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes)) {
            Ok(size) if size as u64 > MAX_BYTES => {
                Err(ConfigError::at(name, "is over 1 MiB, so it is not a config"))
            }
            Ok(_) => Ok(Self { name, text: decode(&bytes) }),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Self::built_in(name),
            Err(error) => {
                Err(ConfigError::at(name, format!("cannot be read ({error}); give the path of a TOML file")))
            }
        }
    }

    fn built_in(name: String) -> Result<Self, ConfigError> {
        let matches = |known: &str| known == name || known.strip_suffix(".toml") == Some(&name);
        if let Some((known, text)) = BUILT_IN.iter().find(|(known, _)| matches(known)) {
            return Ok(Self { name: format!("{known} (built in)"), text: (*text).to_owned() });
        }
        let names = BUILT_IN.map(|(known, _)| known);
        let hint =
            closest(&name, names).map(|known| format!("; did you mean {known}?")).unwrap_or(".".into());
        Err(ConfigError::at(
            name,
            format!("no such file{hint} The built-in configs are: {}", names.join(", ")),
        ))
    }

    /// Where the value of the dotted `key` starts, if the file has it.
    fn offset_of(&self, key: &str) -> Option<usize> {
        let document = DeTable::parse(&self.text).ok()?;
        let mut parts = key.split('.');
        let first = document.get_ref().get(parts.next()?)?;
        Some(parts.try_fold(first, |value, part| value.get_ref().get(part))?.span().start)
    }

    fn error(&self, offset: Option<usize>, mut problem: String) -> ConfigError {
        let Some(before) = offset.and_then(|offset| self.text.get(..offset)) else {
            return ConfigError::at(&self.name, problem);
        };
        let number = before.matches('\n').count() + 1;
        let line: String =
            self.text.lines().nth(number - 1).unwrap_or_default().chars().take(MAX_EXCERPT).collect();
        if line.contains(['“', '”', '‘', '’', '\u{a0}']) {
            problem += "; retype the line with straight quotes and plain spaces";
        }
        let excerpt = format!("{number} | {}", line.replace(char::is_control, " "));
        ConfigError { place: format!("{}:{number}", self.name), problem, excerpt: Some(excerpt) }
    }
}

/// UTF-8, or the UTF-16 that Windows tools write, or else Latin-1; with any line ends.
fn decode(bytes: &[u8]) -> String {
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&rest.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        _ => str::from_utf8(bytes)
            .map_or_else(|_| bytes.iter().copied().map(char::from).collect(), str::to_owned),
    };
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}
