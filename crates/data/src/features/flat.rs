//! An array's rows, flattened and standardised.

use serde::{Deserialize, Serialize};

use super::scaling::Scaling;
use super::white::White;
use crate::read::array_file::ArrayRow;
use crate::survey::amounts::Term;
use crate::survey::moments::Standard;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Flat {
    pub shape: Vec<usize>,
    pub scaling: Scaling,
    /// Each input is clipped this far from 0.
    pub reach: f64,
    /// Whether values are centred before they are rounded to `f32`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_wide: bool,
    /// The inputs that follow the array's own, each with the column that it is made from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<(usize, Term)>,
    /// If the values may be pixels.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub white: Option<White>,
}

impl Flat {
    pub fn plain(shape: Vec<usize>, scaling: Scaling) -> Self {
        Self { shape, scaling, reach: Standard::REACH, is_wide: false, added: Vec::new(), white: None }
    }

    pub fn is_sound(&self) -> bool {
        self.scaling.width() > 0 && self.added.iter().all(|(column, _)| *column < self.scaling.width())
    }

    pub fn width(&self) -> usize {
        self.scaling.width() + self.added.len()
    }

    pub fn names(&self, name: &dyn Fn(usize) -> String) -> Vec<String> {
        let added = self.added.iter().map(|(column, term)| term.name(&name(*column)));
        (0..self.scaling.width()).map(name).chain(added).collect()
    }

    /// The inputs of `row`, in which NaN is a gap and `white` is `data.white`; or what is wrong with it.
    pub fn inputs(&self, row: ArrayRow, white: Option<u8>) -> Result<Vec<f32>, String> {
        let factor = self.white.map_or(Ok(1.0), |own| own.factor(&row.dense(), white))?;
        let mut values = vec![0.0; self.scaling.width()];
        row.visit(self.is_wide, |column, value| values[column] = value * f64::from(factor));
        let known = |value: f64| Some(value).filter(|value| !value.is_nan());
        let scaled = |(&value, column): (&f64, &Standard)| {
            known(value).map_or(0.0, |value| column.within(self.reach, value))
        };
        let added = self
            .added
            .iter()
            .map(|(column, term)| known(values[*column]).map_or(0.0, |value| term.apply(value)));
        Ok(values.iter().zip(self.scaling.columns()).map(scaled).chain(added).collect())
    }
}
