//! Texts and pictures, from a folder for each class or from a table.

use std::borrow::Cow;
use std::path::Path;

use super::assembly::{Assembled, Assembly, Purpose};
use crate::documents::{read_document, text_files};
use crate::error::DataError;
use crate::features::{Featurising, Form, Preprocessor};
use crate::paths::is_collection;
use crate::pictures;
use crate::read::assignment::{Assignment, Subset};
use crate::read::cells::{Cells, Origin, Sides};
use crate::read::files::Files;
use crate::read::items::Items;
use crate::read::roles::Roles;
use crate::survey::items::ItemKind;
use crate::survey::omissions::is_id_name;
use crate::table::{Kind, is_unnamed};
use crate::wording::listed;

/// What the folders are called as a column.
const CLASS: &str = "class";

pub(super) fn load<P: Purpose>(
    files: &Files,
    kind: ItemKind,
    options: &Featurising,
    subsets: impl Assignment,
) -> Result<Assembled<P::Output>, DataError> {
    let path = &files.train.inputs;
    let (items, sides, input, layout) = if files.held.is_none() && is_collection(path) {
        let groups = if files.evaluation.is_empty() { &files.groups[..] } else { &[] };
        let (items, sides) = from_folders::<P>(
            files,
            kind,
            path,
            &[groups, &files.observed, files.weights.as_slice(), files.splitting.folds.as_slice()].concat(),
        )?;
        (items, sides, files.input.clone(), None)
    } else {
        let mut roles = Roles::of_training(files, P::NEEDS)?;
        let (input, items) = from_table(&mut roles, kind, files.input.as_deref(), subsets.clone())?;
        note_unused(&roles, &input, kind);
        (items, roles.sides, Some(input), roles.layout)
    };
    let mut assembly = Assembly::<P>::new(files, sides, subsets)?;
    let [train, test] = match items {
        Items::Texts(texts) => divide(texts, &assembly.subsets).map(Items::Texts),
        Items::Pictures(pictures) => divide(pictures, &assembly.subsets).map(Items::Pictures),
    };
    // Evaluation files are opened first, so that a mistake in one shows before a long embedding.
    let mut evaluation = Vec::new();
    for (_, source) in &files.evaluation {
        evaluation.push(if is_collection(&source.inputs) {
            from_folders::<P>(files, kind, &source.inputs, &files.groups)?
        } else {
            let mut roles = Roles::of_evaluation(
                files,
                P::NEEDS,
                &source.inputs,
                Vec::from_iter(input.clone()),
                layout.as_ref(),
            )?;
            (from_table(&mut roles, kind, input.as_deref(), std::iter::repeat(Subset::Train))?.1, roles.sides)
        });
    }
    let (mut preprocessor, train, previews) =
        Preprocessor::fit_and_free(Cow::Owned(train), options, &files.table.notes)?;
    (preprocessor.input, preprocessor.layout) = (input, layout);
    let inputs = [train, preprocessor.apply_items(&test, options.for_splits())?];
    for ((name, source), (items, sides)) in files.evaluation.iter().zip(evaluation) {
        assembly.add(name, source, sides, preprocessor.apply_items(&items, options.for_splits())?)?;
    }
    let contents = match (preprocessor.form(), kind) {
        (Form::Images(shape), _) => format!("images at {} x {}", shape.width, shape.height),
        (_, ItemKind::Pictures) => "images".to_owned(),
        (_, ItemKind::Texts) => "documents".to_owned(),
    };
    assembly.finish(preprocessor, inputs, previews, &contents)
}

/// Notes the columns beside `input` that have no role.
fn note_unused(Roles { sheet, table, taken, .. }: &Roles, input: &str, kind: ItemKind) {
    let is_idle = |&(column, name): &(usize, &String)| {
        !taken.contains(&column)
            && name != input
            && !is_unnamed(name)
            && !is_id_name(name)
            && table.kind(column) != Kind::Index
    };
    let unused = Vec::from_iter(table.columns().iter().enumerate().filter(is_idle).map(|(_, name)| name));
    if !unused.is_empty() {
        let other = if kind == ItemKind::Texts {
            " `data.kind = \"table\"` would use them beside the text."
        } else {
            ""
        };
        sheet.options.notes.add(format!(
            "Only `{input}` is an input, so these columns are not used: {}.{other}",
            listed(&unused)
        ));
    }
}

/// The training rows and the test rows.
fn divide<T>(rows: Vec<T>, subsets: &[Subset]) -> [Vec<T>; 2] {
    let (mut train, mut test) = (Vec::new(), Vec::new());
    for (row, subset) in rows.into_iter().zip(subsets) {
        match subset {
            Subset::Train => train.push(row),
            Subset::Test => test.push(row),
            Subset::Unused => {}
        }
    }
    [train, test]
}

/// Reads the table to its end, and gives the name and the items of the column `input`, or of the evident one.
fn from_table(
    roles: &mut Roles,
    kind: ItemKind,
    input: Option<&str>,
    mut subsets: impl Assignment,
) -> Result<(String, Items), DataError> {
    let Roles { sheet, table, sides, taken, .. } = roles;
    let column = match input {
        Some(name) => table.find(name, kind.key())?,
        None => kind.detect(sheet, taken, || subsets.next() == Some(Subset::Train))?,
    };
    let name = table.columns()[column].clone();
    if taken.contains(&column) {
        let problem =
            format!("`{}` names `{name}`, which is also the label, a group, observed or ignored", kind.key());
        return Err(DataError::file(&sheet.path, problem));
    }
    let mut items = Items::empty(kind);
    while table.advance()? {
        sides.push(table);
        items.push_cell(table, column, &sheet.path)?;
    }
    Ok((name, items))
}

/// The items below `dir`, each labelled by its first folder. `wanted` are the columns that the config asks of them.
fn from_folders<P: Purpose>(
    files: &Files,
    kind: ItemKind,
    dir: &Path,
    wanted: &[String],
) -> Result<(Items, Sides), DataError> {
    if let Some(name) = wanted.iter().find(|name| P::NEEDS.label || *name != CLASS) {
        let problem =
            format!("folders give a label and no other column; for `{name}`, list the rows in a table");
        return Err(DataError::file(dir, problem));
    }
    let (items, values) = match kind {
        ItemKind::Pictures => match pictures::by_class(dir) {
            Err(_) if !P::NEEDS.label && wanted.is_empty() => {
                (Items::Pictures(pictures::list(dir)?), Vec::new())
            }
            found => {
                let (pictures, classes) = found?.into_iter().unzip();
                (Items::Pictures(pictures), classes)
            }
        },
        ItemKind::Texts if !dir.is_dir() => {
            return Err(DataError::file(dir, "is a zip; unpack it, and name the folder"));
        }
        ItemKind::Texts => {
            let (mut texts, mut classes) = (Vec::new(), Vec::new());
            let found = text_files(dir)?;
            let is_flat = !P::NEEDS.label && found.iter().all(|file| file.parent() == Some(dir));
            for file in found {
                let mut parts = file.strip_prefix(dir).unwrap_or(&file).iter();
                // A file beside the class folders, such as a readme, has no class.
                if let (Some(class), Some(_)) = (parts.next(), parts.next()) {
                    classes.push(class.to_string_lossy().into_owned());
                } else if !is_flat {
                    continue;
                }
                texts.push(read_document(&file, &files.table)?);
            }
            if texts.is_empty() {
                return Err(DataError::file(
                    dir,
                    "has no class folders; put each class's .txt files in a folder of its own",
                ));
            }
            (Items::Texts(texts), classes)
        }
    };
    let mut label = Cells::new(CLASS.into(), values, Origin::Folders(dir.to_owned()));
    label.nominal = true;
    let label = Some(label).filter(|label| !label.values.is_empty());
    let rows = items.len();
    Ok((items, Sides { rows, label, ..Sides::default() }))
}
