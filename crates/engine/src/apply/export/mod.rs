//! A stored model as an ONNX graph, from raw numbers to what `encode` and `predict` write.
//!
//! `inputs` declares the graph's inputs and preprocesses them, `layers` adds a network, and the read-out follows here.

mod inputs;
mod layers;
mod window;

use causalrep_data::Target;
use causalrep_interop::onnx::{Attribute, Element, Graph, Value};
use causalrep_metrics::{Matrix, linalg};
use serde_json::json;

use super::output::Output;
use super::predictor::{Predictor, Stored};
use crate::error::Error;
use crate::model::Autoencoder;
use crate::model::Model;
use crate::setup::Encoder;
use crate::setup::encoder_folder::without_path;

/// The limit of a protocol buffer.
const MAX_BYTES: usize = i32::MAX as usize;

/// Keys of the model's metadata, with JSON values.
type Metadata = Vec<(&'static str, String)>;

impl Predictor {
    /// Writes the model and its numeric preprocessing as ONNX, for batches of any size. Gives a line
    /// for each input and output of the graph, and one on how to make embeddings for it.
    pub fn export_onnx(&self, output: &Output) -> Result<Vec<String>, Error> {
        if self.has_tuned_encoder() {
            return Err(Error::Unsuitable(
                "this run fine-tuned its encoder, which the export would lack; add --with-encoder".into(),
            ));
        }
        self.export(output, None)
    }

    /// The same with its pretrained encoder, from pictures of any size or from token ids. The tokenizer of a text encoder
    /// goes beside the file, with `tokenizer.json` in place of its extension.
    pub fn export_onnx_with_encoder(&self, output: &Output) -> Result<Vec<String>, Error> {
        let unused =
            || Error::Unsuitable("this run has no pretrained encoder; leave out --with-encoder".into());
        self.export(output, Some(self.encoder.as_ref().ok_or_else(unused)?))
    }

    fn export(&self, output: &Output, encoder: Option<&Encoder>) -> Result<Vec<String>, Error> {
        if matches!(&self.stored, Stored::Features(model, _) if model.own.is_some()) {
            return Err(Error::Unsuitable("a network of your own cannot be written as ONNX".into()));
        }
        output.check_free()?;
        if let Some(column) = self.preprocessor.text_columns().first() {
            return Err(Error::Unsuitable(format!(
                "the column `{column}` is read by its words, which an export of a table cannot do; use `causalrep predict`, \
                 or train with it in `data.ignore`"
            )));
        }
        let mut graph = Graph::default();
        let mut metadata = Metadata::new();
        let (embeddings, tokenizer) = encoder.map(|encoder| encoder.export(&mut graph)).transpose()?.unzip();
        let rows = inputs::preprocessed(&mut graph, self.preprocessor.numeric(), embeddings, &mut metadata);
        if let Some(encoder) = &self.encoder {
            let record = without_path(&encoder.record);
            metadata.push(("encoder", json!(record.name).to_string()));
            metadata
                .extend(record.commit.as_ref().map(|commit| ("encoder_commit", json!(commit).to_string())));
            let mut preparation = json!(record.preparation);
            for (key, value) in encoder.recipe().as_object().into_iter().flatten() {
                preparation[key] = value.clone();
            }
            metadata.push(("encoder_preparation", preparation.to_string()));
        }
        let features = match &self.stored {
            Stored::Features(model, _) => features(&mut graph, model, rows),
            Stored::Autoencoder(model) => code(&mut graph, model, &rows),
        };
        graph.output("features", &features, Element::Float, &[self.feature_names().len()]);
        if let Stored::Features(model, Some(target)) = &self.stored {
            read_out(&mut graph, model, target, &features, &mut metadata);
        }
        let mut signature = graph.signature().to_vec();
        let source = "Its input is what `causalrep embed DATA --run RUN` writes, with this run.";
        signature.extend((self.encoder.is_some() && encoder.is_none()).then(|| source.to_owned()));
        let bytes = graph.into_model(&metadata);
        if bytes.len() > MAX_BYTES {
            return Err(Error::Unsuitable(
                "the model is over ONNX's limit of 2 GiB; train a smaller one".into(),
            ));
        }
        if let Some(tokenizer) = tokenizer.flatten() {
            let beside = output.with_extension("tokenizer.json")?;
            beside.fill(tokenizer.as_bytes())?;
            signature.push(format!(
                "Its token ids come from {}, which cuts a long text to its start.",
                beside.path().display()
            ));
        }
        output.fill(&bytes).map(|()| signature)
    }
}

fn features(graph: &mut Graph, model: &Model, mut rows: Value) -> Value {
    if let Some(scale) = model.scale.as_ref().filter(|scale| scale.iter().any(|&factor| factor != 1.0)) {
        rows = by_column(graph, "Mul", &rows, scale);
    }
    let raw = layers::forward(graph, &model.network, rows);
    let standardiser = &model.readout.standardiser;
    let centred = by_column(graph, "Sub", &raw, &standardiser.mean);
    by_column(graph, "Div", &centred, &standardiser.scale)
}

fn code(graph: &mut Graph, model: &Autoencoder, rows: &Value) -> Value {
    let (mean, encoder, axes) = model.encoding();
    let shown = model.frame.window.as_ref().map(|own| window::read(graph, own, rows));
    let centred = by_column(graph, "Sub", shown.as_ref().unwrap_or(rows), &mean);
    let posterior = layers::forward(graph, encoder, centred);
    let means = inputs::columns(graph, &posterior, &Vec::from_iter(0..axes.nrows() as i64));
    times(graph, &means, axes)
}

fn read_out(graph: &mut Graph, model: &Model, target: &Target, features: &Value, metadata: &mut Metadata) {
    let product = times(graph, features, &model.readout.coefficients);
    let outputs = by_column(graph, "Add", &product, &model.readout.intercept);
    let Target::Classes(classes) = target else {
        let flat = graph.ints(&[-1]);
        let prediction = graph.apply("Reshape", &[&outputs, &flat]);
        return graph.output("prediction", &prediction, Element::Float, &[]);
    };
    let probabilities = graph.apply("Softmax", &[&outputs]);
    graph.output("probabilities", &probabilities, Element::Float, &[classes.len()]);
    let along_rows = [("axis", Attribute::Int(1)), ("keepdims", Attribute::Int(0))];
    let names = graph.texts(classes);
    let best = graph.apply_with("ArgMax", &[&outputs], &along_rows);
    let prediction = graph.apply("Gather", &[&names, &best]);
    graph.output("prediction", &prediction, Element::Text, &[]);
    metadata.push(("classes", json!(classes).to_string()));
}

/// `operator` on each row and `values`.
fn by_column(graph: &mut Graph, operator: &str, rows: &Value, values: &[impl Copy + Into<f64>]) -> Value {
    let values = graph.floats(&[values.len()], values.iter().copied());
    graph.apply(operator, &[rows, &values])
}

fn times(graph: &mut Graph, rows: &Value, matrix: &Matrix) -> Value {
    let matrix = graph.floats(&[matrix.nrows(), matrix.ncols()], linalg::gather(matrix, 0..matrix.nrows()));
    graph.apply("MatMul", &[rows, &matrix])
}
