//! `model.safetensors`: named `f32` tensors, and a JSON description under one metadata key.

use std::collections::{BTreeMap, HashMap};
use std::error::Error;
use std::path::{Path, PathBuf};

use causalrep_data::pictures::{Fit, Resampler};
use causalrep_data::{Preprocessor, Target};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use crate::config::{Method, Precision, Representation, Vae};
use crate::shortcuts::ShortcutsRecord;
use crate::{RunDir, StoreError, migrate};

/// One key only: safetensors writes several in a random order, which would change the bytes.
const METADATA_KEY: &str = "causalrep";
/// The start of the description's last key.
const CHECKSUM: &str = ",\"checksum\":\"";

/// A row-major array.
#[derive(Debug, Clone, PartialEq)]
pub struct StoredTensor {
    /// Its sizes.
    pub shape: Vec<usize>,
    /// Its values.
    pub values: Vec<f32>,
}

impl StoredTensor {
    /// One axis of `values`.
    pub fn vector(values: Vec<f32>) -> Self {
        Self { shape: vec![values.len()], values }
    }
}

/// Which pretrained encoder a model was trained on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct EncoderRecord {
    /// Its Hugging Face id, or its folder.
    pub name: String,
    /// Whether that is only the last part of a folder's path, since a model says nothing of the machine that made it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_folder: bool,
    /// The SHA-256 of its files.
    pub fingerprint: String,
    /// The commit that they came from, if the hub named one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// How rows were prepared for it.
    #[serde(default = "crate::migrate::model::unstated_preparation")]
    pub preparation: Preparation,
    /// How many of its last blocks were fine-tuned. Their layers are among the model's tensors.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tuned_blocks: Option<usize>,
}

/// How rows are prepared for a pretrained encoder.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Preparation {
    /// The side of an image in pixels.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resolution: Option<usize>,
    /// What is put before each text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prefix: Option<String>,
    /// The most tokens of a text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<usize>,
    /// How much of an image or a long text it sees.
    #[serde(default)]
    pub fit: Fit,
    /// Whose filters resize an image.
    #[serde(default)]
    pub resampler: Resampler,
    /// Whether the length in `tokenizer_config.json` is passed over where `max_tokens` is not given.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ignores_tokenizer_length: bool,
    /// What it computes in. That is settled in a stored model, and `f32` in one that does not say.
    #[serde(default)]
    pub precision: Precision,
}

/// The model of a run, with all that is needed to use it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ModelFile {
    /// The version of this format.
    pub format: u32,
    /// The method that trained it.
    pub method: Method,
    /// What turns the user's rows into its inputs.
    pub preprocessor: Preprocessor,
    /// The frozen encoder that the preprocessor needs.
    pub encoder: Option<EncoderRecord>,
    /// What its tensors make up.
    #[serde(flatten)]
    pub kind: ModelKind,
    /// The weights, and the statistics that go with them.
    #[serde(skip)]
    pub tensors: BTreeMap<String, StoredTensor>,
}

/// What a [`ModelFile`] holds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "the description of a predictor, a representation or an autoencoder")]
pub enum ModelKind {
    /// A representation and a read-out.
    Predictor {
        /// What it predicts.
        target: Target,
        /// The network's architecture.
        representation: Representation,
    },
    /// A representation learnt with no label.
    Features {
        /// The network's architecture.
        features: Representation,
    },
    /// An encoder and a decoder.
    Autoencoder {
        /// Their architecture and likelihood.
        vae: Vae,
    },
    /// The weights of a network that only the user's program defines, and a read-out.
    Own {
        /// What it predicts.
        target: Target,
        /// How many features the network gives.
        own_features: usize,
    },
    /// What the search found.
    Shortcuts {
        /// The label that it was searched against.
        target: Target,
        /// The shortcuts.
        shortcuts: ShortcutsRecord,
    },
}

impl ModelFile {
    /// Reads the model of the run in `dir`.
    pub fn read(dir: &Path) -> Result<Self, StoreError> {
        Self::read_method(dir, None).map(|(_, model)| model)
    }

    /// As [`Self::read`], or else the run's model of this `method`; with its file.
    pub fn read_method(dir: &Path, method: Option<Method>) -> Result<(PathBuf, Self), StoreError> {
        let mut kept = Vec::new();
        for path in RunDir::model_paths(dir) {
            if kept.is_empty() || path.exists() {
                let model = Self::read_file(&path, "give the folder of a finished run")?;
                if method.is_none_or(|method| method == model.method) {
                    return Ok((path, model));
                }
                kept.push(model.method.to_string());
            }
        }
        let wanted = method.map(|method| method.to_string()).unwrap_or_default();
        let kept = kept.join(" and ");
        let problem = format!(
            "it keeps no model of {wanted}, only of {kept}; name another method, or train that one alone"
        );
        Err(StoreError::read(dir, problem))
    }

    /// Reads the file at `path`. `fix` says what to do if there is none.
    pub fn read_file(path: &Path, fix: &str) -> Result<Self, StoreError> {
        let bytes = std::fs::read(path).map_err(|error| StoreError::read(path, format!("{error}; {fix}")))?;
        Self::from_bytes(&bytes).map_err(|error| StoreError::read(path, error))
    }

    /// The finite values of the tensor `name`, which must have this `shape`; or what is wrong with it.
    pub fn values(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>, String> {
        match self.tensors.get(name) {
            Some(tensor) if tensor.shape != shape => {
                Err(format!("{name} has the shape {:?}, expected {shape:?}", tensor.shape))
            }
            Some(tensor) if tensor.values.iter().all(|value| value.is_finite()) => Ok(tensor.values.clone()),
            Some(_) => Err(format!("{name} is not finite")),
            None => Err(format!("{name} is missing")),
        }
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self, Box<dyn Error>> {
        let (_, header) = SafeTensors::read_metadata(bytes)?;
        let description = header.metadata().as_ref().and_then(|metadata| metadata.get(METADATA_KEY));
        let description = description.ok_or("causalrep did not write it")?;
        let mut model: Self = migrate::model::parse(description)?;
        let checked = match &model.kind {
            ModelKind::Predictor { representation, .. }
            | ModelKind::Features { features: representation } => representation.check(),
            ModelKind::Autoencoder { vae } => vae.check(),
            ModelKind::Own { .. } | ModelKind::Shortcuts { .. } => Ok(()),
        };
        checked.map_err(|invalid| invalid.to_string())?;
        for (name, view) in SafeTensors::deserialize(bytes)?.iter() {
            if view.dtype() != Dtype::F32 {
                return Err(format!("{name} is {}, expected F32", view.dtype()).into());
            }
            let values = view.data().as_chunks().0.iter().map(|&word| f32::from_le_bytes(word)).collect();
            model.tensors.insert(name.to_owned(), StoredTensor { shape: view.shape().to_vec(), values });
        }
        // It is optional.
        if let Some((rest, stored)) = description.rsplit_once(CHECKSUM).filter(|(_, end)| end.len() == 10)
            && *stored != model.checksum(rest)
        {
            return Err("it was altered or damaged after training; restore it, or train again".into());
        }
        Ok(model)
    }

    /// Of the tensors and the `description` so far, with the JSON that ends that.
    fn checksum(&self, description: &str) -> String {
        let mut sum = crc32fast::Hasher::new();
        sum.update(description.as_bytes());
        for (name, tensor) in &self.tensors {
            sum.update(format!("{name}{:?}", tensor.shape).as_bytes());
            for values in tensor.values.chunks(4096) {
                sum.update(&Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes())));
            }
        }
        format!("{:08x}\"}}", sum.finalize())
    }

    /// The contents of its file.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Box<dyn Error>> {
        let buffers: Vec<Vec<u8>> = self
            .tensors
            .values()
            .map(|tensor| tensor.values.iter().flat_map(|value| value.to_le_bytes()).collect())
            .collect();
        let mut views = Vec::new();
        for ((name, tensor), buffer) in self.tensors.iter().zip(&buffers) {
            views.push((name, TensorView::new(Dtype::F32, tensor.shape.clone(), buffer)?));
        }
        let mut description = serde_json::to_string(self)?;
        description.pop();
        let description = [&description, CHECKSUM, &self.checksum(&description)].concat();
        let metadata = HashMap::from([(METADATA_KEY.to_owned(), description)]);
        Ok(safetensors::serialize(views, Some(metadata))?)
    }
}
