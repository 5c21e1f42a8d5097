//! Finds the images in a folder or a zip.

use std::collections::HashSet;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use image::ImageFormat;
use zip::ZipArchive;

use super::{Picture, Zip};
use crate::error::DataError;
use crate::wording::quoted;

/// With those of formats that cannot be decoded, so that such images are refused and not overlooked.
const EXTENSIONS: &str = "jpg jpeg jpe jfif png bmp webp \
    tif tiff gif heic heif avif jxl jp2 pbm pgm ppm pnm tga exr qoi dcm dng cr2 cr3 nef arw";
const MAX_DEPTH: usize = 64;

/// Whether `path` is an image, by its extension in any case or else by its first bytes.
pub fn is_picture(path: &Path) -> bool {
    has_extension(path) || (path.is_file() && has_signature(&Picture::file(path.to_owned())))
}

/// One image, or those in a folder and below or in a zip, sorted by path. Other files, and hidden
/// ones, are ignored. Finding none is an error.
pub fn list(path: &Path) -> Result<Vec<Picture>, DataError> {
    let mut pictures = Vec::new();
    if fs::metadata(path).map_err(|error| unreadable(path, error))?.is_dir() {
        walk(path, 0, &mut HashSet::new(), &mut pictures)?;
    } else if is_picture(path) {
        pictures.push(Picture::file(path.to_owned()));
    } else if Picture::file(path.to_owned()).first_bytes(2).map_err(|error| unreadable(path, error))? == b"PK"
    {
        pictures = members(path)?;
    } else {
        return Err(DataError::file(path, "it is not an image, a folder or a zip; check the path"));
    }
    if pictures.is_empty() {
        return Err(DataError::file(path, "it holds no JPEG, PNG, BMP or WebP images; check the path"));
    }
    Ok(pictures)
}

/// The images of a folder or a zip, and for each the folders below `dir` that it is in, of which there must be one.
pub fn in_folders(dir: &Path) -> Result<(Vec<Picture>, Vec<Vec<String>>), DataError> {
    let pictures = list(dir)?;
    let below = |picture: &Picture| {
        let folder = picture.path.strip_prefix(dir).ok().and_then(Path::parent).unwrap_or(Path::new(""));
        Vec::from_iter(folder.iter().map(|name| name.to_string_lossy().into_owned()))
    };
    let (mut folders, mut root) = (Vec::from_iter(pictures.iter().map(below)), dir.to_owned());
    // Zipping a folder puts the folder itself around the classes.
    if dir.is_file()
        && folders.iter().any(|own| own.len() > 1)
        && folders.iter().all(|own| !own.is_empty() && own.first() == folders[0].first())
    {
        root.push(&folders[0][0]);
        folders.iter_mut().for_each(|own| drop(own.remove(0)));
    }
    match folders.iter().position(Vec::is_empty) {
        Some(loose) => Err(pictures[loose].error(format!(
            "it has no class; put each image in a folder named for its class, as in {}, or name a table of paths and labels instead",
            root.join("cat").join("1.jpg").display()
        ))),
        None => Ok((pictures, folders)),
    }
}

/// `seen`: the folders already walked under the current class, which links may lead back to.
fn walk(
    dir: &Path,
    depth: usize,
    seen: &mut HashSet<PathBuf>,
    into: &mut Vec<Picture>,
) -> Result<(), DataError> {
    if depth > MAX_DEPTH {
        return Err(DataError::file(dir, format!("it is past the limit of {MAX_DEPTH} nested folders")));
    }
    let here = dir.canonicalize().map_err(|error| unreadable(dir, error))?;
    let entries = fs::read_dir(dir).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let mut entries = entries.map_err(|error| unreadable(dir, error))?;
    entries.retain(|entry| !is_hidden(&entry.file_name().to_string_lossy()));
    entries.sort_by_cached_key(fs::DirEntry::file_name);
    for entry in entries {
        let path = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_file()) || !path.is_dir() {
            if is_picture(&path) {
                into.push(Picture::file(path));
            }
            continue;
        }
        if depth == 0 {
            *seen = HashSet::from([here.clone()]);
        }
        let target = path.canonicalize().map_err(|error| unreadable(&path, error))?;
        if !here.starts_with(&target) && seen.insert(target) {
            walk(&path, depth + 1, seen, into)?;
        }
    }
    Ok(())
}

fn members(path: &Path) -> Result<Vec<Picture>, DataError> {
    let damaged =
        |error| DataError::file(path, format!("it is cut short or damaged ({error}); get a fresh copy"));
    let file = File::open(path).map_err(|error| unreadable(path, error))?;
    let archive = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
    let zip = Arc::new(Zip { path: path.to_owned(), directory: archive.metadata() });
    let mut found = Vec::new();
    for (index, raw) in archive.file_names_raw().enumerate() {
        // macOS writes UTF-8 names without the flag that says so.
        let name = match str::from_utf8(raw) {
            Ok(name) => name.into(),
            Err(_) => archive.name_for_index(index).transpose().map_err(damaged)?.unwrap_or_default(),
        };
        let parts = name.split(['/', '\\']).filter(|part| !matches!(*part, "" | "." | ".."));
        if name.ends_with(['/', '\\']) || parts.clone().any(is_hidden) {
            continue;
        }
        let mut member = path.to_owned();
        member.extend(parts.clone());
        let picture =
            Picture { contents: super::Contents::Member(zip.clone(), index), ..Picture::file(member) };
        if has_extension(&picture.path) || has_signature(&picture) {
            // Joined by the lowest character, the parts sort as those of a folder do.
            found.push((parts.collect::<Vec<_>>().join("\0"), picture));
        }
    }
    found.sort_by(|(first, _), (second, _)| first.cmp(second));
    Ok(found.into_iter().map(|(_, picture)| picture).collect())
}

fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || matches!(name, "__MACOSX" | "@eaDir" | "$RECYCLE.BIN")
}

fn has_extension(path: &Path) -> bool {
    path.extension().is_some_and(|found| EXTENSIONS.split(' ').any(|known| found.eq_ignore_ascii_case(known)))
}

/// Only signatures that no text starts with: BMP's is `BM`.
fn has_signature(picture: &Picture) -> bool {
    use ImageFormat::{Avif, Gif, Jpeg, Png, Tiff, WebP};
    let start = picture.first_bytes(16).unwrap_or_default();
    matches!(image::guess_format(&start), Ok(Jpeg | Png | WebP | Gif | Tiff | Avif))
}

fn unreadable(path: &Path, error: io::Error) -> DataError {
    DataError::file(path, format!("it cannot be read ({error}); check the path"))
}

/// The picture that `cell` names, relative to the `file` that has it; or the problem and its fix.
pub fn picture_named(cell: &str, file: &Path) -> Result<Picture, String> {
    let dir = file.parent().unwrap_or(file);
    // A table saved on Windows separates folders with backslashes.
    let spellings = [dir.join(cell), dir.join(cell.replace('\\', "/"))];
    spellings.into_iter().find(|path| path.is_file()).map(Picture::file).ok_or_else(|| {
        let path = if cell.len() < 300 { dir.join(cell).display().to_string() } else { quoted(cell) };
        match cell {
            "" => "the image's path is missing; fill it in, or remove the row".to_owned(),
            _ => format!("there is no file {path}; paths are relative to the table's folder"),
        }
    })
}
