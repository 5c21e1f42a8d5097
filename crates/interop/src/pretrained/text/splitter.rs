//! From a text to the numbers of its tokens.

use causalrep_data::DataError;
use tokenizers::{Tokenizer, TruncationParams};

use crate::pretrained::files::ModelFiles;

const TOKENIZER: &str = "tokenizer.json";
/// A text is cut to this many bytes for each token kept, so that a book is not tokenised whole.
const MAX_BYTES_PER_TOKEN: usize = 128;
/// Leaves room for the tokens that mark the start and the end.
const MIN_TOKENS: usize = 4;

pub struct Splitter {
    tokenizer: Tokenizer,
    pub prefix: String,
    pub max_tokens: usize,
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
        Ok(Self {
            tokenizer,
            prefix,
            max_tokens: usize::MAX,
            lower_case: false,
            drops_punctuation: false,
            filler: None,
        })
    }

    pub(super) fn limit(&mut self, max_tokens: usize, files: &ModelFiles) -> Result<(), DataError> {
        if max_tokens < MIN_TOKENS {
            return Err(DataError::Unavailable(format!(
                "the encoder `{}` takes only {max_tokens} tokens; its `max_seq_length` or `model_max_length` must be at least {MIN_TOKENS}",
                files.name
            )));
        }
        self.max_tokens = max_tokens;
        let truncation = TruncationParams { max_length: max_tokens, ..Default::default() };
        self.tokenizer
            .with_truncation(Some(truncation))
            .map(drop)
            .map_err(|error| files.invalid(TOKENIZER, error))
    }

    pub(super) fn number_of(&self, token: &str) -> Option<u32> {
        self.tokenizer.token_to_id(token)
    }

    pub fn tokens(&self, text: &str) -> Result<Vec<u32>, DataError> {
        let text = if self.prefix.is_empty() { text.trim_start() } else { text };
        let text = &text[..text.floor_char_boundary(self.max_tokens.saturating_mul(MAX_BYTES_PER_TOKEN))];
        let text = format!("{}{text}", self.prefix);
        let mut text = if self.lower_case { text.to_lowercase() } else { text };
        text.retain(|letter| !(self.drops_punctuation && letter.is_ascii_punctuation()));
        let encoding = self.tokenizer.encode_fast(text.trim(), true).map_err(|error| {
            DataError::Unavailable(format!("the encoder's {TOKENIZER} failed on a text ({error})"))
        })?;
        let mut tokens = encoding.get_ids().to_vec();
        if let Some(filler) = self.filler {
            tokens.resize(self.max_tokens, filler);
        }
        Ok(tokens)
    }
}
