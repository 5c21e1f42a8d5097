//! All that a run against shortcuts measured, as `metrics.json` has it.

use std::collections::BTreeMap;

use causalrep_data::Dataset;
use causalrep_report::Gallery;
use causalrep_runs::Config;
use causalrep_runs::config::Method;
use causalrep_runs::metrics::{Metrics, Selection};

use super::factors::confounder_summary;
use super::inspect::{self, Sample};
use super::{cost, evaluate, validation, verdict};
use crate::error::Error;
use crate::methods::Models;
use crate::pinpoint::Confounder;
use crate::rows::TrainingSet;
use crate::setup::Loaded;
use crate::training::{Trainer, Viewer};

/// `tuned` has the evaluation splits as the stored model sees them, if its encoder was fine-tuned.
pub(crate) fn results(
    loaded: &Loaded<Dataset>,
    set: &TrainingSet,
    trainer: &Trainer,
    confounder: &Confounder,
    models: &Models,
    tuned: Option<&Dataset>,
    fingerprint: String,
) -> Result<(Metrics, Gallery), Error> {
    let Loaded { config, dataset, .. } = loaded;
    let judged = config.stored_method();
    let weighted = config.objective.is_weighted();
    let stored = models.get(&judged).ok_or_else(|| Error::System(format!("{judged} was not trained")))?;
    let held_out = stored.for_checks().features(set.inputs, &set.rows.validation)?;
    let sample = if set.has_labels {
        Sample::of_labels(set, confounder, weighted, stored, held_out.clone())?
    } else {
        let viewer = Viewer::new(set, trainer.feed(stored.scale.as_deref()), &config.views);
        Sample::of_views(set, confounder, &viewer, stored)?
    };
    let (representation, gallery) = inspect::inspect(set, confounder, sample, held_out)?;
    let summary = confounder_summary(set, confounder, &confounder.adjustment(set, weighted))?;

    let mut methods = BTreeMap::new();
    let mut validation = BTreeMap::new();
    let mut top_inputs = BTreeMap::new();
    let weights = confounder.weights_against_all(set)?;
    for (&method, model) in models.iter().filter(|_| set.has_labels) {
        methods
            .insert(method, evaluate::scores(model, tuned.filter(|_| method == judged).unwrap_or(dataset))?);
        validation.insert(method, validation::of(set, model, &weights)?);
        top_inputs.extend(inspect::top_inputs(set, model)?.map(|terms| (method, terms)));
    }
    let cost = match validation.get(&judged).filter(|_| judged.uses_confounder()) {
        Some(ours) => cost::check(set, confounder, ours, validation.get(&Method::Erm))?,
        None => None,
    };
    let is_told =
        |method: &Method| method.reads_groups() || (method.uses_confounder() && !set.observed.is_empty());
    let with_group_labels: Vec<Method> = models.keys().copied().filter(is_told).collect();
    let record = trainer.monitor.record();
    let metrics = Metrics {
        format: Metrics::FORMAT,
        dataset: dataset.description.clone(),
        fingerprint,
        notes: dataset.notes.iter().chain(&record.notes).cloned().collect(),
        seed: set.seed,
        device: trainer.compute.label(),
        judged,
        verdict: verdict::judge(judged, set.has_labels, &summary, &representation, cost),
        splits: evaluate::splits(dataset),
        methods,
        validation,
        selection: Selection {
            rule: selection_rule(config, models.keys().any(|method| method.is_rival())),
            used_group_labels: !with_group_labels.is_empty(),
            with_group_labels,
            kept_steps: record.kept_steps.clone(),
        },
        confounder: summary,
        representation,
        top_inputs,
    };
    Ok((metrics, gallery))
}

fn selection_rule(config: &Config, has_rivals: bool) -> String {
    let score = if config.unsupervised {
        "the loss on their views, which needs no label"
    } else if has_rivals {
        "the partial R² given C for CAUSAL-REP, the accuracy of its own worst group for GroupDRO, else the log-likelihood"
    } else {
        "the partial R² given C for CAUSAL-REP, the log-likelihood for the baselines"
    };
    let choice = match config.training.cross_validate {
        Some(true) => {
            "Cross-validation on the training rows chooses a linear model's penalty, and whether hidden layers do better. "
        }
        _ => "",
    };
    format!(
        "{choice}Each network keeps the weights that scored best on held-out training rows: {score}. No test rows are used."
    )
}
