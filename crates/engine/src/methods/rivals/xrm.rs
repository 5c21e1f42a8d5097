//! XRM: twin networks learn from half of the rows each, and take up each other's confident mistakes as labels.

use causalrep_data::Stream;
use causalrep_metrics::linalg;
use causalrep_models::{Network, l2_penalty};
use causalrep_objectives::{Loss, cross_entropy};
use causalrep_runs::config::Method;
use rand::RngExt;

use super::groups::balancing;
use super::{briefly, errors};
use crate::Error;
use crate::batches::{Feed, Sampler, download_matrix, upload, upload_matrix};
use crate::job::Job;
use crate::methods::erm::Plain;
use crate::outcomes::pick;
use crate::pinpoint::Adjustment;
use crate::trainer::{self, Stage};

/// Whether either twin gets each row's true label wrong.
pub(super) fn environments(job: &Job) -> Result<Vec<bool>, Error> {
    let (adjustment, mut random) = (Adjustment::none(job), job.random("xrm halves"));
    let plain = Plain::new(job, Method::Xrm, &adjustment);
    let stage = Twins {
        job,
        feed: plain.feed(),
        sampler: Sampler::new(job, &adjustment.weights)?,
        of_first: (0..job.inputs.rows()).map(|_| random.random()).collect(),
        labels: job.outcomes.classes.clone(),
    };
    let start = vec![plain.start("xrm first twin"), plain.start("xrm second twin")];
    let schedule = briefly(job, job.config.rivals.xrm_steps);
    let mut mistaken = vec![false; job.inputs.rows()];
    for twin in trainer::fit((job.config.seed, job.monitor), "xrm twins", stage, start, &schedule)? {
        let wrong = errors(job, &plain.finish(twin).outputs(job.inputs)?);
        mistaken.iter_mut().zip(wrong).for_each(|(either, wrong)| *either |= wrong);
    }
    Ok(mistaken)
}

struct Twins<'a> {
    job: &'a Job<'a>,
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
        let (Job { config, device, .. }, classes) = (self.job, self.job.outcomes.count);
        let rows = self.sampler.draw(config.training.batch_size, random);
        let input = self.feed.augmented(&config.training, &rows, random);
        let [first, second] = [0, 1].map(|twin| twins[twin].forward(input.clone()));
        let own = upload(rows.iter().map(|&row| f32::from(self.of_first[row])).collect(), 1, device);
        let lead = (first.clone() - second.clone()) * own;
        let (held_in, held_out) = (second + lead.clone(), first - lead);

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
        Ok(Loss::new("cross-entropy", surprise).plus("l2", l2_penalty(twins, device) * config.objective.l2))
    }

    /// The share of labels that are flipped, by which XRM's authors choose its settings.
    fn validate(&self, _: &Vec<Network>) -> Result<f64, Error> {
        let (rows, classes) = (&self.job.rows.fit, &self.job.outcomes.classes);
        Ok(rows.iter().filter(|&&row| self.labels[row] != classes[row]).count() as f64 / rows.len() as f64)
    }

    fn memory(&self) -> Vec<f64> {
        self.labels.iter().map(|&label| label as f64).collect()
    }

    fn recall(&mut self, memory: Vec<f64>) -> Option<()> {
        let labels: Vec<usize> = memory.into_iter().map(|label| label as usize).collect();
        let fits =
            labels.len() == self.labels.len() && labels.iter().all(|&label| label < self.job.outcomes.count);
        fits.then(|| self.labels = labels)
    }
}
