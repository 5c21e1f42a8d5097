//! A network as ONNX nodes. Our images have their channels last, and ONNX's have them first.

use causalrep_interop::onnx::Attribute::Ints;
use causalrep_interop::onnx::{Graph, Value};
use causalrep_models::{Geometry, Network};

pub(super) fn forward(graph: &mut Graph, network: &Network, mut values: Value) -> Value {
    let mut is_image = false;
    for (layer, tensors) in network.layers() {
        let [weight, bias] = tensors.map(|data| Vec::from_iter(data.iter::<f32>()));
        let bias = graph.floats(&[layer.outputs], bias);
        if layer.is_dense() {
            if is_image {
                let pixels = graph.permuted(&values, &[0, 2, 3, 1]);
                values = graph.apply("Flatten", &[&pixels]);
            }
            let weight = graph.floats(&[layer.channels, layer.outputs], weight);
            values = graph.apply("Gemm", &[&values, &weight, &bias]);
        } else {
            if !is_image {
                let shape = graph.ints(&[-1, layer.height as i64, layer.width as i64, layer.channels as i64]);
                let pixels = graph.apply("Reshape", &[&values, &shape]);
                values = graph.permuted(&pixels, &[0, 3, 1, 2]);
            }
            let kernels = kernels(graph, &layer, &weight);
            let side = layer.kernel as i64;
            let sides = [side; 2];
            let pads = [side / 2; 4];
            let strides = [layer.stride as i64; 2];
            let settings =
                [("kernel_shape", Ints(&sides)), ("pads", Ints(&pads)), ("strides", Ints(&strides))];
            values = graph.apply_with("Conv", &[&values, &kernels, &bias], &settings);
        }
        if layer.relu {
            values = graph.apply("Relu", &[&values]);
        }
        is_image = !layer.is_dense();
    }
    values
}

fn kernels(graph: &mut Graph, layer: &Geometry, weight: &[f32]) -> Value {
    let Geometry { channels, kernel, outputs, .. } = *layer;
    let taps = kernel * kernel;
    let value = |place: usize| {
        let output = place / taps / channels;
        let channel = place / taps % channels;
        let tap = place % taps;
        weight[(tap * channels + channel) * outputs + output]
    };
    graph.floats(&[outputs, channels, kernel, kernel], (0..weight.len()).map(value))
}
