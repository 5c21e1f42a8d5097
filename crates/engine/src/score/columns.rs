//! Which columns are scored, and what is odd about them.

use causalrep_data::Factors;
use causalrep_metrics::disentanglement::{Moments, moments};
use causalrep_metrics::{Matrix, linalg};
use causalrep_runs::Advice;
use causalrep_runs::score::{Column, DropReason, DroppedColumn};

use super::listed;

/// A Laplace distribution has 6, and an exponential one 9.
const OUTLIER_KURTOSIS: f64 = 10.0;
/// With fewer rows, whole numbers can all differ by chance.
const LEAST_ID_ROWS: usize = 20;
/// With fewer rows, the scores say little.
const FEW_ROWS: usize = 100;

pub(super) struct Choice {
    pub kept: Vec<usize>,
    pub dropped: Vec<DroppedColumn>,
    widest: Option<(usize, Moments)>,
}

impl Choice {
    /// Drops the columns that are constant, `forced` out, or under `min_spread` of the widest other one.
    pub fn new(codes: &Matrix, names: &[String], forced: &[bool], min_spread: f64) -> Self {
        let is_forced = |j: usize| forced.get(j) == Some(&true);
        let columns: Vec<_> = (0..codes.ncols()).map(|j| (j, moments(codes.col_as_slice(j)))).collect();
        let widest =
            columns.iter().copied().filter(|&(j, _)| !is_forced(j)).max_by(|a, b| a.1.sd.total_cmp(&b.1.sd));
        let least = widest.map_or(0.0, |(_, widest)| min_spread * widest.sd);
        let mut choice = Self { kept: Vec::new(), dropped: Vec::new(), widest };
        for (j, Moments { sd, .. }) in columns {
            let reason = if sd == 0.0 { DropReason::Constant } else { DropReason::Collapsed };
            if sd == 0.0 || sd < least || is_forced(j) {
                choice.dropped.push(DroppedColumn { name: names[j].clone(), reason });
            } else {
                choice.kept.push(j);
            }
        }
        choice
    }

    pub fn has_collapsed(&self) -> bool {
        self.dropped.iter().any(|column| column.reason == DropReason::Collapsed)
    }

    /// What the owner of a file may want to change.
    pub fn advice(&self, codes: &Matrix, names: &[String], min_spread: f64, advice: Advice) -> Vec<String> {
        let ignoring = |name: &String| advice.spelt(format!(" with `--ignore {name:?}`"), String::new());
        let ids = self.kept.iter().filter(|&&j| is_id(codes.col_as_slice(j))).map(|&j| {
            let name = &names[j];
            format!(
                "{name:?} holds a different whole number in every row; if it is an id, leave it out{}.",
                ignoring(name)
            )
        });
        let narrow = self.dropped.iter().filter(|column| column.reason == DropReason::Collapsed).count();
        let collapse = self.widest.filter(|_| narrow > 0).map(|(j, Moments { kurtosis, .. })| {
            let name = &names[j];
            let have = if narrow == 1 { "column has" } else { "columns have" };
            let fix = if kurtosis > OUTLIER_KURTOSIS {
                format!("Outliers widen it (kurtosis {kurtosis:.0}): remove their rows, or leave it out")
            } else {
                "If that is no part of the code, leave it out".into()
            };
            format!(
                "{narrow} {have} under {}% of the spread of {name:?}, as a collapsed dimension has. {fix}{}. \
                 If the columns only differ in their units, use {}.",
                (100.0 * min_spread) as f32,
                ignoring(name),
                spread_setting(advice, 0.0)
            )
        });
        collapse.into_iter().chain(ids.take(3)).collect()
    }
}

pub(super) fn spread_setting(advice: Advice, share: f64) -> String {
    advice.spelt(format!("`--min-spread {share}`"), format!("`min_spread={share}`"))
}

/// As [`Choice::advice`], for a file of factors.
pub(super) fn factor_advice(factors: &Factors, advice: Advice) -> Option<String> {
    let values = linalg::from_rows(&factors.values, factors.names.len());
    let name = &factors.names[(0..values.ncols()).find(|&k| is_id(values.col_as_slice(k)))?];
    Some(format!(
        "The factor {name:?} holds a different whole number in every row; if it is an id, {}.",
        advice.spelt("name the others with `--factor-columns`", "leave it out")
    ))
}

fn is_id(values: &[f64]) -> bool {
    values.len() >= LEAST_ID_ROWS && values.iter().all(|&value| value == f64::from(value as i32)) && {
        let mut sorted = values.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        sorted.is_sorted_by(|a, b| a < b)
    }
}

/// The columns of `codes`, which are those at `kept` of the whole code.
pub(super) fn described(
    codes: &Matrix,
    kept: &[usize],
    names: &[String],
    notes: &mut Vec<String>,
) -> Vec<Column> {
    let describe = |(j, &index): (usize, &usize)| {
        let Moments { sd, kurtosis } = moments(codes.col_as_slice(j));
        Column { name: names[index].clone(), index, sd, kurtosis }
    };
    let columns: Vec<Column> = kept.iter().enumerate().map(describe).collect();
    let heavy = || columns.iter().filter(|column| column.kurtosis > OUTLIER_KURTOSIS);
    if let Some(largest) = heavy().map(|column| column.kurtosis).reduce(f64::max) {
        notes.push(format!(
            "There are outliers in {} (kurtosis up to {largest:.0}; a Gaussian has 3). They stretch the range that \
             distances are divided by, which flatters the trimmed estimator and IRS.",
            listed(heavy().map(|column| &column.name))
        ));
    }
    if codes.nrows() < FEW_ROWS {
        notes.push(format!("With only {} rows, every score is rough.", codes.nrows()));
    }
    columns
}
