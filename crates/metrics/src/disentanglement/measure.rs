//! What every score against the true factors has in common, and the macro that lists them.

use std::collections::BTreeMap;

use rand::Rng;

use super::{Dci, Factor, Mig, Supervised, dci, mig, uncertainty};
use crate::{Interval, Matrix, NumericError};

/// A code beside its true factors. It keeps the work that several scores share.
pub struct Comparison<'a> {
    pub(super) codes: &'a Matrix,
    pub(super) factors: &'a [Factor],
    random: &'a mut dyn Rng,
    mig: Option<Mig>,
    dci: Option<Dci>,
}

impl<'a> Comparison<'a> {
    /// `random` grows DCI's forests.
    pub fn new(codes: &'a Matrix, factors: &'a [Factor], random: &'a mut dyn Rng) -> Self {
        Self { codes, factors, random, mig: None, dci: None }
    }

    /// The mutual information gap, with its matrix.
    pub fn mig(&mut self) -> Result<&Mig, NumericError> {
        let found = self.mig.take().map_or_else(|| mig(self.codes, self.factors), Ok)?;
        Ok(self.mig.insert(found))
    }

    /// DCI's three scores, with its matrix.
    pub fn dci(&mut self) -> Result<&Dci, NumericError> {
        let found = self.dci.take().map_or_else(|| dci(self.codes, self.factors, &mut self.random), Ok)?;
        Ok(self.dci.insert(found))
    }

    pub(super) fn intervals(&mut self) -> Result<BTreeMap<String, Interval>, NumericError> {
        let values = [self.mig()?.gap, self.dci()?.disentanglement];
        uncertainty::intervals(self.codes, self.factors, values, self.random)
    }
}

/// One score against the true factors. Higher is better.
#[derive(Debug)]
pub struct Measure {
    /// Its key in JSON, and its name in a sweep.
    pub key: &'static str,
    /// Its name in tables.
    pub label: &'static str,
    /// What it says, as a sentence.
    pub meaning: &'static str,
    /// Whether a table of several methods has a column for it.
    pub is_headline: bool,
    /// Computes it.
    pub compute: fn(&mut Comparison) -> Result<f64, NumericError>,
    pub(super) read: fn(&Supervised) -> Option<f64>,
}

impl Measure {
    /// Its value among `scores`. Scores that were stored before it was added lack it.
    pub fn of(&self, scores: &Supervised) -> Option<f64> {
        (self.read)(scores)
    }

    /// The same with its 95% interval, if it has one.
    pub fn interval(&self, scores: &Supervised) -> Option<Interval> {
        scores.intervals.get(self.key).copied()
    }

    /// That value as text, with its interval if it has one.
    pub fn shown(&self, scores: &Supervised) -> Option<String> {
        let value = self.of(scores)?;
        Some(self.interval(scores).map_or_else(|| format!("{value:.3}"), |interval| interval.to_string()))
    }
}

/// Declares `Supervised`, with a field for each score, and `MEASURES`, which describes those fields.
macro_rules! measures {
    ($($key:ident: $stored:ty {
        label: $label:literal,
        meaning: $meaning:literal,
        is_headline: $is_headline:literal,
        compute: $compute:expr,
    })*) => {
        /// The scores against the true factors. Higher is better for each.
        #[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        pub struct Supervised {
            /// The factors that vary.
            pub factors: Vec<String>,
            $(#[doc = concat!($label, ". ", $meaning)] pub $key: $stored,)*
            /// For each column and factor: their mutual information, as a share of the factor's entropy.
            pub information: Vec<Vec<f64>>,
            /// For each column and factor: the column's share in predicting the factor.
            pub importance: Vec<Vec<f64>>,
            /// The 95% intervals of `mig` and `dci`.
            #[serde(default)]
            pub intervals: std::collections::BTreeMap<String, crate::Interval>,
        }

        /// Every score against the true factors, in the order to show them.
        pub const MEASURES: &[Measure] = &[$(Measure {
            key: stringify!($key),
            label: $label,
            meaning: $meaning,
            is_headline: $is_headline,
            compute: $compute,
            read: |scores| scores.$key.into(),
        }),*];

        impl Comparison<'_> {
            /// Every score, for factors of these `names`.
            pub fn scores(&mut self, names: Vec<String>) -> Result<Supervised, crate::NumericError> {
                let mut compute = |score: fn(&mut Comparison) -> Result<f64, crate::NumericError>| score(self);
                Ok(Supervised {
                    factors: names,
                    $($key: compute($compute)?.into(),)*
                    information: self.mig()?.information.clone(),
                    importance: self.dci()?.importance.clone(),
                    intervals: self.intervals()?,
                })
            }
        }
    };
}

pub(super) use measures;
