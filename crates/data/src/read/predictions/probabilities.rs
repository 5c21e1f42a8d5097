//! What a file's probabilities mean, and whether they agree with its predictions.

use std::path::Path;

use causalrep_metrics::linalg;

use super::classes::Classes;
use super::columns::Columns;
use super::{Predicted, Read};
use crate::error::DataError;
use crate::read::cells::Cells;
use crate::rows::Labels;
use crate::wording::{listed, quoted};

/// What two decimals may be off by.
pub(super) const ROUNDING: f64 = 0.005;
/// A probability may pass 0 or 1 by the error of a sum in `f32`.
const OVERSHOOT: f64 = 1e-4;
/// Predictions and probabilities agree less than wholly if, say, each group has a threshold of its own.
const LEAST_AGREEMENT: f64 = 0.9;

pub(super) struct Settled {
    pub predicted: Vec<usize>,
    /// Row by row, of the known classes.
    pub probabilities: Option<Vec<f64>>,
    pub note: Option<String>,
}

pub(super) enum Refusal {
    Placed(DataError),
    OfFile(String),
}

impl From<DataError> for Refusal {
    fn from(error: DataError) -> Self {
        Self::Placed(error)
    }
}

impl Refusal {
    pub fn about(self, path: &Path) -> DataError {
        match self {
            Self::Placed(error) => error,
            Self::OfFile(problem) => DataError::file(path, problem),
        }
    }
}

pub(super) fn share(cells: &Cells, row: usize) -> Option<f64> {
    cells
        .number(row)
        .filter(|value| (-OVERSHOOT..=1.0 + OVERSHOOT).contains(value))
        .map(|value| value.clamp(0.0, 1.0))
}

/// `stated` are the classes that the file predicts, if it does.
pub(super) fn settle(
    read: &Read,
    columns: &Columns,
    stated: Option<Vec<usize>>,
    threshold: Option<f64>,
    (of, classes): (Predicted, &mut Classes),
) -> Result<Settled, Refusal> {
    let shares = |place: usize| read.each(place, share, "a probability from 0 to 1");
    let count = classes.known.len();
    let (of_classes, owners, mut note) = match (columns.lone, &stated) {
        (Some((place, None)), Some(stated)) => (likeliest_reading(&shares(place)?, stated), vec![0, 1], None),
        (Some((place, named)), _) => {
            let (shares, owner) = (shares(place)?, named.unwrap_or(classes.sorted()[1]));
            let is_guess = named.is_none() && classes.answers().is_none();
            let note =
                is_guess.then(|| guessed_owner(&read.columns[place].name, &shares, owner, of, classes));
            (pair(&shares, |_| owner), vec![0, 1], note.transpose()?)
        }
        (None, _) => {
            let all = columns.of_classes.iter().map(|(_, place)| shares(*place)).collect::<Result<_, _>>()?;
            (all, columns.of_classes.iter().map(|(name, _)| classes.place_or_add(name)).collect(), None)
        }
    };
    let rows = 0..read.rows.len();
    let likeliest = |row: usize| {
        let best =
            (0..of_classes.len()).rev().max_by(|&a, &b| of_classes[a][row].total_cmp(&of_classes[b][row]));
        best.map_or(0, |best| owners[best])
    };
    let predicted = match (stated, threshold) {
        (Some(stated), _) if of_classes.is_empty() || of.truth.is_none() => stated,
        (Some(stated), _) => {
            let same =
                rows.clone().filter(|&row| stated[row] == likeliest(row)).count() as f64 / rows.len() as f64;
            if same.max(ranking(&of_classes, &owners, &stated)) < LEAST_AGREEMENT {
                return Err(Refusal::OfFile(format!(
                    "its probabilities contradict its predictions, whatever the threshold; check that they are those of {} \
                     in that order, or leave them out with `--probability-column none`",
                    listed(classes.known)
                )));
            }
            stated
        }
        (None, Some(threshold)) if of_classes.len() == 2 && count == 2 => {
            let owner = columns.lone.and_then(|(_, owner)| owner).unwrap_or(classes.sorted()[1]);
            let class = quoted(&classes.known[owner]);
            note = Some(format!(
                "A row is predicted as {class} if its probability of that is at least {threshold}."
            ));
            rows.clone()
                .map(|row| if of_classes[owner][row] >= threshold { owner } else { 1 - owner })
                .collect()
        }
        (None, Some(_)) => {
            return Err(Refusal::OfFile(
                "--threshold needs the probabilities of two classes; leave it out".into(),
            ));
        }
        (None, None) => rows.clone().map(likeliest).collect(),
    };
    let of_row = |row: usize| of_classes[..count].iter().map(move |shares| shares[row]);
    let probabilities = (!of_classes.is_empty()).then(|| rows.flat_map(of_row).collect());
    Ok(Settled { predicted, probabilities, note })
}

/// The probabilities of two classes, from that of each row's `owner`.
fn pair(shares: &[f64], owner: impl Fn(usize) -> usize) -> Vec<Vec<f64>> {
    let of_class = |class: usize| {
        shares
            .iter()
            .enumerate()
            .map(|(row, &share)| if owner(row) == class { share } else { 1.0 - share })
            .collect()
    };
    vec![of_class(0), of_class(1)]
}

/// A lone probability is of one class, or of whichever was predicted. The predictions tell which: a threshold gives them.
fn likeliest_reading(shares: &[f64], predicted: &[usize]) -> Vec<Vec<f64>> {
    let readings = [pair(shares, |_| 0), pair(shares, |_| 1), pair(shares, |row| predicted[row])];
    let fit = |reading: &Vec<Vec<f64>>| {
        let of_predicted = |(row, &class): (usize, &usize)| reading.get(class).map_or(0.0, |own| own[row]);
        (ranking(reading, &[0, 1], predicted), predicted.iter().enumerate().map(of_predicted).sum::<f64>())
    };
    let scored = readings.map(|reading| (fit(&reading), reading));
    let best = scored.into_iter().max_by(|(a, _), (b, _)| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    best.map(|(_, reading)| reading).unwrap_or_default()
}

/// The note on taking an unnamed probability for that of `owner`, unless the labels suggest the other class.
fn guessed_owner(
    name: &str,
    shares: &[f64],
    owner: usize,
    of: Predicted,
    classes: &Classes,
) -> Result<String, Refusal> {
    let [own, other] = [owner, 1 - owner].map(|class| &classes.known[class]);
    match of.truth {
        Some(Labels::Classes(truth)) if auroc(shares, truth, owner).is_some_and(|auroc| auroc < 0.5) => {
            Err(Refusal::OfFile(format!(
                "it is unclear which class `{name}` is the probability of: as that of {}, it does worse than chance; \
                 name the column `probability_{other}` or `probability_{own}`",
                quoted(own)
            )))
        }
        _ => Ok(format!("`{name}` is read as the probability of {}.", quoted(own))),
    }
}

/// How well each class's probability tells the rows that are `predicted` as that class from the rest, on average.
fn ranking(of_classes: &[Vec<f64>], owners: &[usize], predicted: &[usize]) -> f64 {
    let all = Vec::from_iter(
        of_classes.iter().zip(owners).filter_map(|(own, &class)| auroc(own, predicted, class)),
    );
    if all.is_empty() { 1.0 } else { all.iter().sum::<f64>() / all.len() as f64 }
}

/// `None` if all rows have this `class`, or none has.
fn auroc(scores: &[f64], classes: &[usize], class: usize) -> Option<f64> {
    let ranks = linalg::ranks(scores);
    let own = Vec::from_iter(
        (0..scores.len()).filter(|&row| classes[row] == class).map(|row| ranks[(row, 0)] / 2.0),
    );
    let [with, without] = [own.len(), scores.len() - own.len()].map(|count| count as f64);
    (with * without > 0.0).then(|| (own.iter().sum::<f64>() - with * with / 2.0) / (with * without))
}
