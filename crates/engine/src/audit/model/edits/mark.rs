//! Pastes or covers a mark: pixels that are the same in every picture of one value, and are not so in the others.

use causalrep_data::pictures::Fit;
use causalrep_data::{ImageShape, Item, Original};

use super::{Pair, REPEATED};
use crate::audit::model::sample::{Sample, pixel_under};
use crate::error::Error;

/// More of a picture than this is its background.
const MOST_SHARE: f64 = 0.25;

pub(in crate::audit::model) struct Mark {
    shape: ImageShape,
    /// The pixel that each value of an array is of.
    pixels: Vec<usize>,
    is_marked: Vec<bool>,
    /// Whether each value's pictures have one.
    is_on: Vec<bool>,
    /// Whether no other pixel tells the values apart.
    pub is_whole: bool,
}

impl Mark {
    /// `codes` are the sample's.
    pub fn of(sample: &Sample, codes: &[usize]) -> Result<Option<Self>, Error> {
        let Some(grid) = sample.grid()? else { return Ok(None) };
        let Some((shape, pixels)) = grid.pixels.clone() else { return Ok(None) };
        let (moments, count) = (grid.moments(codes, &sample.balanced(codes)), shape.height * shape.width);
        let by_pixel = |of_value: &dyn Fn(usize) -> f64| {
            let mut sums = vec![0.0; count];
            pixels.iter().enumerate().for_each(|(value, &pixel)| sums[pixel] += of_value(value));
            sums
        };
        let (mut is_marked, mut is_on) = (vec![false; count], vec![false; moments.len()]);
        let mut is_tied = vec![false; count];
        for (code, [means, variances]) in
            moments.iter().enumerate().filter_map(|(code, own)| Some((code, own.as_ref()?)))
        {
            let others = Vec::from_iter(
                moments.iter().enumerate().filter(|(other, _)| *other != code).flat_map(|(_, own)| own),
            );
            let mean = |of: &dyn Fn(&[Vec<f64>; 2]) -> f64| {
                others.iter().map(|own| of(own)).sum::<f64>() / others.len() as f64
            };
            let apart = by_pixel(&|value| mean(&|[theirs, _]| (theirs[value] - means[value]).powi(2)));
            let [own, theirs] =
                [by_pixel(&|value| variances[value]), by_pixel(&|value| mean(&|[_, own]| own[value]))];
            // It is the same in its own pictures, and the others nearly always differ from it.
            let is_own =
                |&pixel: &usize| own[pixel] < (1.0 - REPEATED) * apart[pixel] && theirs[pixel] < apart[pixel];
            let marked = Vec::from_iter((0..count).filter(is_own));
            (0..count).for_each(|pixel| is_tied[pixel] |= apart[pixel] > own[pixel] + theirs[pixel]);
            let rows = codes.iter().filter(|&&own| own == code).count();
            if rows >= 5 && !marked.is_empty() {
                marked.iter().for_each(|&pixel| is_marked[pixel] = true);
                // Against a plain ground both values are constant, and the marked one stands out from the rest of its picture.
                let ground = means.iter().sum::<f64>() / means.len() as f64;
                let contrast = |of: &[f64]| {
                    let squares = by_pixel(&|value| (of[value] - ground).powi(2));
                    marked.iter().map(|&pixel| squares[pixel]).sum::<f64>()
                };
                is_on[code] = others.iter().any(|[theirs, _]| contrast(means) >= contrast(theirs));
            }
        }
        let share = is_marked.iter().filter(|&&is| is).count() as f64 / count as f64;
        // A mark's edge is blurred at the grid's size.
        if matches!(sample.contents[0].item, Item::Picture(_)) && shape.height.max(shape.width) >= 64 {
            is_marked = grown(&is_marked, shape);
        }
        let is_whole =
            grown(&is_marked, shape).iter().zip(is_tied).all(|(&is_near, is_tied)| is_near || !is_tied);
        Ok((share > 0.0 && share <= MOST_SHARE).then_some(Self { shape, pixels, is_marked, is_on, is_whole }))
    }

    pub fn is_on(&self, value: usize) -> bool {
        self.is_on.get(value) == Some(&true)
    }

    /// The row, with its donor's pixels in the mark's place.
    pub fn apply(&self, sample: &Sample, Pair { row, donor }: Pair) -> Result<Original, Error> {
        let mut edited = sample.contents[row].clone();
        match (&mut edited.item, &sample.contents[donor].item) {
            (Item::Values(values), Item::Values(given)) => {
                let marked = (0..values.len()).filter(|&value| self.is_marked[self.pixels[value]]);
                marked.for_each(|value| values[value] = given[value]);
            }
            (Item::Picture(picture), Item::Picture(donor)) => {
                *picture = picture.edited(|size, values| {
                    let given = donor.decode(size, Fit::Whole)?;
                    let marked = (0..values.len())
                        .filter(|value| self.is_marked[pixel_under(self.shape, size, value / 3)]);
                    marked.for_each(|value| values[value] = given[value]);
                    Ok(())
                })?;
            }
            _ => {}
        }
        Ok(edited)
    }
}

/// By one pixel on every side.
fn grown(is_marked: &[bool], ImageShape { height, width, .. }: ImageShape) -> Vec<bool> {
    let near = |at: usize, size: usize| at.saturating_sub(1)..(at + 2).min(size);
    let touches = |pixel: usize| {
        near(pixel / width, height).any(|y| near(pixel % width, width).any(|x| is_marked[y * width + x]))
    };
    (0..is_marked.len()).map(touches).collect()
}
