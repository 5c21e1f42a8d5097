//! Streams the rows of a delimited file, refusing any that is ragged.

use std::collections::VecDeque;
use std::path::Path;

use super::dialect::{self, Reading, Sample};
use super::header::{self, SURELY_COUNTING};
use super::kinds::Kind;
use super::lines::{Lines, MAX_TEXT_BYTES};
use super::marks::Marks;
use super::number::{Mark, is_numeric};
use super::options::TableOptions;
use super::row::Row;
use super::split::{Dialect, Ending, WHOLE_LINE};
use super::{Rows, Table, folded};
use crate::error::DataError;
use crate::notes::Notes;
use crate::wording::file_name;

/// How much of a file shows its dialect, header and decimal mark.
const SAMPLE_BYTES: usize = 1 << 20;
/// How many lines after a row of totals are searched for more rows.
const TAIL_BYTES: usize = 4 << 10;
const TOTALS: [&str; 3] = ["total", "totals", "grand total"];

struct Delimited {
    lines: Lines,
    line: String,
    dialect: Dialect,
    width: usize,
    /// The width with the empty columns that the file has at the end of its rows.
    padded_width: usize,
    /// The header, if a row that equals it is surely a repeat from joining files.
    repeated: Option<Row>,
    gaps: Option<Gaps>,
}

/// Rows of empty cells that are to be kept, if another row follows them.
struct Gaps {
    /// The line of each that has not been given yet.
    places: VecDeque<u64>,
    next: Option<Row>,
    /// Until it is made.
    note: Option<(Notes, String)>,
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
    let mark = checked_mark(path, &options)?;
    let expected: Vec<_> =
        expected.iter().chain(options.names.iter().flatten()).map(|name| folded(name)).collect();
    lines.ahead(SAMPLE_BYTES)?;
    let (skipped, is_whole) = (lines.number(), lines.is_exhausted());
    let sample = Sample { lines: lines.ahead(SAMPLE_BYTES)?, skipped, is_whole };
    let Reading { dialect, mut rows, width, .. } = dialect::detect(sample, &options, &expected);
    let note = Some((options.notes.clone(), file_name(path)));
    let gaps = options.keeps_empty_rows.then_some(Gaps { places: VecDeque::new(), next: None, note });
    let mut reader = Delimited { lines, line, dialect, width, padded_width: width, repeated: None, gaps };
    if rows.is_empty() {
        // Reports a broken quote, if that is why there is no row.
        reader.next(&mut Row::default())?;
        return Err(DataError::file(path, "the file has no rows"));
    }

    if options.header != Some(false) && header::add_row_names(&mut rows, width, &expected) {
        let file = file_name(path);
        options.notes.add(format!("The header of {file} is one cell short, so each row's first cell is taken for its name, as R writes it."));
    }
    let start = header::find(&rows, width, &expected, &options);
    let first = &rows[start.index];
    let body = &rows[start.index + usize::from(start.is_header)..];
    // Read as rows and not as lines, so that a broken quote above the table is reported.
    let last_skipped = if start.is_header { Some(first) } else { rows[..start.index].last() };
    let mut skipped = Row::default();
    while last_skipped.is_some_and(|last| skipped.place < last.place) && reader.record(&mut skipped)? {}

    let used = body.iter().filter(|row| row.width() == width).map(Row::used_width).max().unwrap_or(0);
    let mut columns =
        if start.is_header { header::names(first, width) } else { vec![String::new(); first.width()] };
    reader.padded_width = columns.len().max(if used <= columns.len() { width } else { 0 });
    let named = columns.iter().rposition(|name| !name.is_empty()).map_or(0, |column| column + 1);
    // A header that uses the given names decides their order.
    let is_in_header = |name: &String| columns.iter().any(|column| folded(column) == folded(name));
    let given = options
        .names
        .as_ref()
        .filter(|names| options.header == Some(true) || !names.iter().any(is_in_header));
    columns.truncate(named.max(used).max(given.map_or(1, Vec::len)));
    if let Some(names) = given {
        columns = renamed(path, names, columns.len())?;
    } else if !start.is_header {
        columns = (1..=columns.len()).map(|number| format!("column{number}")).collect();
    }
    reader.width = columns.len();
    reader.repeated = (start.is_header && cannot_be_data(first, body)).then(|| first.clone());
    let marks = match mark {
        Some(mark) => Marks::given(mark, columns.len()),
        None => Marks::detect(body, columns.len(), dialect.separator),
    };
    let kinds =
        (0..columns.len()).map(|column| Kind::of_cells(body.iter().map(|row| row.cell(column)))).collect();
    Ok(Table { has_header: start.is_header, kinds, marks, ..Table::new(path, columns, "line", reader) })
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

/// The separator in a first line such as `sep=;`.
fn excel_separator(line: &str) -> Option<char> {
    let line = line.trim_matches('"');
    let mut rest = line.strip_prefix("sep=").or_else(|| line.strip_prefix("SEP="))?.chars();
    rest.next().filter(|&separator| rest.all(|c| c == separator || c == ' '))
}

fn checked_mark(path: &Path, options: &TableOptions) -> Result<Option<Mark>, DataError> {
    match (options.separator, options.decimal) {
        (Some('"' | '\r'), _) => Err(DataError::file(path, "`data.separator` cannot be a quote or a return")),
        (_, None) => Ok(None),
        (_, Some('.')) => Ok(Some(Mark::Point)),
        (_, Some(',')) => Ok(Some(Mark::Comma)),
        (_, Some(other)) => {
            Err(DataError::file(path, format!("`data.decimal` is {other:?}; use \".\" or \",\"")))
        }
    }
}

fn cannot_be_data(header: &Row, body: &[Row]) -> bool {
    let has_words = !header.cells().all(is_numeric);
    match header.width() {
        1 => has_words && body.first().is_some_and(|row| is_numeric(row.cell(0))),
        width => has_words || width >= SURELY_COUNTING,
    }
}

impl Delimited {
    /// Reads the lines of one row, whatever its width.
    fn record(&mut self, row: &mut Row) -> Result<bool, DataError> {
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

    fn ragged(&self, row: &Row) -> DataError {
        let fix = match (row.width() > self.width, self.dialect.separator) {
            (true, ',') if self.width == 1 => {
                "put quotes around text that holds a comma, or set `data.decimal = \",\"` for numbers like 1,5"
            }
            (true, _) => "put quotes around a cell that holds the separator, or check `data.separator`",
            (false, _) => "give it a cell for each column (an empty one will do), or delete it",
        };
        let expected = if row.width() > self.padded_width { self.padded_width } else { self.width };
        self.lines.error(format!("line {} has {}, expected {expected}; {fix}", row.place, cells(row.width())))
    }

    /// Whether `row` is the last, and holds only the word "Total" and numbers.
    fn is_totals(&mut self, row: &Row) -> Result<bool, DataError> {
        let separator = self.dialect.separator;
        let is_empty = |line: &String| line.chars().all(|c| c == separator || c.is_whitespace());
        Ok(TOTALS.iter().any(|word| row.cell(0).trim_end_matches(':').eq_ignore_ascii_case(word))
            && row.filled() > 1
            && row.cells().skip(1).all(|cell| cell.is_empty() || is_numeric(cell))
            && self.lines.ahead(TAIL_BYTES)?.iter().all(is_empty))
    }
}

impl Gaps {
    /// Fills `row` with a gap, or with the row that was read past them; false if there is neither.
    fn give(&mut self, row: &mut Row) -> bool {
        if let Some(place) = self.places.pop_front() {
            if let Some((notes, file)) = self.note.take() {
                notes.add(format!("{file} has rows of empty cells, first on line {place}. They are kept, so that the results line up."));
            }
            *row = Row { place, ..Row::default() };
            return true;
        }
        self.next.take().map(|next| *row = next).is_some()
    }
}

impl Rows for Delimited {
    fn next(&mut self, row: &mut Row) -> Result<bool, DataError> {
        if self.gaps.as_mut().is_some_and(|gaps| gaps.next.is_some() && gaps.give(row)) {
            return Ok(true);
        }
        while self.record(row)? {
            let used = row.used_width();
            // `""` is how a one-column file writes a missing value.
            let is_empty = used == 0 && !(self.width == 1 && self.line.contains('"'));
            if let Some(gaps) = self.gaps.as_mut().filter(|_| is_empty && row.width() > 1) {
                gaps.places.push_back(row.place);
            }
            if is_empty || self.repeated.as_ref().is_some_and(|header| header.cells().eq(row.cells())) {
                continue;
            }
            if used > self.width || !(self.width..=self.padded_width).contains(&row.width()) {
                return Err(self.ragged(row));
            }
            if self.dialect.separator != WHOLE_LINE && self.is_totals(row)? {
                let fix = "delete it, or move it up if it is data";
                return Err(self
                    .lines
                    .error(format!("line {} looks like a row of totals; {fix}", row.place)));
            }
            if let Some(gaps) = self.gaps.as_mut().filter(|gaps| !gaps.places.is_empty()) {
                gaps.next = Some(std::mem::take(row));
                gaps.give(row);
            }
            return Ok(true);
        }
        Ok(false)
    }
}
