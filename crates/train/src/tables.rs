//! What the commands print.

use causalrep_engine::{DeviceInfo, Run};

/// Pads every column but the last to its widest cell.
fn aligned(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let line = |row: &Vec<String>| {
        let cells: Vec<String> =
            row.iter().enumerate().map(|(column, cell)| format!("{cell:0$}", width(column))).collect();
        format!("  {}", cells.join("   ").trim_end())
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

pub(crate) fn run(run: &Run) -> String {
    let metrics = &run.metrics;
    let row =
        |first: String, rest: &mut dyn Iterator<Item = String>| std::iter::once(first).chain(rest).collect();
    let mut table = vec![
        row(String::new(), &mut metrics.splits.iter().map(|split| split.name.clone())),
        row(String::new(), &mut metrics.splits.iter().map(|split| split.description.clone())),
    ];
    for (method, by_split) in &metrics.methods {
        let scores = metrics.splits.iter().filter_map(|split| by_split.get(&split.name));
        table.push(row(
            method.to_string(),
            &mut scores.map(|scores| format!("{:.3} ({:.3})", scores.accuracy, scores.worst_group_accuracy)),
        ));
    }
    let checks: Vec<Vec<String>> = metrics
        .verdict
        .checks
        .iter()
        .map(|check| vec![check.name.clone(), check.status.to_string(), check.finding.clone()])
        .collect();
    format!(
        "\n{}\nSeed {} on {}\n\nAccuracy (worst group)\n{}\n\nVerdict: {}\n{}\n\nReport: {}",
        metrics.dataset,
        metrics.seed,
        metrics.device,
        aligned(&table),
        metrics.verdict.status,
        aligned(&checks),
        run.report.display()
    )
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
