//! The results of a run that predicts a label.

use causalrep_runs::metrics::{ConfounderSummary, FactorSummary, Metrics, Scores, Term};

use super::layout::{aligned, headed, heading, verdict, wrapped};

const MOST_TERMS: usize = 4;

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
    (!confounder.factors.is_empty()).then(|| format!("Factors\n{table}{}", reasons(confounder)))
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
    for (method, by_split) in &metrics.methods {
        table.push(row(
            metrics.name_of(method),
            &mut metrics.splits.iter().filter_map(|split| by_split.get(&split.name)).map(cell),
        ));
    }
    let first = metrics.methods.values().flat_map(|splits| splits.values()).next();
    let scores = first
        .map(Scores::headline)
        .map(|[(main, _), (second, _)]| format!("{main} ({second})\n{}", aligned(&table)));
    let groups = if metrics.selection.used_group_labels { ", trained with group labels" } else { "" };
    let parts = [
        Some(format!(
            "{}\nSeed {} on {}{groups}",
            heading(&metrics.dataset, &metrics.notes),
            metrics.seed,
            metrics.device
        )),
        scores,
        factors(&metrics.confounder),
        Some(verdict(&metrics.verdict)),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}
