//! What decides an embedding, beside the model's files.

use causalrep_data::pictures::{Fit, Resampler};

/// How to open an encoder. What is left out comes from its own files, and an opened one has it filled in.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Settings {
    /// Which tower to take of a model that has two.
    pub prefers_text: bool,
    /// The side in pixels of an image encoder's crop. A whole image is seen at the same scale.
    pub resolution: Option<usize>,
    /// What is put before each text.
    pub prefix: Option<String>,
    /// The most tokens of a text.
    pub max_tokens: Option<usize>,
    /// The commit on the hub, in place of the revision in the name.
    pub commit: Option<String>,
    /// How much of an image or a long text it sees.
    pub fit: Fit,
    /// Whose filters resize an image.
    pub resampler: Resampler,
    /// Whether the length in `tokenizer_config.json` is passed over where `max_tokens` is not given.
    pub ignores_tokenizer_length: bool,
    /// Whether files that were downloaded with no commit are taken before the hub is asked for one.
    pub prefers_uncommitted: bool,
}
