//! The expected calibration error: how far a model's confidence in its likeliest class is from its accuracy.

use rand::Rng;

use super::RESAMPLES;
use crate::interval::{Draws, TAIL};
use crate::{Interval, Matrix, NumericError, Subjects, linalg};

const BINS: usize = 10;

/// Each row's bin of confidence, and by how much that confidence overshot.
#[derive(Debug, Clone)]
pub(super) struct Calibration(Vec<(usize, f64)>);

impl Calibration {
    pub fn new(probabilities: &Matrix, labels: &[usize]) -> Self {
        let of_row = |(row, class): (usize, usize)| {
            let confidence = probabilities[(row, class)];
            (
                ((confidence * BINS as f64) as usize).min(BINS - 1),
                confidence - f64::from(class == labels[row]),
            )
        };
        Self(linalg::argmax(probabilities).into_iter().enumerate().map(of_row).collect())
    }

    /// Noise in the bins can only be bounded, since it lifts the error of a perfect model above zero.
    pub fn interval(&self, subjects: &Subjects, random: &mut dyn Rng) -> Result<Interval, NumericError> {
        let excesses = self.excesses(&vec![1; self.0.len()]);
        let noise = |counts: &[u32]| {
            Ok(vec![self.excesses(counts).iter().zip(excesses).map(|(drawn, own)| (drawn - own).abs()).sum()])
        };
        let reach = Draws::of(subjects, RESAMPLES, random, &noise)?[0].quantile(1.0 - 2.0 * TAIL);
        let error: f64 = excesses.iter().map(|excess| excess.abs()).sum();
        Ok(Interval::around(error, [(error - reach).max(0.0), (error + reach).min(1.0)]))
    }

    fn excesses(&self, counts: &[u32]) -> [f64; BINS] {
        let mut sums = [0.0; BINS];
        self.0.iter().zip(counts).for_each(|(&(bin, excess), &count)| sums[bin] += excess * f64::from(count));
        let rows: f64 = counts.iter().copied().map(f64::from).sum();
        sums.map(|sum| sum / rows)
    }
}
