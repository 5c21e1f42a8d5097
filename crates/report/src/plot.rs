//! Plots of means with error bars.

use causalrep_runs::plot::{Panel, Plot};
use causalrep_runs::summary::Spread;

use crate::scale::{Scale, Tick};

const HORIZONTAL: [f64; 2] = [46.0, 316.0];
const VERTICAL: [f64; 2] = [180.0, 10.0];
/// The characters that fit along the horizontal axis.
const AXIS_LETTERS: usize = 48;

pub(crate) struct Chart<'a> {
    pub plot: &'a Plot,
    pub across: Vec<Tick>,
    pub up: Vec<Tick>,
    /// Whether the axis is numeric, so that a line between its values means something.
    pub joined: bool,
    pub series: Vec<Vec<Point>>,
}

pub(crate) struct Point {
    pub x: f64,
    pub y: f64,
    pub bar: (f64, f64),
    pub label: String,
}

pub(crate) fn charts(panel: &Panel) -> Vec<Chart<'_>> {
    panel.plots.iter().map(|plot| chart(plot, &panel.series)).collect()
}

/// Values are evenly spaced, which suits words and grids in powers of ten alike.
fn chart<'a>(plot: &'a Plot, names: &[String]) -> Chart<'a> {
    let (labels, count) = (&plot.labels, names.len() as f64);
    let ends = plot.values.iter().flatten().flatten().flat_map(Spread::bar);
    let up = Scale::covering(ends.chain(plot.reach.iter().copied()), VERTICAL);
    let slot = (HORIZONTAL[1] - HORIZONTAL[0]) / labels.len().max(1) as f64;
    let centre = |place: usize| HORIZONTAL[0] + (place as f64 + 0.5) * slot;
    let joined = labels.iter().all(|label| label.parse::<f64>().is_ok());
    let series = |(series, (name, values)): (usize, (&String, &Vec<Option<Spread>>))| {
        let aside =
            (series as f64 - (count - 1.0) / 2.0) * (0.6 * slot / count).min(if joined { 3.0 } else { 24.0 });
        let point = |(place, (label, spread)): (usize, (&String, &Option<Spread>))| {
            let spread = spread.as_ref()?;
            let (bar, label) =
                (spread.bar().map(|end| up.at(end)).into(), format!("{name} {label}: {spread}"));
            Some(Point { x: (centre(place) + aside).round(), y: up.at(spread.mean), bar, label })
        };
        labels.iter().zip(values).enumerate().filter_map(point).collect()
    };
    // Numbers are thinned; words are cut short, as each is needed.
    let room = if joined { AXIS_LETTERS } else { (AXIS_LETTERS / labels.len().max(1)).max(5) - 1 };
    let widest = labels.iter().map(|label| label.chars().count().min(room) + 1).max().unwrap_or(1);
    let tick = |(place, label): (usize, &String)| Tick {
        at: centre(place).round(),
        label: format!("{label:.room$}"),
    };
    Chart {
        plot,
        across: labels
            .iter()
            .enumerate()
            .step_by((labels.len() * widest).div_ceil(AXIS_LETTERS).max(1))
            .map(tick)
            .collect(),
        joined,
        series: names.iter().zip(&plot.values).enumerate().map(series).collect(),
        up: up.ticks(),
    }
}
