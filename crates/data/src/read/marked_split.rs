//! `data.split`: a column of the training file that says which rows are for testing.

use std::sync::Arc;

use super::files::Files;
use super::roles::{Needs, Roles};
use crate::error::DataError;
use crate::survey::omissions::Part;
use crate::wording::{quoted, thousands};

/// For each row, whether it is a test row or, if there are none, a validation row.
pub(crate) fn set_aside(files: &Files, needs: Needs, name: &str) -> Result<Arc<[bool]>, DataError> {
    let Roles { mut table, sheet, .. } = Roles::of_training(files, needs)?;
    let column = table.find(name, "data.split")?;
    let mut parts = Vec::new();
    while table.advance()? {
        let value = table.spelling(column);
        parts.push(Part::marked(name, &value).ok_or_else(|| {
            let problem = format!(
                "{} names no split; write train, validation or test, or remove `data.split`",
                quoted(&value)
            );
            table.error(Some(column), problem)
        })?);
    }
    let tested = if parts.contains(&Part::Test) { Part::Test } else { Part::Validation };
    if !parts.contains(&tested) || !parts.contains(&Part::Training) {
        let problem = format!(
            "column `{name}` must mark some rows as train and some as test; correct it, or remove `data.split`"
        );
        return Err(DataError::file(&sheet.path, problem));
    }
    let joined = parts.iter().filter(|&&part| part == Part::Validation && tested == Part::Test).count();
    if joined > 0 {
        let count = thousands(joined);
        files.table.notes.add(format!(
            "The {count} validation rows of `{name}` are training rows here, as training holds out its own."
        ));
    }
    Ok(parts.iter().map(|&part| part == tested).collect())
}
