//! The inputs of a column of numbers: a linear one always, and more where far values flatten the rest in that one.

use serde::{Deserialize, Serialize};

use super::moments::{Moments, Standard};

/// The sample has from half this many values to this many.
const SAMPLE: usize = 2_048;
/// With fewer values, none is evidently far.
const LEAST: usize = 30;
/// The rest are flattened if the standard deviation is this many times their spread.
const FLATTENING: f64 = 4.0;
/// A code lies this many of the other values' standard deviations away from them.
const CODE_DISTANCE: f64 = 10.0;
/// From a median deviation to the standard deviation of a normal variable.
const NORMAL: f64 = 1.4826;

/// One input that is made from a number.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Term {
    /// The number, scaled.
    Scaled(Scale),
    /// 1 for this value, and else 0.
    Equals(f64),
}

/// From a number to a standardised input.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Scale {
    /// It comes last.
    pub standard: Standard,
    /// The input is clipped this far from 0.
    pub reach: f64,
    /// A number that this input passes over, as it does a gap.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<f64>,
    /// For a heavy tail: the number is first standardised by this, and its `asinh` is taken.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub squeeze: Option<Standard>,
}

impl Scale {
    pub(crate) fn plain(standard: Standard) -> Self {
        Self { standard, reach: Standard::REACH, code: None, squeeze: None }
    }

    /// `None` for the code.
    #[inline]
    pub(crate) fn apply(&self, value: f64) -> Option<f32> {
        let squeezed = self.squeeze.map_or(value, |squeeze| squeezed(squeeze, value));
        (self.code != Some(value)).then(|| self.standard.within(self.reach, squeezed))
    }
}

impl Term {
    pub(crate) fn apply(&self, value: f64) -> f32 {
        match self {
            Self::Scaled(scale) => scale.apply(value).unwrap_or(0.0),
            Self::Equals(code) => f32::from(value == *code),
        }
    }

    /// As an input that is added to the column `name`.
    pub(crate) fn name(&self, name: &str) -> String {
        match self {
            Self::Scaled(_) => format!("{name} compressed"),
            Self::Equals(code) => format!("{name}={code}"),
        }
    }

    pub(crate) fn note(&self, name: &str) -> Option<String> {
        match self {
            Self::Equals(code) => Some(format!(
                "In `{name}`, {code} lies far from all other values, so it may be a code, and gets an input of its own."
            )),
            Self::Scaled(scale) => scale.squeeze.map(|_| {
                format!("`{name}` has a heavy tail or outliers, so a compressed input is added beside its linear one.")
            }),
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

    /// The inputs to add to the linear one.
    pub fn added(&self) -> Vec<Term> {
        let mut sorted = self.sample.clone();
        sorted.sort_unstable_by(f64::total_cmp);
        let code = self.range.into_iter().find(|&end| is_code(end, &sorted));
        sorted.retain(|&value| Some(value) != code);
        let rest = if code.is_some() { standard_of(sorted.iter().copied()) } else { self.moments.standard() };
        let scale = match usual(&sorted).filter(|usual| rest.sd > FLATTENING * usual.sd) {
            Some(usual) => compressed(&sorted, usual),
            None => code.map(|_| Scale::plain(rest)),
        };
        let scale = scale.map(|scale| Term::Scaled(Scale { code, ..scale }));
        scale.into_iter().chain(code.map(Term::Equals)).collect()
    }
}

fn squeezed(Standard { mean, sd }: Standard, value: f64) -> f64 {
    ((value - mean) / sd).asinh()
}

/// Around the `usual` values, or from a little above zero, where it is a logarithm: whichever spreads them more.
fn compressed(sorted: &[f64], usual: Standard) -> Option<Scale> {
    let positive = &sorted[sorted.partition_point(|&value| value <= 0.0)..];
    let least = positive.get(positive.len() / 100).filter(|_| sorted[0] >= 0.0);
    let with_spread = |squeeze: Standard| {
        let values = Vec::from_iter(sorted.iter().map(|&value| squeezed(squeeze, value)));
        let standard = standard_of(values.iter().copied());
        let scale = Scale { squeeze: Some(squeeze), ..Scale::plain(standard) };
        Some((self::usual(&values)?.sd / standard.sd, scale)).filter(|(spread, _)| spread.is_finite())
    };
    let squeezes = [usual].into_iter().chain(least.map(|&sd| Standard { mean: 0.0, sd }));
    squeezes.filter_map(with_spread).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, scale)| scale)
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
        first < last && gap > (last - first).max(CODE_DISTANCE * standard_of(rest.iter().copied()).sd);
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
