//! Finds where a table starts among the first rows of a file, and whether that row names the columns.

use std::collections::HashSet;

use super::folded;
use super::number::{is_missing, is_numeric};
use super::options::TableOptions;
use super::row::Row;

/// How far down a header is looked for, not counting comments.
pub(super) const MAX_TITLE_LINES: usize = 50;
/// How many rows below a line show what its columns hold.
const COMPARED_ROWS: usize = 200;
/// Text with more words than this is data, unless it stands above numbers.
const MAX_NAME_WORDS: usize = 6;
/// This many consecutive integers in a row are names, whatever stands below them.
pub(super) const SURELY_COUNTING: usize = 5;
/// With fewer rows, distinct numbers may be chance.
const LEAST_NAMED_ROWS: usize = 20;

/// The row with which the table starts.
pub(super) struct Start {
    pub index: usize,
    pub is_header: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Look {
    Header,
    Data,
    /// Short text above other text.
    Unclear,
}

pub(super) fn is_comment(row: &Row) -> bool {
    row.cell(0).starts_with(['#', '%']) || row.cell(0).starts_with("//")
}

/// The names in a header, without the `# ` that NumPy puts before them.
pub(super) fn names(header: &Row, width: usize) -> Vec<String> {
    let marker = usize::from(header.cell(0) == "#" && header.used_width() == width + 1);
    let mut names: Vec<_> = header.cells().skip(marker).map(str::to_owned).collect();
    if let Some(first) = names.first_mut()
        && let Some(name) = first.strip_prefix("# ").filter(|name| !name.starts_with("of "))
    {
        *first = name.trim().to_owned();
    }
    names
}

/// Gives an empty first name to a header that is one cell short of rows which each start with a name of their own.
pub(super) fn add_row_names(rows: &mut [Row], width: usize, expected: &HashSet<String>) -> bool {
    let titles = rows.iter().take_while(|row| is_comment(row) || row.width() == 1).count();
    let [header, body @ ..] = &mut rows[titles..] else { return false };
    let mut names = HashSet::new();
    // Numbers name the rows if they count them, or are many and whole.
    let is_name = |(row, place): (&Row, usize)| match row.cell(0).parse::<usize>() {
        Ok(number) => number == place || body.len() >= LEAST_NAMED_ROWS,
        Err(_) => !row.cell(0).is_empty() && !is_numeric(row.cell(0)),
    };
    let is_short = header.filled() + 1 == width
        && header.width() + 1 == width
        && !header.cells().any(is_numeric)
        // Or it might be a title above the header.
        && body.first().is_some_and(|row| row.cells().any(is_numeric) || header.cells().any(|name| expected.contains(&folded(name))))
        && body.iter().any(|row| row.used_width() == width)
        && body.iter().all(|row| row.width() == width && names.insert(row.cell(0)))
        && body.iter().zip(1..).all(is_name);
    if is_short {
        header.spans.insert(0, 0..0);
    }
    is_short
}

/// `rows` is not empty, `width` is their common width, and `expected` holds folded names.
pub(super) fn find(rows: &[Row], width: usize, expected: &HashSet<String>, options: &TableOptions) -> Start {
    let comments = rows.iter().take_while(|row| is_comment(row)).count();
    let top = Top { rows, width, end: rows.len().min(comments + MAX_TITLE_LINES) };
    let first = (0..top.end).find(|&index| !top.is_title(index)).unwrap_or(0);
    if options.header == Some(false) {
        return Start { index: first, is_header: false };
    }
    // Whoever gives names expects no header.
    let is_header = |look| look == Look::Header || (look == Look::Unclear && options.names.is_none());
    let found = top
        .holding(first, expected)
        .or_else(|| top.fuller_header(first))
        .or_else(|| is_header(top.look(first)).then_some(first))
        .or_else(|| first.checked_sub(1).filter(|&above| top.is_commented_header(above)));
    Start { index: found.unwrap_or(first), is_header: found.is_some() || options.header == Some(true) }
}

struct Top<'a> {
    rows: &'a [Row],
    width: usize,
    /// The table starts before this row.
    end: usize,
}

impl Top<'_> {
    /// The cells of a column below a row, leaving out missing ones and repeats of the whole row.
    fn below(&self, index: usize, column: usize) -> impl Iterator<Item = &str> {
        let above = &self.rows[index];
        let rows = self.rows[index + 1..].iter().take(COMPARED_ROWS);
        rows.filter(move |row| row.width() == self.width && !row.cells().eq(above.cells()))
            .map(move |row| row.cell(column))
            .filter(|cell| !is_missing(cell))
    }

    fn is_above_numbers(&self, index: usize, column: usize) -> bool {
        let numbers = self.below(index, column).filter(|cell| is_numeric(cell)).count();
        2 * numbers > self.below(index, column).count()
    }

    fn recurs(&self, index: usize, column: usize) -> bool {
        self.below(index, column).any(|cell| cell == self.rows[index].cell(column))
    }

    fn has_numbers(&self, index: usize) -> bool {
        self.rows[index].cells().any(is_numeric)
    }

    /// A comment, or a line of text by itself.
    fn is_title(&self, index: usize) -> bool {
        let row = &self.rows[index];
        let next = self.rows.get(index + 1);
        if is_comment(row) {
            // A row of the table may start with the same sign: `#,name`, or `#1 in my list,5`.
            let is_marked = row.text.trim_start().starts_with("# ") && !self.has_numbers(index);
            let is_above_header =
                || next.is_some_and(|next| is_comment(next) && !self.has_numbers(index + 1));
            return row.width() != self.width || is_marked || (!self.has_numbers(index) && is_above_header());
        }
        let is_alone = row.used_width() == 1 && !is_numeric(row.cell(0));
        let is_set_apart = next.is_some_and(|next| next.place > row.place + 1 && next.used_width() > 1);
        is_alone && self.width > 1 && (row.width() == 1 || is_set_apart)
    }

    /// The row with most of the expected names, no further down than the second full row.
    fn holding(&self, first: usize, expected: &HashSet<String>) -> Option<usize> {
        let is_full = |index: &usize| self.rows[*index].filled() >= self.width || self.is_data_row(*index);
        let last = (first..self.end).find(is_full).unwrap_or(first);
        let last = if self.has_numbers(last) { last } else { (last + 1).min(self.end - 1) };
        let held = |index: usize| {
            let names = names(&self.rows[index], self.width);
            let columns: Vec<_> = (0..names.len())
                .filter(|&column| !names[column].is_empty() && expected.contains(&folded(&names[column])))
                .collect();
            // A class may be spelled as a column is, such as `y`.
            let is_name = |&column: &usize| !self.recurs(index, column) && !is_numeric(&names[column]);
            let is_all = columns.len() > 1 && columns.len() == expected.len();
            if is_all || columns.iter().any(is_name) { columns.len() } else { 0 }
        };
        let candidates = (first..=last).rev().map(|index| (held(index), index));
        let best = candidates.max_by_key(|&(held, index)| (held, self.rows[index].width() == self.width));
        best.filter(|&(held, _)| held > 0).map(|(_, index)| index)
    }

    fn is_data_row(&self, index: usize) -> bool {
        let row = &self.rows[index];
        row.width() == self.width && 2 * row.filled() > self.width && self.has_numbers(index)
    }

    /// A plain header below sparser lines, such as padded titles, `key,value` notes or names of groups.
    fn fuller_header(&self, first: usize) -> Option<usize> {
        let mut fullest = 0;
        for index in first..self.end {
            let row = &self.rows[index];
            let is_header = || {
                let is_only_names = !self.has_numbers(index) || self.counts(index);
                let look = self.look(index);
                let is_below_title = index > first && !self.rows[first].cell(0).is_empty();
                let fits = look == Look::Header || (look == Look::Unclear && is_below_title);
                row.width() == self.width && is_only_names && fits
            };
            let is_fuller = row.filled() > fullest;
            fullest = fullest.max(row.filled());
            let is_last = fullest >= self.width || self.is_data_row(index);
            let is_outdone = || {
                self.rows
                    .get(index + 1)
                    .is_some_and(|next| next.filled() > fullest && !self.has_numbers(index + 1))
            };
            if is_fuller && (index == first || row.filled() > 1) && !is_outdone() && is_header() {
                return Some(index);
            }
            if is_last {
                break;
            }
        }
        None
    }

    fn is_commented_header(&self, index: usize) -> bool {
        let row = &self.rows[index];
        is_comment(row) && !row.text.contains(':') && names(row, self.width).len() == self.width
    }

    fn look(&self, index: usize) -> Look {
        let row = &self.rows[index];
        let texts = || (0..row.width()).filter(|&c| !is_missing(row.cell(c)) && !is_numeric(row.cell(c)));
        let names_numbers = |column| self.is_above_numbers(index, column) && !self.recurs(index, column);
        let is_value = |column| {
            self.recurs(index, column) || row.cell(column).split_whitespace().count() > MAX_NAME_WORDS
        };
        let lacks_number = |column| is_missing(row.cell(column)) && self.is_above_numbers(index, column);
        let has_numbers = self.has_numbers(index);
        let is_surely_data = has_numbers && texts().any(|column| self.recurs(index, column));
        if !is_surely_data && (texts().any(names_numbers) || self.counts(index)) {
            Look::Header
        } else if has_numbers
            || texts().next().is_none()
            || texts().any(is_value)
            || (1..row.width()).any(lacks_number)
        {
            Look::Data
        } else {
            Look::Unclear
        }
    }

    /// Whether the numbers in a row name its columns: 0, 1, 2 as pandas writes them, or years.
    fn counts(&self, index: usize) -> bool {
        let row = &self.rows[index];
        let columns: Vec<_> = (0..row.width()).filter(|&column| is_numeric(row.cell(column))).collect();
        let integer = |column: usize| row.cell(column).parse::<usize>().ok();
        let Some(start) = columns.first().and_then(|&column| integer(column)) else { return false };
        let ascends = || columns.iter().enumerate().all(|(step, &c)| integer(c) == start.checked_add(step));
        let is_unlike = |&column: &usize| self.below(index, column).any(|cell| cell.parse::<i64>().is_err());
        let is_index = start == 0
            && (row.cell(0).is_empty() && self.below(index, 0).next().is_some()
                || columns.len() > 1 && columns.iter().any(is_unlike));
        let is_year = |cell: &str| cell.parse().is_ok_and(|year: u32| (1900..2100).contains(&year));
        let are_years =
            columns.len() > 1 && is_year(row.cell(columns[0])) && !self.below(index, columns[0]).all(is_year);
        (is_index || are_years || (start <= 1 && columns.len() >= SURELY_COUNTING)) && ascends()
    }
}
