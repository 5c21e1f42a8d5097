//! The CAUSAL-REP loss: the negative of the paper's Eq 29, for each row.

use burn::prelude::*;

use crate::adjusted::{Adjusted, log_unexplained};
use crate::softmax_outcome::SoftmaxOutcome;
use crate::solve::ridge_solve;
use crate::{Batch, Loss, ObjectiveError};

/// The score that f maximises. β and γ are the coefficients of y on f and on C, and σ² is the
/// variance of y given C, which f cannot change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// −½ log(1 − partial R² of y on f given C).
    PartialR2,
    /// Σⱼ βⱼ² Var(fⱼ) / 2σ².
    Eq67,
    /// Eq 67 plus Σⱼ βⱼ Cov(fⱼ, γᵀC) / σ².
    Eq21,
    /// The log-likelihood that f adds under Eq 20's softmax. Outcomes must be one-hot.
    Softmax,
}

/// The loss, with the state that [`Form::Softmax`] carries from batch to batch.
#[derive(Debug, Clone)]
pub struct CausalRep {
    form: Form,
    ridge: f64,
    positivity: f64,
    softmax: SoftmaxOutcome,
}

impl CausalRep {
    /// `ridge` is added to the mean Gram matrix of the standardised features, and `positivity` is
    /// the λ of Eq 30's R² penalty. Its other half is [`crate::l2_penalty`].
    pub fn new(form: Form, ridge: f64, positivity: f64) -> Self {
        Self { form, ridge, positivity, softmax: SoftmaxOutcome::default() }
    }

    /// The terms `pns` and `positivity` for `features`, `[n, d]`. Costs O(n·d² + d³).
    pub fn loss(&mut self, features: Tensor<2>, batch: &Batch) -> Result<Loss, ObjectiveError> {
        let adjusted = Adjusted::new(features, batch)?;
        let score = match self.form {
            Form::PartialR2 => log_unexplained(self.explained_share(&adjusted)?) * -0.5,
            Form::Eq67 => {
                self.coefficients(&adjusted)?.square().sum() / (adjusted.outcome_variance.clone() * 2.0)
            }
            Form::Eq21 => {
                let beta = self.coefficients(&adjusted)?;
                let through_c = adjusted.features.on_c.clone().matmul(beta.clone());
                let gamma = adjusted.outcomes_on_c.clone() - through_c.clone();
                (beta.square().sum() * 0.5 + (through_c * gamma).sum()) / adjusted.outcome_variance.clone()
            }
            Form::Softmax => self.softmax.gain(&adjusted, batch, self.ridge)?,
        };
        Ok(Loss::new("pns", -score)
            .plus("positivity", adjusted.features.positivity_penalty() * self.positivity))
    }

    /// What this carries from batch to batch. Save it to resume training exactly.
    pub fn state(&self) -> &[f64] {
        &self.softmax.coefficients
    }

    /// Goes back to a saved [`Self::state`].
    pub fn set_state(&mut self, state: Vec<f64>) {
        self.softmax.coefficients = state;
    }

    /// The partial R² of y on `features` given C, whatever the form: the score for early stopping.
    pub fn partial_r2(&self, features: Tensor<2>, batch: &Batch) -> Result<Tensor<1>, ObjectiveError> {
        self.explained_share(&Adjusted::new(features, batch)?)
    }

    fn coefficients(&self, adjusted: &Adjusted) -> Result<Tensor<2>, ObjectiveError> {
        ridge_solve(adjusted.features.gram.clone(), adjusted.covariance.clone(), self.ridge)
    }

    fn explained_share(&self, adjusted: &Adjusted) -> Result<Tensor<1>, ObjectiveError> {
        Ok((self.coefficients(adjusted)? * adjusted.covariance.clone()).sum()
            / adjusted.outcome_variance.clone())
    }
}
