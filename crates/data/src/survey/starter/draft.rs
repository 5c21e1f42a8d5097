//! Writes TOML in which the user's text stays text, in values and in comments.

use std::collections::BTreeMap;
use std::path;
use std::path::{Path, PathBuf};

use toml::Value;

use super::Starter;
use super::encoders::EncoderChoice;
use crate::error::DataError;
use crate::table::{Table, TableOptions};
use crate::wording::shown;

/// How many classes a comment lists.
const LISTED: usize = 8;
/// A path that climbs further than this from the config is written in full.
const MAX_CLIMB: usize = 2;

/// Classes are balanced if one is this many times the size of another.
const UNEVEN: f64 = 1.5;

pub(super) struct Draft {
    text: String,
    config_dir: PathBuf,
    pub encoder: EncoderChoice,
    pub options: TableOptions,
    /// How many rows each class has, if the label is a class.
    pub class_sizes: Vec<usize>,
    /// Whether their names are words, and not codes.
    pub has_worded_classes: bool,
    /// Whether a column that gives the label away stays an input.
    pub keeps_leaks: bool,
}

impl Draft {
    pub fn new(starter: &Starter) -> Self {
        Self {
            text: "[data]\n".to_owned(),
            config_dir: resolved(starter.config_dir),
            encoder: starter.encoder.clone(),
            options: starter.table.clone(),
            class_sizes: Vec::new(),
            has_worded_classes: false,
            keeps_leaks: false,
        }
    }

    /// Writes what the user has said of a table, and what had to be chosen to open `table`.
    pub fn set_dialect(&mut self, table: &Table) {
        let TableOptions {
            separator,
            header,
            names,
            encoding,
            decimal,
            sheet,
            missing,
            day_first,
            label_sets,
            ..
        } = self.options.clone();
        let stated = [
            ("sheet", sheet.or(table.sheet().map(String::from)).map(Value::from)),
            ("separator", separator.map(|mark| mark.to_string().into())),
            ("header", header.map(Value::from)),
            ("names", names.map(Value::from)),
            ("encoding", encoding.map(Value::from)),
            ("decimal", decimal.map(|mark| mark.to_string().into())),
            ("missing", missing.map(Value::from)),
            ("day_first", day_first.map(Value::from)),
            ("label_sets", label_sets.map(Value::from)),
        ];
        for (key, value) in stated {
            value.into_iter().for_each(|value| self.line(&format!("{key} = {value}")));
        }
        if let Some(name) = self.options.charset.name() {
            self.comment(&format!("It is read as {name}. If that is wrong, set `encoding`."));
        }
    }

    pub fn line(&mut self, line: &str) {
        self.text.extend([line, "\n"]);
    }

    /// Also comments out a setting, whose quoted value may span lines.
    pub fn comment(&mut self, comment: &str) {
        comment.split('\n').for_each(|line| self.line(&format!("# {line}")));
    }

    pub fn set(&mut self, key: &str, value: &str) {
        self.line(&format!("{key} = {}", quoted(value)));
    }

    pub fn set_path(&mut self, key: &str, path: &Path) -> Result<(), DataError> {
        self.set(key, &self.spelled(path)?);
        Ok(())
    }

    /// A path as the config gives it: relative to the config if the two are close.
    pub fn spelled(&self, path: &Path) -> Result<String, DataError> {
        // A file keeps its own name, as a link's target may have no extension.
        let full = match (path.parent(), path.file_name()) {
            (Some(parent), Some(name)) => resolved(parent).join(name),
            _ => resolved(path),
        };
        let mut shared = self.config_dir.ancestors().take(MAX_CLIMB + 1).enumerate();
        let relative = shared.find_map(|(climb, ancestor)| {
            let rest =
                full.strip_prefix(ancestor).ok().filter(|_| climb == 0 || ancestor.parent().is_some())?;
            Some(std::iter::repeat_n("..".as_ref(), climb).chain(rest).collect::<PathBuf>())
        });
        let written = relative.as_ref().unwrap_or(&full).to_str();
        let written =
            written.ok_or_else(|| DataError::file(path, "its path is not valid Unicode; rename it"))?;
        Ok(if written.is_empty() { ".".to_owned() } else { written.replace(path::MAIN_SEPARATOR, "/") })
    }

    /// Sets the evaluation data, or says how to.
    pub fn set_test(&mut self, test: Option<&Path>) -> Result<(), DataError> {
        let Some(test) = test else {
            self.comment("With no `test`, a share of the training data is set aside for evaluation.");
            return Ok(());
        };
        self.set_path("test", test)
    }

    pub fn names_encoder(&self) -> bool {
        self.text.contains("\nencoder = ")
    }

    pub fn finish(mut self) -> String {
        let sizes = || self.class_sizes.iter().map(|&size| size as f64);
        let ratio = sizes().fold(0.0, f64::max) / sizes().fold(f64::INFINITY, f64::min);
        if ratio >= UNEVEN {
            self.line("\n[objective]");
            self.comment(&format!(
                "The largest class has {ratio:.1} times the rows of the smallest. This makes each class count equally;\n\
                 without it, accuracy over all rows is higher, but a rare class is seldom predicted."
            ));
            self.set("balance", "classes");
        }
        self.text
    }
}

/// A folder's full path, without links if it exists.
pub(super) fn resolved(dir: &Path) -> PathBuf {
    let dir = if dir.as_os_str().is_empty() { Path::new(".") } else { dir };
    let existing = dir.canonicalize().or_else(|_| path::absolute(dir));
    existing.unwrap_or_else(|_| dir.to_owned())
}

pub(super) fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

/// A TOML array of names.
pub(super) fn array<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    format!("[{}]", names.into_iter().map(quoted).collect::<Vec<_>>().join(", "))
}

/// How often each of `labels` occurs.
pub(super) fn tally(labels: impl IntoIterator<Item = String>) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    labels.into_iter().for_each(|label| *counts.entry(label).or_default() += 1);
    counts
}

/// Such as `2 classes: "no", "yes"`, on one line.
pub(super) fn classes<'a>(names: impl ExactSizeIterator<Item = &'a String>) -> String {
    let count = names.len();
    let listed: Vec<_> = names.take(LISTED).map(|name| quoted(&shown(name))).collect();
    let (plural, more) = (if count == 1 { "" } else { "es" }, if count > LISTED { ", ..." } else { "" });
    format!("{count} class{plural}: {}{more}", listed.join(", "))
}
