//! The CAUSAL-REP loss: the negative of the paper's Eq 29, for each row.

use burn::prelude::*;
use causalrep_gpu as gpu;

use crate::adjusted::{Adjusted, RANK_FLOOR, UNEXPLAINED_FLOOR, VARIANCE_FLOOR, log_unexplained};
use crate::softmax_outcome::SoftmaxOutcome;
use crate::solve::ridge_solve;
use crate::{Batch, Loss, ObjectiveError, closed_form};

/// The score that f maximises. β and γ are the coefficients of y on f and on C, and σ² is the
/// variance of y given C, which f cannot change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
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
    /// the λ of Eq 30's R² penalty. Its other half is an L2 penalty on the weights.
    pub fn new(form: Form, ridge: f64, positivity: f64) -> Self {
        Self { form, ridge, positivity, softmax: SoftmaxOutcome::default() }
    }

    /// The terms `pns` and `positivity` for `features`, `[n, d]`. Costs O(n·d² + d³).
    pub fn loss(&mut self, features: Tensor<2>, batch: &Batch) -> Result<Loss, ObjectiveError> {
        if self.form == Form::PartialR2 && features.device() == Device::flex() {
            batch.check(&features)?;
            return closed_form::partial_r2_loss(features, batch, self.ridge, self.positivity);
        }
        let Batch { confounders, outcomes, weights } = batch;
        let columns: usize = [confounders, &features, outcomes].iter().map(|part| part.dims()[1]).sum();
        if self.form == Form::PartialR2 && columns <= gpu::MOST_SOLVED && gpu::serves(&features) {
            batch.check(&features)?;
            let floors =
                gpu::Floors { variance: VARIANCE_FLOOR, rank: RANK_FLOOR, unexplained: UNEXPLAINED_FLOOR };
            let parts = [confounders, &features, outcomes, weights];
            let [pns, penalty] = gpu::partial_r2(parts, [self.ridge, self.positivity], floors);
            return Ok(Loss::new("pns", pns).plus("positivity", penalty));
        }
        self.plain_loss(features, batch)
    }

    fn plain_loss(&mut self, features: Tensor<2>, batch: &Batch) -> Result<Loss, ObjectiveError> {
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

#[cfg(test)]
mod tests {
    use burn::tensor::Tolerance;

    use super::*;

    #[test]
    fn the_closed_form_equals_the_plain_path_in_value_and_gradient() {
        let device = Device::flex().autodiff();
        let scrambled = |columns: usize, salt: f32| {
            let values = (0..40 * columns).map(|place| ((place * place) as f32 * salt).sin() + 1.5).collect();
            Tensor::<2>::from_data(TensorData::new(values, [40, columns]), &device)
        };
        let batch =
            Batch { confounders: scrambled(3, 0.3), outcomes: scrambled(2, 0.7), weights: scrambled(1, 1.1) };
        let [closed, plain] = [CausalRep::loss, CausalRep::plain_loss].map(|loss| {
            let features = scrambled(5, 1.9).require_grad();
            let loss =
                loss(&mut CausalRep::new(Form::PartialR2, 0.1, 2.0), features.clone(), &batch).unwrap();
            [features.grad(&(loss.total() * 3.0).backward()).unwrap().into_data(), loss.terms().1.into_data()]
        });
        for (closed, plain) in closed.iter().zip(&plain) {
            closed.assert_approx_eq::<f32>(plain, Tolerance::rel_abs(1e-4, 1e-6));
        }
    }
}
