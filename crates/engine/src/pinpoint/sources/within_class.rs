//! The groups inside the classes that a model leans on.
//!
//! A cause hardly varies within a class. A shortcut does: most rows of a class lie on one side of it, and a few on the
//! other. A first guess of the sides comes from a model's outputs, and EM refines it in the inputs.

use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_models::{Discriminant, centred_within, k_means};
use causalrep_runs::config::PinpointerKind;

use crate::error::Error;
use crate::pinpoint::candidate::{Candidate, Values};
use crate::pinpoint::evidence::Finding;
use crate::pinpoint::policy;
use crate::pinpoint::scores::Scores;
use crate::rows::{TrainingSet, crossed, largest, pick};

const WIDTH: usize = 50;
/// With fewer rows for each direction, EM finds groups in noise.
const ROWS_PER_DIRECTION: usize = 20;
const MOST_GROUPS: usize = 8;
const RESTARTS: usize = 5;
const STEPS: usize = 15;

/// A first guess for each of `rows`: clusters of what the `plain` outputs hold, and the `others` do not.
pub fn leaning(
    set: &TrainingSet,
    rows: &[usize],
    [plain, others]: [&Matrix; 2],
    referee: &[f64],
) -> Result<Vec<usize>, Error> {
    let rest = linalg::residuals(plain, others, &pick(referee, rows))?;
    let (places, count) = (Vec::from_iter(0..rows.len()), set.outcomes.width().clamp(2, MOST_GROUPS));
    let random = &mut set.random("clusters of the leaning");
    let tries = (0..RESTARTS).map(|_| k_means(&rest, &places, [count, STEPS], random));
    let scored = tries.map(|clusters| (centred_within(&rest, &clusters).squared_norm_l2(), clusters));
    Ok(scored.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(Vec::new(), |(_, clusters)| clusters))
}

/// The same from the classes that a model `predicted` for them, with the rarer ones as one.
pub fn predicted(predicted: &[usize]) -> Vec<usize> {
    let mut sizes = vec![0.0; predicted.iter().max().map_or(0, |last| last + 1)];
    predicted.iter().for_each(|&class| sizes[class] += 1.0);
    let common = largest(&sizes, MOST_GROUPS);
    predicted
        .iter()
        .map(|class| common.iter().position(|own| own == class).unwrap_or(MOST_GROUPS - 1))
        .collect()
}

/// The groups that EM makes of the `guesses` for `rows`, inside the classes and the values of the `known` factors.
/// Groups that are not distinct are joined. `None` if there is only one.
pub fn find(
    set: &TrainingSet,
    scores: &Scores,
    (rows, guesses): (&[usize], &[usize]),
    known: &[&Values],
) -> Result<Option<Candidate>, Error> {
    let strata =
        known.iter().fold(set.outcomes.classes.clone(), |strata, values| crossed(&strata, &values.codes));
    let count = |codes: &[usize]| codes.iter().max().map_or(0, |last| last + 1);
    let strata_count = count(&strata);
    let of_strata = |rows: &[usize]| linalg::one_hot(&pick(&strata, rows), strata_count);
    let width = WIDTH.min(scores.within.ncols()).min(rows.len() / ROWS_PER_DIRECTION).max(1);
    let turn = scores.within.subcols(0, width).to_owned();
    let leading = |rows: &[usize]| scores.centred(set, rows).times(&turn);
    let (fitted, ones) = (leading(rows), vec![1.0; rows.len()]);
    let centre = linalg::mean(&fitted, &ones);
    let fitted = linalg::minus(&fitted, &centre);
    let whitening = linalg::whitening(&linalg::cross_moment(&fitted, &fitted, &ones), 1e-8)?;
    let (white, given) = (fitted.times(&whitening), of_strata(rows));

    let (mut guesses, mut found) = (guesses.to_vec(), None);
    loop {
        guesses = crossed(&vec![0; rows.len()], &guesses);
        let groups = count(&guesses);
        if groups < 2 {
            break;
        }
        let model = Discriminant::regroup(&white, &given, &guesses, groups)?;
        guesses = linalg::argmax(&model.posterior(&white, &given));
        let present = Vec::from_iter((0..groups).filter(|group| guesses.contains(group)));
        let pairs =
            present.iter().flat_map(|&b| present.iter().filter(move |&&a| a < b).map(move |&a| [a, b]));
        let Some([kept, joined]) = pairs.min_by(|&a, &b| model.apart(a).total_cmp(&model.apart(b))) else {
            break;
        };
        let apart = model.apart([kept, joined]);
        found = Some((model, apart));
        if policy::are_distinct(apart) {
            break;
        }
        guesses.iter_mut().filter(|group| **group == joined).for_each(|group| *group = kept);
    }
    let Some((mut model, mut apart)) = found else { return Ok(None) };
    if !policy::are_distinct(apart) {
        let groups = linalg::argmax(&model.posterior(&white, &given));
        let guesses = with_exceptions_split(&white, &pick(&strata, rows), &groups)?;
        let other = Discriminant::regroup(&white, &given, &guesses, 2)?;
        if policy::are_distinct(other.apart([0, 1])) {
            (apart, model) = (other.apart([0, 1]), other);
        }
    }
    let posterior = set.for_all_rows(|rows| {
        let white = linalg::minus(&leading(rows), &centre).times(&whitening);
        Ok(model.posterior(&white, &of_strata(rows)))
    })?;
    let values = Values::new(&linalg::argmax(&posterior), |code| format!("group {}", code + 1));
    let description = format!("{} groups within the classes", values.names.len());
    let candidate =
        Candidate::discrete(PinpointerKind::WithinClass, Finding::WithinClass { apart }, description, values);
    Ok(Some(Candidate { uncertainty: doubt(&posterior), ..candidate }))
}

/// Where two shortcuts act together, EM takes the exceptions to either for one group. This keeps about half of them in
/// it: those on one side of the direction in which they vary most.
fn with_exceptions_split(white: &Matrix, strata: &[usize], groups: &[usize]) -> Result<Vec<usize>, Error> {
    let mut sides = Vec::from_iter(groups.iter().map(|&group| usize::from(group != groups[0])));
    let mut leads = vec![0.0; strata.iter().max().map_or(0, |last| last + 1)];
    strata.iter().zip(&sides).for_each(|(&stratum, &side)| leads[stratum] += side as f64 - 0.5);
    let is_exception = |&row: &usize| (sides[row] == 1) != (leads[strata[row]] > 0.0);
    let rows = Vec::from_iter((0..sides.len()).filter(is_exception));
    if rows.len() > 1 {
        let spread = centred_within(&linalg::select(white, &rows), &pick(strata, &rows));
        let (_, axes) = linalg::eigen(&linalg::cross_moment(&spread, &spread, &vec![1.0; rows.len()]))?;
        let along = spread.times(&axes);
        rows.iter().enumerate().for_each(|(place, &row)| sides[row] = usize::from(along[(place, 0)] > 0.0));
    }
    Ok(sides)
}

/// The expected share of rows in the wrong group, against always guessing the largest.
pub fn doubt(posterior: &Matrix) -> f64 {
    let commonest = linalg::mean(posterior, &vec![1.0; posterior.nrows()]).into_iter().fold(0.0, f64::max);
    let wrong =
        linalg::argmax(posterior).into_iter().enumerate().map(|(row, group)| 1.0 - posterior[(row, group)]);
    (wrong.sum::<f64>() / posterior.nrows() as f64 / (1.0 - commonest).max(f64::MIN_POSITIVE)).min(1.0)
}
