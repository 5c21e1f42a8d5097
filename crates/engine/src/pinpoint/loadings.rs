//! Which words or columns a discrete factor rests on.

use causalrep_data::Form;
use causalrep_metrics::linalg::{self, Matrix, Operator};

use super::SAMPLE;
use super::candidate::Values;
use super::evidence::Loadings;
use super::policy::{COUNTED, IN_BLOCK, INSERTED, REPEATED, TIED};
use crate::error::Error;
use crate::rows::{TrainingSet, largest, pick};

/// `None` for pixels and embeddings, whose inputs mean nothing one by one.
pub(super) fn measure(set: &TrainingSet, values: &Values) -> Result<Option<Loadings>, Error> {
    if matches!(set.form(), Form::Images(_) | Form::Embedding) {
        return Ok(None);
    }
    let rows = set.rows.sample(SAMPLE);
    let block = set.block(rows);
    let codes = pick(&values.codes, rows);
    let members = linalg::one_hot(&codes, values.names.len());
    let explained = block.explained(&members)?;
    let Some(&nearest) = largest(&explained, 1).first() else { return Ok(None) };
    let inputs = 0..explained.len();
    if set.form() == Form::Text {
        let shares = presence(set, rows, &codes, values.names.len());
        let side = linalg::argmax(&shares.subrows(nearest, 1).to_owned())[0];
        let least = |j: usize| if shares[(j, side)] >= IN_BLOCK { COUNTED } else { TIED };
        let is_in_block = |&j: &usize| !set.is_phrase(j) && explained[j] >= least(j);
        return Ok(Some(Loadings::Words { block: inputs.filter(is_in_block).count() }));
    }
    let two_valued = set.two_valued_inputs();
    let with_nearest = block.correlations(&block.columns(&[nearest]));
    let is_copy = |j: usize| with_nearest[(j, 0)].powi(2) >= REPEATED;
    Ok(Some(Loadings::Columns {
        followers: explained.iter().filter(|&&share| share >= INSERTED).count(),
        is_two_valued: two_valued[nearest],
        is_one_hot: inputs.clone().any(|j| is_copy(j) && with_nearest[(j, 0)] < 0.0),
        other_two_valued: inputs.filter(|&j| two_valued[j] && !is_copy(j)).count(),
    }))
}

/// `[terms, values]`: the share of each value's documents that have each term. `codes` has one for each of `rows`.
fn presence(set: &TrainingSet, rows: &[usize], codes: &[usize], count: usize) -> Matrix {
    let sizes = linalg::one_hot(codes, count).transposed_times(&Matrix::ones(rows.len(), 1));
    let mut shares = Matrix::zeros(set.inputs.width(), count);
    for (&row, &code) in rows.iter().zip(codes) {
        set.inputs
            .visit(row, |term, value| shares[(term, code)] += f64::from(value != 0.0) / sizes[(code, 0)]);
    }
    shares
}

/// Those of `terms` to remove with the words among them, which a shortcut puts into the documents whose `sides` is 1
/// or whose is 0. A phrase goes if it has only such words or is among the `shown`. The other phrases of a word
/// are its ordinary uses, and stay, unless together they give the shortcut away, as they do where the word is put
/// into the middle of sentences.
pub(super) fn without_ordinary_phrases(
    set: &TrainingSet,
    terms: &[usize],
    shown: &[usize],
    sides: &[usize],
) -> Vec<usize> {
    let words: Vec<&str> =
        terms.iter().filter(|&&j| !set.is_phrase(j)).map(|&j| set.names[j].as_str()).collect();
    let parts = |j: usize| set.names[j].split(' ');
    let is_certain =
        |j: &usize| shown.binary_search(j).is_ok() || parts(*j).all(|part| words.contains(&part));
    let (mut removed, doubtful): (Vec<usize>, Vec<usize>) = terms.iter().copied().partition(is_certain);

    let mut families = vec![Vec::new(); set.inputs.width()];
    for &j in &doubtful {
        families[j] = parts(j).filter_map(|part| words.iter().position(|word| *word == part)).collect();
    }
    // For each word and each side, the documents with any of its doubtful phrases.
    let mut counts = vec![[0.0_f64; 2]; words.len()];
    let mut sizes = [0.0; 2];
    for &row in set.rows.sample(SAMPLE) {
        let mut present = Vec::new();
        set.inputs.visit(row, |term, _| present.extend(&families[term]));
        present.sort_unstable();
        present.dedup();
        present.into_iter().for_each(|word: usize| counts[word][sides[row]] += 1.0);
        sizes[sides[row]] += 1.0;
    }
    let gives_away = |&word: &usize| {
        let [low, high] = counts[word];
        let total = low + high;
        let spread = sizes[0] * sizes[1] * total * (sizes[0] + sizes[1] - total);
        (high * sizes[0] - low * sizes[1]).powi(2) > TIED * spread
    };
    removed.extend(doubtful.into_iter().filter(|&j| families[j].iter().any(gives_away)));
    removed.sort_unstable();
    removed
}
