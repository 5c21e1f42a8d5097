//! The paper's figures beside ours.

use std::path::Path;

use causalrep_runs::reproduction::{Comparison, Study};

use super::layout::{aligned, heading, paragraph, printable, wrapped};

pub(crate) fn study_names(studies: Vec<(String, String)>) -> String {
    aligned(&studies.into_iter().map(|(name, title)| vec![name, title]).collect::<Vec<_>>())
}

/// The rows with a published figure. The page has the others too.
pub(crate) fn studies(studies: &[Study], out: &Path) -> String {
    let mut parts = vec![paragraph(&Study::finding(studies))];
    for study in studies {
        let size = if study.size.is_empty() { "not run" } else { &study.size };
        parts.push(heading(&study.title, &[size.to_owned()]));
        if study.has_rows(true) {
            let sources = ["in the paper", "authors' files", "ours"].map(String::from);
            let header = [&study.header[..], &sources].concat();
            let cells = |row: &Comparison| {
                row.names.iter().chain([&row.paper, &row.released, &row.ours]).cloned().collect()
            };
            let rows = study.rows.iter().filter(|row| row.is_published()).map(cells);
            parts.push(aligned(&std::iter::once(header).chain(rows).collect::<Vec<_>>()));
        }
        parts
            .extend(study.not_run.iter().map(|reason| wrapped(&format!("  Not run: {}", printable(reason)))));
        parts.extend((study.failures > 0).then(|| format!("  Failed runs: {}", study.failures)));
    }
    parts.push(format!("\nReport: {}", causalrep_sweep::report_path(out).display()));
    parts.join("\n")
}
