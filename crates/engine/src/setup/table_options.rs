//! What the user has said of how a table is written.

use causalrep_data::table::TableOptions;
use causalrep_runs::Config;
use causalrep_runs::config::Data;

use crate::error::Error;

/// How to read a table, from the `--set` of a command that takes no config.
pub(crate) fn table_overrides(overrides: &[String]) -> Result<TableOptions, Error> {
    const KEYS: [&str; 8] = [
        "data.separator",
        "data.header",
        "data.names",
        "data.encoding",
        "data.decimal",
        "data.day_first",
        "data.sheet",
        "data.missing",
    ];
    let is_allowed = |text: &&String| KEYS.contains(&text.split('=').next().unwrap_or_default().trim());
    if let Some(other) = overrides.iter().find(|assignment| !is_allowed(assignment)) {
        return Err(Error::Unsuitable(format!("--set {other}: this command takes only {}", KEYS.join(", "))));
    }
    Ok(table_options(&config_of_settings("--set", overrides)?.data))
}

/// The config that `settings` alone describe, for rows that no config file names. Errors call it `name`.
pub(crate) fn config_of_settings(name: &str, settings: &[String]) -> Result<Config, Error> {
    Ok(Config::parse(name, "[data]\nkind = 'table'\ntrain = '.'", settings)?)
}

pub(crate) fn table_options(data: &Data) -> TableOptions {
    let Data { separator, header, decimal, day_first, merge_spellings, .. } = *data;
    TableOptions {
        separator,
        header,
        names: data.names.clone(),
        encoding: data.encoding.clone(),
        decimal,
        day_first,
        merge_spellings,
        sheet: data.sheet.clone(),
        missing: data.missing.as_ref().map(|markers| markers.to_vec()),
        ..TableOptions::default()
    }
}
