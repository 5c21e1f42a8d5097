//! Rows that are copies of one another. On both sides of a split, they would let a model pass by remembering them.

use std::collections::HashMap;
use std::ops::Range;

use causalrep_metrics::Subjects;
use rayon::prelude::*;

use super::identities::hash;
use super::images::{Images, Pixels};
use super::inputs::Inputs;

/// Equal rows repeat by nature if they are this share of all, or if chance explains this share of their repeats.
pub(crate) const BY_NATURE: f64 = 0.05;
/// The rows by which values are counted: the fewer, the wider they are.
const SAMPLE: [usize; 2] = [256, 4096];
const SAMPLED_VALUES: usize = 1 << 20;

/// The rows of `parts`, one after another, with each set of copies as one subject. `columns` are the inputs that each
/// column of a table makes.
pub(crate) fn copies(parts: &[&Inputs], columns: &[Range<usize>]) -> Subjects {
    let hashes = parts.iter().flat_map(|inputs| {
        (0..inputs.rows()).into_par_iter().map(|row| hash_of(inputs, row)).collect::<Vec<_>>()
    });
    let equal = Subjects::of(hashes);
    if equal.are_rows() {
        return equal;
    }
    let (sizes, rows) = (equal.sizes(), equal.rows() as f64);
    let census = Census::of(parts, columns, equal.rows());
    let is_natural = equal.each(|row| {
        let size = sizes[equal.code(row)];
        size == 1.0 || size > BY_NATURE * rows || rows * census.chance_of(row) > BY_NATURE * (size - 1.0)
    });
    Subjects::of((0..equal.rows()).map(|row| if is_natural[row] { Err(row) } else { Ok(equal.code(row)) }))
}

fn hash_of(inputs: &Inputs, row: usize) -> u64 {
    match inputs {
        Inputs::Images(Images { pixels: Pixels::Floats(_), .. }) => {
            hash(bytemuck::cast_slice::<f32, u8>(&inputs.batch(&[row])))
        }
        Inputs::Images(images) => hash(&*images.image(row)),
        Inputs::Dense(dense) => hash(bytemuck::cast_slice::<f32, u8>(&dense.row(row))),
        Inputs::Sparse(sparse) => {
            hash(Vec::from_iter(sparse.row(row).iter().map(|&(column, value)| (column, value.to_bits()))))
        }
    }
}

/// How common each value of each column is.
struct Census<'a> {
    parts: &'a [&'a Inputs],
    columns: &'a [Range<usize>],
    shares: HashMap<(usize, u64), f64>,
}

impl<'a> Census<'a> {
    fn of(parts: &'a [&'a Inputs], columns: &'a [Range<usize>], rows: usize) -> Self {
        let mut census = Self { parts, columns, shares: HashMap::new() };
        let width = census.values(0).len().max(1);
        let count = (SAMPLED_VALUES / width).clamp(SAMPLE[0], SAMPLE[1]).min(rows);
        for place in 0..count {
            for value in census.values(place * rows / count) {
                *census.shares.entry(value).or_default() += 1.0 / count as f64;
            }
        }
        census
    }

    /// The chance that another row equals `row`, were the columns independent. What most rows have counts as certain,
    /// since it often follows from the rest, as the zeros beside a one do.
    fn chance_of(&self, row: usize) -> f64 {
        let shares =
            self.values(row).into_iter().map(|value| self.shares.get(&value).copied().unwrap_or(0.0));
        shares.filter(|&share| share <= 0.5).product()
    }

    /// Each column that is not all zeros in `row`, with a hash of its value. A wide row is known by its first ones.
    fn values(&self, mut row: usize) -> Vec<(usize, u64)> {
        let mut values: Vec<(usize, u64)> = Vec::new();
        let mut parts = self
            .parts
            .iter()
            .skip_while(|part| row.checked_sub(part.rows()).inspect(|&rest| row = rest).is_some());
        let Some(inputs) = parts.next() else { return values };
        inputs.visit(row, |input, value| {
            let column = match self.columns {
                [] => input,
                columns => columns.partition_point(|own| own.end <= input),
            };
            let is_full = values.len() == SAMPLED_VALUES / SAMPLE[0];
            match values.last_mut() {
                _ if value == 0.0 || is_full => {}
                Some((last, own)) if *last == column => *own = hash((*own, input, value.to_bits())),
                _ => values.push((column, hash((input, value.to_bits())))),
            }
        });
        values
    }
}
