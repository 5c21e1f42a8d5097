//! Dotted keys in a config's table.

use toml::{Table, Value};

/// The keys that size a network or shape its loss. A config that sets any of them asks for that network, whatever their
/// values, unless `training.cross_validate` says otherwise.
pub(crate) const NETWORK_KEYS: [&str; 9] = [
    "representation.hidden",
    "representation.features",
    "objective.form",
    "objective.weighted",
    "objective.ridge",
    "objective.positivity",
    "objective.l2",
    "readout.kind",
    "readout.ridge",
];

pub(crate) fn get<'a>(table: &'a Table, key: &str) -> Option<&'a Value> {
    match key.split_once('.') {
        Some((section, key)) => table.get(section)?.get(key),
        None => table.get(key),
    }
}

pub(crate) fn remove(table: &mut Table, key: &str) -> Option<Value> {
    match key.split_once('.') {
        Some((section, key)) => table.get_mut(section)?.as_table_mut()?.remove(key),
        None => table.remove(key),
    }
}

/// `key` is in a section.
pub(crate) fn insert(table: &mut Table, key: &str, value: Value) {
    if let Some((section, key)) = key.split_once('.')
        && let Value::Table(keys) = table.entry(section).or_insert_with(|| Table::new().into())
    {
        keys.insert(key.into(), value);
    }
}
