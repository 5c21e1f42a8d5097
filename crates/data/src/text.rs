//! From bytes to text. `chardetng` chooses the encoding, `encoding_rs` decodes, and no byte is replaced.

use std::sync::{Arc, OnceLock};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

/// The encoding of those of a dataset's files that are not UTF-8, once one has shown it. Clones share it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Charset(Arc<OnceLock<&'static Encoding>>);

impl Charset {
    pub(crate) fn named(name: Option<&str>) -> Self {
        Self(Arc::new(name.and_then(|name| named(name).ok()).map_or_else(OnceLock::new, OnceLock::from)))
    }

    pub(crate) fn name(&self) -> Option<&'static str> {
        self.0.get().map(|encoding| encoding.name())
    }

    /// The encoding of `bytes`, which may be only the start of a text.
    pub(crate) fn choose(&self, bytes: &[u8], is_whole: bool) -> &'static Encoding {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(bytes, is_whole);
        let guess = detector.guess(None, Utf8Detection::Allow);
        if guess == UTF_8 { guess } else { self.0.get_or_init(|| guess) }
    }
}

/// The value of `data.encoding`, in Python's spelling (`latin-1`, `utf-8-sig`, `cp932`) or the web's.
pub(crate) fn named(label: &str) -> Result<&'static Encoding, String> {
    let own = label.to_lowercase().replace('_', "-").replace("-sig", "").replace("cp932", "sjis");
    let spellings = [own.clone(), own.replace('-', ""), own.replace("16-", "16")];
    spellings.iter().find_map(|own| Encoding::for_label_no_replacement(own.as_bytes())).ok_or_else(|| {
        format!(
            "`data.encoding` is \"{label}\", which is unknown; use a name such as \"utf-8\", \"windows-1252\" or \"shift_jis\""
        )
    })
}

/// What to say of an `encoding` that was chosen for `what`, unless it is the usual one.
pub(crate) fn note(what: &str, encoding: &'static Encoding) -> Option<String> {
    (encoding != UTF_8).then(|| {
        format!("{what} is read as {}. If it has another encoding, set `data.encoding`.", encoding.name())
    })
}

pub(crate) fn malformed(line: u64, encoding: &'static Encoding) -> String {
    format!("line {line} is not valid {}; save the file again as UTF-8", encoding.name())
}

/// A whole file's text, or the problem with it.
pub fn decoded(bytes: &[u8]) -> Result<String, String> {
    decoded_as(bytes, || Charset::default().choose(bytes, true))
}

/// The same, by its byte-order mark or else in the `unmarked` encoding.
pub(crate) fn decoded_as(
    bytes: &[u8],
    unmarked: impl FnOnce() -> &'static Encoding,
) -> Result<String, String> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or_else(|| (unmarked(), 0));
    let mut decoder = encoding.new_decoder_without_bom_handling();
    let room = decoder.max_utf8_buffer_length_without_replacement(bytes.len());
    let mut text = String::with_capacity(room.unwrap_or_default());
    match decoder.decode_to_string_without_replacement(&bytes[mark..], &mut text, true) {
        (encoding_rs::DecoderResult::InputEmpty, _) => Ok(text.as_str().into()),
        _ => Err(malformed(text.matches('\n').count() as u64 + 1, encoding)),
    }
}
