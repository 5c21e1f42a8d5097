//! From a trained network to a model of the label.

use causalrep_metrics::linalg::{self, Matrix};
use causalrep_models::{Network, Readout, Standardiser};
use causalrep_runs::config::ReadoutKind;

use super::learner::Learner;
use crate::error::Error;
use crate::model::{Model, TrainedVae};
use crate::pinpoint::Adjustment;
use crate::rows::{Outcomes, TrainingSet, pick};

/// Enough to fit a few dozen coefficients exactly.
const MOST_ROWS: usize = 65_536;
/// Light: a code has many weak directions that the label may need, and shrinking a continuous
/// prediction is an error in itself.
const LIGHT_RIDGE: f64 = 1e-3;
const HEAVIER_RIDGES: [f64; 6] = [0.01, 0.1, 0.3, 1.0, 3.0, 10.0];

/// Features, and the rows that they are of.
type OfRows<'a> = (&'a Matrix, &'a [usize]);

/// The prediction from the features alone. With no label, they are only standardised.
pub(super) fn on_features(
    learner: &Learner,
    network: Network,
    scale: Option<Vec<f32>>,
    adjustment: &Adjustment,
) -> Result<Model, Error> {
    onto(learner, unread(learner, network, scale), adjustment)
}

/// A model that has no read-out yet.
pub(super) fn unread(learner: &Learner, network: Network, scale: Option<Vec<f32>>) -> Model {
    Model::new(scale, network, Readout::identity(0), learner.device())
}

/// The same, for the features of `model`.
pub(super) fn onto(learner: &Learner, mut model: Model, adjustment: &Adjustment) -> Result<Model, Error> {
    learner.trainer.monitor.begin("fitting the linear head");
    let Learner { set, trainer, .. } = *learner;
    let (rows, validation) = (set.rows.sample(MOST_ROWS), &set.rows.validation[..]);
    let features_of = |rows| model.features_from(trainer.feed(model.scale.as_deref()), rows);
    let features = features_of(rows)?;
    model.readout = match set.has_labels {
        true => head(learner, adjustment, (&features, rows), (&features_of(validation)?, validation))?,
        false => Readout::of_nothing(Standardiser::fit(&features, &pick(&adjustment.weights, rows))),
    };
    Ok(model)
}

/// The prediction from some `features`. Those of `unseen` rows, which their network was not trained on, calibrate it.
pub(super) fn head(
    learner: &Learner,
    adjustment: &Adjustment,
    (features, rows): OfRows,
    unseen: OfRows,
) -> Result<Readout, Error> {
    let Learner { set, readout: settings, .. } = *learner;
    if set.outcomes.values.is_some() {
        return of_number(learner, adjustment, (features, rows), unseen);
    }
    let readout = fit(set, features, rows, &adjustment.weights, settings.kind, settings.ridge)?;
    Ok(calibrated(set, readout, unseen, &adjustment.weights))
}

/// The VAE baseline: a read-out on the posterior means.
pub(super) fn on_vae(learner: &Learner, vae: &TrainedVae, weights: &[f64]) -> Result<Model, Error> {
    let rows = learner.set.rows.sample(MOST_ROWS);
    let readout = fit(
        learner.set,
        &vae.code(learner.trainer).means(rows)?,
        rows,
        weights,
        ReadoutKind::Logistic,
        LIGHT_RIDGE,
    )?;
    Ok(Model::new(None, vae.encoder(), readout, learner.device()))
}

fn fit(
    set: &TrainingSet,
    features: &Matrix,
    rows: &[usize],
    weights: &[f64],
    kind: ReadoutKind,
    ridge: f64,
) -> Result<Readout, Error> {
    let outcomes = set.outcomes.of(rows);
    let weights = pick(weights, rows);
    let readout = match kind {
        _ if set.outcomes.values.is_some() => Readout::linear(features, &outcomes, &weights, LIGHT_RIDGE),
        ReadoutKind::Linear => Readout::linear(features, &outcomes, &weights, ridge),
        ReadoutKind::Logistic => Readout::logistic(features, &outcomes, &weights, ridge),
    };
    Ok(in_label_units(&set.outcomes, readout?))
}

/// Least squares, with any observed C regressed out so that a trace of it in f does not stand in for its own
/// effect. A deep f has fitted the noise of its `rows` in its weak directions, so the `held_out` ones choose the ridge.
fn of_number(
    learner: &Learner,
    adjustment: &Adjustment,
    (features, rows): OfRows,
    (held_out, validation): OfRows,
) -> Result<Readout, Error> {
    let given_confounder = |values: Matrix, rows: &[usize]| match adjustment.observed_columns(rows) {
        Some(confounders) => linalg::residuals(&values, &confounders, &pick(&adjustment.weights, rows)),
        None => Ok(values),
    };
    let outcomes = learner.set.outcomes.of(rows);
    let weights = pick(&adjustment.weights, rows);
    let standardiser = Standardiser::fit(features, &weights);
    let intercept = linalg::mean(&outcomes, &weights);
    let inputs = given_confounder(standardiser.apply(features), rows)?;
    let fitted = |ridge: f64| {
        let coefficients = linalg::regress(&inputs, &outcomes, &weights, ridge)?;
        let readout =
            Readout { standardiser: standardiser.clone(), coefficients, intercept: intercept.clone() };
        let errors =
            given_confounder(readout.apply(held_out) - learner.set.outcomes.of(validation), validation)?;
        Ok::<_, Error>((linalg::mean_square(&errors, &pick(&adjustment.weights, validation))[0], readout))
    };
    let mut best = fitted(LIGHT_RIDGE)?;
    for ridge in HEAVIER_RIDGES.into_iter().filter(|_| !learner.representation.is_one_layer()) {
        best = Some(fitted(ridge)?).filter(|(error, _)| *error < best.0).unwrap_or(best);
    }
    Ok(in_label_units(&learner.set.outcomes, best.1))
}

/// Undoes the standardising of a continuous label.
pub(super) fn in_label_units(outcomes: &Outcomes, mut readout: Readout) -> Readout {
    if let Some((_, label)) = &outcomes.values {
        readout.rescale(label.scale[0], label.mean[0]);
    }
    readout
}

/// Scales the logits to fit the held-out rows, so that probabilities can be trusted. No class changes.
fn calibrated(set: &TrainingSet, mut readout: Readout, (held_out, rows): OfRows, weights: &[f64]) -> Readout {
    let logits = readout.apply(held_out);
    let surprise = |factor: f64| -> f64 {
        let totals = linalg::softmax(&mut (&logits * factor));
        let of_row = |(i, &row): (usize, &usize)| {
            weights[row] * (totals[i] - factor * logits[(i, set.outcomes.classes[row])])
        };
        rows.iter().enumerate().map(of_row).sum()
    };
    // From an eighth to eight times, in steps of 9%.
    let factors = (-24..=24).map(|step| (f64::from(step) / 8.0).exp2());
    let best = factors.map(|factor| (surprise(factor), factor)).min_by(|a, b| a.0.total_cmp(&b.0));
    readout.rescale(best.map_or(1.0, |(_, factor)| factor), 0.0);
    readout
}
