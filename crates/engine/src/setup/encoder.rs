//! The pretrained encoder, in builds that have one.

use burn::prelude::Device;
use causalrep_data::{DataError, Dataset, Embedder};
use causalrep_interop::onnx::{Graph, Value};
use causalrep_models::Network;
use causalrep_runs::config::{Config, Precision};
use causalrep_runs::{EncoderRecord, ModelFile, Preparation};

use crate::error::Error;
use crate::monitor::Display;

#[cfg(feature = "pretrained")]
type Pretrained = causalrep_interop::Encoder;
#[cfg(not(feature = "pretrained"))]
type Pretrained = dyn Embedder;

pub(crate) struct Encoder {
    pretrained: Box<Pretrained>,
    pub record: EncoderRecord,
    /// The layers of its last blocks, if they were fine-tuned.
    #[cfg(feature = "pretrained")]
    tuned: Vec<Network>,
}

impl Encoder {
    pub fn embedder(&self) -> &dyn Embedder {
        self.pretrained.as_ref()
    }
}

#[cfg(feature = "pretrained")]
impl Encoder {
    pub fn crops(&self) -> bool {
        self.pretrained.crops()
    }

    pub fn count_long(&self, texts: &[String]) -> Result<usize, DataError> {
        self.pretrained.count_long(texts)
    }

    /// Fails unless it has this many `blocks` to fine-tune.
    pub fn tunable(&self, blocks: usize) -> Result<causalrep_interop::Tunable<'_>, Error> {
        let tunable = self.pretrained.tunable().filter(|tunable| tunable.transformer.blocks.len() >= blocks);
        tunable.ok_or_else(|| {
            Error::Unsuitable(format!(
                "`training.encoder_blocks` cannot be {blocks}: {} has fewer that can be fine-tuned. Lower it, or use a DINOv2, a \
                 ViT, or a text model that pools by its mean or first token",
                self.record.name
            ))
        })
    }

    pub fn replace_tail(&mut self, blocks: usize, layers: &[Network], device: &Device) {
        self.pretrained.replace_tail(layers, device);
        (self.record.tuned_blocks, self.tuned) = (Some(blocks), layers.to_vec());
    }

    pub fn recipe(&self) -> serde_json::Value {
        self.pretrained.recipe()
    }

    /// Adds it to `graph`, in `f32`. Gives the embeddings, and any tokenizer.
    pub fn export(&self, graph: &mut Graph) -> Result<(Value, Option<String>), Error> {
        let (device, mut request) = (Device::flex(), Request::of_record(&self.record));
        request.preparation.precision = Precision::F32;
        let mut own = request
            .open(&device, &(std::sync::Arc::new(|_: crate::monitor::Progress| ()) as Display))?
            .pretrained;
        own.replace_tail(&self.tuned, &device);
        Ok((own.export(graph)?, own.tokenizer()?))
    }

    /// Takes the fine-tuned layers of `file`, if it has any.
    pub fn restore(&mut self, file: &ModelFile, device: &Device) -> Result<(), String> {
        let Some(blocks) = file.encoder.as_ref().and_then(|record| record.tuned_blocks) else {
            return Ok(());
        };
        let shapes = self.tunable(blocks).map_err(|error| error.to_string())?.transformer.tail_shapes(blocks);
        let load = |(place, shape): (usize, &causalrep_models::Architecture)| {
            shape.load(|name, shape| file.values(&format!("{}{name}", tuned_prefix(place)), shape), device)
        };
        let layers = shapes.iter().enumerate().map(load).collect::<Result<Vec<_>, _>>()?;
        self.replace_tail(blocks, &layers, device);
        Ok(())
    }
}

#[cfg(not(feature = "pretrained"))]
impl Encoder {
    pub fn crops(&self) -> bool {
        false
    }

    pub fn count_long(&self, _: &[String]) -> Result<usize, DataError> {
        Ok(0)
    }

    pub fn recipe(&self) -> serde_json::Value {
        serde_json::Value::Null
    }

    pub fn export(&self, _: &mut Graph) -> Result<(Value, Option<String>), Error> {
        Err(Error::Unsuitable("this build has no encoders".into()))
    }

    /// Such a build never has one to restore.
    pub fn restore(&mut self, _: &ModelFile, _: &Device) -> Result<(), String> {
        Ok(())
    }
}

/// An encoder after `training.encoder_blocks`.
#[cfg_attr(not(feature = "pretrained"), allow(dead_code, reason = "such a build makes none"))]
pub(crate) struct FineTuned {
    pub record: EncoderRecord,
    /// The dense layers of its last blocks.
    pub layers: Vec<Network>,
    /// With the evaluation splits as it embeds them.
    pub dataset: Dataset,
}

/// Before the names of the tensors of a fine-tuned layer, in a model file.
pub(crate) fn tuned_prefix(place: usize) -> String {
    format!("encoder.{place}.")
}

/// Which encoder to open, and how.
#[cfg_attr(not(feature = "pretrained"), expect(dead_code, reason = "such a build only refuses it by name"))]
pub(crate) struct Request<'a> {
    pub name: &'a str,
    /// Which tower to take of a model that has two.
    pub prefers_text: bool,
    pub commit: Option<String>,
    /// What is left out comes from the encoder's files.
    pub preparation: Preparation,
    /// Whether a run has used it, so that it must be found as it was.
    pub is_recorded: bool,
    /// Whether only the cache may be used.
    pub is_offline: bool,
}

impl<'a> Request<'a> {
    pub fn of_config(config: &'a Config) -> Option<Self> {
        let data = &config.data;
        let usual = if config.training.encoder_blocks > 0 { Precision::F32 } else { Precision::Auto };
        Some(Self {
            name: data.encoder.as_deref()?,
            prefers_text: data.kind.reads_text(),
            commit: None,
            preparation: Preparation {
                resolution: data.resolution,
                prefix: data.prefix.clone(),
                fit: data.fit(),
                precision: data.precision.filter(|asked| *asked != Precision::Auto).unwrap_or(usual),
                ..Preparation::default()
            },
            is_recorded: false,
            is_offline: false,
        })
    }

    /// The encoder as a run used it.
    pub fn of_record(record: &'a EncoderRecord) -> Self {
        let preparation = record.preparation.clone();
        Self {
            name: &record.name,
            prefers_text: preparation.max_tokens.is_some(),
            commit: record.commit.clone(),
            is_recorded: true,
            is_offline: false,
            preparation,
        }
    }

    #[cfg(feature = "pretrained")]
    pub fn open(self, device: &Device, display: &Display) -> Result<Encoder, Error> {
        use std::sync::Arc;
        use std::sync::atomic::AtomicBool;

        use causalrep_interop::{Hub, Settings};
        use causalrep_models::frozen::Precision as Products;

        let stop = Arc::new(AtomicBool::new(false));
        let (display, abandon) = (display.clone(), stop.clone());
        let show = move |stage: &str, done: u64, total: u64| {
            let [step, steps] = [done, total].map(|count| count as usize);
            display(crate::monitor::Progress {
                stage,
                step,
                steps,
                kept_step: None,
                is_counted: true,
                stop: None,
                abandon: Some(&abandon),
            });
        };
        let Self { name, prefers_text, commit, preparation, is_recorded, is_offline } = self;
        let Preparation {
            resolution,
            prefix,
            max_tokens,
            fit,
            resampler,
            ignores_tokenizer_length,
            precision,
        } = preparation;
        if precision == Precision::Int8 && *device != Device::flex() {
            return Err(Error::Unsuitable(format!(
                "the encoder `{name}` computes in int8 on the CPU alone; use `--backend cpu`"
            )));
        }
        let products = [(Precision::Bf16, Products::Bf16), (Precision::Int8, Products::Int8)];
        let asked = Settings {
            prefers_text,
            resolution,
            prefix,
            max_tokens,
            commit,
            fit,
            resampler,
            ignores_tokenizer_length,
            is_recorded,
            precision: products.iter().find(|pair| pair.0 == precision).map_or(Products::F32, |pair| pair.1),
            prefers_bf16: precision == Precision::Auto,
        };
        let mut hub = Hub::from_environment();
        hub.offline |= is_offline;
        let mut encoder = causalrep_interop::Encoder::open(name, &asked, &hub, device, Box::new(show))?;
        encoder.stop_on(stop);

        let Settings { resolution, prefix, max_tokens, commit, resampler, precision, .. } =
            encoder.settings().clone();
        let record = EncoderRecord {
            name: name.into(),
            is_folder: false,
            fingerprint: encoder.fingerprint().into(),
            commit,
            preparation: Preparation {
                resolution,
                prefix,
                max_tokens,
                fit,
                resampler,
                precision: products
                    .iter()
                    .find(|pair| pair.1 == precision)
                    .map_or(Precision::F32, |pair| pair.0),
                ..Preparation::default()
            },
            tuned_blocks: None,
        };
        Ok(Encoder { pretrained: Box::new(encoder), record, tuned: Vec::new() })
    }

    #[cfg(not(feature = "pretrained"))]
    pub fn open(self, _: &Device, _: &Display) -> Result<Encoder, Error> {
        Err(Error::Unsuitable(format!(
            "this build cannot run the encoder {}; build with `--features pretrained`",
            self.name
        )))
    }
}
