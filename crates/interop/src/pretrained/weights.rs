//! The tensors of a model, read one at a time, so that no file is ever in memory beside its network.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use burn::prelude::Device;
use causalrep_data::DataError;
use causalrep_models::frozen::{Activation, Dense, Norm};
use half::{bf16, f16};
use safetensors::Dtype;
use safetensors::tensor::TensorInfo;
use serde::Deserialize;

use super::files::{CONFIG, ModelFiles, WEIGHTS};
use super::repository::{is_plain_name, safetensors_header};

const INDEX: &str = "model.safetensors.index.json";
const MAX_SHARDS: usize = 64;

#[derive(Deserialize)]
struct Index {
    weight_map: BTreeMap<String, String>,
}

struct Shard {
    file: Mutex<File>,
    path: PathBuf,
    /// Where its tensors start.
    start: u64,
}

pub(super) struct Weights<'a> {
    /// Where layers are put.
    pub device: &'a Device,
    shards: Vec<Shard>,
    /// With the place of its shard.
    tensors: BTreeMap<String, (usize, TensorInfo)>,
    /// What the names of the encoder start with, in a model that has a head as well.
    prefix: String,
    /// For errors.
    path: PathBuf,
}

impl<'a> Weights<'a> {
    /// `anchor` is the name of any tensor that the encoder has.
    pub fn open(files: &mut ModelFiles, anchor: &str, device: &'a Device) -> Result<Self, DataError> {
        // Asked second, so that the usual model costs no request; but a cached index spares that one too.
        let is_sharded = files.has_at_hand(INDEX) && !files.has_at_hand(WEIGHTS);
        let single = if is_sharded { None } else { files.open_hashed(WEIGHTS)? };
        let path = files.path(if single.is_some() { WEIGHTS } else { INDEX });
        let opened = match single {
            Some(file) => vec![(WEIGHTS.to_owned(), file)],
            None => open_shards(files)?,
        };
        let mut weights =
            Self { device, shards: Vec::new(), tensors: BTreeMap::new(), prefix: String::new(), path };
        for (name, mut file) in opened {
            let path = files.path(&name);
            let (start, header) = safetensors_header(&mut file).map_err(|error| DataError::File {
                path: path.clone(),
                problem: format!("it is cut short or damaged ({error}); get a fresh copy"),
            })?;
            for (name, info) in header.tensors() {
                // The first BERTs kept TensorFlow's names for the parameters of a layer norm.
                let name = name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias");
                weights.tensors.insert(name, (weights.shards.len(), info.clone()));
            }
            weights.shards.push(Shard { file: Mutex::new(file), path, start });
        }
        let prefixes = weights.tensors.keys().filter_map(|name| name.strip_suffix(anchor));
        let prefix = prefixes
            .filter(|prefix| prefix.is_empty() || prefix.ends_with('.'))
            .min_by_key(|prefix| prefix.len());
        weights.prefix = prefix.unwrap_or_default().to_owned();
        Ok(weights)
    }

    pub fn misfit(&self, cause: impl Display) -> DataError {
        let problem =
            format!("it does not fit the model in {CONFIG} ({cause}); check that the files are of one model");
        DataError::File { path: self.path.clone(), problem }
    }

    pub fn has(&self, name: &str) -> bool {
        self.find(name).is_ok()
    }

    fn find(&self, name: &str) -> Result<&(usize, TensorInfo), DataError> {
        self.tensors
            .get(&format!("{}{name}", self.prefix))
            .ok_or_else(|| self.misfit(format!("it lacks {name}")))
    }

    /// The length of one axis of a tensor, which is not 0.
    pub fn size(&self, name: &str, axis: usize) -> Result<usize, DataError> {
        let shape = &self.find(name)?.1.shape;
        let size = shape.get(axis).copied().filter(|&size| size > 0);
        size.ok_or_else(|| self.misfit(format!("{name} has the shape {shape:?}")))
    }

    pub fn values(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>, DataError> {
        let (shard, info) = self.find(name)?;
        if info.shape != shape || shape.contains(&0) {
            return Err(self.misfit(format!("{name} has the shape {:?}, and not {shape:?}", info.shape)));
        }
        let decode: fn(&[u8], &mut Vec<f32>) = match info.dtype {
            Dtype::F32 => |bytes, values| values.extend(words(bytes).map(f32::from_le_bytes)),
            Dtype::F16 => {
                |bytes, values| values.extend(words(bytes).map(|word| f16::from_le_bytes(word).to_f32()))
            }
            Dtype::BF16 => {
                |bytes, values| values.extend(words(bytes).map(|word| bf16::from_le_bytes(word).to_f32()))
            }
            Dtype::F64 => {
                |bytes, values| values.extend(words(bytes).map(|word| f64::from_le_bytes(word) as f32))
            }
            other => {
                return Err(self.misfit(format!("{name} is {other}, and quantised weights are not read")));
            }
        };
        let Shard { file, path, start } = &self.shards[*shard];
        let (first, end) = info.data_offsets;
        let read = |mut file: &File| -> io::Result<Vec<f32>> {
            let mut values = Vec::with_capacity(shape.iter().product());
            let mut block = vec![0; (end - first).min(1 << 16)];
            file.seek(SeekFrom::Start(start + first as u64))?;
            for place in (first..end).step_by(block.len()) {
                let size = block.len().min(end - place);
                file.read_exact(&mut block[..size])?;
                decode(&block[..size], &mut values);
            }
            Ok(values)
        };
        read(&file.lock().unwrap_or_else(PoisonError::into_inner)).map_err(|error| DataError::File {
            path: path.clone(),
            problem: format!("it cannot be read ({error})"),
        })
    }

    /// The weight and the bias of the layer `name`. One with no bias gets zeros.
    pub fn affine(&self, name: &str, shape: &[usize]) -> Result<[Vec<f32>; 2], DataError> {
        let weight = self.values(&format!("{name}.weight"), shape)?;
        let bias = format!("{name}.bias");
        Ok([weight, if self.has(&bias) { self.values(&bias, &shape[..1])? } else { vec![0.0; shape[0]] }])
    }

    /// `shape` is `[outputs, inputs]`.
    pub fn dense(&self, name: &str, shape: [usize; 2], activation: Activation) -> Result<Dense, DataError> {
        let [weight, bias] = self.affine(name, &shape)?;
        Ok(Dense::new(weight, bias, activation, self.device))
    }

    pub fn norm(&self, name: &str, width: usize, epsilon: f32) -> Result<Norm, DataError> {
        let [scale, shift] = self.affine(name, &[width])?;
        Ok(Norm::new(scale, shift, epsilon, self.device))
    }
}

/// Multiplies each row of a layer's `weight` by its own factor.
pub(super) fn scale_rows(weight: &mut [f32], factors: &[f32]) {
    let inputs = weight.len() / factors.len();
    for (row, factor) in weight.chunks_exact_mut(inputs).zip(factors) {
        row.iter_mut().for_each(|value| *value *= factor);
    }
}

fn words<const BYTES: usize>(bytes: &[u8]) -> impl Iterator<Item = [u8; BYTES]> {
    bytes.as_chunks().0.iter().copied()
}

fn open_shards(files: &mut ModelFiles) -> Result<Vec<(String, File)>, DataError> {
    let fix =
        "pickled weights (.bin, .pth) are never loaded, so save them with `safetensors.torch.save_file`";
    let index: Index = files.optional_json(INDEX)?.ok_or_else(|| files.missing(WEIGHTS, fix))?;
    let names: BTreeSet<String> = index.weight_map.into_values().collect();
    if names.len() > MAX_SHARDS || !names.iter().all(|name| is_plain_name(name)) {
        return Err(files.invalid(INDEX, format!("it must name at most {MAX_SHARDS} files, all beside it")));
    }
    let open = |name: String| {
        let file =
            files.open_hashed(&name)?.ok_or_else(|| files.missing(&name, &format!("{INDEX} lists it")))?;
        Ok((name, file))
    };
    names.into_iter().map(open).collect()
}
