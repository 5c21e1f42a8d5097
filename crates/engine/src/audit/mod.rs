//! Algorithm 1: find the confounder, check the assumptions, then score each feature of a given representation.
//!
//! A [`Subject`] names the representation, and gives its values on the training rows. `scores` conditions them
//! on the confounder that training with the same config would find.

mod scores;
mod subject;

use causalrep_runs::Config;
use causalrep_runs::audit::Audit;
use causalrep_runs::config::PinpointerKind;

pub use subject::Subject;

use crate::backend::Compute;
use crate::error::Error;
use crate::judge::{confounder_summary, exhibits};
use crate::model::TrainedVae;
use crate::monitor::{Monitor, Progress};
use crate::pinpoint::Search;
use crate::setup;
use crate::training::Trainer;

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
/// under the names and numbers that training with the same config gives them.
pub fn audit(
    config: &Config,
    subject: Option<&Subject>,
    progress: impl Fn(Progress) + Send + Sync + 'static,
) -> Result<AuditReport, Error> {
    audit_watched(config, subject, &Monitor::new(progress))
}

fn audit_watched(
    config: &Config,
    subject: Option<&Subject>,
    monitor: &Monitor,
) -> Result<AuditReport, Error> {
    config.validate()?;
    if config.disentangles() || config.lacks_labels() {
        return Err(Error::Unsuitable(
            "an audit needs labels, and this config has none; give `--config` one with a label, \
             or use `causalrep encode` and `causalrep score`"
                .into(),
        ));
    }
    let compute = Compute::open(config.backend)?;
    let source = subject.map(|subject| subject.open(config, &compute, monitor)).transpose()?;
    let needs_every_row = source.as_ref().is_some_and(subject::Source::needs_every_row);
    let loaded = setup::load(&without_test_rows(config, needs_every_row), &compute, monitor)?;
    let config = &loaded.config;
    let set = loaded.training_set()?;
    let trainer = Trainer::new(&set, config.training.shift, &compute, monitor);
    let features = source.map(|source| source.features(&set, &config.data)).transpose()?;

    let uses_vae = config.pinpointer.uses(PinpointerKind::Vae);
    let vae = uses_vae.then(|| TrainedVae::train(&set, &trainer, &config.vae)).transpose()?;
    let namer = setup::Namer::new(config, &compute, monitor);
    let search = Search::new(&set, config, vae.as_ref().map(|vae| vae.code(&trainer)), &namer);
    let (confounder, check) =
        if features.is_some() { search.find_for_audit()? } else { (search.find()?, None) };
    // With no subject, this is what training would do.
    let would_remove = features.is_none() && config.objective.is_weighted();
    let summary = confounder_summary(&set, &confounder, &confounder.adjustment(&set, would_remove))?;
    let score = |features| scores::of(&set, &loaded.dataset.target, &confounder, &summary, features, check);
    let representation = features.map(score).transpose()?;
    let audit = Audit {
        format: Audit::FORMAT,
        dataset: loaded.dataset.description.clone(),
        notes: loaded.dataset.notes.iter().chain(&monitor.record().notes).cloned().collect(),
        seed: config.seed,
        confounder: summary,
        representation,
    };
    let html = causalrep_report::render_audit(&audit, &exhibits::of_factors(&set, &confounder)?)?;
    Ok(AuditReport { audit, html })
}

/// A copy of `config` that reads no test file. A share of the training file stays held out as in training,
/// unless the subject `needs_every_row`.
fn without_test_rows(config: &Config, needs_every_row: bool) -> Config {
    let mut config = config.clone();
    let data = &mut config.data;
    if data.test.is_some() || !data.eval.is_empty() || needs_every_row {
        data.test = None;
        data.eval.clear();
        data.test_share = 0.0;
    }
    config
}
