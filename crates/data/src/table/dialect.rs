//! Finds the separator of a delimited file, and whether it uses quotes, from its first lines.

use std::collections::{HashMap, HashSet};

use super::folded;
use super::header::{MAX_TITLE_LINES, is_comment};
use super::number::is_numeric;
use super::options::TableOptions;
use super::row::Row;
use super::split::{Dialect, Ending, SPACES, WHOLE_LINE};

/// The last wins a tie, as it is the least likely to occur inside cells.
const SEPARATORS: [char; 4] = [',', '|', ';', '\t'];

/// The first lines of a file, read in one dialect.
pub(super) struct Reading {
    pub dialect: Dialect,
    /// Those that are not empty. A row with a broken quote is left out.
    pub rows: Vec<Row>,
    /// The most common number of cells.
    pub width: usize,
    broken: usize,
    irregular: usize,
    /// How many lines continue a quoted cell.
    continued: usize,
}

/// The first lines of a file.
#[derive(Clone, Copy)]
pub(super) struct Sample<'a> {
    pub lines: &'a [String],
    /// How many lines come before them.
    pub skipped: u64,
    /// Whether the file ends with them.
    pub is_whole: bool,
}

impl Reading {
    fn new(sample: Sample, separator: char, quoting: bool) -> Self {
        let dialect = Dialect { separator, quoting };
        let mut reading = Self { dialect, rows: Vec::new(), width: 1, broken: 0, irregular: 0, continued: 0 };
        let mut lines = sample.lines.iter().zip(sample.skipped + 1..);
        while let Some((line, place)) = lines.next() {
            let mut row = Row { place, ..Row::default() };
            let mut ending = dialect.start(line, &mut row);
            while ending == Ending::Open
                && let Some((line, _)) = lines.next()
            {
                ending = dialect.resume(line, &mut row);
                reading.continued += 1;
            }
            reading.irregular += usize::from(ending == Ending::Irregular);
            match ending {
                Ending::Broken => reading.broken += 1,
                Ending::Open => reading.broken += usize::from(sample.is_whole),
                _ if row.used_width() > 0 => reading.rows.push(row),
                _ => {}
            }
        }
        let mut counts = HashMap::new();
        for row in reading.body().iter().filter(|row| row.width() > 1) {
            *counts.entry(row.width()).or_insert(0) += 1;
        }
        // Of two widths that are equally common, the earlier.
        let widths = reading.body().iter().rev().map(Row::width);
        reading.width = widths.max_by_key(|width| counts.get(width)).unwrap_or(1);
        reading
    }

    /// Reads quotes as text where they evidently do not enclose cells.
    fn with_separator(sample: Sample, separator: char) -> Self {
        let quoted = Self::new(sample, separator, true);
        if !matches!(separator, '\t' | WHOLE_LINE) || !sample.lines.iter().any(|line| line.contains('"')) {
            return quoted;
        }
        let literal = Self::new(sample, separator, false);
        let cells = || literal.rows.iter().flat_map(Row::cells);
        // A writer that quotes would have enclosed the cells that hold a quote.
        let never_opens = !cells().any(|cell| cell.starts_with('"'));
        let misleads = quoted.broken > 0
            || quoted.irregular > cells().filter(|cell| cell.starts_with('"') && cell.ends_with('"')).count()
            || (separator == '\t' && quoted.continued > 0);
        let mut table = literal.body().iter().skip_while(|row| row.width() < literal.width);
        let is_even = table.all(|row| row.width() == literal.width) && literal.width >= quoted.width;
        if is_even && (never_opens || misleads) { literal } else { quoted }
    }

    /// The rows below any comments.
    fn body(&self) -> &[Row] {
        let comments = self.rows.iter().take_while(|row| is_comment(row)).count();
        if comments < self.rows.len() { &self.rows[comments..] } else { &self.rows }
    }

    /// How many rows have the common width.
    fn regular(&self) -> usize {
        self.body().iter().filter(|row| row.width() == self.width).count()
    }

    /// The share of numbers among the cells of the last row of the common width.
    fn numeric_share(&self) -> f64 {
        let last = self.rows.iter().rfind(|row| row.width() == self.width);
        last.map_or(0, |row| row.cells().filter(|cell| is_numeric(cell)).count()) as f64 / self.width as f64
    }

    /// Whether one of the first rows has several cells, and an expected name among them.
    fn names(&self, expected: &HashSet<String>) -> bool {
        let titles = self.rows.iter().take_while(|row| row.width() < self.width || is_comment(row)).count();
        let mut top = self.rows.iter().take(titles.min(MAX_TITLE_LINES) + 1).filter(|row| row.width() > 1);
        top.any(|row| row.cells().any(|cell| !is_numeric(cell) && expected.contains(&folded(cell))))
    }

    fn is_table(&self) -> bool {
        let rows = self.body();
        let divided = rows.iter().filter(|row| row.width() > 1).count();
        self.width > 1 && (2 * self.regular() > rows.len() || 10 * divided >= 9 * rows.len())
    }

    /// Whether the first line is one name, with no header below it: then the file has one column, whatever
    /// its cells hold.
    fn starts_with_lone_name(&self, expected: &HashSet<String>) -> bool {
        let [first, second, rest @ ..] = self.body() else { return false };
        let is_word = first.cell(0).chars().all(|c| c.is_alphanumeric() || c == '_');
        let is_data = |cell: &str| is_numeric(cell) || cell.split_whitespace().count() > 2;
        let titles_numbers =
            !second.cells().any(is_numeric) && rest.iter().any(|row| row.cells().any(is_numeric));
        first.width() == 1
            && second.place == first.place + 1
            && !titles_numbers
            && (expected.contains(&folded(first.cell(0))) || (is_word && second.cells().any(is_data)))
    }
}

/// The reading that fits best. `expected` holds folded names.
pub(super) fn detect(sample: Sample, options: &TableOptions, expected: &HashSet<String>) -> Reading {
    if let Some(separator) = options.separator {
        return Reading::with_separator(sample, separator);
    }
    let occurs = |separator: &char| sample.lines.iter().any(|line| line.contains(*separator));
    let candidates = SEPARATORS.into_iter().filter(occurs).filter_map(|separator| {
        let reading = Reading::with_separator(sample, separator);
        let named = reading.names(expected);
        let fits = named || (reading.is_table() && !reading.starts_with_lone_name(expected));
        let evenness = (2 * reading.regular()).saturating_sub(reading.irregular) as f64
            / (reading.body().len() + reading.broken) as f64;
        fits.then(|| ((named, evenness, reading.numeric_share()), reading))
    });
    let best = candidates.reduce(|best, next| if next.0 >= best.0 { next } else { best });
    best.map(|(_, reading)| reading)
        .or_else(|| spaced(sample, expected))
        .unwrap_or_else(|| one_column(sample, options))
}

/// Spaces separate only where that gives numbers or an even grid, as sentences have spaces too.
fn spaced(sample: Sample, expected: &HashSet<String>) -> Option<Reading> {
    let reading = Reading::new(sample, SPACES, true);
    let is_one_name = sample.lines.first().is_some_and(|line| expected.contains(&folded(line)));
    let has_row_names = reading.body().first().is_some_and(|header| header.width() + 1 == reading.width);
    let is_grid =
        reading.body().len() > 2 && reading.regular() + usize::from(has_row_names) == reading.body().len();
    let numbers = reading.numeric_share();
    let fits = numbers >= 0.5 || (is_grid && (numbers > 0.0 || reading.names(expected)));
    (fits && reading.is_table() && !is_one_name && !reading.starts_with_lone_name(expected))
        .then_some(reading)
}

/// Commas belong to the cells in prose, and in numbers if the user says so; otherwise they make a row ragged.
fn one_column(sample: Sample, options: &TableOptions) -> Reading {
    let by_comma = Reading::new(sample, ',', true);
    let is_phrase = |row: &Row| row.text.trim().contains(' ');
    let has_header_of_several = by_comma.body().first().is_some_and(|row| row.width() > 1 && !is_phrase(row));
    let phrases = by_comma.rows.iter().filter(|row| is_phrase(row)).count();
    let is_prose = phrases > 0 && 2 * phrases >= by_comma.rows.len() && !has_header_of_several;
    if is_prose || options.decimal == Some(',') {
        return Reading::with_separator(sample, WHOLE_LINE);
    }
    let width = by_comma.body().first().map_or(1, Row::width);
    Reading { width, ..by_comma }
}
