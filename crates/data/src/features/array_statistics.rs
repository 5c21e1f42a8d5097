//! What the training rows show of each column of an array.

use rayon::prelude::*;

use crate::error::DataError;
use crate::notes::Notes;
use crate::read::array_file::{ArrayFile, ArrayRow};
use crate::survey::amounts::{Amounts, Term};
use crate::survey::moments::{Moments, Standard};
use crate::wording::listed;

/// Rounding to `f32` blurs a column that lies this many standard deviations from zero by a tenth of one.
const FAR_FROM_ZERO: f64 = 1e6;
/// The most columns that are searched for far values, each of which needs a sample.
const MOST_SEARCHED: usize = 4_096;

pub(super) struct Statistics {
    pub moments: Vec<Moments>,
    /// In their place, if the columns are searched.
    amounts: Vec<Amounts>,
    has_wide_rows: bool,
}

impl Statistics {
    pub fn new(width: usize, searches: bool) -> Self {
        let searched = if searches && width <= MOST_SEARCHED { width } else { 0 };
        Self {
            moments: vec![Moments::default(); width - searched],
            amounts: vec![Amounts::default(); searched],
            has_wide_rows: false,
        }
    }

    pub fn add(&mut self, row: ArrayRow, is_wide: bool) {
        self.has_wide_rows = matches!(row, ArrayRow::Wide(_));
        if !self.amounts.is_empty() {
            row.visit(is_wide, |column, value| self.amounts[column].add(value));
        } else if !self.moments.is_empty() {
            row.visit(is_wide, |column, value| self.moments[column].add(value));
        }
    }

    /// Completes `moments`. They are of the values at full precision, and this is true, if rounding blurs some column.
    pub fn refit_if_blurred(
        &mut self,
        file: &ArrayFile,
        is_training: impl Fn(usize) -> bool,
    ) -> Result<bool, DataError> {
        let is_far = |Standard { mean, sd }: Standard| mean.abs() > FAR_FROM_ZERO * sd;
        self.moments.extend(self.amounts.iter().map(|amounts| amounts.moments));
        if !self.has_wide_rows || !self.moments.iter().map(Moments::standard).any(is_far) {
            return Ok(false);
        }
        let mut wide = Self::new(self.moments.len(), !self.amounts.is_empty());
        file.each_row(|row, values| {
            if is_training(row) {
                wide.add(values, true);
            }
            Ok(())
        })?;
        wide.moments.extend(wide.amounts.iter().map(|amounts| amounts.moments));
        // A constant is far from zero too.
        let is_blurred = wide.moments.iter().map(Moments::standard).any(|own| own.sd > 0.0 && is_far(own));
        if is_blurred {
            *self = wide;
        }
        Ok(is_blurred)
    }

    /// The inputs to add for a code or a heavy tail, each with its column.
    pub fn added(&self, notes: &Notes) -> Vec<(usize, Term)> {
        let found: Vec<_> = self.amounts.par_iter().map(Amounts::added).collect();
        let odd = Vec::from_iter(
            (0..found.len()).filter(|&column| !found[column].is_empty()).map(|column| format!("x[{column}]")),
        );
        if !odd.is_empty() {
            let names = listed(&odd);
            notes.add(format!("Some values of {names} lie far from the rest, so compressed inputs are added beside the linear ones."));
        }
        (0..)
            .zip(found)
            .flat_map(|(column, terms)| terms.into_iter().map(move |term| (column, term)))
            .collect()
    }
}
