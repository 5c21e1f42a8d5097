//! Which decimal mark each column of a file uses.

use std::cell::Cell;

use super::number::{Mark, bare, is_missing, is_numeric};
use super::row::Row;
use super::units::{Quantity, figures};

/// The default reads plain numbers only, as JSON and Parquet write them.
#[derive(Default)]
pub(super) struct Marks {
    columns: Vec<(Mark, Ground)>,
    /// The columns in which a cell such as 1,234 needs a closer look.
    watched: Vec<usize>,
    /// Those that have such a cell in the current row.
    ambiguous: Vec<usize>,
    guessed: Cell<Option<usize>>,
    /// Whether 1.234 may be a thousand: in a file with semicolons, or with decimal commas somewhere.
    points_may_group: bool,
    /// The mark that goes with the file's separator.
    customary: Option<Mark>,
}

/// Why a column has its mark.
#[derive(Clone, Copy, PartialEq)]
enum Ground {
    Stated,
    Shown,
    /// No cell has shown it yet.
    Undecided,
    /// The file does not bear out the model's, so it has none for a cell that could be either.
    Disputed,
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
    let cell = figures(cell);
    match (bare(cell, Mark::Point), bare(cell, Mark::Comma)) {
        (Some(point), Some(comma)) if point != comma => Evidence::Ambiguous,
        (Some(_), None) => Evidence::Shows(Mark::Point),
        // Without a comma it is 1.234.567, which is as often a code or an address.
        (None, Some(_)) if cell.contains(',') => Evidence::Shows(Mark::Comma),
        _ => Evidence::Nothing,
    }
}

impl Marks {
    /// A column follows most of its own cells in `sample`, else the other columns if they agree. Only the columns
    /// that are `spelt` have a mark.
    pub fn detect(sample: &[Row], spelt: impl Iterator<Item = bool>, separator: Option<char>) -> Self {
        let votes = Vec::from_iter(
            spelt.zip(0..).map(|(is_spelt, column)| votes(sample, column).filter(|_| is_spelt)),
        );
        let points = votes.iter().flatten().any(|(points, commas)| points > commas);
        // Beside decimal points, a quoted "1,2" in a comma-separated file is a list.
        let commas = !(points && separator == Some(','))
            && votes.iter().flatten().any(|(points, commas)| commas > points);
        let customary = match separator {
            Some(',') => Some(Mark::Point),
            Some(';') => Some(Mark::Comma),
            _ => None,
        };
        let mut marks =
            Self { points_may_group: commas || separator == Some(';'), customary, ..Self::default() };
        for (column, votes) in votes.into_iter().enumerate() {
            marks.columns.push(match votes {
                None => (Mark::Plain, Ground::Undecided),
                Some((0, 0)) if points == commas => {
                    marks.watched.push(column);
                    (Mark::Point, Ground::Undecided)
                }
                Some((0, 0)) if commas => (Mark::Comma, Ground::Shown),
                Some((for_point, for_comma)) if commas && for_comma > for_point => {
                    (Mark::Comma, Ground::Shown)
                }
                Some(_) => (Mark::Point, Ground::Shown),
            });
        }
        marks
    }

    #[inline]
    pub fn of(&self, column: usize) -> Mark {
        self.columns.get(column).map_or(Mark::Plain, |&(mark, _)| mark)
    }

    fn entry(&mut self, column: usize) -> &mut (Mark, Ground) {
        self.columns.resize(self.columns.len().max(column + 1), (Mark::Plain, Ground::Undecided));
        &mut self.columns[column]
    }

    /// The user's word, which no cell overrules.
    pub fn state(&mut self, column: usize, mark: Mark) {
        *self.entry(column) = (mark, Ground::Stated);
    }

    /// The mark that training read. Other rows cannot change it: only a file whose separator goes with the other
    /// mark, and which shows that mark, is read by it.
    pub fn expect(&mut self, column: usize, trained: Mark) {
        let customary = self.customary;
        let (mark, ground) = self.entry(column);
        match *ground {
            Ground::Stated => return,
            Ground::Shown if *mark == trained || customary == Some(*mark) => return,
            Ground::Undecided if customary.is_none_or(|own| own == trained) => {
                return (*mark, *ground) = (trained, Ground::Stated);
            }
            Ground::Undecided => *mark = trained,
            Ground::Shown | Ground::Disputed => {}
        }
        *ground = Ground::Disputed;
        self.watched.push(column);
    }

    /// Settles the marks that `row` shows, and notes its cells that could be either of two numbers.
    pub fn watch(&mut self, row: &Row) {
        self.ambiguous.clear();
        self.watched.retain(|&column| {
            let (cell, (mark, ground)) = (row.written(column), &mut self.columns[column]);
            match (*ground, evidence(cell)) {
                (Ground::Stated | Ground::Shown, _) => return false,
                (_, Evidence::Nothing) => {}
                (Ground::Disputed, Evidence::Shows(shown)) => *mark = shown,
                (Ground::Undecided, Evidence::Shows(shown)) => (*mark, *ground) = (shown, Ground::Shown),
                (Ground::Undecided, _) if !self.points_may_group && !cell.contains(',') => {
                    *ground = Ground::Shown
                }
                (_, Evidence::Ambiguous) => self.ambiguous.push(column),
            }
            true
        });
    }

    /// A cell of the current row is being read.
    #[inline]
    pub fn note_reading(&self, column: usize) {
        if self.ambiguous.contains(&column) {
            self.guessed.set(self.guessed.get().or(Some(column)));
        }
    }

    /// The first column whose ambiguous cell has been read since this was last asked.
    pub fn take_guessed(&self) -> Option<usize> {
        self.guessed.take()
    }
}

/// How many cells show a decimal point, and how many a comma; `None` for a column that is mostly text.
fn votes(sample: &[Row], column: usize) -> Option<(usize, usize)> {
    let (mut cells, mut amounts, mut votes) = (0, 0, (0, 0));
    for cell in sample.iter().map(|row| row.written(column)).filter(|cell| !is_missing(cell)) {
        let evidence = evidence(cell);
        let is_amount = || is_numeric(cell) || Quantity::read(cell, Mark::Point).is_some();
        cells += 1;
        amounts += usize::from(evidence != Evidence::Nothing || is_amount());
        votes.0 += usize::from(evidence == Evidence::Shows(Mark::Point));
        votes.1 += usize::from(evidence == Evidence::Shows(Mark::Comma));
    }
    (2 * amounts >= cells).then_some(votes)
}
