use serde::Serialize;

use crate::disentanglement::Disentanglement;
use crate::metrics::{Metrics, Verdict};
use crate::migrate::parse_versioned;

/// What a run's `metrics.json` holds.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Results {
    /// Of CAUSAL-REP and its baselines.
    Supervised(Box<Metrics>),
    /// Of autoencoders.
    Disentangled(Box<Disentanglement>),
}

impl Results {
    /// The checks and their worst outcome.
    pub fn verdict(&self) -> &Verdict {
        match self {
            Self::Supervised(metrics) => &metrics.verdict,
            Self::Disentangled(results) => &results.verdict,
        }
    }

    /// The checksum of the data.
    pub fn fingerprint(&self) -> &str {
        match self {
            Self::Supervised(metrics) => &metrics.fingerprint,
            Self::Disentangled(results) => &results.fingerprint,
        }
    }

    pub(crate) fn parse(json: &str) -> Result<Self, String> {
        // Told apart by a key, so that damage is reported against the kind that it is.
        if parse_versioned::<serde_json::Value>(json, crate::format::METRICS)?.get("stored").is_some() {
            parse_versioned(json, crate::format::METRICS).map(Self::Disentangled)
        } else {
            parse_versioned(json, crate::format::METRICS).map(Self::Supervised)
        }
    }
}
