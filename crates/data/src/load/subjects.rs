//! Which rows belong together: those of a subject that the file names, and copies of one another.

use causalrep_metrics::Subjects;

use crate::features::Preprocessor;
use crate::rows::copies::{BY_NATURE, copies};
use crate::rows::{Identities, Inputs};

/// The subjects of several sets of rows, one after another, which `preprocessor` made.
pub fn subjects_of(
    parts: &[(&Inputs, &Identities)],
    preprocessor: &Preprocessor,
    groups_copies: bool,
) -> Subjects {
    let named =
        Identities::subjects_of(&Vec::from_iter(parts.iter().map(|(inputs, own)| (*own, inputs.rows()))));
    if !groups_copies {
        return named;
    }
    let columns = Vec::from_iter(preprocessor.sources().into_iter().map(|(_, inputs)| inputs));
    let joined = named.joined(&copies(&Vec::from_iter(parts.iter().map(|(inputs, _)| *inputs)), &columns));
    // Rows that chain many subjects together, as a common short text does, repeat by nature.
    let [own, with_copies] =
        [&named, &joined].map(|subjects| subjects.sizes().into_iter().fold(0.0, f64::max));
    if with_copies > (2.0 * own).max(BY_NATURE * named.rows() as f64) { named } else { joined }
}
