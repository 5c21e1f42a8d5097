//! Whether a column holds dates, and whether its days come before its months.

use crate::error::DataError;
use crate::table::Table;
use crate::table::time::{UNORDERED, is_dotted, pattern_of};
use crate::wording::quoted;

/// What the cells of a column show of how it spells dates.
#[derive(Default)]
pub(super) struct Dates {
    first: Option<String>,
    /// The first that could have either order, and the error if none settles it.
    ambiguous: Option<(String, DataError)>,
    /// The first that can only have its month first, and the first that can only have its day first.
    ordered: [Option<String>; 2],
}

impl Dates {
    /// Whether the current cell is a date or a time.
    pub fn add(&mut self, table: &Table, column: usize) -> bool {
        let cell = || table.cell(column).to_owned();
        match table.time(column) {
            [None, None] => return false,
            [month, day] if month == day => _ = self.first.get_or_insert_with(cell),
            [Some(_), Some(_)] => {
                let error = || table.error(Some(column), format!("{} {UNORDERED}", quoted(&cell())));
                self.ambiguous.get_or_insert_with(|| (cell(), error()));
            }
            [_, day] => _ = self.ordered[usize::from(day.is_some())].get_or_insert_with(cell),
        }
        true
    }

    /// Such as `%d/%m/%Y`. It has an order only if the user or some cell has given one.
    pub fn pattern(self, day_first: Option<bool>) -> Result<Option<String>, DataError> {
        let is_day_first = match (day_first, &self.ordered, self.ambiguous) {
            (_, [None, None], None) => {
                let first = self.first.unwrap_or_default();
                let [month, day] = [false, true].map(|order| pattern_of(&first, order));
                return Ok(day.filter(|_| month == day).map(String::from));
            }
            (None, [None, None], Some((cell, error))) if !is_dotted(&cell) => return Err(error),
            (given, [month, day], ambiguous) => {
                let is_day_first = given.unwrap_or(day.is_some() || month.is_none());
                let example = [day, month].into_iter().flatten().next().cloned();
                (is_day_first, example.or(ambiguous.map(|(cell, _)| cell)).unwrap_or_default())
            }
        };
        let (is_day_first, example) = is_day_first;
        let usual = if is_day_first { "%d/%m/%Y" } else { "%m/%d/%Y" };
        Ok(Some(pattern_of(&example, is_day_first).unwrap_or(usual).into()))
    }
}
