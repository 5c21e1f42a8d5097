use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, RngExt, SeedableRng};
use rayon::prelude::*;

use crate::NumericError;

/// The share of resamples beyond each end of an interval.
const TAIL: f64 = 0.025;

/// An estimate with its 95% percentile bootstrap interval, which need not contain it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Interval {
    /// The estimate from all rows.
    pub value: f64,
    /// The 2.5th percentile over resamples.
    pub low: f64,
    /// The 97.5th.
    pub high: f64,
}

/// An interval for each value of `statistic`, which is told how many times each row was drawn.
pub(super) fn intervals(
    rows: usize,
    resamples: usize,
    random: &mut impl Rng,
    statistic: impl Fn(&[u32]) -> Result<Vec<f64>, NumericError> + Sync,
) -> Result<Vec<Interval>, NumericError> {
    // A seed for each resample makes the result the same for any number of threads.
    let seeds: Vec<u64> = (0..resamples).map(|_| random.random()).collect();
    let values = statistic(&vec![1; rows])?;
    let resampled = seeds.par_iter().map(|&seed| {
        let (mut random, mut counts) = (Xoshiro256PlusPlus::seed_from_u64(seed), vec![0; rows]);
        (0..rows).for_each(|_| counts[random.random_range(0..rows)] += 1);
        statistic(&counts)
    });
    let resampled: Vec<Vec<f64>> = resampled.collect::<Result<_, _>>()?;
    let intervals = values.into_iter().enumerate().map(|(place, value)| {
        let mut draws: Vec<f64> = resampled.iter().map(|values| values[place]).collect();
        draws.sort_by(f64::total_cmp);
        let [low, high] = [TAIL, 1.0 - TAIL].map(|share| quantile(&draws, share).unwrap_or(value));
        Interval { value, low, high }
    });
    Ok(intervals.collect())
}

/// Interpolates between neighbours, as NumPy does.
fn quantile(sorted: &[f64], share: f64) -> Option<f64> {
    let place = share * sorted.len().checked_sub(1)? as f64;
    let (below, above) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
    Some(below + (above - below) * place.fract())
}
