//! Features learnt from views of each row. A label, if there is one, reaches only their read-outs.

mod stages;

use std::collections::BTreeMap;

use causalrep_runs::config::Method;

use super::{Trained, input_scale, pinpoint, readout};
use crate::job::Job;
use crate::pinpoint::Adjustment;
use crate::{Error, threads};

pub(super) fn train_all(job: &Job) -> Result<Trained, Error> {
    let (blind, methods, weighted) =
        (job.without_labels(), job.config.methods(), job.config.objective.is_weighted());
    let (mut confounder, vae) = pinpoint(&blind)?;
    let adjustment = confounder.adjustment(&blind, weighted);
    let kept_inputs = input_scale::of(&blind, &adjustment, false);
    let scale_of = |source: Method| kept_inputs.clone().filter(|_| source == Method::CausalRep);

    let mut sources: Vec<Method> = methods.iter().map(|method| method.features_of()).collect();
    sources.retain(|&source| source != Method::Vae);
    sources.sort();
    sources.dedup();
    let train = |&source: &Method| stages::train(&blind, source, &adjustment, scale_of(source).as_deref());
    let networks = threads::each(job.config.backend, &sources, train)?;
    let networks: BTreeMap<_, _> = sources.into_iter().zip(networks).collect();

    confounder.reweigh(job)?;
    let mut models = BTreeMap::new();
    for method in methods {
        let source = method.features_of();
        let weights = match method {
            Method::CausalRep => confounder.adjustment(job, weighted).weights,
            _ if method == source || method == Method::CausalRepUnweighted => job.equal_weights(),
            _ => confounder.weights_against_all(job)?,
        };
        let model = match (networks.get(&source), &vae) {
            (Some(network), _) => {
                readout::on_features(job, network.clone(), scale_of(source), &Adjustment::weighing(weights))?
            }
            (None, Some(vae)) => readout::on_vae(job, vae, &weights)?,
            (None, None) => continue,
        };
        models.insert(method, model);
    }
    Ok(Trained { confounder, models })
}
