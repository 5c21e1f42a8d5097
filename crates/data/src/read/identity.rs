//! The subjects, keys and marks of a file's rows, which are read before anything is fitted to them.

use std::collections::HashSet;
use std::path::Path;

use super::cells::{Cells, Origin};
use super::files::{FileKind, Files, Splitting};
use super::folders::Folders;
use super::roles::{Needs, Roles, find_all};
use crate::array::{self, Array};
use crate::error::DataError;
use crate::paths::is_collection;
use crate::pictures::is_picture;
use crate::rows::identities::{Identities, KeyKind};
use crate::survey::identity::{Identity, Open, Role, Suspect, suspects};
use crate::survey::items::ItemKind;
use crate::table::{Layout, Sheet};
use crate::wording::{file_name, listed, thousands};

/// A column or entry, its role, and the key that names it.
type Named<'a> = (&'a str, Role, &'static str);

fn stated(name: &Option<String>) -> Option<&str> {
    name.as_deref().filter(|name| *name != Splitting::NONE)
}

/// Of the training file.
pub(crate) fn of_training(files: &Files, needs: Needs) -> Result<Identity, DataError> {
    let Splitting { subject, column, id, folds, .. } = &files.splitting;
    let wanted = [
        (stated(subject), Role::Subject, "data.subject"),
        (stated(id), Role::Id, "data.id"),
        (stated(column), Role::Split, "data.split"),
        (files.weights.as_deref(), Role::Weights, "data.weights"),
    ];
    let wanted = Vec::from_iter(wanted.into_iter().filter_map(|(name, role, key)| Some((name?, role, key))));
    if let Some((name, _, key)) =
        wanted.iter().find(|own| own.1 != Role::Weights && files.label.as_deref() == Some(own.0))
    {
        return Err(DataError::file(
            &files.train.inputs,
            format!("`{name}` is the label; name another column in `{key}`"),
        ));
    }
    let others =
        files.groups.iter().chain(&files.observed).chain(folds).map(|name| (name.as_str(), Role::Other, ""));
    let label = files.label.as_deref().or((files.kind == FileKind::Array && needs.label).then_some("y"));
    let others = Vec::from_iter(others.chain(label.map(|name| (name, Role::Label, ""))));
    let open = Open { subject: subject.is_none(), split: column.is_none(), continuous: files.continuous };
    let path = &files.train.inputs;
    let identity = match files.kind {
        FileKind::Array if files.held.is_none() => of_entries(path, [&wanted, &others], open)?,
        FileKind::Images | FileKind::Text if files.held.is_none() && is_collection(path) => {
            of_folders(files, needs, &wanted, open)?
        }
        _ => of_table(files, &Roles::of_training(files, needs)?.sheet, [&wanted, &others], open)?,
    };
    files.table.notes.extend(match identity.subject().filter(|_| open.subject) {
        Some((name, count)) if count < identity.rows => Some(format!(
            "Column `{name}` is taken for the subject: the rows of each of its {} values stay together in every split. \
             `data.subject` names another column, or \"none\".",
            thousands(count)
        )),
        Some((name, _)) if !files.ignore.iter().any(|own| own == name) => {
            Some(format!("Column `{name}` is left out: it names each row's subject."))
        }
        _ => None,
    });
    Ok(identity)
}

/// Of an evaluation file, which need not have the columns that the `trained` one has.
pub(crate) fn of_evaluation(
    files: &Files,
    path: &Path,
    (expected, layout): (Vec<String>, Option<&Layout>),
    trained: &Identities,
) -> Result<Identities, DataError> {
    let subject = trained.subject_column().map(|name| (name, Role::Subject, ""));
    let ids = trained
        .keys
        .iter()
        .filter(|keys| keys.kind != KeyKind::Files)
        .map(|keys| (keys.name.as_str(), Role::Free, ""));
    let named = Vec::from_iter(subject.into_iter().chain(ids));
    let open = Open { subject: false, split: false, continuous: None };
    let mut identities = match files.kind {
        _ if named.is_empty() || is_collection(path) => Identities::default(),
        FileKind::Array => of_entries(path, [&[], &named], open)?.identities,
        _ => {
            of_table(files, &Sheet::new(path, &files.table, expected, layout)?, [&[], &named], open)?
                .identities
        }
    };
    identities
        .keys
        .sort_by_key(|own| trained.keys.iter().position(|keys| keys.name == own.name).unwrap_or(usize::MAX));
    if let Some((name, ..)) = subject.filter(|_| identities.subjects.is_none() && !is_collection(path)) {
        files.table.notes.add(format!(
            "{} has no `{name}`, so it cannot be checked that its subjects are others than training's.",
            file_name(path)
        ));
    }
    Ok(identities)
}

/// The columns that are `wanted` must be there, and the `others` may be.
fn of_table(
    files: &Files,
    sheet: &Sheet,
    [wanted, others]: [&[Named]; 2],
    open: Open,
) -> Result<Identity, DataError> {
    let mut table = sheet.open()?;
    let find = |&(name, role, key): &Named| table.find(name, key).map(|place| (place, role));
    let mut roles = wanted.iter().map(find).collect::<Result<Vec<_>, _>>()?;
    roles.extend(others.iter().filter_map(|named| find(named).ok()));
    // The config asks for these as inputs.
    let typed = files.table.columns.iter().map(|(name, _)| name);
    let typed = files.categorical.iter().chain(&files.texts).chain(typed).chain(&files.input);
    let inputs = typed.flat_map(|name| find_all(&table, std::slice::from_ref(name), "").unwrap_or_default());
    let inputs = HashSet::from_iter(inputs);
    let mut suspects = suspects(&mut table, &roles, &inputs)?;
    let is_path = |own: &Suspect| own.values.first().is_some_and(|value| is_picture(Path::new(value)));
    suspects.retain(|own| own.role != Role::Free || files.kind != FileKind::Images || !is_path(own));
    Identity::of(&suspects, open)
        .map_err(|(own, (row, problem))| Cells::of_column(sheet, &table, own.place).error(row, problem))
}

/// The entries of an archive that have one value for each row.
fn of_entries(path: &Path, [wanted, others]: [&[Named]; 2], open: Open) -> Result<Identity, DataError> {
    let entries = array::entries(path)?;
    let rows = entries
        .iter()
        .max_by_key(|entry| entry.shape.iter().fold(1_usize, |size, &axis| size.saturating_mul(axis)));
    let rows = rows.and_then(|entry| entry.shape.first().copied());
    let is_column =
        |entry: &&array::Entry| matches!(entry.shape[..], [count] | [count, 1] if Some(count) == rows);
    let columns = Vec::from_iter(
        entries.iter().filter(is_column).map(|entry| &entry.name).filter(|name| !name.is_empty()),
    );
    // The reader of the weights says what is wrong with those.
    let is_absent = |named: &&Named| {
        named.1 != Role::Weights && !columns.iter().any(|name| name.eq_ignore_ascii_case(named.0))
    };
    if let Some((name, _, key)) = wanted.iter().find(is_absent) {
        let fix = match columns.is_empty() {
            true => "save it with the inputs, in an .npz file".into(),
            false => format!("set `{key}` to one of {}", listed(&columns)),
        };
        return Err(DataError::file(
            path,
            format!("has no entry `{name}` with one value for each row (`{key}`); {fix}"),
        ));
    }
    let mut suspects = Vec::new();
    for name in columns {
        let named = wanted.iter().chain(others).filter(|named| name.eq_ignore_ascii_case(named.0));
        let mut roles = Vec::from_iter(named.map(|named| named.1));
        roles.extend(roles.is_empty().then_some(Role::Free));
        for role in roles {
            let present = |cell: String| {
                if cell.eq_ignore_ascii_case("nan") { String::new() } else { cell.trim().into() }
            };
            let values = Array::open(path, Some(name))?.cells()?.into_iter().map(present).collect();
            let own = Suspect { name: name.clone(), place: usize::MAX, role, is_index: false, values };
            suspects.extend(Some(own).filter(Suspect::may_matter));
        }
    }
    Identity::of(&suspects, open).map_err(|(own, (row, problem))| {
        Cells::new(own.name.clone(), Vec::new(), Origin::Entry(path.to_owned())).error(row, problem)
    })
}

/// Their keys are the files' names, which come with the rows.
fn of_folders(files: &Files, needs: Needs, wanted: &[Named], open: Open) -> Result<Identity, DataError> {
    let dir = &files.train.inputs;
    if let Some((_, _, key)) = wanted.iter().find(|named| matches!(named.1, Role::Id | Role::Split)) {
        return Err(DataError::file(
            dir,
            format!("folders have no column for `{key}`; remove it, or list the rows in a table"),
        ));
    }
    if stated(&files.splitting.subject).is_none() {
        return Ok(Identity::default());
    }
    let kind = if files.kind == FileKind::Images { ItemKind::Pictures } else { ItemKind::Texts };
    let subjects = Folders::new(files, kind, needs).training()?.1.subjects.into_iter();
    let suspect = |cells: Cells| Suspect {
        name: cells.name,
        place: usize::MAX,
        role: Role::Subject,
        is_index: false,
        values: cells.values,
    };
    Identity::of(&Vec::from_iter(subjects.map(suspect)), open)
        .map_err(|(_, (_, problem))| DataError::file(dir, problem))
}
