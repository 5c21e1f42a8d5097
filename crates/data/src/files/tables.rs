//! A table, in two passes: one to fit, and one to encode into memory of exactly the right size.

use super::Files;
use super::assembly::{Assembled, Assembly, Purpose, thousands};
use super::fates::{Fate, Fates};
use super::roles::{Roles, find_all};
use crate::preprocess::{Columns, Listed, Profile, Sheet, TableEncoder};
use crate::{DataError, Featurising, Preprocessor, Previews};

pub(super) fn load<P: Purpose>(
    files: &Files,
    options: &Featurising,
    fates: impl Fates,
) -> Result<Assembled<P::Output>, DataError> {
    let Roles { sheet, mut table, mut sides, taken, layout } = Roles::of_training::<P>(files)?;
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
    let mut profiles =
        Vec::from_iter(free.map(|place| Profile::new(&table, place, listed(place), &files.table)));
    for (row, fate) in fates.clone().enumerate() {
        if !table.advance()? {
            break;
        }
        sides.push(&table);
        if fate == Fate::Train {
            profiles.iter_mut().for_each(|profile| profile.add(&table, row));
        }
    }
    let mut assembly = Assembly::<P>::new(files, sides, fates)?;
    let columns = fit(profiles, &sheet, &assembly.fates, options)?;

    let mut table = sheet.open()?;
    let encoder = |fate| TableEncoder::new(&columns, &sheet, &table, assembly.count(fate));
    let (mut train, mut test) = (encoder(Fate::Train)?, encoder(Fate::Test)?);
    for fate in &assembly.fates {
        match (table.advance()?, fate) {
            (false, _) => break,
            (_, Fate::Train) => train.push(&table)?,
            (_, Fate::Test) => test.push(&table)?,
            (_, Fate::Unused) => {}
        }
    }
    let inputs = [train.take()?, test.take()?];

    for (name, source) in &files.evaluation {
        let Roles { sheet, mut table, mut sides, .. } =
            Roles::of_evaluation::<P>(files, &source.inputs, columns.names(), layout.as_ref())?;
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
    fates: &[Fate],
    options: &Featurising,
) -> Result<Columns, DataError> {
    let mut misread: Vec<_> =
        profiles.iter_mut().filter_map(|p| p.restart_if_misread().then_some(p)).collect();
    if !misread.is_empty() {
        let mut table = sheet.open()?;
        for (row, &fate) in fates.iter().enumerate() {
            if table.advance()? && fate == Fate::Train {
                misread.iter_mut().for_each(|profile| profile.add(&table, row));
            }
        }
    }
    let columns =
        profiles.into_iter().filter_map(|profile| profile.finish(&sheet.options, options).transpose());
    Columns::new(columns.collect::<Result<_, _>>()?).ok_or_else(|| {
        let reasons: String =
            sheet.options.notes.take().iter().take(10).map(|note| format!(" {note}")).collect();
        DataError::file(&sheet.path, format!("no column is left to learn from.{reasons}"))
    })
}
