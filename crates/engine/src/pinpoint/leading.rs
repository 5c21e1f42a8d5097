//! The factor model's leading directions, as one factor.

use causalrep_data::Form;
use causalrep_runs::config::PinpointerKind;

use super::choice::{self, Choice};
use super::directions::Directions;
use super::factor::{Factor, Values};
use super::{SAMPLE, clusters};
use crate::Error;
use crate::job::Job;

pub(super) fn factor(job: &Job, source: PinpointerKind, directions: Directions) -> Result<Factor, Error> {
    let pinpointer = &job.config.pinpointer;
    let convinces =
        |clusters: &_| choice::choose(pinpointer, directions.gap, Some(clusters)) == Choice::Discrete;
    let clusters =
        clusters::find(job, &directions.scores, job.rows.sample(SAMPLE))?.into_iter().find(convinces);
    let choice = choice::choose(pinpointer, directions.gap, clusters.as_ref());
    let along = describe(directions.scores.ncols());
    let mut factor = Factor::continuous(
        source,
        format!("{along} (eigenvalue ratio {:.1})", directions.gap),
        directions.scores,
    );
    factor.uncertainty = directions.posterior_variance;
    if let Some(clusters) = clusters {
        let values = Values::new(&clusters.labels, |cluster| format!("cluster {}", cluster + 1));
        factor.description = format!("{} clusters along {along}", values.names.len());
        (factor.values, factor.uncertainty) = (Some(values), clusters.uncertainty);
    }
    factor.demanded = choice::is_fixed(pinpointer);
    // Unasked, only images are trusted this far: a text's first direction is its length, and the
    // strongest direction of a table or an array is often the cause.
    let trusted = match job.preprocessor.form() {
        _ if pinpointer.uses(source) => true,
        Form::Images(_) => true,
        Form::Array | Form::Embedding => choice == Choice::Discrete,
        Form::Table | Form::Text => false,
    };
    if factor.demanded || (trusted && choice != Choice::Nothing) {
        factor.adopt(job);
    }
    Ok(factor)
}

pub(super) fn describe(directions: usize) -> String {
    if directions == 1 {
        "the leading direction".into()
    } else {
        format!("the {directions} leading directions")
    }
}
