//! The three checks of a run. They see training rows only.

use causalrep_runs::metrics::{Check, ConfounderSummary, RepresentationSummary, Status, Verdict};

use crate::pinpoint::MOST_WITHOUT_OVERLAP;

/// Each pair is the level past which a check warns, and the level past which it fails.
const UNCERTAINTY: [f64; 2] = [0.1, 0.5];
const WITHOUT_OVERLAP: [f64; 2] = [0.1, MOST_WITHOUT_OVERLAP];
/// Early stopping took the best of many looks at these rows, which lifts z by up to about 2.
const SIGNAL_Z: [f64; 2] = [5.0, 3.0];
const LEAST_EFFECTIVE_SHARE: f64 = 0.1;

pub(crate) fn judge(confounder: &ConfounderSummary, representation: &RepresentationSummary) -> Verdict {
    let checks = [
        ("pinpointed", pinpointed(confounder)),
        ("overlap", overlap(confounder)),
        ("signal", signal(representation)),
    ]
    .map(|(name, (status, finding))| Check { name: name.into(), status, finding });
    Verdict {
        status: checks.iter().map(|check| check.status).max().unwrap_or(Status::Ok),
        reasons: checks
            .iter()
            .filter(|check| check.status != Status::Ok)
            .map(|check| check.finding.clone())
            .collect(),
        checks: checks.into(),
    }
}

/// Written so that a NaN fails.
fn grade(value: f64, [warn, fail]: [f64; 2]) -> Status {
    match value {
        _ if value <= warn => Status::Ok,
        _ if value <= fail => Status::Warning,
        _ => Status::NotIdentified,
    }
}

fn pinpointed(confounder: &ConfounderSummary) -> (Status, String) {
    let ConfounderSummary { gap, directions, clusters, uncertainty, .. } = *confounder;
    if directions == 0 {
        let finding = format!(
            "No common cause stands out (largest eigenvalue ratio {gap:.1}, no crisp clusters), so nothing was adjusted for; \
             set `pinpointer.directions` to adjust anyway."
        );
        return (Status::Warning, finding);
    }
    let along = format!("{directions} direction{}", if directions == 1 { "" } else { "s" });
    let what = clusters
        .map_or(format!("continuous, along {along}"), |count| format!("{count} clusters along {along}"));
    let status = grade(uncertainty, UNCERTAINTY);
    let advice = if status == Status::Ok {
        ""
    } else {
        " The images do not pin it down; try fewer directions or clusters."
    };
    (status, format!("C is {what}, with {:.1}% posterior doubt.{advice}", uncertainty * 100.0))
}

fn overlap(confounder: &ConfounderSummary) -> (Status, String) {
    let (decided, effective) = (confounder.share_without_overlap * 100.0, confounder.effective_share * 100.0);
    match grade(confounder.share_without_overlap, WITHOUT_OVERLAP) {
        Status::Ok if confounder.effective_share >= LEAST_EFFECTIVE_SHARE => (
            Status::Ok,
            format!("C leaves the label open; weighting keeps {effective:.0}% of the sample in effect."),
        ),
        Status::Ok => (
            Status::Warning,
            format!("Overlap is thin: weighting keeps only {effective:.0}% of the sample in effect."),
        ),
        status => {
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

fn signal(representation: &RepresentationSummary) -> (Status, String) {
    let RepresentationSummary { partial_correlation, z, .. } = *representation;
    let status = grade(-z, SIGNAL_Z.map(|level| -level));
    let amount = match status {
        Status::Ok => "predicts the label",
        Status::Warning => "adds only a weak signal",
        Status::NotIdentified => "adds nothing",
    };
    (
        status,
        format!(
            "Given C, f {amount} on held-out rows (partial correlation {partial_correlation:.2}, z = {z:.1})."
        ),
    )
}
