//! Factors and rows in the user's words.

use causalrep_data::{Form, Previews};
pub(crate) use causalrep_runs::metrics::class_name;
use causalrep_runs::metrics::{ConfounderSummary, Counts, FactorSummary};

use crate::rows::TrainingSet;

const MOST_NAMED: usize = 3;

pub(crate) fn total<'a>(counts: impl IntoIterator<Item = &'a usize>) -> f64 {
    counts.into_iter().sum::<usize>() as f64
}

/// `"a", "b" and "c"`.
pub(crate) fn quoted<'a>(names: impl ExactSizeIterator<Item = &'a String>) -> String {
    let more =
        names.len().checked_sub(MOST_NAMED).filter(|&more| more > 0).map(|more| format!("{more} more"));
    let parts: Vec<String> = names.take(MOST_NAMED).map(|name| format!("\"{name}\"")).chain(more).collect();
    match &parts[..] {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => parts.concat(),
    }
}

pub(crate) fn names(factors: &[&FactorSummary]) -> String {
    quoted(factors.iter().map(|factor| &factor.name))
}

/// The rows with this value of a factor, as in `with "refund"`.
pub(crate) fn having(value: &str) -> String {
    match value.split_once(' ') {
        Some(("has", words)) => format!("with \"{words}\""),
        Some(("lacks", words)) => format!("without \"{words}\""),
        Some(("about", _)) => value.into(),
        Some(("not", rest)) if rest.starts_with("about ") => value.into(),
        _ if value.contains('=') => format!("with {value}"),
        _ => format!("in the group \"{value}\""),
    }
}

/// The most telling of a factor's counts, as a sentence; nothing if it does not go with the label.
pub(crate) fn link(
    set: &TrainingSet,
    confounder: &ConfounderSummary,
    factor: &FactorSummary,
) -> Option<String> {
    let all = total(factor.counts.iter().flat_map(|counts| &counts.rows));
    let shares = |counts: &Counts, class: usize| {
        let size = total(&counts.rows);
        let own = counts.rows[class] as f64;
        let of_class = total(factor.counts.iter().map(|other| &other.rows[class]));
        [own / size, (of_class - own) / (all - size), size * (all - size) / all]
    };
    let strength =
        |[own, rest, rows]: [f64; 3]| (own - rest) * ((own + 0.01) / (rest + 0.01)).ln() * rows.sqrt();
    let present = factor
        .counts
        .iter()
        .filter(|counts| !counts.value.starts_with("lacks ") && !counts.value.starts_with("not about "));
    let cells = present
        .flat_map(|counts| (0..counts.rows.len()).map(move |class| (counts, class, shares(counts, class))));
    let (counts, class, [own, rest, _]) = cells
        .filter(|(.., [own, rest, _])| own > rest)
        .max_by(|a, b| strength(a.2).total_cmp(&strength(b.2)))?;
    let noun = rows_called(set);
    Some(format!(
        "{noun} {} are {:.0}% {}, against {:.0}% of the rest.",
        having(&counts.value),
        100.0 * own,
        class_name(&confounder.classes[class]),
        100.0 * rest
    ))
}

pub(crate) fn rows_called(set: &TrainingSet) -> &'static str {
    match (set.form(), set.previews) {
        (Form::Images(_), _) | (_, Previews::Pictures(_)) => "Images",
        (Form::Text, _) | (_, Previews::Texts(_)) => "Texts",
        _ => "Rows",
    }
}
