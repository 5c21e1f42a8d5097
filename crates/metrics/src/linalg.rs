//! Dense building blocks. They live in one crate so that faer's kernels are compiled once.
//!
//! Like faer's own operators, these take matching shapes for granted; the public scores check them.

use faer::linalg::solvers::DenseSolveCore;
use faer::{MatRef, Side};

use crate::NumericError;
use crate::classes::Classes;
use crate::elementary::exp_of_negative;

/// A dense matrix.
pub type Matrix = faer::Mat<f64>;

/// Rows that can be multiplied without being held as a [`Matrix`].
pub trait Operator {
    /// The numbers of rows and columns.
    fn size(&self) -> [usize; 2];
    /// `self · right`.
    fn times(&self, right: &Matrix) -> Matrix;
    /// `selfᵀ · right`.
    fn transposed_times(&self, right: &Matrix) -> Matrix;
    /// Each column's mean, and each column's variance.
    fn moments(&self) -> [Vec<f64>; 2];
}

impl Operator for Matrix {
    fn size(&self) -> [usize; 2] {
        [self.nrows(), self.ncols()]
    }

    fn times(&self, right: &Matrix) -> Matrix {
        product(self.as_ref(), right.as_ref())
    }

    fn transposed_times(&self, right: &Matrix) -> Matrix {
        product(self.transpose(), right.as_ref())
    }

    fn moments(&self) -> [Vec<f64>; 2] {
        let ones = vec![1.0; self.nrows()];
        [mean(self, &ones), mean_square(&centred(self, &ones), &ones)]
    }
}

/// Keeps a regression solvable when columns repeat, as a share of each column's variance.
const JITTER: f64 = 1e-8;

/// The matrix whose rows of `width` values lie one after another in `values`.
pub fn from_rows<T: Copy + Into<f64>>(values: &[T], width: usize) -> Matrix {
    Matrix::from_fn(values.len().checked_div(width).unwrap_or(0), width, |i, j| values[i * width + j].into())
}

/// As [`from_rows`], with no copy.
pub fn row_major(values: &[f64], width: usize) -> MatRef<'_, f64> {
    MatRef::from_row_major_slice(values, values.len().checked_div(width).unwrap_or(0), width)
}

/// The rows `rows` of `x`, one after another.
pub fn gather(x: &Matrix, rows: impl IntoIterator<Item = usize>) -> Vec<f32> {
    rows.into_iter().flat_map(|i| x.row(i).iter().map(|&value| value as f32)).collect()
}

/// The rows `rows` of `x`.
pub fn select(x: &Matrix, rows: &[usize]) -> Matrix {
    Matrix::from_fn(rows.len(), x.ncols(), |i, j| x[(rows[i], j)])
}

/// A row for each label, with a 1 in that label's column.
pub fn one_hot(labels: &[usize], classes: usize) -> Matrix {
    Matrix::from_fn(labels.len(), classes, |i, j| f64::from(labels[i] == j))
}

/// The column of each row's largest value.
pub fn argmax(x: &Matrix) -> Vec<usize> {
    (0..x.nrows())
        .map(|i| (0..x.ncols()).max_by(|&a, &b| x[(i, a)].total_cmp(&x[(i, b)])).unwrap_or(0))
        .collect()
}

/// Turns each row of logits into probabilities, and returns each row's log-sum-exp.
pub fn softmax(logits: &mut Matrix) -> Vec<f64> {
    // Column by column, as the values lie.
    let (mut largest, mut totals) = (vec![f64::NEG_INFINITY; logits.nrows()], vec![0.0; logits.nrows()]);
    for j in 0..logits.ncols() {
        largest
            .iter_mut()
            .zip(logits.col_as_slice(j))
            .for_each(|(most, &logit)| *most = if logit > *most { logit } else { *most });
    }
    for j in 0..logits.ncols() {
        for ((value, largest), total) in logits.col_as_slice_mut(j).iter_mut().zip(&largest).zip(&mut totals)
        {
            *value = exp_of_negative(*value - largest);
            *total += *value;
        }
    }
    for j in 0..logits.ncols() {
        logits.col_as_slice_mut(j).iter_mut().zip(&totals).for_each(|(value, total)| *value /= total);
    }
    largest.iter().zip(totals).map(|(largest, total)| largest + total.ln()).collect()
}

/// The columns of `left`, then those of `right`.
pub fn hstack(left: &Matrix, right: &Matrix) -> Matrix {
    let split = left.ncols();
    Matrix::from_fn(left.nrows(), split + right.ncols(), |i, j| {
        if j < split { left[(i, j)] } else { right[(i, j - split)] }
    })
}

/// `left · right`.
pub fn product(left: MatRef<f64>, right: MatRef<f64>) -> Matrix {
    left * right
}

/// The weighted mean of each column.
pub fn mean(x: &Matrix, weights: &[f64]) -> Vec<f64> {
    let total: f64 = weights.iter().sum();
    (0..x.ncols())
        .map(|j| x.col_as_slice(j).iter().zip(weights).map(|(x, w)| x * w).sum::<f64>() / total)
        .collect()
}

/// The weighted mean of each column's squares.
pub fn mean_square(x: &Matrix, weights: &[f64]) -> Vec<f64> {
    mean(&Matrix::from_fn(x.nrows(), x.ncols(), |i, j| x[(i, j)].powi(2)), weights)
}

/// `x` less `centre` in every row.
pub fn minus(x: &Matrix, centre: &[f64]) -> Matrix {
    Matrix::from_fn(x.nrows(), x.ncols(), |i, j| x[(i, j)] - centre[j])
}

/// `x` less its weighted mean.
pub fn centred(x: &Matrix, weights: &[f64]) -> Matrix {
    minus(x, &mean(x, weights))
}

/// The weighted mean of `aᵢ bᵢᵀ` over rows: the covariance, if either is centred.
pub fn cross_moment(a: &Matrix, b: &Matrix, weights: &[f64]) -> Matrix {
    let total: f64 = weights.iter().sum();
    let weighted = Matrix::from_fn(b.nrows(), b.ncols(), |i, j| b[(i, j)] * weights[i] / total);
    product(a.transpose(), weighted.as_ref())
}

/// The inverse of a symmetric positive-definite matrix, and the log of its determinant.
pub fn spd_inverse(a: &Matrix) -> Result<(Matrix, f64), NumericError> {
    let factor = a.llt(Side::Lower).map_err(|_| NumericError::Singular)?;
    let log_determinant: f64 = (0..a.nrows()).map(|i| 2.0 * factor.L()[(i, i)].ln()).sum();
    if !log_determinant.is_finite() {
        return Err(NumericError::Singular);
    }
    Ok((factor.inverse(), log_determinant))
}

/// The inverse of a square matrix; not finite if there is none.
pub fn inverse(a: &Matrix) -> Matrix {
    a.partial_piv_lu().inverse()
}

/// The eigenvalues of a symmetric matrix, largest first, and their eigenvectors as columns.
pub fn eigen(a: &Matrix) -> Result<(Vec<f64>, Matrix), NumericError> {
    if !a.is_all_finite() {
        return Err(NumericError::Singular);
    }
    let parts = a.self_adjoint_eigen(Side::Lower).map_err(|_| NumericError::Singular)?;
    let values = (0..a.nrows()).rev().map(|i| parts.S()[i]).collect();
    Ok((values, parts.U().reverse_cols().to_owned()))
}

/// The coefficients of `y` on the centred `x`, with `ridge` added to the mean Gram matrix.
pub fn regress(x: &Matrix, y: &Matrix, weights: &[f64], ridge: f64) -> Result<Matrix, NumericError> {
    let mut gram = cross_moment(x, x, weights);
    for j in 0..gram.nrows() {
        gram[(j, j)] += ridge + JITTER * (gram[(j, j)] + JITTER);
    }
    Ok(product(spd_inverse(&gram)?.0.as_ref(), cross_moment(x, y, weights).as_ref()))
}

/// What is left of `y` after weighted least squares on `x` and a constant.
pub fn residuals(y: &Matrix, x: &Matrix, weights: &[f64]) -> Result<Matrix, NumericError> {
    if let Some(classes) = Classes::of(x) {
        return Ok(classes.residuals(y, weights));
    }
    let (x, y) = (centred(x, weights), centred(y, weights));
    let fitted = product(x.as_ref(), regress(&x, &y, weights, 0.0)?.as_ref());
    Ok(y - fitted)
}

/// A `[d, d]` map that makes variables with this covariance uncorrelated and of unit variance.
/// Directions with under `floor` of the standardised variance are mapped to zero.
pub fn whitening(covariance: &Matrix, floor: f64) -> Result<Matrix, NumericError> {
    let size = covariance.nrows();
    let inverse_root =
        |variance: f64, least: f64| if variance > least { variance.sqrt().recip() } else { 0.0 };
    let scale: Vec<f64> = (0..size).map(|j| inverse_root(covariance[(j, j)], floor * floor)).collect();
    let (values, vectors) =
        eigen(&Matrix::from_fn(size, size, |i, j| covariance[(i, j)] * scale[i] * scale[j]))?;
    Ok(Matrix::from_fn(size, size, |i, j| scale[i] * vectors[(i, j)] * inverse_root(values[j], floor)))
}

/// Uncorrelated columns of mean 0 and variance 1 that span the centred `x`; the rest are zero.
pub fn whitened(x: &Matrix) -> Result<Matrix, NumericError> {
    if x.ncols() == 0 {
        return Ok(x.clone());
    }
    if let Some(classes) = Classes::of(x) {
        return Ok(classes.whitened());
    }
    let ones = vec![1.0; x.nrows()];
    let x = centred(x, &ones);
    Ok(x.times(&whitening(&cross_moment(&x, &x, &ones), JITTER)?))
}

/// One column holding `values`.
pub fn column(values: &[f64]) -> Matrix {
    from_rows(values, 1)
}

/// A column of twice each value's rank from one half, so that neither units nor outliers matter. Ties share one.
pub fn ranks(values: &[f64]) -> Matrix {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rank = |value: f64| {
        sorted.partition_point(|&other| other < value) + sorted.partition_point(|&other| other <= value)
    };
    Matrix::from_fn(values.len(), 1, |row, _| rank(values[row]) as f64)
}
