//! How nearly a variable takes two values, and where to cut it.

use causalrep_metrics::Matrix;

/// Kurtosis less the square of skewness: 1 for any two-point variable, 3 for a normal one, and
/// infinite for a constant.
pub fn two_point_index(values: &[f64]) -> f64 {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let [second, third, fourth] =
        [2, 3, 4].map(|power| values.iter().map(|value| (value - mean).powi(power)).sum::<f64>() / count);
    if second > 1e-12 * mean * mean {
        fourth / second.powi(2) - third.powi(2) / second.powi(3)
    } else {
        f64::INFINITY
    }
}

/// The threshold that leaves least variance within the two sides.
#[derive(Clone, Copy)]
pub struct Cut {
    threshold: f64,
    /// The rows within a tenth of the distance between the sides' means of it, as a share of the smaller side.
    pub doubt: f64,
}

impl Cut {
    pub fn of(values: &[f64]) -> Self {
        let mut sorted = values.to_vec();
        sorted.sort_by(f64::total_cmp);
        let count = sorted.len() as f64;
        let total = sorted.iter().sum::<f64>();
        let mut below = 0.0;
        let mut best = (0.0, f64::INFINITY, 0.0, 1.0);
        for (size, value) in (1..sorted.len()).map(|size| size as f64).zip(&sorted) {
            below += value;
            let low = below / size;
            let high = (total - below) / (count - size);
            let between = size * (count - size) * (high - low).powi(2);
            if between > best.0 {
                best = (between, f64::midpoint(low, high), high - low, size.min(count - size));
            }
        }
        let (_, threshold, distance, smaller) = best;
        let near = sorted.iter().filter(|value| (*value - threshold).abs() < distance / 10.0).count();
        Self { threshold, doubt: (near as f64 / smaller).min(1.0) }
    }

    pub fn side(&self, value: f64) -> usize {
        usize::from(value > self.threshold)
    }

    pub fn sides(&self, values: &[f64]) -> Matrix {
        Matrix::from_fn(values.len(), 1, |row, _| self.side(values[row]) as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_index_has_its_closed_forms() {
        assert!((two_point_index(&[7.0, 7.0, 7.0, 7.0, -2.0]) - 1.0).abs() < 1e-12);
        let uniform: Vec<f64> = (0..1000).map(f64::from).collect();
        assert!((two_point_index(&uniform) - 1.8).abs() < 1e-4);
        assert_eq!([two_point_index(&[0.0; 3]), two_point_index(&[0.1; 3])], [f64::INFINITY; 2]);
    }

    #[test]
    fn the_cut_falls_between_unequal_groups() {
        let cut = Cut::of(&[0.0, 9.0, 1.0, 0.5, 11.0, 0.5]);
        assert_eq!((cut.threshold, cut.doubt), (5.25, 0.0));
        assert_eq!(Cut::of(&[3.0; 4]).side(3.0), 0);
    }
}
