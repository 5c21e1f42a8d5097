//! `[set]`, `[cases]` and `[grid]`, as changes to a config that remember their lines.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::ConfigError;
use crate::config::overrides::Override;
use crate::config::source::Source;
use crate::summary::Axis;

pub(super) const SEED_ADVICE: &str = "a sweep sets the seed; use `seeds` and `first_seed`";
/// The axis that `[cases]` makes.
const CASE: &str = "case";

pub(super) fn key_of(change: &Override) -> &str {
    change.assignment.split('=').next().unwrap_or_default().trim()
}

/// An axis, and what each of its values does to a config.
pub(super) struct Dimension {
    pub key: String,
    pub values: Vec<Setting>,
}

pub(super) struct Setting {
    label: String,
    pub overrides: Vec<Override>,
    /// A case may start from a config of its own.
    pub config: Option<PathBuf>,
}

#[derive(Default)]
pub(super) struct Written {
    pub set: Vec<Override>,
    pub dimensions: Vec<Dimension>,
}

type Node<'a> = &'a Spanned<DeValue<'a>>;

/// The entries of a table, in the order written.
fn entries(table: Option<Node<'_>>) -> Vec<(String, Node<'_>)> {
    let all = table.and_then(|table| table.get_ref().as_table()).into_iter().flatten();
    let mut entries: Vec<_> = all.map(|(key, value)| (key.get_ref().to_string(), value)).collect();
    entries.sort_by_key(|(_, value)| value.span().start);
    entries
}

/// Its values under dotted keys, so that `a.b = 1` and `"a.b" = 1` are the same.
fn leaves(table: Option<Node<'_>>) -> Vec<(String, Node<'_>)> {
    let mut found = Vec::new();
    for (key, value) in entries(table) {
        if value.get_ref().is_table() {
            found.extend(
                leaves(Some(value)).into_iter().map(|(inner, leaf)| (format!("{key}.{inner}"), leaf)),
            );
        } else {
            found.push((key, value));
        }
    }
    found.sort_by_key(|(_, value)| value.span().start);
    found
}

/// A string loses its quotes, and a list that runs over lines is put on one.
fn label(value: Node, text: &str) -> String {
    let written = || text[value.span()].split_whitespace().collect::<Vec<_>>().join(" ");
    value.get_ref().as_str().map_or_else(written, str::to_owned)
}

impl Written {
    /// `folder` holds the file.
    pub fn read(source: &Source, folder: &Path) -> Result<Self, ConfigError> {
        let document = DeTable::parse(&source.text).map_err(|error| source.error(None, error.to_string()))?;
        let section = |name: &str| document.get_ref().get(name);
        let refuse = |value: Node, problem: String| source.error(Some(value.span().start), problem);
        let breaks: Vec<usize> = source.text.match_indices('\n').map(|(offset, _)| offset).collect();
        let change = |key: &str, value: Node| Override {
            assignment: format!("{key}={}", &source.text[value.span()]),
            place: format!("{}:{}", source.name, 1 + breaks.partition_point(|&end| end < value.span().start)),
            folder: folder.to_owned(),
        };

        let mut cases = Vec::new();
        for (name, case) in entries(section("cases")) {
            if !case.get_ref().is_table() {
                return Err(refuse(
                    case,
                    format!("a case is a table of keys; write [cases.{name}] above them"),
                ));
            }
            let mut setting = Setting { label: name, overrides: Vec::new(), config: None };
            for (key, value) in leaves(Some(case)) {
                match (key.as_str(), value.get_ref().as_str()) {
                    ("config", Some(name)) => setting.config = Some(name.into()),
                    ("config", None) => return Err(refuse(value, "`config` needs a path in quotes".into())),
                    _ => setting.overrides.push(change(&key, value)),
                }
            }
            cases.push(setting);
        }
        let mut dimensions: Vec<Dimension> = Vec::new();
        dimensions.extend((!cases.is_empty()).then(|| Dimension { key: CASE.into(), values: cases }));
        for (key, list) in leaves(section("grid")) {
            if dimensions.iter().any(|known| known.key == key) {
                return Err(refuse(list, format!("`{key}` is in the grid twice; remove one")));
            }
            let dimension = Dimension::of_list(&key, list, &source.text, |value| change(&key, value));
            dimensions.push(dimension.map_err(|problem| refuse(list, problem))?);
        }
        let set = leaves(section("set")).into_iter().map(|(key, value)| change(&key, value)).collect();
        Ok(Self { set, dimensions })
    }
}

impl Dimension {
    fn of_list<'a>(
        key: &str,
        list: Node<'a>,
        text: &str,
        change: impl Fn(Node<'a>) -> Override,
    ) -> Result<Self, String> {
        let items = list.get_ref().as_array().filter(|items| !items.is_empty());
        let items =
            items.ok_or_else(|| format!("`{key}` needs a list of values to try; one value goes in [set]"))?;
        Self::new(key, items.iter().map(|value| (label(value, text), change(value))))
    }

    fn new(key: &str, values: impl Iterator<Item = (String, Override)>) -> Result<Self, String> {
        let setting = |(label, change)| Setting { label, overrides: vec![change], config: None };
        let (values, mut seen): (Vec<Setting>, _) = (values.map(setting).collect(), HashSet::new());
        if let Some(repeated) = values.iter().find(|value| !seen.insert(value.label.clone())) {
            return Err(format!("`{key}` has {} twice; remove one", repeated.label));
        }
        Ok(Self { key: key.to_owned(), values })
    }

    /// `KEY=A,B`, where the values are TOML or bare words.
    pub fn of_flag(flag: &str) -> Result<Self, ConfigError> {
        let place = format!("--grid {flag}");
        let change = |key: &str, value: &str| Override {
            assignment: format!("{key}={value}"),
            place: place.clone(),
            folder: PathBuf::new(),
        };
        let read = || {
            let (key, values) =
                flag.split_once('=').ok_or("expected KEY=VALUE,VALUE, such as data.agreement=0.8,0.9")?;
            let (key, text) = (key.trim(), format!("[{values}]"));
            match DeValue::parse(&text) {
                Ok(list) => Self::of_list(key, &list, &text, |value| change(key, &text[value.span()])),
                Err(_) => {
                    Self::new(key, values.split(',').map(|word| (word.trim().into(), change(key, word))))
                }
            }
        };
        read().map_err(|problem| ConfigError::at(&place, problem))
    }

    /// Refuses an axis that the seeds or a `--set` would undo.
    pub fn check_against(&self, flags: &[Override]) -> Result<(), ConfigError> {
        let mut own = self.values.iter().flat_map(|value| &value.overrides);
        if let Some(change) = own.find(|change| key_of(change) == "seed") {
            return Err(ConfigError::at(&change.place, SEED_ADVICE));
        }
        flags.iter().find(|flag| key_of(flag) == self.key).map_or(Ok(()), |flag| {
            let problem = format!("`{}` is in the grid; change its values with --grid", self.key);
            Err(ConfigError::at(&flag.place, problem))
        })
    }

    pub fn axis(&self) -> Axis {
        Axis { key: self.key.clone(), values: self.values.iter().map(|value| value.label.clone()).collect() }
    }
}
