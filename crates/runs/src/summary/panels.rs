//! A sweep's table as plots: each figure against the axis with most values.

use std::collections::{BTreeMap, BTreeSet};

use super::{Figure, Row, Spread, Summary};
use crate::plot::{Panel, Plot};

impl Summary {
    /// One for each combination of the axes that are not drawn, up to `most`; and how many more there are.
    pub fn panels(&self, most: usize) -> (Vec<Panel>, usize) {
        let methods = Vec::from_iter(self.rows.iter().map(|row| row.method).collect::<BTreeSet<_>>());
        let drawn = (0..self.axes.len()).max_by_key(|&axis| self.axes[axis].values.len());
        let mut groups: BTreeMap<Vec<(usize, usize)>, Vec<&Row>> = BTreeMap::new();
        for row in &self.rows {
            let others = row.places.iter().copied().enumerate().filter(|&(axis, _)| Some(axis) != drawn);
            groups.entry(others.collect()).or_default().push(row);
        }
        let labels = drawn.map_or(vec![String::new()], |axis| self.axes[axis].values.clone());
        let plot = |rows: &[&Row], (column, figure): (usize, &Figure)| {
            let mut values = vec![vec![None; labels.len()]; methods.len()];
            for row in rows {
                let series = methods.partition_point(|&method| method < row.method);
                let place = drawn.and_then(|axis| row.places.get(axis).copied()).unwrap_or(0);
                if let Some(value) = values[series].get_mut(place) {
                    *value = row.figures.get(column).cloned().flatten();
                }
            }
            let ends =
                || self.rows.iter().filter_map(|row| row.figures.get(column)?.as_ref()).flat_map(Spread::bar);
            Plot {
                title: figure.to_string(),
                across: drawn.map_or(String::new(), |axis| self.axes[axis].key.clone()),
                labels: labels.clone(),
                values,
                reach: ends().reduce(f64::min).into_iter().chain(ends().reduce(f64::max)).collect(),
            }
        };
        let name = |&(axis, place): &(usize, usize)| {
            let axis = self.axes.get(axis)?;
            Some(format!("{} = {}", axis.key, axis.values.get(place)?))
        };
        let panel = |(others, rows): (&Vec<(usize, usize)>, &Vec<&Row>)| Panel {
            title: others.iter().filter_map(name).collect::<Vec<_>>().join(", "),
            series: methods.iter().map(ToString::to_string).collect(),
            plots: self.figures.iter().enumerate().map(|figure| plot(rows, figure)).collect(),
        };
        (groups.iter().take(most).map(panel).collect(), groups.len().saturating_sub(most))
    }
}
