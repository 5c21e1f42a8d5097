//! A text encoder for other runtimes: as ONNX nodes, and its preparation in words.

use serde_json::json;

use super::model::{Mode, TextModel};
use crate::onnx::Attribute::{Int, Ints};
use crate::onnx::{Element, Graph, Value};
use crate::pretrained::graph::Layers;

/// Added to the score of a key that is only padding.
const UNSEEN: f64 = -1e9;

impl TextModel {
    /// Adds the graph's `input_ids` and `attention_mask`, and gives their embeddings. Padding is on the right.
    pub fn export(&self, graph: &mut Graph) -> Option<Value> {
        let [ids, mask] = ["input_ids", "attention_mask"]
            .map(|name| graph.open_input(name, Element::Int, &["tokens"], &[]));
        // A model that was trained with its filler reads that too.
        let mask = if self.splitter.filler.is_some() { graph.with_ints("Max", &mask, &[1]) } else { mask };
        let places = running_count(graph, &mask);
        let places = graph.with_ints("Sub", &places, &[1]);
        let positions = match self.tables.padding {
            Some(padding) => {
                let is_padding = graph.with_ints("Equal", &ids, &[padding.into()]);
                let is_word = graph.apply("Not", &[&is_padding]);
                let words = graph.cast(&is_word, Element::Int);
                let count = running_count(graph, &words);
                let count = graph.apply("Mul", &[&count, &words]);
                graph.with_ints("Add", &count, &[padding.into()])
            }
            None => places.clone(),
        };
        let width = self.tables.width;
        let [words, positions] =
            [(&self.tables.words, &ids), (&self.tables.positions, &positions)].map(|(table, rows)| {
                let table = graph.floats(&[table.len() / width, width], table.iter().copied());
                graph.apply("Gather", &[&table, rows])
            });
        let (tokens, is_read) =
            (graph.apply("Add", &[&words, &positions]), graph.cast(&mask, Element::Float));
        let added = self.added_to_scores(graph, &is_read, &places);
        let states = Layers(graph).transformer(&self.transformer, tokens, Some(&added))?;
        let mut pooled = self.pooled(graph, &states, &is_read, &places);
        if let Some(head) = &self.pooling.head {
            pooled = Layers(graph).dense(head, &pooled)?;
        }
        Some(match self.pooling.unit_length {
            true => graph.apply_with("LpNormalization", &[&pooled], &[("axis", Int(1))]),
            false => pooled,
        })
    }

    /// What hides the padding, with any biases by the distance between two tokens.
    fn added_to_scores(&self, graph: &mut Graph, is_read: &Value, places: &Value) -> Value {
        let hidden = graph.with_number("Sub", is_read, 1);
        let hidden = graph.with_number("Mul", &hidden, -UNSEEN);
        let hidden = graph.with_ints("Unsqueeze", &hidden, &[1, 2]);
        let heads = &self.transformer.attention.biases;
        let Some(length) = heads.first().map(Vec::len) else { return hidden };
        let [keys, queries] = [1, 2].map(|axis| graph.with_ints("Unsqueeze", places, &[axis]));
        let distances = graph.apply("Sub", &[&keys, &queries]);
        let columns = graph.with_ints("Add", &distances, &[length as i64 / 2]);
        let table = graph.floats(&[heads.len(), length], heads.iter().flatten().copied());
        let biases = graph.apply_with("Gather", &[&table, &columns], &[("axis", Int(1))]);
        let biases = graph.permuted(&biases, &[1, 0, 2, 3]);
        graph.apply("Add", &[&biases, &hidden])
    }

    fn pooled(&self, graph: &mut Graph, states: &Value, is_read: &Value, places: &Value) -> Value {
        let places = graph.cast(places, Element::Float);
        let last = graph.apply_with("ReduceMax", &[&places], &[("axes", Ints(&[1]))]);
        let first = match self.pooling.mode {
            Mode::First => {
                let first = graph.slice(states, 1, 0..1);
                return graph.apply("Flatten", &[&first]);
            }
            Mode::Last => last,
            Mode::Mean | Mode::Max => graph.with_number("Min", &last, self.pooling.skipped as f64),
        };
        let is_late = graph.apply("GreaterOrEqual", &[&places, &first]);
        let is_late = graph.cast(&is_late, Element::Float);
        let counts = graph.apply("Mul", &[&is_late, is_read]);
        let counts = graph.with_ints("Unsqueeze", &counts, &[2]);
        if let Mode::Max = self.pooling.mode {
            let hidden = graph.with_number("Sub", &counts, 1);
            let hidden = graph.with_number("Mul", &hidden, -UNSEEN);
            let states = graph.apply("Add", &[states, &hidden]);
            return graph.apply_with("ReduceMax", &[&states], &[("axes", Ints(&[1])), ("keepdims", Int(0))]);
        }
        let (counted, axes) = (graph.apply("Mul", &[states, &counts]), graph.ints(&[1]));
        let [sums, count] = [counted, counts]
            .map(|own| graph.apply_with("ReduceSum", &[&own, &axes], &[("keepdims", Int(0))]));
        graph.apply("Div", &[&sums, &count])
    }

    /// All that is done before and after its network.
    pub fn recipe(&self) -> serde_json::Value {
        json!({
            "lower_case": self.splitter.lower_case,
            "drops_punctuation": self.splitter.drops_punctuation,
            "filler_token": self.splitter.filler,
            "pooling": match self.pooling.mode {
                Mode::Mean => "mean",
                Mode::First => "first token",
                Mode::Last => "last token",
                Mode::Max => "max",
            },
            "unpooled_tokens": self.pooling.skipped,
            "has_head": self.pooling.head.is_some(),
            "unit_length": self.pooling.unit_length,
        })
    }
}

fn running_count(graph: &mut Graph, counts: &Value) -> Value {
    let axis = graph.ints(&[1]);
    let axis = graph.apply("Squeeze", &[&axis]);
    graph.apply("CumSum", &[counts, &axis])
}
