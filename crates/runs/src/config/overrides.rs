//! Changes to a config: `--set`, and the keys of a sweep.

use std::path::PathBuf;

use toml::{Table, Value};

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

pub(super) fn overriding<'a>(overrides: &'a [Override], key: &str) -> Option<&'a Override> {
    overrides.iter().rfind(|change| sets(&change.assignment, key))
}

/// Whether `assignment` sets `key` or the table that holds it.
pub(super) fn sets(assignment: &str, key: &str) -> bool {
    let target = assignment.split('=').next().unwrap_or_default().trim();
    key.strip_prefix(target).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

pub(super) fn assign(table: &mut Table, assignment: &str) -> Result<(), String> {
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
