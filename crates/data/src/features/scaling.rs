//! Centring and scaling by statistics of the training rows.

use serde::{Deserialize, Serialize};

use crate::survey::moments::{Moments, Standard};

/// The centre and scale of every column of a matrix.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Scaling(Vec<Standard>);

impl Scaling {
    /// With `common`, every column that varies takes the largest scale. `None` if no column varies.
    pub fn fit(columns: &[Moments], common: bool) -> Option<Self> {
        let mut columns: Vec<Standard> = columns.iter().map(Moments::standard).collect();
        let largest = columns.iter().map(|column| column.sd).fold(0.0, f64::max);
        if common {
            columns.iter_mut().filter(|column| column.sd > 0.0).for_each(|column| column.sd = largest);
        }
        (largest > 0.0).then_some(Self(columns))
    }

    /// As [`Self::fit`], for rows of `width` values in memory, each column on its own scale.
    pub fn fit_rows(values: &[f32], width: usize) -> Option<Self> {
        let mut columns = vec![Moments::default(); width];
        values.iter().enumerate().for_each(|(at, &value)| columns[at % width].add(value.into()));
        Self::fit(&columns, false)
    }

    pub fn unit(width: usize) -> Self {
        Self(vec![Standard { mean: 0.0, sd: 1.0 }; width])
    }

    pub fn width(&self) -> usize {
        self.0.len()
    }

    pub fn columns(&self) -> &[Standard] {
        &self.0
    }

    /// Scales whole rows in place, and clips them.
    pub fn apply(&self, values: &mut [f32]) {
        for row in values.chunks_mut(self.width()) {
            row.iter_mut()
                .zip(&self.0)
                .for_each(|(value, column)| *value = column.within(Standard::CLIP, f64::from(*value)));
        }
    }
}
