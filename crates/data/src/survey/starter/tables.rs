//! A config for a table: of measurements, of texts, or of image paths.

use std::path::Path;

use super::columns::{Column, LABEL_NAMES, Sample, sample};
use super::draft::{Draft, array, quoted, tally};
use super::encoders::{self, EncoderChoice};
use super::identity::Found;
use super::siblings::{evaluation, with_shards};
use super::{labels, schema};
use crate::error::DataError;
use crate::pictures::picture_named;
use crate::survey::profile::SENTENCE_WORDS;
use crate::survey::tags;
use crate::table::{Kind, Table, TableOptions, part_of};
use crate::wording::listed;

const TEXT_NAMES: [&str; 10] = [
    "text",
    "review",
    "reviewtext",
    "sentence",
    "document",
    "content",
    "body",
    "message",
    "comment",
    "tweet",
];
const GROUP_NAMES: [&str; 12] = [
    "site",
    "hospital",
    "domain",
    "environment",
    "source",
    "batch",
    "group",
    "sex",
    "gender",
    "race",
    "region",
    "country",
];
/// How many columns a suggestion names.
const SUGGESTED: usize = 6;

pub(super) fn describe(path: &Path, label: Option<&str>, draft: &mut Draft) -> Result<(), DataError> {
    let path = &with_shards(path, draft);
    let expected: Vec<_> = label.map(str::to_owned).into_iter().collect();
    let options = draft.options.clone();
    let mut table = Table::open(path, &options, &expected)?;
    let given = label.map(|label| table.find(label, "--label")).transpose()?;
    if table.columns().len() < 2 {
        return Err(DataError::file(path, "it has only one column; training needs a label and an input"));
    }
    let sample = sample(&mut table, &options)?;
    if sample.rows == 0 {
        return Err(DataError::file(path, "it has a header but no rows"));
    }
    let index = given.or_else(|| guess_label(&sample.columns));
    let index = index
        .ok_or_else(|| DataError::file(path, "no column looks like a label; name one with `--label`"))?;
    let label = &sample.columns[index];
    if let Some(example) = tags::example(label.values.keys()).filter(|_| options.label_sets.is_none()) {
        return Err(DataError::file(path, format!("column `{}`: {}", label.name, tags::problem(example))));
    }
    let others = sample.columns.iter().enumerate().filter(|&(other, _)| other != index);
    let others: Vec<_> = others.map(|(_, column)| column).collect();
    let pictures =
        others.iter().find(|column| column.holds_pictures()).map(|&column| ("images", "path", column));
    let several = |is_kind: fn(&Column) -> bool| others.iter().filter(|column| is_kind(column)).count() > 1;
    let is_mixed = !matches!(draft.encoder, EncoderChoice::Named(_))
        && (several(Column::is_measure) || several(|column| column.words() >= SENTENCE_WORDS));
    let input = pictures
        .or_else(|| text_column(&others).filter(|_| !is_mixed).map(|column| ("text", "text", column)));

    draft.set("kind", input.map_or("table", |(kind, ..)| kind));
    draft.set_path("train", path)?;
    draft.set_dialect(&table);
    let needed: Vec<_> = input.map_or(others.clone(), |(.., column)| vec![column]);
    let needed = needed.into_iter().filter(|column| input.is_some() || column.omission.is_none());
    let needed: Vec<_> = needed.chain([label]).map(|column| column.name.clone()).collect();
    let test = evaluation(path).into_iter().find(|test| has_columns(test, &options, &needed));
    let place_of = |own: &Column| sample.columns.iter().position(|other| other.name == own.name);
    let found =
        Found::of(path, draft, &expected, [Some(index), input.and_then(|(.., column)| place_of(column))])?;
    found.write(test.as_deref(), draft)?;
    let others = Vec::from_iter(others.iter().copied().filter(|other| !found.takes(&other.name)));
    if !table.has_header() {
        draft.comment(&format!(
            "The file has no header, so its columns are column1 to column{}.",
            sample.columns.len()
        ));
    }
    describe_label(label, &sample, given.is_none(), draft);
    let kept = match input {
        Some((_, key, column)) => {
            draft.set(key, &column.name);
            if column.holds_pictures() {
                let named = column.values.keys().filter_map(|cell| picture_named(cell, path).ok());
                encoders::for_images(&Vec::from_iter(column.held.iter().cloned().chain(named)), draft);
            } else {
                let unused =
                    others.iter().filter(|other| other.name != column.name && leak(other, label).is_none());
                let unused = Vec::from_iter(unused.map(|other| &other.name));
                if !unused.is_empty() {
                    draft.comment(&format!(
                        "Not used: {}. With kind = \"table\" and no `text`, they are inputs too.",
                        listed(&unused)
                    ));
                }
                encoders::for_texts(draft);
            }
            others.into_iter().filter(|other| leak(other, label).is_none()).collect()
        }
        None => ignore_leaks(others, label, draft),
    };
    suggest(&kept, input.is_none(), draft);
    Ok(())
}

fn rank(column: &Column, names: &[&str]) -> Option<usize> {
    let name = column.name.to_lowercase().replace(['_', ' '], "");
    names.iter().position(|usual| *usual == name)
}

/// A column with a usual name, else the last that could be a label.
fn guess_label(columns: &[Column]) -> Option<usize> {
    let filled =
        || columns.iter().enumerate().filter(|(_, column)| column.present > 0 && !column.name.is_empty());
    let named = filled().filter_map(|(index, column)| Some((rank(column, &LABEL_NAMES)?, index))).min();
    let could_be = |column: &Column| {
        column.bookkeeping().is_none()
            && !column.holds_pictures()
            && column.words() < 3
            && part_of(&column.name).is_none()
    };
    let last = |least: usize| filled().rfind(|(_, column)| could_be(column) && column.values.len() >= least);
    named.map(|(_, index)| index).or_else(|| last(2).or_else(|| last(1)).map(|(index, _)| index))
}

/// Shorter texts count if the column has a usual name or is the only input.
fn text_column<'a>(columns: &[&'a Column]) -> Option<&'a Column> {
    let inputs =
        columns.iter().filter(|column| column.words() >= 2 || column.bookkeeping().is_none()).count();
    let is_named = |column: &Column| rank(column, &TEXT_NAMES).is_some();
    let is_text = |column: &&Column| {
        let is_only = inputs == 1 && is_named(column) && !column.is_numeric();
        is_only || column.words() >= if inputs == 1 || is_named(column) { 2 } else { SENTENCE_WORDS }
    };
    columns.iter().copied().filter(is_text).max_by_key(|column| (is_named(column), column.words()))
}

/// Whether a file has these columns, with labels (the last of them) in its first row.
fn has_columns(path: &Path, options: &TableOptions, names: &[String]) -> bool {
    let check = || {
        let mut table = Table::open(path, options, names).ok()?;
        let found: Option<Vec<_>> = names.iter().map(|name| table.find(name, "").ok()).collect();
        let label = *found?.last()?;
        Some(table.advance().ok()? && !table.text(label).is_empty())
    };
    check() == Some(true)
}

fn describe_label(label: &Column, sample: &Sample, is_guess: bool, draft: &mut Draft) {
    let mut values = label.counted();
    if draft.options.label_sets == Some(true) {
        let sets =
            values.into_iter().flat_map(|(cell, count)| std::iter::repeat_n(tags::as_set(&cell), count));
        values = Vec::from_iter(tally(sets));
    }
    let task = labels::many_integers(&label.name, &values).filter(|_| !label.holds_classes());
    let holds = match label.holds_classes() || task == Some(true) {
        true => labels::as_classes(values, label.kind == Kind::Text, draft),
        false => "numbers of many values".to_owned(),
    };
    let guess = if is_guess { "A guess: check it. " } else { "" };
    let scope =
        if sample.is_whole { "It has".to_owned() } else { format!("Its first {} rows have", sample.rows) };
    let missing = match sample.rows - label.present {
        0 => String::new(),
        rows => format!("\nRows with no label: {rows}."),
    };
    draft.comment(&format!("{guess}{scope} {holds}{missing}"));
    draft.set("label", &label.name);
    task.into_iter().for_each(|is_class| labels::set_task(is_class, draft));
}

fn leak(column: &Column, label: &Column) -> Option<&'static str> {
    column.bookkeeping().or_else(|| column.determines(label).then_some("gives the label away"))
}

/// Writes `ignore`, unless that would leave no input, and gives the other columns.
fn ignore_leaks<'a>(columns: Vec<&'a Column>, label: &Column, draft: &mut Draft) -> Vec<&'a Column> {
    let keeps_leaks = draft.keeps_leaks;
    let reason = |column: &Column| if keeps_leaks { column.bookkeeping() } else { leak(column, label) };
    let kept: Vec<_> = columns.iter().copied().filter(|column| reason(column).is_none()).collect();
    if kept.is_empty() || kept.len() == columns.len() {
        return columns;
    }
    draft.line("ignore = [");
    for column in columns {
        if let Some(reason) = reason(column) {
            draft.line(&format!("  {},  # {reason}", quoted(&column.name)));
        }
    }
    draft.line("]");
    kept
}

fn suggest(columns: &[&Column], is_table: bool, draft: &mut Draft) {
    let categories = || columns.iter().filter(|column| column.is_category() && !column.name.is_empty());
    let group = categories()
        .min_by_key(|column| (rank(column, &GROUP_NAMES).unwrap_or(usize::MAX), column.values.len()));
    if let Some(group) = group {
        draft.comment(&format!("groups = {}  # report each group's score", array([&*group.name])));
    }
    if !is_table {
        return;
    }
    let codes = categories().filter(|column| column.is_integer() && column.values.len() > 2);
    let codes: Vec<_> = codes.take(SUGGESTED).map(|column| column.name.as_str()).collect();
    if !codes.is_empty() {
        draft.comment(&format!("categorical = {}  # if these numbers are codes, not amounts", array(codes)));
    }
    for problem in columns.iter().filter_map(|column| column.problem.as_ref()).take(SUGGESTED) {
        draft.comment(&format!("Settle this before training: {problem}."));
    }
    schema::write(columns, draft);
    draft.line("");
    draft.comment("If a column records the confounder (a site, a batch, a device), name it here:");
    draft.comment(&format!(
        "[pinpointer]\nkind = \"observed\"\ncolumns = {}",
        array([group.map_or("site", |group| &group.name)])
    ));
}
