//! Other methods against shortcuts. Each trains the plain network, on its schedule.

mod dfr;
mod dro;
mod eiil;
mod groups;
mod jtt;
mod xrm;

use causalrep_data::Observed;
use causalrep_metrics::{Matrix, linalg};
use causalrep_runs::config::Method;

use super::erm::Plain;
use crate::Error;
use crate::job::Job;
use crate::model::Model;
use crate::pinpoint::Adjustment;
use crate::trainer::Schedule;
use groups::Groups;

/// `erm` is the plain network, if it has been trained already.
pub(super) fn train(
    job: &Job,
    method: Method,
    truth: &[Observed],
    erm: Option<&Model>,
) -> Result<Model, Error> {
    let environments = match method {
        Method::Jtt => return jtt::train(job),
        Method::Dfr => return dfr::train(job, &Groups::of_columns(job, truth), erm),
        Method::GroupDro => return dro::train(job, method, &Groups::of_columns(job, truth)),
        Method::Eiil => eiil::environments(job)?,
        _ => xrm::environments(job)?,
    };
    note_share(job, method, &environments, "are in its minority environment");
    dro::train(job, method, &Groups::by_class(job, environments))
}

/// A fixed number of steps: the networks that only sort the rows must not be trained to the end.
fn briefly(job: &Job, steps: usize) -> Schedule {
    Schedule { steps, patience: None, ..Schedule::of(job) }
}

/// The logits of every training row, under a plain network trained for `steps`.
fn reference_logits(job: &Job, method: Method, steps: usize) -> Result<Matrix, Error> {
    let model = Plain::new(job, method, &Adjustment::none(job))
        .fit(&format!("{method} reference"), &briefly(job, steps))?;
    model.outputs(job.inputs)
}

fn errors(job: &Job, logits: &Matrix) -> Vec<bool> {
    linalg::argmax(logits).iter().zip(&job.outcomes.classes).map(|(guess, class)| guess != class).collect()
}

fn note_share(job: &Job, method: Method, marked: &[bool], what: &str) {
    job.monitor.note(match marked.iter().filter(|&&mark| mark).count() {
        0 => format!("{method}: no training rows {what}, so it has no shortcut to train against; give its first stage fewer steps."),
        count => format!("{method}: {:.1}% of the training rows {what}.", 100.0 * count as f64 / marked.len() as f64),
    });
}
