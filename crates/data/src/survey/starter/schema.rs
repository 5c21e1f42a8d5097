//! `[data.columns]`, where the user can correct what the survey found.

use super::columns::Column;
use super::draft::{Draft, quoted};
use crate::table::{ColumnSchema, Kind, part_of};

/// More would bury the rest of a config. Training surveys the others in the same way.
const MOST_WRITTEN: usize = 300;

pub(super) fn write(columns: &[&Column], draft: &mut Draft) {
    let own = Vec::from_iter(columns.iter().filter_map(|column| Some((name_of(column)?, entry(column)?))));
    let is_plain = |entry: &str| entry == "\"number\"";
    let is_wide = own.len() > MOST_WRITTEN;
    let written =
        Vec::from_iter(own.iter().filter(|(_, entry)| !is_wide || !is_plain(entry)).take(MOST_WRITTEN));
    if written.is_empty() {
        return;
    }
    draft.line("");
    draft.comment("What each input holds: number, date, duration, category, category-and-number or text.");
    if is_wide {
        draft.comment(&format!(
            "The {} columns that are not listed are surveyed when training starts.",
            own.len() - written.len()
        ));
    }
    draft.line("[data.columns]");
    for (name, entry) in written {
        let is_bare = name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        draft.line(&format!("{} = {entry}", if is_bare { name.to_string() } else { quoted(name) }));
    }
}

/// A list stands for all its parts.
fn name_of(column: &Column) -> Option<&str> {
    match part_of(&column.name).filter(|_| column.kind == Kind::Part) {
        Some((list, place)) => (place == 0).then_some(list),
        None => Some(column.name.as_str()).filter(|name| !name.is_empty() && !name.contains('\n')),
    }
}

/// A bare type if there is no more to say. A decimal point goes without saying, so that it binds no other file.
fn entry(column: &Column) -> Option<String> {
    let own = column.schema.clone()?;
    let schema = ColumnSchema { decimal: own.decimal.filter(|&mark| mark != '.'), ..own };
    if schema == ColumnSchema::from(schema.holds) {
        return toml::Value::try_from(schema.holds).ok().map(|value| value.to_string());
    }
    let mut keys = Vec::from_iter(toml::Table::try_from(schema).ok()?);
    keys.sort_by_key(|(key, _)| key != "type");
    Some(format!(
        "{{ {} }}",
        Vec::from_iter(keys.iter().map(|(key, value)| format!("{key} = {value}"))).join(", ")
    ))
}
