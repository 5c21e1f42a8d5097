//! The blocks of a transformer, whatever a family calls their parts.

use causalrep_data::DataError;
use causalrep_models::frozen::{Activation, Attention, Block, Dense, FeedForward, Transformer};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;

use super::files::{CONFIG, ModelFiles};
use super::weights::{Weights, scale_rows};

/// What a family calls the parts of its transformer.
pub(super) struct Layout {
    /// Before the number of a block.
    pub blocks: &'static str,
    pub attention_norm: &'static str,
    /// The query's, the key's and the value's.
    pub projections: [&'static str; 3],
    pub attention_output: &'static str,
    pub feed_forward_norm: &'static str,
    pub feed_forward: [&'static str; 2],
    /// The learned factors on what each half of a block adds.
    pub scales: Option<[&'static str; 2]>,
    /// The norm outside the blocks.
    pub norm: &'static str,
    pub norms_first: bool,
    /// What transformers takes where the config is silent.
    pub activation: &'static str,
    pub epsilon: f32,
}

/// The keys of `config.json` that every family has. The defaults are those of transformers.
#[derive(Deserialize)]
#[serde(default)]
struct Keys {
    #[serde(alias = "dim")]
    hidden_size: usize,
    #[serde(alias = "n_layers")]
    num_hidden_layers: usize,
    #[serde(alias = "n_heads")]
    num_attention_heads: usize,
    hidden_act: Option<String>,
    /// DistilBERT's name for it.
    activation: Option<String>,
    layer_norm_eps: Option<f32>,
    position_embedding_type: String,
    is_decoder: bool,
    use_swiglu_ffn: bool,
}

impl Default for Keys {
    fn default() -> Self {
        Self {
            hidden_size: 768,
            num_hidden_layers: 12,
            num_attention_heads: 12,
            hidden_act: None,
            activation: None,
            layer_norm_eps: None,
            position_embedding_type: "absolute".into(),
            is_decoder: false,
            use_swiglu_ffn: false,
        }
    }
}

/// A transformer as its config describes it.
pub(super) struct Shape {
    layout: &'static Layout,
    pub width: usize,
    pub heads: usize,
    depth: usize,
    activation: Activation,
    epsilon: f32,
}

impl Shape {
    pub fn of(config: &Value, layout: &'static Layout, files: &ModelFiles) -> Result<Self, DataError> {
        let keys: Keys = files.typed(CONFIG, config)?;
        let divides = keys.hidden_size > 0 && keys.hidden_size.is_multiple_of(keys.num_attention_heads);
        files.check(
            CONFIG,
            &[
                (divides, "`hidden_size` must be a multiple of `num_attention_heads`"),
                (keys.position_embedding_type == "absolute", "`position_embedding_type` must be absolute"),
                (!keys.is_decoder, "`is_decoder` must be false"),
                (!keys.use_swiglu_ffn, "`use_swiglu_ffn` must be false"),
            ],
        )?;
        let activation = match keys.hidden_act.or(keys.activation).as_deref().unwrap_or(layout.activation) {
            "gelu" => Activation::Gelu,
            "gelu_new" | "gelu_fast" | "gelu_pytorch_tanh" => Activation::GeluTanh,
            "relu" => Activation::Relu,
            other => {
                return Err(
                    files.invalid(CONFIG, format!("its activation is `{other}`, and not gelu or relu"))
                );
            }
        };
        Ok(Self {
            layout,
            width: keys.hidden_size,
            heads: keys.num_attention_heads,
            depth: keys.num_hidden_layers,
            activation,
            epsilon: keys.layer_norm_eps.unwrap_or(layout.epsilon),
        })
    }

    /// `biases` are those of [`Attention`].
    pub fn load(&self, weights: &Weights, biases: Vec<Vec<f32>>) -> Result<Transformer, DataError> {
        let layout = self.layout;
        // The first blocks of a deeper network would load without complaint.
        if weights.has(&format!("{}.{}.{}.weight", layout.blocks, self.depth, layout.attention_output)) {
            return Err(weights.misfit(format!("it has more than {} layers", self.depth)));
        }
        // A few at a time, so that the first block that is wrong gives the error, however many the config claims.
        let (mut blocks, at_once) = (Vec::new(), rayon::current_num_threads());
        for first in (0..self.depth).step_by(at_once) {
            let numbers = (first..self.depth.min(first + at_once)).into_par_iter();
            for block in numbers.map(|number| self.block(weights, number)).collect::<Vec<_>>() {
                blocks.push(block?);
            }
        }
        Ok(Transformer {
            attention: Attention { heads: self.heads, biases, is_narrow: false },
            blocks,
            norms_first: layout.norms_first,
            norm: weights.norm(layout.norm, self.width, self.epsilon)?,
        })
    }

    fn block(&self, weights: &Weights, number: usize) -> Result<Block, DataError> {
        let layout = self.layout;
        let name = |part: &str| format!("{}.{number}.{part}", layout.blocks);
        let scale = |half: usize| layout.scales.map(|scales| name(scales[half]));
        let mut projection = [Vec::new(), Vec::new()];
        for part in layout.projections {
            let found = weights.affine(&name(part), &[self.width; 2])?;
            projection.iter_mut().zip(found).for_each(|(joined, found)| joined.extend(found));
        }
        let [weight, bias] = projection;
        Ok(Block {
            norm: weights.norm(&name(layout.attention_norm), self.width, self.epsilon)?,
            projection: Dense::new(weight, bias, Activation::None, weights.device),
            output: self.scaled(weights, &name(layout.attention_output), self.width, scale(0))?,
            feed_forward: self.feed_forward(
                weights,
                &name(layout.feed_forward_norm),
                layout.feed_forward.map(name),
                scale(1),
            )?,
        })
    }

    pub fn feed_forward(
        &self,
        weights: &Weights,
        norm: &str,
        [expand, contract]: [String; 2],
        scale: Option<String>,
    ) -> Result<FeedForward, DataError> {
        let inner = weights.size(&format!("{expand}.weight"), 0)?;
        Ok(FeedForward {
            norm: weights.norm(norm, self.width, self.epsilon)?,
            expand: weights.dense(&expand, [inner, self.width], self.activation)?,
            contract: self.scaled(weights, &contract, inner, scale)?,
        })
    }

    /// A layer back to the width of a token, with the factors named `scale` folded in.
    fn scaled(
        &self,
        weights: &Weights,
        name: &str,
        inputs: usize,
        scale: Option<String>,
    ) -> Result<Dense, DataError> {
        let [mut weight, mut bias] = weights.affine(name, &[self.width, inputs])?;
        if let Some(scale) = scale {
            let factors = weights.values(&scale, &[self.width])?;
            scale_rows(&mut weight, &factors);
            scale_rows(&mut bias, &factors);
        }
        Ok(Dense::new(weight, bias, Activation::None, weights.device))
    }
}

/// Both of SigLIP's towers, but for the name of the last norm.
pub(super) const SIGLIP: Layout = Layout {
    blocks: "encoder.layers",
    attention_norm: "layer_norm1",
    projections: ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
    attention_output: "self_attn.out_proj",
    feed_forward_norm: "layer_norm2",
    feed_forward: ["mlp.fc1", "mlp.fc2"],
    scales: None,
    norm: "",
    norms_first: true,
    activation: "gelu_pytorch_tanh",
    epsilon: 1e-6,
};
