//! What is done to the inputs before a model reads them: directions are erased, and terms are scaled.

use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_metrics::regression::span;

use super::Folds;
use crate::error::Error;
use crate::rows::{TrainingSet, Words, pick, share_out};

/// Enough to find a direction.
const MOST_ROWS: usize = 65_536;
/// A phrase counts this much beside a word, since it repeats its words and is rarer.
const PHRASE: f64 = 0.5;
/// The variance of the words beside an embedding, over that of the embedding.
const WORDS_BESIDE: f64 = 2.0;

/// Some factors to erase.
#[derive(Clone)]
pub(crate) struct Erasure {
    /// A start of [`Folds::order`], and the factors' columns for it.
    rows: Vec<usize>,
    columns: Matrix,
}

impl Erasure {
    pub fn new(set: &TrainingSet, columns: impl Fn(&[usize]) -> Matrix) -> Self {
        let mut rows = Folds::order(set);
        rows.truncate(MOST_ROWS);
        Self { columns: columns(&rows), rows }
    }

    /// `[inputs, directions]`, orthonormal: how the inputs outside `removed` move with the factors while the label
    /// stays the same. Only the rows whose place in [`Folds::order`] `is_used` count.
    pub fn directions(
        &self,
        set: &TrainingSet,
        removed: &[usize],
        is_used: impl Fn(usize) -> bool,
    ) -> Result<Matrix, Error> {
        let places: Vec<usize> = (0..self.rows.len()).filter(|&place| is_used(place)).collect();
        let rows = pick(&self.rows, &places);
        let columns = linalg::select(&self.columns, &places);
        let surprises = linalg::residuals(&columns, &set.outcomes.one_hot(&rows), &vec![1.0; rows.len()])?;
        let mut shifts = set.block(&rows).transposed_times(&linalg::whitened(&surprises)?);
        let words = set.width_before_words()..set.inputs.width();
        removed.iter().copied().chain(words).for_each(|input| shifts.row_mut(input).fill(0.0));
        Ok(span(&shifts)?)
    }
}

/// How unevenly each term falls over the classes: its naive Bayes log-count ratio. `weights` has one for each of
/// `rows`, and `kept` is 0 for a term that is removed, else 1.
pub(crate) fn term_ratios(set: &TrainingSet, rows: &[usize], weights: &[f64], kept: &[f64]) -> Vec<f64> {
    let classes = set.outcomes.count;
    let members = Matrix::from_fn(rows.len(), classes, |i, class| {
        if set.outcomes.classes[rows[i]] == class { weights[i] } else { 0.0 }
    });
    let counts = set.block(rows).transposed_times(&members);
    let total =
        |class| counts.col_as_slice(class).iter().zip(kept).map(|(count, kept)| (count + 1.0) * kept).sum();
    let totals: Vec<f64> = (0..classes).map(total).collect();
    let log_shares = Matrix::from_fn(classes, kept.len(), |class, term| {
        ((counts[(term, class)] + 1.0) / totals[class].max(1.0)).ln()
    });
    let [_, variances] = log_shares.moments();
    // For two classes, twice the standard deviation is the size of the difference.
    kept.iter().zip(variances).map(|(kept, variance)| kept * 2.0 * variance.sqrt()).collect()
}

/// Scales each term by its inverse document frequency and the root of its ratio. Either alone wins on some
/// corpora, and their product is about as good as the better one.
/// Words beside an embedding are then given a total variance in proportion to its own.
pub(super) fn weigh_terms(set: &TrainingSet, rows: &[usize], weights: &[f64], scale: &mut [f64]) {
    if let Some(words) = Words::of(set, &set.all_rows()) {
        let (alone, scale) = (words.alone(set), &mut scale[words.first..]);
        weigh_terms(&alone, rows, weights, scale);
        let block = alone.block(rows);
        let variance: f64 =
            block.variances().iter().zip(&*scale).map(|(variance, scale)| variance * scale * scale).sum();
        let factor = (WORDS_BESIDE * words.first as f64 / variance.max(f64::EPSILON)).sqrt();
        return scale.iter_mut().for_each(|scale| *scale *= factor);
    }
    let mut balanced = weights.to_vec();
    let used = weights.iter().filter(|&&weight| weight > 0.0).count() as f64;
    let each = vec![used / set.outcomes.count as f64; set.outcomes.count];
    share_out(&mut balanced, &pick(&set.outcomes.classes, rows), &each);
    let ratios = term_ratios(set, rows, &balanced, scale);
    let mut documents = vec![1.0; scale.len()];
    for &row in rows {
        set.inputs.visit(row, |term, value| documents[term] += f64::from(value != 0.0));
    }
    for (term, scale) in scale.iter_mut().enumerate() {
        let rarity = 1.0 + ((1.0 + rows.len() as f64) / documents[term]).ln();
        *scale = ratios[term].sqrt() * rarity * if set.is_phrase(term) { PHRASE } else { 1.0 };
    }
}
