//! From a config's sections to layers.

use causalrep_data::{Form, Preprocessor};
use causalrep_models::{Architecture, Likelihood, Network, Vae};
use causalrep_runs::StoredTensor;
use causalrep_runs::config::{self, Representation, RepresentationKind, VaeKind};

pub(crate) fn architecture(
    representation: &Representation,
    inputs: &Preprocessor,
    outputs: usize,
) -> Architecture {
    let hidden = representation.hidden_widths();
    match (representation.kind, inputs.form()) {
        (RepresentationKind::Conv, Form::Images(shape)) => Architecture::new(
            [shape.height, shape.width, shape.channels],
            &representation.channels,
            &hidden,
            outputs,
        ),
        _ => Architecture::new([1, 1, inputs.width()], &[], &hidden, outputs),
    }
}

pub(crate) fn vae_architectures(vae: &config::Vae, inputs: &Preprocessor) -> [Architecture; 2] {
    match (vae.kind, inputs.form()) {
        (VaeKind::Conv, Form::Images(shape)) => Vae::architectures(
            [shape.height, shape.width, shape.channels],
            &vae.channels,
            &vae.hidden,
            vae.latents,
        ),
        _ => Vae::architectures([1, 1, inputs.width()], &[], &vae.hidden, vae.latents),
    }
}

pub(crate) fn likelihood(vae: &config::Vae, inputs: &Preprocessor) -> Likelihood {
    match (vae.likelihood, inputs.form()) {
        (config::Likelihood::Bernoulli, _) | (config::Likelihood::Auto, Form::Images(_)) => {
            Likelihood::Bernoulli
        }
        _ => Likelihood::Gaussian { variance: vae.variance },
    }
}

pub(crate) fn stored_layers(network: &Network, prefix: &str) -> impl Iterator<Item = (String, StoredTensor)> {
    network.tensors().into_iter().map(move |(name, data)| {
        let tensor = StoredTensor { shape: data.shape().to_vec(), values: data.iter::<f32>().collect() };
        (format!("{prefix}{name}"), tensor)
    })
}
