//! The checks of a run. They see training rows only.

use causalrep_runs::config::Method;
use causalrep_runs::metrics::{ConfounderSummary, RepresentationSummary, Status, Treatment, Verdict};

use crate::pinpoint::{LEAST_SIGNAL_Z, MOST_WITHOUT_OVERLAP};

/// Each pair is the level past which a check warns, and the level past which it fails.
const UNCERTAINTY: [f64; 2] = [0.1, 0.5];
const WITHOUT_OVERLAP: [f64; 2] = [0.1, MOST_WITHOUT_OVERLAP];
/// Early stopping took the best of many looks at these rows, which lifts z by up to about 2.
const SIGNAL_Z: [f64; 2] = [5.0, LEAST_SIGNAL_Z];
const LEAST_EFFECTIVE_SHARE: f64 = 0.1;

pub(crate) fn judge(
    stored: Method,
    has_labels: bool,
    confounder: &ConfounderSummary,
    representation: &RepresentationSummary,
    cost: Option<(Status, String)>,
) -> Verdict {
    let mut checks = vec![("pinpointed", pinpointed(confounder))];
    if !has_labels {
        checks.push(("signal", agreement(representation)));
    } else {
        checks.extend([("overlap", overlap(confounder)), ("signal", signal(confounder, representation))]);
    }
    checks.extend(cost.map(|finding| ("cause", finding)));
    if !stored.uses_confounder() {
        let finding =
            format!("The stored model is {stored}, which does not use C: it may rely on any factor listed.");
        checks.push(("method", (Status::Warning, finding)));
    }
    Verdict::of(checks)
}

fn agreement(
    &RepresentationSummary { partial_correlation, z, .. }: &RepresentationSummary,
) -> (Status, String) {
    let status = grade(-z, SIGNAL_Z.map(|level| -level));
    let amount = if status == Status::Ok { "agree" } else { "are not shown to agree" };
    let figures = format!("partial correlation {partial_correlation:.2}, z = {z:.1}");
    (status, format!("Given C, the features of two views of a held-out row {amount} ({figures})."))
}

/// Written so that a NaN fails.
pub(crate) fn grade(value: f64, [warn, fail]: [f64; 2]) -> Status {
    match value {
        _ if value <= warn => Status::Ok,
        _ if value <= fail => Status::Warning,
        _ => Status::NotIdentified,
    }
}

fn first_with(confounder: &ConfounderSummary, treatment: Treatment) -> Option<usize> {
    confounder.factors.iter().find(|factor| factor.treatment == treatment).map(|factor| factor.number)
}

pub(crate) fn pinpointed(confounder: &ConfounderSummary) -> (Status, String) {
    let in_use = || confounder.factors.iter().filter(|factor| factor.treatment.in_use());
    let Some(uncertainty) = in_use().map(|factor| factor.uncertainty).reduce(f64::max) else {
        let advice = if confounder.factors.is_empty() {
            ""
        } else {
            " If a factor is a shortcut, put its name in `pinpointer.shortcuts`."
        };
        return (
            Status::Warning,
            format!("No factor is evidently a shortcut, so nothing was adjusted for.{advice}"),
        );
    };
    let what = match &in_use().collect::<Vec<_>>()[..] {
        [only] if only.description.contains(&only.name) => only.description.clone(),
        [only] => format!("\"{}\" ({})", only.name, only.description),
        many => format!(
            "factors {}",
            many.iter().map(|factor| factor.number.to_string()).collect::<Vec<_>>().join(", ")
        ),
    };
    let status = grade(uncertainty, UNCERTAINTY);
    let advice = if status == Status::Ok { "" } else { " The inputs do not pin it down well." };
    (status, format!("C is {what}, with {:.1}% doubt.{advice}", uncertainty * 100.0))
}

pub(crate) fn grade_overlap(confounder: &ConfounderSummary) -> Status {
    grade(confounder.share_without_overlap, WITHOUT_OVERLAP)
}

fn overlap(confounder: &ConfounderSummary) -> (Status, String) {
    let decided = confounder.share_without_overlap * 100.0;
    let effective = confounder.effective_share * 100.0;
    let status = grade_overlap(confounder);
    let is_thin = confounder.effective_share < LEAST_EFFECTIVE_SHARE;
    let weighs = first_with(confounder, Treatment::Adjusted).is_some();
    let removal = match confounder.removed_inputs.len() {
        1 => "its one input was kept out of f".to_owned(),
        count => format!("its {count} inputs were kept out of f"),
    };
    match (status, first_with(confounder, Treatment::DecidesLabel)) {
        (Status::Ok, Some(number)) => (
            Status::Warning,
            format!("Factor {number} decides the label, so it was not adjusted for, and f may rely on it."),
        ),
        (Status::Ok, None) if !confounder.adjusted => {
            (Status::Ok, "There is no C to decide the label.".into())
        }
        (Status::Ok, None) if !weighs && !is_thin => {
            (Status::Ok, format!("C leaves the label open; {removal}."))
        }
        _ if confounder.adjusted && !weighs => (
            Status::Warning,
            format!(
                "Overlap is thin: the factors together decide {decided:.0}% of the labels. No weights were needed, as {removal}."
            ),
        ),
        (Status::Warning | Status::NotIdentified, _) if confounder.erased_directions > 0 => (
            Status::Warning,
            format!(
                "Overlap is thin: the factors together decide {decided:.0}% of the labels. So the result rests on \
                 erasing them, which assumes that they only shift the inputs."
            ),
        ),
        (Status::Ok, None) if is_thin => (
            Status::Warning,
            format!("Overlap is thin: weighting keeps only {effective:.0}% of the sample in effect."),
        ),
        (Status::Ok, None) => (
            Status::Ok,
            format!("C leaves the label open; weighting keeps {effective:.0}% of the sample in effect."),
        ),
        _ => {
            let outcome =
                if confounder.adjusted { "" } else { " C was not adjusted for, so f may rely on it." };
            let finding = format!(
                "No overlap in {decided:.0}% of the rows: C decides their label, and may be a shortcut or the cause.{outcome} \
                 Add rows where C and the label disagree."
            );
            (status, finding)
        }
    }
}

fn signal(confounder: &ConfounderSummary, representation: &RepresentationSummary) -> (Status, String) {
    let RepresentationSummary { partial_correlation, z, .. } = *representation;
    let status = grade(-z, SIGNAL_Z.map(|level| -level));
    if let Some(number) = first_with(confounder, Treatment::HoldsSignal).filter(|_| z >= LEAST_SIGNAL_Z) {
        let finding = format!(
            "Given factor {number}, f adds nothing, so that factor may be the cause. It was not adjusted for, and f may rely on it."
        );
        return (if confounder.adjusted { Status::Warning } else { Status::NotIdentified }, finding);
    }
    let amount = match status {
        Status::Ok => "predicts the label",
        Status::Warning => "adds only a weak signal",
        Status::NotIdentified => "cannot be shown to add anything",
    };
    (
        status,
        format!(
            "Given C, f {amount} on held-out rows (partial correlation {partial_correlation:.2}, z = {z:.1})."
        ),
    )
}
