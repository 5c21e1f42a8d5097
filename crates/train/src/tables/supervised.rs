//! The results of a run that predicts a label.

use causalrep_runs::metrics::{
    ConfounderSummary, Counts, FactorSummary, Fold, Metrics, Scores, SplitSummary, Term,
};

use super::layout::{aligned, headed, heading, paragraph, printable, verdict, wrapped};

const MOST_TERMS: usize = 4;
/// The most values, and the most classes, whose counts are printed. The report has more.
const MOST_COUNTED: usize = 8;

pub(super) fn factors(confounder: &ConfounderSummary) -> Option<String> {
    let row = |factor: &FactorSummary| {
        let term = |term: &Term| format!("{} {:+.2}", term.name, term.weight);
        let terms = factor.top_inputs.iter().take(MOST_TERMS).map(term).collect::<Vec<_>>().join(", ");
        vec![
            factor.number.to_string(),
            factor.treatment.to_string(),
            format!("{:.2}", factor.link),
            factor.name.clone(),
            factor.description.clone(),
            terms,
        ]
    };
    let named = confounder.factors.iter().any(|factor| !factor.top_inputs.is_empty());
    let header = ["", "treatment", "link", "name", "what it is", if named { "goes with" } else { "" }];
    let table = headed(&header, confounder.factors.iter().map(row));
    (!confounder.factors.is_empty())
        .then(|| format!("Candidate shortcuts\n{table}{}{}", reasons(confounder), counts(confounder)))
}

/// Of the factors in use.
fn counts(confounder: &ConfounderSummary) -> String {
    let in_use = confounder
        .factors
        .iter()
        .filter(|factor| factor.treatment.in_use() && factor.counts.len() <= MOST_COUNTED);
    let row = |counts: &Counts| {
        [counts.value.clone()].into_iter().chain(counts.rows.iter().map(usize::to_string)).collect()
    };
    let rows: Vec<Vec<String>> = in_use.flat_map(|factor| &factor.counts).map(row).collect();
    if rows.is_empty() || confounder.classes.len() > MOST_COUNTED {
        return String::new();
    }
    let header: Vec<&str> = [""].into_iter().chain(confounder.classes.iter().map(String::as_str)).collect();
    format!("\n\nTraining rows\n{}", headed(&header, rows.into_iter()))
}

/// Every figure of the stored model on `split`, with its interval and its lead over the plain model.
fn details(metrics: &Metrics, split: &SplitSummary) -> Option<String> {
    let scores = metrics.methods.get(&metrics.judged)?.get(&split.name)?;
    let listed = scores.listed();
    let has_lead = listed.iter().any(|(.., lead)| lead.is_some());
    let rows = listed.iter().map(|(label, own, lead)| {
        let group =
            scores.worst_group().filter(|_| *label == scores.worst_is_called()).map(ToString::to_string);
        let lead = lead.map(|lead| format!("{:+.3} [{:+.3}, {:+.3}]", lead.value, lead.low, lead.high));
        vec![label.to_string(), own.to_string(), lead.unwrap_or_default(), group.unwrap_or_default()]
    });
    let table = headed(&["", "[95% interval]", if has_lead { "lead over erm" } else { "" }], rows);
    (!listed.is_empty())
        .then(|| format!("{} on {}, {} rows\n{table}", metrics.judged, printable(&split.name), split.rows))
}

fn folds(metrics: &Metrics) -> Option<String> {
    let has_classes = matches!(metrics.folds.first()?.methods.values().next()?, Scores::Classes { .. });
    let methods: Vec<String> = metrics.methods.keys().map(ToString::to_string).collect();
    let header: Vec<&str> = ["", "rows"].into_iter().chain(methods.iter().map(String::as_str)).collect();
    let row = |fold: &Fold| {
        let figures = metrics.methods.keys().map(|method| fold.shown(method));
        [fold.name.clone(), fold.rows.to_string()].into_iter().chain(figures).collect()
    };
    let title = if has_classes { "Accuracy (AUROC)" } else { "R² (RMSE)" };
    Some(format!(
        "{title} of each part that was left out\n{}",
        headed(&header, metrics.folds.iter().map(row))
    ))
}

/// Each reason once, after the numbers of the factors that it applies to.
fn reasons(confounder: &ConfounderSummary) -> String {
    let mut rows: Vec<Vec<String>> = Vec::new();
    for factor in confounder.factors.iter().filter(|factor| !factor.reason.is_empty()) {
        match rows.iter_mut().find(|row| row[1] == factor.reason) {
            Some(row) => row[0] += &format!(", {}", factor.number),
            None => rows.push(vec![factor.number.to_string(), factor.reason.clone()]),
        }
    }
    if rows.is_empty() { String::new() } else { format!("\n\nWhy\n{}", wrapped(&aligned(&rows))) }
}

pub(super) fn run(metrics: &Metrics) -> String {
    let row =
        |first: String, rest: &mut dyn Iterator<Item = String>| std::iter::once(first).chain(rest).collect();
    let mut table = vec![
        row(String::new(), &mut metrics.splits.iter().map(|split| split.name.clone())),
        row(String::new(), &mut metrics.splits.iter().map(|split| split.description.clone())),
    ];
    let cell = |scores: &Scores| {
        format!("{:.3} ({:.3})", scores.headline()[0].1, scores.headline()[1].1).replace("NaN", "undefined")
    };
    let ours = metrics.methods.iter().map(|(method, by_split)| (metrics.name_of(method), by_split));
    for (name, by_split) in ours.chain(metrics.others.iter().map(|(name, by_split)| (name.clone(), by_split)))
    {
        table.push(row(
            name,
            &mut metrics.splits.iter().filter_map(|split| by_split.get(&split.name)).map(cell),
        ));
    }
    let first = metrics.methods.values().flat_map(|splits| splits.values()).next();
    let scores = first
        .map(Scores::headline)
        .map(|[(main, _), (second, _)]| format!("{main} ({second})\n{}", aligned(&table)));
    let groups = if metrics.selection.used_group_labels { ", trained with group labels" } else { "" };
    let estimator =
        metrics.selection.estimator.map(|kind| format!("; {} is {}", metrics.judged, kind.description()));
    let estimator = estimator.unwrap_or_default();
    let parts = [
        Some(format!(
            "{}\n{}\nSeed {} on {}{groups}{estimator}",
            paragraph(&metrics.summary),
            heading(&metrics.dataset, &metrics.notes),
            metrics.seed,
            metrics.device
        )),
        scores,
    ];
    let details = metrics.splits.iter().map(|split| details(metrics, split));
    let rest = [folds(metrics), factors(&metrics.confounder), Some(verdict(&metrics.verdict))];
    parts.into_iter().chain(details).chain(rest).flatten().collect::<Vec<_>>().join("\n\n")
}
