//! BERT and its kin: DistilBERT, RoBERTa and MPNet.

use burn::prelude::Device;
use causalrep_data::DataError;
use serde_json::Value;

use super::model::{Pooling, Tables, TextModel};
use super::sentence::Sentence;
use super::splitter::Splitter;
use crate::pretrained::blocks::{Layout, Shape};
use crate::pretrained::files::ModelFiles;
use crate::pretrained::settings::Settings;
use crate::pretrained::weights::Weights;

const WORDS: &str = "embeddings.word_embeddings.weight";
const BERT: Layout = Layout {
    blocks: "encoder.layer",
    attention_norm: "attention.output.LayerNorm",
    projections: ["attention.self.query", "attention.self.key", "attention.self.value"],
    attention_output: "attention.output.dense",
    feed_forward_norm: "output.LayerNorm",
    feed_forward: ["intermediate.dense", "output.dense"],
    scales: None,
    norm: "embeddings.LayerNorm",
    norms_first: false,
    activation: "gelu",
    epsilon: 1e-12,
};
const DISTILBERT: Layout = Layout {
    blocks: "transformer.layer",
    attention_norm: "sa_layer_norm",
    projections: ["attention.q_lin", "attention.k_lin", "attention.v_lin"],
    attention_output: "attention.out_lin",
    feed_forward_norm: "output_layer_norm",
    feed_forward: ["ffn.lin1", "ffn.lin2"],
    ..BERT
};
const MPNET: Layout = Layout {
    attention_norm: "attention.LayerNorm",
    projections: ["attention.attn.q", "attention.attn.k", "attention.attn.v"],
    attention_output: "attention.attn.o",
    ..BERT
};
/// MPNet's groups of distances, half on each side.
const BUCKETS: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    Bert,
    Distilbert,
    Roberta,
    Mpnet,
}

pub fn load(
    family: Family,
    config: &Value,
    files: &mut ModelFiles,
    settings: &Settings,
    device: &Device,
) -> Result<TextModel, DataError> {
    let own_padding = config["pad_token_id"].as_u64().and_then(|token| u32::try_from(token).ok());
    let (layout, has_types, padding) = match family {
        Family::Bert => (&BERT, true, None),
        Family::Distilbert => (&DISTILBERT, false, None),
        Family::Roberta => (&BERT, true, own_padding.or(Some(1))),
        Family::Mpnet => (&MPNET, false, Some(1)),
    };
    let shape = Shape::of(config, layout, files)?;
    let width = shape.width;
    let sentence = Sentence::read(files, settings)?;
    let mut splitter = Splitter::open(files, sentence.prefix)?;
    let weights = Weights::open(files, WORDS, device)?;

    let table = |name: &str| weights.values(name, &[weights.size(name, 0)?, width]);
    let mut positions = table("embeddings.position_embeddings.weight")?;
    if has_types {
        // Every token is of the first type.
        let types = table("embeddings.token_type_embeddings.weight")?;
        positions.iter_mut().zip(types[..width].iter().cycle()).for_each(|(value, added)| *value += added);
    }
    let tables = Tables { width, words: table(WORDS)?, positions, padding };
    splitter.lower_case = sentence.lower_case;
    splitter.limit(sentence.max_tokens.min(tables.most_tokens()), files)?;
    let biases = if family == Family::Mpnet {
        relative_biases(&weights, shape.heads, splitter.max_tokens)?
    } else {
        Vec::new()
    };
    // The prompt's tokens and the mark before them, but not the mark that ends the text.
    let skips_prompt = !sentence.pools_prompt && !splitter.prefix.is_empty();
    let skipped = if skips_prompt { splitter.tokens("")?.len().saturating_sub(1) } else { 0 };
    Ok(TextModel {
        splitter,
        tables,
        transformer: shape.load(&weights, biases)?,
        pooling: Pooling { mode: sentence.mode, skipped, head: None, unit_length: sentence.unit_length },
        device: device.clone(),
        width,
    })
}

/// For each head, by a key's place less its query's, from −`reach` to `reach`.
fn relative_biases(weights: &Weights, heads: usize, reach: usize) -> Result<Vec<Vec<f32>>, DataError> {
    let table = weights.values("encoder.relative_attention_bias.weight", &[BUCKETS, heads])?;
    let bucket = |place: usize| {
        // Distances under 8 have a bucket each, and each doubling after that has two.
        let within_side = match place.abs_diff(reach) {
            distance @ ..8 => distance,
            distance => (distance.min(128).pow(2).ilog2() as usize + 2).min(BUCKETS / 2 - 1),
        };
        within_side + if place > reach { BUCKETS / 2 } else { 0 }
    };
    Ok((0..heads)
        .map(|head| (0..=2 * reach).map(|place| table[bucket(place) * heads + head]).collect())
        .collect())
}
