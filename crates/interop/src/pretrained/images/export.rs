//! An image encoder for other runtimes: as ONNX nodes, and its preparation in words.

use causalrep_data::pictures::Rounding;
use causalrep_models::frozen::ResNet;
use serde_json::json;

use super::model::{ImageModel, Network};
use super::resizing::framed;
use super::vit::{Pooling, Vit};
use crate::onnx::Attribute::{Int, Ints};
use crate::onnx::{Element, Graph, Value};
use crate::pretrained::graph::Layers;

impl ImageModel {
    /// Adds the graph's `input`, and gives its embeddings.
    pub fn export(&self, graph: &mut Graph) -> Option<Value> {
        let pictures = graph.open_input("input", Element::Byte, &["height", "width"], &[3]);
        let levels = framed(graph, &pictures, self.preparation.framing);
        let (factor, mean, std) = self.preparation.scaling;
        let mut images = graph.with_number("Mul", &levels, factor);
        for (operator, values) in [("Sub", mean), ("Div", std)] {
            let values = graph.floats(&[3, 1, 1], values);
            images = graph.apply(operator, &[&images, &values]);
        }
        match &self.network {
            Network::Vit(vit) => transformer(&mut Layers(graph), vit, &images),
            Network::Residual(resnet) => residual(&mut Layers(graph), resnet, &images),
        }
    }

    /// All that is done before and after its network.
    pub fn recipe(&self) -> serde_json::Value {
        let (framing, (factor, mean, std)) = (self.preparation.framing, self.preparation.scaling);
        let side = framing.side;
        let rounding = if framing.rounding == Rounding::Down { "down" } else { "to-even" };
        json!({
            "resize": framing.shorter_side.map_or(json!({ "height": side, "width": side }), |own| json!({ "shorter_side": own.max(side) })),
            "filter": if framing.bicubic { "bicubic" } else { "bilinear" },
            "centre_crop": framing.shorter_side.map(|_| json!({ "side": side, "margins_rounded": rounding })),
            "rescale": factor,
            "mean": mean,
            "std": std,
            "pooling": match self.vit().map(|vit| &vit.pooling) {
                Some(Pooling::ClassToken) => "first token",
                Some(Pooling::ClassTokenAndMeanPatch) => "first token, then the mean of the others",
                Some(Pooling::Probe(_)) => "attention head",
                None => "mean of the last feature map",
            },
        })
    }
}

fn residual(layers: &mut Layers, resnet: &ResNet, images: &Value) -> Option<Value> {
    let stem = layers.convolution(&resnet.stem, images, None)?;
    let window = [("kernel_shape", Ints(&[3; 2])), ("strides", Ints(&[2; 2])), ("pads", Ints(&[1; 4]))];
    let mut maps = layers.0.apply_with("MaxPool", &[&stem], &window);
    for block in &resnet.blocks {
        let inner =
            block.inner.iter().try_fold(maps.clone(), |own, layer| layers.convolution(layer, &own, None))?;
        let shortcut = match &block.shortcut {
            Some(layer) => layers.convolution(layer, &maps, None)?,
            None => maps,
        };
        maps = layers.convolution(&block.last, &inner, Some(&shortcut))?;
    }
    let means = layers.0.apply("GlobalAveragePool", &[&maps]);
    Some(layers.0.apply("Flatten", &[&means]))
}

fn transformer(layers: &mut Layers, vit: &Vit, images: &Value) -> Option<Value> {
    let patches = layers.convolution(&vit.patches, images, None)?;
    let graph = &mut *layers.0;
    let [_, count, width] = vit.positions.dims();
    let patches = graph.with_ints("Reshape", &patches, &[0, width as i64, count as i64]);
    let mut tokens = graph.permuted(&patches, &[0, 2, 1]);
    let mut added: Vec<f32> = vit.positions.to_data().iter().collect();
    if let Some(token) = &vit.class_token {
        tokens = graph.with_ints("Pad", &tokens, &[0, 1, 0, 0, 0, 0]);
        added.splice(..0, token.to_data().iter::<f32>());
    }
    let added = graph.floats(&[added.len() / width, width], added);
    let tokens = graph.apply("Add", &[&tokens, &added]);
    let states = layers.transformer(&vit.transformer, tokens, None)?;
    let pooled = match &vit.pooling {
        Pooling::ClassToken => layers.0.slice(&states, 1, 0..1),
        Pooling::ClassTokenAndMeanPatch => {
            let [first, others] = [0..1, 1..i64::MAX].map(|span| layers.0.slice(&states, 1, span));
            let mean = layers.0.apply_with("ReduceMean", &[&others], &[("axes", Ints(&[1]))]);
            layers.0.apply_with("Concat", &[&first, &mean], &[("axis", Int(2))])
        }
        Pooling::Probe(probe) => {
            let projected = layers.dense(&probe.projection, &states)?;
            let mixed = layers.attention(&projected, [probe.attention.heads, width], None);
            let first = layers.0.slice(&mixed, 1, 0..1);
            let output = layers.dense(&probe.output, &first)?;
            layers.feed_forward(&probe.feed_forward, &output, true)?
        }
    };
    Some(layers.0.apply("Flatten", &[&pooled]))
}
