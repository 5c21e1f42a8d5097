//! The frozen pretrained encoder, in builds that have one.

use causalrep_data::Embedder;
use causalrep_runs::EncoderRecord;

use crate::error::Error;
use crate::monitor::Display;

pub(crate) struct Encoder {
    pub embedder: Box<dyn Embedder>,
    pub record: EncoderRecord,
}

impl Encoder {
    #[cfg(feature = "pretrained")]
    pub fn open(name: &str, display: &Display) -> Result<Self, Error> {
        let display = display.clone();
        let show = move |stage: &str, done: u64, total: u64| {
            display(crate::monitor::Progress {
                stage,
                step: done as usize,
                steps: total as usize,
                kept_step: None,
                stop: None,
            });
        };
        let encoder = causalrep_interop::Encoder::open(name, Box::new(show))?;
        let record = EncoderRecord { name: name.into(), fingerprint: encoder.fingerprint().into() };
        Ok(Self { embedder: Box::new(encoder), record })
    }

    #[cfg(not(feature = "pretrained"))]
    pub fn open(name: &str, _: &Display) -> Result<Self, Error> {
        Err(Error::Unsuitable(format!(
            "this build cannot run the encoder {name}; build with `--features pretrained`"
        )))
    }
}
