//! GroupDRO: groups are sampled evenly, and the loss leans towards those that are fitted worst.

use causalrep_data::{Observed, Stream};
use causalrep_metrics::evaluation::Classified;
use causalrep_metrics::{Matrix, linalg};
use causalrep_models::{Network, l2_penalty};
use causalrep_objectives::{Loss, cross_entropy};
use causalrep_runs::config::Rivals;

use super::groups::Groups;
use super::reference::note_share;
use crate::error::Error;
use crate::methods::erm::Plain;
use crate::methods::learner::Learner;
use crate::model::Model;
use crate::pinpoint::Adjustment;
use crate::rows::pick;
use crate::training::Stage;
use crate::training::{Feed, Sampler, download_matrix, upload_matrix};

/// Keeps a batch's weights from summing to 0 when it holds none of the leading groups.
const LEAST_LOG_WEIGHT: f64 = -60.0;

pub fn on_true_groups(
    learner: &Learner,
    name: &str,
    rivals: &Rivals,
    truth: &[Observed],
) -> Result<Model, Error> {
    train(learner, name, rivals.dro_step, &Groups::of_columns(learner.set, truth))
}

/// `minority` says which of two environments each row was found to be in.
pub(super) fn on_environments(
    learner: &Learner,
    name: &str,
    rivals: &Rivals,
    minority: Vec<bool>,
) -> Result<Model, Error> {
    note_share(learner.trainer.monitor, name, &minority, "are in its minority environment");
    train(learner, name, rivals.dro_step, &Groups::by_class(learner.set, minority))
}

fn train(learner: &Learner, name: &str, step: f64, groups: &Groups) -> Result<Model, Error> {
    let adjustment = Adjustment::weighing(groups.weights(learner.set));
    let plain = Plain::new(learner, &adjustment, name)?;
    let mut stage = WorstGroup {
        learner,
        groups,
        feed: plain.feed(),
        sampler: Sampler::new(learner.set, &adjustment.weights)?,
        adversary: Adversary { step, log_weights: vec![0.0; groups.count] },
    };
    Ok(plain.finish(learner.trainer.fit(name, &mut stage, plain.start(name), &learner.schedule())?))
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
    learner: &'a Learner<'a>,
    groups: &'a Groups,
    feed: Feed<'a>,
    sampler: Sampler<'a>,
    adversary: Adversary,
}

impl Stage for WorstGroup<'_> {
    type Model = Network;

    fn loss(&mut self, network: &Network, _: usize, random: &mut Stream) -> Result<Loss, Error> {
        let Learner { training, objective, set, .. } = self.learner;
        let outcomes = &set.outcomes;
        let device = self.learner.device();
        let rows = self.sampler.draw(training.batch_size, random);
        let logits = network.forward(self.feed.augmented(training, &rows, random));
        let losses =
            surprises(download_matrix(logits.clone().without_autodiff())?, &pick(&outcomes.classes, &rows));
        let weights = linalg::column(&self.adversary.weigh(&pick(&self.groups.of_row, &rows), &losses));
        let robust = cross_entropy(
            logits,
            upload_matrix(&outcomes.of(&rows), device),
            upload_matrix(&weights, device),
        );
        Ok(Loss::new("robust cross-entropy", robust).plus("l2", l2_penalty(network, device) * objective.l2))
    }

    fn validate(&self, network: &Network) -> Result<f64, Error> {
        let rows = &self.learner.set.rows.validation;
        let classes = &self.learner.set.outcomes.classes;
        let guesses = linalg::argmax(&self.feed.map(rows, |input| network.forward(input))?);
        let subjects = self.learner.set.subjects.pick(rows);
        let groups =
            Classified::new(&guesses, &pick(classes, rows), &pick(&self.groups.of_row, rows), subjects)?
                .groups();
        Ok(groups.iter().map(|group| group.accuracy.value).fold(1.0, f64::min))
    }

    fn state(&self) -> Vec<f64> {
        self.adversary.log_weights.clone()
    }

    fn load_state(&mut self, state: Vec<f64>) -> Option<()> {
        (state.len() == self.groups.count).then(|| self.adversary.log_weights = state)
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
