use rand::seq::SliceRandom;

use crate::{Images, stream};

/// Labelled images.
#[derive(Debug, Clone)]
pub struct Examples {
    /// The inputs.
    pub images: Images,
    /// Each row's class, as an index into [`Dataset::classes`].
    pub labels: Vec<usize>,
}

/// Rows to evaluate on. Only these carry groups, so training cannot read any.
#[derive(Debug, Clone)]
pub struct Split {
    /// The name under which results are reported.
    pub name: String,
    /// How it differs from the training rows, in a few words.
    pub description: String,
    /// The rows.
    pub examples: Examples,
    /// Each row's value of the shortcut, as an index into [`Dataset::attributes`].
    pub attributes: Vec<usize>,
}

/// Training rows and the splits to evaluate on.
#[derive(Debug, Clone)]
pub struct Dataset {
    /// One line on what this is.
    pub description: String,
    /// The names of the classes.
    pub classes: Vec<String>,
    /// The names of the shortcut's values.
    pub attributes: Vec<String>,
    /// Everything that training may see.
    pub train: Examples,
    /// The evaluation splits.
    pub splits: Vec<Split>,
}

/// Divides `0..rows` at random into rows to fit and `held_out` rows to validate on, both shuffled.
pub fn hold_out(rows: usize, held_out: usize, seed: u64) -> (Vec<usize>, Vec<usize>) {
    let mut fit: Vec<usize> = (0..rows).collect();
    fit.shuffle(&mut stream(seed, "hold-out"));
    let validation = fit.split_off(rows.saturating_sub(held_out));
    (fit, validation)
}
