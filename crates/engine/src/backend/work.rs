//! Whether a job is large enough to gain from a GPU, as far as can be told before its data is read.

use causalrep_models::{Architecture, Vae};
use causalrep_runs::config::{Config, DataKind, RecipeKind, RepresentationKind, VaeKind};

/// The multiplications, forwards, in a step that takes one core about 10 ms. A GPU's launches alone take about a third of that.
const PRODUCTS_PER_THREAD: usize = 100_000_000;
/// Stand-ins for what only the data can say.
const USUAL_SIDE: usize = 32;
const USUAL_WIDTH: usize = 256;

pub(super) fn is_large(config: &Config, threads: usize) -> bool {
    config.data.encoder.is_some() || products(config) >= PRODUCTS_PER_THREAD.saturating_mul(threads)
}

fn products(config: &Config) -> usize {
    let Config { data, vae, representation, training, .. } = config;
    let has_images = data.resolution.is_some()
        || data.kind.has_factors()
        || matches!(data.kind, DataKind::Images | DataKind::Celeba | DataKind::Waterbirds);
    let side = data.resolution.unwrap_or(USUAL_SIDE);
    let (image, flat) = ([side, side, 3], [1, 1, if has_images { side * side * 3 } else { USUAL_WIDTH }]);
    if config.disentangles() {
        let halves = match (config.recipe(), vae.kind) {
            (RecipeKind::Annealed, _) => {
                Vae::architectures([1, 1, USUAL_WIDTH], &[], &vae.hidden, vae.latents)
            }
            (_, VaeKind::Conv) => Vae::architectures(image, &vae.channels, &vae.hidden, vae.latents),
            (_, VaeKind::Mlp) => Vae::architectures(flat, &[], &vae.hidden, vae.latents),
        };
        return halves.iter().map(Architecture::products).sum::<usize>().saturating_mul(vae.batch_size);
    }
    let hidden = representation.hidden_widths();
    let network = match representation.kind {
        RepresentationKind::Auto | RepresentationKind::Conv if has_images => {
            Architecture::new(image, &representation.channels, &hidden, 1)
        }
        _ => Architecture::new(flat, &[], &hidden, 1),
    };
    network.products().saturating_mul(training.batch_size)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_encoder_or_a_large_network_is_large_work_and_the_main_job_is_not() {
        let is_large_on_four = |name: &str, changes: &[&str]| {
            is_large(
                &Config::load(name.as_ref(), &Vec::from_iter(changes.iter().map(ToString::to_string)))
                    .unwrap(),
                4,
            )
        };
        assert!(
            !is_large_on_four("colored_mnist.toml", &[]) && !is_large_on_four("dsprites_pairs.toml", &[])
        );
        assert!(is_large_on_four("birds.toml", &[]) && is_large_on_four("dsprites_full.toml", &[]));
        assert!(is_large_on_four(
            "colored_mnist.toml",
            &["data.resolution=64", "representation.channels=[64,128]"]
        ));
    }
}
