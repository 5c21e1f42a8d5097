//! The `metrics.json` of a run that trains autoencoders.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::config::{Decoder, Method};
use crate::metrics::{Selection, SplitSummary, Verdict};
use crate::score::Score;

/// The results of a run of autoencoders.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Disentanglement {
    /// The version of this format, which it shares with [`Metrics`](crate::metrics::Metrics).
    pub format: u32,
    /// The finding and the next step, in a few plain sentences.
    #[serde(default)]
    pub summary: String,
    /// One line on the data.
    pub dataset: String,
    /// A checksum of its rows and labels, as they were read.
    #[serde(default)]
    pub fingerprint: String,
    /// How it was read: columns left out, and the like.
    pub notes: Vec<String>,
    /// The run's seed.
    pub seed: u64,
    /// The backend and device that trained it.
    pub device: String,
    /// The method whose model is stored, and which the verdict is about.
    pub stored: Method,
    /// The checks on its code, made on held-out training rows.
    pub verdict: Verdict,
    /// The evaluation splits, in the order to show them.
    pub splits: Vec<SplitSummary>,
    /// Each method's scores on each split.
    pub methods: BTreeMap<Method, BTreeMap<String, CodeScores>>,
    /// Each method's fit to the held-out training rows, by which settings may be chosen.
    pub validation: BTreeMap<Method, Fit>,
    /// How the kept weights were chosen.
    pub selection: Selection,
    /// The decoder that the annealed recipe trained the codes with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decoder: Option<Decoder>,
    /// Those of `box-vae`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub starts: Option<Starts>,
}

/// How the starts of `box-vae` ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Starts {
    /// Each one's negative ELBO on training rows, under its own prior.
    pub losses: Vec<f64>,
    /// The one with the lowest, counted from 1.
    pub kept: usize,
    /// For each latent that it uses, from 0 to 1: how far the next best start has the same one.
    pub agreement: Vec<f64>,
}

/// One method on one split.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CodeScores {
    /// How well it models the rows.
    #[serde(flatten)]
    pub fit: Fit,
    /// The scores of its posterior means.
    #[serde(flatten)]
    pub score: Score,
}

/// How well an autoencoder models some rows. Each figure is a mean over them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fit {
    /// −log p(x | z) for z drawn from the posterior, in nats, less what a perfect decoder would score.
    pub reconstruction: f64,
    /// The summed squared error of the reconstruction from the posterior mean.
    pub squared_error: f64,
    /// The negative ELBO in nats, with the likelihood's constant.
    pub negative_elbo: f64,
    /// Each latent's KL divergence from the prior, in nats.
    pub kl: Vec<f64>,
}
