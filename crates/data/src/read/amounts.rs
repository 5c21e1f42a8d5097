//! How the cells of a column beside the inputs are read as amounts.

use super::cells::Cells;
use crate::error::DataError;
use crate::table::{durations, time};

/// It is settled on the training rows, so that every file is read alike.
#[derive(Clone, Copy)]
pub(crate) enum Amounts {
    Numbers,
    Dates { day_first: bool },
    Durations,
}

impl Amounts {
    /// If all of the `rows` that are not missing are dates, or all are durations.
    pub fn of_times(cells: &Cells, rows: &[usize]) -> Result<Option<Self>, DataError> {
        let all = |way: Self| {
            let read = |&row: &usize| match cells.values[row].is_empty() {
                true => Some(None),
                false => way.of_row(cells, row).map(Some),
            };
            rows.iter().map(read).collect::<Option<Vec<_>>>()
        };
        let dates = [false, true].map(|day_first| all(Self::Dates { day_first }));
        let is_dotted = || rows.iter().any(|&row| time::is_dotted(&cells.values[row]));
        match (&dates, cells.day_first) {
            ([None, None], _) => Ok(all(Self::Durations).map(|_| Self::Durations)),
            (_, Some(day_first)) => {
                Ok(dates[usize::from(day_first)].is_some().then_some(Self::Dates { day_first }))
            }
            ([Some(month), Some(day)], None) if month != day && !is_dotted() => {
                let row = (0..rows.len()).find(|&place| month[place] != day[place]).map(|place| rows[place]);
                Err(cells.error(row, format!("this date {}", time::UNORDERED)))
            }
            ([_, day], None) => Ok(Some(Self::Dates { day_first: day.is_some() })),
        }
    }

    /// A time is in seconds. A cell that cannot be read so is missing.
    pub fn read(self, cells: &Cells, rows: &[usize]) -> Vec<Option<f64>> {
        rows.iter().map(|&row| self.of_row(cells, row)).collect()
    }

    fn of_row(self, cells: &Cells, row: usize) -> Option<f64> {
        match self {
            Self::Numbers => cells.number(row),
            Self::Dates { day_first } => time::read(&cells.values[row])[usize::from(day_first)],
            Self::Durations => durations::read(&cells.values[row]),
        }
    }
}
