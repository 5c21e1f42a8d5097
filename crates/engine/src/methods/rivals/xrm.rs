//! XRM: twin networks learn from half of the rows each, and take up each other's confident mistakes as labels.

use causalrep_data::Stream;
use causalrep_metrics::linalg;
use causalrep_models::{Network, l2_penalty};
use causalrep_objectives::{Loss, cross_entropy};
use causalrep_runs::config::Rivals;
use rand::RngExt;

use super::dro;
use super::groups::balancing;
use super::reference::{briefly, errors};
use crate::error::Error;
use crate::methods::erm::Plain;
use crate::methods::learner::Learner;
use crate::model::Model;
use crate::pinpoint::Adjustment;
use crate::rows::pick;
use crate::training::Stage;
use crate::training::{Feed, Sampler, download_matrix, upload, upload_matrix};

pub fn train(learner: &Learner, name: &str, rivals: &Rivals) -> Result<Model, Error> {
    dro::on_environments(learner, name, rivals, environments(learner, name, rivals.xrm_steps)?)
}

/// Whether either twin gets each row's true label wrong.
fn environments(learner: &Learner, name: &str, steps: usize) -> Result<Vec<bool>, Error> {
    let set = learner.set;
    let adjustment = Adjustment::none(set);
    let mut random = set.random(&format!("{name} halves"));
    let plain = Plain::new(learner, &adjustment, name)?;
    let mut stage = Twins {
        learner,
        feed: plain.feed(),
        sampler: Sampler::new(set, &adjustment.weights)?,
        of_first: set.subjects.each(|_| random.random()),
        labels: set.outcomes.classes.clone(),
    };
    let start = ["first", "second"].map(|twin| plain.start(&format!("{name} {twin} twin"))).to_vec();
    let mut mistaken = vec![false; set.inputs.rows()];
    for twin in learner.trainer.fit(&format!("{name} twins"), &mut stage, start, &briefly(learner, steps))? {
        let wrong = errors(&plain.finish(twin).outputs(set.inputs)?, &set.outcomes.classes);
        mistaken.iter_mut().zip(wrong).for_each(|(either, wrong)| *either |= wrong);
    }
    Ok(mistaken)
}

struct Twins<'a> {
    learner: &'a Learner<'a>,
    feed: Feed<'a>,
    sampler: Sampler<'a>,
    /// Whether each row is the first twin's to learn from.
    of_first: Vec<bool>,
    /// As flipped so far.
    labels: Vec<usize>,
}

impl Stage for Twins<'_> {
    type Model = Vec<Network>;

    fn loss(&mut self, twins: &Vec<Network>, _: usize, random: &mut Stream) -> Result<Loss, Error> {
        let Learner { training, objective, set, .. } = self.learner;
        let device = self.learner.device();
        let classes = set.outcomes.count;
        let rows = self.sampler.draw(training.batch_size, random);
        let input = self.feed.augmented(training, &rows, random);
        let [first, second] = [0, 1].map(|twin| twins[twin].forward(input.clone()));
        let own = upload(rows.iter().map(|&row| f32::from(self.of_first[row])).collect(), 1, device);
        let lead = (first.clone() - second.clone()) * own;
        let held_in = second + lead.clone();
        let held_out = first - lead;

        let labels = pick(&self.labels, &rows);
        let weights = upload_matrix(&linalg::column(&balancing(&labels)), device);
        let surprise =
            cross_entropy(held_in, upload_matrix(&linalg::one_hot(&labels, classes), device), weights);

        let mut chances = download_matrix(held_out.without_autodiff())?;
        linalg::softmax(&mut chances);
        let even = 1.0 / classes as f64;
        for (place, guess) in linalg::argmax(&chances).into_iter().enumerate() {
            if random.random::<f64>() < (chances[(place, guess)] - even) / (1.0 - even) {
                self.labels[rows[place]] = guess;
            }
        }
        Ok(Loss::new("cross-entropy", surprise).plus("l2", l2_penalty(twins, device) * objective.l2))
    }

    /// The share of labels that are flipped, by which XRM's authors choose its settings.
    fn validate(&self, _: &Vec<Network>) -> Result<f64, Error> {
        let rows = &self.learner.set.rows.fit;
        let classes = &self.learner.set.outcomes.classes;
        Ok(rows.iter().filter(|&&row| self.labels[row] != classes[row]).count() as f64 / rows.len() as f64)
    }

    fn state(&self) -> Vec<f64> {
        self.labels.iter().map(|&label| label as f64).collect()
    }

    fn load_state(&mut self, state: Vec<f64>) -> Option<()> {
        let labels: Vec<usize> = state.into_iter().map(|label| label as usize).collect();
        let fits = labels.len() == self.labels.len()
            && labels.iter().all(|&label| label < self.learner.set.outcomes.count);
        fits.then(|| self.labels = labels)
    }
}
