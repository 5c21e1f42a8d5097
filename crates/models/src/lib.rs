//! Pinpointers, representations and read-outs. Networks are Burn modules; the rest is fitted on
//! the host in `f64`. Nothing here reads or writes files.
//!
//! An image is one row of a matrix: its pixels line by line, with their channels together.

mod layer;
mod mixture;
mod network;
mod principal;
mod readout;
mod tuned;
mod vae;

pub use mixture::Mixture;
pub use network::{Architecture, Network};
pub use principal::Principal;
pub use readout::{Readout, Standardiser};
pub use tuned::{AdamRates, adam_update};
pub use vae::{Posterior, Vae};
