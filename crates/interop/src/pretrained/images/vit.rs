//! Vision transformers: ViT, DINOv2 and SigLIP's image tower.

use burn::prelude::*;
use causalrep_data::DataError;
use causalrep_models::frozen::{Activation, Attention, Convolution, Dense, FeedForward, Transformer, Window};
use serde_json::Value;

use super::model::{ImageModel, Network};
use super::positions;
use super::preparation::Preparation;
use crate::pretrained::blocks::{Layout, SIGLIP, Shape};
use crate::pretrained::files::ModelFiles;
use crate::pretrained::pooling::{download, mean};
use crate::pretrained::settings::Settings;
use crate::pretrained::tuning::Means;
use crate::pretrained::weights::Weights;

const VIT: Layout = Layout {
    blocks: "encoder.layer",
    attention_norm: "layernorm_before",
    projections: ["attention.attention.query", "attention.attention.key", "attention.attention.value"],
    attention_output: "attention.output.dense",
    feed_forward_norm: "layernorm_after",
    feed_forward: ["intermediate.dense", "output.dense"],
    scales: None,
    norm: "layernorm",
    norms_first: true,
    activation: "gelu",
    epsilon: 1e-12,
};
const DINOV2: Layout = Layout {
    attention_norm: "norm1",
    feed_forward_norm: "norm2",
    feed_forward: ["mlp.fc1", "mlp.fc2"],
    scales: Some(["layer_scale1.lambda1", "layer_scale2.lambda1"]),
    epsilon: 1e-6,
    ..VIT
};
const SIGLIP_IMAGES: Layout = Layout { norm: "post_layernorm", ..SIGLIP };

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    Vit,
    Dinov2,
    Siglip,
}

pub struct Vit {
    pub(super) patches: Convolution,
    /// `[1, 1, width]`, with its position added.
    pub(super) class_token: Option<Tensor<3>>,
    /// `[1, patches, width]`
    pub(super) positions: Tensor<3>,
    pub transformer: Transformer,
    pub(super) pooling: Pooling,
}

pub(super) enum Pooling {
    ClassToken,
    /// As DINOv2's own linear classifiers read it.
    ClassTokenAndMeanPatch,
    Probe(Box<Probe>),
}

/// One learned query attends to all patches.
pub(super) struct Probe {
    /// Gives every token that query, beside its own key and value.
    pub(super) projection: Dense,
    pub(super) attention: Attention,
    pub(super) output: Dense,
    pub(super) feed_forward: FeedForward,
}

pub fn load(
    family: Family,
    config: &Value,
    files: &mut ModelFiles,
    settings: &Settings,
    device: &Device,
) -> Result<ImageModel, DataError> {
    let (layout, projection, position_table) = match family {
        Family::Vit => (&VIT, "embeddings.patch_embeddings.projection", "embeddings.position_embeddings"),
        Family::Dinov2 => {
            (&DINOV2, "embeddings.patch_embeddings.projection", "embeddings.position_embeddings")
        }
        Family::Siglip => {
            (&SIGLIP_IMAGES, "embeddings.patch_embedding", "embeddings.position_embedding.weight")
        }
    };
    let shape = Shape::of(config, layout, files)?;
    let width = shape.width;
    let preparation = Preparation::of_transformers(files, settings, family != Family::Vit)?;
    let anchor = format!("{projection}.weight");
    let weights = Weights::open(files, &anchor, device)?;

    let patch = weights.size(&anchor, 2)?;
    let [weight, bias] = weights.affine(projection, &[width, 3, patch, patch])?;
    let window = Window { kernel: patch, stride: patch, padding: 0 };
    let preparation = preparation.in_patches(patch);
    let grid = preparation.side() / patch;
    if grid == 0 {
        let side = preparation.resolution();
        return Err(DataError::Unavailable(format!(
            "the resolution is {side}, but the encoder `{}` cuts images into patches of {patch} pixels; raise it",
            files.name
        )));
    }

    let has_class_token = family != Family::Siglip;
    let places = weights.size(position_table, usize::from(has_class_token))?;
    let table = weights.values(position_table, &[1, places, width][usize::from(!has_class_token)..])?;
    let (class_position, own_grid) = table.split_at(usize::from(has_class_token) * width);
    let own_side = (own_grid.len() / width).isqrt();
    if own_side == 0 || own_side.pow(2) * width != own_grid.len() {
        return Err(weights.misfit(format!("its {places} positions are not a square")));
    }
    let upload = |values: Vec<f32>, tokens| {
        Tensor::<3>::from_data(TensorData::new(values, [1, tokens, width]), device)
    };
    let class_token =
        has_class_token.then(|| weights.values("embeddings.cls_token", &[1, 1, width])).transpose()?;
    let vit = Vit {
        patches: Convolution::new(&weight, bias, window, Activation::None, device),
        class_token: class_token.map(|token| upload(token, 1) + upload(class_position.to_vec(), 1)),
        positions: upload(positions::resized(own_grid, width, own_side, grid), grid * grid),
        transformer: shape.load(&weights, Vec::new())?,
        pooling: match family {
            Family::Vit => Pooling::ClassToken,
            Family::Dinov2 => Pooling::ClassTokenAndMeanPatch,
            Family::Siglip => Pooling::Probe(Box::new(Probe::load(&shape, &weights)?)),
        },
    };
    Ok(ImageModel {
        preparation,
        network: Network::Vit(Box::new(vit)),
        device: device.clone(),
        width: if family == Family::Dinov2 { 2 * width } else { width },
        tokens: grid * grid,
    })
}

impl Vit {
    /// `None` if it pools by attention.
    pub fn means(&self) -> Option<Means> {
        let runs = [0..1, 1..usize::MAX];
        let count = match self.pooling {
            Pooling::ClassToken => 1,
            Pooling::ClassTokenAndMeanPatch => 2,
            Pooling::Probe(_) => return None,
        };
        Some(Means { runs: runs[..count].to_vec(), unit_length: false })
    }

    pub(super) fn tokens(&self, images: Tensor<4>) -> Tensor<3> {
        let mut tokens = self.patches.forward(images, None).flatten::<3>(1, 2) + self.positions.clone();
        if let Some(token) = &self.class_token {
            tokens = Tensor::cat(vec![token.clone().repeat_dim(0, tokens.dims()[0]), tokens], 1);
        }
        tokens
    }

    pub(super) fn embed(&self, images: Tensor<4>) -> Result<Vec<f32>, DataError> {
        let tokens = self.tokens(images);
        let [count, length, width] = tokens.dims();
        let lengths = vec![length; count];
        let states = self.transformer.forward(tokens.flatten(0, 1), &lengths);
        let first = |states: Tensor<2>| states.reshape([count, length * width]).narrow(1, 0, width);
        match &self.pooling {
            Pooling::ClassToken => download(first(states)),
            Pooling::ClassTokenAndMeanPatch => {
                let pooled = |image: &[f32]| [&image[..width], &mean(&image[width..], width)].concat();
                Ok(download(states)?.chunks_exact(length * width).flat_map(pooled).collect())
            }
            Pooling::Probe(probe) => {
                let mixed = first(probe.attention.forward(probe.projection.forward(states, None), &lengths));
                download(probe.feed_forward.forward(probe.output.forward(mixed, None), true))
            }
        }
    }
}

impl Probe {
    fn load(shape: &Shape, weights: &Weights) -> Result<Self, DataError> {
        let width = shape.width;
        let probe = weights.values("head.probe", &[1, 1, width])?;
        let mut weight = weights.values("head.attention.in_proj_weight", &[3 * width, width])?;
        let mut bias = weights.values("head.attention.in_proj_bias", &[3 * width])?;
        for (row, query) in weight.chunks_exact_mut(width).zip(&mut bias).take(width) {
            *query += row.iter().zip(&probe).map(|(weight, value)| weight * value).sum::<f32>();
            row.fill(0.0);
        }
        let layers = ["head.mlp.fc1", "head.mlp.fc2"].map(String::from);
        Ok(Self {
            projection: Dense::new(weight, bias, Activation::None, weights.device),
            attention: Attention { heads: shape.heads, biases: Vec::new(), is_narrow: false },
            output: weights.dense("head.attention.out_proj", [width; 2], Activation::None)?,
            feed_forward: shape.feed_forward(weights, "head.layernorm", layers, None)?,
        })
    }
}
