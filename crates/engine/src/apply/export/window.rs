//! [`Window::read`] as ONNX nodes.

use causalrep_data::ImageShape;
use causalrep_interop::onnx::{Attribute, Graph, Value};

use super::by_column;
use crate::model::Window;
use crate::model::window::{POSE_SCALE, REACH, SIDE, coordinates};

pub(super) fn read(graph: &mut Graph, window: &Window, images: &Value) -> Value {
    let ImageShape { height, width, channels } = window.shape;
    let beyond = by_column(graph, "Sub", images, &Vec::from_iter(window.background.to_data().iter::<f32>()));
    let mass = graph.apply("Abs", &[&beyond]);
    let powers = graph.floats(&[window.shape.values(), 6], window.powers());
    let sums = graph.apply("MatMul", &[&mass, &powers]);
    let sums = by_column(graph, "Add", &sums, &window.least_sums());
    let total = graph.slice(&sums, 1, 0..1);
    let means = graph.apply("Div", &[&sums, &total]);
    let [y, x, mut square] = [1, 2, 3].map(|j| graph.slice(&means, 1, j..j + 1));
    for centre in [&y, &x] {
        let own = graph.apply("Mul", &[centre, centre]);
        square = graph.apply("Sub", &[&square, &own]);
    }
    let square = graph.with_number("Max", &square, window.least_square());
    let radius = graph.apply("Sqrt", &[&square]);

    let mut shown = beyond;
    for (centre, pixels, rest) in [(&y, height, width * channels), (&x, width, channels * SIDE)] {
        let weights = weights(graph, [centre, &radius], pixels);
        shown = graph.with_ints("Reshape", &shown, &[-1, pixels as i64, rest as i64]);
        shown = graph.permuted(&shown, &[0, 2, 1]);
        shown = graph.apply("MatMul", &[&shown, &weights]);
    }
    let shown = graph.apply("Flatten", &[&shown]);
    let size = graph.apply("Log", &[&radius]);
    let [y, x, size] = [y, x, size].map(|part| graph.with_number("Mul", &part, POSE_SCALE));
    graph.apply_with("Concat", &[&shown, &y, &x, &size], &[("axis", Attribute::Int(1))])
}

/// `[batch, pixels, SIDE]`
fn weights(graph: &mut Graph, pose: [&Value; 2], pixels: usize) -> Value {
    let [centre, radius] = pose.map(|part| graph.with_ints("Reshape", part, &[-1, 1, 1]));
    let points = by_column(graph, "Mul", &radius, &coordinates(SIDE));
    let points = graph.with_number("Mul", &points, REACH);
    let points = graph.apply("Add", &[&points, &centre]);
    let places = graph.floats(&[pixels, 1], coordinates(pixels));
    let gaps = graph.apply("Sub", &[&points, &places]);
    let gaps = graph.apply("Abs", &[&gaps]);
    let gaps = graph.with_number("Mul", &gaps, pixels as f64 / 2.0);
    let reach = graph.with_number("Mul", &radius, REACH * pixels as f64 / SIDE as f64);
    let reach = graph.with_number("Max", &reach, 1.0);
    let heights = graph.apply("Sub", &[&reach, &gaps]);
    let heights = graph.apply("Relu", &[&heights]);
    let area = graph.apply("Mul", &[&reach, &reach]);
    graph.apply("Div", &[&heights, &area])
}
