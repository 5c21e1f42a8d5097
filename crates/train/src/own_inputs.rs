//! Keeps a command from writing over what it reads, which `--force` does not excuse.

use std::path::PathBuf;

use causalrep_data::pictures::is_picture;
use causalrep_data::table::shards;
use causalrep_engine::{Config, Error};

/// Refuses any of the `outputs` that is among the `inputs`, or is an image or a document in one that is a folder.
pub(crate) fn check<'a>(
    outputs: impl IntoIterator<Item = &'a PathBuf>,
    inputs: impl IntoIterator<Item = PathBuf>,
) -> Result<(), Error> {
    let inputs = Vec::from_iter(
        inputs.into_iter().flat_map(|path| shards(&path)).filter_map(|path| path.canonicalize().ok()),
    );
    for output in outputs {
        let Ok(whole) = output.canonicalize() else { continue };
        let is_item = is_picture(output) || output.extension().is_some_and(|extension| extension == "txt");
        if inputs.iter().any(|input| *input == whole || (is_item && whole.starts_with(input))) {
            return Err(Error::Unsuitable(format!(
                "{}: this command reads that file, so it was left as it is; choose another name",
                output.display()
            )));
        }
    }
    Ok(())
}

/// The files that `config` reads.
pub(crate) fn of_config(config: &Config) -> Vec<PathBuf> {
    let data = &config.data;
    let sources = data.train.iter().chain(&data.test).chain(data.eval.values());
    sources.flat_map(|paths| paths.to_vec()).chain(data.show.iter().map(PathBuf::from)).collect()
}
