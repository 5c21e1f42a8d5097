//! The rows that the page of a model's audit shows: some of each slice, and a row before and after its edit.

use std::collections::{BTreeMap, BTreeSet};

use causalrep_data::{Form, Item, Original, Originals, masked};
use causalrep_report::{Caption, Exhibit, precise};
use causalrep_runs::audit::Flip;

use super::Case;
use super::sample::Sample;
use super::slices::Found;
use crate::error::Error;
use crate::judge::exhibits::{self, photos, strip};
use crate::judge::{Captions, row_name};

/// On each side of the first difference between two texts.
const CONTEXT: [usize; 2] = [60, 140];
const MOST_CELLS: usize = 4;
const TABLE_ROWS: usize = 6;
const MOST_COLUMNS: usize = 24;
const CELL_CHARACTERS: usize = 40;
const ORDER: &str = "mistakes first";

/// For each of the `slices`, some of its rows, if rows can be shown.
pub(crate) fn of_slices(
    case: &Case,
    captions: &Captions,
    slices: &[Found],
) -> Result<Vec<Option<Exhibit>>, Error> {
    match case.originals.filter(|_| case.set.form() == Form::Table && !slices.is_empty()) {
        Some(originals) => of_table(case, originals, captions, slices),
        None => {
            slices.iter().map(|own| exhibits::of_rows(case.set, captions, ORDER.into(), &own.rows)).collect()
        }
    }
}

/// Only the groups and the inputs are shown, since a column that was ignored may be private.
fn of_table(
    Case { dataset, set, .. }: &Case,
    originals: &Originals,
    captions: &Captions,
    slices: &[Found],
) -> Result<Vec<Option<Exhibit>>, Error> {
    let first = |slice: &Found| Vec::from_iter(slice.rows.iter().copied().take(TABLE_ROWS));
    let (rows, places) = (BTreeSet::from_iter(slices.iter().flat_map(first)), dataset.places());
    let contents = originals.read(&Vec::from_iter(rows.iter().map(|&row| places[row])))?;
    let contents = BTreeMap::from_iter(rows.into_iter().zip(contents));
    let groups = dataset.provenance.groups.iter().map(|group| group.name.clone());
    let used =
        BTreeSet::from_iter(groups.chain(set.preprocessor.sources().into_iter().map(|(name, _)| name)));
    let exhibit = |found: &Found| {
        let mut columns =
            Vec::from_iter(originals.columns.iter().enumerate().filter(|(_, name)| used.contains(*name)));
        columns.sort_by_key(|(_, name)| !found.slice.name.contains(name.as_str()));
        columns.truncate(MOST_COLUMNS);
        let line = |row: usize| {
            let cell = |&(place, _): &(usize, &String)| shortened(&contents[&row].cells[place]);
            (columns.iter().map(cell).collect(), captions.of(row, true))
        };
        let names = columns.iter().map(|&(_, name)| name.clone()).collect();
        Some(Exhibit::rows(ORDER.into(), names, first(found).into_iter().map(line).collect()))
    };
    Ok(slices.iter().map(exhibit).collect())
}

/// A measurement's many digits are no telephone number, so it is rounded and not masked.
fn shortened(cell: &str) -> String {
    match cell.parse::<f64>() {
        Ok(value) if value.fract().abs() > 0.0 => {
            Some(precise(value)).filter(|own| own.len() < cell.len()).unwrap_or(cell.into())
        }
        _ => masked(cell).chars().take(CELL_CHARACTERS).collect(),
    }
}

/// Of the sample's `row`; nothing for an embedding or a row of numbers.
pub(super) fn before_and_after(
    sample: &Sample,
    row: usize,
    edited: &Original,
    flip: &Flip,
) -> Result<Option<Exhibit>, Error> {
    let (own, [before, after]) = (&sample.contents[row], &flip.predictions);
    let caption = format!("Predicted as {before}, then as {after}");
    let changed = Vec::from_iter(
        (0..own.cells.len()).filter(|&place| own.cells[place] != edited.cells[place]).take(MOST_CELLS),
    );
    Ok(match (&own.item, &edited.item, sample.originals.pixels()) {
        _ if !changed.is_empty() => {
            let cells = Vec::from_iter(
                changed.iter().map(|&place| excerpts([&own.cells[place], &edited.cells[place]])),
            );
            let line = |side: usize| {
                let named = changed
                    .iter()
                    .zip(&cells)
                    .map(|(&place, own)| format!("{}: {}", sample.originals.columns[place], own[side]));
                Vec::from_iter(named).join(", ")
            };
            Some(Exhibit::texts(caption, vec![(line(0), None), (line(1), None)]))
        }
        (Item::Text(before), Item::Text(after), _) => {
            Some(Exhibit::texts(caption, excerpts([before, after]).map(|text| (text, None)).into()))
        }
        (Item::Picture(before), Item::Picture(after), _) => {
            let name = row_name(flip.key.as_deref(), flip.row, true);
            let [own, edited] = [(name, &flip.predictions[0]), ("edited".into(), &flip.predictions[1])].map(
                |(name, predicted)| {
                    Some(Caption {
                        name,
                        label: None,
                        prediction: Some(predicted.clone()),
                        is_mistake: false,
                    })
                },
            );
            Some(photos(caption, vec![(before, own), (after, edited)]))
        }
        (Item::Values(before), Item::Values(after), Some((shape, pixels))) => {
            let [low, high] =
                [f64::min, f64::max].map(|end| before.iter().chain(after).copied().fold(0.0, end));
            let mut order = Vec::from_iter(0..pixels.len());
            order.sort_by_key(|&value| pixels[value]);
            let bytes = |values: &Vec<f64>| {
                Vec::from_iter(order.iter().map(|&own| (255.0 * (values[own] - low) / (high - low)) as u8))
            };
            Some(strip(caption, shape, [before, after].into_iter().map(bytes))?)
        }
        _ => None,
    })
}

/// Each of two texts, around where they first differ.
fn excerpts(texts: [&String; 2]) -> [String; 2] {
    let texts = texts.map(|text| masked(text));
    let start =
        texts[0].chars().zip(texts[1].chars()).take_while(|(a, b)| a == b).count().saturating_sub(CONTEXT[0]);
    texts.map(|text| {
        let part = String::from_iter(text.chars().skip(start).take(CONTEXT[0] + CONTEXT[1]));
        let dots = |is_cut: bool| if is_cut { "…" } else { "" };
        format!("{}{part}{}", dots(start > 0), dots(!text.ends_with(&part)))
    })
}
