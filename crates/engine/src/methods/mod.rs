//! The methods. Each trains from a [`Job`] and gives a [`Model`].

mod causal_rep;
mod erm;
mod input_scale;
mod readout;
mod rivals;
mod subset;
mod unsupervised;

use std::collections::BTreeMap;

use causalrep_data::Observed;
use causalrep_runs::config::{Backend, Form, Method, PinpointerKind};

use crate::job::Job;
use crate::model::Model;
use crate::pinpoint::{self, Adjustment, Confounder, TrainedVae};
use crate::threads::side_by_side;
use crate::{Error, inspect, verdict};

/// On few rows, a correlation above this may fail the signal check, but is no sign that there is none.
const LEAST_CORRELATION: f64 = 0.2;

pub(crate) struct Trained {
    pub confounder: Confounder,
    pub models: BTreeMap<Method, Model>,
}

/// Trains every method of the config. `groups` reach only those that are marked as reading them.
pub(crate) fn train_all(job: &Job, groups: &[Observed]) -> Result<Trained, Error> {
    if job.config.unsupervised {
        return unsupervised::train_all(job);
    }
    let plain = || train_without_confounder(job, groups);
    // Two small jobs side by side use the cores better than one spread over them.
    let (trained, plain) = if job.config.backend == Backend::Cpu && rayon::current_num_threads() > 1 {
        side_by_side(|| train_on_confounder(job), plain)?
    } else {
        (Ok(train_on_confounder(job)?), plain())
    };
    let mut trained = trained?;
    trained.models.extend(plain?);
    Ok(trained)
}

fn train_without_confounder(job: &Job, groups: &[Observed]) -> Result<BTreeMap<Method, Model>, Error> {
    let (mut methods, mut models) = (job.config.methods(), BTreeMap::new());
    // So that DFR finds `erm` done.
    methods.sort();
    for method in methods {
        let model = match method {
            Method::Erm | Method::Linear => erm::train(job, method, &Adjustment::none(job))?,
            _ if method.is_rival() => rivals::train(job, method, groups, models.get(&Method::Erm))?,
            _ => continue,
        };
        models.insert(method, model);
    }
    Ok(models)
}

/// C, and the VAE if it is a source of C or a baseline.
fn pinpoint(job: &Job) -> Result<(Confounder, Option<TrainedVae>), Error> {
    let vae = needs_vae(job.config).then(|| TrainedVae::train(job)).transpose()?;
    let source = vae.as_ref().filter(|_| job.config.pinpointer.uses(PinpointerKind::Vae));
    Ok((pinpoint::find(job, source)?, vae))
}

pub(crate) fn needs_vae(config: &causalrep_runs::Config) -> bool {
    config.pinpointer.uses(PinpointerKind::Vae)
        || config.methods().iter().any(|method| method.features_of() == Method::Vae)
}

fn train_on_confounder(job: &Job) -> Result<Trained, Error> {
    let ((mut confounder, vae), mut methods) = (pinpoint(job)?, job.config.methods());
    // CAUSAL-REP comes first, as it may take a factor out of C.
    methods.sort();
    let mut models = BTreeMap::new();
    for method in methods {
        let model = match (method, &vae) {
            (Method::CausalRep, _) => train_causal_rep(job, &mut confounder)?,
            (Method::Vae, Some(vae)) => readout::on_vae(job, vae, &job.equal_weights())?,
            (Method::VaeWeighted, Some(vae)) => {
                readout::on_vae(job, vae, &confounder.weights_against_all(job)?)?
            }
            (Method::ErmWeighted, _) => erm::train(job, method, &confounder.adjustment(job, true))?,
            (Method::Eq67Unweighted, _) => {
                causal_rep::train(job, &method.to_string(), Form::Eq67, &confounder.adjustment(job, false))?
            }
            _ => continue,
        };
        models.insert(method, model);
    }
    Ok(Trained { confounder, models })
}

/// A factor that leaves f nothing to find may be the cause itself, so f is trained again without it.
fn train_causal_rep(job: &Job, confounder: &mut Confounder) -> Result<Model, Error> {
    let (objective, mut stage) = (&job.config.objective, Method::CausalRep.to_string());
    loop {
        let model = causal_rep::train(
            job,
            &stage,
            objective.form,
            &confounder.adjustment(job, objective.is_weighted()),
        )?;
        let signal = inspect::signal(job, confounder, &model)?;
        if verdict::has_signal(signal.z) || signal.correlation > LEAST_CORRELATION {
            return Ok(model);
        }
        match confounder.release_one(job)? {
            Some(number) => stage = format!("{} without factor {number}", Method::CausalRep),
            None => return Ok(model),
        }
    }
}
