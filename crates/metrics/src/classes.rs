//! Regression on one-hot columns, which is only the taking of means. In general it would cost the square of their number.

use crate::Matrix;

/// The class of each row of a one-hot matrix.
pub(crate) struct Classes {
    of_rows: Vec<usize>,
    count: usize,
}

impl Classes {
    /// `None` unless each row of `x` is 0 but for one 1.
    pub fn of(x: &Matrix) -> Option<Self> {
        let mut of_rows = vec![None; x.nrows()];
        for j in 0..x.ncols() {
            for (class, &value) in of_rows.iter_mut().zip(x.col_as_slice(j)) {
                if value != 0.0 && (value != 1.0 || class.replace(j).is_some()) {
                    return None;
                }
            }
        }
        Some(Self { of_rows: of_rows.into_iter().collect::<Option<_>>()?, count: x.ncols() })
    }

    fn sums(&self, values: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut sums = vec![0.0; self.count];
        self.of_rows.iter().zip(values).for_each(|(&class, value)| sums[class] += value);
        sums
    }

    /// `y` less the weighted mean of each row's class, or of all rows if its class has no weight.
    pub fn residuals(&self, y: &Matrix, weights: &[f64]) -> Matrix {
        let (mut left, totals) = (crate::linalg::centred(y, weights), self.sums(weights.iter().copied()));
        for j in 0..y.ncols() {
            let sums =
                self.sums(left.col_as_slice(j).iter().zip(weights).map(|(value, weight)| value * weight));
            for (value, &class) in left.col_as_slice_mut(j).iter_mut().zip(&self.of_rows) {
                *value -= if totals[class] > 0.0 { sums[class] / totals[class] } else { 0.0 };
            }
        }
        left
    }

    /// Helmert's contrasts: each class against all the later ones, with the variance 1.
    pub fn whitened(&self) -> Matrix {
        let (rows, sizes) = (self.of_rows.len() as f64, self.sums(std::iter::repeat(1.0)));
        let (mut white, mut later) = (Matrix::zeros(self.of_rows.len(), self.count), rows);
        for (j, &size) in sizes.iter().enumerate() {
            later -= size;
            let scale =
                if size * later > 0.0 { (rows / (size * later * (size + later))).sqrt() } else { 0.0 };
            for (value, &class) in white.col_as_slice_mut(j).iter_mut().zip(&self.of_rows) {
                *value = scale * (f64::from(class == j) * later - f64::from(class > j) * size);
            }
        }
        white
    }
}

#[cfg(test)]
mod tests {
    use crate::linalg::{self, Operator};

    use super::*;

    #[test]
    fn both_equal_what_any_other_columns_of_that_span_give() {
        let labels = linalg::one_hot(&Vec::from_iter((0..50).map(|row| row * row % 7)), 7);
        let (doubled, y) = (&labels * 2.0, Matrix::from_fn(50, 3, |i, j| ((i * i + j) as f64).sin()));
        assert!(Classes::of(&labels).is_some() && Classes::of(&doubled).is_none());
        let weights = Vec::from_iter((0..50).map(|row| f64::from(1 + row % 3)));
        let [found, expected] = [&labels, &doubled].map(|x| linalg::residuals(&y, x, &weights).unwrap());
        assert!((found - expected).norm_max() < 1e-6);
        let [found, expected] = [&labels, &doubled]
            .map(|x| linalg::whitened(x).unwrap())
            .map(|white| white.times(&white.transpose().to_owned()));
        assert!((found - expected).norm_max() < 1e-6);
    }
}
