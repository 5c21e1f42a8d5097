//! Scoring a code: how independent its columns' supports are and, given the true factors, how well it parts them.
//!
//! The code comes from `files` or is `held` in memory. `columns` picks those that vary, `support` and `pairs`
//! measure them alone, and `supervised` compares them with the factors. The result is a [`ScoreReport`].

mod columns;
mod files;
pub(crate) mod held;
mod pairs;
mod supervised;
mod support;

use std::path::Path;
use std::time::Duration;

use causalrep_data::{DataError, Factors, stream};
use causalrep_metrics::disentanglement::drawn_order;
use causalrep_metrics::{Matrix, NumericError, linalg};
use causalrep_report::Cloud;
use causalrep_runs::Advice;
use causalrep_runs::score::{Score, ScoredFile};

use crate::error::Error;
use columns::Choice;

/// A dimension of a code that has under this share of the largest spread is usually collapsed.
const USUAL_MIN_SPREAD: f64 = 0.01;

/// How a code is read and scored.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ScoreOptions {
    /// Decides every random draw.
    pub seed: u64,
    /// The time for the exact score. The other measures are sized to take about as long again.
    pub budget: Duration,
    /// A column is dropped if its standard deviation is under this share of the largest. If this is left unset, a
    /// column under 1% is an error, since it may be collapsed or only in other units.
    pub min_spread: Option<f64>,
    /// The entry that holds the codes, if they are in an archive.
    pub entry: Option<String>,
    /// Columns of the codes to leave out.
    pub ignore: Vec<String>,
    /// How a table of codes is read, as for [`Predictor::set`](crate::Predictor::set).
    pub set: Vec<String>,
    /// The entry that holds the factors, if they are in an archive.
    pub factors_entry: Option<String>,
    /// The factors to use; all of them if this is empty.
    pub factor_columns: Vec<String>,
    /// Factors whose numbers only name categories.
    pub categorical: Vec<String>,
    /// Whether notes name the command's options or Python's.
    #[doc(hidden)]
    pub advice: Advice,
}

impl Default for ScoreOptions {
    fn default() -> Self {
        Self {
            seed: 0,
            budget: Duration::from_secs(10),
            min_spread: None,
            entry: None,
            ignore: Vec::new(),
            set: Vec::new(),
            factors_entry: None,
            factor_columns: Vec::new(),
            categorical: Vec::new(),
            advice: Advice::default(),
        }
    }
}

/// A scored file.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ScoreReport {
    /// The scores.
    pub scores: ScoredFile,
    /// The same as one page, with the support of each pair of columns.
    pub html: String,
}

/// Scores the table or array `codes`. `factors` has the true factors of the same rows: with their key, or in their
/// order.
pub fn score(codes: &Path, factors: Option<&Path>, options: &ScoreOptions) -> Result<ScoreReport, Error> {
    let notes = causalrep_data::Notes::default();
    let table = crate::setup::table_overrides(&options.set)?;
    let joined = factors.map(|path| causalrep_data::join_tables(codes, &table, path)).transpose()?.flatten();
    let mut own = options.clone();
    own.ignore.extend(joined.iter().map(|([key, _], _)| key.clone()).filter(|key| !key.is_empty()));
    let (names, values) = files::codes(codes, &own, &notes)?;
    let read = |path| {
        let all = files::factors(path, options, &notes)?;
        Ok::<_, Error>((
            path,
            joined.iter().fold(all, |all, ([_, key], partners)| files::joined(&all, key, partners)),
        ))
    };
    let factors = factors.map(read).transpose()?;
    report(codes, names, values, factors, options, notes.take())
}

/// The columns to score, of which there must be two, and what to say of the others.
fn usable(
    codes: &Path,
    names: &[String],
    values: &Matrix,
    options: &ScoreOptions,
) -> Result<(Choice, Vec<String>), Error> {
    let least = options.min_spread.unwrap_or(USUAL_MIN_SPREAD);
    let choice = Choice::new(values, names, &[], least);
    let advice = choice.advice(values, names, least, options.advice);
    if options.min_spread.is_none() && choice.has_collapsed() {
        let fix =
            format!("To drop what is collapsed, use {}", columns::spread_setting(options.advice, least));
        return Err(DataError::file(codes, format!("{} {fix}", advice.join(" "))).into());
    }
    files::check_usable(codes, values, &choice, &advice).map(|()| (choice, advice))
}

fn report(
    codes: &Path,
    names: Vec<String>,
    values: Matrix,
    factors: Option<(&Path, Factors)>,
    options: &ScoreOptions,
    notes: Vec<String>,
) -> Result<ScoreReport, Error> {
    let (choice, mut advice) = usable(codes, &names, &values, options)?;
    let truth = factors.map(|all| files::chosen_factors(all, codes, values.nrows(), options)).transpose()?;
    advice.extend(truth.as_ref().and_then(|truth| columns::factor_advice(truth, options.advice)));
    let mut score = measure_chosen(&values, &names, choice, truth.as_ref(), options)?;
    score.notes.splice(..0, notes.into_iter().chain(advice));
    let scores = ScoredFile {
        format: causalrep_runs::format::SCORE,
        file: codes.display().to_string(),
        seed: options.seed,
        score,
    };
    let cloud = Cloud { width: values.ncols(), values: linalg::gather(&values, 0..values.nrows()) };
    let html = causalrep_report::render_score(&scores, &cloud)?;
    Ok(ScoreReport { scores, html })
}

/// Scores `codes`, less the columns marked `collapsed`. With fewer than two columns left there is no
/// `support`; with none, or no factor that varies, there is no `supervised`.
pub(crate) fn measure(
    codes: &Matrix,
    names: &[String],
    collapsed: &[bool],
    factors: Option<&Factors>,
    options: &ScoreOptions,
) -> Result<Score, Error> {
    NumericError::check_values("the codes", codes)?;
    NumericError::check_size("names of the columns", codes.ncols(), names.len())?;
    let choice = Choice::new(codes, names, collapsed, options.min_spread.unwrap_or(USUAL_MIN_SPREAD));
    measure_chosen(codes, names, choice, factors, options)
}

fn measure_chosen(
    codes: &Matrix,
    names: &[String],
    Choice { kept, dropped, .. }: Choice,
    factors: Option<&Factors>,
    options: &ScoreOptions,
) -> Result<Score, Error> {
    let rows = codes.nrows();
    let mut notes = Vec::new();
    let (codes, order) = arranged(codes, &kept, options.seed);
    let columns = columns::described(&codes, &kept, names, &mut notes);
    let support = (kept.len() > 1).then(|| support::of(&codes, options, &mut notes)).transpose()?;
    let supervised = match factors.filter(|_| !kept.is_empty()) {
        Some(factors) => supervised::of(&codes, factors, &order, options.seed, &mut notes)?,
        None => None,
    };
    Ok(Score { rows, columns, dropped, support, supervised, notes })
}

/// The `kept` columns with their rows in a drawn order, and that order. Sums then do not depend on the
/// order of the file, and the first rows are a random sample.
fn arranged(codes: &Matrix, kept: &[usize], seed: u64) -> (Matrix, Vec<usize>) {
    let codes = Matrix::from_fn(codes.nrows(), kept.len(), |i, j| codes[(i, kept[j])]);
    let order = drawn_order(&codes, &[], &mut stream(seed, "order"));
    (linalg::select(&codes, &order), order)
}

/// Some of `names`, for a message.
fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    const SHOWN: usize = 12;
    let mut names = names.into_iter();
    let shown = names.by_ref().take(SHOWN).map(|name| format!("{name:?}")).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
