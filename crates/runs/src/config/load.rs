//! Reads a config, applies `--set`, and traces a mistake back to where it was written.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use toml::de::DeTable;
use toml::{Table, Value};

use super::check::Invalid;
use super::{Config, closest, suggest};
use crate::ConfigError;

const BUILT_IN: [(&str, &str); 2] = [
    ("colored_mnist.toml", include_str!("../../configs/colored_mnist.toml")),
    ("colored_mnist_10.toml", include_str!("../../configs/colored_mnist_10.toml")),
];
const MAX_BYTES: u64 = 1 << 20;
const MAX_EXCERPT: usize = 120;

impl Config {
    /// Reads the file `path` or, if there is none, the built-in config of that name, then applies
    /// each `KEY=VALUE` of `overrides`.
    ///
    /// `data.dir` is relative to the file, or to the working folder when an override sets it.
    pub fn load(path: &Path, overrides: &[String]) -> Result<Self, ConfigError> {
        let source = Source::open(path)?;
        let parse_error = |error: toml::de::Error| {
            source.error(error.span().map(|span| span.start), suggest::explain(error.message()))
        };
        let mut config: Self = toml::from_str(&source.text).map_err(parse_error)?;
        let mut table: Table = toml::from_str(&source.text).map_err(parse_error)?;
        if !table.contains_key("data") {
            return Err(source
                .error(None, "there is no [data] section; add one with kind = \"colored-mnist\"".into()));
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
        config.check().map_err(|invalid| match overriding(invalid.key) {
            Some(assignment) => ConfigError::at(format!("--set {assignment}"), invalid.to_string()),
            None => source.error(source.offset_of(invalid.key), invalid.to_string()),
        })?;

        // The stored config must repeat the run from any folder, whatever later defaults are.
        let base = path.parent().filter(|_| overriding("data.dir").is_none()).unwrap_or(Path::new(""));
        config.data.dir = config.data.dir.map(|dir| resolve(base, &dir));
        config.representation.hidden = Some(config.representation.hidden_widths());
        Ok(config)
    }

    /// Checks every value of a config that was built or changed in code.
    pub fn validate(&self) -> Result<(), ConfigError> {
        self.check().map_err(|invalid: Invalid| ConfigError::at("config", invalid.to_string()))
    }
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
    match key.split_once('.') {
        None => table.insert(key.to_owned(), value),
        Some((section, name)) => {
            let entry = table.entry(section).or_insert_with(|| Table::new().into());
            entry
                .as_table_mut()
                .ok_or(format!("`{section}` is a key, not a section"))?
                .insert(name.to_owned(), value)
        }
    };
    Ok(())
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
