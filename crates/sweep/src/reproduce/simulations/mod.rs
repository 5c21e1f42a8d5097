//! The studies that train nothing.

mod causation;
mod linear_example;
mod scores;
mod supports;

use causalrep_data::{Stream, stream};
use causalrep_metrics::NumericError;
use causalrep_runs::reproduction::Study;
use causalrep_runs::summary::Spread;
use rayon::prelude::*;
use serde::Deserialize;

use crate::SweepError;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Simulation {
    Causation,
    LinearExample,
    Supports,
    Scores,
}

impl Simulation {
    pub fn run(self, full: bool) -> Result<Study, SweepError> {
        let (run, trials): (fn(usize) -> _, _) = match self {
            Self::Causation => (causation::run, 100),
            Self::LinearExample => (linear_example::run, 100),
            Self::Supports => (supports::run, 10),
            Self::Scores => (scores::run, if full { 500 } else { 100 }),
        };
        let size = format!("{}, {trials} trials", if full { "full" } else { "quick" });
        let study =
            run(trials).map_err(|error| SweepError::Launch(format!("a simulation failed: {error}")))?;
        Ok(Study { size, ..study })
    }
}

/// `count` results of `trial`, each from a stream of its own.
fn repeat<T: Send>(
    name: &str,
    count: usize,
    trial: impl Fn(&mut Stream) -> Result<T, NumericError> + Sync,
) -> Result<Vec<T>, NumericError> {
    (0..count).into_par_iter().map(|number| trial(&mut stream(0, &format!("{name} {number}")))).collect()
}

fn spread(values: impl Iterator<Item = f64>) -> Option<Spread> {
    Spread::of(&values.collect::<Vec<_>>())
}

fn strings<const N: usize>(names: [&str; N]) -> Vec<String> {
    names.map(String::from).into()
}

#[cfg(test)]
mod tests {
    use crate::reproduce::catalogue::{Work, all};
    use crate::reproduce::claims::Stated;

    #[test]
    fn every_published_or_claimed_figure_has_its_row() {
        for entry in all().unwrap() {
            let rows = match entry.work {
                Work::Simulation(super::Simulation::Scores) => super::scores::run(2).unwrap().rows,
                Work::Simulation(simulation) => simulation.run(false).unwrap().rows,
                Work::Sweep(_) => continue,
            };
            let names: Vec<String> = rows.iter().map(|row| row.names.join(", ")).collect();
            let claimed = entry.claims.iter().flat_map(Stated::figures);
            entry
                .published
                .keys()
                .chain(claimed)
                .for_each(|key| assert!(names.contains(key), "{}: {key}", entry.name));
        }
    }
}
