//! The results of an audit.

use causalrep_runs::audit::{
    Audit, AuditedModel, AuditedRepresentation, Baseline, Change, Interval, Intervention, Reliance, Slice,
};

use super::layout::{aligned, headed, heading, paragraph, printable, verdict, wrapped};
use super::supervised::factors;

const MOST_FEATURES: usize = 30;
const MOST_EXAMPLES: usize = 5;

/// What an audit found.
pub fn audit(audit: &Audit) -> String {
    let mut parts = vec![paragraph(&audit.summary) + "\n" + &heading(&audit.dataset, &audit.notes)];
    parts.extend(audit.model.iter().flat_map(model));
    parts.extend(factors(&audit.confounder));
    parts.extend(audit.representation.iter().flat_map(scores));
    parts.join("\n\n")
}

fn model(model: &AuditedModel) -> Vec<String> {
    let figures = model
        .scores
        .listed()
        .into_iter()
        .map(|(label, interval, _)| vec![label.into(), interval.to_string()]);
    let reliance = |one: &Reliance| {
        vec![one.name.clone(), format!("{:.2}", one.gap), one.status.to_string(), one.reason.clone()]
    };
    let slice = |(slice, rank): (&Slice, usize)| {
        let examples: Vec<String> = slice.named_examples().into_iter().take(MOST_EXAMPLES).collect();
        let [accuracy, others] = [format!("{:.2}", slice.accuracy), format!("{:.2}", slice.others)];
        vec![
            rank.to_string(),
            slice.name.clone(),
            slice.rows.to_string(),
            accuracy,
            others,
            examples.join(", "),
        ]
    };
    let mut parts = vec![format!("Model: {}\n{}", model.status, aligned(&Vec::from_iter(figures)))];
    if !model.shortcuts.is_empty() {
        let table = headed(&["", "gap", "status", ""], model.shortcuts.iter().map(reliance));
        parts.push(format!("What its predictions follow\n{}", wrapped(&table)));
    }
    if !model.listed.is_empty() {
        let table = headed(
            &["", "gap"],
            model.listed.iter().map(|one| vec![one.name.clone(), format!("{:.2}", one.gap)]),
        );
        parts.push(format!("Other candidates, which may be causes\n{table}"));
    }
    parts.extend(model.edited_rows.into_iter().flat_map(|rows| interventions(model, rows)));
    parts.extend(model.baseline.as_ref().map(baseline));
    if !model.slices.is_empty() {
        let header = ["", "slice", "rows", "right [95% interval]", "others", "example rows"];
        parts.push(format!("Where it fails\n{}", headed(&header, model.slices.iter().zip(1..).map(slice))));
    }
    parts
}

fn interventions(model: &AuditedModel, rows: usize) -> Option<String> {
    let (_, first) = model.interventions().next()?;
    let header = Vec::from_iter(["", "class"].into_iter().chain(first.listed().map(|(label, _)| label)));
    let line = |(_, found): (&str, &Intervention)| {
        let shares = found.listed().into_iter().enumerate().map(|(place, (_, share))| match share {
            Some(share) if place < 2 => format!("{:.2}", share.value),
            share => share.map(|share| format!("{share:.2}")).unwrap_or_default(),
        });
        [found.value.clone(), found.class.clone()].into_iter().chain(shares).collect()
    };
    let table = headed(&header, model.interventions().map(line));
    let examples =
        first.examples.iter().map(|flip| format!("\n  For example, {}", printable(&flip.to_string())));
    Some(format!(
        "Its predictions of {rows} edited rows [95% interval]\n{table}{}",
        String::from_iter(examples)
    ))
}

fn baseline(baseline: &Baseline) -> String {
    let line = |part: &Change| {
        let [before, after] = [part.before, part.after].map(|share| format!("{share:.2}"));
        let remark = if part.is_worse { "worse" } else { "" };
        vec![
            part.name.clone(),
            part.rows.to_string(),
            before,
            after,
            format!("{:.2}", part.change),
            remark.into(),
        ]
    };
    let table = headed(
        &["", "rows", "baseline", "model", "change [paired 95% interval]"],
        baseline.shown().map(line),
    );
    format!("The share that is right, against the baseline\n{table}")
}

fn scores(audited: &AuditedRepresentation) -> Vec<String> {
    let cell = |score: Option<Interval>| score.map_or("not identified".into(), |score| score.to_string());
    let mut features = audited.ranked();
    let mut title = format!("Scores [95% interval] of {}", printable(&audited.description));
    if features.len() > MOST_FEATURES {
        title += &format!(": the best {MOST_FEATURES} of {}, and --json has all", features.len());
        features.truncate(MOST_FEATURES);
    }
    let rows = features.iter().map(|feature| {
        let scores = feature.scores().map(cell);
        let rest = [format!("{:.3}", feature.r2_with_confounder), feature.reason.clone().unwrap_or_default()];
        [feature.name.clone()].into_iter().chain(scores).chain(rest).collect()
    });
    let together = vec!["all together".into(), String::new(), String::new(), cell(audited.joint_pns)];
    let header = ["", "explains", "conditional PNS", "unconditional PNS", "confounded"];
    let table = headed(&header, rows.chain([together]));
    let mut parts = vec![format!("{title}\n{table}"), paragraph(AuditedRepresentation::PNS_CAUTION)];
    let bounds = features.iter().filter_map(|feature| {
        let bounds = feature.bounds.as_ref()?;
        let figures = [bounds.pns, bounds.pn, bounds.ps].map(|bound| bound.to_string());
        Some([feature.name.clone(), bounds.class.clone()].into_iter().chain(figures).collect())
    });
    if bounds.clone().next().is_some() {
        let table = headed(&["", "class", "PNS", "PN", "PS"], bounds);
        parts.push(format!("Probabilities of causation: least [95% interval] to most\n{table}"));
        parts.extend(audited.caveat().map(paragraph));
    }
    parts.push(verdict(&audited.verdict));
    parts
}
