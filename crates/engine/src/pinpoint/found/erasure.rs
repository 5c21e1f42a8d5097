//! The erasure of the shortcuts, in the units of the user's own embeddings.

use burn::prelude::*;
use causalrep_data::{Form, Unit};
use causalrep_metrics::linalg::{self, Matrix};
use causalrep_metrics::regression::span;
use causalrep_runs::metrics::Treatment;

use crate::error::Error;
use crate::linear::Erasure;
use crate::pinpoint::confounder::Confounder;
use crate::pinpoint::factor::joint_columns;
use crate::rows::TrainingSet;

/// `x − (x − centre) · read · write`, after which the rows of a class no longer differ along a shortcut on average.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct LinearErasure {
    /// The mean training row.
    pub centre: Vec<f32>,
    /// `[columns, directions]`, row by row.
    pub read: Vec<f32>,
    /// `[directions, columns]`
    pub write: Vec<f32>,
}

impl LinearErasure {
    /// Of `embeddings`, `[rows, columns]`. Gradients pass through it.
    pub fn apply(&self, embeddings: Tensor<2>) -> Result<Tensor<2>, Error> {
        let ([_, given], columns, device) = (embeddings.dims(), self.centre.len(), embeddings.device());
        if given != columns {
            return Err(Error::Unsuitable(format!(
                "the rows have {given} columns, but the shortcuts were found among {columns}"
            )));
        }
        let count = self.directions();
        if count == 0 {
            return Ok(embeddings);
        }
        let upload = |values: &[f32], shape: [usize; 2]| {
            Tensor::<2>::from_data(TensorData::new(values.to_vec(), shape), &device)
        };
        let scores = (embeddings.clone() - upload(&self.centre, [1, columns]))
            .matmul(upload(&self.read, [columns, count]));
        Ok(embeddings - scores.matmul(upload(&self.write, [count, columns])))
    }

    /// How many directions it takes out.
    pub fn directions(&self) -> usize {
        self.read.len() / self.centre.len().max(1)
    }

    pub(super) fn fit(set: &TrainingSet, confounder: &Confounder) -> Result<Option<Self>, Error> {
        let is_dense = matches!(set.form(), Form::Array | Form::Table) && !set.preprocessor.is_sparse();
        if !is_dense && set.form() != Form::Embedding {
            return Ok(None);
        }
        let number =
            |unit| if let Unit::Number { input, mean, sd } = unit { Some((input, mean, sd)) } else { None };
        let Some(units) = set.preprocessor.units().into_iter().map(number).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        // A mark is all in its own columns, and what else goes with it is chance.
        let (removed, mut spread) = (confounder.removed(), confounder.shortcuts());
        spread.retain(|factor| factor.treatment() != Treatment::Removed);
        let mut all = Matrix::zeros(set.inputs.width(), 0);
        if !spread.is_empty() {
            all =
                Erasure::new(set, |rows| joint_columns(&spread, rows)).directions(set, &removed, |_| true)?;
        }
        let marks = Vec::from_iter((0..units.len()).filter(|&column| removed.contains(&units[column].0)));
        // The columns of an embedding share one unit. Some hardly vary, and dividing by that would blow up any change to them.
        let is_embedding = set.is_embedding();
        let scale = |column: usize| if is_embedding { 1.0 } else { units[column].2 };
        let gain = |column: usize| if scale(column) > 0.0 { scale(column).recip() } else { 0.0 };
        let mut directions = linalg::hstack(
            &Matrix::from_fn(units.len(), all.ncols(), |column, j| {
                all[(units[column].0, j)] * units[column].2 * gain(column)
            }),
            &Matrix::from_fn(units.len(), marks.len(), |column, mark| f64::from(column == marks[mark])),
        );
        if directions.ncols() > 0 {
            directions = span(&directions)?;
        }
        let (columns, count) = (units.len(), directions.ncols());
        let read = |place: usize| directions[(place / count, place % count)] * gain(place / count);
        let write = |place: usize| directions[(place % columns, place / columns)] * scale(place % columns);
        Ok(Some(Self {
            centre: units.iter().map(|unit| unit.1 as f32).collect(),
            read: (0..columns * count).map(|place| read(place) as f32).collect(),
            write: (0..columns * count).map(|place| write(place) as f32).collect(),
        }))
    }
}
