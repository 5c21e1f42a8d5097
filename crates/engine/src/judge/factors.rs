//! The confounder, as a run or an audit stores it.

use causalrep_metrics::effective_share;
use causalrep_runs::metrics::{ConfounderSummary, FactorSummary, Treatment};

use super::exhibits::factor_terms;
use crate::error::Error;
use crate::pinpoint::{Confounder, Factor};
use crate::rows::TrainingSet;

/// `removed` are the inputs that were kept from the model.
pub(crate) fn confounder_summary(
    set: &TrainingSet,
    confounder: &Confounder,
    removed: &[usize],
) -> Result<ConfounderSummary, Error> {
    let in_use = confounder.with(Treatment::in_use);
    let adjusted = !in_use.is_empty();
    let judged =
        if adjusted { in_use } else { confounder.with(|treatment| treatment == Treatment::DecidesLabel) };
    let balance = confounder.balance(set, &judged)?;
    let describe = |(number, factor): (usize, &Factor)| {
        Ok(FactorSummary {
            number,
            source: factor.source,
            description: factor.description.clone(),
            values: factor.values.as_ref().map(|values| values.names.len()),
            link: factor.link(set)?,
            uncertainty: factor.uncertainty,
            treatment: factor.treatment(),
            reason: factor.reason().into(),
            top_inputs: factor_terms(set, factor),
        })
    };
    Ok(ConfounderSummary {
        eigenvalues: confounder.eigenvalues.clone(),
        factors: (1..).zip(&confounder.factors).map(describe).collect::<Result<_, Error>>()?,
        adjusted,
        removed_inputs: removed.iter().map(|&input| set.names[input].clone()).collect(),
        share_without_overlap: balance.share_without_overlap,
        effective_share: effective_share(&balance.weights),
    })
}
