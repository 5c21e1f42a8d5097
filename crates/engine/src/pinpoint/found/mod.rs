//! What the search found, with no training row in it: enough to assign, weigh and erase other rows.

mod chances;
mod erasure;
mod stored;

use causalrep_data::{Inputs, Labels, ObservedValues, category_key};
use causalrep_metrics::linalg::{self, Matrix};
use causalrep_metrics::regression::Affine;
use causalrep_runs::config::PinpointerKind;
use causalrep_runs::shortcuts::ShortcutRecord;

pub use erasure::LinearErasure;

use super::confounder::Confounder;
use super::estimate::decided;
use super::factor::ConfounderFactor;
use crate::error::Error;
use crate::rows::{Block, TrainingSet, class_totals};
use chances::Chances;

/// So many values of a column of numbers are kept, to give any other its score.
const KNOTS: usize = 33;

pub(crate) struct Found {
    pub factors: Vec<ShortcutRecord>,
    /// From inputs to the columns of each.
    estimators: Vec<Affine>,
    chances: Chances,
    /// Of each class among the training rows, as `chances` counts them.
    shares: Vec<f64>,
    /// What brings each class to its total weight in training.
    scales: Vec<f64>,
    max_weight: f64,
    edges: Vec<f64>,
    /// `None` unless the rows are plain numbers or embeddings.
    pub erasure: Option<LinearErasure>,
}

/// Some rows, as the shortcuts see them.
pub(crate) struct Assigned {
    /// For each shortcut: the place of each row's value, or its score.
    pub values: Vec<Vec<f64>>,
    /// `[rows, classes]`: the weight that a row would have in each class.
    pub weights: Matrix,
    /// The log of how far the shortcuts raise each class's chance.
    pub offsets: Matrix,
}

impl Found {
    pub fn of(set: &TrainingSet, labels: &Labels, confounder: &Confounder) -> Result<Self, Error> {
        let (shortcuts, outcomes) = (confounder.shortcuts(), &set.outcomes);
        let (chances, shares, raw) = Chances::fit(set, confounder)?;
        let wanted = if confounder.is_regressed_out {
            set.plain_weights()
        } else {
            confounder.weights_against_all(set)?
        };
        let own = Vec::from_iter(raw.iter().zip(set.own_weights()).map(|(raw, own)| raw * own));
        let [wanted, own] =
            [wanted, own].map(|weights| class_totals(&weights, &outcomes.classes, outcomes.count));
        let mut edges = Vec::new();
        if let Labels::Values(values) = labels {
            edges = vec![f64::MIN; outcomes.count];
            values
                .iter()
                .zip(&outcomes.classes)
                .for_each(|(&value, &bin)| edges[bin] = edges[bin].max(value));
            edges.pop();
        }
        Ok(Self {
            factors: shortcuts.iter().map(|factor| record(set, factor)).collect(),
            estimators: shortcuts.iter().map(|factor| factor.estimator(set)).collect::<Result<_, _>>()?,
            chances,
            shares,
            scales: wanted
                .iter()
                .zip(own)
                .map(|(wanted, own)| if own > 0.0 { wanted / own } else { 1.0 })
                .collect(),
            max_weight: confounder.max_weight,
            edges,
            erasure: LinearErasure::fit(set, confounder)?,
        })
    }

    /// The class of each of `labels`, or the range that it is in.
    pub fn classes_of(&self, labels: &Labels) -> Vec<usize> {
        match labels {
            Labels::Classes(classes) => classes.clone(),
            Labels::Values(values) => {
                values.iter().map(|value| self.edges.partition_point(|edge| edge < value)).collect()
            }
        }
    }

    /// For each shortcut that is a column, `cells` may have those of these rows. The rest is told from the `inputs`.
    pub fn assign(&self, inputs: &Inputs, cells: &[&[String]]) -> Assigned {
        let rows = Vec::from_iter(0..inputs.rows());
        let mut columns = Vec::new();
        for ((factor, estimator), cells) in self.factors.iter().zip(&self.estimators).zip(cells) {
            let mut own = estimator.apply(&Block::new(inputs, &rows));
            if !factor.values.is_empty() {
                own = linalg::one_hot(&linalg::argmax(&own), own.ncols());
            }
            set_known(factor, cells, &mut own);
            columns.push(own);
        }
        let (mut weights, mut offsets) =
            (Matrix::zeros(rows.len(), self.shares.len()), Matrix::zeros(rows.len(), self.shares.len()));
        let all = self.chances.of(inputs, &columns, &self.shares);
        for chances in &all {
            let ratio = |row, class: usize| {
                (chances[(row, class)] / self.shares[class].max(f64::EPSILON)).max(self.max_weight.recip())
            };
            weights += Matrix::from_fn(rows.len(), self.shares.len(), |row, class| {
                self.scales[class] / ratio(row, class)
            });
            offsets += Matrix::from_fn(rows.len(), self.shares.len(), |row, class| ratio(row, class).ln());
        }
        let values =
            self.factors.iter().zip(&columns).map(|(factor, own)| decided(own, !factor.values.is_empty()));
        Assigned {
            values: values.collect(),
            weights: weights / all.len() as f64,
            offsets: offsets / all.len() as f64,
        }
    }
}

fn record(set: &TrainingSet, factor: &ConfounderFactor) -> ShortcutRecord {
    let values = factor.value_names().unwrap_or_default();
    let is_column = factor.source == PinpointerKind::Observed;
    let column =
        set.observed.iter().find(|column| is_column && values.is_empty() && column.name == factor.name.text);
    let mut pairs = Vec::new();
    if let Some(ObservedValues::Numbers(numbers)) = column.map(|column| &column.values) {
        pairs.extend(
            numbers
                .iter()
                .enumerate()
                .filter_map(|(row, number)| Some([(*number)?, factor.scores[(row, 0)]])),
        );
        pairs.sort_by(|a, b| a[0].total_cmp(&b[0]));
    }
    let mut knots = Vec::from_iter(
        (0..KNOTS).filter_map(|knot| pairs.get(knot * pairs.len().saturating_sub(1) / (KNOTS - 1)).copied()),
    );
    knots.dedup_by(|a, b| a[0] == b[0]);
    ShortcutRecord { name: factor.name.text.clone(), values, is_column, knots }
}

/// Replaces the estimated `columns` of each row whose cell has a value that training knew.
fn set_known(factor: &ShortcutRecord, cells: &[String], columns: &mut Matrix) {
    let keys = Vec::from_iter(factor.values.iter().map(|value| category_key(value)));
    for (row, cell) in cells.iter().enumerate().take(columns.nrows()) {
        let alike = || Some(category_key(cell)).and_then(|own| keys.iter().position(|key| *key == own));
        if let Some(place) = factor.values.iter().position(|value| value == cell).or_else(alike) {
            (0..columns.ncols()).for_each(|j| columns[(row, j)] = f64::from(j == place));
        } else if let Some(score) = cell.parse().ok().and_then(|number| score_of(number, &factor.knots)) {
            (0..columns.ncols()).for_each(|j| columns[(row, j)] = score.powi(j as i32 + 1));
        }
    }
}

/// Linear between the `knots`, and level beyond them.
fn score_of(number: f64, knots: &[[f64; 2]]) -> Option<f64> {
    let above = knots.partition_point(|knot| knot[0] < number).min(knots.len().checked_sub(1)?);
    let [[low, from], [high, to]] = [knots[above.saturating_sub(1)], knots[above]];
    let share = if high > low { ((number - low) / (high - low)).clamp(0.0, 1.0) } else { 0.0 };
    number.is_finite().then_some(from + share * (to - from))
}
