//! A pretrained model behind its cache of embeddings.

use std::collections::HashMap;
use std::sync::Mutex;

use causalrep_data::pictures::Picture;
use causalrep_data::{DataError, Embedder};
use rayon::prelude::*;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::Hub;
use super::bert::Bert;
use super::files::{CONFIG, ModelFiles, cause};
use super::resnet::{Architecture, Resnet};
use super::store::{Key, Store};

const SUPPORTED: &str = "for images, timm's resnet18, resnet34, resnet50, resnet101 and resnet152 (such as `timm/resnet18.a1_in1k`); for text, models of type bert (such as `sentence-transformers/all-MiniLM-L6-v2`)";
/// Between saves to the cache, and between reports of progress.
const ROWS_PER_THREAD: usize = 16;

/// Told what is being done, how much of it is done, and the total (0 if unknown).
pub type Progress = Box<dyn Fn(&str, u64, u64) + Send + Sync>;

enum Model {
    Images(Resnet),
    Text(Box<Bert>),
}

/// A frozen pretrained encoder of images or of texts.
pub struct Encoder {
    name: String,
    model: Model,
    fingerprint: String,
    store: Option<Mutex<Store>>,
    progress: Progress,
}

impl Encoder {
    /// Opens a folder, or a Hugging Face id with an optional `@revision`, with [`Hub::from_environment`].
    pub fn open(name: &str, progress: Progress) -> Result<Self, DataError> {
        Self::open_with(name, &Hub::from_environment(), progress)
    }

    /// As [`Self::open`], with another hub or cache.
    pub fn open_with(name: &str, hub: &Hub, progress: Progress) -> Result<Self, DataError> {
        let mut files = ModelFiles::new(name, hub, &progress)?;
        let config = files.required(
            CONFIG,
            r#"for weights from torchvision, write one that says {"architecture": "resnet18"} or the like"#,
        )?;
        let config: Value = files.parse(CONFIG, &config)?;
        let kind = config["architecture"].as_str().or(config["model_type"].as_str()).unwrap_or("unnamed");
        let model = match Architecture::named(kind) {
            Some(architecture) => Model::Images(Resnet::load(architecture, &config, &mut files)?),
            None if kind == "bert" => Model::Text(Box::new(Bert::load(&config, &mut files)?)),
            None => {
                return Err(DataError::Unavailable(format!(
                    "the encoder `{name}` has the architecture `{kind}`, which is not supported. Supported are: {SUPPORTED}"
                )));
            }
        };
        let fingerprint = files.fingerprint();
        let mut encoder = Self { name: name.into(), model, fingerprint, store: None, progress };
        let store =
            hub.cache.as_ref().and_then(|dir| Store::open(dir, &encoder.fingerprint, encoder.width()).ok());
        encoder.store = store.map(Mutex::new);
        Ok(encoder)
    }

    /// The SHA-256 of its files, the same for a download and for a copy in a folder.
    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    /// Each distinct row is computed once and alone, so that no row can affect another.
    fn embed<Row: Sync>(
        &self,
        what: &str,
        rows: &[Row],
        key: impl Fn(&Row) -> Result<Key, DataError> + Sync,
        compute: impl Fn(&Row) -> Result<Vec<f32>, DataError> + Sync,
    ) -> Result<Vec<f32>, DataError> {
        let keys = in_order(rows.par_iter().map(&key))?;
        let width = self.width();
        let mut embeddings = vec![0.0; rows.len() * width];
        let (mut first_rows, mut missing) = (HashMap::new(), Vec::new());
        self.with_store(|store| store.refresh().ok());
        for (row, key) in keys.iter().enumerate() {
            if *first_rows.entry(key).or_insert(row) == row {
                match self.with_store(|store| store.get(key)) {
                    Some(values) => embeddings[row * width..][..width].copy_from_slice(&values),
                    None => missing.push(row),
                }
            }
        }
        let (mut done, total) = (0, missing.len() as u64);
        for batch in missing.chunks(ROWS_PER_THREAD * rayon::current_num_threads()) {
            let computed = in_order(batch.par_iter().map(|&row| compute(&rows[row])))?;
            if !computed.iter().flatten().all(|value| value.is_finite()) {
                let problem = format!(
                    "the encoder `{}` gives values that are not finite; check its weights",
                    self.name
                );
                return Err(DataError::Unavailable(problem));
            }
            self.with_store(|store| store.append(batch.iter().map(|&row| keys[row]).zip(&computed)).ok());
            for (&row, values) in batch.iter().zip(&computed) {
                embeddings[row * width..][..width].copy_from_slice(values);
            }
            done += batch.len() as u64;
            (self.progress)(what, done, total);
        }
        for (row, key) in keys.iter().enumerate() {
            let first = first_rows[key] * width;
            embeddings.copy_within(first..first + width, row * width);
        }
        Ok(embeddings)
    }

    /// The cache only saves time, so its failures are not errors.
    fn with_store<T>(&self, action: impl FnOnce(&mut Store) -> Option<T>) -> Option<T> {
        action(&mut *self.store.as_ref()?.lock().ok()?)
    }

    fn wrong_input(&self, reads: &str, given: &str, example: &str) -> DataError {
        let name = &self.name;
        DataError::Unavailable(format!(
            "the encoder `{name}` reads {reads}, but the data are {given}; use one such as `{example}`"
        ))
    }
}

impl Embedder for Encoder {
    fn width(&self) -> usize {
        match &self.model {
            Model::Images(resnet) => resnet.width,
            Model::Text(bert) => bert.width,
        }
    }

    fn texts(&self, texts: &[String]) -> Result<Vec<f32>, DataError> {
        let Model::Text(bert) = &self.model else {
            return Err(self.wrong_input("images", "texts", "sentence-transformers/all-MiniLM-L6-v2"));
        };
        self.embed("embedding texts", texts, |text| Ok(Sha256::digest(text).into()), |text| bert.embed(text))
    }

    fn pictures(&self, pictures: &[Picture]) -> Result<Vec<f32>, DataError> {
        let Model::Images(resnet) = &self.model else {
            return Err(self.wrong_input("texts", "images", "timm/resnet18.a1_in1k"));
        };
        let key = |picture: &Picture| {
            let crop = picture.crop().map_or(u64::MAX, u64::from).to_le_bytes();
            Ok(Sha256::new().chain_update(crop).chain_update(picture.bytes()?).finalize().into())
        };
        self.embed("embedding images", pictures, key, |picture| resnet.embed(picture))
    }
}

/// The results, or the error of the first row that has one, whichever thread met it.
fn in_order<T: Send>(
    results: impl ParallelIterator<Item = Result<T, DataError>>,
) -> Result<Vec<T>, DataError> {
    results.collect::<Vec<_>>().into_iter().collect()
}

pub(crate) fn failed(error: candle_core::Error) -> DataError {
    DataError::Unavailable(format!(
        "the encoder failed ({}); check that its files are of one model",
        cause(&error)
    ))
}
