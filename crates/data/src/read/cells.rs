//! The columns that are not inputs: the label, groups and observed confounders.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Display;
use std::path::{Path, PathBuf};

use super::factors::FactorColumn;
use crate::error::DataError;
use crate::limits;
use crate::rows::identities::Keys;
use crate::spelling::folded;
use crate::survey::levels::{Level, Lookup, Merged, Rule, Tally, class_key};
use crate::survey::markers::has_codes;
use crate::table::{ColumnType, Content, Kind, Sheet, Table, TableOptions, is_missing, time};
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
    /// Of rows in folders. Those of other rows are read ahead.
    pub subjects: Option<Cells>,
    /// Of rows that are files.
    pub names: Option<Keys>,
    /// From the entries of an archive, which may have several columns.
    pub factors: Vec<FactorColumn>,
}

impl Sides {
    /// Adds the current row of `table`.
    pub fn push(&mut self, table: &Table) -> Result<(), DataError> {
        self.rows += 1;
        limits::check_rows(table.stated_rows().unwrap_or(0).max(self.rows))
            .map_err(|problem| table.error(None, problem))?;
        self.each().for_each(|cells| cells.push(table));
        Ok(())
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
    /// The names of its classes by their codes, if the file stores those.
    pub classes: Vec<String>,
    /// Whether 01/02/2024 is in February, if the config says.
    pub day_first: Option<bool>,
    /// The rows that have a usual word for a missing value, until it is [settled](Self::settle).
    worded: Vec<usize>,
    /// The first row that is missing by a word for it, and that word.
    marker: Option<(usize, String)>,
    /// The amount in each row that is not spelt as a plain number, and the units of those.
    amounts: HashMap<usize, f64>,
    units: BTreeSet<String>,
}

pub(crate) enum Origin {
    Column(Box<Sheet>, usize),
    Entry(PathBuf),
    Folders(PathBuf),
}

impl Cells {
    pub fn new(name: String, values: Vec<String>, origin: Origin) -> Self {
        Self {
            name,
            values,
            origin,
            nominal: false,
            is_typed: false,
            merges: None,
            classes: Vec::new(),
            day_first: None,
            worded: Vec::new(),
            marker: None,
            amounts: HashMap::new(),
            units: BTreeSet::new(),
        }
    }

    pub fn of_folders(name: String, values: Vec<String>, dir: &Path) -> Self {
        Self { nominal: true, ..Self::new(name, values, Origin::Folders(dir.to_owned())) }
    }

    /// With no rows yet, for `table`, which was opened from `sheet`.
    pub fn of_column(sheet: &Sheet, table: &Table, column: usize) -> Self {
        let cells = Self::new(
            table.columns()[column].clone(),
            Vec::new(),
            Origin::Column(Box::new(sheet.clone()), column),
        );
        let stated = sheet
            .options
            .columns
            .iter()
            .find(|(name, _)| folded(name) == folded(&cells.name))
            .map(|own| &own.1);
        Self {
            nominal: table.kind(column) == Kind::Category
                || stated.is_some_and(|own| own.holds == ColumnType::Category),
            is_typed: table.kind(column) == Kind::Text,
            merges: sheet.options.merge_spellings,
            classes: table.classes(column).to_vec(),
            day_first: sheet
                .options
                .day_first
                .or(stated.and_then(|own| time::order_of(own.pattern.as_ref()?))),
            ..cells
        }
    }

    /// Adds the current row of `table`.
    pub fn push(&mut self, table: &Table) {
        let Origin::Column(_, column) = self.origin else { return };
        let (row, spelling) = (self.values.len(), table.spelling(column));
        let amount = match table.content(column) {
            Content::Empty if !table.text(column).is_empty() => {
                self.marker.get_or_insert_with(|| (row, table.text(column).into_owned()));
                None
            }
            Content::Marker if !table.is_verbatim(column) => {
                self.worded.push(row);
                None
            }
            _ if matches!(table.kind(column), Kind::Duration(_)) => table.duration(column),
            Content::Number(value) if self.is_typed && number(&spelling) != Some(value) => Some(value),
            Content::Quantity(quantity) => {
                self.units.extend((self.units.len() < 2).then_some(quantity.unit));
                Some(quantity.value)
            }
            _ => None,
        };
        self.amounts.extend(amount.map(|amount| (row, amount)));
        self.values.push(spelling.into_owned());
    }

    /// Once all rows are in: the usual words for a missing value become gaps, but for those that `is_value`, and for
    /// "NA" among codes.
    pub fn settle(&mut self, is_value: impl Fn(&str) -> bool) {
        let has_codes = !self.worded.is_empty() && has_codes(self.values.iter());
        for row in std::mem::take(&mut self.worded) {
            if !(is_value(&self.values[row]) || (has_codes && self.values[row] == "NA")) {
                let word = std::mem::take(&mut self.values[row]);
                self.marker.get_or_insert((row, word));
            }
        }
    }

    /// The amount in `row`. One with a unit counts only if the column has no other unit.
    pub fn number(&self, row: usize) -> Option<f64> {
        self.amounts.get(&row).copied().filter(|_| self.units.len() < 2).or_else(|| number(&self.values[row]))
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
            match self.number(row) {
                Some(value) => (numbers, integers) = (numbers + 1, integers && value.fract() == 0.0),
                None => words.push(row),
            }
            tally.add(cell, MAX_SPELLINGS);
        }
        let levels = Levels::of(&tally, self.rule(), &self.classes);
        let is_few = levels.names.len() <= FEW_LEVELS;
        // Strings are classes, unless they are evidently measurements with some gaps.
        let are_names =
            self.is_typed && (is_few || integers || words.iter().any(|&row| !is_missing(&self.values[row])));
        let word_among_numbers = words
            .first()
            .copied()
            .filter(|_| numbers > words.len() && !self.is_typed && (self.units.is_empty() || !is_few));
        // A few values such as 10mg and 2.5mg are names.
        let are_few_names = is_few && (integers || !self.units.is_empty());
        let is_categorical = if self.is_typed { are_names } else { !words.is_empty() || are_few_names };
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
    /// Another file may have the codes of the `classes` in place of their names.
    pub fn of(tally: &Tally, rule: Rule, classes: &[String]) -> Self {
        let Merged { mut levels, note } = tally.merged(rule);
        if levels.iter().all(|level| number(&level.spellings[0]).is_some()) {
            let value = |level: &Level| number(&level.spellings[0]).unwrap_or_default();
            levels.sort_by(|a, b| value(a).total_cmp(&value(b)));
        }
        // Another file may spell a string's number in its own way.
        let lookup =
            Lookup::new(levels.iter().map(|level| &level.spellings[..]), class_key).with_codes(classes);
        Self { names: levels.iter().map(|level| level.spellings[0].clone()).collect(), lookup, note }
    }

    pub fn code(&self, cell: &str) -> Option<usize> {
        self.lookup.place(cell)
    }
}

pub(crate) fn number(cell: &str) -> Option<f64> {
    cell.parse().ok().filter(|value: &f64| value.is_finite())
}
