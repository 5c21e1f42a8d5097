//! Which inputs a two-valued candidate shows in, and what leaving them out would cost.

use std::collections::HashSet;

use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_metrics::{Dependence, dependence};

use super::evidence::RemovalCost;
use super::loadings::without_ordinary_phrases;
use super::policy::{self, INSERTED, REPEATED, SIGNIFICANT, TIED};
use crate::error::Error;
use crate::rows::{TrainingSet, pick};

const MOST_ROWS: usize = 8192;

#[derive(Default)]
pub(super) struct Proxies {
    /// The inputs that go with the candidate once the label is known.
    pub showing: Vec<usize>,
    /// Those that say little else.
    pub repeating: Vec<usize>,
    /// Those of `showing` that are there in their own right, and not as a phrase with one of its words.
    shown: Vec<usize>,
}

impl Proxies {
    pub fn of(inputs: Vec<usize>) -> Self {
        Self { showing: inputs.clone(), repeating: inputs, shown: Vec::new() }
    }

    /// Leaves the ordinary uses of a text's words in the model.
    pub fn narrow(&mut self, set: &TrainingSet, sides: &[usize]) {
        for terms in [&mut self.showing, &mut self.repeating] {
            *terms = without_ordinary_phrases(set, terms, &self.shown, sides);
        }
    }
}

/// `sides` is 0 or 1 for every training row.
pub(super) fn measure(set: &TrainingSet, sides: &[usize]) -> Result<(Proxies, RemovalCost), Error> {
    let rows = set.rows.sample(MOST_ROWS);
    let block = set.block(rows);
    let width = set.inputs.width();
    let factor = Matrix::from_fn(rows.len(), 1, |i, _| sides[rows[i]] as f64);
    let labels = set.outcomes.one_hot(rows);
    let by_factor = block.explained(&factor)?;
    let by_label = block.explained(&labels)?;
    let by_both = block.explained(&linalg::hstack(&labels, &factor))?;
    let chi_square = |without: &[f64], j: usize| {
        rows.len() as f64 * (by_both[j] - without[j]) / (1.0 - without[j]).max(1e-6)
    };

    let shown: Vec<usize> = (0..width).filter(|&j| chi_square(&by_label, j) > SIGNIFICANT).collect();
    let noise = 7.0 + 2.0 * set.outcomes.count as f64;
    let signal = |j: usize| if set.is_phrase(j) { 0.0 } else { (chi_square(&by_factor, j) - noise).max(0.0) };
    let variance = |j: usize| block.variances()[j] * (1.0 - by_factor[j]);
    let lost = |amount: &dyn Fn(usize) -> f64| {
        let total: f64 = (0..width).map(amount).sum();
        shown.iter().map(|&j| amount(j)).sum::<f64>() / total.max(f64::MIN_POSITIVE)
    };
    let above = |least: f64| (0..width).filter(|&j| by_factor[j] >= least).collect::<Vec<_>>();

    let proxies = Proxies {
        showing: with_phrases(set, &shown, &by_factor),
        repeating: with_phrases(set, &above(REPEATED), &by_factor),
        shown: shown.clone(),
    };
    let mut removal = RemovalCost {
        tied: above(TIED).into_iter().filter(|&j| !set.is_phrase(j)).count(),
        lost_signal: lost(&signal),
        lost_variance: lost(&variance),
        leak: None,
    };
    if policy::loses_little(&removal) && (1..width).contains(&proxies.showing.len()) {
        removal.leak = Some(leak(set, &proxies.showing, sides)?);
    }
    Ok((proxies, removal))
}

/// The sorted `inputs` and, in text, every phrase with a word that the factor inserts: each is too
/// rare to be caught alone. `explained` is the factor's share of each input.
fn with_phrases(set: &TrainingSet, inputs: &[usize], explained: &[f64]) -> Vec<usize> {
    let words: HashSet<&str> =
        inputs.iter().filter(|&&j| explained[j] >= INSERTED).map(|&j| set.names[j].as_str()).collect();
    let has_one = |j: usize| set.is_phrase(j) && set.names[j].split(' ').any(|word| words.contains(word));
    (0..set.names.len()).filter(|j| inputs.binary_search(j).is_ok() || has_one(*j)).collect()
}

/// How well a linear guess from the inputs outside `dropped`, fitted on half the rows, predicts the
/// factor in the other half, given the label.
fn leak(set: &TrainingSet, dropped: &[usize], sides: &[usize]) -> Result<Dependence, Error> {
    let rows = set.rows.sample(MOST_ROWS);
    let [fitted, tested] = &set.subjects.divide(rows, rows.len() / 2);
    let factor = |rows: &[usize]| {
        linalg::column(&pick(sides, rows).into_iter().map(|side| side as f64).collect::<Vec<_>>())
    };
    let surprise =
        linalg::residuals(&factor(fitted), &set.outcomes.one_hot(fitted), &vec![1.0; fitted.len()])?;
    let block = set.block(fitted);
    let mut guess = block.correlations(&surprise);
    block.variances().iter().enumerate().for_each(|(j, variance)| guess[(j, 0)] /= variance.sqrt().max(0.1));
    dropped.iter().for_each(|&j| guess[(j, 0)] = 0.0);
    Ok(dependence(
        &set.block(tested).times(&guess),
        &set.outcomes.one_hot(tested),
        &factor(tested),
        &vec![1.0; tested.len()],
        &set.subjects.pick(tested),
    )?)
}
