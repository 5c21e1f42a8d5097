//! Intervals for MIG and DCI, from how they vary over random parts of the rows.
//!
//! A resample's copies would flatter bins and forests alike, so parts are drawn without replacement. Both scores also
//! drift with the number of rows, and the interval reaches as far as the rest of that drift would take them.

use std::collections::BTreeMap;

use rand::Rng;
use rand::seq::SliceRandom;

use super::{Factor, dci, mig};
use crate::{Interval, Matrix, NumericError, linalg};

const PARTS: usize = 12;
/// Student's t for that many.
const T: f64 = 2.2;
const MOST_ROWS: usize = 1000;
const LEAST_ROWS: usize = 10;

/// For the `values` of MIG and DCI on all rows, by their keys. There are none for a handful of rows.
pub(super) fn intervals(
    codes: &Matrix,
    factors: &[Factor],
    values: [f64; 2],
    mut random: &mut dyn Rng,
) -> Result<BTreeMap<String, Interval>, NumericError> {
    let size = (codes.nrows() / 2).min(MOST_ROWS);
    let labels: Vec<&[f64]> = factors.iter().map(|factor| &factor.values[..]).collect();
    let mut rows = super::drawn_order(codes, &labels, &mut random);
    let mut draws = Vec::new();
    for _ in (0..PARTS).filter(|_| size >= LEAST_ROWS) {
        rows.shuffle(random);
        let part = linalg::select(codes, &rows[..size]);
        let varying =
            factors.iter().map(|factor| factor.of_rows(&rows[..size])).filter(|factor| factor.levels() > 1);
        let factors: Vec<Factor> = varying.collect();
        if !factors.is_empty() {
            draws.push([mig(&part, &factors)?.gap, dci(&part, &factors, &mut random)?.disentanglement]);
        }
    }
    let count = draws.len() as f64;
    let times = codes.nrows() as f64 / size as f64;
    let interval = |place: usize| {
        let value = values[place];
        let mean = draws.iter().map(|draw| draw[place]).sum::<f64>() / count;
        let variance = draws.iter().map(|draw| (draw[place] - mean).powi(2)).sum::<f64>() / (count - 1.0);
        let reach = T * (variance / (times - 1.0)).sqrt();
        // If the drift falls with the root of the rows.
        let limit = value + (value - mean) / (times.sqrt() - 1.0);
        Interval::around(
            value,
            [value.min(limit) - reach, value.max(limit) + reach].map(|end| end.clamp(0.0, 1.0)),
        )
    };
    let keys = ["mig", "dci"].into_iter().zip(0..).filter(|_| count > 1.0);
    Ok(keys.map(|(key, place)| (key.to_owned(), interval(place))).collect())
}
