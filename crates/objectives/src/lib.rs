//! Losses on Burn tensors: CAUSAL-REP with labels or views, their baselines, and the ELBO with its penalties.
//!
//! [`CausalRep`] scores features against a [`Batch`] of confounders and outcomes, and gives a [`Loss`]: named terms
//! that are logged apart and summed for the gradient. The other losses are plain functions of tensors.

mod adjusted;
mod box_prior;
mod causal_rep;
mod closed_form;
mod divergence;
mod gaps;
mod likelihood;
mod linear;
mod loss;
mod softmax_outcome;
mod solve;
mod support;
mod views;

pub use adjusted::Batch;
pub use box_prior::BoxPrior;
pub use causal_rep::{CausalRep, Form};
pub use divergence::{critic_loss, kl_divergence, total_correlation};
pub use likelihood::{cross_entropy, squared_error};
pub use linear::LinearLoss;
pub use loss::{Loss, ObjectiveError};
pub use support::{hausdorff_penalty, ioss_penalty};
pub use views::{UnsupervisedCausalRep, ViewForm, info_nce};
