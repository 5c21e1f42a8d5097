//! Eq 20's outcome model. It has no closed form, so it is refitted between the steps of f.

use burn::prelude::*;
use causalrep_metrics::{Matrix, NumericError, regression};

use crate::adjusted::Adjusted;
use crate::solve::{constant, read, to_host};
use crate::{Batch, ObjectiveError, cross_entropy};

/// Keeps γ finite in a batch where a value of C meets only one class.
const CONFOUNDER_RIDGE: f64 = 1e-3;

#[derive(Debug, Clone, Default)]
pub(crate) struct SoftmaxOutcome {
    /// For each class in turn: one for each feature, each column of C and the constant. Empty before the first batch.
    pub coefficients: Vec<f64>,
}

impl SoftmaxOutcome {
    /// Refits the model with f held fixed. Then, with the model held fixed, gives the mean of
    /// log P(y | f, C) − log P(y | f at its mean, C).
    pub fn gain(
        &mut self,
        adjusted: &Adjusted,
        batch: &Batch,
        ridge: f64,
    ) -> Result<Tensor<1>, ObjectiveError> {
        let (features, classes) = (adjusted.features.standardised.clone(), batch.outcomes.dims()[1]);
        NumericError::check_at_least("one-hot columns for the softmax form", 2, classes)?;
        let width = features.dims()[1];
        let others = Tensor::cat(vec![batch.confounders.clone(), adjusted.features.shares.ones_like()], 1);
        let inputs = to_host(&Tensor::cat(vec![features.clone(), others.clone()], 1))?;
        let ridges: Vec<f64> =
            (0..inputs.ncols()).map(|j| if j < width { ridge } else { CONFOUNDER_RIDGE }).collect();
        let start = Matrix::from_fn(inputs.ncols(), classes, |j, class| {
            self.coefficients.get(class * inputs.ncols() + j).copied().unwrap_or(0.0)
        });
        let fitted = regression::logistic(
            &inputs,
            &to_host(&batch.outcomes)?,
            &read(&adjusted.features.shares)?,
            &ridges,
            &start,
        )?;

        self.coefficients = fitted.col_iter().flat_map(|class| class.iter().copied()).collect();
        let coefficients = constant(&fitted, &features);
        let without_f = others.matmul(coefficients.clone().slice(s![width.., ..]));
        let with_f = features.matmul(coefficients.slice(s![..width, ..])) + without_f.clone();
        let surprise =
            |logits| cross_entropy(logits, batch.outcomes.clone(), adjusted.features.shares.clone());
        Ok(surprise(without_f) - surprise(with_f))
    }
}
