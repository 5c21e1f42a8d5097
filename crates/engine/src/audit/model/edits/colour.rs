//! Gives a picture the colour of another value's pictures, and leaves its shapes and its greys alone.

use causalrep_data::{Item, Original};
use causalrep_metrics::linalg::{self, Matrix};

use super::REPEATED;
use crate::audit::model::sample::Sample;
use crate::error::Error;

/// A colour is no grey if this much of its length lies off the greys.
const LEAST_SATURATION: f64 = 0.1;

pub(in crate::audit::model) struct Colour {
    /// The mean colour of each value's pictures, of unit length.
    colours: Vec<Vec<f64>>,
    /// The places in a row of an array of each pixel's channels, one pixel after another.
    order: Vec<usize>,
    brightest: f64,
}

/// `colour` less its grey.
fn chroma(colour: &[f64]) -> Vec<f64> {
    let grey = colour.iter().sum::<f64>() / colour.len() as f64;
    colour.iter().map(|own| own - grey).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn unit(colour: Vec<f64>) -> Vec<f64> {
    let length = dot(&colour, &colour).sqrt().max(f64::EPSILON);
    colour.into_iter().map(|own| own / length).collect()
}

impl Colour {
    /// `None` unless a picture's mean colour all but follows from its value. `codes` are the sample's.
    pub fn of(sample: &Sample, codes: &[usize]) -> Result<Option<Self>, Error> {
        let Some(grid) = sample.grid()? else { return Ok(None) };
        let Some((shape, pixels)) =
            grid.pixels.as_ref().filter(|(shape, _)| (2..=3).contains(&shape.channels))
        else {
            return Ok(None);
        };
        let mut order = Vec::from_iter(0..pixels.len());
        order.sort_by_key(|&value| pixels[value]);
        let total = |row: &[f32], channel: usize| {
            order.iter().skip(channel).step_by(shape.channels).map(|&own| f64::from(row[own])).sum()
        };
        let of_rows = Vec::from_iter(
            grid.rows.iter().map(|row| unit((0..shape.channels).map(|own| total(row, own)).collect())),
        );
        let count = codes.iter().max().map_or(0, |last| last + 1);
        let (all, values) = (
            Matrix::from_fn(codes.len(), shape.channels, |row, j| of_rows[row][j]),
            linalg::one_hot(codes, count),
        );
        let ones = vec![1.0; codes.len()];
        let left = linalg::residuals(&all, &values, &ones)?.squared_norm_l2();
        let colours =
            Vec::from_iter((0..count).map(|code| unit(linalg::mean(&all, values.col_as_slice(code)))));
        let is_coloured =
            |&code: &usize| dot(&chroma(&colours[code]), &colours[code]) >= LEAST_SATURATION.powi(2);
        let is_decided = left < (1.0 - REPEATED) * linalg::centred(&all, &ones).squared_norm_l2();
        let levels = || grid.rows.iter().flatten().copied();
        let is_sound = is_decided && codes.iter().all(is_coloured) && levels().all(|level| level >= 0.0);
        Ok(is_sound.then(|| Self { colours, order, brightest: levels().fold(0.0, f32::max).into() }))
    }

    /// The row, with one value's colour in place of another's.
    pub fn apply(&self, sample: &Sample, row: usize, values: [usize; 2]) -> Result<Original, Error> {
        let [from, to] = values.map(|value| &self.colours[value]);
        let own = chroma(from);
        // A pixel is so much grey and so much of its picture's colour, and only that part is exchanged.
        let recoloured = |pixel: Vec<f64>| {
            let amount = dot(&pixel, &own) / dot(&own, &own);
            (0..pixel.len()).map(move |j| (pixel[j] + amount * (to[j] - from[j])).clamp(0.0, self.brightest))
        };
        let mut edited = sample.contents[row].clone();
        match &mut edited.item {
            Item::Values(values) => {
                for places in self.order.chunks(from.len()) {
                    for (&place, level) in
                        places.iter().zip(recoloured(places.iter().map(|&own| values[own]).collect()))
                    {
                        values[place] = if sample.originals.are_whole() { level.round() } else { level };
                    }
                }
            }
            Item::Picture(picture) => {
                *picture = picture.edited(|_, bytes| {
                    for pixel in bytes.chunks_mut(3) {
                        let levels = recoloured(pixel.iter().map(|&own| own.into()).collect());
                        pixel.iter_mut().zip(levels).for_each(|(byte, level)| *byte = level.round() as u8);
                    }
                    Ok(())
                })?;
            }
            Item::Nothing | Item::Text(_) => {}
        }
        Ok(edited)
    }
}
