//! How much each training row counts.

use causalrep_runs::config::Balance;

use super::{Outcomes, TrainingSet};

/// Stands in for a weight of zero, so that no set of rows has a total of zero.
const LEAST_WEIGHT: f64 = 1e-9;

impl TrainingSet<'_> {
    pub fn equal_weights(&self) -> Vec<f64> {
        vec![1.0; self.inputs.rows()]
    }

    /// Those of `data.weights`, with a mean of 1.
    pub fn own_weights(&self) -> Vec<f64> {
        let Some(weights) = self.weights else { return self.equal_weights() };
        let mean = weights.iter().sum::<f64>() / weights.len() as f64;
        weights.iter().map(|weight| weight / mean).collect()
    }

    /// For a model that adjusts for nothing.
    pub fn plain_weights(&self) -> Vec<f64> {
        self.weighed(&self.equal_weights(), false)
    }

    /// The user's own, with every class counting equally. Ranges of a number keep their sizes.
    pub fn balanced_weights(&self) -> Vec<f64> {
        Self { balance: Balance::Classes, ..self.clone() }.plain_weights()
    }

    /// `usual` times `factors` to some `power`, with the total of each class as in `usual`.
    pub fn tilted(&self, usual: &[f64], factors: &[f64], power: f64) -> Vec<f64> {
        let mut weights =
            Vec::from_iter(usual.iter().zip(factors).map(|(usual, factor)| usual * factor.powf(power)));
        let Outcomes { classes, count, .. } = &self.outcomes;
        share_out(&mut weights, classes, &class_totals(usual, classes, *count));
        weights
    }

    /// `weights` times the user's own, with the classes balanced as `objective.balance` says for a model that
    /// `adjusts` for a shortcut, or does not.
    pub fn weighed(&self, weights: &[f64], adjusts: bool) -> Vec<f64> {
        let mut weights: Vec<f64> = weights.iter().zip(self.own_weights()).map(|(a, b)| a * b).collect();
        let balances = match self.balance {
            Balance::Auto => adjusts,
            Balance::Classes => true,
            Balance::None => false,
        };
        if balances && self.outcomes.values.is_none() && self.outcomes.count > 1 {
            let each = weights.len() as f64 / self.outcomes.count as f64;
            share_out(&mut weights, &self.outcomes.classes, &vec![each; self.outcomes.count]);
        }
        weights.iter().map(|weight| weight.max(LEAST_WEIGHT)).collect()
    }
}

/// The sum of the `weights` of each of `count` classes.
pub(crate) fn class_totals(weights: &[f64], classes: &[usize], count: usize) -> Vec<f64> {
    let mut totals = vec![0.0; count];
    weights.iter().zip(classes).for_each(|(weight, &class)| totals[class] += weight);
    totals
}

/// Scales each class's `weights` to sum to its entry of `wanted`. A class that has no weight gets none.
pub(crate) fn share_out(weights: &mut [f64], classes: &[usize], wanted: &[f64]) {
    let totals = class_totals(weights, classes, wanted.len());
    for (weight, &class) in weights.iter_mut().zip(classes).filter(|(weight, _)| **weight > 0.0) {
        *weight *= wanted[class] / totals[class];
    }
}
