//! Finds the confounder, then judges a given model or representation against it.
//!
//! A [`Subject`] names what is audited. A representation gives its values on the training rows, and `scores` is the
//! paper's Algorithm 1 on those. A `model` gives its predictions, and may be asked about edited rows. Both are
//! conditioned on what training with the same config would find.

mod bounds;
mod model;
mod options;
mod scores;
mod subject;
mod summary;

use causalrep_data::{Labels, Splitting, Target};
use causalrep_report::AuditGallery;
use causalrep_runs::Config;
use causalrep_runs::audit::Audit;
use causalrep_runs::config::PinpointerKind;

use model::{Case, Hand, Reader};
pub use model::{Change, HeldModel, Question};
pub use options::AuditOptions;
pub use subject::Subject;

use crate::backend::Compute;
use crate::error::Error;
use crate::judge::{Captions, RowTable, confounder_summary, exhibits};
use crate::model::TrainedVae;
use crate::monitor::{Monitor, Progress};
use crate::pinpoint::Search;
use crate::setup;

/// A finished audit.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct AuditReport {
    /// What it found.
    pub audit: Audit,
    /// The same as one page, with what each factor looks like.
    pub html: String,
    /// Each row's label, factor values and weight; and for a model, its prediction and its first slice.
    pub rows: RowTable,
}

/// Audits `subject` on the training rows of `config`. With no subject, lists the candidate shortcuts
/// under the names and numbers that training with the same config gives them.
pub fn audit(
    config: &Config,
    subject: Option<&Subject>,
    progress: impl Fn(Progress) + Send + Sync + 'static,
) -> Result<AuditReport, Error> {
    audit_with(config, subject, &AuditOptions::default(), progress)
}

/// As [`audit()`], with these `options` for a model.
pub fn audit_with(
    config: &Config,
    subject: Option<&Subject>,
    options: &AuditOptions,
    progress: impl Fn(Progress) + Send + Sync + 'static,
) -> Result<AuditReport, Error> {
    audit_watched(config, subject, options, &Monitor::new(progress))
}

fn audit_watched(
    config: &Config,
    subject: Option<&Subject>,
    options: &AuditOptions,
    monitor: &Monitor,
) -> Result<AuditReport, Error> {
    config.validate()?;
    options.check()?;
    if config.disentangles() || config.lacks_labels() {
        return Err(Error::Unsuitable(
            "an audit needs labels, and this config has none; give `--config` one with a label, \
             or use `causalrep encode` and `causalrep score`"
                .into(),
        ));
    }
    let compute = Compute::for_config(config)?;
    let source = subject.map(|subject| subject.open((config, options), &compute, monitor)).transpose()?;
    let mut config = without_test_rows(config, source.as_ref().is_some_and(subject::Source::needs_every_row));
    config.data.is_audited = source.as_ref().is_some_and(subject::Source::is_model);
    monitor.begin("reading the data");
    let loaded = setup::load(&config, &compute, monitor)?;
    let (config, dataset) = (&loaded.config, &loaded.dataset);
    let set = loaded.training_set()?;
    let trainer = loaded.trainer(&set, &compute, monitor);
    let features =
        source.as_ref().map(|source| source.features(&set, dataset, &config.data)).transpose()?.flatten();

    let originals = config.data.is_audited.then(|| setup::originals(config, dataset)).transpose()?.flatten();
    let (label, encoder) = (config.data.label.as_deref(), loaded.encoder.as_ref());
    let reader = Reader { dataset, label, format: options.format(), encoder };
    let hand = source.as_ref().and_then(subject::Source::hand);
    monitor.begin(if hand.is_some() { "asking the model" } else { "reading what is audited" });
    let predictions =
        source.as_ref().map(|own| own.predictions(originals.as_ref(), &reader)).transpose()?.flatten();
    let earlier = options.baseline.as_ref().filter(|_| predictions.is_some());
    let earlier = earlier.map(|path| reader.baseline((path, options.held_baseline.as_ref()))).transpose()?;
    predictions.iter().chain(&earlier).flat_map(|own| &own.notes).for_each(|note| monitor.note(note.clone()));

    monitor.begin("searching for shortcuts");
    let uses_vae = config.pinpointer.uses(PinpointerKind::Vae);
    let vae = uses_vae.then(|| TrainedVae::train(&set, &trainer, &config.vae)).transpose()?;
    let namer = setup::Namer::new(config, &compute, monitor);
    let search = Search::new(&set, config, vae.as_ref().map(|vae| vae.code(&trainer)), (&namer, monitor));
    let (confounder, check) = match (&features, predictions.as_ref().map(|given| &given.labels)) {
        (Some(_), _) => search.find_for_audit()?,
        (_, Some(Labels::Classes(predicted))) => {
            // A class that no row has cannot be searched by.
            let known = predicted.iter().map(|&class| class.min(set.outcomes.count - 1));
            (search.find_for_model(&Vec::from_iter(known))?, None)
        }
        _ => (search.find()?, None),
    };
    // Except for a representation, this is what training would do.
    let adjustment = confounder.adjustment(&set, features.is_none() && config.objective.is_weighted());
    let summary = confounder_summary(dataset, &set, &confounder, &adjustment)?;
    let score = |features| {
        scores::of(&set, (config, monitor), &dataset.target, (&confounder, &summary), features, check)
    };
    let representation = features.map(score).transpose()?;
    let case = Case {
        dataset,
        set: &set,
        classes: &summary.classes,
        originals: originals.as_ref(),
        options,
        monitor,
    };
    let judge =
        |own| model::of(&case, &confounder, (own, earlier.as_ref()), hand.map(|hand| (hand, &reader)));
    let (model, slices, edits) = match predictions.as_ref().map(judge).transpose()? {
        Some(model::Judged { model, slices, edits }) => (Some(model), slices, edits),
        None => Default::default(),
    };

    monitor.begin("making the report");
    let mut rows = RowTable::of_training(dataset);
    let predicted = predictions.as_ref().map(|own| match &dataset.target {
        Target::Classes(names) => (Target::Classes([&names[..], &own.other_classes].concat()), &own.labels),
        Target::Continuous => (Target::Continuous, &own.labels),
    });
    if let Some((target, labels)) = &predicted {
        rows.labels("prediction", target, labels);
        rows.numbers("slice", &model::first_of_each_row(&slices, set.inputs.rows()));
    }
    rows.confounder(dataset, &confounder, confounder.weights());
    let captions = Captions::new(dataset, predicted.as_ref().map(|(target, labels)| (target, *labels)));
    let gallery = AuditGallery {
        factors: exhibits::of_factors(&set, &captions, &confounder)?,
        slices: match config.report.examples {
            true => model::of_slices(&case, &captions, &slices)?,
            false => vec![None; slices.len()],
        },
        edits,
    };
    let mut audit = Audit {
        format: causalrep_runs::format::AUDIT,
        summary: String::new(),
        dataset: dataset.description.clone(),
        notes: dataset.notes.iter().chain(&monitor.record().notes).cloned().collect(),
        seed: config.seed,
        confounder: summary,
        representation,
        model,
    };
    let brief = summary::of(&set, &audit, hand.map_or(&[], Hand::adjusted_for));
    audit.summary = brief.to_string();
    Ok(AuditReport {
        html: exhibits::as_asked(
            config,
            causalrep_report::render_audit(&audit, &brief, set.advice, &gallery)?,
        ),
        audit,
        rows,
    })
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
    if needs_every_row && data.kind.reads_files() {
        // A column that marks the split stays no input.
        let marks = data.split.replace(Splitting::NONE.into()).filter(|name| name != Splitting::NONE);
        data.ignore.0.extend(marks);
    }
    config
}
