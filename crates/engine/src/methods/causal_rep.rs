//! CAUSAL-REP: train f against C, then predict from f alone.

use burn::prelude::*;
use causalrep_data::Stream;
use causalrep_models::{Network, Readout};
use causalrep_objectives::{self as objectives, Batch, CausalRep, Loss, l2_penalty};
use causalrep_runs::config::{Form, Method, ReadoutKind};

use crate::batches::{Sampler, download, map_images, map_validation_images, upload_rows, upload_weights};
use crate::job::{Job, pick};
use crate::pinpoint::Adjustment;
use crate::predictor::{architecture, sides};
use crate::trainer::{self, Stage};
use crate::{Error, Predictor};

pub(super) fn train(
    job: &Job,
    method: Method,
    form: Form,
    adjustment: &Adjustment,
) -> Result<Predictor, Error> {
    let (config, weights) = (job.config, &adjustment.weights);
    let form = match form {
        Form::PartialR2 => objectives::Form::PartialR2,
        Form::Eq67 => objectives::Form::Eq67,
        Form::Eq21 => objectives::Form::Eq21,
        Form::Softmax => objectives::Form::Softmax,
    };
    let objective = CausalRep::new(form, config.objective.ridge, config.objective.positivity);
    let stage = Features { job, adjustment, sampler: Sampler::new(job, weights)?, objective };
    let input = sides(job.train.images.shape());
    let layers = architecture(&config.representation, input, config.representation.features);
    let start = layers.init(&mut job.random(&format!("{method} weights")), job.device);
    let network = trainer::fit(job, &method.to_string(), stage, start, &(&config.training).into())?;

    let rows = &job.rows.fit;
    let features = map_images(&job.train.images, rows, job.device, |images| network.forward(images))?;
    let fit_readout = match config.readout.kind {
        ReadoutKind::Linear => Readout::linear,
        ReadoutKind::Logistic => Readout::logistic,
    };
    let readout = fit_readout(&features, &job.outcomes_of(rows), &pick(weights, rows), config.readout.ridge)?;
    Ok(Predictor { network, readout, input, device: job.device.clone() })
}

struct Features<'a> {
    job: &'a Job<'a>,
    adjustment: &'a Adjustment,
    sampler: Sampler<'a>,
    objective: CausalRep,
}

impl Features<'_> {
    fn batch(&self, rows: &[usize], weights: Tensor<2>) -> Batch {
        Batch {
            confounders: upload_rows(&self.adjustment.columns, rows, self.job.device),
            outcomes: upload_rows(&self.job.outcomes, rows, self.job.device),
            weights,
        }
    }
}

impl Stage for Features<'_> {
    type Model = Network;

    fn loss(&mut self, network: &Network, random: &mut Stream) -> Result<Loss, Error> {
        let Job { config, device, .. } = self.job;
        let (rows, images) = self.sampler.draw(config.training.batch_size, config.training.shift, random);
        // The sampler has already applied the weights.
        let batch = self.batch(&rows, Tensor::ones([rows.len(), 1], *device));
        let loss = self.objective.loss(network.forward(images), &batch)?;
        Ok(loss.plus("l2", l2_penalty(network, device) * config.objective.l2))
    }

    fn validate(&self, network: &Network) -> Result<f64, Error> {
        let (rows, device) = (&self.job.rows.validation, self.job.device);
        let features = map_validation_images(self.job, network);
        let batch = self.batch(rows, upload_weights(&self.adjustment.weights, rows, device));
        Ok(download(self.objective.partial_r2(features, &batch)?)?[0].into())
    }
}
