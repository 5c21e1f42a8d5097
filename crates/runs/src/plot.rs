//! Figures as data, for a page to draw.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::summary::Spread;

/// Plots that share their series and their legend.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Panel {
    /// Its heading, which may be empty.
    pub title: String,
    /// The name of each series.
    pub series: Vec<String>,
    /// The plots.
    pub plots: Vec<Plot>,
}

/// Means with error bars, at evenly spaced places.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Plot {
    /// What is measured.
    pub title: String,
    /// What varies from left to right.
    pub across: String,
    /// Its values.
    pub labels: Vec<String>,
    /// For each series, its figure at each label.
    pub values: Vec<Vec<Option<Spread>>>,
    /// Values that the vertical axis must reach too, so that plots can be compared by eye.
    pub reach: Vec<f64>,
}

/// Points in the unit square.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Scatter {
    /// What they are.
    pub title: String,
    /// Each in hundredths, rightwards and upwards.
    pub points: Vec<[u8; 2]>,
}

impl Scatter {
    /// Each of the `columns` is scaled to its range.
    pub fn of(title: String, columns: [&[f64]; 2]) -> Self {
        let [across, up] = columns.map(|values| {
            let (low, high) = values
                .iter()
                .fold((f64::MAX, f64::MIN), |(low, high), &value| (low.min(value), high.max(value)));
            values.iter().map(move |value| (100.0 * (value - low) / (high - low)).round() as u8)
        });
        Self { title, points: Vec::from_iter(BTreeSet::from_iter(across.zip(up).map(<[u8; 2]>::from))) }
    }
}
