//! Multinomial logistic regression.

use crate::NumericError;
use crate::linalg::{self, Matrix};

/// The fit has converged when no entry of the gradient is larger than this.
const TOLERANCE: f64 = 1e-6;

/// Minimises the weighted mean cross-entropy plus `½ ridges[j] · ‖row j‖²`, from `start`.
///
/// `x` is `[n, d]` with its own constant column, `outcomes` is one-hot `[n, m]`, and the
/// coefficients are `[d, m]`. Steps use Böhning's bound on the curvature, ½ XᵀWX, so one small
/// inverse serves every step and every class; momentum makes up for the bound's slack.
pub fn fit(
    x: &Matrix,
    outcomes: &Matrix,
    weights: &[f64],
    ridges: &[f64],
    start: Matrix,
    max_steps: usize,
) -> Result<Matrix, NumericError> {
    NumericError::check_size("rows of outcomes", x.nrows(), outcomes.nrows())?;
    NumericError::check_size("weights", x.nrows(), weights.len())?;
    NumericError::check_size("ridges", x.ncols(), ridges.len())?;
    NumericError::check_size("rows of coefficients", x.ncols(), start.nrows())?;
    NumericError::check_size("columns of coefficients", outcomes.ncols(), start.ncols())?;
    let mut curvature = linalg::cross_moment(x, x, weights) * 0.5;
    for (j, ridge) in ridges.iter().enumerate() {
        curvature[(j, j)] += ridge + TOLERANCE;
    }
    let (inverse, _) = linalg::spd_inverse(&curvature)?;

    let (mut current, mut ahead, mut streak) = (start.clone(), start, 0.0);
    for _ in 0..max_steps {
        let mut probabilities = linalg::product(x.as_ref(), ahead.as_ref());
        linalg::softmax(&mut probabilities);
        let penalty = Matrix::from_fn(ahead.nrows(), ahead.ncols(), |j, class| ridges[j] * ahead[(j, class)]);
        let gradient = linalg::cross_moment(x, &(probabilities - outcomes), weights) + penalty;
        if gradient.norm_max() < TOLERANCE {
            return Ok(ahead);
        }
        let next = &ahead - linalg::product(inverse.as_ref(), gradient.as_ref());
        let moved = &next - &current;
        let slope: f64 =
            (0..moved.ncols()).map(|class| gradient.col(class).transpose() * moved.col(class)).sum();
        streak = if slope > 0.0 { 0.0 } else { streak + 1.0 };
        ahead = &next + moved * (streak / (streak + 3.0));
        current = next;
    }
    Ok(current)
}
