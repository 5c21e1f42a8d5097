//! Documents: reading them from files, and cutting them into words.

use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

use crate::DataError;

/// The longest HTML tag, in bytes.
const TAG_LENGTH: usize = 300;
const ENTITIES: [(&str, char); 9] = [
    ("&amp;", '&'),
    ("&quot;", '"'),
    ("&#34;", '"'),
    ("&apos;", '\''),
    ("&#39;", '\''),
    ("&#x27;", '\''),
    ("&nbsp;", ' '),
    ("&lt;", '<'),
    ("&gt;", '>'),
];

/// The lower-cased words of `text`, each followed by a space. One more space marks a break that no
/// term may cross: the end of a sentence or line, or an HTML tag.
pub fn words(text: &str) -> String {
    let mut words = String::with_capacity(text.len() + 2);
    let lower =
        if text.is_ascii() { text.to_lowercase() } else { text.nfc().collect::<String>().to_lowercase() };
    for sentence in sentences(&lower).split('\n') {
        // A combining mark can join a space to a word, so spaces are cut first.
        for word in sentence.split(' ').flat_map(UnicodeSegmentation::unicode_words) {
            words.push_str(word);
            words.push(' ');
        }
        words.push(' ');
    }
    words
}

/// `text` with a newline for every break, and plain spaces and apostrophes.
fn sentences(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        let is_digit = |c: char| c.is_ascii_digit();
        let replacement = match first {
            'a'..='z' | ' ' => first,
            '.' if plain.ends_with(is_digit) && rest[1..].starts_with(is_digit) => '.',
            '.' | '!' | '?' | '…' | '。' | '！' | '？' | '؟' | '۔' | '।' => '\n',
            '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}' => '\n',
            '’' | '‘' | 'ʼ' => '\'',
            '<' => tag_length(rest).map_or(' ', |tag| {
                length = tag;
                '\n'
            }),
            '&' => ENTITIES.iter().find(|(entity, _)| rest.starts_with(entity)).map_or(
                ' ',
                |(entity, meaning)| {
                    length = entity.len();
                    *meaning
                },
            ),
            _ if first == ':' || first.is_whitespace() => ' ',
            _ => first,
        };
        plain.push(replacement);
        rest = &rest[length..];
    }
    plain
}

/// The length of the HTML tag that `text` starts with, if it does.
fn tag_length(text: &str) -> Option<usize> {
    let inside = text.strip_prefix('<')?;
    let end = inside.bytes().take(TAG_LENGTH).position(|byte| b"<>\n".contains(&byte))?;
    let named = inside.trim_start_matches('/').starts_with(|c: char| c.is_ascii_alphabetic());
    (named && inside[end..].starts_with('>')).then_some(end + 2)
}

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

/// A whole file as text: in `encoding` if given, else by its byte-order mark, else UTF-8 or Windows-1252.
pub fn read_document(path: &Path, encoding: Option<&str>) -> Result<String, DataError> {
    let bytes = std::fs::read(path).map_err(|error| DataError::file(path, error.to_string()))?;
    let named = |label: &str| Encoding::for_label(label.as_bytes());
    let encoding = match encoding {
        Some(label) => named(label).or(named(&label.replace(['-', '_'], ""))).ok_or_else(|| {
            DataError::Unavailable(format!("`data.encoding` is \"{label}\", which is unknown; try \"utf-8\""))
        })?,
        None if str::from_utf8(&bytes).is_ok() => UTF_8,
        None => WINDOWS_1252,
    };
    let (text, encoding, malformed) = encoding.decode(&bytes);
    if malformed || text.contains('\0') {
        let problem = format!("is not {} text; save it as UTF-8, or set `data.encoding`", encoding.name());
        return Err(DataError::file(path, problem));
    }
    Ok(text.into_owned())
}
