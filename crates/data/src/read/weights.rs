//! The user's weight for each training row: `data.weights`.

use super::cells::Cells;
use crate::error::DataError;
use crate::wording::quoted;

/// The weights in the training `rows` of `cells`, scaled so that the largest is 1.
pub(crate) fn read(cells: &Cells, rows: &[usize]) -> Result<Vec<f64>, DataError> {
    let weight = |&row: &usize| {
        let cell = &cells.values[row];
        cells.number(row).filter(|&weight| weight >= 0.0).ok_or_else(|| {
            let found = if cell.is_empty() { "missing".into() } else { quoted(cell) };
            cells.error(Some(row), format!("the weight is {found}; give a number that is 0 or more"))
        })
    };
    let weights = rows.iter().map(weight).collect::<Result<Vec<_>, _>>()?;
    let largest = weights.iter().copied().fold(0.0, f64::max);
    if largest == 0.0 {
        return Err(cells.error(None, "every training row's weight is zero; give some a positive one"));
    }
    Ok(weights.iter().map(|weight| weight / largest).collect())
}
