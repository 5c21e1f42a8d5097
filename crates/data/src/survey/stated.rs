//! What the config states of the columns of a table, as their profiles start.

use std::collections::HashMap;

use super::profile::Profile;
use crate::error::DataError;
use crate::table::{ColumnSchema, ColumnType, Table, TableOptions};

/// A profile for each column of `table` at `places`. `listed` are columns whose type overrules `data.columns`.
pub(crate) fn profiles(
    table: &Table,
    places: impl Iterator<Item = usize>,
    options: &TableOptions,
    listed: impl IntoIterator<Item = (usize, ColumnType)>,
) -> Result<Vec<Profile>, DataError> {
    let mut stated: HashMap<usize, ColumnSchema> = HashMap::new();
    for (name, schema) in options.columns.iter() {
        stated
            .extend(table.find_each(name, "data.columns")?.into_iter().map(|place| (place, schema.clone())));
    }
    for (place, holds) in listed {
        if stated.get(&place).is_none_or(|own| own.holds != holds) {
            stated.insert(place, holds.into());
        }
    }
    Ok(places.map(|place| Profile::new(table, place, stated.remove(&place))).collect())
}
