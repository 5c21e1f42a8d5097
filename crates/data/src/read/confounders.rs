//! The confounders that training observes, and the same columns of the evaluation splits.

use super::amounts::Amounts;
use super::cells::{Cells, FEW_LEVELS, Levels, MAX_LEVELS};
use super::files::Files;
use crate::error::DataError;
use crate::rows::{Observed, ObservedValues};
use crate::wording::quoted;

/// A confounder's column in the training rows.
pub(crate) struct Confounder {
    pub observed: Observed,
    /// `None` for categories.
    amounts: Option<Amounts>,
}

impl Confounder {
    pub fn of(files: &Files, cells: &Cells, rows: &[usize]) -> Result<Self, DataError> {
        let (census, listed) = (cells.census(rows), cells.nominal || files.is_categorical(&cells.name));
        if let Some(row) = census.word_among_numbers.filter(|_| !listed) {
            let problem = format!(
                "{} is not a number, though most of the column is; correct it, or list the column in `data.categorical`",
                quoted(&cells.values[row])
            );
            return Err(cells.error(Some(row), problem));
        }
        let amounts = match census.levels.names.len() {
            0 | 1 => {
                let problem = "it has fewer than two values in the training rows, so there is nothing to adjust \
                               for; fill it in, or remove it from `pinpointer.columns`";
                return Err(cells.error(None, problem));
            }
            _ if !listed && !census.is_categorical => Some(Amounts::Numbers),
            count
                if !listed
                    && count > FEW_LEVELS
                    && let Some(times) = Amounts::of_times(cells, rows)? =>
            {
                let note = format!("Column `{}` is read as dates or times, which are amounts.", cells.name);
                files.table.notes.add(note);
                Some(times)
            }
            ..=MAX_LEVELS => {
                cells.note(&census.levels, &files.table);
                None
            }
            _ => {
                let problem =
                    "it has more than 1,000 categories; name a coarser column in `pinpointer.columns`";
                return Err(cells.error(None, problem));
            }
        };
        let values = values(amounts, cells, rows, || census.levels);
        Ok(Self { observed: Observed { name: cells.name.clone(), values }, amounts })
    }

    /// In some `rows` of a split, if it is among their `columns`. They may have categories that training has not.
    pub fn in_split(&self, columns: &[Cells], rows: &[usize]) -> Option<Observed> {
        let name = self.observed.name.clone();
        let cells = columns.iter().find(|cells| cells.name.eq_ignore_ascii_case(&name))?;
        Some(Observed { name, values: values(self.amounts, cells, rows, || cells.census(rows).levels) })
    }
}

fn values(
    amounts: Option<Amounts>,
    cells: &Cells,
    rows: &[usize],
    levels: impl FnOnce() -> Levels,
) -> ObservedValues {
    if let Some(amounts) = amounts {
        return ObservedValues::Numbers(amounts.read(cells, rows));
    }
    let levels = levels();
    let codes = rows.iter().map(|&row| levels.code(&cells.values[row])).collect();
    ObservedValues::Categories { names: levels.names, codes }
}
