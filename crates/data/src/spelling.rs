use unicode_normalization::UnicodeNormalization;

/// What the spellings of one name or value share, whatever their letter case, width, or way of
/// writing an accent.
pub(crate) fn folded(text: &str) -> String {
    text.nfkc().collect::<String>().to_lowercase()
}
