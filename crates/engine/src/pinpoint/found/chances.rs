//! The chance of each class, given a row's shortcuts.

use causalrep_data::Inputs;
use causalrep_metrics::balancing_weights;
use causalrep_metrics::linalg::{self, Matrix};
use causalrep_metrics::regression::Affine;
use causalrep_runs::metrics::Treatment;

use crate::error::Error;
use crate::pinpoint::balance::{counted, logistic, strata};
use crate::pinpoint::broad::Clusterings;
use crate::pinpoint::confounder::Confounder;
use crate::pinpoint::estimate::as_affine;
use crate::pinpoint::factor::joint_columns;
use crate::rows::TrainingSet;

/// The most combinations of values that have a line in a table.
const MOST_CELLS: usize = 1 << 16;

pub(super) enum Chances {
    Constant,
    /// `[cells, classes]`, with the last shortcut's value changing fastest.
    Counted(Matrix),
    /// From all the shortcuts' columns to logits.
    Modelled(Affine),
    Clusters(Box<Clusterings>),
}

impl Chances {
    /// With the share of each class, and the weight that they give each training row.
    pub fn fit(set: &TrainingSet, confounder: &Confounder) -> Result<(Self, Vec<f64>, Vec<f64>), Error> {
        if let Some(broad) = confounder.contested().filter(|_| confounder.is_against_clusters()) {
            let own = Self::Clusters(Box::new(broad.clusterings.clone()));
            return Ok((own, broad.clusterings.shares.clone(), broad.balance.weights.clone()));
        }
        let (factors, outcomes) = (confounder.with(Treatment::in_use), &set.outcomes);
        let mut shares = vec![0.0; outcomes.count];
        outcomes.classes.iter().for_each(|&class| shares[class] += (outcomes.classes.len() as f64).recip());
        if factors.is_empty() || outcomes.count == 1 || confounder.is_regressed_out {
            return Ok((Self::Constant, shares, set.equal_weights()));
        }
        let values: Option<Vec<_>> = factors.iter().map(|factor| factor.values.as_ref()).collect();
        let count = values.iter().flatten().fold(1, |count, own| own.names.len().saturating_mul(count));
        let (own, chances) = match values.filter(|_| count <= MOST_CELLS && strata(set, &factors).is_some()) {
            Some(values) => {
                let cell =
                    |row: usize| values.iter().fold(0, |cell, own| cell * own.names.len() + own.codes[row]);
                let cells = Vec::from_iter((0..set.inputs.rows()).map(cell));
                let (chances, mut table) =
                    (counted(set, &cells), Matrix::from_fn(count, outcomes.count, |_, class| shares[class]));
                cells
                    .iter()
                    .enumerate()
                    .for_each(|(row, &cell)| table.row_mut(cell).copy_from(chances.row(row)));
                (Self::Counted(table), chances)
            }
            None => {
                let map = as_affine(&logistic(set, &|rows| joint_columns(&factors, rows))?);
                let mut chances = set.for_all_rows(|rows| Ok(map.apply(&joint_columns(&factors, rows))))?;
                linalg::softmax(&mut chances);
                (Self::Modelled(map), chances)
            }
        };
        Ok((own, shares, balancing_weights(&chances, &outcomes.classes, confounder.max_weight)?))
    }

    /// `[rows, classes]`, for each model whose weights are to be averaged. `columns` are those of each shortcut.
    pub fn of(&self, inputs: &Inputs, columns: &[Matrix], shares: &[f64]) -> Vec<Matrix> {
        let rows = inputs.rows();
        match self {
            Self::Constant => vec![Matrix::from_fn(rows, shares.len(), |_, class| shares[class])],
            Self::Counted(table) => {
                let mut cells = vec![0; rows];
                for own in columns {
                    cells
                        .iter_mut()
                        .zip(linalg::argmax(own))
                        .for_each(|(cell, value)| *cell = *cell * own.ncols() + value);
                }
                vec![linalg::select(table, &cells)]
            }
            Self::Modelled(map) => {
                let mut chances = map.apply(
                    &columns.iter().fold(Matrix::zeros(rows, 0), |left, right| linalg::hstack(&left, right)),
                );
                linalg::softmax(&mut chances);
                vec![chances]
            }
            Self::Clusters(own) => {
                let mut first = 0;
                let of_clustering = |(members, size): (Vec<u16>, &usize)| {
                    let chances = Matrix::from_fn(rows, shares.len(), |row, class| {
                        own.chances[(class, first + usize::from(members[row]))]
                    });
                    first += size;
                    chances
                };
                let members = own.members(rows, |rows| own.projection.apply(inputs, rows));
                members.into_iter().zip(&own.sizes).map(of_clustering).collect()
            }
        }
    }
}
