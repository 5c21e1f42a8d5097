//! One way of training a linear model, to compete with others.

use causalrep_metrics::Matrix;
use causalrep_metrics::regression::Affine;

use super::{Erasure, Problem};
use crate::rows::TrainingSet;

/// What a recipe stands for in a contest.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Plain,
    Adjusted,
    /// Its prior as it is, with nothing fitted.
    Prior,
}

/// A [`Problem`] that owns its parts.
#[derive(Clone)]
pub(crate) struct Recipe {
    /// In the user's words.
    pub name: String,
    pub role: Role,
    pub weights: Vec<f64>,
    pub offsets: Option<Matrix>,
    pub removed: Vec<usize>,
    pub erasure: Option<Erasure>,
    pub prior: Option<Affine>,
}

impl Recipe {
    pub fn plain(weights: Vec<f64>) -> Self {
        let name = "plain".into();
        Self {
            name,
            role: Role::Plain,
            weights,
            offsets: None,
            removed: Vec::new(),
            erasure: None,
            prior: None,
        }
    }

    pub(super) fn problem<'a>(&'a self, set: &'a TrainingSet<'a>) -> Problem<'a> {
        Problem {
            removed: &self.removed,
            erasure: self.erasure.clone(),
            offsets: self.offsets.as_ref(),
            prior: self.prior.as_ref(),
            ..Problem::new(set, &self.weights)
        }
    }
}
