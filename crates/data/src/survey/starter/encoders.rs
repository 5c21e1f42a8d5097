//! The pretrained encoder that a starter config names or offers.

use super::draft::{Draft, quoted};
use crate::pictures::{self, Picture};

const FOR_IMAGES: &str = "facebook/dinov2-small";
const FOR_DESCRIPTIONS: &str = "google/siglip-base-patch16-224";
const FOR_TEXT: &str = "sentence-transformers/all-MiniLM-L6-v2";
/// Smaller images, such as digits and icons, lose little at the 32 pixels that a network of our own reads.
const LEAST_PHOTO_SIDE: usize = 64;

/// Which encoder a starter config gives images or texts.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum EncoderChoice {
    /// One for photographs, and the offer of one for texts.
    Auto,
    /// This one.
    Named(String),
    /// None.
    None,
}

/// `sample` has some of the images. If they cannot be read, training will say so.
pub(super) fn for_images(sample: &[Picture], draft: &mut Draft) {
    let are_photos = || {
        pictures::natural_shape(sample).is_ok_and(|shape| shape.height.min(shape.width) >= LEAST_PHOTO_SIDE)
    };
    match draft.encoder.clone() {
        EncoderChoice::Named(name) => {
            draft.set("encoder", &name);
            offer_descriptions(draft);
        }
        EncoderChoice::Auto if are_photos() => {
            draft.comment(
                "Photographs need a pretrained encoder. The first run downloads this one (88 MB) from Hugging Face.\n\
                 Without it, a small network trains on the images shrunk to 32 x 32. Shortcuts are named by a second\n\
                 model, SigLIP (813 MB), unless [pinpointer] has namer = \"none\".",
            );
            draft.set("encoder", FOR_IMAGES);
            draft.comment("resolution = 112  # four times as fast as its own 224 pixels, but less accurate");
            offer_descriptions(draft);
        }
        EncoderChoice::Auto | EncoderChoice::None => {}
    }
}

fn offer_descriptions(draft: &mut Draft) {
    if draft.has_worded_classes {
        draft.comment(&format!(
            "The names of the classes can tell a cause from a shortcut, even if no picture goes against it. That needs\n\
             {} as the encoder, which is 813 MB and over twice as slow as DINOv2-small, and:\n\
             describe = true",
            quoted(FOR_DESCRIPTIONS)
        ));
    }
}

pub(super) fn for_texts(draft: &mut Draft) {
    match draft.encoder.clone() {
        EncoderChoice::Named(name) => draft.set("encoder", &name),
        EncoderChoice::Auto => draft.comment(&format!(
            "To read meanings beside the words, name a pretrained encoder. This one is a download of 91 MB:\nencoder = {}",
            quoted(FOR_TEXT)
        )),
        EncoderChoice::None => {}
    }
}
