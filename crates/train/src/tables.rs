//! What the commands print.

use causalrep_engine::{DeviceInfo, Run};
use causalrep_runs::audit::{Audit, AuditedFeature, AuditedRepresentation, Interval};
use causalrep_runs::metrics::{ConfounderSummary, FactorSummary, Scores, Term, Verdict};

const MOST_TERMS: usize = 4;
const MOST_FEATURES: usize = 30;

/// The user's text with nothing that a terminal would act on.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Pads every column but the last to its widest cell.
fn aligned(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let line = |row: &Vec<String>| {
        let cells: Vec<String> = row
            .iter()
            .enumerate()
            .map(|(column, cell)| format!("{:1$}", printable(cell), width(column)))
            .collect();
        format!("  {}", cells.join("   ").trim_end())
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

fn headed(header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    aligned(
        &std::iter::once(header.iter().map(|&name| name.into()).collect()).chain(rows).collect::<Vec<_>>(),
    )
}

fn heading(dataset: &str, notes: &[String]) -> String {
    notes
        .iter()
        .fold(format!("\n{}", printable(dataset)), |text, note| format!("{text}\n  {}", printable(note)))
}

fn verdict(verdict: &Verdict) -> String {
    let checks = verdict
        .checks
        .iter()
        .map(|check| vec![check.name.clone(), check.status.to_string(), check.finding.clone()]);
    format!("Verdict: {}\n{}", verdict.status, aligned(&checks.collect::<Vec<_>>()))
}

fn factors(confounder: &ConfounderSummary) -> Option<String> {
    let row = |factor: &FactorSummary| {
        let term = |term: &Term| format!("{} {:+.2}", term.name, term.weight);
        let terms = factor.top_inputs.iter().take(MOST_TERMS).map(term).collect::<Vec<_>>().join(", ");
        vec![
            factor.number.to_string(),
            factor.treatment.to_string(),
            format!("{:.2}", factor.link),
            factor.description.clone(),
            terms,
        ]
    };
    let named = confounder.factors.iter().any(|factor| !factor.top_inputs.is_empty());
    let header = ["", "treatment", "link", "what it is", if named { "goes with" } else { "" }];
    (!confounder.factors.is_empty())
        .then(|| format!("Factors\n{}", headed(&header, confounder.factors.iter().map(row))))
}

pub(crate) fn run(run: &Run) -> String {
    let metrics = &run.metrics;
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
            method.to_string(),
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
        Some(format!("Report: {}", run.report.display())),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}

pub(crate) fn audit(audit: &Audit) -> String {
    let mut parts = vec![heading(&audit.dataset, &audit.notes)];
    parts.extend(factors(&audit.confounder));
    match &audit.representation {
        Some(audited) => parts.extend(scores(audited)),
        None => parts.push("The link is a factor's R² with the label. `pinpointer.keep` and `pinpointer.drop` take these numbers.".into()),
    }
    parts.join("\n\n")
}

fn scores(audited: &AuditedRepresentation) -> Vec<String> {
    let cell = |score: Option<Interval>| score.map_or("not identified".into(), |score| score.to_string());
    let mut features: Vec<&AuditedFeature> = audited.features.iter().collect();
    let mut title = format!("PNS scores [95% interval] of {}", printable(&audited.description));
    if features.len() > MOST_FEATURES {
        let score =
            |feature: &AuditedFeature| feature.unconditional_pns.map_or(f64::MIN, |score| score.value);
        features.sort_by(|a, b| score(b).total_cmp(&score(a)));
        title += &format!(": the best {MOST_FEATURES} of {}, and --json has all", features.len());
        features.truncate(MOST_FEATURES);
    }
    let rows = features.iter().map(|feature| {
        let (explained, reason) =
            (format!("{:.3}", feature.r2_with_confounder), feature.reason.clone().unwrap_or_default());
        vec![
            feature.name.clone(),
            cell(feature.conditional_pns),
            cell(feature.unconditional_pns),
            explained,
            reason,
        ]
    });
    let together = vec!["all together".into(), String::new(), cell(audited.joint_pns)];
    let mut parts = vec![format!(
        "{title}\n{}",
        headed(&["", "conditional", "unconditional", "R² with C"], rows.chain([together]))
    )];
    let mut bounds = features
        .iter()
        .filter_map(|feature| {
            let bounds = feature.bounds.as_ref()?;
            Some(vec![
                feature.name.clone(),
                bounds.class.clone(),
                bounds.pns.to_string(),
                bounds.pn.to_string(),
                bounds.ps.to_string(),
            ])
        })
        .peekable();
    if bounds.peek().is_some() {
        parts.push(format!(
            "Probabilities of causation: least [95% interval] to most\n{}",
            headed(&["", "class", "PNS", "PN", "PS"], bounds)
        ));
    }
    parts.push(verdict(&audited.verdict));
    parts
}

pub(crate) fn devices(devices: &[DeviceInfo]) -> String {
    let row = |device: &DeviceInfo| {
        let state = match device {
            DeviceInfo { is_default: true, .. } => "available, taken by auto",
            DeviceInfo { available: true, .. } => "available",
            _ => "unavailable",
        };
        vec![device.backend.to_string(), state.to_owned(), device.description.clone()]
    };
    aligned(&devices.iter().map(row).collect::<Vec<_>>())
}
