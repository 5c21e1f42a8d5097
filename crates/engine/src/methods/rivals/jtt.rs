//! Just Train Twice: a second network counts the errors of a briefly trained one many times over.

use causalrep_runs::config::Rivals;

use super::reference;
use crate::error::Error;
use crate::methods::erm;
use crate::methods::learner::Learner;
use crate::model::Model;
use crate::pinpoint::Adjustment;

pub fn train(learner: &Learner, name: &str, rivals: &Rivals) -> Result<Model, Error> {
    let logits = reference::logits(learner, name, rivals.jtt_steps)?;
    let wrong = reference::errors(&logits, &learner.set.outcomes.classes);
    reference::note_share(learner.trainer.monitor, name, &wrong, "are errors of its first network");
    let count = wrong.iter().filter(|&&wrong| wrong).count();
    let balancing = ((wrong.len() - count) as f64 / count.max(1) as f64).max(1.0);
    let weight = rivals.jtt_weight.0.map_or(balancing, |weight| weight as f64);
    let weights: Vec<f64> = wrong.into_iter().map(|wrong| if wrong { weight } else { 1.0 }).collect();
    erm::adjusted(learner, name, &Adjustment::weighing(learner.set.weighed(&weights, false)))
}
