//! Logistic and least-squares regression with an L2 penalty, on rows of any width, dense or sparse.
//!
//! [`Regressions`] fits several models of the same [`Targets`] at once, such as the folds of a cross-validation,
//! so that they share each pass over the rows. Each is a [`Fit`], and ends as an [`Affine`] map. [`logistic`] runs one
//! on a few dense columns, in coordinates that make it quick.

mod descent;
mod narrow;
mod targets;

use crate::linalg::{self, Matrix, Operator};

pub use descent::Patience;
pub use narrow::logistic;
pub use targets::{Calibration, Targets};

/// Fits share a descent while they have no more coefficients than this together, as it holds many copies.
const MOST_SHARED: usize = 1 << 20;

/// What sets one regression apart from the others.
#[derive(Debug, Clone)]
pub struct Fit {
    /// For each row; 0 leaves it out. They sum to 1.
    pub weights: Vec<f64>,
    /// What each input is multiplied by before its coefficient is penalised; 0 leaves it out.
    pub scale: Vec<f64>,
    /// Orthonormal directions of the inputs that the model may not use. They are 0 where `scale` is.
    pub erased: Matrix,
}

impl Fit {
    /// Applies the scale and the erasure, which commute and are symmetric, to a column of coefficients.
    fn constrain(&self, column: &mut [f64]) {
        column.iter_mut().zip(&self.scale).for_each(|(value, scale)| *value *= scale);
        for direction in (0..self.erased.ncols()).map(|j| self.erased.col_as_slice(j)) {
            let along: f64 = direction.iter().zip(&*column).map(|(a, b)| a * b).sum();
            column.iter_mut().zip(direction).for_each(|(value, part)| *value -= along * part);
        }
    }
}

/// `inputs · weight + bias`
#[derive(Debug, Clone)]
pub struct Affine {
    /// `[inputs, outputs]`
    pub weight: Matrix,
    /// One for each output.
    pub bias: Vec<f64>,
}

impl Affine {
    /// The outputs for `rows`.
    pub fn apply(&self, rows: &dyn Operator) -> Matrix {
        let mut outputs = rows.times(&self.weight);
        for (j, bias) in self.bias.iter().enumerate() {
            outputs.col_as_slice_mut(j).iter_mut().for_each(|output| *output += bias);
        }
        outputs
    }

    /// The sum of this map and `times` the `other`.
    #[must_use]
    pub fn plus(&self, times: f64, other: &Self) -> Self {
        let bias = self.bias.iter().zip(&other.bias).map(|(own, other)| own + times * other).collect();
        Self { weight: &self.weight + &other.weight * times, bias }
    }

    /// This map, then `calibration`.
    #[must_use]
    pub fn calibrated(&self, calibration: &Calibration) -> Self {
        let bias = self.bias.iter().zip(&calibration.offsets);
        Self {
            weight: &self.weight * calibration.scale,
            bias: bias.map(|(bias, offset)| bias * calibration.scale + offset).collect(),
        }
    }
}

/// Regressions of `targets` on `rows`.
pub struct Regressions<'a> {
    rows: &'a dyn Operator,
    targets: &'a Targets,
    fits: &'a [Fit],
    /// Of each input. Coefficients apply to centred inputs, which sets the intercept apart from them.
    means: Vec<f64>,
    /// What the penalty on each input's coefficient is multiplied by.
    ridges: Vec<f64>,
    /// Added to each row's outputs in every fit, and no part of the maps.
    offsets: Option<&'a Matrix>,
    /// If not, it stays 0.
    has_intercept: bool,
    /// For each fit and each of its outputs: a coefficient for each input, then the intercept.
    parameters: Vec<f64>,
}

impl<'a> Regressions<'a> {
    /// All coefficients start at zero. `means` are those of the inputs, or near them.
    pub fn new(rows: &'a dyn Operator, means: Vec<f64>, targets: &'a Targets, fits: &'a [Fit]) -> Self {
        let parameters = vec![0.0; (means.len() + 1) * targets.width() * fits.len()];
        Self {
            rows,
            targets,
            fits,
            ridges: vec![1.0; means.len()],
            offsets: None,
            has_intercept: true,
            means,
            parameters,
        }
    }

    /// With `offsets`, `[rows, outputs]`, the maps explain only what those leave.
    #[must_use]
    pub fn beyond(self, offsets: Option<&'a Matrix>) -> Self {
        Self { offsets, ..self }
    }

    /// Goes on from the present coefficients, to minimise each weighted loss plus `½ penalty ‖coefficients‖²`.
    /// Gives the number of steps.
    pub fn solve(&mut self, penalty: f64, patience: Patience) -> usize {
        let each = self.parameters.len() / self.fits.len().max(1);
        let together = MOST_SHARED.div_ceil(each.max(1));
        let mut solved = Vec::new();
        let mut steps = 0;
        for (fits, start) in self.fits.chunks(together).zip(self.parameters.chunks(together * each.max(1))) {
            let mut point = start.to_vec();
            let evaluate = |point: &[f64]| self.loss(fits, point, penalty);
            steps = steps.max(descent::minimise(&mut point, patience, &evaluate));
            solved.extend(point);
        }
        self.parameters = solved;
        steps
    }

    /// The map of each fit.
    pub fn maps(&self) -> Vec<Affine> {
        let each = self.parameters.chunks((self.means.len() + 1) * self.targets.width());
        self.fits.chunks(1).zip(each).map(|(fit, point)| self.joint_map(fit, point)).collect()
    }

    /// The outputs of all `fits`, side by side.
    fn joint_map(&self, fits: &[Fit], point: &[f64]) -> Affine {
        let width = self.means.len();
        let mut map = Affine { weight: Matrix::zeros(width, point.len() / (width + 1)), bias: Vec::new() };
        for (j, parameters) in point.chunks(width + 1).enumerate() {
            let column = map.weight.col_as_slice_mut(j);
            column.copy_from_slice(&parameters[..width]);
            fits[j / self.targets.width()].constrain(column);
            let at_mean: f64 = column.iter().zip(&self.means).map(|(weight, mean)| weight * mean).sum();
            map.bias.push(parameters[width] - at_mean);
        }
        map
    }

    fn loss(&self, fits: &[Fit], point: &[f64], penalty: f64) -> (f64, Vec<f64>) {
        let width = self.means.len();
        let outputs = self.targets.width();
        let mut errors = self.joint_map(fits, point).apply(self.rows);
        let mut loss = 0.0;
        for (place, fit) in fits.iter().enumerate() {
            if let Some(offsets) = self.offsets {
                let mut own = errors.subcols_mut(place * outputs, outputs);
                own += offsets;
            }
            loss += self.targets.total(&mut errors, place * outputs, &fit.weights);
        }
        let mut sums = self.rows.transposed_times(&errors);
        let mut gradient = Vec::with_capacity(point.len());
        for (j, parameters) in point.chunks(width + 1).enumerate() {
            let of_intercept = errors.col(j).sum();
            let column = sums.col_as_slice_mut(j);
            column.iter_mut().zip(&self.means).for_each(|(sum, mean)| *sum -= of_intercept * mean);
            fits[j / outputs].constrain(column);
            let pulls = || parameters.iter().zip(&self.ridges).map(|(parameter, ridge)| ridge * parameter);
            gradient.extend(column.iter().zip(pulls()).map(|(sum, pull)| sum + penalty * pull));
            gradient.push(if self.has_intercept { of_intercept } else { 0.0 });
            loss += penalty / 2.0 * pulls().zip(parameters).map(|(pull, value)| pull * value).sum::<f64>();
        }
        (loss, gradient)
    }
}

/// Orthonormal columns that span those of `a`.
pub fn span(a: &Matrix) -> Result<Matrix, crate::NumericError> {
    let (values, vectors) = linalg::eigen(&a.transposed_times(a))?;
    let rank = values.iter().take_while(|&&value| value > 1e-10 * values[0]).count();
    Ok(a.times(&Matrix::from_fn(a.ncols(), rank, |i, j| vectors[(i, j)] / values[j].sqrt())))
}

#[cfg(test)]
mod tests;
