//! Whether a job is large enough to gain from a GPU, as far as can be told before its data is read.

use causalrep_models::{Architecture, Vae};
use causalrep_runs::config::{Config, DataKind, Precision, RecipeKind, RepresentationKind, VaeKind};

/// The multiplications, forwards, in a step that takes one core about 10 ms. A GPU's launches alone take about a third of that.
const PRODUCTS_PER_THREAD: usize = 100_000_000;
/// Stand-ins for what only the data can say.
const USUAL_SIDE: usize = 32;
const USUAL_WIDTH: usize = 256;
/// In the batch of a trial, which runs before the job's limits are checked.
const MOST_TRIAL_VALUES: usize = 1 << 20;

/// What a GPU might be quicker at.
pub(super) enum Work {
    Encoder,
    /// Training these layers on so many `rows`, each with so many `inputs`.
    Network {
        layers: Architecture,
        inputs: usize,
        rows: usize,
    },
}

impl Work {
    pub fn of_encoder(precision: Option<Precision>) -> Option<Self> {
        (!precision.is_some_and(Precision::is_narrow)).then_some(Self::Encoder)
    }

    /// None if the job is too small.
    pub fn of_config(config: &Config, threads: usize) -> Option<Self> {
        if config.data.encoder.is_some() {
            return Self::of_encoder(config.data.precision);
        }
        let (networks, input, rows) = networks(config);
        let products = networks.iter().map(Architecture::products).sum::<usize>().saturating_mul(rows);
        let inputs = input.iter().product::<usize>();
        let rows = rows.min(MOST_TRIAL_VALUES / inputs.max(1)).max(1);
        let layers = networks.into_iter().next()?;
        (products >= PRODUCTS_PER_THREAD.saturating_mul(threads)).then_some(Self::Network {
            layers,
            inputs,
            rows,
        })
    }
}

/// The networks of a step, the shape of the first one's input, and the rows of a batch.
fn networks(config: &Config) -> (Vec<Architecture>, [usize; 3], usize) {
    let Config { data, vae, representation, training, .. } = config;
    let has_images = data.resolution.is_some()
        || data.kind.has_factors()
        || matches!(data.kind, DataKind::Images | DataKind::Celeba | DataKind::Waterbirds);
    let side = data.resolution.unwrap_or(USUAL_SIDE);
    let (image, flat) = ([side, side, 3], [1, 1, if has_images { side * side * 3 } else { USUAL_WIDTH }]);
    if config.disentangles() {
        let (input, channels) = match (config.recipe(), vae.kind) {
            (RecipeKind::Annealed, _) => ([1, 1, USUAL_WIDTH], &[][..]),
            (_, VaeKind::Conv) => (image, &vae.channels[..]),
            (_, VaeKind::Mlp) => (flat, &[][..]),
        };
        return (Vae::architectures(input, channels, &vae.hidden, vae.latents).into(), input, vae.batch_size);
    }
    let (input, channels) = match representation.kind {
        RepresentationKind::Auto | RepresentationKind::Conv if has_images => {
            (image, &representation.channels[..])
        }
        _ => (flat, &[][..]),
    };
    (vec![Architecture::new(input, channels, &representation.hidden_widths(), 1)], input, training.batch_size)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_encoder_or_a_large_network_is_large_work_and_the_main_job_is_not() {
        let is_large_on_four = |name: &str, changes: &[&str]| {
            Work::of_config(
                &Config::load(name.as_ref(), &Vec::from_iter(changes.iter().map(ToString::to_string)))
                    .unwrap(),
                4,
            )
            .is_some()
        };
        assert!(
            !is_large_on_four("colored_mnist.toml", &[]) && !is_large_on_four("dsprites_pairs.toml", &[])
        );
        assert!(!is_large_on_four("birds.toml", &["data.precision=int8"]), "only the CPU has it");
        assert!(is_large_on_four("birds.toml", &[]) && is_large_on_four("dsprites_full.toml", &[]));
        assert!(is_large_on_four(
            "colored_mnist.toml",
            &["data.resolution=64", "representation.channels=[64,128]"]
        ));
    }
}
