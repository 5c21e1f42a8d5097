//! What decides an embedding, beside the model's files.

/// How to open an encoder. What is left out comes from its own files, and an opened one has it filled in.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Settings {
    /// Which tower to take of a model that has two.
    pub prefers_text: bool,
    /// The side in pixels that an image encoder sees.
    pub resolution: Option<usize>,
    /// What is put before each text.
    pub prefix: Option<String>,
    /// The most tokens of a text.
    pub max_tokens: Option<usize>,
    /// The commit on the hub, in place of the revision in the name.
    pub commit: Option<String>,
    /// Prepare rows as format 1 does, if it has this family: with its resizing, at the model's own resolution, with
    /// no prompt, and with no length from `tokenizer_config.json`. Its cache of downloads is searched first.
    pub is_format_1: bool,
}
