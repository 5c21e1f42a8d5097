//! The table in an Excel workbook, with the types of its cells.

mod book;
mod cells;

use std::io::Read;
use std::path::Path;

use self::book::Book;
use self::cells::Cells;
use super::grid::{Heading, sought};
use super::marks::Marks;
use super::options::TableOptions;
use super::{Table, folded};
use crate::error::DataError;
use crate::wording::{file_name, listed, shown};

/// Reads `data.sheet`, or else the first sheet that has the `expected` columns, or else the one with most of them
/// and most cells.
pub(super) fn open(
    path: &Path,
    contents: Box<dyn Read>,
    options: &TableOptions,
    expected: &[String],
) -> Result<Table, DataError> {
    let mut book = Book::open(path, contents)?;
    let names = book.sheets(options.sheet.is_some());
    let is_wanted = |name: &&String| options.sheet.as_ref().is_none_or(|own| folded(own) == folded(name));
    let sought = sought(expected, options);
    let mut best: Option<(_, &String, _, _)> = None;
    for name in names.iter().filter(is_wanted) {
        let cells = book.cells(name)?;
        let heading = Heading::find(path, cells.sample(), cells.width(), options, &sought);
        let columns = heading.iter().flat_map(|heading| &heading.columns);
        let found = columns.filter(|column| sought.contains(&folded(column))).count();
        let rank = (heading.is_ok(), found, cells.count());
        if best.as_ref().is_none_or(|(top, ..)| rank > *top) {
            best = Some((rank, name, cells, heading));
        }
        if found > 0 && found >= sought.len() {
            break;
        }
    }
    let (_, name, cells, heading) = best.ok_or_else(|| {
        DataError::file(path, format!("it has no such sheet; set `data.sheet` to one of {}", listed(&names)))
    })?;
    if names.len() > 1 && options.sheet.is_none() {
        let (file, name, all) = (file_name(path), shown(name), listed(&names));
        options
            .notes
            .add(format!("Only the sheet `{name}` of {file} is read. `data.sheet` chooses among {all}."));
    }
    Ok(Table { sheet: (names.len() > 1).then(|| name.clone()), ..table(path, cells, heading?, options)? })
}

fn table(path: &Path, cells: Cells, heading: Heading, options: &TableOptions) -> Result<Table, DataError> {
    let kinds = cells.kinds(heading.above);
    let marks = Marks::detect(&heading.body, heading.columns.iter().map(|_| true), None);
    let rows = cells.into_rows(heading.above);
    Ok(Table { kinds, marks, ..heading.into_table(path, rows, options)? })
}
