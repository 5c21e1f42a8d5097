//! The results of a sweep, and its failures.

use std::path::Path;

use causalrep_runs::summary::Summary;

use super::layout::{aligned, heading, paragraph, printable, wrapped};

const MOST_FAILURES: usize = 20;

pub(crate) fn sweep(summary: &Summary, out: &Path) -> String {
    let mut parts = vec![paragraph(&summary.brief().to_string()) + "\n" + &heading(&summary.title, &[])];
    if !summary.rows.is_empty() {
        let rows = summary.rows.iter().map(|row| summary.cells(row));
        parts.push(aligned(&[summary.header()].into_iter().chain(rows).collect::<Vec<_>>()));
        parts.push(wrapped(&printable(&summary.caption())));
    }
    for failure in summary.failures.iter().take(MOST_FAILURES) {
        let [settings, reason] = [&failure.settings, &failure.reason].map(|text| printable(text));
        parts.push(format!("Failed: {settings}\n  {reason}\n  {}", out.join(&failure.log).display()));
    }
    if summary.failures.len() > MOST_FAILURES {
        parts.push(format!("The report lists all {} failures.", summary.failures.len()));
    }
    let report = causalrep_sweep::report_path(out);
    parts.push(format!("Report: {}, beside results.csv, .md, .tex and .json", report.display()));
    parts.join("\n\n")
}
