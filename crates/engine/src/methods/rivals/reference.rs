//! The networks that only sort the rows, for a second one to train on.

use causalrep_metrics::{Matrix, linalg};

use crate::error::Error;
use crate::methods::erm::Plain;
use crate::methods::learner::Learner;
use crate::monitor::Monitor;
use crate::pinpoint::Adjustment;
use crate::training::Schedule;

/// A fixed number of steps: they must not be trained to the end.
pub(super) fn briefly(learner: &Learner, steps: usize) -> Schedule {
    Schedule { steps, patience: None, ..learner.schedule() }
}

/// The logits of every training row, under a plain network trained for `steps`.
pub(super) fn logits(learner: &Learner, name: &str, steps: usize) -> Result<Matrix, Error> {
    let adjustment = Adjustment::none(learner.set);
    let model = Plain::new(learner, &adjustment, &format!("{name} reference"))?
        .with_schedule(briefly(learner, steps))
        .fit()?;
    model.outputs(learner.set.inputs)
}

pub(super) fn errors(logits: &Matrix, classes: &[usize]) -> Vec<bool> {
    linalg::argmax(logits).iter().zip(classes).map(|(guess, class)| guess != class).collect()
}

pub(super) fn note_share(monitor: &Monitor, name: &str, marked: &[bool], what: &str) {
    monitor.note(match marked.iter().filter(|&&mark| mark).count() {
        0 => format!("{name}: no training rows {what}, so it has no shortcut to train against; give its first stage fewer steps."),
        count => format!("{name}: {:.1}% of the training rows {what}.", 100.0 * count as f64 / marked.len() as f64),
    });
}
