//! The columns that the config names. Where rows lack a value, a model fills it in from the inputs and the label.

use causalrep_data::{Observed, ObservedValues};
use causalrep_metrics::Between;
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_models::{Discriminant, Readout};
use causalrep_runs::config::PinpointerKind;

use crate::error::Error;
use crate::pinpoint::SAMPLE;
use crate::pinpoint::basis::Basis;
use crate::pinpoint::candidate::{Candidate, POOLED, Values};
use crate::pinpoint::evidence::Finding;
use crate::pinpoint::names::Name;
use crate::rows::{TrainingSet, class_totals, largest, pick};

const LEAST_KNOWN: usize = 20;
const NUMBER_RIDGE: f64 = 0.1;
/// Whole numbers may be codes if they have no more values than this, and this many rows for each.
const MOST_CODES: usize = 1000;
const ROWS_PER_CODE: usize = 3;
/// They are, if the label depends on them more roughly than chance would give this often.
const LEVEL: f64 = 1e-3;
const MOST_CLASSES_TESTED: usize = 4;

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
    let coded = as_codes(set, &column.values, &known)?;
    let mut description = if coded.is_some() {
        format!("{description}, whose numbers are read as categories")
    } else {
        description
    };
    let candidate = match coded.as_ref().unwrap_or(&column.values) {
        ObservedValues::Categories { names, codes } => {
            let given: Vec<usize> = known.iter().filter_map(|&row| codes[row]).collect();
            let all = Values { codes: codes.iter().flatten().copied().collect(), names: names.clone() };
            let Values { codes: given, names } = Values::new(&given, |code| names[code].clone());
            let pooled =
                given.iter().filter(|&&code| names[code] == POOLED && code > 0).count() as f64 / rows as f64;
            if pooled > 0.0 {
                let count = all.names.len() + 1 - names.len();
                let weights = if basis.is_none() { ", except in the row weights" } else { "" };
                description += &format!(
                    "; its {count} rarest values ({:.0}% of the rows) are pooled{weights}",
                    100.0 * pooled
                );
            }
            let unpooled = (pooled > 0.0 && basis.is_none()).then_some(all);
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
            Candidate { uncertainty: doubt * missing, unpooled, ..candidate }
        }
        ObservedValues::Numbers(numbers) => {
            let given = linalg::whitened(&linalg::ranks(
                &known.iter().filter_map(|&row| numbers[row]).collect::<Vec<_>>(),
            ))?;
            let (mut scores, doubt) = match basis {
                Some(basis) => guess_numbers(set, basis, &known, &given)?,
                None => (Matrix::zeros(rows, 1), 0.0),
            };
            known.iter().enumerate().for_each(|(place, &row)| scores[(row, 0)] = given[(place, 0)]);
            Candidate {
                uncertainty: doubt * missing,
                ..Candidate::continuous(
                    PinpointerKind::Observed,
                    Finding::Observed,
                    description,
                    powers(&scores),
                )
            }
        }
    };
    let mut is_known = vec![false; rows];
    known.iter().for_each(|&row| is_known[row] = true);
    Ok(Candidate { known: basis.map(|_| is_known), ..candidate }.named(Name::exact(name.clone())))
}

/// With its square and cube, the label may depend on a number in any smooth way.
fn powers(scores: &Matrix) -> Matrix {
    Matrix::from_fn(scores.nrows(), 3, |row, power| scores[(row, 0)].powi(power as i32 + 1))
}

/// Whole numbers as categories, if no smooth curve does them justice: sites 1 to 22, but not ages.
fn as_codes(
    set: &TrainingSet,
    values: &ObservedValues,
    known: &[usize],
) -> Result<Option<ObservedValues>, Error> {
    let ObservedValues::Numbers(numbers) = values else { return Ok(None) };
    let mut distinct: Vec<f64> = numbers.iter().flatten().copied().collect();
    distinct.sort_by(f64::total_cmp);
    distinct.dedup();
    if distinct.len() > MOST_CODES.min(known.len() / ROWS_PER_CODE)
        || distinct.iter().any(|value| value.fract() != 0.0)
    {
        return Ok(None);
    }
    let code = |value: f64| distinct.partition_point(|&other| other < value);
    let rows: Vec<usize> = known.iter().copied().take(SAMPLE).collect();
    let given: Vec<f64> = rows.iter().filter_map(|&row| numbers[row]).collect();
    let codes: Vec<usize> = given.iter().map(|&value| code(value)).collect();
    let ones = vec![1.0; rows.len()];
    let sizes = class_totals(&ones, &pick(&set.outcomes.classes, &rows), set.outcomes.count);
    let tested = if set.outcomes.width() > 2 { largest(&sizes, MOST_CLASSES_TESTED) } else { vec![0] };
    let left = linalg::residuals(
        &set.outcomes.of(&rows),
        &powers(&linalg::whitened(&linalg::ranks(&given))?),
        &ones,
    )?;
    for column in tested {
        let compared = (left.col_as_slice(column), &vec![0; rows.len()][..], &codes[..]);
        if Between::differ(compared, &set.subjects.pick(&rows), LEVEL, &mut set.random("codes"))? {
            let names = distinct.iter().map(f64::to_string).collect();
            return Ok(Some(ObservedValues::Categories {
                names,
                codes: numbers.iter().map(|number| number.map(code)).collect(),
            }));
        }
    }
    Ok(None)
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
