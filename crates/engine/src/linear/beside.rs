//! An embedding and the words beside it, each held in the form that multiplies it fastest.

use causalrep_metrics::linalg::{Matrix, Operator};

use crate::rows::{Block, TrainingSet, Words};

pub(super) struct Beside {
    embedding: Matrix,
    words: Words,
    places: Vec<usize>,
}

impl Beside {
    /// `None` unless words follow an embedding in `set`.
    pub fn of(set: &TrainingSet, rows: &[usize]) -> Option<Self> {
        let words = Words::of(set, rows)?;
        let embedding = set.block(rows).columns(&Vec::from_iter(0..words.first));
        Some(Self { embedding, words, places: (0..rows.len()).collect() })
    }

    fn words(&self) -> Block<'_> {
        Block::new(&self.words.inputs, &self.places)
    }
}

impl Operator for Beside {
    fn size(&self) -> [usize; 2] {
        [self.places.len(), self.words.first + self.words.inputs.width()]
    }

    fn times(&self, right: &Matrix) -> Matrix {
        let (of_embedding, of_words) = right.split_at_row(self.words.first);
        self.embedding.times(&of_embedding.to_owned()) + self.words().times(&of_words.to_owned())
    }

    fn transposed_times(&self, right: &Matrix) -> Matrix {
        let mut sums = Matrix::zeros(self.size()[1], right.ncols());
        let (mut of_embedding, mut of_words) = sums.split_at_row_mut(self.words.first);
        of_embedding.copy_from(self.embedding.transposed_times(right));
        of_words.copy_from(self.words().transposed_times(right));
        sums
    }

    fn moments(&self) -> [Vec<f64>; 2] {
        let [of_embedding, of_words] = [self.embedding.moments(), self.words().moments()];
        [0, 1].map(|moment| [&of_embedding[moment][..], &of_words[moment]].concat())
    }
}
