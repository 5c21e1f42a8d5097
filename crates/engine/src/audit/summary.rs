//! An audit's finding and next step, in a few plain sentences.

use causalrep_runs::audit::{Audit, AuditedRepresentation};

use super::model;
use crate::judge::wording::link;
use crate::judge::{leaks, shortcut};
use crate::rows::TrainingSet;

/// `adjusted_for` are the factors that causalrep trained an audited model against.
pub(super) fn of(set: &TrainingSet, audit: &Audit, adjusted_for: &[String]) -> String {
    let parts = match (&audit.model, &audit.representation) {
        (Some(model), _) => return model::summary::of(model, adjusted_for).join(" "),
        (_, Some(representation)) => of_representation(representation),
        _ => of_data(set, audit),
    };
    let leak = leaks::columns(set).map(|(_, finding)| finding.split(" Next: ").take(1).collect());
    [leak].into_iter().chain(parts).flatten().collect::<Vec<_>>().join(" ")
}

fn of_data(set: &TrainingSet, Audit { confounder, .. }: &Audit) -> [Option<String>; 3] {
    let text = |text: &str| Some(text.to_owned());
    match shortcut(set, confounder) {
        Some(found) => [
            Some(found),
            text("Training would adjust for that."),
            text(
                "Next: train, or test whether your own model relies on it, by auditing it or its predictions.",
            ),
        ],
        None => [
            text(match confounder.against_clusters {
                true => {
                    "No candidate is evidently a shortcut, but training would weight rows against broad clusters."
                }
                false => "No candidate is evidently a shortcut.",
            }),
            confounder.factors.first().and_then(|first| link(set, confounder, first)),
            text(
                "Next: if you know a listed candidate to be a shortcut, put its name in `pinpointer.shortcuts`.",
            ),
        ],
    }
}

fn of_representation(audited: &AuditedRepresentation) -> [Option<String>; 3] {
    let ranked = audited.ranked();
    let best = ranked.first().and_then(|feature| Some((feature, feature.partial_r2?)));
    // Of many features, one would seem to count by luck.
    let luck = 2.0 * (audited.features.len() as f64).ln() / audited.rows as f64;
    let found = best.map(|(feature, share)| match share.low > luck {
        true => format!(
            "Beyond the confounder, \"{}\" says most about the label: it explains {:.0}% of what is left.",
            feature.name,
            100.0 * share.value
        ),
        false => "Beyond the confounder, no feature is shown to say anything about the label.".into(),
    });
    let next = match audited.verdict.worst() {
        Some(check) => check.finding.clone(),
        None => "No check failed. Next: read the scores as causes only if there is no other confounder, which no check can show.".into(),
    };
    [found, None, Some(next)]
}
