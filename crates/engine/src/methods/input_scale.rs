//! What is done to each input before a network reads it.

use burn::prelude::*;
use causalrep_data::Form;
use causalrep_models::Network;

use super::learner::Learner;
use crate::error::Error;
use crate::linear::term_ratios;
use crate::pinpoint::Adjustment;
use crate::rows::{TrainingSet, pick};
use crate::training::upload_matrix;

/// 0 for the inputs that `adjustment` removes. With `weigh_terms`, a term of a text is scaled by how
/// unevenly it falls over the classes, so that telling terms are learnt sooner than rare accidents.
pub(super) fn of(set: &TrainingSet, adjustment: &Adjustment, weigh_terms: bool) -> Option<Vec<f32>> {
    let weigh_terms = weigh_terms && set.form() == Form::Text;
    if !weigh_terms && adjustment.removed.is_empty() {
        return None;
    }
    let mut scale = vec![1.0; set.inputs.width()];
    adjustment.removed.iter().for_each(|&column| scale[column] = 0.0);
    if weigh_terms {
        scale = term_ratios(set, &set.rows.fit, &pick(&adjustment.weights, &set.rows.fit), &scale);
    }
    Some(scale.into_iter().map(|value| value as f32).collect())
}

/// The directions that `adjustment` erases, found without the held-out rows.
pub(super) fn erased(learner: &Learner, adjustment: &Adjustment) -> Result<Option<Tensor<2>>, Error> {
    let Some(erasure) = adjustment.erasure(learner.set) else { return Ok(None) };
    let held_out = learner.set.rows.validation.len();
    let directions = erasure.directions(learner.set, &adjustment.removed, |place| place >= held_out)?;
    Ok((directions.ncols() > 0).then(|| upload_matrix(&directions, learner.device())))
}

/// `network`, which was trained on rows without the `erased` directions, made to take them out itself.
pub(super) fn fold_in(network: Network, erased: Option<&Tensor<2>>) -> Network {
    match erased {
        Some(directions) => network.erasing(directions.clone()),
        None => network,
    }
}
