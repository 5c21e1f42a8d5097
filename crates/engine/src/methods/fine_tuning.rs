//! `training.encoder_blocks`: trains the encoder's last blocks under a finished model, whose logits are then calibrated again.
//!
//! Rows are drawn by the model's own weights, and it has its erased directions in it, so the shortcut gains nothing.
//! What the earlier blocks make of a row is computed when it is first drawn, and kept.

use std::collections::HashMap;

use burn::prelude::*;
use causalrep_data::{Items, Previews, Standard, Stream};
use causalrep_interop::Tunable;
use causalrep_metrics::linalg;
use causalrep_metrics::regression::{Calibration, Targets};
use causalrep_models::Network;
use causalrep_objectives::{Loss, cross_entropy};

use super::learner::Learner;
use crate::error::Error;
use crate::model::Model;
use crate::rows::pick;
use crate::training::{Sampler, Schedule, Stage, download_matrix, upload_matrix};

const STAGE: &str = "encoder";
const BATCH: usize = 32;
const VALIDATION_ROWS: usize = 512;
/// 2 GiB. Past that, a row's states are computed each time that it is drawn.
const MOST_KEPT_VALUES: usize = 1 << 29;
/// The blocks are kept if they lower the held-out loss by this share. The best of several checks gains a little by chance.
const LEAST_GAIN: f64 = 0.02;

/// The new dense layers of those blocks, unless they are no better than the old ones. `weights` has one for each row.
pub(crate) fn train(
    learner: &Learner,
    encoder: &Tunable,
    model: &mut Model,
    weights: &[f64],
) -> Result<Option<Vec<Network>>, Error> {
    let Learner { set, training, trainer, .. } = *learner;
    let held_out = Sampler::over(&set.rows.validation, pick(weights, &set.rows.validation))?;
    let mut stage = LastBlocks {
        learner,
        encoder,
        head: model.for_checks(),
        sampler: Sampler::new(set, weights)?,
        kept: HashMap::new(),
        kept_values: 0,
        validation: Vec::new(),
    };
    let mut rows = held_out.draw(VALIDATION_ROWS, &mut set.random("encoder validation"));
    rows.sort_unstable();
    stage.validation = stage.states(&rows)?;

    let start = encoder.transformer.tail_layers(training.encoder_blocks, learner.device());
    let (before, _) = stage.calibrated_loss(&start)?;
    let schedule = Schedule {
        steps: training.encoder_steps,
        learning_rate: training.encoder_learning_rate,
        averaging: 0.95,
        check_every: 50,
        patience: Some(2),
        ..learner.schedule()
    };
    let layers = trainer.fit(STAGE, &mut stage, start, &schedule)?;
    let (after, calibration) = stage.calibrated_loss(&layers)?;
    let is_better = after < (1.0 - LEAST_GAIN) * before;
    let outcome = match is_better {
        true => "The test scores of causal-rep use the tuned encoder; the verdict is about the frozen one",
        false => "That is no clear gain, so the encoder stays frozen",
    };
    trainer
        .monitor
        .note(format!("Fine-tuning took the held-out loss from {before:.3} to {after:.3}. {outcome}."));
    if is_better {
        // The blocks were fitted under the head that never saw the held-out rows, and suit no other.
        let cross_validated = model.cross_validated.take();
        *model = model.for_checks().clone();
        model.cross_validated = cross_validated;
        let offsets =
            set.outcomes.predictions(&linalg::from_rows(&calibration.offsets, calibration.offsets.len()));
        model.readout.rescale(calibration.scale, 0.0);
        model
            .readout
            .intercept
            .iter_mut()
            .zip(offsets.row(0).iter())
            .for_each(|(own, offset)| *own += offset);
    }
    Ok(is_better.then_some(layers))
}

/// A training row, and its tokens as they reach the last blocks.
type State = (usize, Tensor<2>);

struct LastBlocks<'a> {
    learner: &'a Learner<'a>,
    encoder: &'a Tunable<'a>,
    head: &'a Model,
    sampler: Sampler<'a>,
    kept: HashMap<usize, Tensor<2>>,
    kept_values: usize,
    validation: Vec<State>,
}

impl LastBlocks<'_> {
    /// Of those of `rows` that have any tokens, the shortest first: rows of one length share their attention.
    fn states(&mut self, rows: &[usize]) -> Result<Vec<State>, Error> {
        let mut missing: Vec<usize> =
            rows.iter().copied().filter(|row| !self.kept.contains_key(row)).collect();
        missing.sort_unstable();
        missing.dedup();
        let items = match self.learner.set.previews {
            Previews::Pictures(all) => Items::Pictures(missing.iter().map(|&row| all[row].clone()).collect()),
            Previews::Texts(all) => Items::Texts(missing.iter().map(|&row| all[row].clone()).collect()),
            Previews::Inputs | Previews::Documents(_) => {
                return Err(Error::System("the rows were not embedded".into()));
            }
        };
        let computed = self.encoder.states(&items, self.learner.training.encoder_blocks)?;
        let fresh: HashMap<usize, Tensor<2>> =
            missing.into_iter().zip(computed).filter_map(|(row, state)| Some((row, state?))).collect();
        let state = |row: &usize| Some((*row, self.kept.get(row).or(fresh.get(row))?.clone()));
        let mut states: Vec<State> = rows.iter().filter_map(state).collect();
        states.sort_by_key(|(_, state)| state.dims()[0]);
        if self.kept_values < MOST_KEPT_VALUES {
            self.kept_values +=
                fresh.values().map(|state| state.dims().iter().product::<usize>()).sum::<usize>();
            self.kept.extend(fresh);
        }
        match states.is_empty() {
            true => Err(Error::Unsuitable(
                "too many texts are empty to fine-tune the encoder on; remove them".into(),
            )),
            false => Ok(states),
        }
    }

    fn logits(&self, states: &[State], layers: &[Network]) -> Tensor<2> {
        let set = self.learner.set;
        let device = self.learner.device();
        let states = states.iter().map(|(_, state)| state.clone()).collect();
        let row = |values: &[f64]| upload_matrix(&linalg::from_rows(values, values.len()), device);
        let standards = set.preprocessor.embedding_scales();
        let means: Vec<f64> = standards.iter().map(|column| column.mean).collect();
        // A column that is constant but for rounding has no gradient worth following.
        let gain = |column: &Standard| if column.sd > 1e-12 { column.sd.recip() } else { 0.0 };
        let gains: Vec<f64> = standards.iter().map(gain).collect();
        let inputs = ((self.encoder.embed(states, layers) - row(&means)) * row(&gains))
            .clamp(-Standard::CLIP, Standard::CLIP);

        let Model { scale, network, readout, .. } = self.head;
        let scale = scale.iter().map(|scale| row(&Vec::from_iter(scale.iter().copied().map(f64::from))));
        let features = network.forward(scale.fold(inputs, Tensor::mul));
        let standardised = (features - row(&readout.standardiser.mean)) / row(&readout.standardiser.scale);
        standardised.matmul(upload_matrix(&readout.coefficients, device)) + row(&readout.intercept)
    }

    /// On the held-out rows. Training fits a rare class's few rows too well, which moves the threshold.
    fn calibrated_loss(&self, layers: &[Network]) -> Result<(f64, Calibration), Error> {
        let outcomes = &self.learner.set.outcomes;
        let logits = self.validation.chunks(BATCH).map(|states| self.logits(states, layers)).collect();
        let outputs = outcomes.outputs(&download_matrix(Tensor::cat(logits, 0))?);
        let classes = self.validation.iter().map(|(row, _)| outcomes.classes[*row]).collect();
        let targets = Targets::Classes(classes, outcomes.count);
        let calibration = targets.calibration(&outputs, &vec![1.0; outputs.nrows()]);
        let total: f64 = targets.losses(&calibration.apply(&outputs)).iter().sum();
        Ok((total / outputs.nrows() as f64, calibration))
    }
}

impl Stage for LastBlocks<'_> {
    type Model = Vec<Network>;

    fn loss(&mut self, layers: &Vec<Network>, _: usize, random: &mut Stream) -> Result<Loss, Error> {
        let states = self.states(&self.sampler.draw(BATCH, random))?;
        let device = self.learner.device();
        let rows: Vec<usize> = states.iter().map(|(row, _)| *row).collect();
        let labels = upload_matrix(&self.learner.set.outcomes.of(&rows), device);
        let surprise =
            cross_entropy(self.logits(&states, layers), labels, Tensor::ones([rows.len(), 1], device));
        Ok(Loss::new("cross-entropy", surprise))
    }

    fn validate(&self, layers: &Vec<Network>) -> Result<f64, Error> {
        Ok(-self.calibrated_loss(layers)?.0)
    }
}
