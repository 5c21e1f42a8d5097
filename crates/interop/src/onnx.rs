//! Builds an ONNX graph node by node. Field numbers are those of `onnx.proto`.

use crate::protobuf::Message;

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
    /// One integer.
    Int(i64),
    /// Some integers.
    Ints(&'a [i64]),
    /// Some strings.
    Texts(&'a [String]),
}

/// A tensor in a [`Graph`].
#[derive(Debug, Clone)]
pub struct Value(String);

/// A graph whose inputs and outputs all have a first axis of any length, the batch.
#[derive(Debug, Default)]
pub struct Graph {
    message: Message,
    values: usize,
    uses_ml: bool,
    signature: Vec<String>,
}

impl Graph {
    /// Adds an input whose rows have this `shape`.
    pub fn input(&mut self, name: &str, element: Element, shape: &[usize]) -> Value {
        self.declare((11, "input"), name, element, shape);
        Value(name.into())
    }

    /// Makes `value` an output whose rows have this `shape`.
    pub fn output(&mut self, name: &str, value: &Value, element: Element, shape: &[usize]) {
        self.append(1, Message::default().nested(1, &value.0).nested(2, name).nested(4, "Identity"));
        self.declare((12, "output"), name, element, shape);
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
        self.constant(element, shape, Message::default().nested(9, bytes))
    }

    /// A constant of `Float` values.
    pub fn floats(&mut self, shape: &[usize], values: impl IntoIterator<Item: Into<f64>>) -> Value {
        self.reals(Element::Float, shape, values)
    }

    /// A constant list of integers.
    pub fn ints(&mut self, values: &[i64]) -> Value {
        let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        self.constant(Element::Int, &[values.len()], Message::default().nested(9, bytes))
    }

    /// A constant list of strings.
    pub fn texts(&mut self, values: &[String]) -> Value {
        self.constant(Element::Text, &[values.len()], Message::default().each(6, values))
    }

    /// Applies an operator that has no settings.
    pub fn apply(&mut self, operator: &str, inputs: &[&Value]) -> Value {
        self.apply_with(operator, inputs, &[])
    }

    /// Applies an operator with these settings.
    pub fn apply_with(&mut self, operator: &str, inputs: &[&Value], settings: &[(&str, Attribute)]) -> Value {
        let setting = |&(name, value): &(&str, Attribute)| {
            let named = Message::default().nested(1, name);
            match value {
                Attribute::Int(value) => named.int(3, value).int(20, 2),
                Attribute::Ints(values) => named.ints(8, values).int(20, 7),
                Attribute::Texts(values) => named.each(9, values).int(20, 8),
            }
        };
        let (output, is_ml) = (self.fresh(operator), operator == "LabelEncoder");
        let node = (Message::default().each(1, inputs.iter().map(|input| &input.0)).nested(2, &output.0))
            .nested(4, operator)
            .each(5, settings.iter().map(setting))
            .each(7, is_ml.then_some(ML_DOMAIN));
        self.uses_ml |= is_ml;
        self.append(1, node);
        output
    }

    /// A line for each input and output, for people.
    pub fn signature(&self) -> &[String] {
        &self.signature
    }

    /// The bytes of a model file, with these keys and values as its metadata.
    pub fn into_model(self, metadata: &[(&str, String)]) -> Vec<u8> {
        let opset = |domain: &str, version| Message::default().nested(1, domain).int(2, version);
        let model = (Message::default().int(1, IR_VERSION).nested(2, "causalrep"))
            .nested(3, env!("CARGO_PKG_VERSION"))
            .nested(7, self.message.nested(2, "causalrep"))
            .nested(8, opset("", OPSET))
            .each(8, self.uses_ml.then(|| opset(ML_DOMAIN, ML_OPSET)))
            .each(14, metadata.iter().map(|(key, value)| Message::default().nested(1, key).nested(2, value)));
        model.0
    }

    fn fresh(&mut self, stem: &str) -> Value {
        self.values += 1;
        Value(format!("{stem}_{}", self.values))
    }

    fn append(&mut self, field: u32, part: Message) {
        self.message = std::mem::take(&mut self.message).nested(field, part);
    }

    fn constant(&mut self, element: Element, shape: &[usize], contents: Message) -> Value {
        let (value, shape) = (self.fresh("constant"), Vec::from_iter(shape.iter().map(|&axis| axis as i64)));
        self.append(5, contents.ints(1, &shape).int(2, element as i64).nested(8, &value.0));
        value
    }

    fn declare(&mut self, (field, role): (u32, &str), name: &str, element: Element, shape: &[usize]) {
        let axes = shape.iter().map(|&axis| Message::default().int(1, axis as i64));
        let axes = Message::default().nested(1, Message::default().nested(2, "batch")).each(1, axes);
        let tensor = Message::default().int(1, element as i64).nested(2, axes);
        self.append(
            field,
            Message::default().nested(1, name).nested(2, Message::default().nested(1, tensor)),
        );
        let kind = match element {
            Element::Float => "float32",
            Element::Int => "int64",
            Element::Text => "string",
            Element::Double => "float64",
        };
        let axes: String = shape.iter().map(|axis| format!(", {axis}")).collect();
        self.signature.push(format!("{role:6}  {name}: {kind} [batch{axes}]"));
    }
}
