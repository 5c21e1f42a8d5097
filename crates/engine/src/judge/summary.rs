//! A run's finding and next step, in a few plain sentences.

use causalrep_metrics::Interval;
use causalrep_runs::config::{Folds, Method};
use causalrep_runs::metrics::{ConfounderSummary, Metrics, Scores, Treatment};

use super::verdict::with;
use super::wording::{link, names};
use crate::rows::TrainingSet;

/// `held_out` compares the model with the plain one on held-out training rows, for want of better. It starts with so
/// many `opening` checks.
pub(super) fn of(set: &TrainingSet, metrics: &Metrics, held_out: Option<String>, opening: usize) -> String {
    let confounder = &metrics.confounder;
    let worst = metrics.verdict.worst();
    let opening = &metrics.verdict.checks[..opening];
    let parted = |finding: &str| {
        let (fact, next) = finding.split_at(finding.rfind(" Next: ").unwrap_or(finding.len()));
        [fact, next.trim_start()].map(String::from)
    };
    let next = match (worst, confounder.adjusted) {
        // What it found has been said.
        (Some(check), _) if opening.contains(check) => parted(&check.finding)[1].clone(),
        (Some(check), _) => check.finding.clone(),
        (None, _) if !set.observed.is_empty() && set.has_labels && metrics.folds.is_empty() => {
            "No check failed. Next: see how it does on a source that it has not seen, with `data.folds`.".into()
        }
        (None, false) => "No check failed. Next: if you know of a shortcut, name it under `[pinpointer]`.".into(),
        (None, _) => "No check failed. Next: look at the report's examples, to be sure that this is not the very thing \
                      that you want to predict."
            .into(),
    };
    let found = match shortcut(set, confounder) {
        Some(found) if metrics.judged.uses_confounder() => Some(format!("{found} {}", action(confounder))),
        None if confounder.against_clusters && metrics.judged.uses_confounder() => Some(
            "No single shortcut was evident. Rows were weighted against broad clusters of the inputs, which did better where \
             those say nothing of the label."
                .into(),
        ),
        None => Some("No shortcut was evident, so nothing was adjusted for.".into()),
        found => found,
    };
    let parts = [found, result(metrics, held_out), Some(next)].into_iter().flatten();
    opening.iter().map(|check| parted(&check.finding)[0].clone()).chain(parts).collect::<Vec<_>>().join(" ")
}

/// What the factors in use are, if there are any.
pub(crate) fn shortcut(set: &TrainingSet, confounder: &ConfounderSummary) -> Option<String> {
    let in_use = with(confounder, Treatment::in_use);
    let strongest = in_use.iter().max_by(|a, b| a.link.total_cmp(&b.link))?;
    let named =
        format!("The shortcut{} {}.", if in_use.len() == 1 { " is" } else { "s are" }, names(&in_use));
    Some([named].into_iter().chain(link(set, confounder, strongest)).collect::<Vec<_>>().join(" "))
}

fn action(confounder: &ConfounderSummary) -> &'static str {
    match with(confounder, |treatment| treatment == Treatment::Adjusted).is_empty() {
        true => "That was removed from the inputs.",
        false => "That was adjusted for.",
    }
}

/// On the unseen folds, or else on the split where the plain model does worst.
fn result(metrics: &Metrics, held_out: Option<String>) -> Option<String> {
    let own = metrics.methods.get(&metrics.judged)?;
    let plain = metrics
        .methods
        .get(&Method::Erm)
        .filter(|_| metrics.confounder.is_acted_on() && metrics.judged != Method::Erm);
    let merit = |scores: &Scores| match scores {
        Scores::Classes { worst_group_accuracy, accuracy, .. } => worst_group_accuracy + accuracy,
        Scores::Values { r2, .. } => r2.unwrap_or(f64::MAX),
    };
    let flattered = Vec::from_iter(metrics.splits.iter().filter(|split| split.shared_rows > 0));
    let is_fair = |(name, _): &(&String, &Scores)| flattered.iter().all(|split| split.name != **name);
    let hardest =
        plain.unwrap_or(own).iter().filter(is_fair).min_by(|a, b| merit(a.1).total_cmp(&merit(b.1)));
    let Some((split, _)) = own.get_key_value(Folds::SPLIT).filter(|_| !metrics.folds.is_empty()).or(hardest)
    else {
        return held_out;
    };
    let scores = own.get(split)?;
    let keys =
        if scores.worst_group().is_some() { ["accuracy", "worst_group_accuracy"] } else { ["r2", "rmse"] };
    let figure = |place: usize| {
        change(scores.headline()[place].1, scores.figures()[1].get(keys[place]).filter(|_| plain.is_some()))
    };
    let beside = flattered.iter().find(|all| all.name == format!("{split}-all")).and_then(|all| {
        let (count, value) = (all.shared_rows, own.get(&all.name)?.headline()[0].1);
        Some(format!(
            " With the {count} rows that share a subject or a copy with training, it is {value:.2}."
        ))
    });
    let sentence = match scores.worst_group() {
        None if scores.headline()[0].1.is_nan() => return held_out,
        None => format!("On the split `{split}`, R² {}.", figure(0)),
        Some(group) if group.attribute != "all" => {
            format!(
                "On the split `{split}`, the worst group {} ({group}), and accuracy {}.",
                figure(1),
                figure(0)
            )
        }
        Some(_) => {
            let overall = format!("On the split `{split}`, accuracy {}.", figure(0));
            held_out.into_iter().chain([overall]).collect::<Vec<_>>().join(" ")
        }
    };
    Some(sentence + &beside.unwrap_or_default())
}

/// As in "rose from 0.62 to 0.90", by the `lead` over the plain model. One that may be chance is no rise and no fall.
pub(super) fn change(own: f64, lead: Option<&Interval>) -> String {
    match lead
        .map(|lead| (lead, own - lead.value))
        .filter(|(_, plain)| format!("{plain:.2}") != format!("{own:.2}"))
    {
        Some((lead, plain)) if lead.low > 0.0 => format!("rose from {plain:.2} to {own:.2}"),
        Some((lead, plain)) if lead.high < 0.0 => format!("fell from {plain:.2} to {own:.2}"),
        Some((_, plain)) => format!("is {own:.2}, within chance of the plain model's {plain:.2}"),
        None => format!("is {own:.2}"),
    }
}
