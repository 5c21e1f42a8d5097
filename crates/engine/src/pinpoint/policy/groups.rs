//! The rules for groups within the classes.

use causalrep_data::Form;

use super::Case;
use crate::pinpoint::evidence::Grouping;

/// With fewer rows that disagree with their label, EM has slid onto the label.
const LEAST_STRAYS: usize = 8;
/// Groups need this many, unless they are clean and `WIDE` apart.
const ENOUGH_STRAYS: usize = 25;
const WIDE: f64 = 6.0;
/// Groups this far apart with this little between them are clean. The tail of one group is neither.
const CLEAN: Gap = Gap { apart: 4.0, crowding: 0.2 };
/// The first shortcut may have more between its groups, as the topics of sentences do, if they are farther apart.
const FAIR: Gap = Gap { apart: 4.5, crowding: 0.5 };
/// Nothing natural lies farther apart than this among pixels, so it is enough for a source that the config asks for.
const AMONG_PIXELS: Gap = Gap { apart: 3.1, crowding: 0.6 };
const LEAST_CORRELATION: f64 = 0.1;
/// In standard errors, for the correlation and for what else tells the classes apart.
const LEAST_Z: f64 = 4.0;
/// The best split of one normal group is about 2.7 apart.
const LEAST_LISTED_APART: f64 = 3.0;
pub const MOST_GROUPS_LISTED: usize = 2;
/// A split that the groups so far explain more of adds nothing.
const SAME_DIVISION: f64 = 0.7;
/// A split leaves a group whole if it takes no more of its rows than this.
const MOST_STRAYED: f64 = 0.01;

struct Gap {
    apart: f64,
    crowding: f64,
}

impl Gap {
    fn holds_for(&self, grouping: &Grouping) -> bool {
        grouping.apart >= self.apart && grouping.crowding <= self.crowding
    }
}

pub fn case_of_groups(grouping: Grouping, adopted_before: usize) -> Case {
    let Grouping { apart, crowding, correlation, correlation_z, least, other_signal_z } = grouping;
    let has = |gap: Gap| gap.holds_for(&grouping);
    let figures = format!(
        "{apart:.1} standard deviations apart, with {:.0}% as many rows between them as in the smaller",
        100.0 * crowding
    );
    if !(has(CLEAN) || (has(FAIR) && adopted_before == 0)) {
        return Err(format!("Its groups are not distinct enough: they are {figures}."));
    }
    if !(correlation >= LEAST_CORRELATION && correlation_z >= LEAST_Z) {
        return Err(format!(
            "Its correlation with the label, {correlation:.2}, is too weak to mislead a model much."
        ));
    }
    if least < if has(CLEAN) && apart >= WIDE { LEAST_STRAYS } else { ENOUGH_STRAYS } {
        return Err(format!("Only {least} rows disagree with the label, too few to tell it from a cause."));
    }
    if other_signal_z < LEAST_Z {
        return Err(
            "Nothing else tells the classes apart, so it may be the cause, with some labels wrong.".into()
        );
    }
    Ok(format!(
        "The classes fall into the same groups, {figures}, and these go with the label (correlation {correlation:.2})."
    ))
}

/// The errors of a simple model are as often those of a faint cause, so they need the same evidence as other groups.
pub fn case_of_errors(grouping: Option<Grouping>, form: Form) -> Case {
    let Some(grouping) = grouping.filter(is_a_division) else {
        return Err(
            "Hardly a row of one side disagrees with its label, so it is all but the label itself.".into()
        );
    };
    match form {
        Form::Images(_) if AMONG_PIXELS.holds_for(&grouping) && grouping.least >= ENOUGH_STRAYS => {
            Ok(format!(
                "`pinpointer.kind` asks for this source, and its groups are {:.1} standard deviations apart.",
                grouping.apart
            ))
        }
        _ => case_of_groups(grouping, 0),
    }
}

/// Whether it is anything but the label over again.
pub fn is_a_division(grouping: &Grouping) -> bool {
    grouping.least >= LEAST_STRAYS
}

pub fn are_groups_worth_listing(grouping: &Grouping) -> bool {
    grouping.apart >= LEAST_LISTED_APART && grouping.correlation >= LEAST_CORRELATION
}

/// Of two groups this many standard deviations `apart`.
pub fn are_one_group(apart: f64) -> bool {
    apart < LEAST_LISTED_APART
}

/// `shared` is the R² of a split on an earlier division.
pub fn is_same_division(shared: f64) -> bool {
    shared >= SAME_DIVISION
}

/// Of a group with this many rows on each side of a split.
pub fn is_whole([low, high]: [usize; 2]) -> bool {
    low.min(high) as f64 <= MOST_STRAYED * (low + high) as f64
}
