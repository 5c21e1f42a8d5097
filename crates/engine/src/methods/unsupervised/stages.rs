//! The three ways to train on views: CAUSAL-REP, InfoNCE, and naming the subject.

use burn::prelude::*;
use burn::tensor::activation::log_softmax;
use causalrep_data::Stream;
use causalrep_models::{Architecture, Network};
use causalrep_objectives::{Loss, UnsupervisedCausalRep, ViewForm, info_nce};
use causalrep_runs::config::{Form, Method};
use rand::seq::index;

use crate::Error;
use crate::batches::upload_matrix;
use crate::job::Job;
use crate::methods::causal_rep::with_l2;
use crate::model::architecture;
use crate::outcomes::pick;
use crate::pinpoint::Adjustment;
use crate::trainer::{self, Schedule, Stage};
use crate::views::{Viewer, repeated};

/// Held-out views are scored in batches of the training size, up to this many.
const VALIDATION_BATCHES: usize = 4;
/// `subject-id` has an output for each subject, so it trains on this many at most.
const MOST_NAMED: usize = 2048;

/// The feature network of `method`. Every method starts from the same one.
pub(super) fn train(
    job: &Job,
    method: Method,
    adjustment: &Adjustment,
    scale: Option<&[f32]>,
) -> Result<Network, Error> {
    let (config, mut random) = (job.config, job.random("feature weights"));
    let features = config.representation.feature_count(1);
    let mut networks =
        vec![architecture(&config.representation, job.preprocessor, features).init(&mut random, job.device)];
    let mut subjects = &job.rows.fit[..];
    if method == Method::SubjectId {
        subjects = job.rows.sample(MOST_NAMED);
        networks.push(
            Architecture::new([1, 1, features], &[], &[], subjects.len()).init(&mut random, job.device),
        );
    }
    if method != Method::Untrained {
        let stage = OnViews { job, method, adjustment, subjects, viewer: Viewer::new(job, scale) };
        networks = trainer::fit(
            (config.seed, job.monitor),
            &method.to_string(),
            stage,
            networks,
            &Schedule::of(job),
        )?;
    }
    Ok(networks.swap_remove(0))
}

struct OnViews<'a> {
    job: &'a Job<'a>,
    method: Method,
    adjustment: &'a Adjustment<'a>,
    subjects: &'a [usize],
    viewer: Viewer<'a>,
}

impl OnViews<'_> {
    /// A held-out subject cannot be named, so `subject-id` is validated by InfoNCE.
    fn label_free_loss(&self, features: Tensor<2>, rows: &[usize]) -> Result<Loss, Error> {
        let (objective, views) = (&self.job.config.objective, &self.job.config.views);
        if self.method != Method::CausalRep {
            return Ok(Loss::new("info-nce", info_nce(features, views.count, views.temperature)?));
        }
        let form = match objective.form {
            Form::Eq67 => ViewForm::Eq36,
            Form::Softmax => ViewForm::Softmax { temperature: views.temperature },
            _ => ViewForm::Joint,
        };
        let confounders = upload_matrix(&self.adjustment.columns(rows), self.job.device);
        Ok(UnsupervisedCausalRep::new(form, objective.ridge, objective.positivity).loss(
            features,
            &confounders,
            views.count,
        )?)
    }
}

impl Stage for OnViews<'_> {
    /// The features, then the layer that names the subject if there is one.
    type Model = Vec<Network>;

    fn loss(&mut self, networks: &Vec<Network>, _: usize, random: &mut Stream) -> Result<Loss, Error> {
        let (Job { config, device, .. }, all) = (self.job, self.subjects.len());
        // Without replacement: a row drawn twice would have to be told from itself.
        let drawn = index::sample(random, all, config.training.batch_size.min(all)).into_vec();
        let places = repeated(&drawn, config.views.count);
        let rows = pick(self.subjects, &places);
        let features = networks[0].forward(self.viewer.of(&rows, random));
        let loss = match networks.get(1) {
            Some(namer) => {
                let names: Vec<i32> = places.iter().map(|&place| place as i32).collect();
                let names = Tensor::<2, Int>::from_data(TensorData::new(names, [rows.len(), 1]), *device);
                Loss::new(
                    "cross-entropy",
                    -log_softmax(namer.forward(features.clone()), 1).gather(1, names).mean(),
                )
            }
            None => self.label_free_loss(features.clone(), &rows)?,
        };
        Ok(with_l2(self.job, loss, &networks[0], features))
    }

    fn validate(&self, networks: &Vec<Network>) -> Result<f64, Error> {
        let (config, held_out) = (self.job.config, &self.job.rows.validation);
        let batches =
            held_out.chunks_exact(config.training.batch_size.min(held_out.len())).take(VALIDATION_BATCHES);
        let (mut random, count, mut sum) = (self.job.random("validation views"), batches.len(), 0.0);
        for subjects in batches {
            let rows = repeated(subjects, config.views.count);
            let loss =
                self.label_free_loss(networks[0].forward(self.viewer.of(&rows, &mut random)), &rows)?;
            sum += loss.values()?.iter().map(|(_, value)| value).sum::<f64>();
        }
        Ok(-sum / count as f64)
    }
}
