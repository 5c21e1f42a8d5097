//! The methods. Each trains from a [`Job`] and gives a [`Classifier`].

mod causal_rep;
mod erm;
mod vae_readout;

use std::collections::BTreeMap;

use causalrep_data::Images;
use causalrep_runs::config::{Backend, Form, Method, PinpointerKind};

use crate::job::Job;
use crate::pinpoint::{self, Confounder, TrainedVae};
use crate::{Error, Predictor};

pub(crate) trait Classifier: Send {
    /// The class of each image.
    fn classify(&self, images: &Images) -> Result<Vec<usize>, Error>;
}

impl Classifier for Predictor {
    fn classify(&self, images: &Images) -> Result<Vec<usize>, Error> {
        self.predict(images)
    }
}

pub(crate) struct Trained {
    pub confounder: Confounder,
    pub causal_rep: Predictor,
    pub classifiers: BTreeMap<Method, Box<dyn Classifier>>,
}

/// Trains every method of the config.
pub(crate) fn train_all(job: &Job) -> Result<Trained, Error> {
    let plain = || {
        let wanted = job.config.methods.contains(&Method::Erm);
        wanted.then(|| erm::train(job, Method::Erm, &job.equal_weights())).transpose()
    };
    // `erm` needs no C, and two small jobs side by side use the cores better than one spread over them.
    let (trained, plain) = if job.config.backend == Backend::Cpu && rayon::current_num_threads() > 1 {
        side_by_side(|| train_on_confounder(job), plain)?
    } else {
        (train_on_confounder(job), plain())
    };
    let mut trained = trained?;
    trained.classifiers.extend(plain?.map(|classifier| (Method::Erm, classifier)));
    Ok(trained)
}

fn train_on_confounder(job: &Job) -> Result<Trained, Error> {
    let config = job.config;
    let pinpoints = config.pinpointer.kind == PinpointerKind::Vae;
    let vae =
        (pinpoints || config.methods.contains(&Method::Vae)).then(|| TrainedVae::train(job)).transpose()?;
    let confounder = pinpoint::find(job, vae.as_ref().filter(|_| pinpoints))?;

    let adjustment = confounder.adjustment(config.objective.weighted);
    let causal_rep = causal_rep::train(job, Method::CausalRep, config.objective.form, &adjustment)?;
    let mut classifiers = BTreeMap::new();
    for &method in &config.methods {
        let classifier: Box<dyn Classifier> = match (method, &vae) {
            (Method::CausalRep, _) => Box::new(causal_rep.clone()),
            (Method::Vae, Some(vae)) => vae_readout::train(job, vae)?,
            (Method::ErmWeighted, _) => erm::train(job, method, &confounder.adjustment(true).weights)?,
            (Method::Eq67Unweighted, _) => {
                Box::new(causal_rep::train(job, method, Form::Eq67, &confounder.adjustment(false))?)
            }
            (Method::Erm, _) | (Method::Vae, None) => continue,
        };
        classifiers.insert(method, classifier);
    }
    Ok(Trained { confounder, causal_rep, classifiers })
}

/// Each side gets a pool of its own. In a shared one, a thread waiting inside one side's backward
/// pass could take up the whole other side while it holds the lock on its autodiff graph.
fn side_by_side<A: Send, B: Send>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> Result<(A, B), Error> {
    let pool = || {
        rayon::ThreadPoolBuilder::new()
            .build()
            .map_err(|error| Error::System(format!("cannot start threads: {error}")))
    };
    let (first_pool, second_pool) = (pool()?, pool()?);
    std::thread::scope(|scope| {
        let second = scope.spawn(|| second_pool.install(second));
        let first = first_pool.install(first);
        Ok((first, second.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))))
    })
}
