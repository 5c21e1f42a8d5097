//! GroupDRO: groups are sampled evenly, and the loss leans towards those that are fitted worst.

use causalrep_data::Stream;
use causalrep_metrics::{Matrix, classification, linalg};
use causalrep_models::{Network, l2_penalty};
use causalrep_objectives::{Loss, cross_entropy};
use causalrep_runs::config::Method;

use super::groups::{Groups, balancing};
use crate::Error;
use crate::batches::{Feed, Sampler, download_matrix, upload_matrix};
use crate::job::Job;
use crate::methods::erm::Plain;
use crate::model::Model;
use crate::outcomes::pick;
use crate::pinpoint::Adjustment;
use crate::trainer::{self, Schedule, Stage};

/// Keeps a batch's weights from summing to 0 when it holds none of the leading groups.
const LEAST_LOG_WEIGHT: f64 = -60.0;

pub(super) fn train(job: &Job, method: Method, groups: &Groups) -> Result<Model, Error> {
    let (adjustment, name) = (Adjustment::weighing(balancing(&groups.of_row)), method.to_string());
    let plain = Plain::new(job, method, &adjustment);
    let stage = WorstGroup {
        job,
        groups,
        feed: plain.feed(),
        sampler: Sampler::new(job, &adjustment.weights)?,
        adversary: Adversary { step: job.config.rivals.dro_step, log_weights: vec![0.0; groups.count] },
    };
    let (start, schedule) = (plain.start(&name), Schedule::of(job));
    Ok(plain.finish(trainer::fit((job.config.seed, job.monitor), &name, stage, start, &schedule)?))
}

struct Adversary {
    step: f64,
    /// Of each group, against the heaviest.
    log_weights: Vec<f64>,
}

impl Adversary {
    /// Raises each group's weight by its mean loss, and shares that weight among its rows.
    fn weigh(&mut self, groups: &[usize], losses: &[f64]) -> Vec<f64> {
        let mut sizes = vec![0.0; self.log_weights.len()];
        groups.iter().for_each(|&group| sizes[group] += 1.0);
        for (&group, loss) in groups.iter().zip(losses) {
            self.log_weights[group] += self.step * loss / sizes[group];
        }
        let heaviest = self.log_weights.iter().copied().fold(f64::MIN, f64::max);
        self.log_weights.iter_mut().for_each(|weight| *weight -= heaviest);
        groups
            .iter()
            .map(|&group| self.log_weights[group].max(LEAST_LOG_WEIGHT).exp() / sizes[group])
            .collect()
    }
}

struct WorstGroup<'a> {
    job: &'a Job<'a>,
    groups: &'a Groups,
    feed: Feed<'a>,
    sampler: Sampler<'a>,
    adversary: Adversary,
}

impl Stage for WorstGroup<'_> {
    type Model = Network;

    fn loss(&mut self, network: &Network, _: usize, random: &mut Stream) -> Result<Loss, Error> {
        let Job { config, device, outcomes, .. } = self.job;
        let rows = self.sampler.draw(config.training.batch_size, random);
        let logits = network.forward(self.feed.augmented(&config.training, &rows, random));
        let losses =
            surprises(download_matrix(logits.clone().without_autodiff())?, &pick(&outcomes.classes, &rows));
        let weights = linalg::column(&self.adversary.weigh(&pick(&self.groups.of_row, &rows), &losses));
        let robust = cross_entropy(
            logits,
            upload_matrix(&outcomes.of(&rows), device),
            upload_matrix(&weights, device),
        );
        Ok(Loss::new("robust cross-entropy", robust)
            .plus("l2", l2_penalty(network, device) * config.objective.l2))
    }

    fn validate(&self, network: &Network) -> Result<f64, Error> {
        let (rows, classes) = (&self.job.rows.validation, &self.job.outcomes.classes);
        let guesses = linalg::argmax(&self.feed.map(rows, |input| network.forward(input))?);
        Ok(classification(&guesses, &pick(classes, rows), &pick(&self.groups.of_row, rows))?
            .worst_group_accuracy)
    }

    fn memory(&self) -> Vec<f64> {
        self.adversary.log_weights.clone()
    }

    fn recall(&mut self, memory: Vec<f64>) -> Option<()> {
        (memory.len() == self.groups.count).then(|| self.adversary.log_weights = memory)
    }
}

fn surprises(logits: Matrix, classes: &[usize]) -> Vec<f64> {
    let totals = linalg::softmax(&mut logits.clone());
    classes.iter().enumerate().map(|(row, &class)| totals[row] - logits[(row, class)]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_weighs_the_exponential_of_its_summed_mean_losses() {
        let mut adversary = Adversary { step: 0.5, log_weights: vec![0.0; 3] };
        adversary.weigh(&[0, 0, 1], &[1.0, 3.0, 0.4]);
        let weights = adversary.weigh(&[2, 1, 0, 1], &[0.2, 1.0, 0.6, 2.0]);
        // By hand, the sums are 2.6, 1.9 and 0.2.
        let expected = [0.1_f64.exp(), 0.95_f64.exp() / 2.0, 1.3_f64.exp(), 0.95_f64.exp() / 2.0];
        assert!(
            weights
                .iter()
                .zip(expected)
                .all(|(weight, expected)| (weight * 1.3_f64.exp() - expected).abs() < 1e-12)
        );
    }
}
