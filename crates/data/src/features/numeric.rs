//! The steps of preprocessing that are plain arithmetic, for a runtime that is to repeat them.

use super::columns::Coding;
use super::{Encoding, Preprocessor};
use crate::rows::ImageShape;
use crate::spelling::folded;
use crate::survey::amounts::Scale;
use crate::survey::moments::Standard;

/// What a [`Preprocessor`] does once files are decoded, images resized, and texts split or embedded.
#[derive(Debug, Clone)]
pub enum Numeric {
    /// Rows of this shape are flattened, and each value is standardised; in `f64` if the flag is set.
    Scaled(Vec<usize>, Vec<Standard>, bool),
    /// Of rows of this width, these columns are kept and standardised.
    Selected(usize, Vec<(u32, Standard)>),
    /// Values are divided by white, and rounded to a byte's levels. If the flag is set white is 255;
    /// else it is 1, but 255 in an image that has a value of 2 or more.
    Pixels(ImageShape, bool),
    /// Each term's count is kept if the flag is set, and else capped at 1.
    Terms(Vec<String>, bool),
    /// Each named column gives some inputs, in this order.
    Table(Vec<(String, NumericColumn)>),
}

/// What a column of a table becomes.
#[derive(Debug, Clone)]
pub enum NumericColumn {
    /// Scaled, and 0 if missing. If the flag is set, a second input is 1 if it is missing. A date is its seconds since 1970.
    Number(Scale, bool),
    /// An input for each category, which is 1 if the cell has one of its spellings. "" is missing.
    Categories(Vec<[String; 2]>),
    /// An input for each of some words and phrases.
    Terms,
}

impl Preprocessor {
    /// Its arithmetic.
    pub fn numeric(&self) -> Numeric {
        match &self.encoding {
            Encoding::Array { shape, scaling, is_wide } => {
                Numeric::Scaled(shape.clone(), scaling.columns().to_vec(), *is_wide)
            }
            Encoding::Embedding { scaling, .. } => {
                Numeric::Scaled(vec![self.width()], scaling.columns().to_vec(), false)
            }
            Encoding::Sparse(scaling) => {
                let kept = scaling
                    .kept
                    .iter()
                    .enumerate()
                    .map(|(input, &(column, _))| (column, scaling.standard(input)));
                Numeric::Selected(scaling.width, kept.collect())
            }
            Encoding::Images { shape, scale } => {
                Numeric::Pixels(*shape, scale.is_some_and(|scale| scale.to_255 && scale.floats))
            }
            Encoding::Text(vocabulary) => Numeric::Terms(vocabulary.terms().to_vec(), vocabulary.counts),
            Encoding::Table(columns) => {
                let numeric = |coding: &Coding| match coding {
                    &Coding::Number { scale, indicator, .. } => NumericColumn::Number(scale, indicator),
                    Coding::Terms(_) => NumericColumn::Terms,
                    Coding::ExactCategories(levels) => NumericColumn::Categories(
                        levels.iter().map(|level| [level.clone(), level.clone()]).collect(),
                    ),
                    Coding::Categories(levels) => NumericColumn::Categories(
                        levels.iter().map(|level| [level.clone(), folded(level)]).collect(),
                    ),
                };
                Numeric::Table(
                    columns.0.iter().map(|column| (column.name.clone(), numeric(&column.coding))).collect(),
                )
            }
        }
    }
}
