//! Logistic regression on a few dense columns, each with a penalty of its own.

use super::{Fit, Patience, Regressions, Targets};
use crate::NumericError;
use crate::linalg::{self, Matrix, Operator};

const PATIENCE: Patience = Patience { steps: 300, gain: 1e-12 };
/// A direction with less curvature than this repeats the others.
const FLAT: f64 = 1e-9;

/// Minimises the weighted mean cross-entropy plus `½ ridges[j] · ‖row j‖²`, from `start`.
///
/// `x` is `[n, d]` with its own constant column, `outcomes` is one-hot `[n, m]`, and the coefficients are `[d, m]`.
pub fn logistic(
    x: &Matrix,
    outcomes: &Matrix,
    weights: &[f64],
    ridges: &[f64],
    start: &Matrix,
) -> Result<Matrix, NumericError> {
    let (width, classes) = (x.ncols(), outcomes.ncols());
    NumericError::check_size("rows of outcomes", x.nrows(), outcomes.nrows())?;
    NumericError::check_size("weights", x.nrows(), weights.len())?;
    NumericError::check_size("ridges", width, ridges.len())?;
    NumericError::check_size("rows of coefficients", width, start.nrows())?;
    NumericError::check_size("columns of coefficients", classes, start.ncols())?;
    if classes < 2 {
        return Ok(Matrix::zeros(width, classes));
    }
    // Two classes have one output, the log-odds, and their coefficients are its opposite halves.
    let (share, start) = match classes {
        2 => (0.5, Matrix::from_fn(width, 1, |j, _| start[(j, 1)] - start[(j, 0)])),
        _ => (1.0, start.clone()),
    };

    // In this basis the penalty is diagonal, and the curvature is 1 in every direction while all classes are as likely.
    let penalty = Matrix::from_fn(width, width, |i, j| if i == j { share * ridges[j] } else { 0.0 });
    let curvature = linalg::cross_moment(x, x, weights) * (share / classes as f64) + &penalty;
    let whitening = linalg::whitening(&curvature, FLAT)?;
    let (ridges, axes) = linalg::eigen(&whitening.transposed_times(&penalty.times(&whitening)))?;
    let basis = whitening.times(&axes);

    let (rank, total) = (basis.ncols(), weights.iter().sum::<f64>());
    let weights = weights.iter().map(|weight| weight / total).collect();
    let start = basis.transposed_times(&curvature.times(&start));
    let mut regressions = Regressions {
        rows: &x.times(&basis),
        targets: &Targets::Classes(linalg::argmax(outcomes), classes),
        fits: &[Fit { weights, scale: vec![1.0; rank], erased: Matrix::zeros(rank, 0) }],
        means: vec![0.0; rank],
        ridges,
        offsets: None,
        has_intercept: false,
        parameters: start.col_iter().flat_map(|column| column.iter().copied().chain([0.0])).collect(),
    };
    regressions.solve(1.0, PATIENCE);
    let fitted = basis.times(&regressions.maps()[0].weight);
    Ok(match classes {
        2 => Matrix::from_fn(width, 2, |j, class| fitted[(j, 0)] * (class as f64 - 0.5)),
        _ => fitted,
    })
}
