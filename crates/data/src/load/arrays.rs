//! Arrays of inputs, with their labels in another entry or another file.

use std::path::Path;

use super::assembly::{Assembled, Assembly, Purpose};
use crate::array::{self, Array, Element, Entry, choose_entry};
use crate::error::DataError;
use crate::features::arrays::ArrayEncoder;
use crate::features::{Featurising, Form, Preprocessor};
use crate::limits;
use crate::read::array_file::ArrayFile;
use crate::read::assignment::{Division, Subset};
use crate::read::cells::{Cells, Origin, Sides};
use crate::read::factors::FactorColumn;
use crate::read::files::Shown;
use crate::read::files::{Files, Source};
use crate::read::previews::Previews;
use crate::read::roles::Roles;
use crate::rows::Held;
use crate::rows::factors::FACTOR_ENTRIES;
use crate::wording::{file_name, listed, thousands};

pub(super) fn load<P: Purpose>(
    files: &Files,
    options: &Featurising,
    division: &Division,
) -> Result<Assembled<P::Output>, DataError> {
    let label = files.label.as_deref().or(P::NEEDS.label.then_some("y"));
    if files.observed.iter().any(|name| Some(name.as_str()) == label) {
        let problem = "the label cannot be its own confounder; remove it from `pinpointer.columns`";
        return Err(DataError::file(&files.train.inputs, problem));
    }
    let shown = if let Some(Shown::Column(name)) = &files.show { Some(name) } else { None };
    let taken: Vec<&str> = files
        .groups
        .iter()
        .chain(&files.observed)
        .chain(&files.weights)
        .chain(&files.splitting.folds)
        .chain(files.splitting.named())
        .chain(shown)
        .map(String::as_str)
        .chain(label)
        .collect();
    let groups = if files.evaluation.is_empty() { &files.groups[..] } else { &[] };
    let sides = |source, rows, groups, observed, weights| match label {
        Some(label) if P::NEEDS.label => labelled_sides(source, rows, label, groups, observed, weights),
        _ => factor_sides(source, rows, label, groups),
    };
    let (file, own) = match &files.held {
        Some(Held { rows, array: Some(array), .. }) => {
            let Roles { mut table, mut sides, .. } = Roles::of_training(files, P::NEEDS)?;
            while table.advance()? {
                sides.push(&table)?;
            }
            (ArrayFile::held(&files.train.inputs, *rows, array)?, sides)
        }
        _ => {
            let file = ArrayFile::open(&files.train.inputs, files.input.as_deref(), &taken)?;
            check_rows(&file)?;
            let mut own = sides(&files.train, file.rows, groups, &files.observed, files.weights.as_deref())?;
            let entry = |name: &String, key| named(&files.train, file.rows, name, key);
            own.folds = files.splitting.folds.as_ref().map(|name| entry(name, "data.folds")).transpose()?;
            if P::NEEDS.label && groups.is_empty() {
                // Beside an evaluation file, the training file need not have them.
                let all = files.groups.iter().map(|name| entry(name, "data.groups").ok());
                own.groups = all.collect::<Option<_>>().unwrap_or_default();
            }
            (file, own)
        }
    };
    let mut assembly = Assembly::<P>::new(files, own, division)?;
    let subsets = &assembly.subsets;
    let mut preprocessor =
        Preprocessor::fit_array(&file, |row| subsets[row] == Subset::Train, options, &files.table.notes)?;
    files.held.iter().for_each(|held| preprocessor.name_columns(&held.names));

    let encoder = |subset| ArrayEncoder::new(&preprocessor, &file, assembly.count(subset), None);
    let (mut train, mut test) = (encoder(Subset::Train)?, encoder(Subset::Test)?);
    file.each_row(|row, values| match subsets[row] {
        Subset::Train => train.push(row, values),
        Subset::Test => test.push(row, values),
        Subset::Unused => Ok(()),
    })?;
    let inputs = [train.take()?, test.take()?];

    for (name, source) in &files.evaluation {
        let file = preprocessor.open_array(&source.inputs, &taken)?;
        check_rows(&file)?;
        let mut sides = sides(source, file.rows, &files.groups, &[], None)?;
        sides
            .observed
            .extend(files.observed.iter().filter_map(|name| named(source, file.rows, name, "").ok()));
        let mut encoder = ArrayEncoder::new(&preprocessor, &file, file.rows, files.table.white)?;
        file.each_row(|row, values| encoder.push(row, values))?;
        assembly.add(name, (source, Vec::new(), None), sides, encoder.take()?)?;
    }
    let contents = match preprocessor.form() {
        Form::Images(shape) => format!("images at {} x {}", shape.width, shape.height),
        _ => format!("rows, {} columns", thousands(preprocessor.width())),
    };
    assembly.finish(preprocessor, inputs, Previews::Inputs, &contents)
}

fn check_rows(file: &ArrayFile) -> Result<(), DataError> {
    limits::check_rows(file.rows).map_err(|problem| DataError::file(&file.path, problem))
}

/// The entries that go with the `rows` rows of inputs in `source`.
fn labelled_sides(
    source: &Source,
    rows: usize,
    label: &str,
    groups: &[String],
    observed: &[String],
    weights: Option<&str>,
) -> Result<Sides, DataError> {
    let named = |name: &str, key: &str| named(source, rows, name, key);
    let label = match &source.labels {
        Some(path) => {
            let entries = array::entries(path)?;
            let entry =
                entries.iter().find(|entry| entry.name == label || entries.len() == 1).ok_or_else(|| {
                    DataError::file(
                        path,
                        format!("has no entry `{label}`; set `data.label` to the labels' entry"),
                    )
                })?;
            cells(path, entry, source, rows)?
        }
        None => named(label, "data.label")?,
    };
    let all = |names: &[String], key| names.iter().map(|name| named(name, key)).collect::<Result<_, _>>();
    let (groups, observed) = (all(groups, "data.groups")?, all(observed, "pinpointer.columns")?);
    let weights = weights.map(|name| named(name, "data.weights")).transpose()?;
    Ok(Sides { rows, label: Some(label), groups, observed, weights, ..Sides::default() })
}

/// The entry `name`, which the config's `key` asks for, beside the `rows` rows of inputs in `source`.
fn named(source: &Source, rows: usize, name: &str, key: &str) -> Result<Cells, DataError> {
    let entries = array::entries(&source.inputs)?;
    let similar = entries.iter().find(|entry| entry.name.eq_ignore_ascii_case(name));
    let entry = entries.iter().find(|entry| entry.name == name).or(similar).ok_or_else(|| {
        let names: Vec<&String> = entries.iter().map(|entry| &entry.name).collect();
        let problem = match names.iter().all(|name| name.is_empty()) {
            true if key == "data.label" => {
                "holds the inputs alone; name the labels too, as in `train = [\"x.npy\", \"y.npy\"]`".into()
            }
            true => format!(
                "holds the inputs alone; save them in an .npz file with `{name}`, which `{key}` names"
            ),
            false => format!("has no entry `{name}`; set `{key}` to one of {}", listed(&names)),
        };
        DataError::file(&source.inputs, problem)
    })?;
    cells(&source.inputs, entry, source, rows)
}

/// The entries `names` and `label` as factors. They are in the file of labels, if `source` has one.
fn factor_sides(
    source: &Source,
    rows: usize,
    label: Option<&str>,
    names: &[String],
) -> Result<Sides, DataError> {
    let path = source.labels.as_ref().unwrap_or(&source.inputs);
    let named = names
        .iter()
        .map(|name| (name.as_str(), "data.factors"))
        .chain(label.map(|name| (name, "data.label")));
    let mut entries = Vec::new();
    for (name, key) in named {
        let entry = choose_entry(path, Some(name), &[])
            .map_err(|error| DataError::Unavailable(format!("{error} (`{key}`)")))?;
        if entry.is_empty() && source.labels.is_none() {
            let problem = format!(
                "holds the inputs alone; save them in an .npz file with `{name}`, which `{key}` names"
            );
            return Err(DataError::file(path, problem));
        }
        entries.extend((!entries.contains(&entry)).then_some(entry));
    }
    if entries.is_empty() && source.labels.is_some() {
        entries.push(choose_entry(path, None, &FACTOR_ENTRIES)?);
    }
    let mut factors = Vec::new();
    for entry in &entries {
        factors.extend(FactorColumn::of_entry(path, entry)?);
    }
    if let Some(FactorColumn { name, values, .. }) = factors.iter().find(|factor| factor.values.len() != rows)
    {
        let (count, inputs) = (values.len(), file_name(&source.inputs));
        return Err(DataError::file(
            path,
            format!("`{name}` has {count} rows, but the inputs in {inputs} have {rows}"),
        ));
    }
    Ok(Sides { rows, factors, ..Sides::default() })
}

/// An entry with a value, or a one-hot row, for each of the `rows` rows of inputs in `source`.
fn cells(path: &Path, entry: &Entry, source: &Source, rows: usize) -> Result<Cells, DataError> {
    let name = if entry.name.is_empty() { file_name(path) } else { entry.name.clone() };
    let mut cells = Cells::new(name, Vec::new(), Origin::Entry(path.to_owned()));
    let mut array = Array::open(path, Some(entry.name.as_str()).filter(|name| !name.is_empty()))?;
    let text = matches!(array.element(), Element::Text);
    match *array.shape() {
        [count, ..] if count != rows => {
            let inputs = file_name(&source.inputs);
            return Err(
                cells.error(None, format!("it has {count} rows, but the inputs in {inputs} have {rows}"))
            );
        }
        [_] | [_, 1] => {
            let present = |cell: String| {
                if cell.eq_ignore_ascii_case("nan") { String::new() } else { cell.trim().into() }
            };
            cells.values = array.cells()?.into_iter().map(present).collect();
        }
        [_, classes] if !text => {
            cells.nominal = true;
            for row in 0..rows {
                let values = array.read(1)?;
                let zeros = values.iter().filter(|&&value| value == 0.0).count();
                let class = values.iter().position(|&value| value == 1.0).filter(|_| zeros + 1 == classes);
                let problem = "it is not one-hot; give one value in each row, or a single 1 among zeros";
                cells.values.push(class.ok_or_else(|| cells.error(Some(row), problem))?.to_string());
            }
        }
        ref shape => {
            return Err(cells.error(None, format!("it has shape {shape:?}; give one value in each row")));
        }
    }
    Ok(cells)
}
