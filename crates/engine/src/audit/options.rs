//! The settings of a model's audit.

use std::path::PathBuf;

use causalrep_data::{Held, PredictionFormat};
use causalrep_runs::config::Method;

use crate::error::Error;

/// How to audit a model. A representation has no options.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct AuditOptions {
    /// The column of the predicted class or number. By default, one with a usual name.
    pub prediction_column: Option<String>,
    /// The column of a lone probability, or "none" to read no probabilities.
    pub probability_column: Option<String>,
    /// The probability from which its class is predicted, whatever else the predictions say.
    pub threshold: Option<f64>,
    /// The least gap, share of changed predictions or fall from the baseline that counts. By default
    /// [`Self::TOLERANCE`], and any sure fall over all rows.
    pub tolerance: Option<f64>,
    /// The most edited rows that the model is asked about.
    pub budget: usize,
    /// The predictions of an earlier version.
    pub baseline: Option<PathBuf>,
    /// If set, `baseline` is only a name for these. For the Python package.
    #[doc(hidden)]
    pub held_baseline: Option<Held>,
    /// Which of a run's models to audit.
    pub method: Option<Method>,
}

impl Default for AuditOptions {
    fn default() -> Self {
        Self {
            prediction_column: None,
            probability_column: None,
            threshold: None,
            tolerance: None,
            budget: Self::BUDGET,
            baseline: None,
            held_baseline: None,
            method: None,
        }
    }
}

impl AuditOptions {
    /// The default of [`Self::tolerance`].
    pub const TOLERANCE: f64 = 0.05;
    /// The default of [`Self::budget`].
    pub const BUDGET: usize = 10_000;

    pub(super) fn check(&self) -> Result<(), Error> {
        for (name, value) in [("threshold", self.threshold), ("tolerance", self.tolerance)] {
            if let Some(value) = value.filter(|value| !(0.0..=1.0).contains(value)) {
                return Err(Error::Unsuitable(format!("the {name} is {value}; give a number from 0 to 1")));
            }
        }
        Ok(())
    }

    pub(super) fn least_gap(&self) -> f64 {
        self.tolerance.unwrap_or(Self::TOLERANCE)
    }

    pub(super) fn format(&self) -> PredictionFormat {
        let Self { prediction_column, probability_column, threshold, .. } = self.clone();
        PredictionFormat { prediction_column, probability_column, threshold }
    }
}
