//! What decides an embedding, beside the model's files.

use causalrep_data::pictures::{Fit, Resampler};
use causalrep_models::frozen::Precision;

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
    /// Whether a stored run has used it, so that it is taken as it was then: from files with no commit before the hub
    /// is asked for one, and with any setting that we now refuse.
    pub is_recorded: bool,
    /// Of its products on the `cpu` backend. Other backends compute in `f32`.
    pub precision: Precision,
    /// Whether bf16 takes the place of `precision` where it is faster, and all but the same.
    pub prefers_bf16: bool,
}
