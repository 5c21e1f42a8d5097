//! The way back from inputs to the columns that they were made of.

use serde::Serialize;

use super::{Encoding, Preprocessor};
use crate::survey::moments::Standard;

/// What gives one column of a row.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Unit {
    /// `mean + sd × input`
    Number {
        /// The place of that input.
        input: usize,
        /// Its centre.
        mean: f64,
        /// Its scale, which is 0 if the column is constant or unused.
        sd: f64,
    },
    /// The level whose input is the largest.
    Category {
        /// The place of the first level's input.
        input: usize,
        /// With "" for a gap.
        levels: Vec<String>,
    },
    /// Nothing: it was read by its words.
    Text,
}

impl Preprocessor {
    /// One for each value of an array, an image or an embedding, or for each column of a table. Empty for words.
    pub fn units(&self) -> Vec<Unit> {
        let number = |(input, Standard { mean, sd })| Unit::Number { input, mean, sd };
        match &self.encoding {
            Encoding::Array(flat) => flat.scaling.columns().iter().copied().enumerate().map(number).collect(),
            Encoding::Embedding { scaling, .. } => {
                scaling.columns().iter().copied().enumerate().map(number).collect()
            }
            Encoding::Sparse(scaling) => {
                let mut units = vec![number((0, Standard { mean: 0.0, sd: 0.0 })); scaling.width];
                for (input, &(column, _)) in scaling.kept.iter().enumerate() {
                    units[column as usize] = number((input, scaling.standard(input)));
                }
                units
            }
            Encoding::Images(model) => {
                let white = if model.scale.is_some_and(|scale| scale.to_255) { 255.0 } else { 1.0 };
                let sd = white * f64::from(model.brightest().unwrap_or(1.0));
                (0..model.shape.values()).map(|input| Unit::Number { input, mean: 0.0, sd }).collect()
            }
            Encoding::Text(_) => Vec::new(),
            Encoding::Table(columns) => (columns.columns.iter().zip(columns.sources()))
                .map(|(column, (_, inputs))| match &column.amount {
                    Some(amount) => number((inputs.start, amount.scale.standard)),
                    None if column.levels.is_empty() => Unit::Text,
                    None => Unit::Category {
                        input: inputs.start,
                        levels: column.levels.iter().map(|level| level[0].clone()).collect(),
                    },
                })
                .collect(),
        }
    }

    /// That of a row of arrays or pixels; else the number of [`Self::units`].
    pub fn row_shape(&self) -> Vec<usize> {
        match &self.encoding {
            Encoding::Array(flat) => flat.shape.clone(),
            Encoding::Images(model) => vec![model.shape.height, model.shape.width, model.shape.channels],
            _ => vec![self.units().len()],
        }
    }
}
