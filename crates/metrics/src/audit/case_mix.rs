//! Whether a model's scores differ between two sides by more than the mix of cases on each side explains.

use crate::linalg::{self, Matrix, Operator};
use crate::regression::logistic;
use crate::{Estimate, NumericError, Subjects};

/// The bends of a spline.
const KNOTS: usize = 7;
/// Of Newton's method, and the least weight that it gives a row.
const STEPS: usize = 10;
const LEAST_WEIGHT: f64 = 1e-4;

/// How far `values` are higher on the true one of two `sides`, among rows whose `covariates` are alike.
///
/// It uses overlap weights (Li, Morgan and Zaslavsky 2018), and is right if either the side's log-odds or the values are linear in the
/// covariates. Where those decide the side, its error is huge.
pub fn adjusted_gap(
    values: &[f64],
    sides: &[bool],
    covariates: &Matrix,
    subjects: &Subjects,
) -> Result<Estimate, NumericError> {
    let count = values.len();
    NumericError::check_size("sides", count, sides.len())?;
    NumericError::check_size("rows of covariates", count, covariates.nrows())?;
    let (ones, sides) = (vec![1.0; count], Vec::from_iter(sides.iter().map(|&side| usize::from(side))));
    let design = linalg::hstack(&linalg::whitened(covariates)?, &linalg::column(&ones));
    let (width, outcomes) = (design.ncols(), linalg::one_hot(&sides, 2));
    let ridges = vec![0.01 / count as f64; width];
    let mut chances = design.times(&logistic(&design, &outcomes, &ones, &ridges, &Matrix::zeros(width, 2))?);
    linalg::softmax(&mut chances);

    let overlap = Vec::from_iter((0..count).map(|row| chances[(row, 0)] * chances[(row, 1)] + f64::EPSILON));
    let regressors =
        linalg::hstack(&outcomes.subcols(1, 1).to_owned(), &design.subcols(0, width - 1).to_owned());
    let [regressors, values] =
        [&regressors, &linalg::column(values)].map(|own| linalg::centred(own, &overlap));
    let slopes = linalg::regress(&regressors, &values, &overlap, 0.0)?;
    let left = values - regressors.times(&slopes);

    let surprises = Vec::from_iter((0..count).map(|row| outcomes[(row, 1)] - chances[(row, 1)]));
    let total = (0..count).map(|row| surprises[row] * outcomes[(row, 1)]).sum::<f64>().max(f64::EPSILON);
    let terms = Vec::from_iter((0..count).map(|row| surprises[row] * left[(row, 0)] / total));
    let estimate =
        Estimate { value: slopes[(0, 0)] + terms.iter().sum::<f64>(), error: subjects.error_of_sum(&terms) };
    // One more row could be off by a half.
    Ok(estimate.with_error(0.5 / total))
}

/// The best guess of a label from some `scores`, fitted within groups so that it owes nothing to their rates of the label.
pub struct Signal {
    /// For each row.
    pub values: Vec<f64>,
    /// The standard error of how far it lies apart between the sides.
    pub error: f64,
}

impl Signal {
    /// By logistic regression if the `labels` are 0 or 1, and else by least squares, with an intercept for each of the `groups`.
    pub fn of(
        labels: &[f64],
        scores: &Matrix,
        (groups, sides): (&Subjects, &[bool]),
        subjects: &Subjects,
    ) -> Result<Self, NumericError> {
        let count = labels.len();
        NumericError::check_size("sides", count, sides.len())?;
        NumericError::check_size("groups", count, groups.rows())?;
        NumericError::check_size("rows of scores", count, scores.nrows())?;
        let mean_of =
            |side| linalg::mean(scores, &Vec::from_iter(sides.iter().map(|&own| f64::from(own == side))));
        let apart = linalg::column(&mean_of(true)) - linalg::column(&mean_of(false));
        let is_binary = labels.iter().all(|&label| label == 0.0 || label == 1.0);
        // A score may not vary within the groups, so the sides are taken to differ by about a label's deviation, or by log-odds of 2.
        let prior: f64 = if is_binary { 2.0 } else { 1.0 };

        let (mut fitted, mut signal) = (vec![0.0; count], Self { values: Vec::new(), error: 0.0 });
        for _ in 0..if is_binary { STEPS } else { 1 } {
            let working = |(&label, &fitted): (&f64, &f64)| {
                let chance = 1.0 / (1.0 + (-fitted).exp());
                let weight = (chance * (1.0 - chance)).max(LEAST_WEIGHT);
                if is_binary { (fitted + (label - chance) / weight, weight) } else { (label, 1.0) }
            };
            let (targets, weights): (Vec<f64>, Vec<f64>) = labels.iter().zip(&fitted).map(working).unzip();
            let totals = groups.sums(&weights);
            let within = |values: &[f64]| {
                let sums = groups
                    .sums(&Vec::from_iter(values.iter().zip(&weights).map(|(own, weight)| own * weight)));
                let mean = |row: usize| sums[groups.code(row)] / totals[groups.code(row)];
                Vec::from_iter((0..count).map(|row| (values[row] - mean(row)) * weights[row].sqrt()))
            };
            let columns = Vec::from_iter((0..scores.ncols()).map(|j| within(scores.col_as_slice(j))));
            let (x, y) = (
                Matrix::from_fn(count, columns.len(), |row, j| columns[j][row]),
                linalg::column(&within(&targets)),
            );
            let mut gram = x.transposed_times(&x) + &apart * apart.transpose() * prior.powi(-2);
            (0..gram.nrows()).for_each(|j| gram[(j, j)] += 1e-9 * (gram[(j, j)] + 1e-9));
            let inverse = linalg::spd_inverse(&gram)?.0;
            let slopes = inverse.times(&x.transposed_times(&y));
            let (left, reach) = (&y - x.times(&slopes), inverse.times(&apart));
            fitted = (0..count).map(|row| targets[row] - left[(row, 0)] / weights[row].sqrt()).collect();
            let pulls = x.times(&reach);
            let terms = Vec::from_iter((0..count).map(|row| pulls[(row, 0)] * left[(row, 0)]));
            signal.error =
                subjects.error_of_sum(&terms).hypot(apart.transposed_times(&reach)[(0, 0)] / prior);
            signal.values = scores.times(&slopes).col_as_slice(0).to_vec();
        }
        Ok(signal)
    }
}

/// Columns that span the piecewise linear functions of `values`, which bend at their quantiles.
pub fn spline(values: &[f64]) -> Matrix {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    Matrix::from_fn(values.len(), KNOTS + 1, |row, knot| {
        (values[row] - sorted[knot * sorted.len() / (KNOTS + 1)]).max(0.0)
    })
}
