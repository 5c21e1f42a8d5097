//! What the models of earlier formats leave unsaid.

use causalrep_data::pictures::Resampler;

use crate::Preparation;

/// That of an encoder's record which has none, as in format 1.
pub(crate) fn unstated_preparation() -> Preparation {
    Preparation {
        prefix: Some(String::new()),
        resampler: Resampler::ImageCrate,
        ignores_tokenizer_length: true,
        ..Preparation::default()
    }
}
