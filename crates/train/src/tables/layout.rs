//! Text laid out for a terminal.

use causalrep_runs::metrics::Verdict;

/// The longest line that `wrapped` leaves.
const WIDTH: usize = 108;

/// The user's text with nothing that a terminal would act on.
pub(crate) fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Pads every column but the last to its widest cell.
pub(super) fn aligned(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let line = |row: &Vec<String>| {
        let cells: Vec<String> = row
            .iter()
            .enumerate()
            .map(|(column, cell)| printable(cell) + &" ".repeat(width(column) - cell.chars().count()))
            .collect();
        format!("  {}", cells.join("   ").trim_end())
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

pub(super) fn headed(header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    aligned(
        &std::iter::once(header.iter().map(|&name| name.into()).collect()).chain(rows).collect::<Vec<_>>(),
    )
}

pub(super) fn heading(dataset: &str, notes: &[String]) -> String {
    notes
        .iter()
        .fold(format!("\n{}", printable(dataset)), |text, note| format!("{text}\n  {}", printable(note)))
}

pub(super) fn verdict(verdict: &Verdict) -> String {
    let checks = verdict
        .checks
        .iter()
        .map(|check| vec![check.name.clone(), check.status.to_string(), check.finding.clone()]);
    format!("Verdict: {}\n{}", verdict.status, wrapped(&aligned(&checks.collect::<Vec<_>>())))
}

/// Some sentences, with any next step on a line of its own.
pub(super) fn paragraph(text: &str) -> String {
    broken(&printable(text).replace(" Next: ", "\nNext: "), |_| 0)
}

/// Breaks long lines between words. A row of a table goes on under its last column.
pub(super) fn wrapped(text: &str) -> String {
    broken(text, |long| {
        let last_column = long.rfind("   ").map(|gap| long[..gap].chars().count() + 3);
        last_column.filter(|&column| column < WIDTH / 2).unwrap_or(4)
    })
}

fn broken(text: &str, indent_of: fn(&str) -> usize) -> String {
    let mut lines = Vec::new();
    for long in text.split('\n') {
        let indent = indent_of(long);
        let mut line = String::new();
        let mut length = 0;
        for word in long.split_inclusive(' ') {
            if length > indent && length + word.trim_end().chars().count() > WIDTH {
                lines.push(line.trim_end().to_owned());
                (line, length) = (" ".repeat(indent), indent);
            }
            line += word;
            length += word.chars().count();
        }
        lines.push(line);
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_row_goes_on_under_its_last_column() {
        let table = aligned(&[vec!["tails".into(), "ok".into(), "wörd ".repeat(20)]]);
        let expected = format!("  tails   ok  {}\n{:15}wörd wörd", " wörd".repeat(18), "");
        assert_eq!(wrapped(&table), expected);
    }

    #[test]
    fn a_cell_of_any_length_is_padded_and_holds_no_control_characters() {
        let table = aligned(&[vec!["x".repeat(70_000)], vec!["\u{1b}[2J".into(), "end".into()]]);
        assert!(table.ends_with("end") && !table.contains('\u{1b}'));
    }
}
