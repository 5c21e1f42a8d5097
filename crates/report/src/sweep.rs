//! The page of a sweep: each figure against one axis, with error bars.

use std::collections::{BTreeMap, BTreeSet};

use askama::Template;
use causalrep_runs::config::Method;
use causalrep_runs::summary::{Row, Summary};

use crate::ReportError;
use crate::scale::{Scale, Tick};

const HORIZONTAL: [f64; 2] = [46.0, 316.0];
const VERTICAL: [f64; 2] = [180.0, 10.0];
/// The table has the rest.
const MOST_PANELS: usize = 24;
/// The characters that fit along the horizontal axis.
const AXIS_LETTERS: usize = 44;
const LONGEST_LABEL: usize = 14;

#[derive(Template)]
#[template(path = "sweep.html")]
struct Page<'a> {
    summary: &'a Summary,
    methods: Vec<Method>,
    across: &'a str,
    panels: Vec<Panel>,
    hidden_panels: usize,
}

/// One combination of the axes that are not drawn.
struct Panel {
    title: String,
    charts: Vec<Chart>,
}

struct Chart {
    title: String,
    across: Vec<Tick>,
    up: Vec<Tick>,
    /// Whether the axis is numeric, so that a line between its values means something.
    joined: bool,
    /// For each method.
    series: Vec<Vec<Point>>,
}

struct Point {
    x: f64,
    y: f64,
    /// One sd each way.
    bar: (f64, f64),
    label: String,
}

/// The report of a sweep, as HTML.
pub fn render_sweep(summary: &Summary) -> Result<String, ReportError> {
    let methods = Vec::from_iter(summary.rows.iter().map(|row| row.method).collect::<BTreeSet<_>>());
    let drawn = (0..summary.axes.len()).max_by_key(|&axis| summary.axes[axis].values.len());
    let mut groups: BTreeMap<Vec<(usize, usize)>, Vec<&Row>> = BTreeMap::new();
    for row in &summary.rows {
        let others = row.places.iter().copied().enumerate().filter(|&(axis, _)| Some(axis) != drawn);
        groups.entry(others.collect()).or_default().push(row);
    }
    let panel = |(others, rows): (&Vec<(usize, usize)>, &Vec<&Row>)| {
        let name = |&(axis, place): &(usize, usize)| {
            let axis = summary.axes.get(axis)?;
            Some(format!("{} = {}", axis.key, axis.values.get(place)?))
        };
        Panel {
            title: others.iter().filter_map(name).collect::<Vec<_>>().join(", "),
            charts: (0..summary.figures.len())
                .map(|figure| chart(summary, &methods, rows, drawn, figure))
                .collect(),
        }
    };
    let panels = groups.iter().take(MOST_PANELS).map(panel).collect();
    let across = drawn.map_or("", |axis| &summary.axes[axis].key);
    let hidden_panels = groups.len().saturating_sub(MOST_PANELS);
    Ok(Page { summary, methods, across, panels, hidden_panels }.render()?)
}

/// Values are evenly spaced, which suits words and grids in powers of ten alike.
fn chart(summary: &Summary, methods: &[Method], rows: &[&Row], drawn: Option<usize>, figure: usize) -> Chart {
    let labels = drawn.map_or(&[][..], |axis| &summary.axes[axis].values[..]);
    let range = |row: &Row| {
        let spread = row.figures.get(figure)?.as_ref()?;
        Some([-1.0, 0.0, 1.0].map(|side| spread.mean + side * spread.sd.unwrap_or(0.0)))
    };
    // One scale for all panels, so that they can be compared by eye.
    let up = Scale::covering(summary.rows.iter().filter_map(range).flatten(), VERTICAL);
    let slot = (HORIZONTAL[1] - HORIZONTAL[0]) / labels.len().max(1) as f64;
    let centre = |place: usize| HORIZONTAL[0] + (place as f64 + 0.5) * slot;
    let series = |(series, &method): (usize, &Method)| {
        let aside =
            (series as f64 - (methods.len() - 1) as f64 / 2.0) * (0.6 * slot / methods.len() as f64).min(6.0);
        let point = |row: &&Row| {
            let [low, y, high] = range(row)?.map(|value| up.at(value));
            let place = drawn.and_then(|axis| row.places.get(axis).copied()).unwrap_or(0);
            let label = format!("{}: {}", summary.names(row).join(", "), row.figures[figure].as_ref()?);
            Some(Point { x: (centre(place) + aside).round(), y, bar: (low, high), label })
        };
        rows.iter().filter(|row| row.method == method).filter_map(point).collect()
    };
    let widest = labels.iter().map(|label| label.chars().count().min(LONGEST_LABEL) + 1).max().unwrap_or(1);
    let tick = |(place, label): (usize, &String)| Tick {
        at: centre(place).round(),
        label: format!("{label:.LONGEST_LABEL$}"),
    };
    Chart {
        title: summary.figures[figure].to_string(),
        across: labels
            .iter()
            .enumerate()
            .step_by((labels.len() * widest).div_ceil(AXIS_LETTERS).max(1))
            .map(tick)
            .collect(),
        joined: labels.iter().all(|label| label.parse::<f64>().is_ok()),
        series: methods.iter().enumerate().map(series).collect(),
        up: up.ticks(),
    }
}
