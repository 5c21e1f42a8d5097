//! A whole run on one page: load, find the shortcut, train, judge, store.

use std::ops::ControlFlow;
use std::path::Path;

use causalrep_data::{Dataset, Inputs, Observed};
use causalrep_runs::config::{Backend, Method, PinpointerKind};
use causalrep_runs::reproduction::CodeView;
use causalrep_runs::{Config, Results, RunDir};

use crate::apply::{Output, Predictor, Shortcuts, Stored};
use crate::backend::Compute;
use crate::error::Error;
use crate::folds::Folded;
use crate::judge::{Foreign, Judgement, Trained};
use crate::methods::{self, AutoencoderTrainer, Learner, Models, Plan, TrainOwn, Training};
use crate::model::{Features, Model, TrainedVae};
use crate::monitor::{Monitor, Progress};
use crate::pinpoint::{Confounder, Instructed, Search};
use crate::setup::{self, FineTuned, Loaded, Settled};
use crate::store::{self, Destination, Run};
use crate::{judge, threads};

/// Trains every method of `config`, evaluates them and stores the run.
///
/// Bad input is found before anything is written. A `not-identified` verdict is a result, not an error.
#[doc(alias = "train_announcing")]
pub fn train(
    config: &Config,
    destination: &Destination,
    progress: impl Fn(Progress) + Send + Sync + 'static,
) -> Result<Run, Error> {
    train_watched(config, destination, Brought::default(), &Monitor::new(progress))
}

/// As [`train`], with a Burn network of your own as `causal-rep`. `examples/own_model.rs` has a whole program.
///
/// Once the shortcut has been found, `fit` builds the network and trains it through the [`Training`] that it is given. It is
/// called again for each of `data.folds`, and if a shortcut turns out to be a cause. The run fits a linear head to the network's
/// features, and stores its weights for [`Predictor::open_own`](crate::Predictor::open_own) and [`restore`](crate::restore).
pub fn train_own<M: Features + 'static>(
    config: &Config,
    destination: &Destination,
    progress: impl Fn(Progress) + Send + Sync + 'static,
    fit: impl Fn(&Training) -> Result<M, Error> + Sync,
) -> Result<Run, Error> {
    let problem = match () {
        () if config.unsupervised => "a label; remove `unsupervised`",
        () if config.stored_method() != Method::CausalRep => {
            "the place of \"causal-rep\"; add that to `methods`"
        }
        () if config.training.encoder_blocks > 0 => "frozen embeddings; remove `training.encoder_blocks`",
        () => {
            let own: TrainOwn = &|training| Ok(training.own(&fit(training)?));
            let brought = Brought { network: Some(own), ..Brought::default() };
            return train_watched(config, destination, brought, &Monitor::new(progress));
        }
    };
    Err(Error::Unsuitable(format!("a network of your own takes {problem}")))
}

/// What a caller adds to a run.
#[derive(Clone, Copy, Default)]
pub(crate) struct Brought<'a> {
    pub network: Option<TrainOwn<'a>>,
    pub predictions: &'a [Foreign],
}

/// Searches the training rows of `config` as [`train`] would, and writes nothing.
///
/// A model is trained only if that alone can decide whether a candidate is a shortcut.
pub fn find_shortcuts(
    config: &Config,
    progress: impl Fn(Progress) + Send + Sync + 'static,
) -> Result<Shortcuts, Error> {
    search_watched(config, &Monitor::new(progress))
}

pub(crate) fn search_watched(config: &Config, monitor: &Monitor) -> Result<Shortcuts, Error> {
    config.validate()?;
    if config.disentangles() || config.unsupervised {
        return Err(Error::Unsuitable(
            "a shortcut is what goes with a label; give a config that trains on one".into(),
        ));
    }
    setup::check_without_data(config)?;
    let compute = Compute::for_config(config)?;
    let file = threads::in_own_pool(|| {
        let loaded = setup::load(config, &compute, monitor)?;
        loaded.dataset.notes.iter().for_each(|note| monitor.note(note.clone()));
        let set = loaded.training_set()?;
        let trainer = loaded.trainer(&set, &compute, monitor);
        let learner = Learner::new(&set, &trainer, &loaded.config);
        let (mut confounder, _) = find_shortcut(&loaded.config, &learner, None)?;
        if confounder.awaits_retrial(&set)? {
            train_until_proven(&learner, &mut confounder, None)?;
        }
        set.inputs.check_reads()?;
        store::shortcuts_file(&loaded, &set, &confounder)
    })?;
    let folder =
        config.data.encoder.as_deref().filter(|_| file.encoder.as_ref().is_some_and(|own| own.is_folder));
    Shortcuts::of_file(file, (Path::new(""), folder), &compute, &monitor.display)
}

/// Not generic, so that it is compiled here once and not in each caller.
pub(crate) fn train_watched(
    config: &Config,
    destination: &Destination,
    brought: Brought,
    monitor: &Monitor,
) -> Result<Run, Error> {
    config.validate()?;
    setup::check_without_data(config)?;
    if let Destination::Exactly(path) = destination {
        RunDir::check_free(path)?;
    }
    let config = &destination.as_begun(config);
    config.notes.iter().for_each(|note| monitor.note(note.clone()));
    let compute = Compute::for_config(config)?;
    monitor.begin("reading the data");
    threads::in_own_pool(|| match config.disentangles() {
        true => disentangle(config, destination, &compute, monitor),
        false => against_shortcuts(config, destination, brought, &compute, monitor),
    })
}

/// Reads the data of `config` as [`train`] would, and trains nothing.
pub fn check_data(config: &Config) -> Result<(), Error> {
    fingerprint(config, &Compute::open(Backend::Cpu)?).map(drop)
}

/// Whether the finished run of `config` in `dir` is of the data as it is now.
#[doc(hidden)]
pub fn is_current(config: &Config, dir: &Path) -> Result<bool, Error> {
    let config = RunDir::as_begun(dir, config);
    // Only embeddings depend on the device.
    let own = config.data.encoder.as_ref().and_then(|_| Compute::for_config(&config).ok());
    let compute = own.map_or_else(|| Compute::open(Backend::Cpu), Ok)?;
    Ok(RunDir::results_on(dir, &fingerprint(&config, &compute)?)?.is_some())
}

/// The supports and traversals of the autoencoder that the run in `dir` stored, on its data.
#[doc(hidden)]
pub fn view_code(dir: &Path) -> Result<CodeView, Error> {
    let (compute, monitor) = (Compute::open(Backend::Cpu)?, Monitor::new(|_| ()));
    let Stored::Autoencoder(model) = Predictor::open(dir, &compute, |_| ())?.stored else {
        return Err(Error::Unsuitable("it is not a run of autoencoders".into()));
    };
    let loaded = setup::load_unlabelled(&Config::load(&RunDir::config_path(dir), &[])?, &compute, &monitor)?;
    let tested = loaded.dataset.splits.first().map(|split| &split.inputs);
    let shown = tested.map(|inputs| model.codes(inputs, &Vec::from_iter(0..inputs.rows()))).transpose()?;
    let gallery = judge::code_gallery(&loaded.training_set()?, &model, shown.as_ref(), &[])?;
    Ok(gallery.view(loaded.dataset.description))
}

fn fingerprint(config: &Config, compute: &Compute) -> Result<String, Error> {
    config.validate()?;
    let monitor = Monitor::new(|_| ());
    Ok(match config.disentangles() {
        true => setup::load_unlabelled(config, compute, &monitor)?.dataset.fingerprint(),
        false => setup::load(config, compute, &monitor)?.fingerprint(),
    })
}

fn against_shortcuts(
    config: &Config,
    destination: &Destination,
    brought: Brought,
    compute: &Compute,
    monitor: &Monitor,
) -> Result<Run, Error> {
    let loaded = setup::load(config, compute, monitor)?;
    let set = loaded.training_set()?;
    let folded = Folded::of(config, &loaded, &set, compute, monitor)?;
    let config = &loaded.config;
    let trainer = loaded.trainer(&set, compute, monitor);
    let fingerprint = loaded.fingerprint();
    let directory = match destination.open(config, &set, &fingerprint, monitor)? {
        ControlFlow::Continue(directory) => directory,
        ControlFlow::Break(finished) => return Ok(finished),
    };

    let learner = Learner::new(&set, &trainer, config);
    let trained = learn(&loaded, &learner, None, brought.network).and_then(|(confounder, models)| {
        let pooled = |folded: Folded| {
            folded.pooled(&loaded, (&set, &confounder), &trainer, &|loaded, learner, instructed| {
                Ok(learn(loaded, learner, Some(instructed), brought.network)?.1)
            })
        };
        let folds = folded.map(pooled).transpose()?.flatten();
        Ok((confounder, models, folds))
    });
    // Some mistakes, such as the number of a factor that does not exist, show only now.
    let (confounder, mut models, folds) = trained.inspect_err(|error| {
        if error.is_bad_input() && !matches!(error, Error::Store(_)) {
            directory.abandon();
        }
    })?;
    let stored = config.stored_method();
    // What an adjustment cost is measured against the plain model, and a user who refuses it wants that model.
    let is_in_doubt = stored.uses_confounder() && !confounder.unasked(&config.pinpointer).is_empty();
    if is_in_doubt && !config.unsupervised && !models.contains_key(&Method::Erm) {
        models.insert(Method::Erm, methods::plain(&learner, &Method::Erm.to_string())?);
    }
    let own = models.get_mut(&Method::CausalRep);
    let tuned = own.map(|model| fine_tune(&loaded, &learner, &confounder, model)).transpose()?.flatten();

    let trained = Trained {
        confounder: &confounder,
        models: &models,
        tuned: tuned.as_ref().map(|own| &own.dataset),
        folds,
        foreign: brought.predictions,
    };
    monitor.begin("judging the models");
    let Judgement { metrics, opening, gallery, rows } =
        judge::results(&loaded, &set, &trainer, trained, fingerprint)?;
    let mut files = vec![store::predictor_file(&loaded, stored, &models[&stored], tuned.as_ref())];
    let plain = models.get(&Method::Erm).filter(|_| stored != Method::Erm);
    files.extend(plain.map(|plain| store::predictor_file(&loaded, Method::Erm, plain, None)));
    let report = causalrep_report::render(&metrics, &opening, &monitor.record().log, &gallery)?;
    loaded.dataset.all_inputs().try_for_each(Inputs::check_reads)?;
    directory.write_shortcuts(&store::shortcuts_file(&loaded, &set, &confounder)?)?;
    rows.write(&Output::Replacing(RunDir::rows_path(directory.path())))?;
    Run::store(
        directory,
        &files,
        &judge::exhibits::as_asked(config, report),
        Results::Supervised(Box::new(metrics)),
    )
}

fn learn(
    Loaded { config, groups, .. }: &Loaded<Dataset>,
    learner: &Learner,
    fold: Option<Instructed>,
    own: Option<TrainOwn>,
) -> Result<(Confounder, Models), Error> {
    match config.unsupervised {
        true => learn_from_views(config, learner, fold),
        false => learn_from_labels(config, learner, groups, fold, own),
    }
}

/// `groups` reach only the methods that ask for them.
fn learn_from_labels(
    config: &Settled,
    learner: &Learner,
    groups: &[Observed],
    fold: Option<Instructed>,
    own: Option<TrainOwn>,
) -> Result<(Confounder, Models), Error> {
    let plan = Plan::of(config);
    let with_confounder = || {
        let (mut confounder, vae) = find_shortcut(config, learner, fold)?;
        let mut models = Models::new();
        // CAUSAL-REP comes first, as it may take a factor out of the confounder.
        if plan.has_causal_rep {
            models.insert(Method::CausalRep, train_until_proven(learner, &mut confounder, own)?);
        } else if config.methods().contains(&Method::ErmWeighted) {
            confounder.settle_erasure(learner.set, learner.erasing(), learner.trainer.monitor)?;
        }
        models.extend(plan.train_controls(learner, &confounder)?);
        models.extend(plan.read_out_vae(learner, vae.as_ref(), &confounder)?);
        Ok((confounder, models))
    };
    let without_confounder = || plan.train_baselines(learner, &config.rivals, groups);
    let ((confounder, mut models), baselines) =
        threads::side_by_side(config.backend, with_confounder, without_confounder)?;
    models.extend(baselines);
    Ok((confounder, models))
}

/// A factor that the search adopted may be the cause itself. If it loses its trial, the model is trained again without it.
fn train_until_proven(
    learner: &Learner,
    confounder: &mut Confounder,
    own: Option<TrainOwn>,
) -> Result<Model, Error> {
    let (set, monitor) = (learner.set, learner.trainer.monitor);
    let mut stage = Method::CausalRep.to_string();
    loop {
        confounder.settle_erasure(set, learner.erasing(), monitor)?;
        let model = methods::causal_rep(learner, &stage, confounder, own)?;
        match confounder.retry(set, &model.held_out(set)?, monitor)? {
            Some(number) => stage = format!("{} without factor {number}", Method::CausalRep),
            None => return Ok(model),
        }
    }
}

/// The encoder's new last blocks, if the config asks for them and they help `model`.
#[cfg(feature = "pretrained")]
fn fine_tune(
    loaded: &Loaded<Dataset>,
    learner: &Learner,
    confounder: &Confounder,
    model: &mut Model,
) -> Result<Option<FineTuned>, Error> {
    let blocks = learner.training.encoder_blocks;
    let Some(record) = loaded.encoder.as_ref().filter(|_| blocks > 0) else { return Ok(None) };
    let device = learner.trainer.device();
    let open = || setup::Request::of_record(record).open(device, &learner.trainer.monitor.display);
    let frozen = open()?;
    let weights = confounder.adjustment(learner.set, learner.objective.is_weighted()).weights;
    let Some(layers) = methods::fine_tune(learner, &frozen.tunable(blocks)?, model, &weights)? else {
        return Ok(None);
    };
    let mut tuned = open()?;
    tuned.replace_tail(blocks, &layers, device);
    let dataset = setup::with_tuned_splits(&loaded.config, &frozen, &tuned)?;
    Ok(Some(FineTuned { record: tuned.record, layers, dataset }))
}

/// Such a build has refused any encoder by now.
#[cfg(not(feature = "pretrained"))]
fn fine_tune(
    _: &Loaded<Dataset>,
    _: &Learner,
    _: &Confounder,
    _: &mut Model,
) -> Result<Option<FineTuned>, Error> {
    Ok(None)
}

/// A label, if there is one, reaches only the read-outs.
fn learn_from_views(
    config: &Settled,
    learner: &Learner,
    fold: Option<Instructed>,
) -> Result<(Confounder, Models), Error> {
    let plan = Plan::of(config);
    let unlabelled = learner.set.without_labels();
    let blind = learner.on(&unlabelled);
    let (mut confounder, vae) = find_shortcut(config, &blind, fold)?;
    let features = plan.train_on_views(&blind, &config.views, &confounder)?;

    confounder.reweigh(learner.set)?;
    let mut models = plan.read_out_views(learner, &features, &confounder)?;
    models.extend(plan.read_out_vae(learner, vae.as_ref(), &confounder)?);
    Ok((confounder, models))
}

/// The confounder, and the VAE if it is a source or a baseline.
fn find_shortcut(
    config: &Settled,
    learner: &Learner,
    fold: Option<Instructed>,
) -> Result<(Confounder, Option<TrainedVae>), Error> {
    let Learner { set, trainer, .. } = *learner;
    let vae = setup::needs_vae(config).then(|| TrainedVae::train(set, trainer, &config.vae)).transpose()?;
    let source = vae.as_ref().filter(|_| config.pinpointer.uses(PinpointerKind::Vae));
    let code = source.map(|vae| vae.code(trainer));
    let namer = setup::Namer::new(config, trainer.compute, trainer.monitor);
    trainer.monitor.begin("looking for a shortcut");
    let confounder = Search::new(set, config, code, (&namer, trainer.monitor)).in_fold(fold).find()?;
    Ok((confounder, vae))
}

fn disentangle(
    config: &Config,
    destination: &Destination,
    compute: &Compute,
    monitor: &Monitor,
) -> Result<Run, Error> {
    let loaded = setup::load_unlabelled(config, compute, monitor)?;
    let config = &loaded.config;
    let set = loaded.training_set()?;
    let trainer = loaded.trainer(&set, compute, monitor);
    let fingerprint = loaded.dataset.fingerprint();
    let directory = match destination.open(config, &set, &fingerprint, monitor)? {
        ControlFlow::Continue(directory) => directory,
        ControlFlow::Break(finished) => return Ok(finished),
    };

    let scorer = judge::CodeScorer::new(&set, &config.vae);
    let autoencoders = AutoencoderTrainer { set: &set, trainer: &trainer, config };
    let judged = Plan::of(config).train_autoencoders(autoencoders, |trained| {
        monitor.begin("scoring the code");
        scorer.judge(trained, &loaded.dataset.splits)
    })?;

    let stored = judged.first().ok_or_else(|| Error::System("no autoencoder was trained".into()))?;
    let file = store::autoencoder_file(&loaded, &stored.model);
    let found = (scorer.verdict(stored)?, scorer.notes(&judged[1..]));
    let (results, brief, galleries) = judge::code_results(&loaded, &trainer, judged, found, fingerprint);
    let report =
        causalrep_report::render_disentanglement(&results, &brief, &monitor.record().log, &galleries)?;
    loaded.dataset.all_inputs().try_for_each(Inputs::check_reads)?;
    Run::store(
        directory,
        &[file],
        &judge::exhibits::as_asked(config, report),
        Results::Disentangled(Box::new(results)),
    )
}
