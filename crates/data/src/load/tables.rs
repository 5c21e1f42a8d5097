//! A table, in passes: one to survey it, one to fit any column that needs its schema first, and one to encode it into
//! memory of exactly the right size.

use std::collections::HashSet;

use super::assembly::{Assembled, Assembly, Purpose};
use crate::error::DataError;
use crate::features::columns::{Column, Columns};
use crate::features::table_encoder::TableEncoder;
use crate::features::{Featurising, Preprocessor};
use crate::read::assignment::{Division, Subset};
use crate::read::files::Files;
use crate::read::previews::Previews;
use crate::read::roles::{Roles, find_all};
use crate::read::values::Reader;
use crate::rows::{Inputs, Sparse};
use crate::survey::gathered::Gathered;
use crate::survey::profile::{Finding, Profile};
use crate::survey::stated::profiles;
use crate::table::{ColumnSchema, ColumnType, Sheet, Table};
use crate::wording::thousands;

pub(super) fn load<P: Purpose>(
    files: &Files,
    options: &Featurising,
    division: &Division,
) -> Result<Assembled<P::Output>, DataError> {
    let Roles { sheet, mut table, mut sides, taken, layout } = Roles::of_training(files, P::NEEDS)?;
    let is_group = |name: &&String| files.groups.contains(name);
    let categorical: Vec<String> = files.categorical.iter().filter(|name| !is_group(name)).cloned().collect();
    let categorical = find_all(&table, &categorical, "data.categorical")?;
    let texts = find_all(&table, &files.texts, "data.texts")?;
    let listed = [(categorical, ColumnType::Category), (texts, ColumnType::Text)];
    let listed =
        listed.into_iter().flat_map(|(places, holds)| places.into_iter().map(move |place| (place, holds)));
    let taken = HashSet::<_>::from_iter(taken);
    let free = (0..table.columns().len()).filter(|place| !taken.contains(place));
    let mut profiles = profiles(&table, free, &sheet.options, listed)?;
    for (row, subset) in division.subsets().enumerate() {
        if !table.advance()? {
            break;
        }
        sides.push(&table)?;
        match subset {
            Subset::Train => profiles.iter_mut().for_each(|profile| profile.add(&table, row)),
            _ => profiles.iter_mut().for_each(|profile| profile.glance(&table)),
        }
    }
    table.check_row()?;
    let mut assembly = Assembly::<P>::new(files, sides, division)?;
    let Some(columns) = fit(profiles, table, &sheet, &assembly.subsets, options)? else {
        if !files.is_audited {
            let reasons: String =
                sheet.options.notes.take().iter().take(10).map(|note| format!(" {note}")).collect();
            return Err(DataError::file(&sheet.path, format!("no column is left to learn from.{reasons}")));
        }
        let inputs = [Subset::Train, Subset::Test].map(|subset| {
            let mut rows = Sparse::new(0);
            (0..assembly.count(subset)).for_each(|_| rows.push([]));
            Inputs::Sparse(rows)
        });
        let preprocessor = Preprocessor::for_table(Columns::default(), layout);
        return assembly.finish(preprocessor, inputs, Previews::Inputs, "rows, no inputs");
    };

    let mut table = sheet.open()?;
    let mut encoder = |subset| TableEncoder::new(&columns, &sheet, &mut table, assembly.count(subset));
    let (mut train, mut test) = (encoder(Subset::Train)?, encoder(Subset::Test)?);
    for subset in &assembly.subsets {
        match (table.advance()?, subset) {
            (false, _) => break,
            (_, Subset::Train) => train.push(&table)?,
            (_, Subset::Test) => test.push(&table)?,
            (_, Subset::Unused) => {}
        }
    }
    table.check_row()?;
    let inputs = [train.take()?, test.take()?];

    for (name, source) in &files.evaluation {
        let Roles { sheet, mut table, mut sides, .. } =
            Roles::of_evaluation(files, P::NEEDS, &source.inputs, columns.expected(), layout.as_ref())?;
        let mut encoder = TableEncoder::new(&columns, &sheet, &mut table, 0)?;
        while table.advance()? {
            sides.push(&table)?;
            encoder.push(&table)?;
        }
        encoder.note_unseen(&sheet);
        assembly.add(name, (source, sheet.expected.clone(), layout.as_ref()), sides, encoder.take()?)?;
    }
    let count = columns.names().len();
    let contents = format!("rows, {} column{}", thousands(count), if count == 1 { "" } else { "s" });
    assembly.finish(Preprocessor::for_table(columns, layout), inputs, Previews::Inputs, &contents)
}

/// A column that the survey kept.
struct Surveyed {
    name: String,
    place: usize,
    schema: ColumnSchema,
    gathered: Box<Gathered>,
    /// Whether its cells are still to be read by the schema.
    is_pending: bool,
}

/// `surveyed` is the table that the `profiles` have been through. `None` if no column gives an input.
fn fit(
    profiles: Vec<Profile>,
    surveyed: Table,
    sheet: &Sheet,
    subsets: &[Subset],
    options: &Featurising,
) -> Result<Option<Columns>, DataError> {
    let (notes, mut kept) = (&sheet.options.notes, Vec::new());
    for profile in profiles {
        let (name, place) = (profile.name.clone(), profile.place);
        match profile.finish(&surveyed, &sheet.options)? {
            Finding::Input(schema, gathered) => {
                let is_pending = gathered.is_none();
                kept.push(Surveyed {
                    name,
                    place,
                    schema,
                    gathered: gathered.unwrap_or_default(),
                    is_pending,
                });
            }
            Finding::LeftOut(omission) => {
                notes.add(format!("Column `{name}` is left out: it {}.", omission.reason()))
            }
        }
    }
    gather(kept.iter_mut().filter(|column| column.is_pending).collect(), sheet, subsets)?;
    let mut columns = Vec::new();
    for Surveyed { name, place, schema, gathered, .. } in kept {
        columns.extend(Column::fit(
            (name, surveyed.kind(place)),
            schema,
            &gathered,
            options,
            &sheet.options,
        )?);
    }
    Ok(Columns::new(columns, &surveyed))
}

/// Reads the training cells of `columns` by their schemas.
fn gather(mut columns: Vec<&mut Surveyed>, sheet: &Sheet, subsets: &[Subset]) -> Result<(), DataError> {
    if columns.is_empty() {
        return Ok(());
    }
    let mut table = sheet.open()?;
    columns.iter().for_each(|column| table.follow(column.place, &column.schema));
    for &subset in subsets {
        if table.advance()? && subset == Subset::Train {
            for Surveyed { place, schema, gathered, .. } in &mut columns {
                Reader { place: *place, schema, day_first: sheet.options.day_first }
                    .gather(&table, gathered)?;
            }
        }
    }
    Ok(())
}
