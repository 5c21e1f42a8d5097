//! The results of an audit.

use causalrep_runs::audit::{Audit, AuditedFeature, AuditedRepresentation, Interval};

use super::layout::{headed, heading, printable, verdict};
use super::supervised::factors;

const MOST_FEATURES: usize = 30;

/// What an audit found.
pub fn audit(audit: &Audit) -> String {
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
        let explained = format!("{:.3}", feature.r2_with_confounder);
        let reason = feature.reason.clone().unwrap_or_default();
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
