//! Text files, each of which is one document.

use std::path::{Path, PathBuf};

use crate::error::DataError;
use crate::table::TableOptions;
use crate::text::{self, Charset};

/// The `.txt` files in and below `dir`, sorted. Hidden files are ignored, and only links that are directly
/// in `dir` are followed to folders, so that a loop of links ends.
pub(crate) fn text_files(dir: &Path) -> Result<Vec<PathBuf>, DataError> {
    let (mut files, mut folders) = (Vec::new(), vec![dir.to_owned()]);
    while let Some(folder) = folders.pop() {
        let unreadable = |error: std::io::Error| DataError::file(&folder, error.to_string());
        for entry in folder.read_dir().map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            let (name, path) = (entry.file_name(), entry.path());
            if name.as_encoded_bytes().starts_with(b".") || name == "__MACOSX" {
                continue;
            }
            if path.is_dir() {
                folders.extend((folder == dir || !path.is_symlink()).then_some(path));
            } else if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("txt")) {
                files.push(path);
            }
        }
    }
    if files.is_empty() {
        return Err(DataError::file(dir, "holds no .txt files"));
    }
    files.sort();
    Ok(files)
}

/// A whole file as text, in the encoding of `options` if they give one.
pub fn read_document(path: &Path, options: &TableOptions) -> Result<String, DataError> {
    let refuse = |problem: String| DataError::file(path, problem);
    let bytes = std::fs::read(path).map_err(|error| refuse(error.to_string()))?;
    let named = options.encoding.as_deref().map(text::named).transpose().map_err(refuse)?;
    let chosen = || {
        // One short document is too little to choose for all the others.
        let encoding = Charset::named(options.charset.name()).choose(&bytes, true);
        options.notes.extend(text::note("Some text", encoding));
        encoding
    };
    match text::decoded_as(&bytes, || named.unwrap_or_else(chosen)) {
        Ok(text) if text.contains('\0') => {
            Err(refuse("is not text; save it as UTF-8, or set `data.encoding`".into()))
        }
        decoded => decoded.map_err(|problem| refuse(problem + ", or set `data.encoding`")),
    }
}
