//! Which decimal mark each column of a delimited file uses.

use super::number::{Mark, is_missing, is_numeric, value};
use super::row::Row;

/// The default reads plain numbers only, as JSON and Parquet write them.
#[derive(Default)]
pub(super) struct Marks {
    columns: Vec<Mark>,
    /// Columns of numbers whose mark no cell has shown yet.
    undecided: Vec<usize>,
    /// Whether 1.234 may be a thousand: in a file with semicolons, or with decimal commas somewhere.
    points_may_group: bool,
}

/// What one cell says about its column's mark.
#[derive(PartialEq)]
enum Evidence {
    Nothing,
    Shows(Mark),
    Ambiguous,
}

fn evidence(cell: &str) -> Evidence {
    if !cell.bytes().any(|byte| byte == b'.' || byte == b',') {
        return Evidence::Nothing;
    }
    match (value(cell, Mark::Point), value(cell, Mark::Comma)) {
        (Some(_), Some(_)) => Evidence::Ambiguous,
        (Some(_), None) => Evidence::Shows(Mark::Point),
        // Without a comma it is 1.234.567, which is as often a code or an address.
        (None, Some(_)) if cell.contains(',') => Evidence::Shows(Mark::Comma),
        _ => Evidence::Nothing,
    }
}

impl Marks {
    pub fn given(mark: Mark, width: usize) -> Self {
        Self { columns: vec![mark; width], ..Self::default() }
    }

    /// A column follows most of its own cells in `sample`, else the other columns if they agree.
    pub fn detect(sample: &[Row], width: usize, separator: char) -> Self {
        let votes: Vec<_> = (0..width).map(|column| votes(sample, column)).collect();
        let points = votes.iter().flatten().any(|(points, commas)| points > commas);
        // Beside decimal points, a quoted "1,2" in a comma-separated file is a list.
        let commas =
            !(points && separator == ',') && votes.iter().flatten().any(|(points, commas)| commas > points);
        let mut marks = Self { points_may_group: commas || separator == ';', ..Self::default() };
        for (column, votes) in votes.into_iter().enumerate() {
            marks.columns.push(match votes {
                None => Mark::Plain,
                Some((0, 0)) if points == commas => {
                    marks.undecided.push(column);
                    Mark::Point
                }
                Some((0, 0)) if commas => Mark::Comma,
                Some((for_point, for_comma)) if commas && for_comma > for_point => Mark::Comma,
                Some(_) => Mark::Point,
            });
        }
        marks
    }

    #[inline]
    pub fn of(&self, column: usize) -> Mark {
        self.columns.get(column).copied().unwrap_or(Mark::Plain)
    }

    /// Settles the marks that `row` shows, and gives a column whose cell could be either of two numbers.
    pub fn first_ambiguous(&mut self, row: &Row) -> Option<usize> {
        let mut ambiguous = None;
        self.undecided.retain(|&column| {
            let cell = row.cell(column);
            match evidence(cell) {
                Evidence::Shows(mark) => {
                    self.columns[column] = mark;
                    return false;
                }
                Evidence::Ambiguous if self.points_may_group || cell.contains(',') => {
                    ambiguous.get_or_insert(column);
                }
                _ => {}
            }
            true
        });
        ambiguous
    }
}

/// How many cells show a decimal point, and how many a comma; `None` for a column that is mostly text.
fn votes(sample: &[Row], column: usize) -> Option<(usize, usize)> {
    let cells = || sample.iter().map(|row| row.cell(column)).filter(|cell| !is_missing(cell));
    let showing = |mark| cells().filter(|cell| evidence(cell) == Evidence::Shows(mark)).count();
    (2 * cells().filter(|cell| is_numeric(cell)).count() >= cells().count())
        .then(|| (showing(Mark::Point), showing(Mark::Comma)))
}
