//! The columns that the config names. Where rows lack a value, a model fills it in from the inputs and the label.

use causalrep_data::{Observed, ObservedValues};
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_models::{Discriminant, Readout};
use causalrep_runs::config::PinpointerKind;

use crate::error::Error;
use crate::pinpoint::SAMPLE;
use crate::pinpoint::basis::Basis;
use crate::pinpoint::candidate::{Candidate, Values};
use crate::pinpoint::evidence::Finding;
use crate::pinpoint::names::Name;
use crate::rows::{TrainingSet, pick};

const LEAST_KNOWN: usize = 20;
const NUMBER_RIDGE: f64 = 0.1;

/// Only `labelled_rows` of its values are read. `basis` is asked for only if there is something to fill in.
pub fn find<'a>(
    set: &TrainingSet,
    column: &Observed,
    labelled_rows: Option<usize>,
    basis: impl FnOnce() -> Result<&'a Basis, Error>,
) -> Result<Candidate, Error> {
    let has_value = |row: usize| match &column.values {
        ObservedValues::Categories { codes, .. } => codes[row].is_some(),
        ObservedValues::Numbers(numbers) => numbers[row].is_some(),
    };
    let shuffled = set.rows.fit.iter().chain(&set.rows.validation).copied();
    let most = labelled_rows.unwrap_or(usize::MAX);
    let known: Vec<usize> = shuffled.filter(|&row| has_value(row)).take(most).collect();
    let name = &column.name;
    let rows = set.inputs.rows();
    if known.len() < LEAST_KNOWN {
        let count = known.len();
        return Err(Error::Unsuitable(format!(
            "the column {name} has a value in only {count} training rows; give it at least {LEAST_KNOWN}"
        )));
    }
    let missing = 1.0 - known.len() as f64 / rows as f64;
    let (basis, description) = match known.len() == rows {
        true => (None, format!("the observed column {name}")),
        false => (Some(basis()?), format!("the column {name}, filled in from {} rows", known.len())),
    };
    let candidate = match &column.values {
        ObservedValues::Categories { names, codes } => {
            let given: Vec<usize> = known.iter().filter_map(|&row| codes[row]).collect();
            let Values { codes: given, names } = Values::new(&given, |code| names[code].clone());
            let (mut codes, doubt) = match basis {
                Some(basis) => guess_categories(set, basis, &known, &given, names.len())?,
                None => (vec![0; rows], 0.0),
            };
            known.iter().zip(given).for_each(|(&row, code)| codes[row] = code);
            let candidate = Candidate::discrete(
                PinpointerKind::Observed,
                Finding::Observed,
                description,
                Values { codes, names },
            );
            Candidate { uncertainty: doubt * missing, ..candidate }
        }
        ObservedValues::Numbers(numbers) => {
            let given =
                linalg::whitened(&ranks(&known.iter().filter_map(|&row| numbers[row]).collect::<Vec<_>>()))?;
            let (mut scores, doubt) = match basis {
                Some(basis) => guess_numbers(set, basis, &known, &given)?,
                None => (Matrix::zeros(rows, 1), 0.0),
            };
            known.iter().enumerate().for_each(|(place, &row)| scores[(row, 0)] = given[(place, 0)]);
            // With its square and cube, the label may depend on it in any smooth way.
            let powers = Matrix::from_fn(rows, 3, |row, power| scores[(row, 0)].powi(power as i32 + 1));
            Candidate {
                uncertainty: doubt * missing,
                ..Candidate::continuous(PinpointerKind::Observed, Finding::Observed, description, powers)
            }
        }
    };
    Ok(candidate.named(Name::exact(name.clone())))
}

/// Ranks, so that neither units nor outliers matter. Ties share one.
fn ranks(values: &[f64]) -> Matrix {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rank = |value: f64| {
        sorted.partition_point(|&other| other < value) + sorted.partition_point(|&other| other <= value)
    };
    Matrix::from_fn(values.len(), 1, |row, _| rank(values[row]) as f64)
}

/// A guess for every row, and the errors on the known rows against always guessing the commonest value.
fn guess_categories(
    set: &TrainingSet,
    basis: &Basis,
    known: &[usize],
    given: &[usize],
    count: usize,
) -> Result<(Vec<usize>, f64), Error> {
    let mut is_known = vec![false; set.inputs.rows()];
    known.iter().for_each(|&row| is_known[row] = true);
    let used = known.len().min(SAMPLE);
    let unknown = set.rows.fit.iter().filter(|&&row| !is_known[row]).take(SAMPLE);
    let rows: Vec<usize> = known[..used].iter().chain(unknown).copied().collect();
    let model =
        Discriminant::fit(&basis.scores(set, &rows), &set.outcomes.one_hot(&rows), &given[..used], count)?;
    let guesses =
        linalg::argmax(&set.for_all_rows(|rows| {
            Ok(model.posterior(&basis.scores(set, rows), &set.outcomes.one_hot(rows)))
        })?);

    let wrong = pick(&guesses, known).iter().zip(given).filter(|(guess, code)| guess != code).count();
    let commonest =
        (0..count).map(|value| given.iter().filter(|&&code| code == value).count()).max().unwrap_or(0);
    Ok((guesses, (wrong as f64 / (given.len() - commonest).max(1) as f64).min(1.0)))
}

/// A guess for every row, and the share of the known rows' variance that it misses.
fn guess_numbers(
    set: &TrainingSet,
    basis: &Basis,
    known: &[usize],
    given: &Matrix,
) -> Result<(Matrix, f64), Error> {
    let rows = &known[..known.len().min(SAMPLE)];
    let given = given.subrows(0, rows.len()).to_owned();
    let width = basis.whitening.ncols().min(rows.len() / 5);
    let inputs = |rows: &[usize]| {
        linalg::hstack(&basis.scores(set, rows).subcols(0, width).to_owned(), &set.outcomes.of(rows))
    };
    let model = Readout::linear(&inputs(rows), &given, &vec![1.0; rows.len()], NUMBER_RIDGE)?;
    let [_, missed] = (model.apply(&inputs(rows)) - given).moments();
    Ok((set.for_all_rows(|rows| Ok(model.apply(&inputs(rows))))?, missed[0].min(1.0)))
}
