//! The defaults that depend on the data.

use std::ops::Deref;

use causalrep_data::{Dataset, Form, Inputs, Target};
use causalrep_runs::Config;
use causalrep_runs::config::{Backend, Representation, RepresentationKind, Task, Views};

use crate::error::Error;
use crate::linear::MOST_CROSS_VALIDATED_CLASSES;
use crate::rows::Outcomes;

/// With no label to say what matters, the features must keep more.
const UNSUPERVISED_FEATURES: usize = 64;
/// Past this, cross-validation would take far longer than a network, so it is not the default.
const MOST_CROSS_VALIDATED_VALUES: usize = 1 << 28;

/// A copy of the user's config in which nothing is left to `auto`. It can be read, but not changed.
pub(crate) struct Settled(Config);

impl Deref for Settled {
    type Target = Config;

    fn deref(&self) -> &Config {
        &self.0
    }
}

impl Settled {
    pub(super) fn for_autoencoders(written: &Config, backend: Backend) -> Self {
        let mut config = with_methods(written, backend);
        config.disentangling.recipe = Some(written.recipe());
        Self(config)
    }

    pub(super) fn for_dataset(written: &Config, backend: Backend, dataset: &Dataset) -> Result<Self, Error> {
        let form = dataset.preprocessor.form();
        let mut config = with_methods(written, backend);
        if written.unsupervised {
            config.views = views(&written.views, form)?;
            config.representation.features.get_or_insert(UNSUPERVISED_FEATURES);
        }
        let is_wanted = written
            .cross_validate()
            .unwrap_or_else(|| written.data.descriptions().is_some() || suits_cross_validation(dataset));
        config.training.cross_validate = Some(is_wanted);
        // Weights would tie a cause to a confounder that adds to the label. Only cross-validation asks whether it does.
        let adds_to_label =
            dataset.target == Target::Continuous && !dataset.observed.is_empty() && !written.unsupervised;
        config.objective.weighted.get_or_insert(is_wanted || !adds_to_label);
        config.representation = representation(&config.representation, form, &dataset.target);
        Ok(Self(config))
    }

    /// For training without one fold of the rows, whose label is a `target` of the same kind.
    pub(super) fn for_fold(&self, target: &Target) -> Self {
        let mut config = self.0.clone();
        let Config { data, pinpointer, .. } = &mut config;
        data.test = None;
        data.eval.clear();
        data.task = if *target == Target::Continuous { Task::Regression } else { Task::Classification };
        // Nobody sees a fold's names, and its factors are known by their values.
        if pinpointer.phrases.is_empty() {
            pinpointer.namer = "none".into();
        }
        Self(config)
    }
}

/// Whether the data is of a kind and size for it.
fn suits_cross_validation(dataset: &Dataset) -> bool {
    let is_suited = match &dataset.train.inputs {
        Inputs::Images(_) => false,
        Inputs::Sparse(_) => true,
        dense @ Inputs::Dense(_) => dense.rows() * dense.width() <= MOST_CROSS_VALIDATED_VALUES,
    };
    is_suited && Outcomes::width_of(&dataset.target) <= MOST_CROSS_VALIDATED_CLASSES
}

fn with_methods(written: &Config, backend: Backend) -> Config {
    let mut config = written.clone();
    config.backend = backend;
    config.methods = Some(written.methods());
    config.data.group_copies = Some(written.data.groups_copies());
    if written.data.encoder.is_some() && written.data.kind.reads_text() {
        config.data.words = Some(written.keeps_words());
    }
    config
}

fn representation(written: &Representation, form: Form, target: &Target) -> Representation {
    let mut settled = written.clone();
    if written.kind == RepresentationKind::Auto {
        settled.kind = match form {
            Form::Images(_) => RepresentationKind::Conv,
            Form::Text | Form::Embedding if written.hidden.is_none() => RepresentationKind::Linear,
            Form::Text | Form::Embedding | Form::Table | Form::Array => RepresentationKind::Mlp,
        };
    }
    settled.hidden = Some(settled.hidden_widths());
    // Features beyond the last hidden layer's width could only repeat the others, at a cost that grows with their square.
    let rank =
        settled.hidden_widths().last().map_or(usize::MAX, |&width| width.max(settled.feature_count(1)));
    settled.features = Some(settled.feature_count(Outcomes::width_of(target).min(rank)));
    settled
}

/// Gives each change that suits `form` its default, and refuses the others.
fn views(given: &Views, form: Form) -> Result<Views, Error> {
    let Views { shift, crop, flip, noise, mask, word_dropout, .. } = *given;
    let mut views = given.clone();
    let (what, suited) = match form {
        Form::Images(shape) => {
            views.shift = shift.or(Some(shape.width.div_ceil(14)));
            views.crop = crop.or(Some(0.8));
            views.flip = flip.or(Some(false));
            views.noise = noise.or(Some(0.0));
            ("images", "shift, crop, flip, noise")
        }
        Form::Text => {
            views.word_dropout = word_dropout.or(Some(0.3));
            ("words", "word_dropout")
        }
        Form::Table | Form::Array | Form::Embedding => {
            views.mask = mask.or(Some(0.2));
            views.noise = noise.or(Some(0.1));
            ("rows of numbers", "mask, noise")
        }
    };
    let written = [
        ("shift", shift.is_some()),
        ("crop", crop.is_some()),
        ("flip", flip.is_some()),
        ("noise", noise.is_some()),
        ("mask", mask.is_some()),
        ("word_dropout", word_dropout.is_some()),
    ];
    let amounts = [views.noise, views.mask, views.word_dropout, views.crop.map(|kept| 1.0 - kept)];
    let changes =
        views.shift > Some(0) || views.flip == Some(true) || amounts.iter().any(|&amount| amount > Some(0.0));
    let problem = match written.iter().find(|(key, is_set)| *is_set && !suited.contains(key)) {
        Some((key, _)) => format!("`views.{key}` does not apply to {what}; use {suited}"),
        None if !changes => {
            format!("[views] changes nothing, so there is nothing to learn; raise one of {suited}")
        }
        None => return Ok(views),
    };
    Err(Error::Unsuitable(problem))
}
