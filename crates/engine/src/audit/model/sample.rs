//! The rows that are edited, and that lend their values to one another.

use std::sync::OnceLock;

use causalrep_data::pictures::Fit;
use causalrep_data::{ImageShape, Item, Original, Originals};
use rayon::prelude::*;

use super::Case;
use crate::error::Error;
use crate::linear::Folds;
use crate::rows::{TrainingSet, class_totals, crossed, pick};

/// These give a share to within 0.02.
const MOST_ROWS: usize = 2000;
/// Wide rows are fewer, though never under the second number.
const MOST_VALUES: [usize; 2] = [1 << 25, 256];
/// Pictures are compared with one another at no more than this side.
const SIDE: usize = 64;

pub(super) struct Sample<'a> {
    pub set: &'a TrainingSet<'a>,
    pub originals: &'a Originals<'a>,
    /// Training rows, in a random order.
    pub rows: Vec<usize>,
    /// Their places in the file.
    pub places: Vec<usize>,
    pub classes: Vec<usize>,
    pub contents: Vec<Original>,
    grid: OnceLock<Option<Grid>>,
}

/// The sample's numbers, at one size.
pub(super) struct Grid {
    pub rows: Vec<Vec<f32>>,
    /// If they are images: their shape, and the pixel that each value is of.
    pub pixels: Option<(ImageShape, Vec<usize>)>,
}

impl<'a> Sample<'a> {
    pub fn new(case: &Case<'a>, originals: &'a Originals<'a>) -> Result<Self, Error> {
        let mut rows = Folds::order(case.set);
        rows.truncate((MOST_VALUES[0] / originals.width().max(1)).clamp(MOST_VALUES[1], MOST_ROWS));
        let (places, classes) =
            (pick(&case.dataset.places(), &rows), pick(&case.set.outcomes.classes, &rows));
        Ok(Self {
            set: case.set,
            originals,
            contents: originals.read(&places)?,
            rows,
            places,
            classes,
            grid: OnceLock::new(),
        })
    }

    /// Each row's weight, under which every class counts equally among the rows of one of these `codes`. What a value then
    /// has more of is not just what its commonest class has.
    pub fn balanced(&self, codes: &[usize]) -> Vec<f64> {
        let (cells, count) = (crossed(codes, &self.classes), codes.iter().max().map_or(0, |last| last + 1));
        let sizes = class_totals(&vec![1.0; codes.len()], &cells, codes.len());
        // A cell of a few rows is mostly noise, or rows that were wrongly assigned.
        let weights = Vec::from_iter(cells.iter().map(|&cell| (sizes[cell] + 10.0).recip()));
        let totals = class_totals(&weights, codes, count);
        weights.iter().zip(codes).map(|(weight, &code)| weight / totals[code]).collect()
    }

    /// `None` unless rows are pictures or a dense array.
    pub fn grid(&self) -> Result<Option<&Grid>, Error> {
        if let Some(grid) = self.grid.get() {
            return Ok(grid.as_ref());
        }
        let pictures = self.contents.iter().filter_map(|row| match &row.item {
            Item::Picture(picture) => Some(picture.clone()),
            _ => None,
        });
        let grid = match (Vec::from_iter(pictures), self.contents.first().map(|row| &row.item)) {
            (pictures, Some(Item::Picture(_))) => {
                let ImageShape { height, width, .. } = causalrep_data::pictures::natural_shape(&pictures)?;
                let shape = ImageShape { height: height.min(SIDE), width: width.min(SIDE), channels: 3 };
                let decoded = pictures.par_iter().map(|picture| {
                    picture.decode(shape, Fit::Whole).map(|bytes| bytes.into_iter().map(f32::from).collect())
                });
                let pixels = Some((shape, (0..shape.values()).map(|value| value / 3).collect()));
                Some(Grid { rows: decoded.collect::<Result<_, _>>()?, pixels })
            }
            (_, Some(Item::Values(_))) => {
                let narrowed = |row: &Original| match &row.item {
                    Item::Values(values) => values.iter().map(|&value| value as f32).collect(),
                    _ => Vec::new(),
                };
                Some(Grid {
                    rows: self.contents.iter().map(narrowed).collect(),
                    pixels: self.originals.pixels(),
                })
            }
            _ => None,
        };
        Ok(self.grid.get_or_init(|| grid).as_ref())
    }
}

impl Grid {
    /// For each of the `codes`: the mean and the variance of each value, under `weights` that add to 1 within a code.
    pub fn moments(&self, codes: &[usize], weights: &[f64]) -> Vec<Option<[Vec<f64>; 2]>> {
        let mut all = vec![None; codes.iter().max().map_or(0, |last| last + 1)];
        for ((row, &code), weight) in self.rows.iter().zip(codes).zip(weights) {
            let [means, squares] = all[code].get_or_insert_with(|| [(); 2].map(|()| vec![0.0; row.len()]));
            for ((&value, mean), square) in row.iter().zip(means).zip(squares) {
                *mean += weight * f64::from(value);
                *square += weight * f64::from(value).powi(2);
            }
        }
        for [means, squares] in all.iter_mut().flatten() {
            squares
                .iter_mut()
                .zip(means)
                .for_each(|(square, mean)| *square = (*square - *mean * *mean).max(0.0));
        }
        all
    }
}

/// The pixel of a grid of this `shape` that lies under `pixel` of a picture of that `size`.
pub(super) fn pixel_under(shape: ImageShape, size: ImageShape, pixel: usize) -> usize {
    let (y, x) = (pixel / size.width, pixel % size.width);
    y * shape.height / size.height * shape.width + x * shape.width / size.width
}
