//! The linear outcome model (Eq 19) and its scores, from one covariance matrix.

use std::ops::Range;

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::linalg::solvers::Solve;
use faer::{Accum, MatRef, Par, Side};

use super::left_out::{LeftOut, Noise};
use super::{TINY, check_rows};
use crate::NumericError;
use crate::linalg::{self, Matrix, product};

/// Keeps a regression solvable when columns repeat or are constant, as a share of a column's variance.
const RIDGE: f64 = 1e-8;
/// Rows are gathered this many at a time, which bounds each thread's memory.
const BLOCK: usize = 512;

/// Features, C and outcomes, centred and scaled so that no result depends on their units.
pub(crate) struct Standardised {
    /// `[d + k + m, n]`: an example is a column, so that resampling copies whole slices.
    examples: Matrix,
    features: usize,
    confounders: usize,
}

/// Covariances of the features `f` and outcomes `y`, and the parts of them that C explains.
pub(crate) struct Moments {
    /// `[d, d]`.
    ff: Matrix,
    ff_through_c: Matrix,
    /// `[d, m]`.
    fy: Matrix,
    fy_through_c: Matrix,
    /// The variance of the outcomes that C leaves, summed.
    y_given_c: f64,
}

/// The scores of one regression on some features and C.
pub(crate) struct Scores {
    /// Eq 21 for each of them.
    pub conditional: Vec<f64>,
    /// Eq 22.
    pub joint: f64,
    /// The share of what C leaves of the outcomes that they explain.
    pub partial_r2: f64,
}

impl Standardised {
    pub fn new(features: &Matrix, confounders: &Matrix, outcomes: &Matrix) -> Result<Self, NumericError> {
        let rows = features.nrows();
        check_rows(rows, &[confounders, outcomes])?;
        let parts = [features, confounders, outcomes];
        if !parts.iter().all(|part| part.is_all_finite()) {
            return Err(NumericError::Singular);
        }
        let columns: Vec<&[f64]> =
            parts.iter().flat_map(|part| (0..part.ncols()).map(|j| part.col_as_slice(j))).collect();
        let (means, mut spreads): (Vec<f64>, Vec<f64>) = columns.iter().copied().map(mean_and_spread).unzip();
        // Outcomes share a scale, as their errors are summed.
        let of_outcomes = &mut spreads[features.ncols() + confounders.ncols()..];
        of_outcomes.fill(of_outcomes.iter().fold(0.0, |total: f64, &spread| total.hypot(spread)));
        let examples = Matrix::from_fn(columns.len(), rows, |j, i| {
            if spreads[j] > 0.0 { (columns[j][i] - means[j]) / spreads[j] } else { 0.0 }
        });
        Ok(Self { examples, features: features.ncols(), confounders: confounders.ncols() })
    }

    /// The moments of a sample that has row `i` `counts[i]` times.
    pub fn moments(&self, counts: &[u32]) -> Result<Moments, NumericError> {
        let covariance = self.covariance(counts);
        let (d, k) = (self.features, self.confounders);
        let (f, c, y) = (0..d, d..d + k, d + k..covariance.nrows());
        let part =
            |rows: &Range<usize>, columns: &Range<usize>| covariance.get(rows.clone(), columns.clone());
        let on_c = solve(part(&c, &c).to_owned(), covariance.get(c.clone(), ..))?;
        let through_c = product(covariance.get(.., c), on_c.as_ref());
        Ok(Moments {
            ff: part(&f, &f).to_owned(),
            ff_through_c: through_c.get(f.clone(), f.clone()).to_owned(),
            fy: part(&f, &y).to_owned(),
            fy_through_c: through_c.get(f, y.clone()).to_owned(),
            y_given_c: y.map(|j| covariance[(j, j)] - through_c[(j, j)]).sum(),
        })
    }

    pub fn left_out(&self) -> Result<LeftOut, NumericError> {
        let ends = [0, self.features, self.features + self.confounders, self.examples.nrows()];
        LeftOut::new(
            [0, 1, 2].map(|part| self.examples.get(ends[part]..ends[part + 1], ..).transpose().to_owned()),
        )
    }

    fn covariance(&self, counts: &[u32]) -> Matrix {
        let width = self.examples.nrows();
        let total: f64 = counts.iter().copied().map(f64::from).sum();
        let drawn: Vec<usize> = (0..counts.len()).filter(|&row| counts[row] > 0).collect();
        let (mut mean, mut products) = (vec![0.0; width], Matrix::zeros(width, width));
        let mut block = Matrix::zeros(width, BLOCK);
        for rows in drawn.chunks(BLOCK) {
            for (place, &row) in rows.iter().enumerate() {
                let weight = f64::from(counts[row]) / total;
                let (root, example) = (weight.sqrt(), self.examples.col_as_slice(row));
                for ((scaled, mean), value) in
                    block.col_as_slice_mut(place).iter_mut().zip(&mut mean).zip(example)
                {
                    *scaled = root * value;
                    *mean += weight * value;
                }
            }
            let (filled, whole) = (block.get(.., ..rows.len()), BlockStructure::Rectangular);
            let (target, lower) = (products.as_mut(), BlockStructure::TriangularLower);
            matmul(target, lower, Accum::Add, filled, whole, filled.transpose(), whole, 1.0, Par::Seq);
        }
        Matrix::from_fn(width, width, |i, j| products[(i.max(j), i.min(j))] - mean[i] * mean[j])
    }
}

impl Moments {
    /// Regresses the outcomes on `features` and C, and scores the fit per row. With `left_out`, the scores are cross-fitted.
    pub fn scores(&self, features: Range<usize>, left_out: Option<&LeftOut>) -> Result<Scores, NumericError> {
        let [ff, ff_through_c] =
            [&self.ff, &self.ff_through_c].map(|x| x.get(features.clone(), features.clone()));
        let [fy, fy_through_c] = [&self.fy, &self.fy_through_c].map(|x| x.get(features.clone(), ..));
        let fy_given_c = fy - fy_through_c;
        let beta = solve(ff - ff_through_c, fy_given_c.as_ref())?;
        // Each feature's covariance with the fit's two parts, βᵀf and γᵀC.
        let with_features = product(ff, beta.as_ref());
        let with_c = fy_through_c - product(ff_through_c, beta.as_ref());

        let times_beta = |x: &Matrix, j: usize| (0..x.ncols()).map(|m| beta[(j, m)] * x[(j, m)]).sum::<f64>();
        let summed = |x: &Matrix| (0..x.nrows()).map(|j| times_beta(x, j)).sum::<f64>();
        let width = features.len();
        let (Noise { of_coefficients, of_errors }, y_given_c) = match left_out {
            Some(rows) => (rows.noise(features, ff - ff_through_c, beta.as_ref())?, rows.variance_given_c()),
            None => {
                let of_errors = self.y_given_c - summed(&fy_given_c);
                (Noise { of_coefficients: Matrix::zeros(width, width), of_errors }, self.y_given_c)
            }
        };
        // What the coefficients' noise adds to a product of them.
        let added = |x: MatRef<f64>, j: usize| x.col(j).transpose() * of_coefficients.col(j);
        let cross = |j: usize| times_beta(&with_c, j) + added(ff_through_c, j);
        let score = |variance: f64, j: usize| (variance + 2.0 * cross(j)) / (2.0 * of_errors.max(TINY));
        let own_variance = |j: usize| ff[(j, j)] * (times_beta(&beta, j) - of_coefficients[(j, j)]);
        Ok(Scores {
            conditional: (0..width).map(|j| score(own_variance(j), j)).collect(),
            joint: (0..width).map(|j| score(times_beta(&with_features, j) - added(ff, j), j)).sum(),
            partial_r2: (y_given_c - of_errors) / y_given_c.max(TINY),
        })
    }

    /// The share of each feature's variance that the others and C explain.
    pub fn redundancy(&self) -> Result<Vec<f64>, NumericError> {
        let (precision, _) = linalg::spd_inverse(&with_ridge(&self.ff - &self.ff_through_c))?;
        let shares = (0..self.ff.nrows()).map(|j| {
            let (variance, left) = (self.ff[(j, j)], precision[(j, j)].recip() - RIDGE);
            if variance > TINY { (1.0 - left / variance).clamp(0.0, 1.0) } else { 0.0 }
        });
        Ok(shares.collect())
    }
}

/// A column's mean and standard deviation, which is exactly 0 for a constant.
fn mean_and_spread(column: &[f64]) -> (f64, f64) {
    let (first, rows) = (column[0], column.len() as f64);
    let mean = first + column.iter().map(|value| (value - first) / rows).sum::<f64>();
    (mean, faer::Col::<f64>::from_fn(column.len(), |i| column[i] - mean).norm_l2() / rows.sqrt())
}

fn with_ridge(mut gram: Matrix) -> Matrix {
    (0..gram.nrows()).for_each(|j| gram[(j, j)] += RIDGE);
    gram
}

/// Solves the normal equations. An explicit inverse would lose more than the ridge when C is one-hot.
pub(super) fn solve(gram: Matrix, targets: MatRef<f64>) -> Result<Matrix, NumericError> {
    Ok(with_ridge(gram).llt(Side::Lower).map_err(|_| NumericError::Singular)?.solve(targets))
}
