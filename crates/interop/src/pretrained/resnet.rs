//! The pooled features of a ResNet whose weights are named as in timm and torchvision.

use candle_core::{DType, Device, Module, Tensor};
use candle_nn::{Func, VarBuilder};
use candle_transformers::models::resnet;
use causalrep_data::DataError;
use causalrep_data::pictures::Picture;
use serde::Deserialize;
use serde_json::Value;

use super::encoder::failed;
use super::files::{CONFIG, ModelFiles, cause};

const MAX_SIDE: u32 = 1024;

pub(crate) struct Architecture {
    name: &'static str,
    width: usize,
    /// The blocks in the third stage, which tell the depths apart.
    blocks: usize,
    build: fn(VarBuilder<'static>) -> candle_core::Result<Func<'static>>,
}

const ARCHITECTURES: [Architecture; 5] = [
    Architecture { name: "resnet18", width: 512, blocks: 2, build: resnet::resnet18_no_final_layer },
    Architecture { name: "resnet34", width: 512, blocks: 6, build: resnet::resnet34_no_final_layer },
    Architecture { name: "resnet50", width: 2048, blocks: 6, build: resnet::resnet50_no_final_layer },
    Architecture { name: "resnet101", width: 2048, blocks: 23, build: resnet::resnet101_no_final_layer },
    Architecture { name: "resnet152", width: 2048, blocks: 36, build: resnet::resnet152_no_final_layer },
];

impl Architecture {
    pub fn named(name: &str) -> Option<&'static Self> {
        ARCHITECTURES.iter().find(|architecture| architecture.name == name)
    }
}

/// How timm prepares an image for the model. The defaults are torchvision's.
#[derive(Deserialize)]
#[serde(default)]
struct Preparation {
    input_size: [u32; 3],
    crop_pct: f64,
    crop_mode: String,
    interpolation: String,
    mean: [f32; 3],
    std: [f32; 3],
}

impl Default for Preparation {
    fn default() -> Self {
        Self {
            input_size: [3, 224, 224],
            crop_pct: 0.875,
            crop_mode: "center".into(),
            interpolation: "bilinear".into(),
            mean: [0.485, 0.456, 0.406],
            std: [0.229, 0.224, 0.225],
        }
    }
}

pub(crate) struct Resnet {
    network: Func<'static>,
    preparation: Preparation,
    pub width: usize,
}

impl Resnet {
    pub fn load(
        architecture: &Architecture,
        config: &Value,
        files: &mut ModelFiles,
    ) -> Result<Self, DataError> {
        // Older configs have these keys at the top.
        let preparation = Preparation::deserialize(config.get("pretrained_cfg").unwrap_or(config))
            .map_err(|error| files.invalid(CONFIG, error))?;
        let Preparation { input_size: [channels, height, width], crop_pct, .. } = preparation;
        let rules = [
            (
                channels == 3 && height == width && (1..=MAX_SIDE).contains(&width),
                "`input_size` must be 3 channels of a square of at most 1024 pixels",
            ),
            ((0.25..=1.0).contains(&crop_pct), "`crop_pct` must be from 0.25 to 1"),
            (preparation.crop_mode == "center", "`crop_mode` must be center"),
            (
                matches!(preparation.interpolation.as_str(), "bilinear" | "bicubic"),
                "`interpolation` must be bilinear or bicubic",
            ),
            (preparation.std.iter().all(|&spread| spread > 0.0), "`std` must be positive"),
        ];
        if let Some((_, rule)) = rules.iter().find(|(holds, _)| !holds) {
            return Err(files.invalid(CONFIG, rule));
        }
        let weights = files.weights()?;
        // The first blocks of a deeper network would load without complaint.
        if weights.contains_key(&format!("layer3.{}.conv1.weight", architecture.blocks)) {
            return Err(files.misfit(format!("it has more layers than {}", architecture.name)));
        }
        let network = (architecture.build)(VarBuilder::from_tensors(weights, DType::F32, &Device::Cpu))
            .map_err(|error| files.misfit(cause(&error)))?;
        Ok(Self { network, preparation, width: architecture.width })
    }

    pub fn embed(&self, picture: &Picture) -> Result<Vec<f32>, DataError> {
        let Preparation { input_size: [_, side, _], crop_pct, mean, std, .. } = self.preparation;
        let scaled = (f64::from(side) / crop_pct) as u32;
        let pixels = picture.decode_zoomed(side, scaled, self.preparation.interpolation == "bicubic")?;
        let planes = (0..3).flat_map(|channel| {
            let bytes = pixels.iter().skip(channel).step_by(3);
            bytes.map(move |&byte| (f32::from(byte) / 255.0 - mean[channel]) / std[channel])
        });
        Tensor::from_vec(planes.collect(), (1, 3, side as usize, side as usize), &Device::Cpu)
            .and_then(|input| self.network.forward(&input)?.flatten_all()?.to_vec1())
            .map_err(failed)
    }
}
