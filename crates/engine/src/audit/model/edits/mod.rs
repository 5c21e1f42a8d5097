//! The smallest realistic edit that gives a row another value of a suspect, and a harmless edit of the same size.
//!
//! Each takes what it needs from a *donor*: another row, which has that value.

mod colour;
mod mark;
mod passage;
mod shift;

use causalrep_data::{Form, Item, Original, Partition, Stream};
use causalrep_metrics::linalg;
use causalrep_runs::audit::EditKind;

use self::colour::Colour;
use self::mark::Mark;
use self::passage::Passage;
use self::shift::Shift;
use super::columns::{column_of, place_in_array};
use super::hand::{Change, Hand, Reader};
use super::sample::Sample;
use super::suspects::{REPEATED, Role, Suspect, TIED};
use crate::error::Error;
use crate::judge::leaks::deciding;
use crate::judge::wording::{having, quoted};
use crate::rows::{Outcomes, pick};

pub(super) enum Edit {
    /// Of these columns.
    Swap(Vec<String>),
    Passage(Passage),
    Mark(Mark),
    Colour(Colour),
    Shift(Shift),
}

/// A row of the sample and its donor, by their places in it.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub row: usize,
    pub donor: usize,
}

impl Edit {
    /// All that are possible. A shift moves all that goes with a group, its cases too, so a named one gets it only if
    /// its predictions `are_unexplained` by those.
    pub fn all(
        sample: &Sample,
        suspect: &Suspect,
        (hand, reader): (&Hand, &Reader),
        are_unexplained: bool,
    ) -> Result<Vec<Self>, Error> {
        let (codes, name) = (pick(&suspect.partition.codes, &sample.rows), &suspect.partition.name);
        if suspect.role == Role::Crossed || codes.iter().all(|&code| code == codes[0]) {
            return Ok(Vec::new());
        }
        let is_column = sample.originals.columns.contains(name) && hand.is_given(name);
        let mut columns = carriers(sample, suspect);
        // Where the group decides the label, so that a cause would carry it too, only its own column is surely it.
        if is_column && (suspect.is_in_inputs() || decides_label(sample, &codes)) {
            columns.clear();
        }
        columns.retain(|column| {
            !(is_column && column == name) && (sample.set.form() != Form::Table || hand.is_given(column))
        });
        let is_carried = !columns.is_empty() || (is_column && suspect.is_in_inputs());
        columns.splice(0..0, is_column.then(|| name.clone()));
        let mut edits = Vec::from_iter((!columns.is_empty()).then_some(Self::Swap(columns)));
        if is_carried {
            return Ok(edits);
        }
        let mut found = Vec::from_iter(Passage::of(sample, suspect, &codes).map(Self::Passage));
        found.extend(Mark::of(sample, &codes)?.map(Self::Mark));
        if !found.iter().any(|edit| edit.is_whole()) {
            found = Colour::of(sample, &codes)?.map_or(found, |colour| vec![Self::Colour(colour)]);
        }
        if !found.iter().any(|edit| edit.is_whole()) && (suspect.is_in_inputs() || are_unexplained) {
            found.extend(Shift::of(sample, &codes, hand.takes_embeddings(reader))?.map(Self::Shift));
        }
        edits.extend(found);
        Ok(edits)
    }

    pub fn kind(&self) -> EditKind {
        match self {
            Self::Swap(_) => EditKind::Swap,
            Self::Passage(_) => EditKind::Passage,
            Self::Mark(_) => EditKind::Mark,
            Self::Colour(_) => EditKind::Colour,
            Self::Shift(_) => EditKind::Shift,
        }
    }

    /// Whether it leaves nothing of the row's own value in what it edits, so that a model which ignores it ignores the value.
    pub fn is_whole(&self) -> bool {
        match self {
            Self::Swap(_) | Self::Passage(_) | Self::Colour(_) => true,
            Self::Mark(mark) => mark.is_whole,
            Self::Shift(_) => false,
        }
    }

    /// Whether it changes only a named group's own column, and none of what the model may know the group by.
    pub fn is_of_own_column(&self, suspect: &Suspect) -> bool {
        matches!(self, Self::Swap(columns) if !suspect.is_in_inputs() && columns[..] == [suspect.partition.name.clone()])
    }

    /// Whether this `value` is the presence of something, and so the natural one to speak of.
    pub fn is_presence(&self, value: usize) -> bool {
        match self {
            Self::Passage(passage) => passage.of_value(value).is_some(),
            Self::Mark(mark) => mark.is_on(value),
            Self::Swap(_) | Self::Colour(_) | Self::Shift(_) => true,
        }
    }

    /// Giving a row this `value`, as the subject of a sentence.
    pub fn action(&self, partition: &Partition, value: usize) -> String {
        let name = &partition.values[value];
        match self {
            Self::Swap(columns) if columns[..] == [partition.name.clone()] => match name.split_once('=') {
                Some((_, own)) if own.contains(" to ") => {
                    format!("Setting {} to a value from {own}", partition.name)
                }
                Some((_, own)) => format!("Setting {} to {own}", partition.name),
                None => format!("Giving a row the value \"{name}\""),
            },
            Self::Swap(columns) => format!("Taking {} from a row {}", quoted(columns.iter()), having(name)),
            Self::Passage(passage) => match passage.of_value(value) {
                Some(words) => format!("Adding \"{words}\""),
                None => format!("Removing the passage that texts {} lack", having(name)),
            },
            Self::Mark(_) => format!("Pasting the mark of a picture {}", having(name)),
            Self::Colour(_) => format!("Giving a picture the colour of those {}", having(name)),
            Self::Shift(_) => format!("Moving a row towards those {}", having(name)),
        }
    }

    /// What differs from the file in rows whose donors are at these places in it.
    pub fn change(&self, sample: &Sample, donors: Vec<usize>) -> Change {
        match self {
            Self::Swap(columns) => Change::Swap(columns.clone(), donors),
            Self::Passage(passage) => passage.change(sample),
            Self::Mark(_) | Self::Colour(_) => Change::Item,
            Self::Shift(shift) => shift.change(sample),
        }
    }

    /// The row with its donor's value. `codes` are the sample's.
    pub fn apply(
        &self,
        sample: &Sample,
        codes: &[usize],
        pair @ Pair { row, donor }: Pair,
    ) -> Result<Original, Error> {
        match self {
            Self::Swap(columns) => Ok(swapped(sample, columns, pair)),
            Self::Passage(passage) => Ok(passage.apply(sample, pair)),
            Self::Mark(mark) => mark.apply(sample, pair),
            Self::Colour(colour) => colour.apply(sample, row, [codes[row], codes[donor]]),
            Self::Shift(shift) => shift.apply(sample, row, [codes[row], codes[donor]], None),
        }
    }

    /// The row under as large an edit that leaves its value alone. `twin` is a row with its own value.
    pub fn apply_harmless(
        &self,
        sample: &Sample,
        codes: &[usize],
        (pair @ Pair { row, donor }, twin): (Pair, usize),
        random: &mut Stream,
    ) -> Result<Original, Error> {
        match self {
            // No other value of a column is known to be harmless. This shows what the model varies by on its own.
            Self::Swap(_) => Ok(sample.contents[row].clone()),
            Self::Passage(passage) => Ok(passage.apply_harmless(sample, pair, random)),
            Self::Mark(mark) => mark.apply(sample, Pair { row, donor: twin }),
            Self::Colour(colour) => colour.apply(sample, row, [codes[row]; 2]),
            Self::Shift(shift) => shift.apply(sample, row, [codes[row], codes[donor]], Some(random)),
        }
    }
}

/// The columns that say which value a row has, and little else.
fn carriers(sample: &Sample, suspect: &Suspect) -> Vec<String> {
    let (set, Partition { name, codes, .. }) = (sample.set, &suspect.partition);
    let is_image = sample.originals.pixels().is_some();
    let sources = set.preprocessor.sources();
    let columns_of = |inputs: &[usize]| {
        let mut columns = Vec::from_iter(inputs.iter().filter_map(|&input| column_of(set, &sources, input)));
        columns.sort();
        columns.dedup();
        columns
    };
    match set.form() {
        _ if is_image => Vec::new(),
        _ if !suspect.own_inputs.is_empty() => columns_of(&suspect.own_inputs),
        Form::Array if suspect.role == Role::Leak => vec![name.clone()],
        Form::Text if set.preprocessor.array_width().is_some() => {
            let explained = suspect.explained(set, &sample.rows).unwrap_or_default();
            columns_of(&Vec::from_iter((0..explained.len()).filter(|&input| explained[input] >= REPEATED)))
        }
        _ if suspect.is_in_inputs() => Vec::new(),
        _ => deciding(set, &Outcomes::of_codes(codes)),
    }
}

fn decides_label(sample: &Sample, codes: &[usize]) -> bool {
    let [x, y] =
        [codes, &sample.classes].map(|own| linalg::one_hot(own, own.iter().max().map_or(0, |last| last + 1)));
    let explained = causalrep_metrics::r_squared(&x, &y, &vec![1.0; codes.len()]).unwrap_or_default();
    explained.iter().any(|&share| share >= TIED)
}

fn swapped(sample: &Sample, columns: &[String], Pair { row, donor }: Pair) -> Original {
    let (mut own, donor) = (sample.contents[row].clone(), &sample.contents[donor]);
    for name in columns {
        match (sample.originals.columns.iter().position(|column| column == name), &mut own.item, &donor.item)
        {
            (Some(place), ..) => own.cells[place].clone_from(&donor.cells[place]),
            (None, Item::Values(values), Item::Values(given)) => {
                place_in_array(name).into_iter().for_each(|place| values[place] = given[place]);
            }
            _ => {}
        }
    }
    own
}
