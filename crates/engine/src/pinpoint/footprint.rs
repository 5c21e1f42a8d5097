//! Which inputs a two-valued factor shows in.
//!
//! If the other inputs say nothing of it once the label is known, dropping these few gives the very
//! distribution that weighting aims at, and every row still counts in full.

use std::collections::HashSet;

use causalrep_metrics::dependence;
use causalrep_metrics::linalg::{self, Matrix, Operator};

use crate::Error;
use crate::job::Job;
use crate::outcomes::pick;

const MOST_ROWS: usize = 8192;
/// A χ² of one degree of freedom that a million unrelated inputs would hardly reach.
const SIGNIFICANT: f64 = 30.0;
/// The factor explains this much of an input that is tied to it, and of one that merely repeats it.
const TIED: f64 = 0.5;
const REPEATED: f64 = 0.9;
/// It explains this much of a word that it puts into many documents.
const INSERTED: f64 = 0.25;
/// Given the factor, the inputs to drop may hold this share of all inputs' variance, and of what they
/// say of the label.
const MOST_LOST: f64 = 0.25;
/// The other inputs still show the factor if they predict it this well, with this certainty.
const LEAK: (f64, f64) = (0.15, 4.0);

#[derive(Default)]
pub(crate) struct Footprint {
    /// The inputs to keep out of f.
    pub inputs: Vec<usize>,
    /// Whether nothing of the factor is left without them.
    pub complete: bool,
    /// How many inputs are tied to it; in text, how many single words.
    pub tied: usize,
}

impl Footprint {
    /// `sides` is 0 or 1 for every training row.
    pub fn of(job: &Job, sides: &[usize]) -> Result<Self, Error> {
        let rows = job.rows.sample(MOST_ROWS);
        let (block, count, width) = (job.block(rows), rows.len() as f64, job.inputs.width());
        let (factor, labels) =
            (Matrix::from_fn(rows.len(), 1, |i, _| sides[rows[i]] as f64), job.outcomes.one_hot(rows));
        let [by_factor, by_label, by_both] =
            [&factor, &labels, &linalg::beside(&labels, &factor)].map(|x| block.explained(x));
        let (by_factor, by_label, by_both) = (by_factor?, by_label?, by_both?);
        let chi_square =
            |without: &[f64], j: usize| count * (by_both[j] - without[j]) / (1.0 - without[j]).max(1e-6);

        let shown: Vec<usize> = (0..width).filter(|&j| chi_square(&by_label, j) > SIGNIFICANT).collect();
        let noise = 7.0 + 2.0 * job.outcomes.count as f64;
        let signal =
            |j: usize| if job.is_phrase(j) { 0.0 } else { (chi_square(&by_factor, j) - noise).max(0.0) };
        let variety = |j: usize| block.variances()[j] * (1.0 - by_factor[j]);
        let loses_little = |amount: &dyn Fn(usize) -> f64| {
            shown.iter().map(|&j| amount(j)).sum::<f64>() <= MOST_LOST * (0..width).map(amount).sum::<f64>()
        };
        let cheap = loses_little(&signal) && loses_little(&variety);
        let inputs = with_phrases(job, &shown, &by_factor);
        let complete = cheap && (1..width).contains(&inputs.len()) && !leaks(job, &inputs, sides)?;

        let above = |least: f64| (0..width).filter(|&j| by_factor[j] >= least).collect::<Vec<_>>();
        let tied = above(TIED).into_iter().filter(|&j| !job.is_phrase(j)).count();
        Ok(Self {
            inputs: if complete { inputs } else { with_phrases(job, &above(REPEATED), &by_factor) },
            complete,
            tied,
        })
    }
}

/// The sorted `inputs` and, in text, every phrase with a word that the factor inserts: each is too
/// rare to be caught alone. `explained` is the factor's share of each input.
fn with_phrases(job: &Job, inputs: &[usize], explained: &[f64]) -> Vec<usize> {
    let words: HashSet<&str> =
        inputs.iter().filter(|&&j| explained[j] >= INSERTED).map(|&j| job.names[j].as_str()).collect();
    let has_one = |j: usize| job.is_phrase(j) && job.names[j].split(' ').any(|word| words.contains(word));
    (0..job.names.len()).filter(|j| inputs.binary_search(j).is_ok() || has_one(*j)).collect()
}

/// Whether a linear guess from the inputs outside `dropped`, fitted on half the rows, predicts the
/// factor in the other half, given the label.
fn leaks(job: &Job, dropped: &[usize], sides: &[usize]) -> Result<bool, Error> {
    let rows = job.rows.sample(MOST_ROWS);
    let (fitted, tested) = rows.split_at(rows.len() / 2);
    let factor = |rows: &[usize]| {
        linalg::column(&pick(sides, rows).into_iter().map(|side| side as f64).collect::<Vec<_>>())
    };
    let surprise =
        linalg::residuals(&factor(fitted), &job.outcomes.one_hot(fitted), &vec![1.0; fitted.len()])?;
    let block = job.block(fitted);
    let mut guess = block.correlations(&surprise);
    block.variances().iter().enumerate().for_each(|(j, variance)| guess[(j, 0)] /= variance.sqrt().max(0.1));
    dropped.iter().for_each(|&j| guess[(j, 0)] = 0.0);
    let found = dependence(
        &job.block(tested).times(&guess),
        &job.outcomes.one_hot(tested),
        &factor(tested),
        &vec![1.0; tested.len()],
    )?;
    Ok(found.correlation > LEAK.0 && found.z > LEAK.1)
}
