//! Losses on several views of each subject. A subject's views are successive rows.

use burn::prelude::*;
use burn::tensor::activation::log_softmax;
use causalrep_metrics::{Matrix, NumericError};

use crate::adjusted::GivenC;
use crate::solve::{constant, ridge_solve};
use crate::{Loss, ObjectiveError};

/// Keeps a row of zeros from dividing by zero.
const LENGTH_FLOOR: f64 = 1e-12;
/// A logit that the softmax ignores, and that is still finite when multiplied by 0.
const NEVER: f64 = -1e9;
/// What a view's logit loses for each unit of mean squared distance in whitened C: 10 between two even clusters.
const STRANGENESS: f64 = 2.5;

/// How features are scored on the outcomes "this view is of subject s".
///
/// G is the covariance of the standardised features given C, plus the ridge, and B that of their subjects' means.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ViewForm {
    /// tr(G⁻¹B), the variance explained over all subjects, scaled to be at most 1.
    Joint,
    /// tr(G⁻¹BG⁻¹) / 2(1 − 1/subjects): Eq 67 summed over subjects as in Eq 36, for each feature.
    Eq36,
    /// A softmax outcome in place of the linear one: [`info_nce`] on what C leaves of the features, where a
    /// view is told only from those with a like C. It costs O(n²·d).
    Softmax {
        /// What the cosine of two views is divided by.
        temperature: f64,
    },
}

/// Unsupervised CAUSAL-REP (Algorithm 4). It forms no one-hot labels, so in a linear form a batch of n views
/// costs O(n·d² + d³).
#[derive(Debug, Clone)]
pub struct UnsupervisedCausalRep {
    form: ViewForm,
    ridge: f64,
    positivity: f64,
}

impl UnsupervisedCausalRep {
    /// `ridge` and `positivity` are as for [`CausalRep::new`](crate::CausalRep::new).
    pub fn new(form: ViewForm, ridge: f64, positivity: f64) -> Self {
        Self { form, ridge, positivity }
    }

    /// The terms `pns` and `positivity`. `features` and `confounders` have `views` rows for each subject.
    pub fn loss(
        &self,
        features: Tensor<2>,
        confounders: &Tensor<2>,
        views: usize,
    ) -> Result<Loss, ObjectiveError> {
        let [rows, width] = features.dims();
        let subjects = count_subjects(rows, views)?;
        let weights = Tensor::ones([rows, 1], (&features.device(), features.dtype()));
        let given = GivenC::new(features, confounders, &weights)?;
        let solve = |targets| ridge_solve(given.gram.clone(), targets, self.ridge);
        let between = || {
            let sums = given
                .residuals
                .clone()
                .reshape([subjects, views, width])
                .sum_dim(1)
                .reshape([subjects, width]);
            sums.clone().transpose().matmul(sums) / views as f64
        };
        let score = |explained: Tensor<2>, scale: f64| {
            (constant(&Matrix::identity(width, width), &explained) * explained).sum() * (scale / width as f64)
        };
        let pns = match self.form {
            ViewForm::Joint => -score(solve(between())?, 1.0 + self.ridge),
            ViewForm::Eq36 => {
                -score(solve(solve(between())?.transpose())?, 0.5 / (1.0 - 1.0 / subjects as f64))
            }
            ViewForm::Softmax { temperature } => surprise(
                cosines(given.residuals.clone()) / temperature + likeness(given.basis.clone()),
                views,
            ),
        };
        Ok(Loss::new("pns", pns).plus("positivity", given.positivity_penalty() * self.positivity))
    }
}

/// The log of the chance of each row given another's C alone, up to a constant for the latter.
fn likeness(whitened: Tensor<2>) -> Tensor<2> {
    let (rows, lengths) = (whitened.dims()[0] as f64, whitened.clone().square().sum_dim(1));
    // Whitened columns have length 1, so this counts C's directions.
    let directions = lengths.clone().sum_dim(0).clamp_min(1.0);
    (whitened.clone().matmul(whitened.transpose()) * 2.0 - lengths.transpose()) * (STRANGENESS * rows)
        / directions
}

/// InfoNCE (Eq 37) on cosine similarities: the mean, over pairs of one subject's views, of −log of the
/// chance that the first picks the second from all other rows.
pub fn info_nce(features: Tensor<2>, views: usize, temperature: f64) -> Result<Tensor<1>, ObjectiveError> {
    let rows = features.dims()[0];
    count_subjects(rows, views)?;
    NumericError::check_at_least("columns", 1, features.dims()[1])?;
    Ok(surprise(cosines(features) / temperature, views))
}

fn cosines(features: Tensor<2>) -> Tensor<2> {
    let unit = features.clone() / (features.square().sum_dim(1) + LENGTH_FLOOR).sqrt();
    unit.clone().matmul(unit.transpose())
}

fn surprise(logits: Tensor<2>, views: usize) -> Tensor<1> {
    let rows = logits.dims()[0];
    let own = constant(&Matrix::from_fn(rows, rows, |i, j| if i == j { NEVER } else { 0.0 }), &logits);
    let pairs =
        constant(&Matrix::from_fn(rows, rows, |i, j| f64::from(i != j && i / views == j / views)), &logits);
    -(log_softmax(logits + own, 1) * pairs).sum() / (rows * (views - 1)) as f64
}

fn count_subjects(rows: usize, views: usize) -> Result<usize, NumericError> {
    NumericError::check_at_least("views of each subject", 2, views)?;
    NumericError::check_size("views left over", 0, rows % views)?;
    NumericError::check_at_least("subjects", 2, rows / views)?;
    Ok(rows / views)
}
