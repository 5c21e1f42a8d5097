use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::StoreError;

const PARTIAL: &str = ".causalrep-partial-";

/// Removes what killed processes were writing in `folder`, as far as it can.
pub(crate) fn remove_partial_files(folder: &Path) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(PARTIAL) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

/// A file that gets its name only once it is whole. Dropped before that, it leaves nothing.
#[derive(Debug)]
pub struct NewFile {
    path: PathBuf,
    partial: BufWriter<NamedTempFile>,
    replace: bool,
}

impl NewFile {
    /// Starts the file `path`, which the user named. Unless `replace`, it must not exist.
    pub fn for_user(path: &Path, replace: bool) -> Result<Self, StoreError> {
        let unusable = |problem: String| StoreError::Unfit { path: path.to_owned(), problem };
        match path.metadata() {
            // Renaming over a device or a pipe would destroy it.
            Ok(found) if !found.is_file() => Err(unusable("is not a plain file".into())),
            Ok(_) if !replace => Err(StoreError::Exists { path: path.to_owned() }),
            _ => Self::create(path, replace)
                .map_err(|error| unusable(format!("cannot be written ({})", error.kind()))),
        }
    }

    pub(crate) fn create(path: &Path, replace: bool) -> io::Result<Self> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // `File::create_new` keeps the user's umask, where tempfile's default is private.
        let partial =
            tempfile::Builder::new().prefix(PARTIAL).make_in(folder, |path| File::create_new(path))?;
        Ok(Self { path: path.to_owned(), partial: BufWriter::new(partial), replace })
    }

    /// Writes `bytes` as the whole file.
    pub fn fill(mut self, bytes: &[u8]) -> Result<(), StoreError> {
        self.write_all(bytes).map_err(|error| StoreError::write(&self.path, error))?;
        self.finish()
    }

    /// Gives the file its name.
    pub fn finish(self) -> Result<(), StoreError> {
        let rename = || -> io::Result<File> {
            let partial = self.partial.into_inner()?;
            partial.as_file().sync_all()?;
            Ok(if self.replace {
                partial.persist(&self.path)
            } else {
                partial.persist_noclobber(&self.path)
            }?)
        };
        rename().map(drop).map_err(|error| StoreError::write(&self.path, error))
    }
}

impl Write for NewFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.partial.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.partial.flush()
    }
}

impl Seek for NewFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.partial.seek(to)
    }
}
