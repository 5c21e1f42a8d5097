//! The factor model's leading directions, or their clusters, as one candidate.

use causalrep_runs::config::PinpointerKind;

use super::clusters::{self, Clusters};
use super::directions::{Directions, describe};
use crate::error::Error;
use crate::pinpoint::SAMPLE;
use crate::pinpoint::candidate::{Candidate, Values};
use crate::pinpoint::evidence::Finding;
use crate::rows::TrainingSet;

/// The best few clusterings along `directions`, best first. `count` is the number of clusters, if the config fixes it.
pub fn clusterings(
    set: &TrainingSet,
    directions: &Directions,
    count: Option<usize>,
) -> Result<Vec<Clusters>, Error> {
    clusters::find(set, &directions.scores, set.rows.sample(SAMPLE), count)
}

pub fn candidate(source: PinpointerKind, directions: Directions, clusters: Option<Clusters>) -> Candidate {
    let Directions { gap, scores, posterior_variance, .. } = directions;
    let along = describe(scores.ncols());
    let finding = Finding::Leading {
        gap,
        directions: scores.ncols(),
        is_ppca: source == PinpointerKind::Ppca,
        clusters: clusters.as_ref().map(|clusters| clusters.separation),
    };
    let continuous =
        Candidate::continuous(source, finding, format!("{along} (eigenvalue ratio {gap:.1})"), scores);
    let Some(clusters) = clusters else { return Candidate { uncertainty: posterior_variance, ..continuous } };
    let values = Values::new(&clusters.labels, |cluster| format!("cluster {}", cluster + 1));
    Candidate {
        description: format!("{} clusters along {along}", values.names.len()),
        values: Some(values),
        uncertainty: clusters.separation.uncertainty,
        ..continuous
    }
}
