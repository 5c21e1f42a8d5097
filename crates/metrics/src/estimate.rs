//! A figure with its standard error.

use crate::interval::Z;
use crate::{Interval, Subjects};

/// The normal quantile that is passed by chance once in a hundred, on either side.
const SURE: f64 = 2.576;

/// A figure whose error is about normal.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Estimate {
    /// The figure.
    pub value: f64,
    /// Its standard error.
    pub error: f64,
}

impl Estimate {
    /// The mean of `values` of about unit size, one for each row of the `subjects`. The error allows for one
    /// more such value, so that a few equal ones are no proof.
    pub fn of_mean(values: &[f64], subjects: &Subjects) -> Self {
        let count = values.len().max(1) as f64;
        let value = values.iter().sum::<f64>() / count;
        let terms = Vec::from_iter(values.iter().map(|own| (own - value) / count));
        Self { value, error: subjects.error_of_sum(&terms).hypot(count.recip()) }
    }

    /// The same, with an independent `error` more.
    #[must_use]
    pub fn with_error(self, error: f64) -> Self {
        Self { error: self.error.hypot(error), ..self }
    }

    /// Its 95% interval, for a figure from −1 to 1.
    pub fn interval(&self) -> Interval {
        Interval::around(self.value, [-Z, Z].map(|reach| (self.value + reach * self.error).clamp(-1.0, 1.0)))
    }

    /// The least and the most that it can be, at a level of 1% over so many `tests`.
    pub fn limits(&self, tests: usize) -> [f64; 2] {
        // No less than Bonferroni's quantile, since a normal tail falls faster than its density.
        let reach = (SURE * SURE + 2.0 * (tests.max(1) as f64).ln()).sqrt() * self.error;
        [self.value - reach, self.value + reach]
    }
}
