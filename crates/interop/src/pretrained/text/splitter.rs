//! From a text to the numbers of its tokens, and from a long text to windows that each fit the model.

use causalrep_data::DataError;
use serde_json::json;
use tokenizers::{NormalizerWrapper, Tokenizer, TruncationDirection};

use super::sentence::TOKENIZER_CONFIG;
use crate::pretrained::files::ModelFiles;

const TOKENIZER: &str = "tokenizer.json";
/// A text is cut to this many bytes for each token kept, so that a book is not tokenised whole.
const MAX_BYTES_PER_TOKEN: usize = 128;
/// Leaves room for the tokens that mark the start and the end.
const MIN_TOKENS: usize = 4;
/// Of a text with more windows, half are taken from each end, where boilerplate is.
const MAX_WINDOWS: usize = 32;

pub struct Splitter {
    tokenizer: Tokenizer,
    pub prefix: String,
    pub max_tokens: usize,
    /// How many of those mark the start and the end.
    marks: usize,
    pub(super) lower_case: bool,
    pub(super) drops_punctuation: bool,
    /// The token that fills every text up to `max_tokens`, for a model that was trained so.
    pub(super) filler: Option<u32>,
}

impl Splitter {
    /// With no limit of length yet.
    pub(super) fn open(files: &mut ModelFiles, prefix: String) -> Result<Self, DataError> {
        let fix = "write one with `transformers.AutoTokenizer.from_pretrained(name).save_pretrained(folder)`";
        let bytes = files.required(TOKENIZER, fix)?;
        // Not `from_bytes`, which is generic, and would have this crate compile the whole parser again.
        let mut tokenizer = String::from_utf8_lossy(&bytes)
            .parse::<Tokenizer>()
            .map_err(|error| files.invalid(TOKENIZER, error))?;
        // The file's own padding and length are those of its training.
        tokenizer.with_padding(None);
        tokenizer.with_truncation(None).map_err(|error| files.invalid(TOKENIZER, error))?;
        let marks = tokenizer.encode_fast("", true).map_err(failed)?.len();
        Ok(Self {
            tokenizer,
            prefix,
            max_tokens: usize::MAX,
            marks,
            lower_case: false,
            drops_punctuation: false,
            filler: None,
        })
    }

    /// Python's libraries let the tokenizer's config overrule a BERT normaliser, which we do not.
    pub(in crate::pretrained) fn check_config(&self, files: &ModelFiles) -> Result<(), DataError> {
        let Some(NormalizerWrapper::BertNormalizer(own)) = self.tokenizer.get_normalizer() else {
            return Ok(());
        };
        // An earlier download, with no network now, may lack the file.
        let config: serde_json::Value = files.defaults(TOKENIZER_CONFIG).unwrap_or_default();
        let settings = [
            ("do_lower_case", own.lowercase),
            ("strip_accents", own.strip_accents.unwrap_or(own.lowercase)),
            ("tokenize_chinese_chars", own.handle_chinese_chars),
        ];
        let Some((key, _)) = settings.into_iter().find(|(key, is_on)| config[key].as_bool() == Some(!is_on))
        else {
            return Ok(());
        };
        let fix =
            "save both again with `transformers.AutoTokenizer.from_pretrained(name).save_pretrained(folder)`";
        Err(files.invalid(TOKENIZER_CONFIG, format!("its `{key}` contradicts {TOKENIZER}; {fix}")))
    }

    pub(super) fn limit(&mut self, max_tokens: usize, files: &ModelFiles) -> Result<(), DataError> {
        if max_tokens < MIN_TOKENS {
            return Err(DataError::Unavailable(format!(
                "the encoder `{}` takes only {max_tokens} tokens; its `max_seq_length` or `model_max_length` must be at least {MIN_TOKENS}",
                files.name
            )));
        }
        self.max_tokens = max_tokens;
        Ok(())
    }

    pub(super) fn number_of(&self, token: &str) -> Option<u32> {
        self.tokenizer.token_to_id(token)
    }

    /// Those of the start of `text`, as many as the model takes.
    pub fn tokens(&self, text: &str) -> Result<Vec<u32>, DataError> {
        let mut encoding = self.tokenizer.encode_fast(self.prepared(text).trim(), false).map_err(failed)?;
        encoding.truncate(self.max_tokens.saturating_sub(self.marks), 0, TruncationDirection::Right);
        encoding.take_overflowing();
        let mut tokens =
            self.tokenizer.post_process(encoding, None, true).map_err(failed)?.get_ids().to_vec();
        if let Some(filler) = self.filler {
            tokens.resize(self.max_tokens, filler);
        }
        Ok(tokens)
    }

    /// The text of a `tokenizer.json` that does all of [`Self::tokens`], and pads a batch with `padding` or its filler.
    pub fn to_json(&self, padding: u32) -> Result<String, DataError> {
        let text = self.tokenizer.to_string(false).map_err(failed)?;
        let mut file: serde_json::Value =
            serde_json::from_str(&text).map_err(|error| failed(error.into()))?;
        let strip = json!({ "type": "Strip", "strip_left": true, "strip_right": true });
        let steps = [
            (!self.prefix.is_empty()).then(|| json!({ "type": "Prepend", "prepend": self.prefix })),
            self.lower_case.then(|| json!({ "type": "Lowercase" })),
            self.drops_punctuation.then(
                || json!({ "type": "Replace", "pattern": { "Regex": r"[!-/:-@\[-`{-~]" }, "content": "" }),
            ),
            Some(strip),
            Some(file["normalizer"].take()).filter(|own| !own.is_null()),
        ];
        file["normalizer"] =
            json!({ "type": "Sequence", "normalizers": Vec::from_iter(steps.into_iter().flatten()) });
        file["truncation"] = json!({ "direction": "Right", "max_length": self.max_tokens, "strategy": "LongestFirst", "stride": 0 });
        let token = self.filler.unwrap_or(padding);
        file["padding"] = json!({
            "strategy": self.filler.map_or(json!("BatchLongest"), |_| json!({ "Fixed": self.max_tokens })),
            "direction": "Right",
            "pad_to_multiple_of": null,
            "pad_id": token,
            "pad_type_id": 0,
            "pad_token": self.tokenizer.id_to_token(token).unwrap_or_default(),
        });
        Ok(file.to_string())
    }

    fn prepared(&self, text: &str) -> String {
        let text = if self.prefix.is_empty() { text.trim_start() } else { text };
        let text = format!("{}{}", self.prefix, &text[..text.floor_char_boundary(self.most_bytes())]);
        let mut text = if self.lower_case { text.to_lowercase() } else { text };
        text.retain(|letter| !(self.drops_punctuation && letter.is_ascii_punctuation()));
        text
    }

    fn most_bytes(&self) -> usize {
        self.max_tokens.saturating_mul(MAX_BYTES_PER_TOKEN)
    }

    /// Whether [`Self::tokens`] has all of `text`.
    pub fn fits(&self, text: &str) -> Result<bool, DataError> {
        let (prepared, room) = (self.prepared(text), self.max_tokens.saturating_sub(self.marks));
        // No token is shorter than a byte, but for a mark of the first word.
        Ok(prepared.len() < room
            || (text.len() <= self.most_bytes()
                && self.tokenizer.encode_fast(prepared.trim(), false).map_err(failed)?.len() <= room))
    }

    /// `text` itself if it fits. Otherwise, parts of it of about one length, each with its number of tokens.
    pub fn windows<'a>(&self, text: &'a str) -> Result<Vec<(&'a str, usize)>, DataError> {
        if self.fits(text)? {
            return Ok(vec![(text, 1)]);
        }
        let (half, reach) = (MAX_WINDOWS / 2, self.most_bytes().saturating_mul(MAX_WINDOWS / 2));
        let mut windows = match text.len().checked_sub(reach).filter(|&start| start > reach) {
            Some(start) => {
                let ends =
                    [&text[..text.floor_char_boundary(reach)], &text[text.ceil_char_boundary(start)..]];
                [self.parts(ends[0])?, self.parts(ends[1])?].concat()
            }
            None => self.parts(text)?,
        };
        if windows.len() > MAX_WINDOWS {
            windows.drain(half..windows.len() - half);
        }
        Ok(if windows.is_empty() { vec![(text, 1)] } else { windows })
    }

    /// Each ends with a word, unless that would leave it under half full.
    fn parts<'a>(&self, text: &'a str) -> Result<Vec<(&'a str, usize)>, DataError> {
        let prompt = self.tokenizer.encode_fast(self.prefix.as_str(), false).map_err(failed)?.len();
        let room = self.max_tokens.saturating_sub(self.marks + prompt).max(1);
        let encoding = self.tokenizer.encode(text, false).map_err(failed)?;
        let (offsets, words) = (encoding.get_offsets(), encoding.get_word_ids());
        let byte =
            |token: usize| offsets.get(token).map_or(text.len(), |own| text.floor_char_boundary(own.0));
        let (mut parts, mut start) = (Vec::new(), 0);
        while start < offsets.len() {
            let left = offsets.len() - start;
            let length = left.div_ceil(left.div_ceil(room));
            let ends_word = |&end: &usize| words.get(end) != words.get(end - 1);
            let end =
                (start + length.div_ceil(2)..=start + length).rfind(ends_word).unwrap_or(start + length);
            parts.push((text.get(byte(start)..byte(end)).unwrap_or_default(), end - start));
            start = end;
        }
        Ok(parts)
    }
}

fn failed(error: tokenizers::Error) -> DataError {
    DataError::Unavailable(format!("the encoder's {TOKENIZER} failed on a text ({error})"))
}
