//! An audit's finding and next step, in a few plain sentences.

use causalrep_runs::Brief;
use causalrep_runs::audit::{Audit, AuditedRepresentation};
use causalrep_runs::metrics::Check;

use super::model;
use crate::judge::wording::link;
use crate::judge::{leaks, shortcut};
use crate::rows::TrainingSet;

/// `adjusted_for` are the factors that causalrep trained an audited model against.
pub(super) fn of(set: &TrainingSet, audit: &Audit, adjusted_for: &[String]) -> Brief {
    let leak = || leaks::columns(set).map(|(_, finding)| Check::parts(&finding).0.to_owned());
    match (&audit.model, &audit.representation) {
        (Some(model), _) => model::summary::of(model, &audit.confounder.factors, adjusted_for, set.advice),
        (_, Some(representation)) => of_representation(representation, leak()),
        _ => of_data(set, audit, leak()),
    }
}

fn of_data(set: &TrainingSet, Audit { confounder, .. }: &Audit, leak: Option<String>) -> Brief {
    if let Some(found) = shortcut(set, confounder) {
        let next = "train, or test whether your own model relies on it, by auditing it or its predictions";
        return Brief::new(leak.into_iter().chain([found, "Training would adjust for that.".into()]), next);
    }
    let found = match confounder.against_clusters {
        true => {
            "No candidate is evidently a shortcut, but training would weight rows against broad clusters."
        }
        false => "No candidate is evidently a shortcut.",
    };
    let first = confounder.factors.first().and_then(|first| link(set, confounder, first));
    let key = set.advice.key("pinpointer.shortcuts");
    let next = format!("if you know a listed candidate to be a shortcut, put its name in {key}");
    Brief::new([leak, Some(found.into()), first].into_iter().flatten(), next)
}

fn of_representation(audited: &AuditedRepresentation, leak: Option<String>) -> Brief {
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
    let found = found.unwrap_or("No feature could be scored.".into());
    let next = "read the scores as causes only if there is no other confounder, which no check can show";
    let brief =
        Brief { caution: "No check failed.".into(), ..Brief::new(leak.into_iter().chain([found]), next) };
    audited.verdict.worst().into_iter().fold(brief, Brief::warning_of)
}
