//! Guessing a category that is known for a few rows only: linear discriminant analysis, fitted by EM.
//!
//! A row is normal about the sum of its class's mean and its category's, with one covariance. The
//! class has a mean of its own so that the category's direction does not take up the label's.

use causalrep_metrics::NumericError;
use causalrep_metrics::linalg::{self, Matrix, Operator};

const STEPS: usize = 30;
/// On whitened inputs.
const RIDGE: f64 = 1e-3;

/// A fitted model of the category.
#[derive(Debug, Clone)]
pub struct Discriminant {
    /// `[inputs, categories]`
    coefficients: Matrix,
    /// `[classes, categories]`
    offsets: Matrix,
    /// `[categories, categories]`: the products of their means, under the inverse of the covariance.
    products: Matrix,
}

/// What EM may change of its start.
#[derive(Clone, Copy, PartialEq)]
enum Revised {
    UnknownRows,
    AllRows,
    AllRowsAndShares,
}

impl Discriminant {
    /// `x` is whitened and `classes` is one-hot. The first rows have the categories `known`, each under `count`.
    pub fn fit(x: &Matrix, classes: &Matrix, known: &[usize], count: usize) -> Result<Self, NumericError> {
        Self::by_em(x, classes, known, count, Revised::UnknownRows)
    }

    /// As [`Self::fit`], from `guesses` that any step may revise.
    pub fn refine(
        x: &Matrix,
        classes: &Matrix,
        guesses: &[usize],
        count: usize,
    ) -> Result<Self, NumericError> {
        Self::by_em(x, classes, guesses, count, Revised::AllRows)
    }

    /// As [`Self::refine`], from guesses so rough that the share of each category in each class is revised too.
    pub fn regroup(
        x: &Matrix,
        classes: &Matrix,
        guesses: &[usize],
        count: usize,
    ) -> Result<Self, NumericError> {
        Self::by_em(x, classes, guesses, count, Revised::AllRowsAndShares)
    }

    /// The Mahalanobis distance between two categories.
    pub fn apart(&self, [a, b]: [usize; 2]) -> f64 {
        (self.products[(a, a)] + self.products[(b, b)] - 2.0 * self.products[(a, b)]).max(0.0).sqrt()
    }

    fn by_em(
        x: &Matrix,
        classes: &Matrix,
        known: &[usize],
        count: usize,
        revised: Revised,
    ) -> Result<Self, NumericError> {
        NumericError::check_size("rows of classes", x.nrows(), classes.nrows())?;
        NumericError::check_at_least("rows", known.len().max(1), x.nrows())?;
        let (given, width) = (linalg::one_hot(known, count), classes.ncols());
        let prior_of = |shares: &Matrix| {
            let counts = linalg::product(classes.subrows(0, shares.nrows()).transpose(), shares.as_ref());
            Matrix::from_fn(width, count, |class, k| {
                (counts[(class, k)] + 0.5) / (counts.row(class).sum() + 0.5 * count as f64)
            })
        };
        let mut prior = prior_of(&given);
        let ones = vec![1.0; x.nrows()];
        let spread = linalg::cross_moment(x, x, &ones);
        // At first only the known rows say where the means are.
        let (mut shares, mut weights) = (classes.times(&prior), vec![0.0; x.nrows()]);
        weights[..known.len()].fill(1.0);
        let mut model = Self {
            coefficients: Matrix::zeros(x.ncols(), count),
            offsets: Matrix::zeros(width, count),
            products: Matrix::zeros(count, count),
        };
        for step in 0..=STEPS {
            if revised == Revised::UnknownRows || step == 0 {
                shares.subrows_mut(0, known.len()).copy_from(&given);
            }
            let (gram, shared) = expected_moments(x, classes, &shares, &weights);
            let means = inverse(&gram)?.times(&shared);
            let (gram, shared) = expected_moments(x, classes, &shares, &ones);
            let cross = means.transposed_times(&shared);
            let covariance =
                &spread - &cross - cross.transpose() + means.transposed_times(&gram.times(&means));
            model.coefficients =
                linalg::product(inverse(&covariance)?.as_ref(), means.subrows(width, count).transpose());
            let at_means = means.times(&model.coefficients);
            model.offsets = Matrix::from_fn(width, count, |class, k| {
                prior[(class, k)].ln() - at_means[(class, k)] - at_means[(width + k, k)] / 2.0
            });
            model.products = at_means.subrows(width, count).to_owned();
            shares = model.posterior(x, classes);
            if revised == Revised::AllRowsAndShares {
                prior = prior_of(&shares);
            }
            weights.fill(1.0);
        }
        Ok(model)
    }

    /// Each row's probability of each category.
    pub fn posterior(&self, x: &Matrix, classes: &Matrix) -> Matrix {
        let mut logits = x.times(&self.coefficients) + classes.times(&self.offsets);
        linalg::softmax(&mut logits);
        logits
    }
}

/// The means of d dᵀ and d xᵀ, where d is the one-hot class and the one-hot category.
fn expected_moments(x: &Matrix, classes: &Matrix, shares: &Matrix, weights: &[f64]) -> (Matrix, Matrix) {
    let design = linalg::hstack(classes, shares);
    let (mut gram, first) = (linalg::cross_moment(&design, &design, weights), classes.ncols());
    gram.submatrix_mut(first, first, shares.ncols(), shares.ncols()).fill(0.0);
    (first..).zip(linalg::mean(shares, weights)).for_each(|(k, share)| gram[(k, k)] = share);
    (gram, linalg::cross_moment(&design, x, weights))
}

fn inverse(a: &Matrix) -> Result<Matrix, NumericError> {
    Ok(linalg::spd_inverse(&(a + Matrix::identity(a.nrows(), a.nrows()) * RIDGE))?.0)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_distr::StandardNormal;

    use super::*;

    #[test]
    fn the_rows_where_category_and_class_disagree_are_found_from_a_few() {
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(0);
        let classes: Vec<usize> = (0..3000).map(|row| row % 2).collect();
        let categories: Vec<usize> =
            classes.iter().map(|&class| class ^ usize::from(random.random_bool(0.1))).collect();
        let x = Matrix::from_fn(3000, 20, |i, j| {
            let shift = [classes[i], categories[i]].get(j).map_or(0.0, |&value| 5.0 * value as f64);
            shift + random.sample::<f64, _>(StandardNormal)
        });
        let (x, one_hot) = (linalg::whitened(&x).unwrap(), linalg::one_hot(&classes, 2));
        let model = Discriminant::fit(&x, &one_hot, &categories[..100], 2).unwrap();
        let guesses = linalg::argmax(&model.posterior(&x, &one_hot));
        let rare: Vec<usize> = (100..3000).filter(|&row| classes[row] != categories[row]).collect();
        let found = rare.iter().filter(|&&row| guesses[row] == categories[row]).count();
        // The Bayes rule finds Φ(2.5 − ln 9 / 5) = 98% of them.
        assert!(found as f64 > 0.95 * rare.len() as f64, "{found} of {}", rare.len());
    }

    #[test]
    fn a_poor_guess_is_regrouped_to_the_groups_and_their_distance() {
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(0);
        let classes: Vec<usize> = (0..6000).map(|row| row % 3).collect();
        let groups: Vec<bool> =
            classes.iter().map(|&class| random.random_bool([0.05, 0.5, 0.9][class])).collect();
        // The shift is 3 noises along one input and 4 along another, so the distance is 5.
        let x = Matrix::from_fn(6000, 8, |i, j| {
            let shift = [3.0, 4.0].get(j).map_or(0.0, |size| size * f64::from(groups[i]));
            (shift + (classes[i] * j % 3) as f64 + random.sample::<f64, _>(StandardNormal)) * (1.0 + j as f64)
        });
        let guesses = Vec::from_iter((0..6000).map(|row| usize::from(x[(row, 0)] > 1.5)));
        let (x, one_hot) = (linalg::whitened(&x).unwrap(), linalg::one_hot(&classes, 3));
        let model = Discriminant::regroup(&x, &one_hot, &guesses, 2).unwrap();
        let found = linalg::argmax(&model.posterior(&x, &one_hot));
        let wrong = found.iter().zip(&groups).filter(|&(&found, &group)| (found == 1) != group).count();
        // Without the shares, the Bayes rule errs on Φ(−2.5) = 0.6% of the rows.
        let apart = model.apart([0, 1]);
        assert!((apart - 5.0).abs() < 0.15 && wrong < 45, "{apart} apart, {wrong} wrong");
    }
}
