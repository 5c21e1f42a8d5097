//! Algorithm 1: pinpoint C, check the assumptions, then score each feature of a given representation.

mod scores;
mod subject;

use causalrep_runs::Config;
use causalrep_runs::audit::{Audit, PredictiveCheck};
use causalrep_runs::config::PinpointerKind;
use causalrep_runs::metrics::Treatment;

pub use subject::Subject;

use crate::job::Job;
use crate::monitor::Monitor;
use crate::pinpoint::{self, Confounder, TrainedVae};
use crate::{Compute, Error, Progress, dataset, exhibits};

/// A finished audit.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct AuditReport {
    /// What it found.
    pub audit: Audit,
    /// The same as one page, with what each factor looks like.
    pub html: String,
}

/// Audits `subject` on the training rows of `config`. With no subject, lists the candidate shortcuts
/// under the numbers that training with the same config gives them.
pub fn audit(
    config: &Config,
    subject: Option<&Subject>,
    progress: impl Fn(Progress) + Send + Sync + 'static,
) -> Result<AuditReport, Error> {
    config.validate()?;
    if config.disentangles() || config.lacks_labels() {
        return Err(Error::Unsuitable(
            "an audit needs labels, and this config has none; give `--config` one with a label, \
             or use `causalrep encode` and `causalrep score`"
                .into(),
        ));
    }
    let (compute, monitor) = (Compute::open(config.backend)?, Monitor::new(progress));
    let source = subject.map(|subject| subject.open(config, &compute, &monitor)).transpose()?;
    let mut config = config.clone();
    let data = &mut config.data;
    if data.test.is_some()
        || !data.eval.is_empty()
        || source.as_ref().is_some_and(subject::Source::needs_every_row)
    {
        (data.test, data.eval, data.test_share) = (None, Default::default(), 0.0);
    }
    let dataset = dataset::load(&mut config, &monitor)?.dataset;
    let job = Job::new(&config, &dataset, compute.device(), &monitor)?;
    let features = source.map(|source| source.features(&job)).transpose()?;

    let vae = config.pinpointer.uses(PinpointerKind::Vae).then(|| TrainedVae::train(&job)).transpose()?;
    let mut confounder = pinpoint::find(&job, vae.as_ref())?;
    let check = if features.is_some() { complete(&job, &mut confounder)? } else { None };
    let mut summary = confounder.summary(&job)?;
    if features.is_some() {
        summary.removed_inputs.clear();
    }
    let score = |features| scores::of(&job, &dataset.target, &confounder, &summary, features, check);
    let representation = features.map(score).transpose()?;
    let audit = Audit {
        format: Audit::FORMAT,
        dataset: dataset.description.clone(),
        notes: dataset.notes.clone(),
        seed: config.seed,
        confounder: summary,
        representation,
    };
    let html = causalrep_report::render_audit(&audit, &exhibits::of_factors(&job, &confounder)?)?;
    Ok(AuditReport { audit, html })
}

/// Training may go without C, but Algorithm 1 may not: it conditions on a factor that decides the
/// label, and falls back on PPCA unless the config says what C is.
fn complete(job: &Job, confounder: &mut Confounder) -> Result<Option<PredictiveCheck>, Error> {
    for factor in &mut confounder.factors {
        // An audit removes no input, and weights no row.
        if matches!(factor.treatment, Treatment::DecidesLabel | Treatment::Removed) {
            factor.treatment = Treatment::Adjusted;
        }
    }
    let pinpointer = &job.config.pinpointer;
    let is_open = |factor: &&pinpoint::Factor| {
        factor.source == PinpointerKind::Ppca && factor.values.is_none() && !factor.demanded
    };
    let has_model = pinpointer.uses(PinpointerKind::Auto) || pinpointer.uses(PinpointerKind::Ppca);
    if !has_model || !pinpointer.drop.is_empty() || !confounder.with(Treatment::in_use).iter().all(is_open) {
        return Ok(None);
    }
    confounder.factors.iter_mut().for_each(|factor| factor.treatment = Treatment::Listed);
    let (check, factor) = pinpoint::checked_factor(job)?;
    confounder.factors.extend(factor);
    Ok(Some(check))
}
