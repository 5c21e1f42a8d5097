//! Centring and scaling by statistics of the training rows.

use serde::{Deserialize, Serialize};

/// A running mean and variance, by Welford's method.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Moments {
    pub count: usize,
    mean: f64,
    squares: f64,
}

impl Moments {
    pub fn add(&mut self, value: f64) {
        self.count += 1;
        let step = value - self.mean;
        self.mean += step / self.count as f64;
        self.squares += step * (value - self.mean);
    }

    pub fn standard(&self) -> Standard {
        Standard { mean: self.mean, sd: (self.squares / self.count.max(1) as f64).sqrt() }
    }
}

/// One column's centre and scale.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Standard {
    /// The centre.
    pub mean: f64,
    /// The scale.
    pub sd: f64,
}

impl Standard {
    /// Inputs are clipped this many scales from the centre, so that one outlier cannot swamp a row.
    pub const CLIP: f64 = 10.0;

    /// Zero for a column that was constant in training, as nothing was learnt about it.
    pub fn apply(&self, value: f64) -> f32 {
        if self.sd > 0.0 {
            ((value - self.mean) / self.sd).clamp(-Self::CLIP, Self::CLIP) as f32
        } else {
            0.0
        }
    }
}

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

    pub fn columns_mut(&mut self) -> &mut [Standard] {
        &mut self.0
    }

    /// One row, centred before it is rounded.
    pub fn of_wide(&self, row: &[f64]) -> Vec<f32> {
        row.iter().zip(&self.0).map(|(&value, column)| column.apply(value)).collect()
    }

    /// Scales whole rows in place.
    pub fn apply(&self, values: &mut [f32]) {
        for row in values.chunks_mut(self.width()) {
            row.iter_mut().zip(&self.0).for_each(|(value, column)| *value = column.apply(f64::from(*value)));
        }
    }
}
