//! The CAUSAL-REP loss, the IOSS penalty and the prior of `box-vae`, for a Burn model of your own.
//!
//! ```
//! use burn::prelude::*;
//! use causalrep_engine::losses::{Batch, CausalRep, Form};
//!
//! let device = Device::flex().autodiff();
//! let features = Tensor::from_floats([[0.1], [0.9], [0.3], [0.7]], &device).require_grad();
//! let batch = Batch {
//!     confounders: Tensor::from_floats([[0.0], [0.0], [1.0], [1.0]], &device),
//!     outcomes: Tensor::from_floats([[0.0], [1.0], [0.0], [1.0]], &device),
//!     weights: Tensor::ones([4, 1], &device),
//! };
//! let loss = CausalRep::new(Form::PartialR2, 1.0, 1.0).loss(features.clone(), &batch)?;
//! assert!(features.grad(&loss.total().backward()).is_some());
//! # Ok::<(), causalrep_engine::losses::ObjectiveError>(())
//! ```
//!
//! [`train_own`](crate::train_own) has our trainer minimise any [`Criterion`].

use burn::prelude::Tensor;
pub use causalrep_objectives::{
    Batch, BoxPrior, CausalRep, Form, Loss, ObjectiveError, cross_entropy, ioss_penalty, squared_error,
};

/// What a network's features are trained by: [`CausalRep`], any function from features and a [`Batch`] to a [`Loss`], or a type
/// of your own.
pub trait Criterion {
    /// Of a training batch. Its rows were drawn by their weights, so those in `batch` are all 1.
    fn loss(&mut self, features: Tensor<2>, batch: &Batch) -> Result<Loss, ObjectiveError>;

    /// Of all the held-out rows, with their weights. Training keeps the step at which this is highest.
    fn score(&self, features: Tensor<2>, batch: &Batch) -> Result<Tensor<1>, ObjectiveError>;

    /// What it carries from one step to the next, for a checkpoint.
    fn state(&self) -> Vec<f64> {
        Vec::new()
    }

    /// Takes back its [`Self::state`]. `None` if that cannot be it.
    fn load_state(&mut self, state: Vec<f64>) -> Option<()> {
        state.is_empty().then_some(())
    }
}

impl Criterion for CausalRep {
    fn loss(&mut self, features: Tensor<2>, batch: &Batch) -> Result<Loss, ObjectiveError> {
        Self::loss(self, features, batch)
    }

    fn score(&self, features: Tensor<2>, batch: &Batch) -> Result<Tensor<1>, ObjectiveError> {
        self.partial_r2(features, batch)
    }

    fn state(&self) -> Vec<f64> {
        Self::state(self).to_vec()
    }

    fn load_state(&mut self, state: Vec<f64>) -> Option<()> {
        self.set_state(state);
        Some(())
    }
}

impl<F: Fn(Tensor<2>, &Batch) -> Loss> Criterion for F {
    fn loss(&mut self, features: Tensor<2>, batch: &Batch) -> Result<Loss, ObjectiveError> {
        Ok(self(features, batch))
    }

    fn score(&self, features: Tensor<2>, batch: &Batch) -> Result<Tensor<1>, ObjectiveError> {
        Ok(-self(features, batch).total())
    }
}
