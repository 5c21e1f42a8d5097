//! Sentence embeddings from a BERT, pooled as sentence-transformers does.

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::bert::{BertModel, Config};
use causalrep_data::DataError;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokenizers::{Tokenizer, TruncationParams};

use super::encoder::failed;
use super::files::{CONFIG, ModelFiles, cause, is_plain_name};

const TOKENIZER: &str = "tokenizer.json";
const MODULES: &str = "modules.json";
const SETTINGS: &str = "sentence_bert_config.json";
/// A text is cut to this many bytes for each token kept, so that a book is not tokenised whole.
const MAX_BYTES_PER_TOKEN: usize = 128;
/// Leaves room for the tokens that mark the start and the end.
const MIN_TOKENS: usize = 4;

#[derive(Clone, Copy)]
enum Pooling {
    Mean,
    First,
    Max,
}

/// An entry of `modules.json`.
#[derive(Deserialize)]
struct Stage {
    path: String,
    r#type: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    max_seq_length: Option<usize>,
    do_lower_case: bool,
}

pub(crate) struct Bert {
    network: BertModel,
    tokenizer: Tokenizer,
    max_tokens: usize,
    lower_case: bool,
    pooling: Pooling,
    unit_length: bool,
    pub width: usize,
}

impl Bert {
    pub fn load(config: &Value, files: &mut ModelFiles) -> Result<Self, DataError> {
        let config = with_defaults(config).map_err(|error| files.invalid(CONFIG, error))?;
        if config.hidden_size == 0 || !config.hidden_size.is_multiple_of(config.num_attention_heads) {
            return Err(files.invalid(CONFIG, "`hidden_size` must be a multiple of `num_attention_heads`"));
        }
        let (pooling, unit_length) = stages(files)?;
        let settings: Settings = files.optional_json(SETTINGS)?.unwrap_or_default();
        let max_tokens = settings.max_seq_length.unwrap_or(usize::MAX).min(config.max_position_embeddings);
        let fix = "write one with `transformers.AutoTokenizer.from_pretrained(name).save_pretrained(folder)`";
        let mut tokenizer = Tokenizer::from_bytes(files.required(TOKENIZER, fix)?)
            .map_err(|error| files.invalid(TOKENIZER, error))?;
        if max_tokens < MIN_TOKENS {
            return Err(files.invalid(SETTINGS, format!("`max_seq_length` must be at least {MIN_TOKENS}")));
        }
        // The file's own padding and length are those of its training.
        let truncation = TruncationParams { max_length: max_tokens, ..Default::default() };
        tokenizer
            .with_padding(None)
            .with_truncation(Some(truncation))
            .map_err(|error| files.invalid(TOKENIZER, error))?;

        let weights = files.weights()?.into_iter().map(prepared).collect::<candle_core::Result<_>>();
        let network = weights
            .and_then(|weights| {
                BertModel::load(VarBuilder::from_tensors(weights, DType::F32, &Device::Cpu), &config)
            })
            .map_err(|error| files.misfit(cause(&error)))?;
        let (lower_case, width) = (settings.do_lower_case, config.hidden_size);
        Ok(Self { network, tokenizer, max_tokens, lower_case, pooling, unit_length, width })
    }

    pub fn embed(&self, text: &str) -> Result<Vec<f32>, DataError> {
        let text = text.trim();
        let text = &text[..text.floor_char_boundary(self.max_tokens * MAX_BYTES_PER_TOKEN)];
        let text = if self.lower_case { text.to_lowercase() } else { text.to_owned() };
        let tokens = self.tokenizer.encode_fast(text, true).map_err(|error| {
            DataError::Unavailable(format!("the encoder's {TOKENIZER} failed on a text ({error})"))
        })?;
        if tokens.is_empty() {
            return Ok(vec![0.0; self.width]);
        }
        let mut embedding = self.pooled(tokens.get_ids()).map_err(failed)?;
        if self.unit_length {
            let length = embedding.iter().map(|value| value * value).sum::<f32>().sqrt().max(1e-12);
            embedding.iter_mut().for_each(|value| *value /= length);
        }
        Ok(embedding)
    }

    fn pooled(&self, ids: &[u32]) -> candle_core::Result<Vec<f32>> {
        let ids = Tensor::from_slice(ids, (1, ids.len()), &Device::Cpu)?;
        let states = self.network.forward(&ids, &ids.zeros_like()?, None)?.squeeze(0)?;
        match self.pooling {
            Pooling::Mean => states.mean(0),
            Pooling::First => states.get(0),
            Pooling::Max => states.max(0),
        }?
        .to_vec1()
    }
}

fn prepared((name, tensor): (String, Tensor)) -> candle_core::Result<(String, Tensor)> {
    // The first BERTs kept TensorFlow's names for the parameters of a layer norm.
    let name = name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias");
    if tensor.rank() != 2 || !name.contains("encoder.layer.") {
        return Ok((name, tensor));
    }
    // Stored by column, a matrix need not be transposed for every text.
    Ok((name, tensor.to_dtype(DType::F32)?.t()?.contiguous()?.t()?))
}

/// Candle requires keys that transformers lets a config leave out.
fn with_defaults(config: &Value) -> serde_json::Result<Config> {
    let mut whole = json!({
        "hidden_act": "gelu", "hidden_dropout_prob": 0.1, "initializer_range": 0.02, "layer_norm_eps": 1e-12,
        "max_position_embeddings": 512, "pad_token_id": 0, "type_vocab_size": 2,
    });
    for (key, value) in config.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
        whole[key] = value.clone();
    }
    serde_json::from_value(whole)
}

/// The pooling, and whether embeddings are then scaled to length 1.
fn stages(files: &mut ModelFiles) -> Result<(Pooling, bool), DataError> {
    let (mut pooling_dir, mut unit_length) = ("1_Pooling".to_owned(), false);
    for stage in files.optional_json::<Vec<Stage>>(MODULES)?.unwrap_or_default() {
        match stage.r#type.rsplit('.').next() {
            Some("Transformer") => {}
            Some("Pooling") if is_plain_name(&stage.path) => pooling_dir = stage.path,
            Some("Normalize") => unit_length = true,
            _ => {
                let cause = format!(
                    "it has `{}` at `{}`; only Transformer, Pooling and Normalize are run",
                    stage.r#type, stage.path
                );
                return Err(files.invalid(MODULES, cause));
            }
        }
    }
    let file = format!("{pooling_dir}/{CONFIG}");
    let Some(config) = files.optional_json::<Map<String, Value>>(&file)? else {
        return Ok((Pooling::Mean, unit_length));
    };
    let flagged =
        config.iter().filter(|(_, on)| **on == true).filter_map(|(key, _)| key.strip_prefix("pooling_mode_"));
    let modes: Vec<_> = match config.get("pooling_mode").and_then(Value::as_str) {
        Some(mode) => vec![mode],
        None => flagged.collect(),
    };
    let pooling = match modes[..] {
        ["mean" | "mean_tokens"] => Pooling::Mean,
        ["cls" | "cls_token"] => Pooling::First,
        ["max" | "max_tokens"] => Pooling::Max,
        _ => {
            return Err(
                files.invalid(&file, format!("it pools by {modes:?}; choose one of mean, cls and max"))
            );
        }
    };
    Ok((pooling, unit_length))
}
