//! ResNets, with their weights named as in timm and torchvision or as in transformers.

use burn::prelude::*;
use causalrep_data::DataError;
use causalrep_models::frozen::{Activation, Convolution, ResNet, Residual, Window};
use serde::Deserialize;
use serde_json::Value;

use super::model::{ImageModel, Network};
use super::preparation::Preparation;
use crate::pretrained::files::{CONFIG, ModelFiles};
use crate::pretrained::settings::Settings;
use crate::pretrained::weights::{Weights, scale_rows};

const BATCH_NORM_EPSILON: f32 = 1e-5;
/// Its activations take about the memory of one token for this many pixels,
const PIXELS_PER_TOKEN: usize = 512;
/// and this many times more off the CPU, where the first layer's patches are copied out.
const PATCH_COPIES: usize = 4;

/// The keys of transformers' config. The defaults are ResNet-50's.
#[derive(Deserialize)]
#[serde(default)]
pub struct Stages {
    depths: Vec<usize>,
    layer_type: BlockKind,
    hidden_act: String,
    downsample_in_first_stage: bool,
    downsample_in_bottleneck: bool,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum BlockKind {
    Basic,
    Bottleneck,
}

impl Default for Stages {
    fn default() -> Self {
        Self {
            depths: vec![3, 4, 6, 3],
            layer_type: BlockKind::Bottleneck,
            hidden_act: "relu".into(),
            downsample_in_first_stage: false,
            downsample_in_bottleneck: false,
        }
    }
}

impl Stages {
    pub fn of_timm(architecture: &str) -> Option<Self> {
        let (depths, layer_type) = match architecture {
            "resnet18" => ([2, 2, 2, 2], BlockKind::Basic),
            "resnet34" => ([3, 4, 6, 3], BlockKind::Basic),
            "resnet50" => ([3, 4, 6, 3], BlockKind::Bottleneck),
            "resnet101" => ([3, 4, 23, 3], BlockKind::Bottleneck),
            "resnet152" => ([3, 8, 36, 3], BlockKind::Bottleneck),
            _ => return None,
        };
        Some(Self { depths: depths.into(), layer_type, ..Self::default() })
    }
}

/// A convolution of the network. Stages, blocks and steps count from 0.
#[derive(Clone, Copy)]
enum Place {
    Stem,
    Step { stage: usize, block: usize, step: usize },
    Shortcut { stage: usize, block: usize },
}

/// The names of a convolution and of its batch norm.
type Naming = fn(Place) -> [String; 2];

fn timm_names(place: Place) -> [String; 2] {
    match place {
        Place::Stem => ["conv1", "bn1"].map(String::from),
        Place::Step { stage, block, step } => {
            ["conv", "bn"].map(|part| format!("layer{}.{block}.{part}{}", stage + 1, step + 1))
        }
        Place::Shortcut { stage, block } => {
            [0, 1].map(|part| format!("layer{}.{block}.downsample.{part}", stage + 1))
        }
    }
}

fn transformers_names(place: Place) -> [String; 2] {
    let layer = match place {
        Place::Stem => "embedder.embedder".into(),
        Place::Step { stage, block, step } => format!("encoder.stages.{stage}.layers.{block}.layer.{step}"),
        Place::Shortcut { stage, block } => format!("encoder.stages.{stage}.layers.{block}.shortcut"),
    };
    ["convolution", "normalization"].map(|part| format!("{layer}.{part}"))
}

pub fn of_timm(
    stages: &Stages,
    config: &Value,
    files: &mut ModelFiles,
    settings: &Settings,
    device: &Device,
) -> Result<ImageModel, DataError> {
    load(stages, timm_names, Preparation::of_timm(config, files, settings)?, files, device)
}

pub fn of_transformers(
    config: &Value,
    files: &mut ModelFiles,
    settings: &Settings,
    device: &Device,
) -> Result<ImageModel, DataError> {
    let stages: Stages = files.typed(CONFIG, config)?;
    files.check(CONFIG, &[(stages.hidden_act == "relu", "`hidden_act` must be relu")])?;
    load(&stages, transformers_names, Preparation::of_transformers(files, settings, true)?, files, device)
}

fn load(
    stages: &Stages,
    names: Naming,
    preparation: Preparation,
    files: &mut ModelFiles,
    device: &Device,
) -> Result<ImageModel, DataError> {
    let weights = Weights::open(files, &format!("{}.weight", names(Place::Stem)[0]), device)?;
    let layers = Layers { weights: &weights, names };
    let (stem, mut width) = layers.convolution(Place::Stem, 3, [7, 2], Activation::Relu)?;
    let mut blocks = Vec::new();
    for (stage, &depth) in stages.depths.iter().enumerate() {
        for block in 0..depth {
            let stride = if block == 0 && (stage > 0 || stages.downsample_in_first_stage) { 2 } else { 1 };
            let (residual, outputs) = layers.block(stages, [stage, block], width, stride)?;
            blocks.push(residual);
            width = outputs;
        }
    }
    // The first blocks of a deeper network would load without complaint.
    let mut ends = stages.depths.iter().chain([&0]).enumerate();
    if ends.any(|(stage, &block)| layers.has(Place::Step { stage, block, step: 0 })) {
        return Err(weights.misfit("it has more layers"));
    }
    let tokens = preparation.side().pow(2) / PIXELS_PER_TOKEN
        * if *device == Device::flex() { 1 } else { PATCH_COPIES };
    Ok(ImageModel {
        preparation,
        network: Network::Residual(Box::new(ResNet { stem, blocks })),
        device: device.clone(),
        width,
        tokens,
    })
}

struct Layers<'a> {
    weights: &'a Weights<'a>,
    names: Naming,
}

impl Layers<'_> {
    fn has(&self, place: Place) -> bool {
        self.weights.has(&format!("{}.weight", (self.names)(place)[0]))
    }

    /// With its number of outputs.
    fn block(
        &self,
        stages: &Stages,
        [stage, block]: [usize; 2],
        inputs: usize,
        stride: usize,
    ) -> Result<(Residual, usize), DataError> {
        // The kernel and the stride of each step.
        let (inner_steps, last_step) = match stages.layer_type {
            BlockKind::Basic => (vec![[3, stride]], [3, 1]),
            BlockKind::Bottleneck if stages.downsample_in_bottleneck => (vec![[1, stride], [3, 1]], [1, 1]),
            BlockKind::Bottleneck => (vec![[1, 1], [3, stride]], [1, 1]),
        };
        let mut inner = Vec::new();
        let mut width = inputs;
        for (step, sizes) in inner_steps.into_iter().enumerate() {
            let (layer, outputs) =
                self.convolution(Place::Step { stage, block, step }, width, sizes, Activation::Relu)?;
            inner.push(layer);
            width = outputs;
        }
        let (last, outputs) = self.convolution(
            Place::Step { stage, block, step: inner.len() },
            width,
            last_step,
            Activation::Relu,
        )?;
        let mut shortcut = None;
        if stride != 1 || outputs != inputs {
            let (layer, width) =
                self.convolution(Place::Shortcut { stage, block }, inputs, [1, stride], Activation::None)?;
            if width != outputs {
                return Err(self
                    .weights
                    .misfit(format!("a block gives {outputs} channels, and its shortcut {width}")));
            }
            shortcut = Some(layer);
        }
        Ok((Residual { inner, last, shortcut }, outputs))
    }

    /// With its batch norm folded in, and its number of outputs.
    fn convolution(
        &self,
        place: Place,
        inputs: usize,
        [kernel, stride]: [usize; 2],
        activation: Activation,
    ) -> Result<(Convolution, usize), DataError> {
        let [layer, norm] = (self.names)(place);
        let outputs = self.weights.size(&format!("{layer}.weight"), 0)?;
        let [mut weight, mut bias] = self.weights.affine(&layer, &[outputs, inputs, kernel, kernel])?;
        let [mut factors, shift] = self.weights.affine(&norm, &[outputs])?;
        let mean = self.weights.values(&format!("{norm}.running_mean"), &[outputs])?;
        let variance = self.weights.values(&format!("{norm}.running_var"), &[outputs])?;
        for j in 0..outputs {
            factors[j] /= (variance[j] + BATCH_NORM_EPSILON).sqrt();
            bias[j] = (bias[j] - mean[j]) * factors[j] + shift[j];
        }
        scale_rows(&mut weight, &factors);
        let window = Window { kernel, stride, padding: kernel / 2 };
        Ok((Convolution::new(&weight, bias, window, activation, self.weights.device), outputs))
    }
}
