//! The choice of settings. It is given validation figures alone, so no test result can sway it.

use causalrep_runs::Results;
use causalrep_runs::config::sweep::{Cell, Criterion, Sweep};
use causalrep_runs::config::{Config, Method};
use causalrep_runs::summary::Spread;

use crate::SweepError;

/// `select.by`, or its default for this kind of run.
pub(crate) fn criterion(sweep: &Sweep, config: &Config) -> Criterion {
    sweep.select.by.unwrap_or(if config.disentangles() {
        Criterion::NegativeElbo
    } else {
        Criterion::WeightedScore
    })
}

/// The places of `cell` on the axes that are selected over, or on the others.
pub(crate) fn places(sweep: &Sweep, cell: &Cell, selected: bool) -> Vec<usize> {
    let axes = sweep.axes.iter().zip(&cell.places);
    axes.filter(|(axis, _)| sweep.select.over.contains(&axis.key) == selected)
        .map(|(_, &place)| place)
        .collect()
}

/// Refuses a choice between runs whose validation figures do not measure the same thing.
pub(crate) fn check(sweep: &Sweep) -> Result<(), SweepError> {
    let mut first = std::collections::HashMap::new();
    for cell in sweep.cells.iter().filter(|_| !sweep.select.over.is_empty()) {
        let (config, by) = (&cell.config, criterion(sweep, &cell.config));
        let other: &Config = first.entry(places(sweep, cell, false)).or_insert(config);
        let weighs = |config: &Config| (config.pinpointer.clone(), config.objective.max_weight);
        let problem = match by {
            _ if config.disentangles() != matches!(by, Criterion::NegativeElbo | Criterion::Reconstruction) => {
                format!("`select.by` is \"{by}\", which these methods do not have; remove it")
            }
            _ if config.data != other.data
                || config.training.validation_share != other.training.validation_share
                || config.disentangles() != other.disentangles() =>
            {
                "`select.over` changes the data, so the validation scores cannot be compared; take that key out of it".into()
            }
            Criterion::WeightedScore if weighs(config) != weighs(other) => {
                "`select.over` changes the row weights, and whatever adjusts least would win; take the keys of \
                 [pinpointer] and `objective.max_weight` out of it"
                    .into()
            }
            _ => continue,
        };
        return Err(SweepError::Unsuitable(problem));
    }
    Ok(())
}

/// The validation figure of `method`, signed so that higher is better.
pub(crate) fn merit(results: &Results, method: Method, by: Criterion) -> Option<f64> {
    match (results, by) {
        (Results::Supervised(metrics), Criterion::Score) => metrics.validation.get(&method)?.score,
        (Results::Supervised(metrics), _) => metrics.validation.get(&method)?.weighted_score,
        (Results::Disentangled(results), Criterion::Reconstruction) => {
            Some(-results.validation.get(&method)?.reconstruction)
        }
        (Results::Disentangled(results), _) => Some(-results.validation.get(&method)?.negative_elbo),
    }
}

/// The place of the best of some settings, each given as the merits of its finished seeds.
///
/// One with fewer seeds than another loses, since failures may hide its bad seeds. A tie goes to the first.
pub(crate) fn best(merits: &[Vec<f64>]) -> usize {
    let rank =
        |place: usize| (merits[place].len(), Spread::of(&merits[place]).map_or(0.0, |spread| spread.mean));
    (1..merits.len()).fold(0, |best, place| if rank(place) > rank(best) { place } else { best })
}

/// The rule in words.
pub(crate) fn rule(sweep: &Sweep) -> Option<String> {
    let mut criteria: Vec<Criterion> =
        sweep.cells.iter().map(|cell| criterion(sweep, &cell.config)).collect();
    criteria.sort();
    criteria.dedup();
    let describe = |by| match by {
        Criterion::WeightedScore => {
            "the highest mean accuracy or R², with rows weighted against the run's confounder"
        }
        Criterion::Score => "the highest mean accuracy or R²",
        Criterion::NegativeElbo => "the highest mean ELBO",
        Criterion::Reconstruction => "the lowest mean reconstruction error",
    };
    let criteria = criteria.into_iter().map(describe).collect::<Vec<_>>().join(", or ");
    (!sweep.select.over.is_empty()).then(|| {
        format!(
            "Each method has the {} with {criteria}, on held-out training rows. No test data is used.",
            sweep.select.over.join(" and ")
        )
    })
}

#[cfg(test)]
mod tests {
    use super::best;

    #[test]
    fn the_best_mean_wins_unless_it_lost_a_seed_and_a_tie_goes_to_the_first() {
        assert_eq!(best(&[vec![0.5, 0.7], vec![0.9, 0.4], vec![0.1, 0.95]]), 1);
        assert_eq!(best(&[vec![0.99], vec![-3.0, -2.0], vec![]]), 1);
        assert_eq!(best(&[vec![0.5], vec![0.5]]), 0);
    }
}
