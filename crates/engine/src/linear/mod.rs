//! Logistic or least-squares regression on the inputs, with its penalty chosen by cross-validation.
//!
//! A [`Problem`] says how the rows are weighted and what is kept from the model. Tuning it over its [`Folds`] gives
//! a [`Tuned`], which has a prediction for each row by a model that never saw it, and refits on every row.

mod folds;
mod inputs;
mod tuned;

pub(crate) use folds::Folds;
pub(crate) use inputs::{Erasure, term_ratios};
pub(crate) use tuned::{Tuned, lead_in_errors};

use causalrep_data::Inputs;
use causalrep_metrics::linalg::{self, Operator};
use causalrep_metrics::regression::{Fit, Targets};

use crate::error::Error;
use crate::rows::{TrainingSet, class_totals, pick, share_out};

/// Dense rows of up to this many values are held as a matrix, and no more are used to choose the penalty.
const MOST_HELD: usize = 1 << 24;

pub(crate) struct Problem<'a> {
    pub set: &'a TrainingSet<'a>,
    /// For every training row.
    pub weights: &'a [f64],
    pub removed: &'a [usize],
    pub erasure: Option<Erasure>,
    /// Whether the terms of a text are scaled, or taken as they are.
    pub weighs_terms: bool,
}

impl Problem<'_> {
    fn targets(&self, rows: &[usize]) -> Targets {
        let outcomes = &self.set.outcomes;
        match &outcomes.values {
            Some((values, _)) => Targets::Values(pick(values.col_as_slice(0), rows)),
            None => Targets::Classes(pick(&outcomes.classes, rows), outcomes.count),
        }
    }

    fn operator<'b>(&'b self, rows: &'b [usize]) -> Box<dyn Operator + 'b> {
        let inputs = self.set.inputs;
        match matches!(inputs, Inputs::Sparse(_)) || rows.len() * inputs.width() > MOST_HELD {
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
        if self.weighs_terms && self.set.form() == causalrep_data::Form::Text {
            inputs::weigh_terms(self.set, rows, &weights, &mut scale);
        }
        Ok(Fit { weights, scale, erased })
    }
}
