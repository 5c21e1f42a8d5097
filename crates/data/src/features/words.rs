//! Cutting a document into words.

use unicode_normalization::UnicodeNormalization;
use unicode_properties::UnicodeEmoji;
use unicode_segmentation::UnicodeSegmentation;

use crate::private::masked;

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
/// term may cross: the end of a sentence or line, or an HTML tag. What is private is [`masked`].
pub fn words(text: &str) -> String {
    tokens(&masked(text), true)
}

/// As [`words`], but with nothing masked, and without emoji unless it `keeps_emoji`.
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
