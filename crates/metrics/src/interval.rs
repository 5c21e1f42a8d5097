//! 95% intervals: Wilson's for a share, and the bootstrap for anything else.

use std::fmt;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, RngExt, SeedableRng};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{NumericError, Subjects};

/// The chance that the truth lies beyond one given end of an interval,
pub(crate) const TAIL: f64 = 0.025;
/// and where that is on the standard normal.
pub(crate) const Z: f64 = 1.96;

/// An estimate and its 95% interval, which contains it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    /// The estimate.
    pub value: f64,
    /// The interval's lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
}

impl Interval {
    /// From `low` to `high`, or farther if `value` is outside.
    pub fn around(value: f64, [low, high]: [f64; 2]) -> Self {
        Self { value, low: low.min(value), high: high.max(value) }
    }

    /// Wilson's interval for a `share` of so many `rows`.
    pub fn of_share(share: f64, rows: f64) -> Self {
        Self::of_share_among(share, rows, 1)
    }

    /// The same, widened so that it holds though it was picked from `count` such shares.
    pub(crate) fn of_share_among(share: f64, rows: f64, count: usize) -> Self {
        // No less than Bonferroni's quantile, since a normal tail falls faster than its density.
        let ratio = (Z * Z + 2.0 * (count.max(1) as f64).ln()) / rows.max(f64::EPSILON);
        let reach = (ratio * share * (1.0 - share) + ratio * ratio / 4.0).sqrt();
        Self::around(
            share,
            [-reach, reach].map(|side| ((share + ratio / 2.0 + side) / (1.0 + ratio)).clamp(0.0, 1.0)),
        )
    }
}

/// Whether a `share` of so many `rows` is surely under the `usual` one, though it was picked from `count` such shares.
/// Chernoff's bound holds for a handful of rows, where the normal tail does not.
pub fn falls_short(share: f64, rows: f64, usual: f64, count: usize) -> bool {
    let term = |own: f64, other: f64| if own > 0.0 { own * (own / other).ln() } else { 0.0 };
    let surprise = rows * (term(share, usual) + term(1.0 - share, 1.0 - usual));
    share < usual && surprise > (count as f64 / (2.0 * TAIL)).ln()
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = f.precision().unwrap_or(3);
        write!(f, "{:.digits$} [{:.digits$}, {:.digits$}]", self.value, self.low, self.high)
    }
}

/// Some figures of a sample, from how many times it has each row.
type Statistic<'a> = &'a (dyn Fn(&[u32]) -> Result<Vec<f64>, NumericError> + Sync);

/// One figure over bootstrap resamples, in order, and what their spread is widened by. A resample in which it is undefined is left out.
pub(crate) struct Draws(Vec<f64>, f64);

impl Draws {
    /// For each value of `statistic`, over samples of the `subjects`.
    pub fn of(
        subjects: &Subjects,
        resamples: usize,
        random: &mut dyn Rng,
        statistic: Statistic,
    ) -> Result<Vec<Self>, NumericError> {
        NumericError::check_at_least("resamples", 1, resamples)?;
        // A seed for each resample makes the result the same for any number of threads.
        let seeds: Vec<u64> = (0..resamples).map(|_| random.random()).collect();
        let resampled = seeds
            .par_iter()
            .map(|&seed| statistic(&subjects.resample(&mut Xoshiro256PlusPlus::seed_from_u64(seed))));
        let widening = subjects.widening();
        let resampled: Vec<Vec<f64>> = resampled.collect::<Result<_, _>>()?;
        let of_figure = |place: usize| {
            let mut draws: Vec<f64> = resampled.iter().map(|values| values[place]).collect();
            draws.retain(|draw| draw.is_finite());
            draws.sort_by(f64::total_cmp);
            Self(draws, widening)
        };
        Ok((0..resampled[0].len()).map(of_figure).collect())
    }

    /// Interpolates between neighbours, as NumPy does. NaN if there are no draws.
    pub fn quantile(&self, share: f64) -> f64 {
        let Some(last) = self.0.len().checked_sub(1) else { return f64::NAN };
        let at = |share: f64| {
            let place = share * last as f64;
            let [below, above] = [place.floor(), place.ceil()].map(|place| self.0[place as usize]);
            below + (above - below) * place.fract()
        };
        at(share) + (self.1 - 1.0) * (at(share) - at(0.5))
    }

    /// The percentile interval.
    pub fn interval(&self, value: f64) -> Interval {
        Interval::around(value, [TAIL, 1.0 - TAIL].map(|share| self.quantile(share)))
    }

    /// The same with the draws' mean moved to `value`, for a statistic whose bias `value` is free of.
    pub fn centred_on(&self, value: f64) -> Interval {
        let shift = value - self.0.iter().sum::<f64>() / self.0.len() as f64;
        Interval::around(value, [TAIL, 1.0 - TAIL].map(|share| self.quantile(share) + shift))
    }
}
