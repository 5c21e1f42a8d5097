//! A table, in two passes: one to fit, and one to encode into memory of exactly the right size.

use super::assembly::{Assembled, Assembly, Purpose};
use crate::error::DataError;
use crate::features::columns::{Column, Columns};
use crate::features::table_encoder::TableEncoder;
use crate::features::{Featurising, Preprocessor};
use crate::read::assignment::{Assignment, Subset};
use crate::read::files::Files;
use crate::read::previews::Previews;
use crate::read::roles::{Roles, find_all};
use crate::survey::profile::{Listed, Profile};
use crate::table::Sheet;
use crate::wording::thousands;

pub(super) fn load<P: Purpose>(
    files: &Files,
    options: &Featurising,
    subsets: impl Assignment,
) -> Result<Assembled<P::Output>, DataError> {
    let Roles { sheet, mut table, mut sides, taken, layout } = Roles::of_training(files, P::NEEDS)?;
    let is_group = |name: &&String| files.groups.contains(name);
    let categorical: Vec<String> = files.categorical.iter().filter(|name| !is_group(name)).cloned().collect();
    let categorical = find_all(&table, &categorical, "data.categorical")?;
    let texts = find_all(&table, &files.texts, "data.texts")?;
    let listed = |place: usize| match (texts.contains(&place), categorical.contains(&place)) {
        (true, _) => Listed::Text,
        (_, true) => Listed::Categorical,
        _ => Listed::No,
    };
    let free = (0..table.columns().len()).filter(|place| !taken.contains(place));
    let mut profiles = Vec::from_iter(free.map(|place| Profile::new(&table, place, listed(place))));
    for (row, subset) in subsets.clone().enumerate() {
        if !table.advance()? {
            break;
        }
        sides.push(&table);
        if subset == Subset::Train {
            profiles.iter_mut().for_each(|profile| profile.add(&table, row));
        }
    }
    let mut assembly = Assembly::<P>::new(files, sides, subsets)?;
    let columns = fit(profiles, &sheet, &assembly.subsets, options)?;

    let mut table = sheet.open()?;
    let encoder = |subset| TableEncoder::new(&columns, &sheet, &table, assembly.count(subset));
    let (mut train, mut test) = (encoder(Subset::Train)?, encoder(Subset::Test)?);
    for subset in &assembly.subsets {
        match (table.advance()?, subset) {
            (false, _) => break,
            (_, Subset::Train) => train.push(&table)?,
            (_, Subset::Test) => test.push(&table)?,
            (_, Subset::Unused) => {}
        }
    }
    let inputs = [train.take()?, test.take()?];

    for (name, source) in &files.evaluation {
        let Roles { sheet, mut table, mut sides, .. } =
            Roles::of_evaluation(files, P::NEEDS, &source.inputs, columns.names(), layout.as_ref())?;
        let mut encoder = TableEncoder::new(&columns, &sheet, &table, 0)?;
        while table.advance()? {
            sides.push(&table);
            encoder.push(&table)?;
        }
        encoder.note_unseen(&sheet);
        assembly.add(name, source, sides, encoder.take()?)?;
    }
    let count = columns.names().len();
    let contents = format!("rows, {} column{}", thousands(count), if count == 1 { "" } else { "s" });
    assembly.finish(Preprocessor::for_table(columns, layout), inputs, Previews::Inputs, &contents)
}

fn fit(
    mut profiles: Vec<Profile>,
    sheet: &Sheet,
    subsets: &[Subset],
    options: &Featurising,
) -> Result<Columns, DataError> {
    let mut misread: Vec<_> =
        profiles.iter_mut().filter_map(|p| p.restart_if_misread().then_some(p)).collect();
    if !misread.is_empty() {
        let mut table = sheet.open()?;
        for (row, &subset) in subsets.iter().enumerate() {
            if table.advance()? && subset == Subset::Train {
                misread.iter_mut().for_each(|profile| profile.add(&table, row));
            }
        }
    }
    let mut columns = Vec::new();
    for profile in profiles {
        let name = profile.name.clone();
        let schema = profile.finish(&sheet.options)?;
        columns.extend(schema.and_then(|schema| Column::fit(name, schema, options, &sheet.options.notes)));
    }
    Columns::new(columns).ok_or_else(|| {
        let reasons: String =
            sheet.options.notes.take().iter().take(10).map(|note| format!(" {note}")).collect();
        DataError::file(&sheet.path, format!("no column is left to learn from.{reasons}"))
    })
}
