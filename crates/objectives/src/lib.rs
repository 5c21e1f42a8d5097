//! Losses on Burn tensors: CAUSAL-REP with labels or views, their baselines, and the ELBO with its penalties.
//!
//! ```
//! use burn::prelude::*;
//! use causalrep_objectives::{Batch, CausalRep, Form};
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
//! # Ok::<(), causalrep_objectives::ObjectiveError>(())
//! ```

mod adjusted;
mod causal_rep;
mod closed_form;
mod divergence;
mod gaps;
mod likelihood;
mod loss;
mod softmax_outcome;
mod solve;
mod support;
mod views;

pub use adjusted::Batch;
pub use causal_rep::{CausalRep, Form};
pub use divergence::{critic_loss, kl_divergence, total_correlation};
pub use likelihood::{cross_entropy, squared_error};
pub use loss::{Loss, ObjectiveError};
pub use support::{Scaling, hausdorff_penalty, ioss_penalty};
pub use views::{UnsupervisedCausalRep, ViewForm, info_nce};
