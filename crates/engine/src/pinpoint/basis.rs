//! The principal directions of the inputs, which several sources start from.

use causalrep_data::{Form, ImageShape};
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_models::Principal;

use super::SAMPLE;
use crate::error::Error;
use crate::rows::Block;
use crate::rows::TrainingSet;

/// A marked pixel among digits needs this many.
pub(super) const SEARCH_WIDTH: usize = 50;
/// For the linear models that predict a label or a confounder.
pub(super) const MODEL_WIDTH: usize = 200;
/// Fewer rows for each direction would let a fit on them memorise.
const ROWS_PER_DIRECTION: usize = 10;
/// Directions with less of the first one's variance are rounding error.
const RANK_FLOOR: f64 = 1e-8;
/// That of a category with 4% of the rows: rarer ones are not blown up further.
const LEAST_SPREAD: f64 = 0.2;

pub(super) struct Basis {
    /// Its directions apply to the inputs as they are.
    pub principal: Principal,
    /// What each input was multiplied by to find them.
    pub scale: Vec<f64>,
    /// From centred inputs to uncorrelated scores of variance 1. It may have no columns.
    pub whitening: Matrix,
    offsets: Vec<f64>,
}

impl Basis {
    /// Finds `count` directions. With `mirrors`, left and right do not matter in an image.
    pub fn fit(set: &TrainingSet, count: usize, mirrors: bool) -> Result<Self, Error> {
        let sample = set.rows.sample(SAMPLE);
        let view = View::of(set, set.block(sample), mirrors);
        let mut principal = Principal::fit(&view, count, &mut set.random("principal directions"))?;
        principal.directions = view.apply(&principal.directions);
        let Principal { eigenvalues, directions, mean, .. } = &principal;
        let width = rank(eigenvalues).min(sample.len() / ROWS_PER_DIRECTION);
        let whitening = Matrix::from_fn(mean.len(), width, |i, j| directions[(i, j)] / eigenvalues[j].sqrt());
        let offsets = whitening.transposed_times(&linalg::column(mean)).col_as_slice(0).to_vec();
        Ok(Self { principal, whitening, offsets, scale: view.scale })
    }

    /// How many of its directions the rows vary along.
    pub fn rank(&self) -> usize {
        rank(&self.principal.eigenvalues)
    }

    /// The whitened scores of `rows`.
    pub fn scores(&self, set: &TrainingSet, rows: &[usize]) -> Matrix {
        linalg::minus(&set.block(rows).times(&self.whitening), &self.offsets)
    }

    /// The places of `rows` along the first `count` directions, in the inputs' units.
    pub fn project(&self, set: &TrainingSet, rows: &[usize], count: usize) -> Matrix {
        let directions = self.principal.directions.subcols(0, count).to_owned();
        let centre = directions.transposed_times(&linalg::column(&self.principal.mean));
        linalg::minus(&set.block(rows).times(&directions), centre.col_as_slice(0))
    }
}

fn rank(eigenvalues: &[f64]) -> usize {
    eigenvalues.iter().take_while(|&&value| value > RANK_FLOOR * eigenvalues[0].max(RANK_FLOOR)).count()
}

/// The rows as the factor model sees them.
struct View<'a> {
    block: Block<'a>,
    /// A table's categories are brought to the spread of its numbers, or each number would be a factor. Words
    /// beside an embedding are left out.
    scale: Vec<f64>,
    /// Images are averaged with their mirror images if left and right do not matter, which leaves
    /// twice the directions for what does.
    mirrored: Option<ImageShape>,
}

impl<'a> View<'a> {
    fn of(set: &TrainingSet, block: Block<'a>, mirrors: bool) -> Self {
        let mut scale = vec![1.0; set.inputs.width()];
        let mut mirrored = None;
        match set.form() {
            Form::Table => {
                scale = block
                    .variances()
                    .iter()
                    .map(|variance| variance.sqrt().max(LEAST_SPREAD).recip())
                    .collect()
            }
            Form::Images(shape) if mirrors => mirrored = Some(shape),
            _ => scale[set.width_before_words()..].fill(0.0),
        }
        Self { block, scale, mirrored }
    }

    /// The view's own symmetric map, on each column of `x`.
    fn apply(&self, x: &Matrix) -> Matrix {
        Matrix::from_fn(x.nrows(), x.ncols(), |i, j| match self.mirrored {
            Some(ImageShape { width, channels, .. }) => {
                let across = i / channels % width;
                f64::midpoint(x[(i, j)], x[(i - across * channels + (width - 1 - across) * channels, j)])
            }
            None => x[(i, j)] * self.scale[i],
        })
    }
}

impl Operator for View<'_> {
    fn size(&self) -> [usize; 2] {
        self.block.size()
    }

    fn times(&self, right: &Matrix) -> Matrix {
        self.block.times(&self.apply(right))
    }

    fn transposed_times(&self, right: &Matrix) -> Matrix {
        self.apply(&self.block.transposed_times(right))
    }

    /// The means are the inputs' own, and what mirroring averages away counts as noise.
    fn moments(&self) -> [Vec<f64>; 2] {
        let [means, variances] = self.block.moments();
        [means, variances.iter().zip(&self.scale).map(|(variance, scale)| variance * scale * scale).collect()]
    }
}
