//! Texts and pictures, from a folder for each class or from a table.

use std::borrow::Cow;

use super::assembly::{Assembled, Assembly, Purpose};
use crate::error::DataError;
use crate::features::{Featurising, Form, Preprocessor};
use crate::paths::is_collection;
use crate::read::assignment::{Assignment, Division, Subset};
use crate::read::files::Files;
use crate::read::folders::Folders;
use crate::read::items::Items;
use crate::read::roles::Roles;
use crate::rows::identities::{KeyKind, Keys};
use crate::survey::items::ItemKind;
use crate::survey::omissions::is_id_name;
use crate::table::{Kind, is_unnamed};
use crate::wording::listed;

pub(super) fn load<P: Purpose>(
    files: &Files,
    kind: ItemKind,
    options: &Featurising,
    division: &Division,
) -> Result<Assembled<P::Output>, DataError> {
    let path = &files.train.inputs;
    let mut folders = Folders::new(files, kind, P::NEEDS);
    let (items, sides, input, layout) = if files.held.is_none() && is_collection(path) {
        let (items, sides) = folders.training()?;
        (items, sides, files.input.clone(), None)
    } else {
        let mut roles = Roles::of_training(files, P::NEEDS)?;
        let (input, items) = from_table(&mut roles, kind, files.input.as_deref(), division.subsets())?;
        note_unused(&roles, &input, kind);
        (items, roles.sides, Some(input), roles.layout)
    };
    let mut assembly = Assembly::<P>::new(files, sides, division)?;
    let [train, test] = match items {
        Items::Texts(texts) => divide(texts, &assembly.subsets).map(Items::Texts),
        Items::Pictures(pictures) => divide(pictures, &assembly.subsets).map(Items::Pictures),
    };
    // Evaluation files are opened first, so that a mistake in one shows before a long embedding.
    let mut evaluation = Vec::new();
    for (_, source) in &files.evaluation {
        evaluation.push(if is_collection(&source.inputs) {
            folders.evaluation(&source.inputs)?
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
        let expected = Vec::from_iter(preprocessor.input.iter().chain(&files.label).cloned());
        assembly.add(
            name,
            (source, expected, preprocessor.layout.as_ref()),
            sides,
            preprocessor.apply_items(&items, options.for_splits())?,
        )?;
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
    let (mut items, mut paths) = (Items::empty(kind), Vec::new());
    while table.advance()? {
        sides.push(table)?;
        items.push_cell(table, column, &sheet.path)?;
        if kind == ItemKind::Pictures && table.kind(column) != Kind::Picture {
            paths.push(table.cell(column).to_owned());
        }
    }
    sides.names =
        (!paths.is_empty()).then(|| Keys { name: name.clone(), kind: KeyKind::Files, values: paths.into() });
    Ok((name, items))
}
