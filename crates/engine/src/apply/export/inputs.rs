//! The graph's inputs, and the preprocessing that makes a network's rows of them.

use causalrep_data::{ImageShape, Numeric, NumericColumn, Scale, Standard, Term};
use causalrep_interop::onnx::{Attribute, Element, Graph, Value};
use serde_json::json;

use super::{Metadata, by_column};

const INPUT: &str = "input";
/// Rounded to `f32`, a column that is further than this many scales from zero would be off by 1e-4 of a scale.
const MOST_SCALES_FROM_ZERO: f64 = 1000.0;

/// Any `embeddings` are those of an encoder in the graph.
pub(super) fn preprocessed(
    graph: &mut Graph,
    numeric: Numeric,
    embeddings: Option<Value>,
    metadata: &mut Metadata,
) -> Value {
    match numeric {
        Numeric::Scaled(shape, terms, is_wide) => {
            let element = if is_wide { Element::Double } else { Element::Float };
            let input = embeddings.unwrap_or_else(|| graph.input(INPUT, element, &shape));
            let rows = flattened(graph, input, &shape);
            of_terms(graph, &rows, element, &terms)
        }
        Numeric::Pixels(shape, is_white_255, brightest) => pixels(graph, shape, is_white_255, brightest),
        Numeric::Terms(terms, keeps_counts) => {
            metadata.push(("terms", json!(terms).to_string()));
            let counts = flat_input(graph, &[terms.len()]);
            if keeps_counts { counts } else { clipped(graph, &counts, [0.0, 1.0]) }
        }
        Numeric::Beside(embedding, terms, keeps_counts) => {
            metadata.push(("terms", json!(terms).to_string()));
            let (first, width) = (embedding.len(), embedding.len() + terms.len());
            let rows = match embeddings {
                Some(embeddings) => {
                    let counts = graph.input("terms", Element::Float, &[terms.len()]);
                    graph.apply_with("Concat", &[&embeddings, &counts], &[("axis", Attribute::Int(1))])
                }
                None => flat_input(graph, &[width]),
            };
            let embedding = of_terms(graph, &rows, Element::Float, &embedding);
            let counts = columns(graph, &rows, &Vec::from_iter(first as i64..width as i64));
            let words = if keeps_counts { counts } else { clipped(graph, &counts, [0.0, 1.0]) };
            graph.apply_with("Concat", &[&embedding, &words], &[("axis", Attribute::Int(1))])
        }
        Numeric::Table(columns) => table(graph, &columns, metadata),
    }
}

pub(super) fn columns(graph: &mut Graph, rows: &Value, places: &[i64]) -> Value {
    let places = graph.ints(places);
    graph.apply_with("Gather", &[rows, &places], &[("axis", Attribute::Int(1))])
}

fn flat_input(graph: &mut Graph, shape: &[usize]) -> Value {
    let input = graph.input(INPUT, Element::Float, shape);
    flattened(graph, input, shape)
}

fn flattened(graph: &mut Graph, input: Value, shape: &[usize]) -> Value {
    if shape.len() == 1 { input } else { graph.apply("Flatten", &[&input]) }
}

fn as_floats(graph: &mut Graph, values: &Value) -> Value {
    graph.cast(values, Element::Float)
}

fn clipped(graph: &mut Graph, values: &Value, bounds: [f64; 2]) -> Value {
    let [least, most] = bounds.map(|bound| graph.floats(&[], [bound]));
    graph.apply("Clip", &[values, &least, &most])
}

/// An input for each of the `terms`, from its column of `rows`.
fn of_terms(graph: &mut Graph, rows: &Value, element: Element, terms: &[(usize, Term)]) -> Value {
    let scale = |term: &Term| match *term {
        Term::Scaled(scale) => scale,
        Term::Equals(code) => {
            Scale { standard: Standard { mean: 0.0, sd: 0.0 }, reach: 0.0, code: Some(code), squeeze: None }
        }
    };
    let scales = Vec::from_iter(terms.iter().map(|(_, term)| scale(term)));
    let each =
        |graph: &mut Graph, of: &dyn Fn(&Scale) -> f64| graph.floats(&[scales.len()], scales.iter().map(of));
    let raw = columns(graph, rows, &Vec::from_iter(terms.iter().map(|&(column, _)| column as i64)));
    let first = Vec::from_iter(scales.iter().map(|scale| scale.squeeze.unwrap_or(scale.standard)));
    let mut values = standardised(graph, raw.clone(), element, &first);
    if scales.iter().any(|scale| scale.squeeze.is_some()) {
        let squeezed = graph.apply("Asinh", &[&values]);
        let squeezed = standardised(
            graph,
            squeezed,
            Element::Float,
            &Vec::from_iter(scales.iter().map(|own| own.standard)),
        );
        let flags = each(graph, &|scale| f64::from(scale.squeeze.is_some()));
        let is_squeezed = by_column(graph, "Greater", &flags, &[0.0]);
        values = graph.apply("Where", &[&is_squeezed, &squeezed, &values]);
    }
    for (operator, side) in [("Min", 1.0), ("Max", -1.0)] {
        let bounds = each(graph, &|scale| side * scale.reach);
        values = graph.apply(operator, &[&values, &bounds]);
    }
    if scales.iter().all(|scale| scale.code.is_none()) {
        return values;
    }
    let is_code = equals(graph, &raw, element, scales.iter().map(|scale| scale.code));
    let at_code = graph
        .floats(&[terms.len()], terms.iter().map(|(_, term)| f64::from(matches!(term, Term::Equals(_)))));
    graph.apply("Where", &[&is_code, &at_code, &values])
}

/// Whether each column of `rows` has its own one of `values`, if it has one.
fn equals(
    graph: &mut Graph,
    rows: &Value,
    element: Element,
    values: impl ExactSizeIterator<Item = Option<f64>>,
) -> Value {
    let values = graph.reals(element, &[values.len()], values.map(|value| value.unwrap_or(f64::NAN)));
    graph.apply("Equal", &[rows, &values])
}

fn standardised(graph: &mut Graph, mut rows: Value, element: Element, standards: &[Standard]) -> Value {
    let rounded = |mean: f64| if element == Element::Float { f64::from(mean as f32) } else { mean };
    // The mean comes off in two parts, so that its rounding does not show beside a small scale.
    let operands = |&Standard { mean, sd }: &Standard| {
        [rounded(mean), mean - rounded(mean), if sd > 0.0 { sd.recip() } else { 0.0 }]
    };
    for (step, operator) in ["Sub", "Sub", "Mul"].into_iter().enumerate() {
        let values = graph.reals(
            element,
            &[standards.len()],
            standards.iter().map(|standard| operands(standard)[step]),
        );
        rows = graph.apply(operator, &[&rows, &values]);
    }
    if element != Element::Float {
        rows = as_floats(graph, &rows);
    }
    rows
}

fn pixels(graph: &mut Graph, shape: ImageShape, is_white_255: bool, brightest: Option<f32>) -> Value {
    let values = flat_input(graph, &[shape.height, shape.width, shape.channels]);
    let mut white = graph.floats(&[], [255.0]);
    if !is_white_255 {
        let largest = graph.apply_with("ReduceMax", &[&values], &[("axes", Attribute::Ints(&[1]))]);
        let is_dim = by_column(graph, "Less", &largest, &[2.0]);
        let one = graph.floats(&[], [1.0]);
        white = graph.apply("Where", &[&is_dim, &one, &white]);
    }
    let levels = graph.apply("Div", &[&values, &white]);
    if let Some(brightest) = brightest {
        return by_column(graph, "Div", &levels, &[brightest]);
    }
    let levels = clipped(graph, &levels, [0.0, 1.0]);
    let bytes = by_column(graph, "Mul", &levels, &[255.0]);
    let bytes = by_column(graph, "Add", &bytes, &[0.5]);
    let bytes = graph.apply("Floor", &[&bytes]);
    // A product, as in training: a quotient rounds otherwise, and a window would take that for part of an object.
    by_column(graph, "Mul", &bytes, &[1.0_f32 / 255.0])
}

/// Numbers come in one matrix and categories in another. What they give is joined, then put in the network's order.
fn table(graph: &mut Graph, sources: &[NumericColumn], metadata: &mut Metadata) -> Value {
    let numbers = Vec::from_iter(sources.iter().filter(|column| !column.terms.is_empty()));
    let categories = Vec::from_iter(sources.iter().filter(|column| column.levels > 0));
    let first_gap: usize = numbers.iter().map(|column| column.terms.len()).sum();
    let (mut terms, mut gaps, mut levels) = (0.., first_gap.., first_gap + numbers.len()..);
    let mut order = Vec::new();
    for column in sources {
        order.extend(terms.by_ref().take(column.terms.len()));
        order.extend(gaps.by_ref().take(column.terms.len().min(1)).filter(|_| column.has_gaps));
        order.extend(levels.by_ref().take(column.levels));
    }
    let names =
        |columns: &[&NumericColumn]| json!(Vec::from_iter(columns.iter().map(|own| &own.name))).to_string();
    let mut parts = Vec::new();
    if !numbers.is_empty() {
        metadata.push(("input_columns", names(&numbers)));
        parts.extend(values_and_gaps(graph, &numbers));
    }
    if !categories.is_empty() {
        metadata.push(("categories_columns", names(&categories)));
        let cells = graph.input("categories", Element::Text, &[categories.len()]);
        parts.extend((0..).zip(categories).map(|(place, column)| one_hot(graph, &cells, place, column)));
    }
    let joined = graph.apply_with("Concat", &Vec::from_iter(&parts), &[("axis", Attribute::Int(1))]);
    columns(graph, &joined, &Vec::from_iter(order.into_iter().map(|place| place as i64)))
}

/// The inputs of the `numbers`, with 0 for a gap; and for each number, 1 where it has one.
fn values_and_gaps(graph: &mut Graph, numbers: &[&NumericColumn]) -> [Value; 2] {
    let of_column = |(place, column): (usize, &&NumericColumn)| {
        column.terms.clone().into_iter().map(move |term| (place, term))
    };
    let terms = Vec::from_iter(numbers.iter().enumerate().flat_map(of_column));
    let suits_f32 = |(_, term): &(usize, Term)| {
        let Term::Scaled(scale) = term else { return true };
        let Standard { mean, sd } = scale.squeeze.unwrap_or(scale.standard);
        sd == 0.0 || (mean.abs() <= MOST_SCALES_FROM_ZERO * sd && (1e-30..1e30).contains(&sd))
    };
    let element = if terms.iter().all(suits_f32) { Element::Float } else { Element::Double };
    let input = graph.input(INPUT, element, &[numbers.len()]);
    let narrow = as_floats(graph, &input);
    let mut is_missing = graph.apply("IsNaN", &[&narrow]);
    for marker in 0..numbers.iter().map(|column| column.markers.len()).max().unwrap_or(0) {
        let is_marker =
            equals(graph, &input, element, numbers.iter().map(|own| own.markers.get(marker).copied()));
        is_missing = graph.apply("Or", &[&is_missing, &is_marker]);
    }
    let values = of_terms(graph, &input, element, &terms);
    let is_blank = columns(graph, &is_missing, &Vec::from_iter(terms.iter().map(|&(place, _)| place as i64)));
    let zero = graph.floats(&[], [0.0]);
    [graph.apply("Where", &[&is_blank, &zero, &values]), as_floats(graph, &is_missing)]
}

/// Of the column at `place`. A category that training did not see gives zeros.
fn one_hot(graph: &mut Graph, cells: &Value, place: i64, source: &NumericColumn) -> Value {
    let known = source.spellings.iter().map(|(spelling, &level)| (spelling.clone(), level as i64));
    let (spellings, codes): (Vec<String>, Vec<i64>) = known.unzip();
    let settings = [
        ("keys_strings", Attribute::Texts(&spellings)),
        ("values_int64s", Attribute::Ints(&codes)),
        ("default_int64", Attribute::Int(-1)),
    ];
    let column = columns(graph, cells, &[place]);
    let found = graph.apply_with("LabelEncoder", &[&column], &settings);
    let all = graph.ints(&Vec::from_iter(0..source.levels as i64));
    let matches = graph.apply("Equal", &[&found, &all]);
    as_floats(graph, &matches)
}
