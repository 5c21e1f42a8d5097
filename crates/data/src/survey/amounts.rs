//! How a column of numbers is scaled, so that a few far values do not flatten the rest.

use serde::{Deserialize, Serialize};

use super::moments::{Moments, Standard};

/// The sample has from half this many values to this many.
const SAMPLE: usize = 2_048;
/// With fewer values, none is evidently far.
const LEAST: usize = 30;
/// The rest are flattened if the standard deviation is this many times their spread.
const FLATTENING: f64 = 4.0;
/// Past this share, far values are a heavy tail.
const MOST_OUTLIERS: f64 = 0.02;
/// From a median deviation to the standard deviation of a normal variable.
const NORMAL: f64 = 1.4826;

/// From a column's number to its input.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Scale {
    /// It comes last.
    pub standard: Standard,
    /// A number that marks a missing value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<f64>,
    /// For a heavy tail: the number is first standardised by this, unclipped, and its `asinh` is taken.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub squeeze: Option<Standard>,
}

impl Scale {
    pub(crate) fn plain(standard: Standard) -> Self {
        Self { standard, code: None, squeeze: None }
    }

    /// `None` if it is missing.
    #[inline]
    pub(crate) fn apply(&self, value: f64) -> Option<f32> {
        let squeezed = self.squeeze.map_or(value, |Standard { mean, sd }| ((value - mean) / sd).asinh());
        (self.code != Some(value)).then(|| self.standard.apply(squeezed))
    }
}

/// Why a column is not simply standardised.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Oddity {
    /// This value recurs, far from all others.
    Code(f64),
    /// A few lie far out, and this is the farthest.
    Outliers(f64),
    HeavyTail,
}

impl Oddity {
    pub fn note(self, name: &str) -> String {
        match self {
            Self::Code(code) => format!(
                "In column `{name}`, {code} lies far from all other values, so it is taken for a code and gets an input \
                 of its own. `data.missing` says which values are missing."
            ),
            Self::Outliers(far) => {
                format!(
                    "Column `{name}` has outliers, such as {far}. It is scaled without them, and they are clipped."
                )
            }
            Self::HeavyTail => {
                format!("Column `{name}` has a heavy tail, so it is read on a logarithmic scale.")
            }
        }
    }
}

/// A column's training values.
#[derive(Clone)]
pub(crate) struct Amounts {
    pub moments: Moments,
    pub range: [f64; 2],
    sample: Vec<f64>,
    /// The share of values that is sampled, out of 2⁶⁴.
    share: u64,
}

impl Default for Amounts {
    fn default() -> Self {
        Self {
            moments: Moments::default(),
            range: [f64::INFINITY, f64::NEG_INFINITY],
            sample: Vec::new(),
            share: u64::MAX,
        }
    }
}

impl Amounts {
    #[inline]
    pub fn add(&mut self, value: f64) {
        self.moments.add(value);
        self.range = [self.range[0].min(value), self.range[1].max(value)];
        // Steps of the golden ratio, which no period of the rows falls in with.
        if (self.moments.count as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) <= self.share {
            self.keep(value);
        }
    }

    #[cold]
    fn keep(&mut self, value: f64) {
        self.sample.push(value);
        if self.sample.len() == SAMPLE {
            self.sample = self.sample.iter().copied().step_by(2).collect();
            self.share /= 2;
        }
    }

    /// With what is odd about them. No value is taken for a code unless it `guesses_code`.
    pub fn scale(&self, guesses_code: bool) -> (Scale, Vec<Oddity>) {
        let mut scale = Scale::plain(self.moments.standard());
        let mut sorted = self.sample.clone();
        sorted.sort_unstable_by(f64::total_cmp);
        let mut ends = self.range;
        scale.code = self.range.into_iter().find(|&end| guesses_code && is_code(end, &sorted));
        if let Some(code) = scale.code {
            sorted.retain(|&value| value != code);
            scale.standard = standard_of(sorted.iter().copied());
            ends = [sorted[0], sorted[sorted.len() - 1]];
        }
        let mut oddities = Vec::from_iter(scale.code.map(Oddity::Code));
        let Some(usual) = usual(&sorted).filter(|usual| scale.standard.sd > FLATTENING * usual.sd) else {
            return (scale, oddities);
        };
        let distance = |value: f64| (value - usual.mean).abs();
        let near = sorted.iter().copied().filter(|&value| distance(value) <= Standard::CLIP * usual.sd);
        if near.clone().count() as f64 >= (1.0 - MOST_OUTLIERS) * sorted.len() as f64 {
            scale.standard = standard_of(near);
            oddities.push(Oddity::Outliers(ends[usize::from(distance(ends[1]) > distance(ends[0]))]));
        } else {
            // From a little above zero, asinh is a logarithm.
            let positive = &sorted[sorted.partition_point(|&value| value <= 0.0)..];
            let least = positive.get(positive.len() / 100).filter(|_| ends[0] >= 0.0);
            let squeeze = least.map_or(usual, |&sd| Standard { mean: 0.0, sd });
            scale.standard =
                standard_of(sorted.iter().map(|value| ((value - squeeze.mean) / squeeze.sd).asinh()));
            scale.squeeze = Some(squeeze);
            oddities.push(Oddity::HeavyTail);
        }
        (scale, oddities)
    }
}

fn standard_of(values: impl Iterator<Item = f64>) -> Standard {
    let mut moments = Moments::default();
    values.for_each(|value| moments.add(value));
    moments.standard()
}

/// Whether `end` recurs, beyond a gap that is wider than the rest of the values.
fn is_code(end: f64, sorted: &[f64]) -> bool {
    let rest = Vec::from_iter(sorted.iter().copied().filter(|&value| value != end));
    let [first, .., last] = rest[..] else { return false };
    let gap = (end - first).abs().min((end - last).abs());
    let is_far =
        first < last && gap > (last - first).max(Standard::CLIP * standard_of(rest.iter().copied()).sd);
    is_far && rest.len() >= LEAST && sorted.len() - rest.len() > 1
}

/// The median, and the spread of the values that differ from it, so that a column of mostly zeros has one too.
fn usual(sorted: &[f64]) -> Option<Standard> {
    let mean = *sorted.get(sorted.len() / 2).filter(|_| sorted.len() >= LEAST)?;
    let mut distances =
        Vec::from_iter(sorted.iter().map(|value| (value - mean).abs()).filter(|&distance| distance > 0.0));
    let middle = distances.len().checked_sub(1)? / 2;
    Some(Standard { mean, sd: NORMAL * *distances.select_nth_unstable_by(middle, f64::total_cmp).1 })
}
