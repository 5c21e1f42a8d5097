//! The true factors of some rows.

/// The columns of dSprites' `latents_classes` and `latents_values`. Subsets often lack the first.
pub const DSPRITES_COLUMNS: [&str; 6] = ["colour", "shape", "scale", "orientation", "x", "y"];
/// Factors whose numbers are only codes.
const UNORDERED: [&str; 7] = ["shape", "car", "category", "colour", "color", "background", "class"];

/// What generated each row. Only scores read it.
#[derive(Debug, Clone, PartialEq)]
pub struct Factors {
    /// The name of each factor.
    pub names: Vec<String>,
    /// Finite values, row by row.
    pub values: Vec<f64>,
    /// For each factor, whether its values are amounts. If not, they are codes of categories.
    pub ordered: Vec<bool>,
}

impl Factors {
    /// The mean of Pearson's correlation over the pairs of factors that vary; 0 if there are none.
    pub fn mean_correlation(&self) -> f64 {
        let width = self.names.len();
        let unit_column = |factor: usize| {
            let column = || self.values.iter().skip(factor).step_by(width);
            let mean = column().sum::<f64>() / column().len() as f64;
            let norm = column().map(|value| (value - mean).powi(2)).sum::<f64>().sqrt();
            (norm > 0.0).then(|| column().map(|value| (value - mean) / norm).collect::<Vec<_>>())
        };
        let columns: Vec<_> = (0..width).filter_map(unit_column).collect();
        let pairs = (0..columns.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
        let dot =
            |(a, b): (usize, usize)| columns[a].iter().zip(&columns[b]).map(|(x, y)| x * y).sum::<f64>();
        pairs.clone().map(dot).sum::<f64>() / pairs.count().max(1) as f64
    }
}

/// Whether a factor of whole numbers with this name holds amounts.
pub fn is_ordered(name: &str) -> bool {
    !UNORDERED.iter().any(|known| name.eq_ignore_ascii_case(known))
}

/// Usual names of an archive's factors, likeliest first.
pub(crate) const FACTOR_ENTRIES: [&str; 4] = ["latents_classes", "factors", "labels", "y"];
