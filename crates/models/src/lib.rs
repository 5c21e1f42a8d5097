//! Pinpointers, representations, VAEs and read-outs. Networks are Burn modules; the rest is fitted on
//! the host in `f64`. Nothing here reads or writes files.
//!
//! An [`Architecture`] describes a [`Network`], and two of those make a [`Vae`]. A [`Readout`] predicts from a
//! network's features. [`frozen`] has the networks of pretrained encoders.
//!
//! Outside `frozen`, an image is one row of a matrix: its pixels line by line, with their channels together.

mod box_fit;
mod convex;
mod discriminant;
pub mod frozen;
mod independent;
mod input;
mod k_means;
mod l2;
mod layer;
mod likelihood;
mod mixture;
mod network;
mod principal;
mod readout;
mod ring;
mod strata;
mod topics;
mod tuned;
mod vae;
mod winograd_matrices;

pub use box_fit::{BoxFit, along_axes};
pub use convex::Convex;
pub use discriminant::Discriminant;
pub use independent::independent_directions;
pub use input::Input;
pub use k_means::{centres, k_means};
pub use l2::l2_penalty;
pub use layer::Geometry;
pub use likelihood::Likelihood;
pub use mixture::Mixture;
pub use network::{Architecture, Network};
pub use principal::Principal;
pub use readout::{Readout, Standardiser};
pub use ring::unrolled;
pub use strata::centred_within;
pub use topics::Topics;
pub use tuned::{AdamRates, AdamState, Gradient, Gradients, multiply_adds, peak_flops};
pub use vae::{Posterior, Vae};
