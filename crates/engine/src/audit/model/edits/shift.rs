//! Moves a row's numbers by how far two values' rows lie apart within a class.

use causalrep_data::{Form, ImageShape, Item, Original, Stream};
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_models::centred_within;
use rand::RngExt;
use rand::seq::SliceRandom;

use super::TIED;
use crate::audit::model::hand::Change;
use crate::audit::model::sample::{Sample, pixel_under};
use crate::error::Error;

pub(in crate::audit::model) struct Shift {
    medium: Medium,
    /// `[values, numbers]`: where each value's rows lie.
    means: Matrix,
    /// Of each number, and its least and greatest.
    spreads: Vec<f64>,
    range: [f64; 2],
}

enum Medium {
    /// The columns of a table at these places, which hold measurements.
    Cells(Vec<usize>),
    /// An array, and whether it is of images.
    Values(bool),
    /// Image files, on a grid of this shape.
    Pictures(ImageShape),
    /// A run's own embeddings.
    Embedding,
}

impl Shift {
    /// `codes` are the sample's.
    pub fn of(sample: &Sample, codes: &[usize], takes_embeddings: bool) -> Result<Option<Self>, Error> {
        let count = codes.len();
        let (medium, numbers) = match sample.set.form() {
            Form::Embedding if takes_embeddings => {
                let rows = Vec::from_iter((0..count).map(|row| embedding(sample, row)));
                (Medium::Embedding, linalg::from_rows(&rows.concat(), rows[0].len()))
            }
            Form::Table => {
                let places = measurements(sample);
                let number =
                    |row: usize, j: usize| sample.contents[row].cells[places[j]].parse().unwrap_or(0.0);
                let numbers = Matrix::from_fn(count, places.len(), number);
                (Medium::Cells(places), numbers)
            }
            _ => {
                let Some(grid) = sample.grid()? else { return Ok(None) };
                let medium = match (&sample.contents[0].item, &grid.pixels) {
                    (Item::Picture(_), Some((shape, _))) => Medium::Pictures(*shape),
                    (_, pixels) => Medium::Values(pixels.is_some()),
                };
                (medium, Matrix::from_fn(count, grid.rows[0].len(), |row, j| grid.rows[row][j].into()))
            }
        };
        let values = linalg::one_hot(codes, codes.iter().max().map_or(0, |last| last + 1));
        let surprises = centred_within(&values, &sample.classes);
        // Where no row goes against the values, how they differ is how the classes do.
        if numbers.ncols() == 0 || surprises.squared_norm_l2() < 1.0 {
            return Ok(None);
        }
        let means = linalg::regress(&surprises, &numbers, &vec![1.0; count], 1e-6)?;
        let [_, variances] = numbers.moments();
        // Photographs of a sea and of a forest differ in no pixel, and their mean difference is a haze.
        if matches!(medium, Medium::Pictures(_) | Medium::Values(true)) {
            let reach = |j: usize| means.col(j).max().unwrap_or(0.0) - means.col(j).min().unwrap_or(0.0);
            if !(0..variances.len())
                .any(|j| variances[j] > 0.0 && reach(j).powi(2) / 4.0 >= TIED / 2.0 * variances[j])
            {
                return Ok(None);
            }
        }
        let range = [numbers.as_ref().min(), numbers.as_ref().max()].map(Option::unwrap_or_default);
        Ok(Some(Self { medium, means, spreads: variances.iter().map(|own| own.sqrt()).collect(), range }))
    }

    pub fn change(&self, sample: &Sample) -> Change {
        match &self.medium {
            Medium::Cells(places) => Change::Cells(
                places.iter().map(|&own| (sample.originals.columns[own].clone(), own)).collect(),
            ),
            Medium::Values(_) | Medium::Pictures(_) => Change::Item,
            Medium::Embedding => Change::Embedding,
        }
    }

    /// The row, moved from one value to another; or with `random`, as far in a direction of no meaning.
    pub fn apply(
        &self,
        sample: &Sample,
        row: usize,
        [from, to]: [usize; 2],
        random: Option<&mut Stream>,
    ) -> Result<Original, Error> {
        let mut moves =
            Vec::from_iter((0..self.spreads.len()).map(|j| self.means[(to, j)] - self.means[(from, j)]));
        if let Some(random) = random {
            let mut sizes = Vec::from_iter(
                moves.iter().zip(&self.spreads).map(|(own, spread)| own / spread.max(f64::EPSILON)),
            );
            sizes.shuffle(random);
            let signed =
                |(size, spread): (&f64, &f64)| size * spread * if random.random() { 1.0 } else { -1.0 };
            moves = sizes.iter().zip(&self.spreads).map(signed).collect();
        }
        let mut edited = sample.contents[row].clone();
        match (&self.medium, &mut edited.item) {
            (Medium::Cells(places), _) => {
                for (&place, by) in places.iter().zip(moves) {
                    edited.cells[place] = (edited.cells[place].parse().unwrap_or(0.0) + by).to_string();
                }
            }
            (Medium::Embedding, item) => {
                *item =
                    Item::Values(embedding(sample, row).iter().zip(moves).map(|(own, by)| own + by).collect())
            }
            (Medium::Values(is_image), Item::Values(values)) => {
                let is_whole = sample.originals.are_whole();
                for (value, by) in values.iter_mut().zip(moves) {
                    let moved = if is_whole { (*value + by).round() } else { *value + by };
                    *value =
                        if *is_image || is_whole { moved.clamp(self.range[0], self.range[1]) } else { moved };
                }
            }
            (Medium::Pictures(shape), Item::Picture(picture)) => {
                *picture = picture.edited(|size, values| {
                    for (place, value) in values.iter_mut().enumerate() {
                        *value = (f64::from(*value)
                            + moves[3 * pixel_under(*shape, size, place / 3) + place % 3])
                            .round() as u8;
                    }
                    Ok(())
                })?;
            }
            _ => {}
        }
        Ok(edited)
    }
}

/// As the encoder gave it.
fn embedding(sample: &Sample, row: usize) -> Vec<f64> {
    let inputs = sample.set.inputs.batch(&[sample.rows[row]]);
    inputs
        .iter()
        .zip(sample.set.preprocessor.embedding_scales())
        .map(|(&own, scale)| scale.mean + scale.sd * f64::from(own))
        .collect()
}

/// The places of the columns that are inputs and hold only numbers, not all of them whole.
fn measurements(sample: &Sample) -> Vec<usize> {
    let inputs = std::collections::HashSet::<_>::from_iter(
        sample.set.preprocessor.sources().into_iter().map(|(name, _)| name),
    );
    let is_measured = |&place: &usize| {
        let numbers = || {
            sample
                .contents
                .iter()
                .map(|row| row.cells[place].parse::<f64>().ok().filter(|own| own.is_finite()))
        };
        inputs.contains(&sample.originals.columns[place])
            && numbers().all(|own| own.is_some())
            && numbers().flatten().any(|own| own.fract() != 0.0)
    };
    (0..sample.originals.columns.len()).filter(is_measured).collect()
}
