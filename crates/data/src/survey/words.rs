//! What the cells of a column are, if they are not bare numbers: quantities, dates, durations or words.

use super::dates::Dates;
use super::items::word_count;
use super::levels::Tally;
use crate::error::DataError;
use crate::table::{MISFIT, Table, durations, part_of, units};
use crate::wording::quoted;

/// The most units that one column of amounts has.
pub(super) const MOST_UNITS: usize = 20;
/// The cells whose words are counted.
const WORDED_CELLS: usize = 500;
/// The search for dates or durations ends when it has failed on half of the cells and on this many more.
const PATIENCE: usize = 1_000;

#[derive(Default)]
pub(super) struct Words {
    /// How many cells there are, and how many of them are of each sort.
    pub cells: usize,
    pub quantities: usize,
    pub times: usize,
    pub durations: usize,
    pub units: Tally,
    pub dates: Dates,
    words: usize,
    /// The first cell that is no quantity, and the error if the column proves to hold numbers.
    pub first_text: Option<(String, DataError)>,
    /// The same for the first cell with each unit that is a word.
    pub first_units: Vec<(String, DataError)>,
}

impl Words {
    /// Counts the current cell, which has this `unit` if it is a quantity.
    pub fn add(&mut self, table: &Table, column: usize, unit: Option<&str>) {
        let text = table.cell(column);
        let is_hopeful = |found: usize| self.cells - found < PATIENCE + found;
        let (seeks_times, seeks_durations) = (is_hopeful(self.times), is_hopeful(self.durations));
        self.times += usize::from(seeks_times && unit.is_none() && self.dates.add(table, column));
        self.durations += usize::from(seeks_durations && table.duration(column).is_some());
        self.cells += 1;
        self.words += if self.cells <= WORDED_CELLS { word_count(text) } else { 0 };
        let Some(unit) = unit else {
            self.first_text.get_or_insert_with(|| (text.to_owned(), no_number(table, column)));
            return;
        };
        let known = self.units.len();
        self.quantities += 1;
        self.units.add(unit, MOST_UNITS + 1);
        if self.units.len() > known && units::measure(unit).starts_with(char::is_alphabetic) {
            self.first_units.push((unit.to_owned(), no_number(table, column)));
        }
    }

    /// The mean number of words in a cell, rounded down.
    pub fn mean_words(&self) -> usize {
        self.words / self.cells.clamp(1, WORDED_CELLS)
    }

    /// Whether they are lengths of time, and not amounts of one unit such as `5 m`.
    pub fn are_durations(&self) -> bool {
        let is_days = |unit: &String| durations::unit_named(unit) == durations::unit_named("days");
        self.quantities < self.cells || self.units.len() > 1 || self.units.spellings().all(is_days)
    }
}

/// The error for the current cell of a column that holds amounts.
pub(crate) fn no_number(table: &Table, column: usize) -> DataError {
    let problem = match (table.cell(column), part_of(&table.columns()[column])) {
        (MISFIT, Some((list, _))) => {
            let length = table.find_each(list, "").map_or(0, |parts| parts.len());
            let problem = format!(
                "`{}` is not a list of {length} numbers, as its first is; correct it, make it null, or list the column in `data.ignore`",
                crate::wording::shown(list)
            );
            return table.error(None, problem);
        }
        (text, _) => format!(
            "{} is not a number, though most of the column is; correct it, list it in `data.missing`, or list the \
             column in `data.categorical` or `data.ignore`",
            quoted(text)
        ),
    };
    table.error(Some(column), problem)
}
