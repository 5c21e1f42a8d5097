//! Just Train Twice: a second network counts the errors of a briefly trained one many times over.

use causalrep_runs::config::Method;

use super::{errors, note_share, reference_logits};
use crate::Error;
use crate::job::Job;
use crate::methods::erm;
use crate::model::Model;
use crate::pinpoint::Adjustment;

pub(super) fn train(job: &Job) -> Result<Model, Error> {
    let rivals = &job.config.rivals;
    let wrong = errors(job, &reference_logits(job, Method::Jtt, rivals.jtt_steps)?);
    note_share(job, Method::Jtt, &wrong, "are errors of its first network");
    let count = wrong.iter().filter(|&&wrong| wrong).count();
    let balancing = ((wrong.len() - count) as f64 / count.max(1) as f64).max(1.0);
    let weight = rivals.jtt_weight.0.map_or(balancing, |weight| weight as f64);
    let weights = wrong.into_iter().map(|wrong| if wrong { weight } else { 1.0 }).collect();
    erm::train(job, Method::Jtt, &Adjustment::weighing(weights))
}
