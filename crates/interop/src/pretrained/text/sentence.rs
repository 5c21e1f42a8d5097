//! What the files of sentence-transformers add to a model: its pooling, length and prompt. A model that has none of
//! them is pooled by its mean, as that library would.

use std::collections::HashMap;

use causalrep_data::DataError;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::model::Mode;
use crate::pretrained::files::{CONFIG, ModelFiles};
use crate::pretrained::repository::is_plain_name;
use crate::pretrained::settings::Settings;

const MODULES: &str = "modules.json";
const READING: &str = "sentence_bert_config.json";
const PROMPTS: &str = "config_sentence_transformers.json";
pub(super) const TOKENIZER_CONFIG: &str = "tokenizer_config.json";

pub(super) struct Sentence {
    pub mode: Mode,
    pub pools_prompt: bool,
    pub unit_length: bool,
    pub lower_case: bool,
    pub prefix: String,
    pub max_tokens: usize,
}

/// An entry of `modules.json`.
#[derive(Deserialize)]
struct Module {
    path: String,
    r#type: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Reading {
    max_seq_length: Option<usize>,
    do_lower_case: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Prompts {
    prompts: HashMap<String, String>,
    default_prompt_name: Option<String>,
}

#[derive(Default, Deserialize)]
struct TokenizerConfig {
    /// 1e30 stands for no limit.
    model_max_length: Option<f64>,
}

impl Sentence {
    pub fn read(files: &mut ModelFiles, settings: &Settings) -> Result<Self, DataError> {
        let (listed, unit_length) = modules(files)?;
        let file = format!("{}/{CONFIG}", listed.as_deref().unwrap_or("1_Pooling"));
        let pooling: Option<Map<String, Value>> = files.optional_json(&file)?;
        if pooling.is_none() && listed.is_some() && !settings.is_recorded {
            return Err(files.missing(
                &file,
                &format!("its {MODULES} lists that, so run the command again or restore it"),
            ));
        }
        let mode =
            pooling.as_ref().map_or(Ok(Mode::Mean), mode).map_err(|cause| files.invalid(&file, cause))?;
        let reading: Reading = files.optional_json(READING)?.unwrap_or_default();
        let max_tokens = match settings.max_tokens.or(reading.max_seq_length) {
            None if !settings.ignores_tokenizer_length => files
                .defaults::<TokenizerConfig>(TOKENIZER_CONFIG)?
                .model_max_length
                .map(|most| most as usize),
            given => given,
        };
        let prefix = settings.prefix.clone().map_or_else(|| default_prompt(files), Ok)?;
        Ok(Self {
            mode,
            pools_prompt: pooling.is_none_or(|keys| keys.get("include_prompt").is_none_or(|on| *on != false)),
            unit_length,
            lower_case: reading.do_lower_case,
            prefix,
            max_tokens: max_tokens.unwrap_or(usize::MAX),
        })
    }
}

/// The folder of the pooling if one is listed, and whether embeddings are then scaled to length 1.
fn modules(files: &mut ModelFiles) -> Result<(Option<String>, bool), DataError> {
    let mut pooling_dir = None;
    let mut unit_length = false;
    for module in files.optional_json::<Vec<Module>>(MODULES)?.unwrap_or_default() {
        match module.r#type.rsplit('.').next() {
            Some("Transformer") => {}
            Some("Pooling") if is_plain_name(&module.path) => pooling_dir = Some(module.path),
            Some("Normalize") => unit_length = true,
            _ => {
                let cause = format!(
                    "it has `{}` at `{}`; only Transformer, Pooling and Normalize are run",
                    module.r#type, module.path
                );
                return Err(files.invalid(MODULES, cause));
            }
        }
    }
    Ok((pooling_dir, unit_length))
}

fn mode(config: &Map<String, Value>) -> Result<Mode, String> {
    let flagged =
        config.iter().filter(|(_, on)| **on == true).filter_map(|(key, _)| key.strip_prefix("pooling_mode_"));
    let modes: Vec<_> = match config.get("pooling_mode") {
        Some(Value::String(mode)) => vec![mode.as_str()],
        Some(Value::Array(modes)) => modes.iter().filter_map(Value::as_str).collect(),
        _ => flagged.collect(),
    };
    match modes[..] {
        ["mean" | "mean_tokens"] => Ok(Mode::Mean),
        ["cls" | "cls_token"] => Ok(Mode::First),
        ["max" | "max_tokens"] => Ok(Mode::Max),
        _ => Err(format!("it pools by {modes:?}; choose one of mean, cls and max")),
    }
}

fn default_prompt(files: &ModelFiles) -> Result<String, DataError> {
    let Prompts { mut prompts, default_prompt_name } = files.defaults(PROMPTS)?;
    let Some(name) = default_prompt_name else { return Ok(String::new()) };
    prompts.remove(&name).ok_or_else(|| files.invalid(PROMPTS, format!("it has no prompt named `{name}`")))
}
