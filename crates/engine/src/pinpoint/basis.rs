//! The principal directions of the inputs, which several sources of C start from.

use causalrep_data::{Form, ImageShape};
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_models::Principal;
use causalrep_runs::config::PinpointerKind;

use super::SAMPLE;
use crate::Error;
use crate::block::Block;
use crate::job::Job;

/// A marked pixel among digits needs this many.
pub(super) const SEARCH_WIDTH: usize = 50;
/// For the linear models that predict a label or a confounder.
const MODEL_WIDTH: usize = 200;
/// Fewer rows for each direction would let a fit on them memorise.
const ROWS_PER_DIRECTION: usize = 10;
/// Directions with less of the first one's variance are rounding error.
const RANK_FLOOR: f64 = 1e-8;

pub(crate) struct Basis {
    pub principal: Principal,
    /// From centred inputs to uncorrelated scores of variance 1. It may have no columns.
    pub whitening: Matrix,
    offsets: Vec<f64>,
}

impl Basis {
    pub fn fit(job: &Job) -> Result<Self, Error> {
        let (pinpointer, sample) = (&job.config.pinpointer, job.rows.sample(SAMPLE));
        let models = pinpointer.uses(PinpointerKind::Errors) || pinpointer.uses(PinpointerKind::Observed);
        let wanted = pinpointer.directions.0.map_or(0, |count| count + 1);
        let count = wanted.max(if models { MODEL_WIDTH } else { SEARCH_WIDTH });
        let (block, mut random) = (job.block(sample), job.random("principal directions"));
        let principal = match job.preprocessor.form() {
            Form::Images(shape) if job.config.training.flip => {
                Principal::fit(&Symmetric { block, shape }, count, &mut random)?
            }
            _ => Principal::fit(&block, count, &mut random)?,
        };
        let Principal { eigenvalues, directions, mean, .. } = &principal;
        let rank = eigenvalues
            .iter()
            .take_while(|&&value| value > RANK_FLOOR * eigenvalues[0].max(RANK_FLOOR))
            .count();
        let width = rank.min(sample.len() / ROWS_PER_DIRECTION);
        let whitening = Matrix::from_fn(mean.len(), width, |i, j| directions[(i, j)] / eigenvalues[j].sqrt());
        let offsets = whitening.transposed_times(&linalg::column(mean)).col_as_slice(0).to_vec();
        Ok(Self { principal, whitening, offsets })
    }

    /// The whitened scores of `rows`.
    pub fn scores(&self, job: &Job, rows: &[usize]) -> Matrix {
        linalg::minus(&job.block(rows).times(&self.whitening), &self.offsets)
    }

    /// The places of `rows` along the first `count` directions, in the inputs' units.
    pub fn project(&self, job: &Job, rows: &[usize], count: usize) -> Matrix {
        let directions = self.principal.directions.subcols(0, count).to_owned();
        let centre = directions.transposed_times(&linalg::column(&self.principal.mean));
        linalg::minus(&job.block(rows).times(&directions), centre.col_as_slice(0))
    }
}

/// Images averaged with their mirror images. Where left and right do not matter, that leaves twice
/// the directions for what does.
struct Symmetric<'a> {
    block: Block<'a>,
    shape: ImageShape,
}

impl Symmetric<'_> {
    fn averaged(&self, x: &Matrix) -> Matrix {
        let ImageShape { width, channels, .. } = self.shape;
        Matrix::from_fn(x.nrows(), x.ncols(), |i, j| {
            let across = i / channels % width;
            f64::midpoint(x[(i, j)], x[(i - across * channels + (width - 1 - across) * channels, j)])
        })
    }
}

impl Operator for Symmetric<'_> {
    fn size(&self) -> [usize; 2] {
        self.block.size()
    }

    fn times(&self, right: &Matrix) -> Matrix {
        self.block.times(&self.averaged(right))
    }

    fn transposed_times(&self, right: &Matrix) -> Matrix {
        self.averaged(&self.block.transposed_times(right))
    }

    /// Of the images as they are, so that what averaging removes counts as noise.
    fn moments(&self) -> [Vec<f64>; 2] {
        self.block.moments()
    }
}
