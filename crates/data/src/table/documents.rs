//! A text file with one document on each line: one column, in which quotes and separators are text.

use std::path::Path;

use super::grid::renamed;
use super::lines::Lines;
use super::options::TableOptions;
use super::row::Row;
use super::{Rows, Table, folded};
use crate::error::DataError;

struct Documents {
    lines: Lines,
    /// The next line that is not empty, if it has been read.
    line: String,
    /// The number of the line last given, which trails the reader across empty lines.
    given: u64,
}

pub(super) fn open(
    path: &Path,
    mut lines: Lines,
    options: &TableOptions,
    expected: &[String],
) -> Result<Table, DataError> {
    let first = lines.ahead(0)?.first().map(|line| line.trim().to_owned()).unwrap_or_default();
    let has_header =
        options.header.unwrap_or_else(|| expected.iter().any(|name| folded(name) == folded(&first)));
    if has_header {
        lines.next(&mut String::new())?;
    }
    let columns = match &options.names {
        Some(names) => renamed(path, names, 1)?,
        None => vec![if has_header { first } else { "column1".to_owned() }],
    };
    let documents = Documents { given: lines.number(), lines, line: String::new() };
    Ok(Table { has_header, ..Table::new(path, columns, "line", documents) })
}

impl Rows for Documents {
    fn next(&mut self, row: &mut Row) -> Result<bool, DataError> {
        // An empty line is a row only if a document follows it.
        if self.given == self.lines.number() {
            self.line.clear();
            while self.line.trim().is_empty() {
                if !self.lines.next(&mut self.line)? {
                    self.given = self.lines.number();
                    return Ok(false);
                }
            }
        }
        self.given += 1;
        row.clear();
        row.place = self.given;
        if self.given == self.lines.number() {
            row.text.push_str(&self.line);
        }
        row.end_cell();
        Ok(true)
    }
}
