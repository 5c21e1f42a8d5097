//! The checks of a run's assumptions, and the verdict that joins them to those of its `outcome`. They see training
//! rows only. A finding that warns or fails ends with the next step.

use causalrep_runs::Advice;
use causalrep_runs::config::{Method, PinpointerKind};
use causalrep_runs::metrics::{ConfounderSummary, FactorSummary, RepresentationSummary, Status, Treatment};

use super::wording::{names, quoted, total};
use crate::pinpoint::{MOST_WITHOUT_OVERLAP, POOLED};

/// A check's status and its finding.
pub(crate) type Finding = (Status, String);

/// Each pair is the level past which a check warns, and the level past which it fails.
const UNCERTAINTY: [f64; 2] = [0.1, 0.5];
const WITHOUT_OVERLAP: [f64; 2] = [0.1, MOST_WITHOUT_OVERLAP];
/// Under this many standard errors, a model is not shown to add anything to the confounder.
const LEAST_SIGNAL_Z: f64 = 3.0;
/// Early stopping took the best of many looks at these rows, which lifts z by up to about 2.
const SIGNAL_Z: [f64; 2] = [5.0, LEAST_SIGNAL_Z];
/// Choosing a penalty by cross-validation lifts it by less.
const CROSS_VALIDATED_Z: [f64; 2] = [3.5, LEAST_SIGNAL_Z];
/// Few rows keep z low however strong the signal. A correlation this high makes up for that by one grade.
const STRONG: f64 = 0.5;
const LEAST_EFFECTIVE_SHARE: f64 = 0.1;
/// That a class has one source counts if the others have this share of all rows, and chance would give that less often than this.
const LEAST_ELSEWHERE: f64 = 0.1;
const BY_CHANCE: f64 = 1e-3;

/// Written so that a NaN fails.
pub(crate) fn grade(value: f64, [warn, fail]: [f64; 2]) -> Status {
    match value {
        _ if value <= warn => Status::Ok,
        _ if value <= fail => Status::Warning,
        _ => Status::NotIdentified,
    }
}

/// `fact`, and the `next` step unless all is well.
pub(crate) fn finding(status: Status, fact: impl Into<String>, next: &str) -> Finding {
    let fact = fact.into();
    (status, if status > Status::Ok { format!("{fact} Next: {next}.") } else { fact })
}

pub(crate) fn with(
    confounder: &ConfounderSummary,
    wanted: impl Fn(Treatment) -> bool,
) -> Vec<&FactorSummary> {
    confounder.factors.iter().filter(|factor| wanted(factor.treatment)).collect()
}

pub(super) fn method(stored: Method) -> Option<Finding> {
    let fact =
        format!("The stored model is {stored}, which adjusts for no candidate, and may rely on any of them.");
    (!stored.uses_confounder())
        .then(|| finding(Status::Warning, fact, "add \"causal-rep\" to `methods` to compare"))
}

/// For a run that uses no factor. The names are of those that are left to the user.
pub(super) fn unadjusted(held_back: &[&String], advice: Advice) -> Finding {
    let Some(first) = held_back.first() else {
        return (Status::Ok, "No candidate is evidently a shortcut.".into());
    };
    let fact = format!(
        "{} looks like a shortcut, but may well be a cause, so it was not adjusted for.",
        quoted(held_back.iter().copied())
    );
    let [shortcuts, causes] = rulings(advice, &[first]);
    let next = format!("if it is a shortcut, set {shortcuts}; if it is a cause, set {causes}");
    finding(Status::Warning, fact, &next)
}

/// The settings that call the factors with these `names` shortcuts, and causes.
pub(super) fn rulings(advice: Advice, names: &[&String]) -> [String; 2] {
    ["pinpointer.shortcuts", "pinpointer.causes"].map(|key| advice.setting(key, &format!("{names:?}")))
}

pub(crate) fn pinpointed(confounder: &ConfounderSummary, advice: Advice) -> Finding {
    let in_use = with(confounder, Treatment::in_use);
    let Some(uncertainty) = in_use.iter().map(|factor| factor.uncertainty).reduce(f64::max) else {
        let next = match confounder.factors.is_empty() {
            true => format!("if you know of a shortcut, {}", advice.naming()),
            false => format!(
                "if a listed candidate is a shortcut, put its name in {}",
                advice.key("pinpointer.shortcuts")
            ),
        };
        return finding(
            Status::Warning,
            "No candidate is evidently a shortcut, so nothing was adjusted for.",
            &next,
        );
    };
    let status = grade(uncertainty, UNCERTAINTY);
    let fact = match status {
        Status::Ok => format!("It is clear where each row stands on {}.", names(&in_use)),
        _ => format!(
            "It is unclear where rows stand on {}: {:.0}% of that is guesswork.",
            names(&in_use),
            100.0 * uncertainty
        ),
    };
    match in_use.iter().any(|factor| factor.source == PinpointerKind::Observed) {
        true => finding(status, fact, "give its value for more rows"),
        false => finding(status, fact, &format!("if you can tell what it is, {}", advice.naming())),
    }
}

/// A failure, if all of some class has one value of a given factor that rows are weighted against.
pub(crate) fn single_source(confounder: &ConfounderSummary) -> Option<Finding> {
    let of_factor = |factor: &&FactorSummary| {
        let rows = total(factor.counts.iter().flat_map(|counts| &counts.rows));
        confounder.classes.iter().enumerate().find_map(|(class, name)| {
            let size = total(factor.counts.iter().map(|counts| &counts.rows[class]));
            let source = factor.counts.iter().max_by_key(|counts| counts.rows[class])?;
            let share = total(&source.rows) / rows;
            let is_alone = source.rows[class] as f64 == size
                && share <= 1.0 - LEAST_ELSEWHERE
                && share.powf(size) < BY_CHANCE
                && !source.value.ends_with(POOLED);
            is_alone.then(|| {
                format!(
                    "The class {name} comes from one source alone, {}, so no model can tell what marks the class from \
                     what marks the source.",
                    source.value
                )
            })
        })
    };
    // Clusters that a search found may just be the classes.
    let is_source = |factor: &&&FactorSummary| {
        use PinpointerKind::{Auto, Observed, Phrases, Words};
        factor.values.is_some() && [Observed, Auto, Words, Phrases].contains(&factor.source)
    };
    let adjusted = with(confounder, |treatment| treatment == Treatment::Adjusted);
    let fact = adjusted.iter().filter(is_source).find_map(of_factor)?;
    Some(finding(Status::NotIdentified, fact, "add rows of that class from another source"))
}

pub(crate) fn grade_overlap(confounder: &ConfounderSummary) -> Status {
    grade(confounder.share_without_overlap, WITHOUT_OVERLAP)
}

pub(crate) const MORE_OVERLAP: &str = "add rows where it and the label disagree";

pub(super) fn overlap(confounder: &ConfounderSummary) -> Finding {
    let decided = confounder.share_without_overlap * 100.0;
    let effective = confounder.effective_share * 100.0;
    let status = grade_overlap(confounder);
    let is_thin = confounder.effective_share < LEAST_EFFECTIVE_SHARE;
    let weighs = !with(confounder, |treatment| treatment == Treatment::Adjusted).is_empty();
    let deciding = with(confounder, |treatment| treatment == Treatment::DecidesLabel);
    let tried = with(confounder, |treatment| treatment == Treatment::HoldsSignal);
    let shortcut =
        names(&if confounder.adjusted { with(confounder, Treatment::in_use) } else { deciding.clone() });
    let removal = match confounder.removed_inputs.len() {
        1 => "its one input was kept from the model".to_owned(),
        count => format!("its {count} inputs were kept from the model"),
    };
    let thin = format!("The label all but follows from {shortcut} in {decided:.0}% of the rows.");
    let (status, fact) = match status {
        Status::Ok if !deciding.is_empty() => (
            Status::Warning,
            format!(
                "The label all but follows from {}, so that was not adjusted for, and the model may rely on it.",
                names(&deciding)
            ),
        ),
        Status::Ok if !confounder.adjusted && !tried.is_empty() => {
            (Status::Ok, format!("Enough rows go against {}.", names(&tried)))
        }
        Status::Ok if !confounder.adjusted => {
            (Status::NotApplicable, "This does not apply, since no candidate was adjusted for.".into())
        }
        Status::Ok if !weighs && !is_thin => {
            (Status::Ok, format!("Enough rows go against the shortcut, and {removal}."))
        }
        _ if confounder.adjusted && !weighs => {
            (Status::Warning, format!("{thin} No weights were needed, as {removal}."))
        }
        Status::Warning | Status::NotIdentified if confounder.erased_directions > 0 => (
            Status::Warning,
            format!(
                "{thin} So the result rests on erasing it, which assumes that it only shifts the inputs."
            ),
        ),
        Status::Ok if is_thin => (
            Status::Warning,
            format!(
                "Few rows go against {shortcut}: once weighted, they are worth {effective:.0}% of the sample."
            ),
        ),
        Status::Ok => (
            Status::Ok,
            format!(
                "Enough rows go against the shortcut: once weighted, they are worth {effective:.0}% of the sample."
            ),
        ),
        _ => {
            let outcome = if confounder.adjusted {
                ""
            } else {
                " It was not adjusted for, so the model may rely on it."
            };
            (status, format!("{thin} There, a shortcut cannot be told from the cause.{outcome}"))
        }
    };
    finding(status, fact, MORE_OVERLAP)
}

pub(super) fn signal(
    confounder: &ConfounderSummary,
    &RepresentationSummary { partial_correlation, z, .. }: &RepresentationSummary,
    is_cross_validated: bool,
) -> Finding {
    let holding = with(confounder, |treatment| treatment == Treatment::HoldsSignal);
    if !holding.is_empty() && z >= LEAST_SIGNAL_Z {
        let fact = format!(
            "Nothing but {} predicts the label, so that may be the cause. It was not adjusted for, and the model may \
             rely on it.",
            names(&holding)
        );
        let status = if confounder.adjusted { Status::Warning } else { Status::NotIdentified };
        return finding(status, fact, "if it is a shortcut, collect inputs that hold the real cause");
    }
    let graded = grade(-z, if is_cross_validated { CROSS_VALIDATED_Z } else { SIGNAL_Z }.map(|level| -level));
    let (status, amount) = match (graded, partial_correlation >= STRONG && z >= LEAST_SIGNAL_Z - 1.0) {
        (Status::Ok, _) | (Status::Warning, true) => (Status::Ok, "predicts the label"),
        (Status::Warning, false) => (Status::Warning, "predicts the label only weakly"),
        (_, true) => (Status::Warning, "seems to predict the label, but too few rows show that"),
        (_, false) => (Status::NotIdentified, "cannot be shown to predict the label"),
    };
    let beyond = if confounder.adjusted { "Beyond the shortcut, the" } else { "The" };
    let fact = format!(
        "{beyond} model {amount} (on held-out rows, a correlation of {partial_correlation:.2}, or {z:.1} standard errors)."
    );
    finding(status, fact, "add rows, or inputs that say more about the label")
}

/// The signal of a run with no label.
pub(super) fn agreement(
    &RepresentationSummary { partial_correlation, z, .. }: &RepresentationSummary,
) -> Finding {
    let status = grade(-z, SIGNAL_Z.map(|level| -level));
    let amount = if status == Status::Ok { "agree" } else { "are not shown to agree" };
    let fact = format!(
        "Beyond any shortcut, the features of two views of a held-out row {amount} (a correlation of \
         {partial_correlation:.2}, or {z:.1} standard errors)."
    );
    finding(status, fact, "train for more steps, or make `[views]` gentler")
}
