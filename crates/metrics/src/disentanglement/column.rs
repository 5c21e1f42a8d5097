//! One column, on a scale where nothing overflows.

/// The number of bins of equal width that a column is cut into.
pub const BINS: usize = 20;
/// Keeps a value on a bin's edge in the upper bin, however the column was rescaled.
const EDGE_TOLERANCE: f64 = 1e-5;

/// A column's width and tails.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Moments {
    /// The standard deviation, with no correction for the sample's size.
    pub sd: f64,
    /// The fourth standardised moment: 3 for a Gaussian. It is 0 for a constant.
    pub kurtosis: f64,
}

/// The moments of finite `values`.
pub fn moments(values: &[f64]) -> Moments {
    let column = Centred::new(values);
    let variance = column.moment(2);
    let kurtosis = if variance > 0.0 { column.moment(4) / variance.powi(2) } else { 0.0 };
    Moments { sd: column.half_range * (2.0 * variance.sqrt()), kurtosis }
}

/// A column divided by its range, less its mean. A constant is all zeros.
pub(super) struct Centred {
    pub values: Vec<f64>,
    /// Half, since the whole can overflow.
    pub half_range: f64,
}

impl Centred {
    pub fn new(values: &[f64]) -> Self {
        let (mut values, half_range) = on_unit_scale(values);
        let centre = mean(values.iter().copied());
        values.iter_mut().for_each(|value| *value -= centre);
        Self { values, half_range }
    }

    pub fn moment(&self, order: i32) -> f64 {
        mean(self.values.iter().map(|value| value.powi(order)))
    }
}

/// `values` scaled to [0, 1], and half their range.
pub(super) fn on_unit_scale(values: &[f64]) -> (Vec<f64>, f64) {
    let halves = || values.iter().map(|value| value / 2.0);
    let low = halves().fold(f64::INFINITY, f64::min);
    let half_range = halves().fold(0.0, |widest, half| (half - low).max(widest));
    (
        halves().map(|half| if half_range > 0.0 { (half - low) / half_range } else { 0.0 }).collect(),
        half_range,
    )
}

/// The bin of each value.
pub(super) fn binned(values: &[f64]) -> Vec<usize> {
    let bin = |share: f64| ((share * BINS as f64 + EDGE_TOLERANCE) as usize).min(BINS - 1);
    on_unit_scale(values).0.into_iter().map(bin).collect()
}

/// The mean, or 0 of nothing.
pub(super) fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len().max(1);
    values.sum::<f64>() / count as f64
}

/// The entropy in nats of outcomes with these weights, which need not sum to 1.
pub(super) fn entropy(weights: &[f64]) -> f64 {
    let total: f64 = weights.iter().sum();
    weights.iter().filter(|&&weight| weight > 0.0).map(|weight| weight / total * (total / weight).ln()).sum()
}
