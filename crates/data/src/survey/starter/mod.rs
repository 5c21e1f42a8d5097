//! Looks at a file or folder and drafts a config for it.

mod arrays;
mod columns;
mod draft;
mod encoders;
mod folders;
mod labels;
mod siblings;
mod tables;
mod unlabelled;

use std::path::Path;

use self::draft::Draft;
pub use self::encoders::EncoderChoice;
pub use self::unlabelled::starter_config_unlabelled;
use crate::error::DataError;
use crate::table::{extension, shards};
use crate::{array, pictures};

/// A short, commented TOML config for the data at `path`, to be saved in `config_dir`.
/// `label` names the label's column, entry or file; without it, the label is guessed.
pub fn starter_config(
    path: &Path,
    label: Option<&str>,
    config_dir: &Path,
    encoder: EncoderChoice,
) -> Result<String, DataError> {
    let mut draft = Draft::new(config_dir, encoder);
    if extension(path) == "zip" {
        folders::describe_classes(path, &mut draft)?;
    } else if path.is_dir() {
        folders::describe(path, label, &mut draft)?;
    } else {
        describe_file(path, label, &mut draft)?;
    }
    if matches!(draft.encoder, EncoderChoice::Named(_)) && !draft.names_encoder() {
        return Err(DataError::file(
            path,
            "it has no images or texts for an encoder to read; leave out `--encoder`",
        ));
    }
    Ok(draft.finish())
}

fn describe_file(path: &Path, label: Option<&str>, draft: &mut Draft) -> Result<(), DataError> {
    if shards(path).is_empty() {
        Err(DataError::file(path, "there is no such file or folder"))
    } else if array::is_array(path) {
        arrays::describe(path, label, draft)
    } else if pictures::is_picture(path) {
        Err(DataError::file(
            path,
            "it is one image; name a folder that holds a folder of images for each class",
        ))
    } else {
        tables::describe(path, label, draft)
    }
}
