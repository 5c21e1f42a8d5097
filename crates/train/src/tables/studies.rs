//! The verdicts on the paper's claims.

use std::path::Path;

use causalrep_runs::reproduction::{Claim, Reproduction};

use super::layout::{aligned, heading, paragraph, printable, wrapped};

pub(crate) fn study_names(studies: Vec<(String, String)>) -> String {
    aligned(&studies.into_iter().map(|(name, title)| vec![name, title]).collect::<Vec<_>>())
}

/// Each study's claims. The page has their rules, and every figure.
pub(crate) fn studies(done: &Reproduction, out: &Path) -> String {
    let mut parts = vec![paragraph(&done.brief().to_string())];
    for study in &done.studies {
        let size = if study.size.is_empty() { "not run" } else { &study.size };
        parts.push(heading(&study.title, &[size.to_owned()]));
        for claim in done.claims.iter().filter(|claim| claim.study == study.name && claim.ours.is_some()) {
            parts.push(wrapped(&format!("  {}: {}", claim.status, claim.claim)));
            let known = Claim::SOURCES.iter().zip(claim.figures()).filter(|(_, figure)| !figure.is_empty());
            let figures = Vec::from_iter(known.map(|(source, figure)| format!("{source} {figure}")));
            parts.push(wrapped(&format!("    {}: {}", claim.figure, figures.join("; "))));
            parts.extend(claim.limit.iter().map(|limit| wrapped(&format!("    {limit}"))));
        }
        parts
            .extend(study.not_run.iter().map(|reason| wrapped(&format!("  Not run: {}", printable(reason)))));
        parts.extend((study.failures > 0).then(|| format!("  Failed runs: {}", study.failures)));
    }
    parts.push(format!("\nReport: {}", causalrep_sweep::report_path(out).display()));
    parts.join("\n")
}
