//! The paths of a config, made absolute so that the stored config repeats the run from any folder.

use std::path::{Path, PathBuf};

use super::overrides::{Override, overriding};
use super::{Config, DataKind};

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}

impl Config {
    /// `folder` is that of the config's file.
    pub(super) fn resolve_paths(&mut self, folder: &Path, overrides: &[Override]) {
        let Self { data, pinpointer, .. } = self;
        let base = |key: &str, usual: &Path| {
            overriding(overrides, key).map_or(usual, |change| change.folder.as_path()).to_owned()
        };
        let use_folder = |name: &mut String, key: &str, usual: &Path| {
            let local = resolve(&base(key, usual), name.as_ref());
            if local.is_dir() {
                *name = local.to_string_lossy().into_owned();
            }
        };
        use_folder(&mut pinpointer.namer, "pinpointer.namer", folder);
        if let Some(list) = &mut pinpointer.word_list {
            *list = resolve(&base("pinpointer.word_list", folder), list);
        }
        data.dir = data.dir.take().map(|dir| resolve(&base("data.dir", folder), &dir));
        let folder = data.dir.as_deref().unwrap_or(folder);
        let labels = data.label.take_if(|label| data.kind == DataKind::Array && is_npy(label));
        let sources = (data.train.iter_mut().map(|paths| ("data.train".to_owned(), paths)))
            .chain(data.test.iter_mut().map(|paths| ("data.test".to_owned(), paths)))
            .chain(data.eval.iter_mut().map(|(name, paths)| (format!("data.eval.{name}"), paths)));
        for (key, paths) in sources {
            paths.0.iter_mut().for_each(|path| *path = resolve(&base(&key, folder), path));
        }
        if let (Some(labels), Some(train)) = (labels, &mut data.train) {
            train.0.truncate(1);
            train.0.push(resolve(&base("data.label", folder), labels.as_ref()));
        }
        if let Some(encoder) = &mut data.encoder {
            use_folder(encoder, "data.encoder", folder);
        }
        if let Some(show) = &mut data.show {
            let file = resolve(&base("data.show", folder), show.as_ref());
            if file.is_file() {
                *show = file.to_string_lossy().into_owned();
            }
        }
    }
}

fn resolve(base: &Path, dir: &Path) -> PathBuf {
    let joined = match (dir.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => base.join(dir),
    };
    std::path::absolute(&joined).unwrap_or(joined)
}

fn is_npy(name: &str) -> bool {
    name.to_lowercase().trim_end_matches(".gz").ends_with(".npy")
}
