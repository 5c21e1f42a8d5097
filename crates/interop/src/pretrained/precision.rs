//! Which precision an encoder computes in.

use causalrep_data::DataError;
use causalrep_data::pictures::Picture;
use causalrep_models::frozen::{Precision, Transformer};

use super::families::Model;

/// Unasked, a narrower precision must keep this cosine with the embeddings in `f32`.
const LEAST_COSINE: f32 = 0.999;
/// Narrower layers spend their time outside the product.
const LEAST_WIDTH: usize = 128;
const TEXTS: [&str; 2] = [
    "Not bad at all, though the second half drags.",
    "Order 4711 was shipped on 3 May; see the attached invoice.",
];

fn transformer(model: &mut Model) -> Option<&mut Transformer> {
    match model {
        Model::Images(model) => model.transformer_mut(),
        Model::Text(model) => Some(&mut model.transformer),
    }
}

/// `model` is in `f32`, on the `cpu` backend. False if it is no transformer, and so stays as it is.
pub(super) fn narrow(model: &mut Model, precision: Precision) -> bool {
    transformer(model).map(|transformer| transformer.narrow(precision)).is_some()
}

/// Whether bf16 would be faster here. On some Arm cores it is slower.
pub(super) fn gains_from_bf16(model: &mut Model) -> bool {
    cfg!(target_arch = "x86_64")
        && Precision::Bf16.is_native()
        && transformer(model).is_some_and(|transformer| transformer.width() >= LEAST_WIDTH)
}

/// Turns `model` into bf16, and says whether it then embeds some fixed rows as it did.
pub(super) fn try_bf16(model: &mut Model) -> Result<bool, DataError> {
    let exact = probe(model)?;
    narrow(model, Precision::Bf16);
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    Ok(probe(model)?
        .iter()
        .zip(&exact)
        .all(|(a, b)| dot(a, b) >= LEAST_COSINE * (dot(a, a) * dot(b, b)).sqrt()))
}

fn probe(model: &Model) -> Result<Vec<Vec<f32>>, DataError> {
    match model {
        Model::Text(model) => TEXTS.iter().map(|text| model.embed(&[text])).collect(),
        Model::Images(model) => Ok(vec![model.embed(&[&Picture::test_card()?])?]),
    }
}
