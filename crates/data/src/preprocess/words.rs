//! Documents: reading them from files, and cutting them into words.

use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;
use unicode_properties::UnicodeEmoji;
use unicode_segmentation::UnicodeSegmentation;

use crate::DataError;
use crate::table::{TableOptions, encoding_named, guessed_encoding};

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

/// The lower-cased words and the emoji of `text`, each followed by a space. One more space marks a break that no
/// term may cross: the end of a sentence or line, or an HTML tag.
pub fn words(text: &str) -> String {
    tokens(text, true)
}

/// As [`words`], but without emoji unless it `keeps_emoji`.
pub(super) fn tokens(text: &str, keeps_emoji: bool) -> String {
    let mut words = String::with_capacity(text.len() + 2);
    let lower =
        if text.is_ascii() { text.to_lowercase() } else { text.nfc().collect::<String>().to_lowercase() };
    for sentence in sentences(&lower).split('\n') {
        // A combining mark can join a space to a word, so spaces are cut first.
        for part in sentence.split(' ') {
            if !keeps_emoji || !part.contains(is_emoji) {
                part.unicode_words().for_each(|word| words.extend([word, " "]));
                continue;
            }
            for word in part
                .split_word_bounds()
                .filter(|word| word.contains(char::is_alphanumeric) || word.contains(is_emoji))
            {
                // This mark only asks for an emoji's coloured form.
                words.extend(word.split('\u{fe0f}').chain([" "]));
            }
        }
        words.push(' ');
    }
    words
}

/// Digits, `#` and `©` count as emoji in Unicode, and not here.
pub(super) fn is_emoji(letter: char) -> bool {
    letter > '\u{2190}' && letter.is_emoji_char()
}

/// Scripts with no spaces have about a word for every two characters.
pub(crate) fn word_count(text: &str) -> usize {
    let unspaced =
        text.chars().filter(|letter| matches!(letter, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{9fff}'));
    text.split_whitespace().filter(|word| word.contains(char::is_alphabetic)).count() + unspaced.count() / 2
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
