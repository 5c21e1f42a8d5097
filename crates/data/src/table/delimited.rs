//! A delimited file as a grid of cells.

use std::path::Path;

use super::dialect::{self, Reading, Sample};
use super::grid::{Grid, Heading, sought};
use super::lines::{Lines, MAX_TEXT_BYTES};
use super::marks::Marks;
use super::options::TableOptions;
use super::row::Row;
use super::split::{Dialect, Ending};
use super::{Rows, SAMPLE_BYTES, Table};
use crate::error::DataError;

/// How much is searched for more rows after a row of totals.
const TAIL_BYTES: usize = 4 << 10;

struct Delimited {
    lines: Lines,
    line: String,
    dialect: Dialect,
    width: usize,
}

pub(super) fn open(
    path: &Path,
    mut lines: Lines,
    options: &TableOptions,
    expected: &[String],
) -> Result<Table, DataError> {
    let mut options = options.clone();
    let mut line = String::new();
    if let Some(separator) = lines.ahead(0)?.first().and_then(|line| excel_separator(line)) {
        options.separator.get_or_insert(separator);
        lines.next(&mut line)?;
    }
    if matches!(options.separator, Some('"' | '\r')) {
        return Err(DataError::file(path, "`data.separator` cannot be a quote or a return"));
    }
    let sought = sought(expected, &options);
    lines.ahead(SAMPLE_BYTES)?;
    let (skipped, is_whole) = (lines.number(), lines.is_exhausted());
    let sample = Sample { lines: lines.ahead(SAMPLE_BYTES)?, skipped, is_whole };
    let Reading { dialect, rows, width, .. } = dialect::detect(sample, &options, &sought);
    let mut grid = Delimited { lines, line, dialect, width };
    // Reports a broken quote, if that is why there is no row.
    while rows.is_empty() && grid.next(&mut Row::default())? && grid.line.trim().is_empty() {}
    let heading = Heading::find(path, rows, width, &options, &sought)?;
    let marks = Marks::detect(&heading.body, heading.columns.iter().map(|_| true), Some(dialect.separator));
    Ok(Table { marks, ..heading.into_table(path, grid, &options)? })
}

/// The separator in a first line such as `sep=;`.
fn excel_separator(line: &str) -> Option<char> {
    let line = line.trim_matches('"');
    let mut rest = line.strip_prefix("sep=").or_else(|| line.strip_prefix("SEP="))?.chars();
    rest.next().filter(|&separator| rest.all(|c| c == separator || c == ' '))
}

impl Rows for Delimited {
    /// Reads the lines of one row, whatever its width.
    fn next(&mut self, row: &mut Row) -> Result<bool, DataError> {
        if !self.lines.next(&mut self.line)? {
            return Ok(false);
        }
        row.place = self.lines.number();
        let mut ending = self.dialect.start(&self.line, row);
        // In a TSV, lines that are each a full row were joined by two stray quotes.
        let is_full_row = |line: &str| line.matches('\t').count() + 1 == self.width;
        let mut joins_rows = ending == Ending::Open
            && self.dialect.separator == '\t'
            && self.width > 1
            && is_full_row(&self.line);
        while ending == Ending::Open && row.text.len() < MAX_TEXT_BYTES && self.lines.next(&mut self.line)? {
            ending = self.dialect.resume(&self.line, row);
            joins_rows &= is_full_row(&self.line);
        }
        if joins_rows || matches!(ending, Ending::Open | Ending::Broken) {
            return Err(self.lines.error(format!(
                "line {} opens a quote that is not closed at the end of its cell; close it, or enclose the \
                 cell in quotes and double those inside it",
                row.place
            )));
        }
        Ok(true)
    }
}

impl Grid for Delimited {
    const UNIT: &'static str = "line";

    fn is_spent(&mut self) -> Result<bool, DataError> {
        let separator = self.dialect.separator;
        let is_empty = |line: &String| line.chars().all(|c| c == separator || c.is_whitespace());
        Ok(self.lines.ahead(TAIL_BYTES)?.iter().all(is_empty))
    }

    /// `""` is how a one-column file writes one.
    fn was_explicit(&self) -> bool {
        self.line.contains('"')
    }

    fn fix_for_excess(&self, width: usize) -> &'static str {
        match (width, self.dialect.separator) {
            (1, ',') => {
                "put quotes around text that holds a comma, or set `data.decimal = \",\"` for numbers like 1,5"
            }
            _ => "put quotes around a cell that holds the separator, or check `data.separator`",
        }
    }
}
