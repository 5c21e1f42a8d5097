//! A row before and after its edit, for the page.

use causalrep_data::{Item, Original, masked};
use causalrep_report::Exhibit;
use causalrep_runs::audit::Flip;

use super::sample::Sample;
use crate::error::Error;
use crate::judge::exhibits::{photos, strip};

/// On each side of the first difference between two texts.
const CONTEXT: [usize; 2] = [60, 140];
const MOST_CELLS: usize = 4;

/// To four significant digits.
pub(super) fn number(value: f64) -> String {
    format!(
        "{value:.*}",
        if value == 0.0 { 0 } else { (3.0 - value.abs().log10().floor()).clamp(0.0, 9.0) as usize }
    )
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
            Some(Exhibit::texts(caption, vec![line(0), line(1)]))
        }
        (Item::Text(before), Item::Text(after), _) => {
            Some(Exhibit::texts(caption, excerpts([before, after]).into()))
        }
        (Item::Picture(before), Item::Picture(after), _) => {
            Some(photos(caption, &[before.clone(), after.clone()], &[0, 1]))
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
