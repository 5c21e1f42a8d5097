//! What the evidence on one suspect amounts to.

use causalrep_data::wording::thousands;
use causalrep_report::Exhibit;
use causalrep_runs::audit::{EditKind, ModelStatus, Reliance};

use super::Case;
use super::gaps::Gap;
use super::intervention::Outcome;
use super::suspects::{Role, SAMPLE, Suspect, TIED};
use crate::judge::wording::class_name;

/// A test that could have missed a gap this large has shown nothing.
const MOST_MISSED: f64 = 0.2;

/// With what to show of its intervention.
pub(super) type Judged = (Reliance, Option<Vec<Exhibit>>);

/// `outcomes` are there if the model was at hand.
pub(super) fn of(case: &Case, suspect: &Suspect, gap: &Gap, outcomes: Option<Vec<Outcome>>) -> Judged {
    use ModelStatus::{Differs, NoneFound, Relies, Untested};
    let (least, is_at_hand, outcomes) =
        (case.options.least_gap(), outcomes.is_some(), outcomes.unwrap_or_default());
    let most_missed = MOST_MISSED.max(least);
    // An edit clears the model only if it reaches all that the model could know the suspect by.
    let is_whole = |own: &&Outcome| own.is_whole && !(own.is_of_own_column && has_proxies(case, suspect));
    let limit_of_edits = outcomes.iter().map(|own| own.effect.limits(1)[1]).fold(0.0, f64::max);
    let is_cleared = outcomes.iter().any(|own| is_whole(&own)) && limit_of_edits <= most_missed;
    let outcome = Outcome::strongest(outcomes, least);
    // A direction with no distinct groups along it may be the cause itself, which any model follows.
    let may_be_cause = |own: &Outcome| {
        own.intervention.edit == EditKind::Shift && suspect.is_graded && gap.unexplained.is_none()
    };
    let flips = outcome.as_ref().is_some_and(|own| own.counts(least) && !may_be_cause(own));

    let measure = match case.set.outcomes.values {
        Some(_) => "its predictions, in standard deviations, differ",
        None => "its accuracy or its confidence differs",
    };
    let differs = format!("Among rows with the same label, {measure} by {:.2}", gap.size);
    let codes = &suspect.partition.codes;
    let (status, mut reason, limit) = match gap.unexplained {
        _ if flips && suspect.is_shortcut() => (Relies, String::new(), None),
        Some(left) if !(is_cleared && suspect.is_in_inputs()) => (
            Relies,
            format!(
                "{differs}, and by {} where the other inputs are alike too.",
                at_most(left.value, gap.size)
            ),
            None,
        ),
        _ if suspect.role == Role::Leak && (flips || !is_cleared) => (
            Untested,
            "It decides the label, so no row goes against it, and only you can say whether it is a cause."
                .into(),
            None,
        ),
        _ if gap.is_sure && case.set.inputs.width() == 0 => {
            (Differs, format!("{differs}. With no inputs, that cannot be told from the mix of cases."), None)
        }
        _ if gap.is_sure => (Differs, format!("{differs}, which the mix of cases alone may cause."), None),
        _ if is_cleared => (NoneFound, String::new(), Some(limit_of_edits)),
        _ if codes.iter().all(|&code| code == codes[0]) => {
            (Untested, "Every row has the same value of it.".into(), None)
        }
        _ if gap.limit > most_missed => (Untested, too_few(case, gap), None),
        _ => (NoneFound, String::new(), Some(gap.limit)),
    };
    let limit = limit.map(|limit| limit.max(least));
    if let Some(limit) = limit {
        reason = match is_cleared {
            true => {
                format!("In all, its effect is at most {:.0}% of the predictions.", 100.0 * limit)
            }
            false => format!("A gap of {limit:.2} would have been seen."),
        };
    }
    if status != Relies && outcome.as_ref().is_some_and(|own| own.counts(0.0) && !own.counts(least)) {
        reason = format!("That is beyond chance, but under the tolerance of {least}. {reason}");
    }
    let (intervention, shown) = outcome.map(Outcome::into_parts).unzip();
    let edited = match &intervention {
        Some(intervention) => intervention.finding.as_str(),
        None if is_at_hand && suspect.role != Role::Crossed => {
            "No edit of it was possible, so this rests on the predictions alone."
        }
        None => "",
    };
    let reason =
        if status == Relies && !flips { format!("{reason} {edited}") } else { format!("{edited} {reason}") };
    let reliance = Reliance {
        name: suspect.partition.name.clone(),
        factor: suspect.factor,
        status,
        reason: reason.trim().into(),
        gap: gap.size,
        smallest_gap: limit,
        relies: status == Relies,
        intervention,
    };
    (reliance, shown)
}

/// An adjusted gap is of the rows that could be in either group, so it may pass the gap of all rows.
fn at_most(adjusted: f64, size: f64) -> String {
    if adjusted < size { format!("{adjusted:.2}") } else { "no less".into() }
}

fn too_few(case: &Case, gap: &Gap) -> String {
    let (class, [against, rows]) = (class_name(&case.classes[gap.thinnest.0]), gap.thinnest.1);
    let against = match against {
        0 => format!("No row of {class} goes against it"),
        1 => format!("Only one row of {class} goes against it"),
        _ if 4 * against > rows => format!("There are only {} rows of {class}", thousands(rows)),
        _ => format!("Only {} rows of {class} go against it", thousands(against)),
    };
    format!(
        "{against}, so the test had little power: a gap of {:.2} could have been missed.",
        gap.limit.min(1.0)
    )
}

/// Whether some input follows the suspect so closely that a model could go by that instead.
fn has_proxies(case: &Case, suspect: &Suspect) -> bool {
    let explained = suspect.explained(case.set, case.set.rows.sample(SAMPLE));
    explained.map_or(true, |shares| shares.iter().any(|&share| share >= TIED))
}

/// The groups together are reported only if they show more than any one does alone.
pub(super) fn without_needless_crossing(all: Vec<(Role, Judged)>) -> Vec<Judged> {
    let named = || all.iter().filter(|(role, _)| *role == Role::Named).map(|(_, (one, _))| one);
    let (gravest, are_edited) =
        (named().map(|one| one.status).min(), named().all(|one| one.intervention.is_some()));
    // Editing one group at a time shows what they do together too.
    let adds =
        |one: &Reliance| Some(one.status) < gravest && !(are_edited && one.status == ModelStatus::Untested);
    all.into_iter()
        .filter(|(role, (one, _))| *role != Role::Crossed || adds(one))
        .map(|(_, judged)| judged)
        .collect()
}
