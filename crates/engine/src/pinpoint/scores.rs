//! The places of the training rows along their principal directions.

use causalrep_data::Form;
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_models::centred_within;

use super::basis::Basis;
use super::projection::Projection;
use crate::error::Error;
use crate::linear::{Folds, MOST_HELD};
use crate::rows::{CHUNK, TrainingSet, pick};

/// The principal directions that are kept.
pub(super) const WIDTH: usize = 64;
pub(super) const ROWS: usize = 8192;

pub(super) struct Scores {
    /// The rows on which things are fitted.
    pub sample: Vec<usize>,
    pub projected: Projected,
    /// The mean of the projected rows.
    pub centre: Vec<f64>,
    /// From a centred row to the directions in which rows vary most,
    pub overall: Matrix,
    /// and to those in which the rows of a class do.
    pub within: Matrix,
}

/// The training rows under a projection. Very many are projected anew each time, since their scores could take more
/// memory than they do.
pub(super) struct Projected {
    pub projection: Projection,
    held: Option<Matrix>,
}

impl Scores {
    /// `None` if the rows do not vary.
    pub fn of<'a>(
        set: &TrainingSet,
        basis: impl Fn() -> Result<&'a Basis, Error>,
    ) -> Result<Option<Self>, Error> {
        let mut sample = Folds::order(set);
        sample.truncate(ROWS);
        let (projected, centre, overall) = if set.form() == Form::Text {
            let projected = Projected::new(set, Projection::of_words(set, &sample, WIDTH)?);
            let (centre, covariance) = projected.moments(set);
            (projected, centre, linalg::eigen(&covariance)?.1)
        } else {
            let basis = basis()?;
            let axes = basis.principal.directions.subcols(0, basis.rank().min(WIDTH)).to_owned();
            let centre = axes.transposed_times(&linalg::column(&basis.principal.mean));
            let overall = Matrix::identity(axes.ncols(), axes.ncols());
            (
                Projected::new(set, Projection { axes, rarities: None }),
                centre.col_as_slice(0).to_vec(),
                overall,
            )
        };
        if centre.is_empty() {
            return Ok(None);
        }
        let scores = linalg::minus(&projected.of(set, &sample), &centre).times(&overall);
        let left = centred_within(&scores, &pick(&set.outcomes.classes, &sample));
        let (_, axes) =
            linalg::eigen(&linalg::cross_moment(&left, &left, &pick(&set.balanced_weights(), &sample)))?;
        Ok(Some(Self { within: overall.times(&axes), overall, sample, projected, centre }))
    }

    /// `rows`, projected and centred.
    pub fn centred(&self, set: &TrainingSet, rows: &[usize]) -> Matrix {
        linalg::minus(&self.projected.of(set, rows), &self.centre)
    }
}

impl Projected {
    fn new(set: &TrainingSet, projection: Projection) -> Self {
        let is_held = set.inputs.rows() * projection.axes.ncols() <= MOST_HELD;
        Self { held: is_held.then(|| projection.apply(set.inputs, &set.all_rows())), projection }
    }

    pub fn of(&self, set: &TrainingSet, rows: &[usize]) -> Matrix {
        match &self.held {
            Some(held) => linalg::select(held, rows),
            None => self.projection.apply(set.inputs, rows),
        }
    }

    /// Their mean and their covariance.
    fn moments(&self, set: &TrainingSet) -> (Vec<f64>, Matrix) {
        let (width, count) = (self.projection.axes.ncols(), set.inputs.rows() as f64);
        let (mut mean, mut squares) = (Matrix::zeros(width, 1), Matrix::zeros(width, width));
        for rows in set.all_rows().chunks(CHUNK) {
            let projected = self.of(set, rows);
            mean += projected.transposed_times(&Matrix::ones(rows.len(), 1)) / count;
            squares += projected.transposed_times(&projected) / count;
        }
        (mean.col_as_slice(0).to_vec(), squares - &mean * mean.transpose())
    }
}
