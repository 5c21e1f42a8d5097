//! The steps of preprocessing that are plain arithmetic, for a runtime that is to repeat them.

use std::collections::BTreeMap;

use super::columns::Column;
use super::{Encoding, Preprocessor};
use crate::rows::ImageShape;
use crate::spelling::folded;
use crate::survey::amounts::{Scale, Term};
use crate::survey::levels::{Lookup, category_key};
use crate::survey::moments::Standard;
use crate::table::ColumnType;

/// What a [`Preprocessor`] does once files are decoded, images resized, and texts split or embedded.
#[derive(Debug, Clone)]
pub enum Numeric {
    /// Rows of this shape are flattened, and give these inputs, each from one column; in `f64` if the flag is set.
    Scaled(Vec<usize>, Vec<(usize, Term)>, bool),
    /// Values are divided by white. If the flag is set white is 255; else it is 1, but 255 in an image that has a
    /// value of 2 or more. They are then divided by the number, or with none are rounded to a byte's levels.
    Pixels(ImageShape, bool, Option<f32>),
    /// Each term's count is kept if the flag is set, and else capped at 1.
    Terms(Vec<String>, bool),
    /// A row is an embedding, which gives these inputs, and then the counts of terms, as in [`Self::Terms`].
    Beside(Vec<(usize, Term)>, Vec<String>, bool),
    /// Each column gives some inputs, in this order.
    Table(Vec<NumericColumn>),
}

/// What a column of a table becomes: its `terms`, then its gap, then its levels.
#[derive(Debug, Clone)]
pub struct NumericColumn {
    /// Its name.
    pub name: String,
    /// The inputs of its number, which are 0 for a gap. A date or a duration is its seconds.
    pub terms: Vec<Term>,
    /// Whether an input is 1 for a gap.
    pub has_gaps: bool,
    /// The numbers that are gaps, as NaN is.
    pub markers: Vec<f64>,
    /// How many inputs are each 1 for some strings.
    pub levels: usize,
    /// Each of those strings, with its level.
    pub spellings: BTreeMap<String, usize>,
}

impl Preprocessor {
    /// Its arithmetic.
    pub fn numeric(&self) -> Numeric {
        let term = |standard: Standard, reach: f64| Term::Scaled(Scale { reach, ..Scale::plain(standard) });
        let each = |columns: &[Standard], reach| {
            Vec::from_iter(columns.iter().map(|&own| term(own, reach)).enumerate())
        };
        match &self.encoding {
            Encoding::Array(flat) => {
                let terms = [each(flat.scaling.columns(), flat.reach), flat.added.clone()].concat();
                Numeric::Scaled(flat.shape.clone(), terms, flat.is_wide)
            }
            Encoding::Embedding { scaling, words: Some(words), .. } => {
                Numeric::Beside(each(scaling.columns(), Standard::CLIP), words.terms().to_vec(), words.counts)
            }
            Encoding::Embedding { scaling, .. } => {
                Numeric::Scaled(vec![self.width()], each(scaling.columns(), Standard::CLIP), false)
            }
            Encoding::Sparse(scaling) => {
                let kept = scaling.kept.iter().enumerate();
                let terms = kept.map(|(input, &(column, _))| {
                    (column as usize, term(scaling.standard(input), Standard::CLIP))
                });
                Numeric::Scaled(vec![scaling.width], terms.collect(), false)
            }
            Encoding::Images(model) => {
                let is_white_255 = model.scale.is_some_and(|scale| scale.to_255 && scale.floats);
                Numeric::Pixels(model.shape, is_white_255, model.brightest())
            }
            Encoding::Text(vocabulary) => Numeric::Terms(vocabulary.terms().to_vec(), vocabulary.counts),
            Encoding::Table(columns) => {
                Numeric::Table(columns.columns.iter().map(|column| self.of_column(column)).collect())
            }
        }
    }

    fn of_column(&self, column: &Column) -> NumericColumn {
        let markers = || self.missing.iter().chain(&column.schema.missing).flatten();
        let lookup = Lookup::new(column.levels.iter().map(Vec::as_slice), category_key);
        // The spellings that training saw, and the likeliest others that would be read as one of them.
        let seen = column.levels.iter().flatten();
        let likely = seen.flat_map(|own| {
            [own.clone(), folded(own), own.to_uppercase(), format!("{own}.0"), category_key(own)]
        });
        let mut spellings = BTreeMap::from_iter(
            likely.filter_map(|own| Some((lookup.place(&own)?, own))).map(|(level, own)| (own, level)),
        );
        let gap = lookup.place("").filter(|_| column.schema.holds != ColumnType::Number);
        spellings.extend(gap.into_iter().flat_map(|gap| markers().map(move |marker| (marker.clone(), gap))));
        let amount = column.amount.as_ref();
        let terms =
            amount.into_iter().flat_map(|own| [Term::Scaled(own.scale)].into_iter().chain(own.added.clone()));
        let numbers =
            markers().filter_map(|marker| marker.parse().ok()).filter(|number: &f64| number.is_finite());
        NumericColumn {
            name: column.name.clone(),
            terms: terms.collect(),
            has_gaps: amount.is_some_and(|own| own.has_gaps),
            markers: numbers.chain(amount.and_then(|own| own.scale.code)).collect(),
            levels: column.levels.len(),
            spellings,
        }
    }
}
