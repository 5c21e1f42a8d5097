//! The columns that are not inputs: the label, groups and observed confounders.

use std::fmt::Display;
use std::path::PathBuf;

use super::factors::FactorColumn;
use crate::error::DataError;
use crate::spelling::folded;
use crate::survey::levels::{Lookup, Merged, Rule, Tally, class_key};
use crate::table::{Kind, Sheet, Table, TableOptions, is_missing};
use crate::wording::quoted;

/// The most classes, categories or groups.
pub(crate) const MAX_LEVELS: usize = 1_000;
/// Enough to show that there are more, however many spellings each has.
pub(crate) const MAX_SPELLINGS: usize = 16 * MAX_LEVELS;
/// Integers with at most this many distinct values are categories.
pub(crate) const FEW_LEVELS: usize = 20;

/// The columns of one file that are not inputs.
#[derive(Default)]
pub(crate) struct Sides {
    pub rows: usize,
    pub label: Option<Cells>,
    pub groups: Vec<Cells>,
    pub observed: Vec<Cells>,
    pub weights: Option<Cells>,
    pub folds: Option<Cells>,
    /// From the entries of an archive, which may have several columns.
    pub factors: Vec<FactorColumn>,
}

impl Sides {
    /// Adds the current row of `table`.
    pub fn push(&mut self, table: &Table) {
        self.rows += 1;
        self.each().for_each(|cells| cells.push(table));
    }

    pub fn each(&mut self) -> impl Iterator<Item = &mut Cells> {
        let single = [&mut self.label, &mut self.weights, &mut self.folds].into_iter().flatten();
        single.chain(&mut self.groups).chain(&mut self.observed)
    }
}

/// One such column.
pub(crate) struct Cells {
    pub name: String,
    /// "" where missing; numbers have a decimal point, whatever the file's mark.
    pub values: Vec<String>,
    pub origin: Origin,
    /// Whether the values are classes even if they look like amounts, as the names of folders are.
    pub nominal: bool,
    /// Whether the file has them as strings.
    pub is_typed: bool,
    /// `data.merge_spellings`
    pub merges: Option<bool>,
    /// The first row that is missing by a word for it, and that word.
    marker: Option<(usize, String)>,
}

pub(crate) enum Origin {
    Column(Box<Sheet>, usize),
    Entry(PathBuf),
    Folders(PathBuf),
}

impl Cells {
    pub fn new(name: String, values: Vec<String>, origin: Origin) -> Self {
        Self { name, values, origin, nominal: false, is_typed: false, merges: None, marker: None }
    }

    /// With no rows yet, for `table`, which was opened from `sheet`.
    pub fn of_column(sheet: &Sheet, table: &Table, column: usize) -> Self {
        let cells = Self::new(
            table.columns()[column].clone(),
            Vec::new(),
            Origin::Column(Box::new(sheet.clone()), column),
        );
        Self {
            nominal: table.kind(column) == Kind::Category,
            is_typed: table.kind(column) == Kind::Text,
            ..cells
        }
    }

    /// Adds the current row of `table`.
    pub fn push(&mut self, table: &Table) {
        let Origin::Column(_, column) = self.origin else { return };
        let spelling = table.spelling(column);
        if spelling.is_empty() && self.marker.is_none() && !table.cell(column).is_empty() {
            self.marker = Some((self.values.len(), table.cell(column).to_owned()));
        }
        self.values.push(spelling.into_owned());
    }

    /// The error for a `row` that lacks `what` it must have.
    pub fn missing(&self, row: usize, what: &str) -> DataError {
        let word = self.marker.as_ref().filter(|(own, _)| *own == row).map(|(_, word)| quoted(word));
        let word =
            word.map(|word| format!("; if {word} is a value, leave it out of the markers in `data.missing`"));
        self.error(
            Some(row),
            format!("{what} is missing; fill it in, or remove the row{}", word.unwrap_or_default()),
        )
    }

    pub fn rule(&self) -> Rule {
        Rule { key: if self.is_typed { folded } else { class_key }, merges: self.merges }
    }

    /// Says how the column's `levels` were read.
    pub fn note(&self, levels: &Levels, options: &TableOptions) {
        let place = match self.origin {
            Origin::Folders(_) => "Of the class folders".to_owned(),
            _ => format!("In column `{}`", self.name),
        };
        levels.note.iter().for_each(|note| options.notes.add(format!("{place}, {note}")));
        let has_words = levels.names.iter().any(|name| number(name).is_none());
        if has_words
            && options.missing.is_none()
            && self.marker.as_ref().is_some_and(|(_, word)| word == "NA")
        {
            options
                .notes
                .add(format!("{place}, \"NA\" is read as missing. If it is a value, set `data.missing`."));
        }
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
        let (mut tally, mut numbers, mut integers) = (Tally::default(), 0, true);
        let mut words = Vec::new();
        for (row, cell) in
            rows.iter().map(|&row| (row, &self.values[row])).filter(|(_, cell)| !cell.is_empty())
        {
            match number(cell) {
                Some(value) => (numbers, integers) = (numbers + 1, integers && value.fract() == 0.0),
                None => words.push(row),
            }
            tally.add(cell, MAX_SPELLINGS);
        }
        let levels = Levels::of(&tally, self.rule());
        let is_few = levels.names.len() <= FEW_LEVELS;
        // Strings are classes, unless they are evidently measurements with some gaps.
        let are_names =
            self.is_typed && (is_few || integers || words.iter().any(|&row| !is_missing(&self.values[row])));
        let word_among_numbers = words.first().copied().filter(|_| numbers > words.len() && !self.is_typed);
        let is_categorical =
            if self.is_typed { are_names } else { !words.is_empty() || (integers && is_few) };
        Census { levels, word_among_numbers, is_categorical, integers: integers && words.is_empty() }
    }
}

/// What some rows of a column hold, leaving aside the missing ones.
pub(crate) struct Census {
    pub levels: Levels,
    /// The row of the first word, if most cells are numbers.
    pub word_among_numbers: Option<usize>,
    /// Whether it is text, or has few distinct integers.
    pub is_categorical: bool,
    pub integers: bool,
}

/// The distinct values of a column, as first spelt: in numerical order if all are numbers, else alphabetical.
pub(crate) struct Levels {
    pub names: Vec<String>,
    lookup: Lookup,
    note: Option<String>,
}

impl Levels {
    pub fn of(tally: &Tally, rule: Rule) -> Self {
        let Merged { values, note, .. } = tally.merged(rule);
        let mut names = Vec::from_iter(values.into_iter().map(|(name, _)| name));
        if names.iter().all(|name| number(name).is_some()) {
            let value = |name: &str| number(name).unwrap_or_default();
            names.sort_by(|a, b| value(a).total_cmp(&value(b)));
        }
        // Another file may spell a string's number in its own way.
        Self { lookup: Lookup::new(&names, class_key), names, note }
    }

    pub fn code(&self, cell: &str) -> Option<usize> {
        self.lookup.place(cell)
    }
}

pub(crate) fn number(cell: &str) -> Option<f64> {
    cell.parse().ok().filter(|value: &f64| value.is_finite())
}
