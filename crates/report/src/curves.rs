//! Line charts: the terms of each loss, and the eigenvalues.

use std::collections::BTreeMap;

use causalrep_runs::LogLine;
use causalrep_runs::audit::PredictiveCheck;
use causalrep_runs::metrics::ConfounderSummary;

use crate::scale::{Scale, Tick};

const HORIZONTAL: [f64; 2] = [50.0, 226.0];
const VERTICAL: [f64; 2] = [126.0, 10.0];
/// Beyond this many points, dots would hide the line.
const MOST_DOTS: usize = 70;
/// A longer series is thinned: a chart has fewer pixels than this.
const MOST_POINTS: usize = 200;

pub(crate) struct Curve {
    pub title: String,
    pub across: Vec<Tick>,
    pub up: Vec<Tick>,
    pub points: Vec<(f64, f64)>,
    pub dotted: bool,
    /// Where to draw a vertical line.
    pub marker: Option<f64>,
}

pub(crate) struct StageCurves {
    pub stage: String,
    pub kept_step: usize,
    pub curves: Vec<Curve>,
}

impl Curve {
    fn new(title: &str, values: &[(f64, f64)], marker: Option<f64>) -> Self {
        let across = Scale::covering(values.iter().map(|point| point.0).chain([0.0]), HORIZONTAL);
        let up = Scale::covering(values.iter().map(|point| point.1), VERTICAL);
        Self {
            title: title.to_owned(),
            // From the end, so that the last point is kept.
            points: (values.iter().rev().step_by(values.len().div_ceil(MOST_POINTS).max(1)))
                .map(|&(x, y)| (across.at(x), up.at(y)))
                .filter(|point| point.1.is_finite())
                .collect(),
            dotted: values.len() <= MOST_DOTS,
            marker: marker.map(|x| across.at(x)),
            across: across.ticks(),
            up: up.ticks(),
        }
    }
}

pub(crate) fn of_stages(log: &[LogLine], kept_steps: &BTreeMap<String, usize>) -> Vec<StageCurves> {
    let of_stage = |(stage, &kept_step): (&String, &usize)| {
        let mut series: BTreeMap<&str, Vec<(f64, f64)>> = BTreeMap::new();
        for line in log.iter().filter(|line| &line.stage == stage) {
            let terms = line.terms.iter().map(|(name, &value)| (name.as_str(), value));
            for (name, value) in terms.chain([("validation score", line.validation)]) {
                series.entry(name).or_default().push((line.step as f64, value));
            }
        }
        let curves =
            series.iter().map(|(name, values)| Curve::new(name, values, Some(kept_step as f64))).collect();
        StageCurves { stage: stage.clone(), kept_step, curves }
    };
    kept_steps.iter().map(of_stage).collect()
}

pub(crate) fn of_spectrum(confounder: &ConfounderSummary) -> Option<Curve> {
    let values: Vec<(f64, f64)> = (1..).map(f64::from).zip(confounder.eigenvalues.iter().copied()).collect();
    (values.len() > 1).then(|| Curve::new("eigenvalue of each direction", &values, None))
}

pub(crate) fn of_check(check: &PredictiveCheck) -> Curve {
    let values: Vec<(f64, f64)> = (0..).map(f64::from).zip(check.log_likelihood.iter().copied()).collect();
    Curve::new("held-out log-likelihood, by K", &values, Some(check.chosen as f64))
}
