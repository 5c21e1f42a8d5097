//! Text files, each of which is one document.

use std::path::{Path, PathBuf};

use crate::error::DataError;
use crate::table::{TableOptions, encoding_named, guessed_encoding};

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

/// A whole file as text: in the encoding of `options` if they give one, else by its byte-order mark, else UTF-8 or Windows-1252.
pub fn read_document(path: &Path, options: &TableOptions) -> Result<String, DataError> {
    let bytes = std::fs::read(path).map_err(|error| DataError::file(path, error.to_string()))?;
    let encoding = match &options.encoding {
        Some(label) => encoding_named(label).ok_or_else(|| {
            DataError::Unavailable(format!("`data.encoding` is \"{label}\", which is unknown; try \"utf-8\""))
        })?,
        None => encoding_rs::Encoding::for_bom(&bytes)
            .map_or_else(|| guessed_encoding(&bytes, "Some text", &options.notes), |(marked, _)| marked),
    };
    let (text, encoding, malformed) = encoding.decode(&bytes);
    if malformed || text.contains('\0') {
        let problem = format!("is not {} text; save it as UTF-8, or set `data.encoding`", encoding.name());
        return Err(DataError::file(path, problem));
    }
    Ok(text.into_owned())
}
