//! The results as files. Whatever the user wrote stays text in each of them.

use causalrep_runs::config::sweep::Sweep;
use causalrep_runs::summary::{Figure, Summary};
use causalrep_runs::{StoreError, as_text};

use crate::SweepError;
use crate::collect::{Collected, Record};
use crate::folder::{Folder, run_name};

pub(crate) const PAGE: &str = "report.html";

pub(crate) fn write_all(folder: &Folder, sweep: &Sweep, collected: &Collected) -> Result<(), SweepError> {
    let summary = &collected.summary;
    for (name, rows) in [("results.csv", means(summary)), ("runs.csv", each_run(sweep, collected))] {
        folder
            .write(name, &csv(&rows).map_err(|error| StoreError::write(&folder.path.join(name), error))?)?;
    }
    folder.write("results.md", markdown(summary).as_bytes())?;
    folder.write("results.tex", latex(summary).as_bytes())?;
    folder.write(PAGE, causalrep_report::render_sweep(summary)?.as_bytes())?;
    Ok(folder.write_json("results.json", summary)?)
}

fn csv(rows: &[Vec<String>]) -> std::io::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.iter().try_for_each(|row| writer.write_record(row.iter().map(|cell| as_text(cell))))?;
    writer.into_inner().map_err(csv::IntoInnerError::into_error)
}

fn number(value: Option<f64>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// The table, with each figure whole and its sd in a column of its own.
fn means(summary: &Summary) -> Vec<Vec<String>> {
    let mut header = summary.header();
    header.truncate(summary.axes.len() + 1 + summary.selected.len());
    header.extend(summary.figures.iter().flat_map(|figure| [figure.to_string(), format!("{figure}.sd")]));
    header.extend(["seeds", "verdicts"].map(String::from));
    let rows = summary.rows.iter().map(|row| {
        let spreads = row.figures.iter().map(Option::as_ref);
        let figures = spreads
            .flat_map(|spread| [spread.map(|spread| spread.mean), spread.and_then(|spread| spread.sd)]);
        let ending = [row.runs.len().to_string(), row.verdicts.clone()];
        summary.names(row).into_iter().chain(figures.map(number)).chain(ending).collect()
    });
    [header].into_iter().chain(rows).collect()
}

/// A row for each method of each finished run.
fn each_run(sweep: &Sweep, Collected { summary, records }: &Collected) -> Vec<Vec<String>> {
    let mut header: Vec<String> = sweep.axes.iter().map(|axis| axis.key.clone()).collect();
    header.extend(["seed", "method", "validation"].map(String::from));
    header.extend(summary.figures.iter().map(Figure::to_string));
    header.extend(["verdict", "used_group_labels", "run"].map(String::from));
    let row = |record: &Record| {
        let values = sweep.axes.iter().zip(&sweep.cells[record.task.cell].places);
        let mut row: Vec<String> = values.map(|(axis, &place)| axis.values[place].clone()).collect();
        row.extend([record.task.seed.to_string(), record.method.to_string(), number(record.merit)]);
        row.extend(summary.figures.iter().map(|figure| number(record.value(figure))));
        let verdict = record.verdict.map(|status| status.to_string()).unwrap_or_default();
        row.extend([verdict, record.used_group_labels.to_string(), run_name(record.task.number)]);
        row
    };
    [header].into_iter().chain(records.iter().map(row)).collect()
}

fn escaped(text: &str, escape: impl Fn(char) -> Option<String>) -> String {
    let plain = text.chars().map(|letter| if letter.is_control() { ' ' } else { letter });
    plain.map(|letter| escape(letter).unwrap_or_else(|| letter.into())).collect()
}

fn markdown(summary: &Summary) -> String {
    let text =
        |text: &str| escaped(text, |letter| "\\`*_[]<>|&~$".contains(letter).then(|| format!("\\{letter}")));
    let line = |cells: Vec<String>| {
        format!("| {} |\n", cells.iter().map(|cell| text(cell)).collect::<Vec<_>>().join(" | "))
    };
    let rows: String = summary.rows.iter().map(|row| line(summary.cells(row))).collect();
    let rule = "|---".repeat(summary.header().len());
    format!("{}{rule}|\n{rows}\n{}\n", line(summary.header()), text(&summary.caption()))
}

fn latex(summary: &Summary) -> String {
    let text = |text: &str| {
        escaped(text, |letter| {
            Some(match letter {
                '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{letter}"),
                // At the start of a row, these would belong to the `\\` before it.
                '[' | ']' | '*' => format!("{{{letter}}}"),
                '\\' => r"\textbackslash{}".into(),
                '~' => r"\textasciitilde{}".into(),
                '^' => r"\textasciicircum{}".into(),
                '<' | '>' | '|' => format!("${letter}$"),
                '±' => r"$\pm$".into(),
                '²' => "$^2$".into(),
                _ => return None,
            })
        })
    };
    let line =
        |cells: Vec<String>| cells.iter().map(|cell| text(cell)).collect::<Vec<_>>().join(" & ") + " \\\\\n";
    let rows: String = summary.rows.iter().map(|row| line(summary.cells(row))).collect();
    format!(
        "% Needs \\usepackage{{booktabs}}.\n\\begin{{table}}\n\\centering\n\\caption{{{}. {}}}\n\\begin{{tabular}}{{{}}}\n\
         \\toprule\n{}\\midrule\n{rows}\\bottomrule\n\\end{{tabular}}\n\\end{{table}}\n",
        text(&summary.title),
        text(&summary.caption()),
        "l".repeat(summary.header().len()),
        line(summary.header()),
    )
}
