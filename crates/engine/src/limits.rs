//! Refuses a run that cannot work, before anything is allocated or written.

use causalrep_data::ImageShape;
use causalrep_models::{Architecture, Vae};
use causalrep_runs::Config;

use crate::Error;
use crate::predictor::{architecture, sides};

const MAX_PARAMETERS: usize = 100_000_000;
/// 4 GB of `f32`.
const MAX_BATCH_VALUES: usize = 1_000_000_000;

pub(crate) fn check(config: &Config, shape: ImageShape) -> Result<(), Error> {
    let network = architecture(&config.representation, sides(shape), config.representation.features);
    check_network("representation", &network, config.training.batch_size)?;
    for half in Vae::architectures(shape.values(), &config.vae.hidden, config.vae.latents) {
        check_network("vae", &half, config.vae.batch_size)?;
    }
    match config.pinpointer.directions.0 {
        Some(directions) if directions > shape.values() => Err(Error::Unsuitable(format!(
            "`pinpointer.directions` is {directions}, but an image has only {} values; lower it",
            shape.values()
        ))),
        _ => Ok(()),
    }
}

fn check_network(section: &str, network: &Architecture, batch_size: usize) -> Result<(), Error> {
    let (parameters, values) = (network.parameters(), network.activations() * batch_size);
    if parameters > MAX_PARAMETERS {
        return Err(Error::Unsuitable(format!(
            "[{section}] asks for {parameters} weights, past the limit of {MAX_PARAMETERS}; use fewer or narrower layers"
        )));
    }
    if values > MAX_BATCH_VALUES {
        return Err(Error::Unsuitable(format!(
            "[{section}] would hold {values} values in a step, past the limit of {MAX_BATCH_VALUES}; lower `batch_size` or use narrower layers"
        )));
    }
    Ok(())
}
