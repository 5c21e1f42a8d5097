//! The table in a grid of cells, such as a delimited file or a sheet: below its titles, and without empty rows.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

use super::header::{self, SURELY_COUNTING};
use super::number::is_numeric;
use super::options::TableOptions;
use super::row::Row;
use super::{Rows, Table, folded};
use crate::error::DataError;
use crate::limits;
use crate::notes::Notes;
use crate::wording::file_name;

const TOTALS: [&str; 3] = ["total", "totals", "grand total"];

/// Every row of a grid, from its top.
pub(super) trait Grid: Rows {
    /// What `Row::place` counts.
    const UNIT: &'static str;

    /// Whether only empty rows are left.
    fn is_spent(&mut self) -> Result<bool, DataError>;

    /// Whether the empty row last given was written as a missing value.
    fn was_explicit(&self) -> bool {
        false
    }

    /// The fix for a row that has too many cells for a table of `width`.
    fn fix_for_excess(&self, _width: usize) -> &'static str {
        "give each of its columns a name, or delete the cells"
    }
}

/// Where the table starts, and its columns.
pub(super) struct Heading {
    pub columns: Vec<String>,
    /// The first rows of the table, without the header.
    pub body: Vec<Row>,
    /// The place of the last row above them, or 0.
    pub above: u64,
    has_header: bool,
    /// The width with the empty columns that the file has at the end of its rows.
    padded_width: usize,
    /// The header, if a row that equals it is surely a repeat from joining files.
    repeated: Option<Row>,
}

/// The folded names that a header may hold.
pub(super) fn sought(expected: &[String], options: &TableOptions) -> HashSet<String> {
    expected.iter().chain(options.names.iter().flatten()).map(|name| folded(name)).collect()
}

impl Heading {
    /// `rows` are the first of the grid that are not empty, and `width` is their common width.
    pub fn find(
        path: &Path,
        mut rows: Vec<Row>,
        width: usize,
        options: &TableOptions,
        sought: &HashSet<String>,
    ) -> Result<Self, DataError> {
        if rows.is_empty() {
            return Err(DataError::file(path, "the file has no rows"));
        }
        limits::check_columns(width).map_err(|problem| DataError::file(path, problem))?;
        if options.header != Some(false) && header::add_row_names(&mut rows, width, sought) {
            let file = file_name(path);
            options.notes.add(format!("The header of {file} is one cell short, so each row's first cell is taken for its name, as R writes it."));
        }
        let start = header::find(&rows, width, sought, options);
        let first = rows[start.index].clone();
        let body = rows.split_off(start.index + usize::from(start.is_header));
        let used = body.iter().filter(|row| row.width() == width).map(Row::used_width).max().unwrap_or(0);
        let mut columns =
            if start.is_header { header::names(&first, width) } else { vec![String::new(); first.width()] };
        let padded_width = columns.len().max(if used <= columns.len() { width } else { 0 });
        let named = columns.iter().rposition(|name| !name.is_empty()).map_or(0, |column| column + 1);
        // A header that uses the given names decides their order.
        let is_in_header = |names: &[String]| {
            let header = HashSet::<_>::from_iter(columns.iter().map(|name| folded(name)));
            names.iter().any(|name| header.contains(&folded(name)))
        };
        let given =
            options.names.as_ref().filter(|names| options.header == Some(true) || !is_in_header(names));
        columns.truncate(named.max(used).max(given.map_or(1, Vec::len)));
        if let Some(names) = given {
            columns = renamed(path, names, columns.len())?;
        } else if !start.is_header {
            columns = (1..=columns.len()).map(|number| format!("column{number}")).collect();
        }
        let repeated = (start.is_header && cannot_be_data(&first, &body)).then_some(first);
        let above = rows.last().map_or(0, |row| row.place);
        Ok(Self { columns, body, above, has_header: start.is_header, padded_width, repeated })
    }

    pub fn into_table<G: Grid + 'static>(
        self,
        path: &Path,
        mut grid: G,
        options: &TableOptions,
    ) -> Result<Table, DataError> {
        let Self { columns, above, has_header, padded_width, repeated, .. } = self;
        // Read as rows and not as lines, so that a broken quote above the table is reported.
        let mut skipped = Row::default();
        while skipped.place < above && grid.next(&mut skipped)? {}
        let gaps = Gaps { places: VecDeque::new(), next: None, notes: Some(options.notes.clone()) };
        let gaps = options.keeps_empty_rows.then_some(gaps);
        let body = Body { path: path.to_owned(), grid, width: columns.len(), padded_width, repeated, gaps };
        Ok(Table { has_header, ..Table::new(path, columns, G::UNIT, body) })
    }
}

/// `data.names`, if it has one name for each column.
pub(super) fn renamed(path: &Path, names: &[String], width: usize) -> Result<Vec<String>, DataError> {
    if names.len() != width {
        let problem = format!("`data.names` has {} names, but the rows have {}", names.len(), cells(width));
        return Err(DataError::file(path, problem));
    }
    Ok(names.iter().map(|name| name.trim().to_owned()).collect())
}

fn cells(count: usize) -> String {
    format!("{count} cell{}", if count == 1 { "" } else { "s" })
}

fn cannot_be_data(header: &Row, body: &[Row]) -> bool {
    let has_words = !header.cells().all(is_numeric);
    match header.width() {
        1 => has_words && body.first().is_some_and(|row| is_numeric(row.cell(0))),
        width => has_words || width >= SURELY_COUNTING,
    }
}

/// The rows below a heading. Any that is ragged is refused.
struct Body<G> {
    path: PathBuf,
    grid: G,
    width: usize,
    padded_width: usize,
    repeated: Option<Row>,
    gaps: Option<Gaps>,
}

/// Rows of empty cells that are to be kept, if another row follows them.
struct Gaps {
    /// The place of each that has not been given yet.
    places: VecDeque<u64>,
    next: Option<Row>,
    /// Until the note is made.
    notes: Option<Notes>,
}

impl<G: Grid> Body<G> {
    fn error(&self, row: &Row, problem: &str) -> DataError {
        DataError::file(&self.path, format!("{} {} {problem}", G::UNIT, row.place))
    }

    fn ragged(&self, row: &Row) -> DataError {
        let fix = match row.width() > self.width {
            true => self.grid.fix_for_excess(self.width),
            false => "give it a cell for each column (an empty one will do), or delete it",
        };
        let expected = if row.width() > self.padded_width { self.padded_width } else { self.width };
        self.error(row, &format!("has {}, expected {expected}; {fix}", cells(row.width())))
    }

    /// Whether `row` is the last, and holds only the word "Total" and numbers.
    fn is_totals(&mut self, row: &Row) -> Result<bool, DataError> {
        Ok(TOTALS.iter().any(|word| row.cell(0).trim_end_matches(':').eq_ignore_ascii_case(word))
            && row.filled() > 1
            && row.cells().skip(1).all(|cell| cell.is_empty() || is_numeric(cell))
            && self.grid.is_spent()?)
    }

    /// Fills `row` with a gap, or with the row that was read past them; false if there is neither.
    fn give_gap(&mut self, row: &mut Row) -> bool {
        let Some(gaps) = self.gaps.as_mut().filter(|gaps| gaps.next.is_some()) else { return false };
        let Some(place) = gaps.places.pop_front() else {
            return gaps.next.take().map(|next| *row = next).is_some();
        };
        if let Some(notes) = gaps.notes.take() {
            let (file, unit) = (file_name(&self.path), G::UNIT);
            notes.add(format!("{file} has rows of empty cells, first on {unit} {place}. They are kept, so that the results line up."));
        }
        *row = Row { place, ..Row::default() };
        true
    }
}

impl<G: Grid> Rows for Body<G> {
    fn next(&mut self, row: &mut Row) -> Result<bool, DataError> {
        if self.give_gap(row) {
            return Ok(true);
        }
        while self.grid.next(row)? {
            let used = row.used_width();
            let is_empty = used == 0 && !(self.width == 1 && self.grid.was_explicit());
            // A blank line is a row only where it has a cell for each column.
            if let Some(gaps) =
                self.gaps.as_mut().filter(|_| is_empty && (row.width() > 1 || self.width == 1))
            {
                gaps.places.push_back(row.place);
            }
            if is_empty || self.repeated.as_ref().is_some_and(|header| header.cells().eq(row.cells())) {
                continue;
            }
            if used > self.width || !(self.width..=self.padded_width).contains(&row.width()) {
                return Err(self.ragged(row));
            }
            if self.is_totals(row)? {
                return Err(
                    self.error(row, "looks like a row of totals; delete it, or move it up if it is data")
                );
            }
            if let Some(gaps) = self.gaps.as_mut().filter(|gaps| !gaps.places.is_empty()) {
                gaps.next = Some(std::mem::take(row));
                self.give_gap(row);
            }
            return Ok(true);
        }
        Ok(false)
    }
}
