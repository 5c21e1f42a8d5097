//! An encoder in a folder of the user's. A model may leave the machine, so it holds no path to one.

use std::fs;
use std::path::{Path, PathBuf};

use causalrep_data::cache_dir;
use causalrep_runs::{Config, EncoderRecord, NewFile, RunDir};

/// The file in which this machine's cache says where the encoder of `record` was last seen.
fn pointer(record: &EncoderRecord) -> Option<PathBuf> {
    let name =
        Some(&record.fingerprint).filter(|name| name.chars().all(|digit| digit.is_ascii_hexdigit()))?;
    Some(cache_dir().ok()?.join("encoder-folders").join(name))
}

/// `record` as a model or an export holds it. The cache keeps the path of a folder.
pub(crate) fn without_path(record: &EncoderRecord) -> EncoderRecord {
    let folder = Path::new(&record.name);
    let Some(name) = folder.file_name().filter(|_| folder.is_absolute() || folder.is_dir()) else {
        return record.clone();
    };
    // Without the cache, the run's config or `--encoder` still finds it.
    let _ = pointer(record).and_then(|file| {
        fs::create_dir_all(file.parent()?).ok()?;
        NewFile::for_user(&file, true).ok()?.fill(std::path::absolute(folder).ok()?.to_str()?.as_bytes()).ok()
    });
    EncoderRecord { name: name.to_string_lossy().into_owned(), is_folder: true, ..record.clone() }
}

/// The id of the encoder of the run in `dir`, or its folder if that can be found.
pub(crate) fn located(record: &EncoderRecord, dir: &Path) -> Option<String> {
    if !record.is_folder {
        return Some(record.name.clone())
            .filter(|name| !Path::new(name).is_absolute() || Path::new(name).exists());
    }
    let configured = Config::load(&RunDir::config_path(dir), &[]).ok().and_then(|config| config.data.encoder);
    let cached = pointer(record).and_then(|file| fs::read_to_string(file).ok());
    configured.into_iter().chain(cached).find(|folder| Path::new(folder).is_dir())
}
