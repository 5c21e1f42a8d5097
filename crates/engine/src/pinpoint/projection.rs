//! The directions along which rows are put into broad clusters.

use causalrep_data::{Inputs, Sparse};
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_models::Principal;

use crate::error::Error;
use crate::rows::{Block, TrainingSet};

#[derive(Clone)]
pub(super) struct Projection {
    /// `[inputs, directions]`
    pub axes: Matrix,
    /// Of texts: what each term counts as, wherever it occurs.
    pub rarities: Option<Vec<f32>>,
}

impl Projection {
    /// Latent semantic analysis of single words, along about so many directions.
    pub fn of_words(set: &TrainingSet, sample: &[usize], width: usize) -> Result<Self, Error> {
        let rows = set.inputs.rows();
        let mut documents = vec![0.0_f32; set.inputs.width()];
        (0..rows)
            .for_each(|row| set.inputs.visit(row, |term, value| documents[term] += f32::from(value != 0.0)));
        let rarity = |(term, count): (usize, f32)| {
            if count > 0.0 && !set.is_phrase(term) { (rows as f32 / count).ln() } else { 0.0 }
        };
        let rarities = Vec::from_iter(documents.into_iter().enumerate().map(rarity));
        let (weighted, random) =
            (weighted(set.inputs, sample, &rarities), &mut set.random("topical directions"));
        let Principal { directions, mean, .. } =
            Principal::fit(&Block::new(&weighted, &Vec::from_iter(0..sample.len())), width, random)?;
        let mean = linalg::column(&mean);
        Ok(Self {
            axes: linalg::hstack(&directions, &(&mean / mean.norm_l2().max(f64::EPSILON))),
            rarities: Some(rarities),
        })
    }

    /// Each text has the same length before and after, or clusters would be of lengths.
    pub fn apply(&self, inputs: &Inputs, rows: &[usize]) -> Matrix {
        let Some(rarities) = &self.rarities else { return Block::new(inputs, rows).times(&self.axes) };
        let mut scores =
            Block::new(&weighted(inputs, rows, rarities), &Vec::from_iter(0..rows.len())).times(&self.axes);
        for mut row in scores.row_iter_mut() {
            row /= row.norm_l2().max(f64::EPSILON);
        }
        scores
    }
}

fn weighted(inputs: &Inputs, rows: &[usize], rarities: &[f32]) -> Inputs {
    let mut weighted = Sparse::new(rarities.len());
    for &row in rows {
        let mut words = Vec::new();
        inputs.visit(row, |term, value| {
            words.extend((value * rarities[term] != 0.0).then_some((term as u32, rarities[term])))
        });
        let length = words.iter().map(|(_, value)| value * value).sum::<f32>().sqrt().max(f32::EPSILON);
        weighted.push(words.into_iter().map(|(term, value)| (term, value / length)));
    }
    Inputs::Sparse(weighted)
}
