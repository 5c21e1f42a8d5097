//! SigLIP's text tower. It was trained on texts padded to one length, and reads the last position.

use burn::prelude::Device;
use causalrep_data::DataError;
use causalrep_models::frozen::Activation;
use serde_json::Value;

use super::model::{Mode, Pooling, Tables, TextModel};
use super::sentence::TOKENIZER_CONFIG;
use super::splitter::Splitter;
use crate::pretrained::blocks::{Layout, SIGLIP, Shape};
use crate::pretrained::files::ModelFiles;
use crate::pretrained::settings::Settings;
use crate::pretrained::weights::Weights;

const WORDS: &str = "embeddings.token_embedding.weight";
const SIGLIP_TEXT: Layout = Layout { norm: "final_layer_norm", ..SIGLIP };

pub fn load(
    config: &Value,
    files: &mut ModelFiles,
    settings: &Settings,
    device: &Device,
) -> Result<TextModel, DataError> {
    let shape = Shape::of(config, &SIGLIP_TEXT, files)?;
    let keys: Value = files.optional_json(TOKENIZER_CONFIG)?.unwrap_or_default();
    let mut splitter = Splitter::open(files, settings.prefix.clone().unwrap_or_default())?;
    let filler = keys["pad_token"].as_str().or(keys["pad_token"]["content"].as_str()).unwrap_or("</s>");
    let unknown = || files.invalid(TOKENIZER_CONFIG, format!("its `pad_token`, {filler}, is not a token"));
    splitter.filler = Some(splitter.number_of(filler).ok_or_else(unknown)?);
    splitter.lower_case = keys["do_lower_case"] != false;
    // Its `tokenizer.json` keeps `/`, `<` and `>`, which training and Python's tokenizer drop.
    splitter.drops_punctuation = keys["tokenizer_class"] == "SiglipTokenizer";
    let weights = Weights::open(files, WORDS, device)?;

    let table = |name: &str| weights.values(name, &[weights.size(name, 0)?, shape.width]);
    let positions = table("embeddings.position_embedding.weight")?;
    let tables = Tables { width: shape.width, words: table(WORDS)?, positions, padding: None };
    splitter.limit(tables.most_tokens(), files)?;
    let width = weights.size("head.weight", 0)?;
    let head = Some(weights.dense("head", [width, shape.width], Activation::None)?);
    Ok(TextModel {
        splitter,
        tables,
        transformer: shape.load(&weights, Vec::new())?,
        pooling: Pooling { mode: Mode::Last, skipped: 0, head, unit_length: false },
        device: device.clone(),
        width,
    })
}
