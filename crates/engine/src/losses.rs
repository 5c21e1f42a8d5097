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
//! `examples/own_model.rs` trains a network with the first two.

pub use causalrep_objectives::{Batch, BoxPrior, CausalRep, Form, Loss, ObjectiveError, ioss_penalty};
