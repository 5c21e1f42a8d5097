//! Refuses a run that cannot work, before anything is allocated or written.

use causalrep_data::{Dataset, Form, Inputs, Labels, Observed, Preprocessor, Target};
use causalrep_models::Architecture;
use causalrep_runs::Config;
use causalrep_runs::config::{
    self, Decoder, Method, PinpointerKind, RecipeKind, RepresentationKind, VaeKind,
};

use super::dataset::reads_groups;
use crate::backend::Compute;
use crate::error::Error;
use crate::model::{architecture, vae_architectures, window};
use crate::rows::Outcomes;

const MAX_PARAMETERS: usize = 100_000_000;
/// A model stores `f32`.
const MAX_LABEL: f64 = 1e30;
/// 4 GB of `f32`.
const MAX_BATCH_VALUES: usize = 1_000_000_000;
/// InfoNCE holds several values for each pair of them.
const MAX_COMPARED_VIEWS: usize = 8192;
/// The work on pairs of latents grows with the square of this.
const MAX_DISENTANGLED_LATENTS: usize = 128;
const MIN_ROWS: usize = 50;
/// scikit-learn's conventions expect an estimator to fit so few.
const MIN_HELD_ROWS: usize = 10;
/// One is held out, and the rest are cross-validated.
const MIN_SUBJECTS: usize = 3;

/// Whether a run against shortcuts trains a VAE, as a source of candidates or as a baseline.
pub(crate) fn needs_vae(config: &Config) -> bool {
    config.pinpointer.uses(PinpointerKind::Vae)
        || config.methods().iter().any(|method| method.features_of() == Method::Vae)
}

/// `is_held` is whether the rows were given in memory, and `aside` how many more were set aside from their file.
pub(super) fn check_rows(count: usize, is_held: bool, aside: usize) -> Result<(), Error> {
    let (least, fix) =
        if is_held { (MIN_HELD_ROWS, "give more") } else { (MIN_ROWS, "give [data] more rows") };
    if count < least {
        let fix = match count + aside >= least {
            true => format!(
                "{aside} more were set aside for testing: `data.test_share = 0` trains on all, or {fix}"
            ),
            false => fix.to_owned(),
        };
        return Err(Error::Unsuitable(format!(
            "there are only {count} training rows and at least {least} are needed; {fix}"
        )));
    }
    Ok(())
}

/// `name` is their column's.
pub(super) fn check_subjects(count: usize, name: &str) -> Result<(), Error> {
    let problem = format!(
        "the training rows are of only {count} values of `{name}`, and at least {MIN_SUBJECTS} subjects are needed; add some, \
         or set `data.subject = \"none\"` if the model is only for these"
    );
    if count < MIN_SUBJECTS { Err(Error::Unsuitable(problem)) } else { Ok(()) }
}

/// The layers that are too large whatever they read, so that nobody waits for the data to hear it.
pub(crate) fn check_without_data(config: &Config) -> Result<(), Error> {
    let check =
        |section, hidden: &[usize]| check_network(section, &Architecture::new([1; 3], &[], hidden, 1), 1);
    if config.disentangles() || needs_vae(config) {
        check("vae", &config.vae.hidden)?;
    }
    check("representation", &config.representation.hidden_widths())
}

pub(super) fn check(config: &Config, dataset: &Dataset, groups: &[Observed]) -> Result<(), Error> {
    let Config { representation, pinpointer, .. } = config;
    let form = dataset.preprocessor.form();
    let width = dataset.preprocessor.width();
    let features = representation.feature_count(Outcomes::width_of(&dataset.target));
    let network = architecture(representation, &dataset.preprocessor, features);
    let methods = config.methods();
    let views = if config.unsupervised { config.views.count } else { 1 };
    let rows = config.training.batch_size * views;
    check_network("representation", &network, rows)?;
    if needs_vae(config) {
        check_vae(&config.vae, &dataset.preprocessor, config.vae.batch_size)?;
    }
    let is_huge = matches!(&dataset.train.labels, Labels::Values(values) if values.iter().any(|value| value.abs() > MAX_LABEL));
    let compares_views = |method: &Method| match method.features_of() {
        Method::CausalRep => config.unsupervised && config.objective.form == config::Form::Softmax,
        source => matches!(source, Method::Contrastive | Method::SubjectId),
    };
    let can_erase = matches!(dataset.train.inputs, Inputs::Dense(_))
        && matches!(representation.kind, RepresentationKind::Mlp | RepresentationKind::Linear)
        && config.objective.is_weighted()
        && !config.unsupervised;
    let problem = match form {
        _ if is_huge => {
            format!("a training label is beyond ±{MAX_LABEL:e}; rescale the label, or take its logarithm")
        }
        Form::Images(shape) if 2 * config.training.shift > shape.height.max(shape.width).max(2) => {
            "`training.shift` is over half the side of an image; lower it".into()
        }
        Form::Images(shape) if config.views.shift > Some(shape.height.max(shape.width).max(2) / 2) => {
            "`views.shift` is over half the side of an image; lower it".into()
        }
        _ if rows > MAX_COMPARED_VIEWS && methods.iter().any(compares_views) => {
            format!(
                "InfoNCE would compare {rows} views in a step, past the limit of {MAX_COMPARED_VIEWS}; lower `training.batch_size` or `views.count`"
            )
        }
        _ if dataset.target == Target::Continuous && methods.iter().any(|method| method.is_rival()) => {
            "JTT, EIIL, XRM, GroupDRO and DFR need classes; remove them from `methods`, or set `data.task`"
                .into()
        }
        _ if groups.is_empty() && reads_groups(config) => {
            "this dataset has no groups to train on; remove \"group-dro\" and \"dfr\" from `methods`".into()
        }
        Form::Table | Form::Array | Form::Text | Form::Embedding
            if representation.kind == RepresentationKind::Conv =>
        {
            "`representation.kind` is \"conv\", which needs images; use \"mlp\" or \"linear\"".into()
        }
        _ if pinpointer.uses(PinpointerKind::Topics) && form != Form::Text => {
            "`pinpointer.kind` is \"topics\", which needs text read as words; use \"auto\"".into()
        }
        _ if pinpointer.uses(PinpointerKind::Observed) && dataset.observed.is_empty() => {
            "`pinpointer.kind` is \"observed\", but this dataset has no such column; use \"auto\"".into()
        }
        _ if config.objective.form == config::Form::Softmax && dataset.target == Target::Continuous => {
            "`objective.form` is \"softmax\", which needs classes; use \"partial-r2\", or set `data.task`"
                .into()
        }
        _ if config.objective.balance == config::Balance::Classes && dataset.target == Target::Continuous => {
            "`objective.balance` is \"classes\", but the label is a number; remove it, or set `data.task`"
                .into()
        }
        _ if config.training.encoder_blocks > 0 && dataset.target == Target::Continuous => {
            "`training.encoder_blocks` needs classes, but the label is a number; remove it".into()
        }
        _ if config.objective.erase == Some(true) && !can_erase => {
            "`objective.erase` needs dense rows of numbers, labels, row weights, and \"mlp\" or \"linear\" \
             features; remove it"
                .into()
        }
        _ if pinpointer.directions.0 > Some(width) => {
            format!("`pinpointer.directions` is above the {width} values that a row has; lower it")
        }
        _ => return Ok(()),
    };
    Err(Error::Unsuitable(problem))
}

pub(super) fn check_autoencoders(config: &Config, inputs: &Preprocessor) -> Result<(), Error> {
    let vae = &config.vae;
    let methods = config.methods();
    let rows = vae.batch_size;
    check_vae(vae, inputs, rows)?;
    if methods.iter().any(|&method| config.recipe_of(method) == RecipeKind::Annealed) {
        check_vae(&config.dense_vae(), inputs, rows)?;
    }
    if methods.contains(&Method::FactorVae) {
        check_network(
            "penalty",
            &Architecture::new([1, 1, vae.latents], &[], &config.penalty.critic, 1),
            3 * rows,
        )?;
    }
    // A handful of tensors hold a value for each pair of rows and latent, or each row and pair of latents.
    let pairs = if methods.contains(&Method::BetaTcvae) { rows } else { vae.latents };
    let values = 10 * rows * vae.latents * pairs;
    let decoder = config.disentangling.decoder;
    let problem = if vae.latents > MAX_DISENTANGLED_LATENTS {
        format!("`vae.latents` is {}; use at most {MAX_DISENTANGLED_LATENTS} with these methods", vae.latents)
    } else if matches!(decoder, Decoder::Broadcast | Decoder::Pose)
        && !matches!(inputs.form(), Form::Images(_))
    {
        format!("`disentangling.decoder` is \"{decoder}\", which needs images; use \"auto\"")
    } else if decoder == Decoder::Pose && vae.latents <= window::POSE {
        format!(
            "a pose takes {} of the `vae.latents`; give more, or another `disentangling.decoder`",
            window::POSE
        )
    } else if values > MAX_BATCH_VALUES {
        format!(
            "a penalty would hold {values} values in a step, past the limit of {MAX_BATCH_VALUES}; lower `vae.batch_size`"
        )
    } else {
        return Ok(());
    };
    Err(Error::Unsuitable(problem))
}

/// Each network that a run may train, with its section and the rows of its steps.
pub(super) fn networks(config: &Config, inputs: &Preprocessor) -> Vec<(&'static str, Architecture, usize)> {
    let mut networks = Vec::new();
    if config.disentangles() || needs_vae(config) {
        networks
            .extend(vae_architectures(&config.vae, inputs).map(|half| ("vae", half, config.vae.batch_size)));
    }
    if !config.disentangles() {
        let rows = config.training.batch_size * if config.unsupervised { config.views.count } else { 1 };
        let network = architecture(&config.representation, inputs, config.representation.feature_count(1));
        networks.push(("training", network, rows));
    }
    networks
}

/// A GPU holds each tensor in one buffer.
pub(super) fn check_buffers(config: &Config, inputs: &Preprocessor, compute: &Compute) -> Result<(), Error> {
    let Some(room) = causalrep_gpu::largest_buffer(compute.device()) else { return Ok(()) };
    let limit = format!("this GPU's largest buffer, of {} MiB", room >> 18);
    for (section, network, rows) in networks(config, inputs) {
        // Words stay sparse, but for a VAE.
        let widest = if inputs.form() == Form::Text && section != "vae" { 1 } else { network.widest() };
        let problem = match room / widest {
            most if most == 0 || network.largest_weight() > room => {
                format!("a layer is larger than {limit}; use narrower layers or smaller inputs")
            }
            most if most < rows => format!(
                "a step on {rows} rows does not fit {limit}; lower `{section}.batch_size` until a step has {most} at most"
            ),
            _ => continue,
        };
        return Err(Error::Unsuitable(format!("{problem}, or use `--backend cpu`")));
    }
    Ok(())
}

fn check_vae(vae: &config::Vae, inputs: &Preprocessor, rows: usize) -> Result<(), Error> {
    let problem = match inputs.form() {
        Form::Images(_) => None,
        _ if vae.kind == VaeKind::Conv => Some("`vae.kind` is \"conv\", which needs images; use \"mlp\""),
        _ => (vae.likelihood == config::Likelihood::Bernoulli)
            .then_some("`vae.likelihood` is \"bernoulli\", which needs pixels from 0 to 1; use \"gaussian\""),
    };
    problem.map_or(Ok(()), |problem| Err(Error::Unsuitable(problem.into())))?;
    vae_architectures(vae, inputs).iter().try_for_each(|half| check_network("vae", half, rows))
}

fn check_network(section: &str, network: &Architecture, batch_size: usize) -> Result<(), Error> {
    let parameters = network.parameters();
    let values = network.activations() * batch_size;
    if parameters > MAX_PARAMETERS {
        return Err(Error::Unsuitable(format!(
            "[{section}] asks for at least {parameters} weights, past the limit of {MAX_PARAMETERS}; use fewer or narrower layers"
        )));
    }
    if values > MAX_BATCH_VALUES {
        return Err(Error::Unsuitable(format!(
            "[{section}] would hold {values} values in a step, past the limit of {MAX_BATCH_VALUES}; lower `batch_size` or use narrower layers"
        )));
    }
    Ok(())
}
