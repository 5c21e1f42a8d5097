//! Puts every check to the stored model of a run against shortcuts.

use causalrep_data::{Dataset, Partition};
use causalrep_runs::config::{Method, Objective};
use causalrep_runs::metrics::{ConfounderSummary, Contrast, RepresentationSummary, Status, Treatment};
use causalrep_runs::{Advice, LogLine};

use super::marks::Marks;
use super::verdict::{self, Finding, finding};
use super::{contrasts, cost, leftover, numeric, outcome};
use crate::error::Error;
use crate::methods::Models;
use crate::model::HeldOut;
use crate::pinpoint::{Confounder, ConfounderFactor};
use crate::rows::{TrainingSet, crossed_partitions};
use crate::setup::Loaded;

/// A sound network's losses stay under 10.
const MOST_LOSS: f64 = 20.0;

pub(super) struct Judged {
    pub checks: Vec<(&'static str, Finding)>,
    /// The stored model on held-out training rows, beside the plain one if that is another.
    pub held_out: Option<Contrast>,
}

pub(super) fn all(
    Loaded { config, dataset, .. }: &Loaded<Dataset>,
    set: &TrainingSet,
    (confounder, summary): (&Confounder, &ConfounderSummary),
    (models, representation): (&Models, &RepresentationSummary),
    log: &[LogLine],
) -> Result<Judged, Error> {
    let stored = config.stored_method();
    let model = &models[&stored];
    let mut checks = Vec::new();
    let mut held_out = None;
    let mut outcomes = Vec::new();
    if set.has_labels {
        let own = model.held_out(set)?;
        let plain = models.get(&Method::Erm).filter(|_| stored != Method::Erm);
        let pair = plain
            .map(|plain| plain.held_out(set))
            .transpose()?
            .and_then(|plain| HeldOut::in_common(&own, &plain));
        held_out = Some(match pair.as_ref().filter(|_| contrasts::differs_from_plain(stored, summary)) {
            Some([own, plain]) => contrasts::held_out(dataset, set, confounder, own, Some(plain))?,
            None => contrasts::held_out(dataset, set, confounder, &own, None)?,
        });
        let has_classes = set.outcomes.values.is_none();
        let single_source = verdict::single_source(summary).filter(|_| has_classes);
        checks.push(("overlap", single_source.unwrap_or_else(|| verdict::overlap(summary))));
        checks.push(("signal", verdict::signal(summary, representation, own.is_cross_validated)));
        let weighted = config.objective.is_weighted() && !confounder.is_regressed_out;
        checks.push(("adjustment", leftover::check(set, confounder, weighted)?));
        let marks = Marks::of(set, &own);
        let both = pair.as_ref().map(|pair| pair.each_ref().map(|model| Marks::of(set, model)));
        let both = both.as_ref().map(|both| both.each_ref());
        let in_use = confounder.with(Treatment::in_use);
        let mut partitions = partitions(dataset, &in_use);
        let reliance = outcome::reliance(&marks, &partitions, &in_use)?;
        partitions.extend(
            crossed_partitions(&dataset.provenance.groups).filter(|_| dataset.provenance.groups.len() > 1),
        );
        let weights = confounder.weights_against_all(set)?;
        let (accuracy, groups) = match has_classes {
            true => (
                outcome::accuracy(&marks, both, &weights)?,
                outcome::groups(&marks, &summary.classes, &partitions)?,
            ),
            false => (numeric::accuracy(set, &own, both, &weights)?, numeric::groups(&marks, &partitions)),
        };
        outcomes.extend([("accuracy", accuracy), ("groups", groups), ("reliance", reliance)]);
    } else {
        checks.push(("signal", verdict::agreement(representation)));
    }
    let unasked = if stored.uses_confounder() { confounder.unasked(&config.pinpointer) } else { Vec::new() };
    // The summary quotes the first of the worst, so the more pressing go before the others.
    if let Some(found) = cost::check(set.advice, &unasked, held_out.as_ref()) {
        checks.insert(0, ("cause", found));
    }
    // A network may recover from a blow-up, or give way to a linear model.
    let has_failed = checks
        .iter()
        .chain(&outcomes)
        .any(|(name, (status, _))| ["signal", "accuracy"].contains(name) && *status > Status::Ok);
    let is_network = !model.network.is_linear() || config.training.cross_validate != Some(true);
    if let Some(found) =
        divergence(stored, log, &config.objective, set.advice).filter(|_| has_failed && is_network)
    {
        checks.insert(0, ("training", found));
    }
    checks.extend(outcomes);
    let held_back =
        confounder.factors.iter().filter(|factor| factor.is_held_back()).map(|factor| &factor.name.text);
    let pinpointed = match summary.adjusted {
        true => verdict::pinpointed(summary, set.advice),
        false => verdict::unadjusted(&Vec::from_iter(held_back), set.advice),
    };
    checks.push(("pinpointed", pinpointed));
    checks.extend(verdict::method(stored).map(|found| ("method", found)));
    Ok(Judged { checks, held_out })
}

/// The factors `in_use`, then any groups that were only named for the evaluation.
fn partitions(dataset: &Dataset, in_use: &[&ConfounderFactor]) -> Vec<Partition> {
    let mut all: Vec<Partition> = in_use.iter().map(|factor| factor.partition()).collect();
    for groups in &dataset.provenance.groups {
        if all.iter().all(|other| other.name != groups.name) {
            all.push(groups.clone());
        }
    }
    all
}

/// A loss that stays finite can still have blown up.
fn divergence(method: Method, log: &[LogLine], objective: &Objective, advice: Advice) -> Option<Finding> {
    let stage = method.features_of().to_string();
    let is_own =
        |line: &&LogLine| line.stage.split(' ').next() == Some(&stage) && method.features_of() != Method::Vae;
    let strength = (objective.l2 / Objective::default().l2).max(1.0);
    let mut terms =
        log.iter().filter(is_own).flat_map(|line| line.terms.iter().map(move |term| (line.step, term)));
    let (step, (term, value)) =
        terms.find(|(_, (term, value))| **value > MOST_LOSS * if *term == "l2" { strength } else { 1.0 })?;
    let fact = format!("Training diverged: by step {step}, the loss term `{term}` had reached {value:.0}.");
    Some(finding(
        Status::NotIdentified,
        fact,
        advice.spelt("lower `training.learning_rate`", "lower `learning_rate`"),
    ))
}
