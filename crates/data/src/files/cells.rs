//! The columns that are not inputs: the label, groups and observed confounders.

use std::collections::HashMap;
use std::fmt::Display;
use std::path::PathBuf;

use super::factors::Factor;
use crate::DataError;
use crate::preprocess::Sheet;
use crate::spelling::folded;
use crate::table::{Cell, Table};

/// The most classes, categories or groups.
pub(super) const MAX_LEVELS: usize = 1_000;
/// Integers with at most this many distinct values are categories.
pub(super) const FEW_LEVELS: usize = 20;

/// The columns of one file that are not inputs.
#[derive(Default)]
pub(super) struct Sides {
    pub rows: usize,
    pub label: Option<Cells>,
    pub groups: Vec<Cells>,
    pub observed: Vec<Cells>,
    pub weights: Option<Cells>,
    pub folds: Option<Cells>,
    /// From the entries of an archive, which may have several columns.
    pub factors: Vec<Factor>,
}

impl Sides {
    /// Adds the current row of `table`.
    pub fn push(&mut self, table: &Table) {
        self.rows += 1;
        let single = [&mut self.label, &mut self.weights, &mut self.folds].into_iter().flatten();
        for cells in single.chain(&mut self.groups).chain(&mut self.observed) {
            cells.push(table);
        }
    }
}

/// One such column.
pub(super) struct Cells {
    pub name: String,
    /// "" where missing; numbers have a decimal point, whatever the file's mark.
    pub values: Vec<String>,
    pub origin: Origin,
    /// Whether the values are classes even if they look like amounts, as the names of folders are.
    pub nominal: bool,
}

pub(super) enum Origin {
    Column(Sheet, usize),
    Entry(PathBuf),
    Folders(PathBuf),
}

impl Cells {
    /// With no rows yet, for `table`, which was opened from `sheet`.
    pub fn of_column(sheet: &Sheet, table: &Table, column: usize) -> Self {
        let (name, origin) = (table.columns()[column].clone(), Origin::Column(sheet.clone(), column));
        Self { name, values: Vec::new(), origin, nominal: false }
    }

    /// Adds the current row of `table`.
    pub fn push(&mut self, table: &Table) {
        let Origin::Column(_, column) = self.origin else { return };
        let text = table.cell(column);
        self.values.push(match table.number(column) {
            Cell::Missing => String::new(),
            Cell::Number(value) if number(text) != Some(value) => value.to_string(),
            _ => text.to_owned(),
        });
    }

    /// An error about the whole column, or about `row`, whose line is found by reading the file again.
    pub fn error(&self, row: Option<usize>, problem: impl Display) -> DataError {
        let name = &self.name;
        match (&self.origin, row) {
            (Origin::Column(sheet, column), Some(row)) => {
                let at_row =
                    |mut table: Table| (0..=row).try_for_each(|_| table.advance().map(drop)).map(|()| table);
                sheet
                    .open()
                    .and_then(at_row)
                    .map_or_else(|error| error, |table| table.error(Some(*column), problem))
            }
            (Origin::Column(sheet, _), None) => {
                DataError::file(&sheet.path, format!("column `{name}`: {problem}"))
            }
            (Origin::Entry(path), Some(row)) => {
                DataError::file(path, format!("row {row} (counting from 0) of `{name}`: {problem}"))
            }
            (Origin::Entry(path), None) => DataError::file(path, format!("`{name}`: {problem}")),
            (Origin::Folders(path), _) => DataError::file(path, format!("class folders: {problem}")),
        }
    }

    /// What `rows` hold.
    pub fn census(&self, rows: &[usize]) -> Census {
        let mut census = Census { integers: true, ..Census::default() };
        for (row, cell) in
            rows.iter().map(|&row| (row, &self.values[row])).filter(|(_, cell)| !cell.is_empty())
        {
            if let Some(value) = number(cell) {
                census.numbers += 1;
                census.integers &= value.fract() == 0.0;
            } else {
                census.words += 1;
                census.first_word.get_or_insert(row);
            }
            census.levels.add(cell);
        }
        census.levels.sort();
        census
    }
}

/// What some rows of a column hold, leaving aside the missing ones.
#[derive(Default)]
pub(super) struct Census {
    pub levels: Levels,
    numbers: usize,
    integers: bool,
    words: usize,
    first_word: Option<usize>,
}

impl Census {
    /// The row of the first word, if most cells are numbers.
    pub fn stray_word(&self) -> Option<usize> {
        self.first_word.filter(|_| self.numbers > self.words)
    }

    /// Whether it is text, or has few distinct integers.
    pub fn is_categorical(&self) -> bool {
        self.words > 0 || (self.integers && self.levels.names.len() <= FEW_LEVELS)
    }
}

/// The distinct values of a column, as first spelt. It stops at one more than [`MAX_LEVELS`].
#[derive(Default)]
pub(super) struct Levels {
    pub names: Vec<String>,
    codes: HashMap<String, usize>,
}

impl Levels {
    pub fn add(&mut self, cell: &str) {
        if self.names.len() <= MAX_LEVELS {
            self.codes.entry(key(cell)).or_insert_with(|| {
                self.names.push(cell.to_owned());
                self.names.len() - 1
            });
        }
    }

    /// Numerically if all are numbers, else alphabetically.
    pub fn sort(&mut self) {
        self.names.sort_by_cached_key(|name| key(name));
        if self.names.iter().all(|name| number(name).is_some()) {
            let value = |name: &str| number(name).unwrap_or_default();
            self.names.sort_by(|a, b| value(a).total_cmp(&value(b)));
        }
        self.codes = self.names.iter().map(|name| key(name)).zip(0..).collect();
    }

    pub fn code(&self, cell: &str) -> Option<usize> {
        self.codes.get(&key(cell)).copied()
    }
}

pub(super) fn number(cell: &str) -> Option<f64> {
    cell.parse().ok().filter(|value: &f64| value.is_finite())
}

/// What the spellings of one value share: "1" and "1.0", or ">50K" and ">50k.".
fn key(cell: &str) -> String {
    let bare = cell.strip_suffix('.').filter(|bare| !bare.is_empty()).unwrap_or(cell);
    match (bare.parse::<i128>(), number(bare)) {
        (Ok(integer), _) => integer.to_string(),
        // Adding zero turns -0 into 0.
        (_, Some(value)) => (value + 0.0).to_string(),
        _ => folded(bare),
    }
}
