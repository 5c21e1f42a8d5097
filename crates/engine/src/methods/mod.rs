//! The methods. Each trains from a [`Job`] and gives a [`Model`].

mod causal_rep;
mod erm;
mod input_scale;
mod readout;
mod subset;

use std::collections::BTreeMap;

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
    pub causal_rep: Model,
    pub baselines: BTreeMap<Method, Model>,
}

/// Trains every method of the config.
pub(crate) fn train_all(job: &Job) -> Result<Trained, Error> {
    let plain = || -> Result<Vec<_>, Error> {
        let wanted =
            job.config.methods().into_iter().filter(|method| matches!(method, Method::Erm | Method::Linear));
        wanted.map(|method| Ok((method, erm::train(job, method, &Adjustment::none(job))?))).collect()
    };
    // These need no C, and two small jobs side by side use the cores better than one spread over them.
    let (trained, plain) = if job.config.backend == Backend::Cpu && rayon::current_num_threads() > 1 {
        side_by_side(|| train_on_confounder(job), plain)?
    } else {
        (Ok(train_on_confounder(job)?), plain())
    };
    let mut trained = trained?;
    trained.baselines.extend(plain?);
    Ok(trained)
}

fn train_on_confounder(job: &Job) -> Result<Trained, Error> {
    let (config, methods) = (job.config, job.config.methods());
    let pinpoints = config.pinpointer.uses(PinpointerKind::Vae);
    let vae = (pinpoints || methods.contains(&Method::Vae)).then(|| TrainedVae::train(job)).transpose()?;
    let mut confounder = pinpoint::find(job, vae.as_ref().filter(|_| pinpoints))?;

    // A factor that leaves f nothing to find may be the cause itself, so f is trained again without it.
    let mut stage = Method::CausalRep.to_string();
    let causal_rep = loop {
        let model = causal_rep::train(
            job,
            &stage,
            config.objective.form,
            &confounder.adjustment(job, config.objective.weighted),
        )?;
        let signal = inspect::signal(job, &confounder, &model)?;
        if verdict::has_signal(signal.z) || signal.correlation > LEAST_CORRELATION {
            break model;
        }
        match confounder.release_one(job)? {
            Some(number) => stage = format!("{} without factor {number}", Method::CausalRep),
            None => break model,
        }
    };

    let mut baselines = BTreeMap::new();
    for method in methods {
        let model = match (method, &vae) {
            (Method::Vae, Some(vae)) => readout::on_vae(job, vae)?,
            (Method::ErmWeighted, _) => erm::train(job, method, &confounder.adjustment(job, true))?,
            (Method::Eq67Unweighted, _) => {
                causal_rep::train(job, &method.to_string(), Form::Eq67, &confounder.adjustment(job, false))?
            }
            _ => continue,
        };
        baselines.insert(method, model);
    }
    Ok(Trained { confounder, causal_rep, baselines })
}
