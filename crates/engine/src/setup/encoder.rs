//! The frozen pretrained encoder, in builds that have one.

use burn::prelude::Device;
use causalrep_data::Embedder;
use causalrep_runs::config::Data;
use causalrep_runs::{EncoderRecord, Preparation};

use crate::error::Error;
use crate::monitor::Display;

pub(crate) struct Encoder {
    pub embedder: Box<dyn Embedder>,
    pub record: EncoderRecord,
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
    pub is_format_1: bool,
    /// Whether only the cache may be used.
    pub is_offline: bool,
}

impl<'a> Request<'a> {
    /// `format` is the config's.
    pub fn of_config(data: &'a Data, format: u32) -> Option<Self> {
        Some(Self {
            name: data.encoder.as_deref()?,
            prefers_text: data.kind.reads_text(),
            commit: None,
            preparation: Preparation {
                resolution: data.resolution,
                prefix: data.prefix.clone(),
                max_tokens: None,
            },
            is_format_1: format == 1,
            is_offline: false,
        })
    }

    /// The encoder as a run used it.
    pub fn of_record(record: &'a EncoderRecord) -> Self {
        let preparation = record.preparation.clone().unwrap_or_default();
        Self {
            name: &record.name,
            prefers_text: preparation.max_tokens.is_some(),
            commit: record.commit.clone(),
            is_format_1: record.preparation.is_none(),
            is_offline: false,
            preparation,
        }
    }

    #[cfg(feature = "pretrained")]
    pub fn open(self, device: &Device, display: &Display) -> Result<Encoder, Error> {
        use causalrep_interop::{Hub, Settings};

        let display = display.clone();
        let show = move |stage: &str, done: u64, total: u64| {
            let [step, steps] = [done, total].map(|count| count as usize);
            display(crate::monitor::Progress { stage, step, steps, kept_step: None, stop: None });
        };
        let Self { name, prefers_text, commit, preparation, is_format_1, is_offline } = self;
        let Preparation { resolution, prefix, max_tokens } = preparation;
        let asked = Settings { prefers_text, resolution, prefix, max_tokens, commit, is_format_1 };
        let mut hub = Hub::from_environment();
        hub.offline |= is_offline;
        let encoder = causalrep_interop::Encoder::open(name, &asked, &hub, device, Box::new(show))?;

        let Settings { resolution, prefix, max_tokens, commit, is_format_1, .. } = encoder.settings().clone();
        let record = EncoderRecord {
            name: name.into(),
            fingerprint: encoder.fingerprint().into(),
            commit,
            preparation: (!is_format_1).then_some(Preparation { resolution, prefix, max_tokens }),
        };
        Ok(Encoder { embedder: Box::new(encoder), record })
    }

    #[cfg(not(feature = "pretrained"))]
    pub fn open(self, _: &Device, _: &Display) -> Result<Encoder, Error> {
        Err(Error::Unsuitable(format!(
            "this build cannot run the encoder {}; build with `--features pretrained`",
            self.name
        )))
    }
}
