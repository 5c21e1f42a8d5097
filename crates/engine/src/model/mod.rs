//! What training ends with.
//!
//! A method against shortcuts gives a [`Model`], a network and a read-out, and a disentangling one gives an
//! [`Autoencoder`]. Each turns into the tensors of a model file and back. A [`TrainedVae`] is never stored: it
//! is a source of candidates, or a baseline.

mod autoencoder;
mod held_out;
mod layers;
mod own;
mod predictive;
mod vae;
pub(crate) mod window;

pub(crate) use autoencoder::{Autoencoder, Frame, active};
pub(crate) use held_out::HeldOut;
pub(crate) use layers::{architecture, likelihood, stored_layers, vae_architectures};
pub use own::Features;
pub(crate) use own::OwnNetwork;
pub(crate) use predictive::Model;
pub(crate) use vae::{TrainedVae, VaeCode};
pub(crate) use window::Window;
