//! Pillow's resizing in ONNX, for pictures of any size. Opset 17's own `Resize` does not smooth what it shrinks.

use causalrep_data::pictures::{Framing, Rounding};

use crate::onnx::{Attribute, Element, Graph, Value};

/// From bytes, `[batch, height, width, 3]`, to the levels of the framed square, `[batch, 3, side, side]`.
pub(super) fn framed(graph: &mut Graph, pictures: &Value, framing: Framing) -> Value {
    let shape = graph.apply("Shape", &[pictures]);
    let [height, width] = [1, 2].map(|axis| graph.slice(&shape, 0, axis..axis + 1));
    let shorter = graph.apply("Min", &[&height, &width]);
    let levels = graph.cast(pictures, Element::Float);
    // Along the lines and then down the columns, with the pixels rounded to bytes after each.
    let mut levels = graph.permuted(&levels, &[0, 3, 1, 2]);
    for from in [width, height] {
        let shares = taps(graph, &from, &shorter, framing);
        let sums = graph.apply("MatMul", &[&levels, &shares]);
        let raised = graph.with_number("Add", &sums, 0.5);
        let rounded = graph.apply("Floor", &[&raised]);
        let rounded = graph.with_number("Max", &rounded, 0);
        let rounded = graph.with_number("Min", &rounded, 255);
        levels = graph.permuted(&rounded, &[0, 1, 3, 2]);
    }
    levels
}

/// `[from, side]`: the share that each old pixel of an axis has in each new one.
fn taps(graph: &mut Graph, from: &Value, shorter: &Value, framing: Framing) -> Value {
    let side = framing.side;
    let length = match framing.shorter_side {
        Some(scaled) => {
            let product = graph.with_ints("Mul", from, &[side.max(scaled).into()]);
            graph.apply("Div", &[&product, shorter])
        }
        None => graph.ints(&[side.into()]),
    };
    let [from, length] = [from, &length].map(|count| graph.cast(count, Element::Float));
    let spare = graph.with_number("Sub", &length, side);
    let half = graph.with_number("Mul", &spare, 0.5);
    let margin = graph.apply(if framing.rounding == Rounding::Down { "Floor" } else { "Round" }, &[&half]);
    let scale = graph.apply("Div", &[&from, &length]);
    let middles = graph.floats(&[side as usize], (0..side).map(|pixel| f64::from(pixel) + 0.5));
    let middles = graph.apply("Add", &[&middles, &margin]);
    let centres = graph.apply("Mul", &[&middles, &scale]);

    let [first, step] = [0.5, 1.0].map(|number| graph.floats(&[], [number]));
    let end = graph.apply("Squeeze", &[&from]);
    let sources = graph.apply("Range", &[&first, &end, &step]);
    let sources = graph.with_ints("Unsqueeze", &sources, &[1]);
    let gaps = graph.apply("Sub", &[&sources, &centres]);
    let (gaps, spread) = (graph.apply("Abs", &[&gaps]), graph.with_number("Max", &scale, 1));
    let distances = graph.apply("Div", &[&gaps, &spread]);
    let weights = filter(graph, &distances, framing.bicubic);
    let axes = graph.ints(&[0]);
    let totals = graph.apply_with("ReduceSum", &[&weights, &axes], &[("keepdims", Attribute::Int(1))]);
    graph.apply("Div", &[&weights, &totals])
}

fn filter(graph: &mut Graph, distances: &Value, bicubic: bool) -> Value {
    let distances = graph.with_number("Min", distances, if bicubic { 2 } else { 1 });
    // The highest power first.
    let mut polynomial = |coefficients: &[f64]| {
        let start = graph.floats(&[], [coefficients[0]]);
        coefficients[1..].iter().fold(start, |sum, &coefficient| {
            let product = graph.apply("Mul", &[&sum, &distances]);
            graph.with_number("Add", &product, coefficient)
        })
    };
    if !bicubic {
        return polynomial(&[-1.0, 1.0]);
    }
    let [near, far] = [[1.5, -2.5, 0.0, 1.0], [-0.5, 2.5, -4.0, 2.0]].map(|own| polynomial(&own));
    let is_near = graph.with_number("Less", &distances, 1);
    graph.apply("Where", &[&is_near, &near, &far])
}
