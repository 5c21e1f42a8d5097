//! From a trained network to a model of the label.

use causalrep_metrics::linalg::{self, Matrix};
use causalrep_models::{Network, Readout, Standardiser};
use causalrep_runs::config::ReadoutKind;

use crate::Error;
use crate::batches::Feed;
use crate::job::Job;
use crate::model::Model;
use crate::outcomes::pick;
use crate::pinpoint::{Adjustment, TrainedVae};

/// Enough to fit a few dozen coefficients exactly.
const MOST_ROWS: usize = 65_536;
/// Light: a code has many weak directions that the label may need, and shrinking a continuous
/// prediction is an error in itself.
const LIGHT_RIDGE: f64 = 1e-3;

/// The prediction from f alone. With no label, f is only standardised.
pub(super) fn on_features(
    job: &Job,
    network: Network,
    scale: Option<Vec<f32>>,
    adjustment: &Adjustment,
) -> Result<Model, Error> {
    let (config, rows, weights) = (&job.config.readout, job.rows.sample(MOST_ROWS), &adjustment.weights);
    let features = Feed::new(job, scale.as_deref()).map(rows, |input| network.forward(input))?;
    if job.config.lacks_labels() {
        let readout = Readout::of_nothing(Standardiser::fit(&features, &pick(weights, rows)));
        return Ok(Model { scale, network, readout, device: job.device.clone() });
    }
    let readout = match job.outcomes.values.as_ref().and_then(|_| adjustment.observed_columns(rows)) {
        Some(confounders) => given(job, &features, &confounders, rows, weights)?,
        None => fit(job, &features, rows, weights, config.kind, config.ridge)?,
    };
    let mut model = Model { scale, network, readout, device: job.device.clone() };
    if job.outcomes.values.is_none() {
        calibrate(job, &mut model, weights)?;
    }
    Ok(model)
}

/// The VAE baseline: a read-out on the posterior means.
pub(super) fn on_vae(job: &Job, vae: &TrainedVae, weights: &[f64]) -> Result<Model, Error> {
    let rows = job.rows.sample(MOST_ROWS);
    let readout = fit(job, &vae.means(job, rows)?, rows, weights, ReadoutKind::Logistic, LIGHT_RIDGE)?;
    Ok(Model { scale: None, network: vae.encoder(), readout, device: job.device.clone() })
}

fn fit(
    job: &Job,
    features: &Matrix,
    rows: &[usize],
    weights: &[f64],
    kind: ReadoutKind,
    ridge: f64,
) -> Result<Readout, Error> {
    let (outcomes, weights) = (job.outcomes.of(rows), pick(weights, rows));
    let readout = match kind {
        _ if job.outcomes.values.is_some() => Readout::linear(features, &outcomes, &weights, LIGHT_RIDGE),
        ReadoutKind::Linear => Readout::linear(features, &outcomes, &weights, ridge),
        ReadoutKind::Logistic => Readout::logistic(features, &outcomes, &weights, ridge),
    };
    Ok(in_label_units(job, readout?))
}

/// Least squares with C regressed out, so that a trace of C in f does not stand in for C's own effect.
fn given(
    job: &Job,
    features: &Matrix,
    confounders: &Matrix,
    rows: &[usize],
    weights: &[f64],
) -> Result<Readout, Error> {
    let (outcomes, weights) = (job.outcomes.of(rows), pick(weights, rows));
    let standardiser = Standardiser::fit(features, &weights);
    let residuals = linalg::residuals(&standardiser.apply(features), confounders, &weights)?;
    let coefficients = linalg::regress(&residuals, &outcomes, &weights, LIGHT_RIDGE)?;
    Ok(in_label_units(
        job,
        Readout { standardiser, coefficients, intercept: linalg::mean(&outcomes, &weights) },
    ))
}

/// Undoes the standardising of a continuous label.
pub(super) fn in_label_units(job: &Job, mut readout: Readout) -> Readout {
    if let Some((_, label)) = &job.outcomes.values {
        readout.rescale(label.scale[0], label.mean[0]);
    }
    readout
}

/// Scales the logits to fit the held-out rows, so that probabilities can be trusted. No class changes.
fn calibrate(job: &Job, model: &mut Model, weights: &[f64]) -> Result<(), Error> {
    let rows = &job.rows.validation;
    let logits = model.readout.apply(&model.features(job.inputs, rows)?);
    let surprise = |factor: f64| -> f64 {
        let totals = linalg::softmax(&mut (&logits * factor));
        let of_row = |(i, &row): (usize, &usize)| {
            weights[row] * (totals[i] - factor * logits[(i, job.outcomes.classes[row])])
        };
        rows.iter().enumerate().map(of_row).sum()
    };
    // From an eighth to eight times, in steps of 9%.
    let factors = (-24..=24).map(|step| (f64::from(step) / 8.0).exp2());
    let best = factors.map(|factor| (surprise(factor), factor)).min_by(|a, b| a.0.total_cmp(&b.0));
    model.readout.rescale(best.map_or(1.0, |(_, factor)| factor), 0.0);
    Ok(())
}
