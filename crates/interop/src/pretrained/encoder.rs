//! A pretrained model behind its cache of embeddings.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use burn::prelude::Device;
use causalrep_data::pictures::{Fit, Picture, Resampler};
use causalrep_data::{DataError, Embedder, reserved};
use causalrep_models::Network;
use causalrep_models::frozen::Precision;
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::families::{self, Model};
use super::files::ModelFiles;
use super::hub::{Hub, Progress};
use super::precision;
use super::repository::hex;
use super::settings::Settings;
use super::store::{Key, Store};
use super::tuning::Tunable;
use crate::onnx::{Graph, Value};

/// The tokens of a batch on the CPU, whose activations should stay in a core's cache,
const CPU_TOKENS: usize = 400;
/// and elsewhere, where each launch should have much to do but no buffer may pass 128 MiB.
const DEVICE_TOKENS: usize = 4096;
/// Elsewhere, one batch is prepared while another is on the device.
const DEVICE_WORKERS: usize = 2;

/// Gives the embeddings of some rows.
type Compute<'a> = dyn Fn(&[usize]) -> Result<Vec<f32>, DataError> + Sync + 'a;

/// A frozen pretrained encoder of images or of texts.
pub struct Encoder {
    name: String,
    model: Model,
    settings: Settings,
    fingerprint: String,
    is_on_cpu: bool,
    store: Option<Mutex<Store>>,
    progress: Progress,
    stop: Arc<AtomicBool>,
}

/// A pass over some rows, which the workers share.
struct Pass<'a> {
    /// The batches that nobody has taken.
    waiting: std::iter::Enumerate<std::slice::Iter<'a, Vec<usize>>>,
    embeddings: Vec<f32>,
    done: u64,
    /// With the number of its batch. The first one counts, whichever thread met it.
    failure: Option<(usize, DataError)>,
}

impl Encoder {
    /// Opens a folder, or a Hugging Face id with an optional `@revision`, and puts its network on `device`.
    pub fn open(
        name: &str,
        settings: &Settings,
        hub: &Hub,
        device: &Device,
        progress: Progress,
    ) -> Result<Self, DataError> {
        let mut files = ModelFiles::new(name, settings, hub, &progress)?;
        let mut model = families::load(&mut files, settings, device)?;
        let is_on_cpu = *device == Device::flex();
        let mut precision = if is_on_cpu { settings.precision } else { Precision::F32 };
        if settings.prefers_bf16 && is_on_cpu && precision::gains_from_bf16(&mut model) {
            match precision::try_bf16(&mut model)? {
                true => precision = Precision::Bf16,
                false => {
                    drop((model, files));
                    return Self::open(
                        name,
                        &Settings { prefers_bf16: false, ..settings.clone() },
                        hub,
                        device,
                        progress,
                    );
                }
            }
        } else if precision != Precision::F32 && !precision::narrow(&mut model, precision) {
            return Err(DataError::Unavailable(format!(
                "the encoder `{name}` is no transformer, so it computes in f32 alone; leave out the precision"
            )));
        }
        let resampler = settings.resampler;
        let mut settings =
            Settings { commit: files.commit(), fit: settings.fit, precision, ..Settings::default() };
        match &model {
            Model::Images(model) => {
                (settings.resolution, settings.resampler) = (Some(model.resolution()), resampler)
            }
            Model::Text(model) => {
                settings.prefers_text = true;
                settings.prefix = Some(model.splitter.prefix.clone());
                settings.max_tokens = Some(model.splitter.max_tokens);
            }
        }
        let fingerprint = files.fingerprint();
        let mut encoder = Self {
            name: name.into(),
            model,
            settings,
            fingerprint,
            is_on_cpu,
            store: None,
            progress,
            stop: Arc::default(),
        };
        let limit = Store::limit()?;
        let store = hub
            .cache
            .as_ref()
            .and_then(|dir| Store::open(dir, &encoder.store_name(device), encoder.width(), limit).ok());
        encoder.store = store.map(Mutex::new);
        Ok(encoder)
    }

    /// Once `stop` is set, a pass fails after its present batches.
    pub fn stop_on(&mut self, stop: Arc<AtomicBool>) {
        self.stop = stop;
    }

    /// The SHA-256 of its files, the same for a download and for a copy in a folder.
    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    /// With these, the same files give the same embeddings.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Whether it sees only the centre of an image.
    pub fn crops(&self) -> bool {
        matches!(&self.model, Model::Images(model) if model.crops())
    }

    /// How many of `texts` are longer than the model's own length.
    pub fn count_long(&self, texts: &[String]) -> Result<usize, DataError> {
        let Model::Text(model) = &self.model else { return Ok(0) };
        Ok(in_order(texts.par_iter().map(|text| model.splitter.fits(text)))?
            .into_iter()
            .filter(|fits| !fits)
            .count())
    }

    /// `None` unless it is a transformer that pools by a mean or by its first token.
    pub fn tunable(&self) -> Option<Tunable<'_>> {
        Tunable::of(&self.model)
    }

    /// Puts tuned `layers` into its last blocks. Its embeddings are then no longer those of the cache.
    pub fn replace_tail(&mut self, layers: &[Network], device: &Device) {
        let transformer = match &mut self.model {
            Model::Images(model) => model.transformer_mut(),
            Model::Text(model) => Some(&mut model.transformer),
        };
        transformer.into_iter().for_each(|transformer| transformer.replace_tail(layers, device));
        self.store = None;
    }

    /// Adds it to `graph`, with the inputs for pictures or for token ids, and gives the embeddings. It must be in `f32` on the CPU.
    pub fn export(&self, graph: &mut Graph) -> Result<Value, DataError> {
        let refuse = |problem: &str| DataError::Unavailable(format!("the encoder `{}` {problem}", self.name));
        match &self.model {
            Model::Images(_) if self.settings.resampler != Resampler::Pillow => {
                return Err(refuse(
                    "resizes pictures as the first release did, which no export does; train again",
                ));
            }
            Model::Images(model) => model.export(graph),
            Model::Text(model) => model.export(graph),
        }
        .ok_or_else(|| refuse("can be exported only in f32 on the CPU"))
    }

    /// For a text encoder, a `tokenizer.json` that gives the token ids which its export takes.
    pub fn tokenizer(&self) -> Result<Option<String>, DataError> {
        if let Model::Text(model) = &self.model { model.tokenizer().map(Some) } else { Ok(None) }
    }

    /// What is done before and after its network, beyond its [`Self::settings`].
    pub fn recipe(&self) -> serde_json::Value {
        match &self.model {
            Model::Images(model) => model.recipe(),
            Model::Text(model) => model.recipe(),
        }
    }

    fn store_name(&self, device: &Device) -> String {
        let Settings { resolution, prefix, max_tokens, resampler, precision, .. } = &self.settings;
        let side = if let Model::Images(model) = &self.model { Some(model.side()) } else { None };
        let described =
            serde_json::json!([self.fingerprint, side, self.crops(), resolution, prefix, max_tokens]);
        let unusual = (*resampler != Resampler::default()).then(|| format!("{resampler:?}"));
        // Each backend and each kernel rounds in its own way.
        let arithmetic = format!(
            "{device:?} {precision:?} {:?}",
            [Precision::Bf16, *precision].map(|own| *precision != Precision::F32 && own.is_native())
        );
        hex(Sha256::new_with_prefix(described.to_string())
            .chain_update(unusual.unwrap_or_default())
            .chain_update(arithmetic))
    }

    /// Each distinct row that the store lacks is computed once, and stored as soon as its batch is done. `tokens`
    /// is about how much work a row is.
    fn embed(
        &self,
        what: &str,
        keys: &[Key],
        tokens: &(dyn Fn(usize) -> Result<usize, DataError> + Sync),
        compute: &Compute,
    ) -> Result<Vec<f32>, DataError> {
        let width = self.width();
        let mut embeddings = reserved(keys.len(), width)?;
        embeddings.resize(keys.len() * width, 0.0);
        let mut first_rows = HashMap::new();
        let mut missing = Vec::new();
        self.with_store(|store| store.refresh().ok());
        for (row, key) in keys.iter().enumerate() {
            if *first_rows.entry(key).or_insert(row) == row {
                match self.with_store(|store| store.get(key)) {
                    Some(values) => embeddings[row * width..][..width].copy_from_slice(&values),
                    None => missing.push(row),
                }
            }
        }
        let sized = in_order(missing.par_iter().map(|&row| Ok((tokens(row)?, row))))?;
        let batches = by_length(sized, if self.is_on_cpu { CPU_TOKENS } else { DEVICE_TOKENS });
        let pass =
            Mutex::new(Pass { waiting: batches.iter().enumerate(), embeddings, done: 0, failure: None });
        let next = || Some(locked(&pass)).filter(|pass| pass.failure.is_none())?.waiting.next();
        let workers = if self.is_on_cpu { rayon::current_num_threads() } else { DEVICE_WORKERS };
        (0..workers).into_par_iter().for_each(|_| {
            while let Some((number, batch)) = next() {
                let computed = match self.stop.load(Ordering::Relaxed) {
                    true => Err(DataError::Unavailable("the embedding was stopped on request".into())),
                    false => compute(batch).and_then(|values| self.finite(values)),
                };
                let mut pass = locked(&pass);
                match computed {
                    Ok(values) => {
                        let rows = || batch.iter().zip(values.chunks_exact(width));
                        self.with_store(|store| {
                            store.append(rows().map(|(&row, values)| (keys[row], values))).ok()
                        });
                        rows().for_each(|(row, values)| {
                            pass.embeddings[row * width..][..width].copy_from_slice(values)
                        });
                        pass.done += batch.len() as u64;
                        (self.progress)(what, pass.done, missing.len() as u64);
                    }
                    Err(_) if pass.failure.as_ref().is_some_and(|(first, _)| *first < number) => {}
                    Err(error) => pass.failure = Some((number, error)),
                }
            }
        });
        let Pass { mut embeddings, failure, .. } = pass.into_inner().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, error)) = failure {
            return Err(error);
        }
        for (row, key) in keys.iter().enumerate() {
            let first = first_rows[key] * width;
            embeddings.copy_within(first..first + width, row * width);
        }
        Ok(embeddings)
    }

    fn finite(&self, values: Vec<f32>) -> Result<Vec<f32>, DataError> {
        let problem =
            || format!("the encoder `{}` gives values that are not finite; check its weights", self.name);
        if values.iter().all(|value| value.is_finite()) {
            Ok(values)
        } else {
            Err(DataError::Unavailable(problem()))
        }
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
            Model::Images(model) => model.width,
            Model::Text(model) => model.width,
        }
    }

    fn texts(&self, texts: &[String]) -> Result<Vec<f32>, DataError> {
        let Model::Text(model) = &self.model else {
            return Err(self.wrong_input("images", "texts", "sentence-transformers/all-MiniLM-L6-v2"));
        };
        let windows = in_order(texts.par_iter().map(|text| match self.settings.fit {
            Fit::Whole => model.splitter.windows(text),
            Fit::Crop => Ok(vec![(text.as_str(), 1)]),
        }))?;
        let parts = Vec::from_iter(windows.iter().flatten().map(|(part, _)| *part));
        let keys: Vec<Key> = parts.par_iter().map(|part| Sha256::digest(part).into()).collect();
        let tokens = |row: usize| Ok(model.splitter.tokens(parts[row])?.len());
        let embeddings = self.embed("embedding texts", &keys, &tokens, &|rows| {
            model.embed(&Vec::from_iter(rows.iter().map(|&row| parts[row])))
        })?;
        if parts.len() == texts.len() {
            return Ok(embeddings);
        }
        let mut rest = &embeddings[..];
        let of_text =
            |own: &Vec<_>| model.joined(own, rest.split_off(..own.len() * model.width).unwrap_or_default());
        Ok(windows.iter().flat_map(of_text).collect())
    }

    fn pictures(&self, pictures: &[Picture]) -> Result<Vec<f32>, DataError> {
        let Model::Images(model) = &self.model else {
            return Err(self.wrong_input("texts", "images", "facebook/dinov2-small"));
        };
        let keys = in_order(pictures.par_iter().map(|picture| {
            let crop = picture.crop().map_or(u64::MAX, u64::from).to_le_bytes();
            let rendering =
                Some(picture.rendering()).filter(|own| !own.is_usual()).map(|own| format!("{own:?}"));
            let hash = Sha256::new().chain_update(crop).chain_update(rendering.unwrap_or_default());
            Ok(hash.chain_update(picture.bytes()?).finalize().into())
        }))?;
        self.embed("embedding images", &keys, &|_| Ok(model.tokens), &|rows| {
            model.embed(&Vec::from_iter(rows.iter().map(|&row| &pictures[row])))
        })
    }
}

fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Batches of rows of like length, the longest first, each with at most `most_tokens` unless it is one row.
fn by_length(mut sized: Vec<(usize, usize)>, most_tokens: usize) -> Vec<Vec<usize>> {
    sized.sort_by_key(|&(tokens, _)| std::cmp::Reverse(tokens));
    let mut batches: Vec<Vec<usize>> = Vec::new();
    let mut filled = 0;
    for (tokens, row) in sized {
        filled += tokens.max(1);
        match batches.last_mut() {
            Some(batch) if filled <= most_tokens => batch.push(row),
            _ => {
                batches.push(vec![row]);
                filled = tokens.max(1);
            }
        }
    }
    batches
}

/// The results, or the error of the first row that has one, whichever thread met it.
fn in_order<T: Send>(
    results: impl ParallelIterator<Item = Result<T, DataError>>,
) -> Result<Vec<T>, DataError> {
    results.collect::<Vec<_>>().into_iter().collect()
}
