//! Logistic or least-squares regression on the inputs, with its penalty chosen by cross-validation.
//!
//! A [`Problem`] says how the rows are weighted and what is kept from the model. Tuning it over its [`Folds`] gives
//! a [`Tuned`], which has a prediction for each row by a model that never saw it, and refits on every row. In a
//! [`Contest`], several [`Recipe`]s of such problems compete, and the winners are blended. A problem can also be [`Solved`] by the
//! CAUSAL-REP loss.

mod beside;
mod contest;
mod folds;
mod inputs;
mod paper_loss;
mod path;
mod recipe;
mod tuned;

pub(crate) use contest::{Contest, Duel, SURE};
pub(crate) use folds::Folds;
pub(crate) use inputs::{Erasure, term_ratios};
pub(crate) use paper_loss::{LINEAR_L2, Solved, has_closed_form};
pub(crate) use recipe::{Recipe, Role};
pub(crate) use tuned::{Validated, lead_in_errors};

use causalrep_data::{Form, Inputs};
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_metrics::regression::{Affine, Fit, Targets};

use crate::error::Error;
use crate::rows::{TrainingSet, class_totals, pick, share_out};

/// Past this, cross-validation would take far longer than a network.
pub(crate) const MOST_CROSS_VALIDATED_CLASSES: usize = 100;
/// Dense rows of up to this many values are held as a matrix, and no more are used to choose the penalty.
pub(crate) const MOST_HELD: usize = 1 << 24;

pub(crate) struct Problem<'a> {
    pub set: &'a TrainingSet<'a>,
    /// For every training row.
    pub weights: &'a [f64],
    pub removed: &'a [usize],
    pub erasure: Option<Erasure>,
    /// Whether the terms of a text are scaled, or taken as they are.
    pub weighs_terms: bool,
    /// For every training row: what is added to its outputs in training, and not in prediction.
    pub offsets: Option<&'a Matrix>,
    /// The map that the penalty pulls towards, in place of zero.
    pub prior: Option<&'a Affine>,
}

/// The labels of `rows`.
pub(crate) fn targets(set: &TrainingSet, rows: &[usize]) -> Targets {
    match &set.outcomes.values {
        Some((values, _)) => Targets::Values(pick(values.col_as_slice(0), rows)),
        None => Targets::Classes(pick(&set.outcomes.classes, rows), set.outcomes.count),
    }
}

impl<'a> Problem<'a> {
    /// With nothing kept from the model.
    pub fn new(set: &'a TrainingSet<'a>, weights: &'a [f64]) -> Self {
        Self { set, weights, removed: &[], erasure: None, weighs_terms: true, offsets: None, prior: None }
    }

    fn operator<'b>(&'b self, rows: &'b [usize]) -> Box<dyn Operator + 'b> {
        let inputs = self.set.inputs;
        let is_held = rows.len() * self.set.width_before_words() <= MOST_HELD;
        if let Some(beside) = is_held.then(|| beside::Beside::of(self.set, rows)).flatten() {
            return Box::new(beside);
        }
        match matches!(inputs, Inputs::Sparse(_)) || !is_held {
            true => Box::new(self.set.block(rows)),
            false => Box::new(linalg::from_rows(&inputs.batch(rows), inputs.width())),
        }
    }

    /// The fit on those of `rows`, a start of [`Folds::order`], whose place `is_used`. Nothing of it comes from
    /// the labels of the others, but for the share of each class, which is the same in every fit.
    fn fit(&self, rows: &[usize], is_used: impl Fn(usize) -> bool) -> Result<Fit, Error> {
        let classes = pick(&self.set.outcomes.classes, rows);
        let mut weights = pick(self.weights, rows);
        let totals = class_totals(&weights, &classes, self.set.outcomes.count);
        weights.iter_mut().enumerate().for_each(|(place, weight)| *weight *= f64::from(is_used(place)));
        share_out(&mut weights, &classes, &totals);
        let total: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= total);

        let mut scale = vec![1.0; self.set.inputs.width()];
        self.removed.iter().for_each(|&input| scale[input] = 0.0);
        let erased = match &self.erasure {
            Some(erasure) => {
                erasure.directions(self.set, self.removed, |place| place < rows.len() && is_used(place))?
            }
            None => linalg::Matrix::zeros(scale.len(), 0),
        };
        // Beside an embedding, words must be scaled to count at all.
        let are_beside = self.set.width_before_words() < scale.len();
        if are_beside || (self.weighs_terms && self.set.form() == Form::Text) {
            inputs::weigh_terms(self.set, rows, &weights, &mut scale);
        }
        Ok(Fit { weights, scale, erased })
    }
}
