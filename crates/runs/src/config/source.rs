//! The text of a config: a file in any common encoding, or a built-in one.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use causalrep_configs::{RUNS, SWEEPS};
use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue, Deserializer};

use super::{closest, suggest};
use crate::ConfigError;

const MAX_BYTES: u64 = 1 << 20;
const MAX_EXCERPT: usize = 120;

pub(super) struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    pub fn open(path: &Path) -> Result<Self, ConfigError> {
        let name = path.display().to_string();
        let mut bytes = Vec::new();
        match File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes)) {
            Ok(size) if size as u64 > MAX_BYTES => {
                Err(ConfigError::at(name, "is over 1 MiB, so it is not a config"))
            }
            Ok(_) => match causalrep_data::text::decoded(&bytes) {
                Ok(text) => Ok(Self { name, text: text.replace("\r\n", "\n").replace('\r', "\n") }),
                Err(problem) => Err(ConfigError::at(name, problem)),
            },
            Err(error) if error.kind() == io::ErrorKind::NotFound => Self::built_in(name),
            Err(error) => {
                Err(ConfigError::at(name, format!("cannot be read ({error}); give the path of a TOML file")))
            }
        }
    }

    /// `name` may lack its `.toml`, and may start with `configs/`, the folder that these come from.
    pub fn built_in(name: String) -> Result<Self, ConfigError> {
        let path = Path::new(&name);
        let wanted = ["configs", "./configs"].iter().find_map(|folder| path.strip_prefix(folder).ok());
        let wanted = wanted.unwrap_or(path);
        let matches = |known: &str| wanted == known || wanted == Path::new(known).with_extension("");
        if let Some((known, text)) = RUNS.iter().chain(&SWEEPS).find(|(known, _)| matches(known)) {
            return Ok(Self { name: format!("{known} (built in)"), text: (*text).to_owned() });
        }
        let names = RUNS.map(|(known, _)| known);
        let hint =
            closest(&name, names).map(|known| format!("; did you mean {known}?")).unwrap_or(".".into());
        Err(ConfigError::at(
            name,
            format!("no such file{hint} The built-in configs are: {}", names.join(", ")),
        ))
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, ConfigError> {
        self.parse_without(&[])
    }

    /// As if it had none of the dotted `keys`.
    pub fn parse_without<T: DeserializeOwned>(&self, keys: &[&str]) -> Result<T, ConfigError> {
        let parsed = DeTable::parse(&self.text).and_then(|mut document| {
            for key in keys {
                let top = document.get_mut();
                match key.split_once('.') {
                    Some((section, key)) => match top.get_mut(section).map(|keys| keys.get_mut()) {
                        Some(DeValue::Table(keys)) => keys.remove(key),
                        _ => None,
                    },
                    None => top.remove(*key),
                };
            }
            T::deserialize(Deserializer::from(document))
        });
        parsed.map_err(|error| {
            self.error(error.span().map(|span| span.start), suggest::explain(error.message()))
        })
    }

    /// Where the value of the dotted `key` starts, if the file has it.
    pub fn offset_of(&self, key: &str) -> Option<usize> {
        let document = DeTable::parse(&self.text).ok()?;
        let mut parts = key.split('.');
        let first = document.get_ref().get(parts.next()?)?;
        Some(parts.try_fold(first, |value, part| value.get_ref().get(part))?.span().start)
    }

    pub fn error(&self, offset: Option<usize>, mut problem: String) -> ConfigError {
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
