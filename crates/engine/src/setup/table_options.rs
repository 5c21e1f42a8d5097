//! What the user has said of how a table is written.

use causalrep_data::table::TableOptions;
use causalrep_runs::Config;
use causalrep_runs::config::Data;

use crate::error::Error;

/// The keys of `[data]` that say how a table is written.
const DIALECT: [&str; 8] =
    ["separator", "header", "names", "encoding", "decimal", "day_first", "sheet", "missing"];

/// How to read new rows, from the `--set` of a command that takes no config.
pub(crate) fn table_overrides(overrides: &[String]) -> Result<TableOptions, Error> {
    reading(overrides, &["white"])
}

/// The same for data that a config is to be drafted for. Keys on other matters are passed over if it `has_others`.
pub fn starter_overrides(overrides: &[String], has_others: bool) -> Result<TableOptions, Error> {
    const MORE: [&str; 2] = ["label_sets", "class_level"];
    let own = overrides
        .iter()
        .filter(|assignment| !has_others || sets_one_of(assignment, &[&DIALECT[..], &MORE].concat()));
    reading(&Vec::from_iter(own.cloned()), &MORE)
}

fn sets_one_of(assignment: &str, keys: &[&str]) -> bool {
    let key = assignment.split('=').next().unwrap_or_default().trim();
    key.strip_prefix("data.").is_some_and(|key| keys.contains(&key))
}

/// From `overrides` of the dialect, or of `more` keys.
fn reading(overrides: &[String], more: &[&str]) -> Result<TableOptions, Error> {
    let keys = [&DIALECT[..], more].concat();
    if let Some(other) = overrides.iter().find(|assignment| !sets_one_of(assignment, &keys)) {
        return Err(Error::Unsuitable(format!(
            "--set {other}: this command takes only data.{}",
            keys.join(", data.")
        )));
    }
    // No one kind takes them all.
    let (white, others): (Vec<_>, Vec<_>) =
        overrides.iter().cloned().partition(|own| sets_one_of(own, &["white"]));
    let data = |kind: &str, settings: &[String]| {
        Config::parse("--set", &format!("[data]\nkind = '{kind}'\ntrain = '.'"), settings)
            .map(|config| config.data)
    };
    Ok(TableOptions { white: data("array", &white)?.white, ..table_options(&data("images", &others)?) })
}

/// The config that `settings` alone describe, for rows that no config file names. Errors call it `name`.
pub(crate) fn config_of_settings(name: &str, settings: &[String]) -> Result<Config, Error> {
    Ok(Config::parse(name, "[data]\nkind = 'table'\ntrain = '.'", settings)?)
}

pub(crate) fn table_options(data: &Data) -> TableOptions {
    let Data {
        separator, header, decimal, day_first, merge_spellings, label_sets, class_level, white, ..
    } = *data;
    TableOptions {
        separator,
        header,
        names: data.names.clone(),
        encoding: data.encoding.clone(),
        decimal,
        day_first,
        merge_spellings,
        label_sets,
        class_level,
        white,
        columns: data.columns.iter().map(|(name, entry)| (name.clone(), entry.schema())).collect(),
        sheet: data.sheet.clone(),
        missing: data.missing.as_ref().map(|markers| markers.to_vec()),
        ..TableOptions::default()
    }
}
