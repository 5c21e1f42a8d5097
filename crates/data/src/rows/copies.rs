//! Rows that are copies of one another. On both sides of a split, they would let a model pass by remembering them.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use rayon::prelude::*;

use super::images::{Images, Pixels};
use super::inputs::Inputs;
use super::labels::Labels;

/// A larger set of equal rows is a common kind of row, which no split can do without.
const LARGEST_SHARE: f64 = 0.05;
/// Rows of a few categories are equal by chance, and then often differ in their labels. Copies hardly ever do.
const MOST_DISAGREEING: f64 = 0.1;
/// Up to this share of the rows, keeping them together does no harm either way.
const FEW: f64 = 0.1;

/// What tells one row from another: hashes of its inputs and of its label.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RowKey {
    pub(crate) inputs: u64,
    pub(crate) label: u64,
}

impl RowKey {
    /// Of every row.
    pub fn all(inputs: &Inputs, labels: Option<&Labels>) -> Vec<Self> {
        let key = |row: usize| {
            let inputs = match inputs {
                Inputs::Images(Images { pixels: Pixels::Floats(_), .. }) => {
                    hash(bytemuck::cast_slice::<f32, u8>(&inputs.batch(&[row])))
                }
                Inputs::Images(images) => hash(&*images.image(row)),
                Inputs::Dense(dense) => hash(bytemuck::cast_slice::<f32, u8>(&dense.row(row))),
                Inputs::Sparse(sparse) => hash(Vec::from_iter(
                    sparse.row(row).iter().map(|&(column, value)| (column, value.to_bits())),
                )),
            };
            let label = match labels {
                Some(Labels::Classes(classes)) => classes[row] as u64,
                Some(Labels::Values(values)) => values[row].to_bits(),
                None => 0,
            };
            Self { inputs, label }
        };
        (0..inputs.rows()).into_par_iter().map(key).collect()
    }
}

pub(crate) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// For each row, the first row that it is a copy of, or else itself.
pub fn originals(keys: &[RowKey]) -> Vec<usize> {
    let mut sets: HashMap<u64, (usize, f64)> = HashMap::new();
    keys.iter().enumerate().for_each(|(row, key)| sets.entry(key.inputs).or_insert((row, 0.0)).1 += 1.0);
    let rows = keys.len() as f64;
    let original = |(row, key): (usize, &RowKey)| match sets[&key.inputs] {
        (first, size) if size <= LARGEST_SHARE * rows => first,
        _ => row,
    };
    let originals: Vec<usize> = keys.iter().enumerate().map(original).collect();
    let copies = || (0..keys.len()).filter(|&row| originals[row] != row);
    let count = copies().count() as f64;
    let disagreeing = copies().filter(|&row| keys[row] != keys[originals[row]]).count() as f64;
    if count > FEW * rows && disagreeing > MOST_DISAGREEING * count {
        (0..keys.len()).collect()
    } else {
        originals
    }
}
