//! Looks at a file or folder and drafts a config for it.

mod arrays;
mod columns;
mod draft;
mod encoders;
mod folders;
mod identity;
mod labels;
mod schema;
mod siblings;
mod tables;
mod unlabelled;

use std::path::Path;

use self::draft::Draft;
pub use self::encoders::EncoderChoice;
use crate::error::DataError;
use crate::table::{TableOptions, extension, shards};
use crate::{array, pictures};

/// What is known before a config is drafted.
#[derive(Debug, Clone)]
pub struct Starter<'a> {
    /// The folder that the config is to be saved in.
    pub config_dir: &'a Path,
    /// The label's column, entry or file; without it, the label is guessed.
    pub label: Option<&'a str>,
    /// The encoder for images or texts.
    pub encoder: EncoderChoice,
    /// How the data is written. The config repeats it.
    pub table: TableOptions,
}

impl Starter<'_> {
    /// A short, commented TOML config for the data at `path`.
    pub fn config(&self, path: &Path) -> Result<String, DataError> {
        self.labelled(path, Draft::new(self))
    }

    /// The same, but a column that gives the label away stays, for an audit to report.
    pub fn audit_config(&self, path: &Path) -> Result<String, DataError> {
        let mut draft = Draft::new(self);
        draft.keeps_leaks = true;
        self.labelled(path, draft)
    }

    fn labelled(&self, path: &Path, mut draft: Draft) -> Result<String, DataError> {
        if extension(path) == "zip" {
            folders::describe_classes(path, &mut draft)?;
        } else if path.is_dir() {
            folders::describe(path, self.label, &mut draft)?;
        } else {
            describe_file(path, self.label, &mut draft)?;
        }
        if matches!(draft.encoder, EncoderChoice::Named(_)) && !draft.names_encoder() {
            let problem = "it has no images or texts for an encoder to read; leave out `--encoder`";
            return Err(DataError::file(path, problem));
        }
        Ok(draft.finish())
    }

    /// The same for autoencoders, which need no label.
    pub fn unlabelled_config(&self, path: &Path) -> Result<String, DataError> {
        let mut draft = Draft::new(self);
        unlabelled::describe(path, &mut draft)?;
        Ok(format!("methods = [\"box-vae\", \"vae\"]\n\n{}", draft.finish()))
    }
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
