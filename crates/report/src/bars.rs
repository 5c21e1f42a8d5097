//! The table of methods by split, laid out as bars.

use causalrep_runs::metrics::Metrics;

use crate::scale::{Scale, Tick};

const LEFT: f64 = 36.0;
const BAR: f64 = 36.0;
const GAP: f64 = 30.0;
/// The coordinates of 0 and 1.
const VERTICAL: [f64; 2] = [190.0, 16.0];

pub(crate) struct BarChart {
    pub title: &'static str,
    pub width: f64,
    pub ticks: Vec<Tick>,
    pub splits: Vec<Tick>,
    pub bars: Vec<Bar>,
}

pub(crate) struct Bar {
    /// The method's place in the legend.
    pub series: usize,
    pub x: f64,
    pub y: f64,
    pub height: f64,
    pub value: f64,
}

impl BarChart {
    /// Draws figure number `figure` of each headline. An R² under 0 gets no bar.
    pub fn new(title: &'static str, metrics: &Metrics, figure: usize) -> Self {
        let scale = Scale::covering([0.0, 1.0], VERTICAL);
        let group = metrics.methods.len().max(3) as f64 * BAR + GAP;
        let (mut splits, mut bars) = (Vec::new(), Vec::new());
        for (index, split) in metrics.splits.iter().enumerate() {
            let centre = LEFT + (index as f64 + 0.5) * group;
            splits.push(Tick { at: centre, label: split.name.clone() });
            for (series, scores) in metrics.methods.values().enumerate() {
                let Some(value) = scores
                    .get(&split.name)
                    .map(|scores| scores.headline()[figure].1)
                    .filter(|value| value.is_finite())
                else {
                    continue;
                };
                let x = centre + (series as f64 - metrics.methods.len() as f64 / 2.0) * BAR;
                bars.push(Bar {
                    series,
                    x,
                    y: scale.at(value.max(0.0)),
                    height: VERTICAL[0] - scale.at(value.max(0.0)),
                    value,
                });
            }
        }
        Self { title, width: LEFT + splits.len() as f64 * group, ticks: scale.ticks(), splits, bars }
    }
}
