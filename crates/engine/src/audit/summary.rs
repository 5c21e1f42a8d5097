//! An audit's finding and next step, in a few plain sentences.

use causalrep_runs::audit::{Audit, AuditedModel, AuditedRepresentation};

use crate::judge::shortcut;
use crate::judge::wording::{link, quoted};
use crate::rows::TrainingSet;

pub(super) fn of(set: &TrainingSet, audit: &Audit) -> String {
    let parts = match (&audit.model, &audit.representation) {
        (Some(model), _) => of_model(set, model),
        (_, Some(representation)) => of_representation(representation),
        _ => of_data(set, audit),
    };
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn of_data(set: &TrainingSet, Audit { confounder, .. }: &Audit) -> [Option<String>; 3] {
    let text = |text: &str| Some(text.to_owned());
    match shortcut(set, confounder) {
        Some(found) => [
            Some(found),
            text("Training would adjust for that."),
            text("Next: train, or test whether your own model relies on it, with `--predictions FILE`."),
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

fn of_model(set: &TrainingSet, model: &AuditedModel) -> [Option<String>; 3] {
    let relied: Vec<_> = model.shortcuts.iter().filter(|one| one.relies).collect();
    let measure = if set.outcomes.values.is_some() {
        "its predictions, in standard deviations, differ"
    } else {
        "its accuracy or its confidence differs"
    };
    let (found, next) = match (relied.first(), model.shortcuts.is_empty()) {
        (Some(first), _) => (
            format!(
                "The model relies on {}: among rows with the same label, {measure} by {:.2} with {}.",
                quoted(relied.iter().map(|one| &one.name)),
                first.gap,
                if relied.len() == 1 { "that" } else { "the first" }
            ),
            "look at the examples; if that is a shortcut, train with causalrep, or with the weights that `--rows FILE` writes",
        ),
        (None, true) => (
            "No shortcut was found or named, so there was none to test the model against.".into(),
            "name any column that you suspect, with `--groups`",
        ),
        (None, false) => (
            format!(
                "The model is not found to rely on {}.",
                quoted(model.shortcuts.iter().map(|one| &one.name))
            ),
            "it may still rely on something else, so name any column that you suspect, with `--groups`",
        ),
    };
    let worst = model.slices.first().map(|slice| {
        format!(
            "It fails most on {}: it is right on {:.2} of those {} rows, against {:.2} of the others.",
            slice.name, slice.accuracy.value, slice.rows, slice.others
        )
    });
    [Some(found), worst, Some(format!("Next: {next}."))]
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
