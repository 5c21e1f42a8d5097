//! Builds an ONNX model node by node.
//!
//! A [`Graph`] hands out a [`Value`] for each input, constant and operator, and later operators take those
//! values. [`Graph::into_model`] encodes the whole as the bytes of a file.

mod messages;

use prost::Message;

use messages::{
    AttributeProto, AttributeType, Dimension, GraphProto, ModelProto, NodeProto, OperatorSetIdProto,
    StringStringEntryProto, TensorProto, TensorShapeProto, TensorType, TypeProto, ValueInfoProto,
};

/// ONNX 1.12's: every runtime since 2022 reads them.
const IR_VERSION: i64 = 8;
const OPSET: i64 = 17;
const ML_DOMAIN: &str = "ai.onnx.ml";
const ML_OPSET: i64 = 2;

/// The type of a tensor's values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Element {
    /// `f32`
    Float = 1,
    /// `u8`
    Byte = 2,
    /// `i64`
    Int = 7,
    /// UTF-8 strings.
    Text = 8,
    /// `f64`
    Double = 11,
}

/// A setting of an operator.
#[derive(Debug, Clone, Copy)]
pub enum Attribute<'a> {
    /// One number.
    Float(f32),
    /// One integer.
    Int(i64),
    /// Some integers.
    Ints(&'a [i64]),
    /// Some strings.
    Texts(&'a [String]),
}

impl Attribute<'_> {
    fn named(self, name: &str) -> AttributeProto {
        let of_type = |kind: AttributeType| AttributeProto {
            name: name.into(),
            r#type: kind.into(),
            ..AttributeProto::default()
        };
        match self {
            Self::Float(value) => AttributeProto { f: Some(value), ..of_type(AttributeType::Float) },
            Self::Int(value) => AttributeProto { i: Some(value), ..of_type(AttributeType::Int) },
            Self::Ints(values) => AttributeProto { ints: values.to_vec(), ..of_type(AttributeType::Ints) },
            Self::Texts(values) => {
                AttributeProto { strings: values.to_vec(), ..of_type(AttributeType::Strings) }
            }
        }
    }
}

/// A tensor in a [`Graph`].
#[derive(Debug, Clone)]
pub struct Value(String);

/// A graph whose inputs and outputs all have a first axis of any length, the batch.
#[derive(Debug, Default)]
pub struct Graph {
    message: GraphProto,
    values: usize,
    signature: Vec<String>,
}

impl Graph {
    /// Adds an input whose rows have this `shape`.
    pub fn input(&mut self, name: &str, element: Element, shape: &[usize]) -> Value {
        self.open_input(name, element, &[], shape)
    }

    /// The same, where a row starts with these `open` axes, of any lengths.
    pub fn open_input(&mut self, name: &str, element: Element, open: &[&str], shape: &[usize]) -> Value {
        let input = self.declare("input", name, element, open, shape);
        self.message.input.push(input);
        Value(name.into())
    }

    /// Makes `value` an output whose rows have this `shape`.
    pub fn output(&mut self, name: &str, value: &Value, element: Element, shape: &[usize]) {
        self.message.node.push(NodeProto {
            input: vec![value.0.clone()],
            output: vec![name.into()],
            op_type: "Identity".into(),
            ..NodeProto::default()
        });
        let output = self.declare("output", name, element, &[], shape);
        self.message.output.push(output);
    }

    /// A constant of `Float` or `Double` values.
    pub fn reals(
        &mut self,
        element: Element,
        shape: &[usize],
        values: impl IntoIterator<Item: Into<f64>>,
    ) -> Value {
        let values = values.into_iter().map(Into::into);
        let bytes: Vec<u8> = match element {
            Element::Double => values.flat_map(f64::to_le_bytes).collect(),
            _ => values.flat_map(|value| (value as f32).to_le_bytes()).collect(),
        };
        self.constant(element, shape, TensorProto { raw_data: Some(bytes), ..TensorProto::default() })
    }

    /// A constant of `Float` values.
    pub fn floats(&mut self, shape: &[usize], values: impl IntoIterator<Item: Into<f64>>) -> Value {
        self.reals(Element::Float, shape, values)
    }

    /// A constant list of integers.
    pub fn ints(&mut self, values: &[i64]) -> Value {
        let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        self.constant(
            Element::Int,
            &[values.len()],
            TensorProto { raw_data: Some(bytes), ..TensorProto::default() },
        )
    }

    /// A constant list of strings.
    pub fn texts(&mut self, values: &[String]) -> Value {
        let contents = TensorProto { string_data: values.to_vec(), ..TensorProto::default() };
        self.constant(Element::Text, &[values.len()], contents)
    }

    /// Applies an operator that has no settings.
    pub fn apply(&mut self, operator: &str, inputs: &[&Value]) -> Value {
        self.apply_with(operator, inputs, &[])
    }

    /// An operator on `value` and one number.
    pub fn with_number(&mut self, operator: &str, value: &Value, number: impl Into<f64>) -> Value {
        let number = self.floats(&[], [number]);
        self.apply(operator, &[value, &number])
    }

    /// An operator on `value` and a list of integers, such as a shape.
    pub fn with_ints(&mut self, operator: &str, value: &Value, ints: &[i64]) -> Value {
        let ints = self.ints(ints);
        self.apply(operator, &[value, &ints])
    }

    /// `value` in another type.
    pub fn cast(&mut self, value: &Value, element: Element) -> Value {
        self.apply_with("Cast", &[value], &[("to", Attribute::Int(element as i64))])
    }

    /// `value` with its axes in this `order`.
    pub fn permuted(&mut self, value: &Value, order: &[i64]) -> Value {
        self.apply_with("Transpose", &[value], &[("perm", Attribute::Ints(order))])
    }

    /// The part `span` of one `axis` of `value`.
    pub fn slice(&mut self, value: &Value, axis: i64, span: std::ops::Range<i64>) -> Value {
        let [start, end, axis] = [span.start, span.end, axis].map(|bound| self.ints(&[bound]));
        self.apply("Slice", &[value, &start, &end, &axis])
    }

    /// Applies an operator with these settings.
    pub fn apply_with(&mut self, operator: &str, inputs: &[&Value], settings: &[(&str, Attribute)]) -> Value {
        let output = self.fresh(operator);
        self.message.node.push(NodeProto {
            input: inputs.iter().map(|input| input.0.clone()).collect(),
            output: vec![output.0.clone()],
            op_type: operator.into(),
            attribute: settings.iter().map(|(name, value)| value.named(name)).collect(),
            domain: if operator == "LabelEncoder" { ML_DOMAIN.into() } else { String::new() },
        });
        output
    }

    /// A line for each input and output, for people.
    pub fn signature(&self) -> &[String] {
        &self.signature
    }

    /// The bytes of a model file, with these keys and values as its metadata.
    pub fn into_model(self, metadata: &[(&str, String)]) -> Vec<u8> {
        let opset = |domain: &str, version| OperatorSetIdProto { domain: domain.into(), version };
        let mut opset_import = vec![opset("", OPSET)];
        if self.message.node.iter().any(|node| node.domain == ML_DOMAIN) {
            opset_import.push(opset(ML_DOMAIN, ML_OPSET));
        }
        let entry = |(key, value): &(&str, String)| StringStringEntryProto {
            key: (*key).into(),
            value: value.clone(),
        };
        let model = ModelProto {
            ir_version: IR_VERSION,
            producer_name: "causalrep".into(),
            producer_version: env!("CARGO_PKG_VERSION").into(),
            graph: GraphProto { name: "causalrep".into(), ..self.message },
            opset_import,
            metadata_props: metadata.iter().map(entry).collect(),
        };
        model.encode_to_vec()
    }

    fn fresh(&mut self, stem: &str) -> Value {
        self.values += 1;
        Value(format!("{stem}_{}", self.values))
    }

    fn constant(&mut self, element: Element, shape: &[usize], contents: TensorProto) -> Value {
        let value = self.fresh("constant");
        self.message.initializer.push(TensorProto {
            dims: shape.iter().map(|&axis| axis as i64).collect(),
            data_type: element as i32,
            name: value.0.clone(),
            ..contents
        });
        value
    }

    /// Adds a line to the signature, and gives the same as a message.
    fn declare(
        &mut self,
        role: &str,
        name: &str,
        element: Element,
        open: &[&str],
        shape: &[usize],
    ) -> ValueInfoProto {
        let kind = match element {
            Element::Float => "float32",
            Element::Byte => "uint8",
            Element::Int => "int64",
            Element::Text => "string",
            Element::Double => "float64",
        };
        let axes = open.iter().map(ToString::to_string).chain(shape.iter().map(ToString::to_string));
        let axes: String = axes.map(|axis| format!(", {axis}")).collect();
        self.signature.push(format!("{role:6}  {name}: {kind} [batch{axes}]"));

        let open = ["batch"]
            .iter()
            .chain(open)
            .map(|&axis| Dimension { dim_value: None, dim_param: Some(axis.into()) });
        let fixed = shape.iter().map(|&axis| Dimension { dim_value: Some(axis as i64), dim_param: None });
        let shape = TensorShapeProto { dim: open.chain(fixed).collect() };
        let tensor_type = TensorType { elem_type: element as i32, shape };
        ValueInfoProto { name: name.into(), r#type: TypeProto { tensor_type } }
    }
}
