//! Section 2.4.1: the lower bounds of PNS, PN and PS for two binary features and two outcomes.

use causalrep_data::Stream;
use causalrep_metrics::NumericError;
use causalrep_metrics::Subjects;
use causalrep_metrics::audit::causation;
use causalrep_runs::plot::{Panel, Plot};
use causalrep_runs::reproduction::{Comparison, Study};
use causalrep_runs::summary::Spread;
use rand::RngExt;

use super::{repeat, spread, strings};

const ROWS: usize = 10_000;
const FEATURES: [&str; 3] = ["Z1", "Z2", "Z1&Z2"];
const OUTCOMES: [&str; 2] = ["Y1", "Y2"];
/// The last holds the other of Z1 and Z2 at 1.
const BOUNDS: [&str; 4] = ["PNS", "PN", "PS", "conditional PNS"];
/// The tenths of p that get rows in the table; the plots have them all.
const TABULATED: [usize; 3] = [1, 5, 9];

/// By outcome, feature and bound. A bound is undefined where a feature does not vary.
type Trial = [[[Option<f64>; 4]; 3]; 2];

pub(super) fn run(trials: usize) -> Result<Study, NumericError> {
    let chances: Vec<f64> = (0..=10).map(|tenths| f64::from(tenths) / 10.0).collect();
    let all =
        chances.iter().map(|&p| repeat(&format!("causation at {p}"), trials, |random| trial(p, random)));
    let (all, labels) =
        (all.collect::<Result<Vec<_>, _>>()?, Vec::from_iter(chances.iter().map(f64::to_string)));
    let mut study = Study { header: strings(["p", "feature", "bound"]), ..Study::default() };
    for (y, outcome) in OUTCOMES.into_iter().enumerate() {
        let mut plots = Vec::new();
        for (z, feature) in FEATURES.into_iter().enumerate() {
            let curve = |bound: usize| {
                all.iter()
                    .map(|trials| spread(trials.iter().filter_map(|trial| trial[y][z][bound])))
                    .collect()
            };
            let (title, values): (_, Vec<Vec<Option<Spread>>>) =
                (format!("{feature} for {outcome}"), (0..BOUNDS.len()).map(curve).collect());
            for place in TABULATED {
                let defined = BOUNDS.into_iter().zip(&values).filter(|(_, curve)| curve[place].is_some());
                study.rows.extend(defined.map(|(bound, curve)| {
                    Comparison::new(strings([&labels[place], &title, bound]), curve[place].clone())
                }));
            }
            plots.push(Plot {
                title,
                across: "p: the chance that Z2 differs from Z1".into(),
                labels: labels.clone(),
                values,
                reach: vec![0.0, 1.0],
            });
        }
        study.panels.push(Panel { title: String::new(), series: strings(BOUNDS), plots });
    }
    Ok(study)
}

fn trial(p: f64, random: &mut Stream) -> Result<Trial, NumericError> {
    let mut flipped = |values: &[bool], chance| {
        values.iter().map(|value| value ^ random.random_bool(chance)).collect::<Vec<_>>()
    };
    let first = flipped(&[false; ROWS], 0.4);
    let second = flipped(&first, p);
    let both: Vec<bool> = first.iter().zip(&second).map(|(a, b)| a & b).collect();
    let (outcomes, features) = ([flipped(&first, 0.2), flipped(&both, 0.2)], [first, second, both]);

    let mut lower_bounds = |feature: &[bool], outcome: &[bool]| match feature.len() {
        0 => Ok(None),
        rows => Ok::<_, NumericError>(
            causation(feature, outcome, &vec![0; rows], &Subjects::separate(rows), 1, random)?
                .map(|found| [found.pns, found.pn, found.ps].map(|bound| bound.lower.value)),
        ),
    };
    let mut found = Trial::default();
    for (outcome, of_outcome) in outcomes.iter().zip(&mut found) {
        for (z, bounds) in of_outcome.iter_mut().enumerate() {
            bounds[..3].copy_from_slice(
                &lower_bounds(&features[z], outcome)?.map_or([None; 3], |all| all.map(Some)),
            );
            if z < 2 {
                let given_other = |values: &[bool]| {
                    values
                        .iter()
                        .zip(&features[1 - z])
                        .filter(|(_, other)| **other)
                        .map(|(value, _)| *value)
                        .collect::<Vec<_>>()
                };
                bounds[3] =
                    lower_bounds(&given_other(&features[z]), &given_other(outcome))?.map(|[pns, ..]| pns);
            }
        }
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_means_are_the_closed_forms() {
        let rows = super::run(50).unwrap().rows;
        let mut checked = 0;
        for row in rows {
            let p: f64 = row.names[0].parse().unwrap();
            // P(Z1 | Z2) and P(Z1 | not Z2), then the chance of the outcome's cause with the feature and without.
            let (with, without) = (0.4 * (1.0 - p) / (0.4 + 0.2 * p), 0.4 * p / (0.6 - 0.2 * p));
            let (on, off) = match (row.names[1].as_str(), row.names[2].as_str()) {
                ("Z2 for Y1", "conditional PNS") => (1.0, 1.0),
                (_, "conditional PNS") | ("Z1 for Y1" | "Z1&Z2 for Y2", _) => (1.0, 0.0),
                ("Z2 for Y1", _) => (with, without),
                ("Z1 for Y2", _) => (1.0 - p, 0.0),
                ("Z2 for Y2", _) => (with, 0.0),
                _ => continue,
            };
            let (on, off): (f64, f64) = (0.2 + 0.6 * on, 0.2 + 0.6 * off);
            let share = match row.names[2].as_str() {
                "PN" => on,
                "PS" => 1.0 - off,
                _ => 1.0,
            };
            assert!(
                (row.spread.unwrap().mean - (on - off).max(0.0) / share).abs() < 0.02,
                "{:?}: {}",
                row.names,
                row.ours
            );
            checked += 1;
        }
        assert_eq!(checked, 57);
    }
}
