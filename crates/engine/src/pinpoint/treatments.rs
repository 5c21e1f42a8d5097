//! The ways of cutting a confounder's link with the label, as recipes for a contest.

use causalrep_metrics::linalg::{Matrix, Operator};
use causalrep_metrics::regression::Affine;

use super::balance::Balance;
use crate::linear::{Recipe, Role, targets};
use crate::rows::{TrainingSet, pick};

pub(super) const SHORTCUT: &str = "the shortcut";

/// Each has a name, a power of the weights and a multiple of the offsets. Either, or half of each, cuts the link in
/// theory. Weights cost rows, and a penalty leaves some of the link, so they compete.
const TREATMENTS: [(&str, f64, f64); 4] = [
    ("weights", 1.0, 0.0),
    ("half weights, half offsets", 0.5, 0.5),
    ("weights, half offsets", 1.0, 0.5),
    ("offsets", 0.0, 1.0),
];

impl Balance {
    /// `usual` with each treatment in turn. `against` names the confounder.
    pub(super) fn recipes(&self, set: &TrainingSet, usual: &Recipe, against: &str) -> Vec<Recipe> {
        let recipe = |&(name, power, multiple): &(&str, f64, f64)| Recipe {
            name: format!("{name} against {against}"),
            role: Role::Adjusted,
            weights: set.tilted(&usual.weights, &self.weights, power),
            offsets: (multiple > 0.0).then(|| &self.offsets * multiple),
            ..usual.clone()
        };
        TREATMENTS.iter().map(recipe).collect()
    }

    /// The first of those, with its weights alone.
    pub(super) fn weighted(&self, set: &TrainingSet, usual: &Recipe) -> Recipe {
        Recipe {
            role: Role::Adjusted,
            weights: set.tilted(&usual.weights, &self.weights, 1.0),
            ..usual.clone()
        }
    }
}

/// How well each class's description fits a row, scaled as far as `rows` bear that out under the `referee`.
pub(super) fn of_descriptions(set: &TrainingSet, rows: &[usize], referee: &[f64]) -> Option<Affine> {
    let (descriptions, scales) = (set.descriptions?, set.preprocessor.embedding_scales());
    let [usual, _] = descriptions.moments();
    let fit = |input: usize, class: usize| {
        scales.get(input).map_or(0.0, |scale| scale.sd * (descriptions[(class, input)] - usual[input]))
    };
    let weight = set.outcomes.outputs(&Matrix::from_fn(set.inputs.width(), set.outcomes.count, fit));
    let calibration = targets(set, rows).calibration(&set.block(rows).times(&weight), &pick(referee, rows));
    Some(Affine { bias: vec![0.0; weight.ncols()], weight }.calibrated(&calibration))
}
