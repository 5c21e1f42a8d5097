//! The words that follow an embedding, as inputs of their own.

use causalrep_data::{Inputs, Preprocessor, Sparse};

use super::TrainingSet;

pub(crate) struct Words {
    /// The place of the first among all inputs.
    pub first: usize,
    /// Of the rows that were asked for, in their order.
    pub inputs: Inputs,
    preprocessor: Preprocessor,
}

impl Words {
    /// `None` unless words follow an embedding in `set`.
    pub fn of(set: &TrainingSet, rows: &[usize]) -> Option<Self> {
        let (first, preprocessor) = set.preprocessor.words_beside()?;
        let Inputs::Sparse(all) = set.inputs else { return None };
        let mut words = Sparse::new(preprocessor.width());
        for &row in rows {
            words.push(
                all.row(row)
                    .iter()
                    .filter_map(|&(input, value)| Some((input.checked_sub(first as u32)?, value))),
            );
        }
        Some(Self { first, inputs: Inputs::Sparse(words), preprocessor })
    }

    /// `set` as if it had no embedding, if these are of all its rows.
    pub fn alone<'a>(&'a self, set: &TrainingSet<'a>) -> TrainingSet<'a> {
        let Self { inputs, preprocessor, .. } = self;
        TrainingSet { inputs, preprocessor, names: preprocessor.names(), descriptions: None, ..set.clone() }
    }
}

impl TrainingSet<'_> {
    /// The inputs before any words that follow an embedding.
    pub fn width_before_words(&self) -> usize {
        Some(self.preprocessor.embedding_scales().len())
            .filter(|&width| width > 0)
            .unwrap_or(self.inputs.width())
    }
}
