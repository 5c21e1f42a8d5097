//! The confounder, as a run or an audit stores it.

use causalrep_data::{Dataset, Partition};
use causalrep_metrics::effective_share;
use causalrep_runs::metrics::{ConfounderSummary, Counts, FactorSummary, Treatment};

use super::exhibits::factor_terms;
use crate::error::Error;
use crate::pinpoint::{Adjustment, Confounder, ConfounderFactor};
use crate::rows::TrainingSet;

/// `adjustment` says what was kept from the model.
pub(crate) fn confounder_summary(
    dataset: &Dataset,
    set: &TrainingSet,
    confounder: &Confounder,
    adjustment: &Adjustment,
) -> Result<ConfounderSummary, Error> {
    let in_use = confounder.with(Treatment::in_use);
    let adjusted = !in_use.is_empty();
    let judged =
        if adjusted { in_use } else { confounder.with(|treatment| treatment == Treatment::DecidesLabel) };
    let balance = confounder.balance(set, &judged)?;
    let describe = |(number, factor): (usize, &ConfounderFactor)| {
        Ok(FactorSummary {
            number,
            name: factor.name.text.clone(),
            source: factor.source,
            description: factor.description.clone(),
            values: factor.values.as_ref().map(|values| values.names.len()),
            link: factor.link(set)?,
            uncertainty: factor.uncertainty,
            steadiness: factor.steadiness(),
            treatment: factor.treatment(),
            reason: factor.reason().into(),
            top_inputs: factor_terms(set, factor),
            counts: counts(set, factor.partition()),
        })
    };
    let erasure = adjustment.erasure(set);
    let erased = erasure.map(|erasure| erasure.directions(set, &adjustment.removed, |_| true)).transpose()?;
    Ok(ConfounderSummary {
        eigenvalues: confounder.eigenvalues.clone(),
        classes: if set.has_labels {
            set.outcomes.names(&dataset.target, &dataset.train.labels)
        } else {
            vec!["all".into()]
        },
        factors: (1..).zip(&confounder.factors).map(describe).collect::<Result<_, Error>>()?,
        adjusted,
        against_clusters: confounder.is_against_clusters(),
        removed_inputs: adjustment.removed.iter().map(|&input| set.names[input].clone()).collect(),
        erased_directions: erased.map_or(0, |directions| directions.ncols()),
        share_without_overlap: balance.share_without_overlap,
        effective_share: effective_share(&balance.weights),
    })
}

fn counts(set: &TrainingSet, Partition { values, codes, .. }: Partition) -> Vec<Counts> {
    let mut all =
        Vec::from_iter(values.into_iter().map(|value| Counts { value, rows: vec![0; set.outcomes.count] }));
    codes.iter().zip(&set.outcomes.classes).for_each(|(&code, &class)| all[code].rows[class] += 1);
    all
}
