//! The frozen layers as ONNX nodes. Sequences are `[batch, tokens, width]`, and images have their channels first.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_PI};

use causalrep_models::frozen::{Activation, Convolution, Dense, FeedForward, Norm, Transformer};

use crate::onnx::Attribute::{Float, Int, Ints};
use crate::onnx::{Graph, Value};

/// Each function gives `None` for a layer that is not in `f32` on the `cpu` backend.
pub(super) struct Layers<'a>(pub &'a mut Graph);

impl Layers<'_> {
    pub fn dense(&mut self, layer: &Dense, input: &Value) -> Option<Value> {
        let ([weight, bias], activation) = layer.parts()?;
        let [inputs, outputs] = [weight.len() / bias.len(), bias.len()];
        let weight = self.0.floats(
            &[inputs, outputs],
            (0..weight.len()).map(|place| weight[place % outputs * inputs + place / outputs]),
        );
        let (product, bias) = (self.0.apply("MatMul", &[input, &weight]), self.0.floats(&[bias.len()], bias));
        let sums = self.0.apply("Add", &[&product, &bias]);
        Some(self.activated(activation, sums))
    }

    /// Any `residual` is added before the activation.
    pub fn convolution(
        &mut self,
        layer: &Convolution,
        images: &Value,
        residual: Option<&Value>,
    ) -> Option<Value> {
        let ([weight, bias], window, activation) = layer.parts()?;
        let (side, outputs) = (window.kernel, bias.len());
        let kernels = self.0.floats(&[outputs, weight.len() / outputs / side.pow(2), side, side], weight);
        let bias = self.0.floats(&[outputs], bias);
        let settings =
            [("pads", Ints(&[window.padding as i64; 4])), ("strides", Ints(&[window.stride as i64; 2]))];
        let mut sums = self.0.apply_with("Conv", &[images, &kernels, &bias], &settings);
        if let Some(residual) = residual {
            sums = self.0.apply("Add", &[&sums, residual]);
        }
        Some(self.activated(activation, sums))
    }

    fn activated(&mut self, activation: Activation, sums: Value) -> Value {
        let graph = &mut *self.0;
        let curve = match activation {
            Activation::None => return sums,
            Activation::Relu => return graph.apply("Relu", &[&sums]),
            Activation::Gelu => {
                let scaled = graph.with_number("Mul", &sums, FRAC_1_SQRT_2);
                graph.apply("Erf", &[&scaled])
            }
            Activation::GeluTanh => {
                let cube = graph.with_number("Pow", &sums, 3);
                let cube = graph.with_number("Mul", &cube, 0.044_715);
                let cubic = graph.apply("Add", &[&sums, &cube]);
                let scaled = graph.with_number("Mul", &cubic, FRAC_2_PI.sqrt());
                graph.apply("Tanh", &[&scaled])
            }
        };
        let share = graph.with_number("Add", &curve, 1);
        let product = graph.apply("Mul", &[&sums, &share]);
        graph.with_number("Mul", &product, 0.5)
    }

    fn norm(&mut self, norm: &Norm, input: &Value) -> Value {
        let (rows, epsilon) = norm.parts();
        let [scale, shift] = rows.map(|row| self.0.floats(&[row.len()], row));
        self.0.apply_with("LayerNormalization", &[input, &scale, &shift], &[("epsilon", Float(epsilon))])
    }

    /// From each token's query, key and value, each of this `width`. `added` is added to the scores, `[batch, heads, queries, keys]`.
    pub fn attention(
        &mut self,
        projected: &Value,
        [heads, width]: [usize; 2],
        added: Option<&Value>,
    ) -> Value {
        let (graph, size, width) = (&mut *self.0, width / heads, width as i64);
        let [queries, keys, values] =
            [(0, [0, 2, 1, 3]), (1, [0, 2, 3, 1]), (2, [0, 2, 1, 3])].map(|(part, order)| {
                let own = graph.slice(projected, 2, part * width..(part + 1) * width);
                let own = graph.with_ints("Reshape", &own, &[0, 0, heads as i64, size as i64]);
                graph.permuted(&own, &order)
            });
        let scores = graph.apply("MatMul", &[&queries, &keys]);
        let mut scores = graph.with_number("Mul", &scores, (size as f64).sqrt().recip());
        if let Some(added) = added {
            scores = graph.apply("Add", &[&scores, added]);
        }
        let shares = graph.apply_with("Softmax", &[&scores], &[("axis", Int(3))]);
        let mixed = graph.apply("MatMul", &[&shares, &values]);
        let mixed = graph.permuted(&mixed, &[0, 2, 1, 3]);
        graph.with_ints("Reshape", &mixed, &[0, 0, width])
    }

    /// `tokens` plus what `inner` makes of them, with `norm` before or after.
    fn residual(
        &mut self,
        tokens: &Value,
        (norm, is_first): (&Norm, bool),
        inner: impl FnOnce(&mut Self, &Value) -> Option<Value>,
    ) -> Option<Value> {
        let input = if is_first { self.norm(norm, tokens) } else { tokens.clone() };
        let change = inner(self, &input)?;
        let sum = self.0.apply("Add", &[tokens, &change]);
        Some(if is_first { sum } else { self.norm(norm, &sum) })
    }

    pub fn feed_forward(&mut self, layers: &FeedForward, tokens: &Value, norms_first: bool) -> Option<Value> {
        self.residual(tokens, (&layers.norm, norms_first), |own, input| {
            let expanded = own.dense(&layers.expand, input)?;
            own.dense(&layers.contract, &expanded)
        })
    }

    /// `added` is as for [`Self::attention`].
    pub fn transformer(
        &mut self,
        transformer: &Transformer,
        tokens: Value,
        added: Option<&Value>,
    ) -> Option<Value> {
        let (is_first, sizes) = (transformer.norms_first, [transformer.attention.heads, transformer.width()]);
        let mut tokens = if is_first { tokens } else { self.norm(&transformer.norm, &tokens) };
        for block in &transformer.blocks {
            tokens = self.residual(&tokens, (&block.norm, is_first), |own, input| {
                let projected = own.dense(&block.projection, input)?;
                let mixed = own.attention(&projected, sizes, added);
                own.dense(&block.output, &mixed)
            })?;
            tokens = self.feed_forward(&block.feed_forward, &tokens, is_first)?;
        }
        Some(if is_first { self.norm(&transformer.norm, &tokens) } else { tokens })
    }
}
