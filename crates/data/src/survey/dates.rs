//! A column of dates or times, and whether its days come before its months.

use serde::{Deserialize, Serialize};

use super::amounts::Amounts;
use crate::error::DataError;
use crate::table::time::Readings;
use crate::table::{Sheet, Table};
use crate::wording::quoted;

/// It holds dates if no more than one cell in this many is something else.
const ONE_IN: usize = 10;

/// How a column spelt its dates in training.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Dated {
    /// `None` if the order did not matter.
    pub day_first: Option<bool>,
}

/// The training cells of a column, read with the month first and with the day first.
#[derive(Default)]
pub(crate) struct Dates {
    orders: [Amounts; 2],
    cells: usize,
    /// The first whose meaning hangs on the order.
    example: Option<String>,
}

impl Dates {
    pub fn add(&mut self, table: &Table, column: usize) {
        self.cells += 1;
        if self.non_dates() > ONE_IN + self.cells / 2 {
            return;
        }
        let readings = table.time(column);
        self.orders
            .iter_mut()
            .zip(readings)
            .for_each(|(order, time)| time.into_iter().for_each(|time| order.add(time)));
        if readings[0] != readings[1] {
            self.example.get_or_insert_with(|| table.cell(column).to_owned());
        }
    }

    fn non_dates(&self) -> usize {
        self.cells - self.orders[0].moments.count.max(self.orders[1].moments.count)
    }

    /// If nearly all the `present` cells are dates: their values, their spelling, and a note on the column `name`.
    pub fn settled(
        &self,
        name: &str,
        present: usize,
        day_first: Option<bool>,
    ) -> Option<(&Amounts, Dated, String)> {
        let [month, day] = self.orders.each_ref().map(|order| order.moments.count);
        let has_points =
            self.example.as_ref().is_some_and(|example| example.chars().take(3).any(|letter| letter == '.'));
        let is_day_first = day_first.unwrap_or(day > month || (day == month && has_points));
        let amounts = &self.orders[usize::from(is_day_first)];
        let non_dates = present - amounts.moments.count;
        let mut note = format!("Column `{name}` is read as dates or times, which are amounts.");
        if let Some(example) = self.example.as_ref().filter(|_| day == month && day_first.is_none()) {
            let first = if is_day_first { "day" } else { "month" };
            note += &format!(
                " In {}, the {first} is taken to come first; if not, set `data.day_first = {}`.",
                quoted(example),
                !is_day_first
            );
        }
        if non_dates > 0 {
            note += &format!(" {non_dates} of its cells are neither, and count as missing.");
        }
        let dated = Dated { day_first: self.example.as_ref().map(|_| is_day_first) };
        (present > 0 && ONE_IN * non_dates <= present).then_some((amounts, dated, note))
    }
}

impl Dated {
    /// For the `column` of another file: as the user says, or else as its own dates show, or else as in training.
    pub fn in_file(self, sheet: &Sheet, column: usize) -> Result<Self, DataError> {
        let mut day_first = sheet.options.day_first;
        if day_first.is_none() && sheet.can_reopen() {
            let mut table = sheet.open()?;
            while day_first.is_none() && table.advance()? {
                match table.time(column) {
                    [month, day] if month.is_some() != day.is_some() => day_first = Some(day.is_some()),
                    // Spelt so that the order never matters, unless this is a day such as 01/01.
                    [Some(month), Some(day)] if month == day && !is_ordered(table.cell(column)) => break,
                    _ => {}
                }
            }
        }
        Ok(Self { day_first: day_first.or(self.day_first) })
    }

    /// The current cell's seconds; `None` if it is no date.
    pub fn read(self, table: &Table, column: usize) -> Result<Option<f64>, DataError> {
        let readings: Readings = table.time(column);
        let problem = match (self.day_first, readings) {
            (_, [month, day]) if month == day => return Ok(day),
            (Some(day_first), _) => return Ok(readings[usize::from(day_first)]),
            (None, [Some(_), Some(_)]) => {
                "could have its day or its month first; say which with `data.day_first`"
            }
            (None, [month, day]) => return Ok(month.or(day)),
        };
        Err(table.error(Some(column), format!("{} {problem}", quoted(table.cell(column)))))
    }
}

/// Whether it starts with a day or a month in figures.
fn is_ordered(cell: &str) -> bool {
    cell.find(['/', '.', '-']).is_some_and(|end| end <= 2)
}
