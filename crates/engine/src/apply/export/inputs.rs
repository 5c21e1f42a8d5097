//! The graph's inputs, and the preprocessing that makes a network's rows of them.

use std::collections::BTreeMap;

use causalrep_data::{ImageShape, Numeric, NumericColumn, Scale, Standard};
use causalrep_interop::onnx::{Attribute, Element, Graph, Value};
use serde_json::json;

use super::{Metadata, by_column};

const INPUT: &str = "input";
/// Rounded to `f32`, a column that is further than this many scales from zero would be off by 1e-4 of a scale.
const MOST_SCALES_FROM_ZERO: f64 = 1000.0;

pub(super) fn preprocessed(graph: &mut Graph, numeric: Numeric, metadata: &mut Metadata) -> Value {
    match numeric {
        Numeric::Scaled(shape, standards, is_wide) => {
            let element = if is_wide { Element::Double } else { Element::Float };
            let input = graph.input(INPUT, element, &shape);
            let rows = flattened(graph, input, &shape);
            standardised(graph, rows, element, &standards)
        }
        Numeric::Selected(width, kept) => {
            let (places, standards): (Vec<i64>, Vec<_>) =
                kept.into_iter().map(|(column, standard)| (i64::from(column), standard)).unzip();
            let all = flat_input(graph, &[width]);
            let rows = columns(graph, &all, &places);
            standardised(graph, rows, Element::Float, &standards)
        }
        Numeric::Pixels(shape, is_white_255) => pixels(graph, shape, is_white_255),
        Numeric::Terms(terms, keeps_counts) => {
            metadata.push(("terms", json!(terms).to_string()));
            let counts = flat_input(graph, &[terms.len()]);
            if keeps_counts { counts } else { clipped(graph, &counts, [0.0, 1.0]) }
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
    graph.apply_with("Cast", &[values], &[("to", Attribute::Int(Element::Float as i64))])
}

fn clipped(graph: &mut Graph, values: &Value, bounds: [f64; 2]) -> Value {
    let [least, most] = bounds.map(|bound| graph.floats(&[], [bound]));
    graph.apply("Clip", &[values, &least, &most])
}

fn standardised(graph: &mut Graph, rows: Value, element: Element, standards: &[Standard]) -> Value {
    let rows = unclipped(graph, rows, element, standards);
    clipped(graph, &rows, [-Standard::CLIP, Standard::CLIP])
}

fn unclipped(graph: &mut Graph, mut rows: Value, element: Element, standards: &[Standard]) -> Value {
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

fn pixels(graph: &mut Graph, shape: ImageShape, is_white_255: bool) -> Value {
    let values = flat_input(graph, &[shape.height, shape.width, shape.channels]);
    let mut white = graph.floats(&[], [255.0]);
    if !is_white_255 {
        let brightest = graph.apply_with("ReduceMax", &[&values], &[("axes", Attribute::Ints(&[1]))]);
        let is_dim = by_column(graph, "Less", &brightest, &[2.0]);
        let one = graph.floats(&[], [1.0]);
        white = graph.apply("Where", &[&is_dim, &one, &white]);
    }
    let levels = graph.apply("Div", &[&values, &white]);
    let levels = clipped(graph, &levels, [0.0, 1.0]);
    let bytes = by_column(graph, "Mul", &levels, &[255.0]);
    let bytes = by_column(graph, "Add", &bytes, &[0.5]);
    let bytes = graph.apply("Floor", &[&bytes]);
    by_column(graph, "Div", &bytes, &[255.0])
}

/// Numbers come in one matrix and categories in another. What they give is joined, then put in the network's order.
fn table(graph: &mut Graph, sources: &[(String, NumericColumn)], metadata: &mut Metadata) -> Value {
    let count =
        sources.iter().filter(|(_, column)| matches!(column, NumericColumn::Number(..))).count() as i64;
    let mut numbers = Vec::new();
    let mut categories = Vec::new();
    let mut order = Vec::new();
    let mut next = 2 * count;
    for (name, column) in sources {
        match column {
            NumericColumn::Terms => {}
            &NumericColumn::Number(scale, has_indicator) => {
                order.push(numbers.len() as i64);
                order.extend(has_indicator.then_some(count + numbers.len() as i64));
                numbers.push((name, scale));
            }
            NumericColumn::Categories(levels) => {
                order.extend((next..).take(levels.len()));
                next += levels.len() as i64;
                categories.push((name, levels));
            }
        }
    }
    let mut parts = Vec::new();
    if !numbers.is_empty() {
        let (names, scales): (Vec<_>, Vec<_>) = numbers.into_iter().unzip();
        metadata.push(("input_columns", json!(names).to_string()));
        parts.extend(values_and_gaps(graph, &scales));
    }
    if !categories.is_empty() {
        let (names, levels): (Vec<_>, Vec<_>) = categories.into_iter().unzip();
        metadata.push(("categories_columns", json!(names).to_string()));
        let cells = graph.input("categories", Element::Text, &[names.len()]);
        parts.extend((0..).zip(levels).map(|(place, levels)| one_hot(graph, &cells, place, levels)));
    }
    let joined = graph.apply_with("Concat", &Vec::from_iter(&parts), &[("axis", Attribute::Int(1))]);
    columns(graph, &joined, &order)
}

/// The standardised numbers with 0 for NaN, and 1 where there was one.
fn values_and_gaps(graph: &mut Graph, scales: &[Scale]) -> [Value; 2] {
    let standards = &Vec::from_iter(scales.iter().map(|scale| scale.squeeze.unwrap_or(scale.standard)));
    let suits_f32 = |&Standard { mean, sd }: &Standard| {
        sd == 0.0 || (mean.abs() <= MOST_SCALES_FROM_ZERO * sd && (1e-30..1e30).contains(&sd))
    };
    let element = if standards.iter().all(suits_f32) { Element::Float } else { Element::Double };
    let input = graph.input(INPUT, element, &[standards.len()]);
    let narrow = as_floats(graph, &input);
    let mut is_missing = graph.apply("IsNaN", &[&narrow]);
    if scales.iter().any(|scale| scale.code.is_some()) {
        let codes =
            graph.reals(element, &[scales.len()], scales.iter().map(|scale| scale.code.unwrap_or(f64::NAN)));
        let is_code = graph.apply("Equal", &[&input, &codes]);
        is_missing = graph.apply("Or", &[&is_missing, &is_code]);
    }
    let zero = graph.floats(&[], [0.0]);
    let mut values = unclipped(graph, input, element, standards);
    if scales.iter().any(|scale| scale.squeeze.is_some()) {
        let squeezed = graph.apply("Asinh", &[&values]);
        let squeezed = unclipped(
            graph,
            squeezed,
            Element::Float,
            &Vec::from_iter(scales.iter().map(|scale| scale.standard)),
        );
        let flags =
            graph.floats(&[scales.len()], scales.iter().map(|scale| f64::from(scale.squeeze.is_some())));
        let is_squeezed = graph.apply("Greater", &[&flags, &zero]);
        values = graph.apply("Where", &[&is_squeezed, &squeezed, &values]);
    }
    let values = clipped(graph, &values, [-Standard::CLIP, Standard::CLIP]);
    [graph.apply("Where", &[&is_missing, &zero, &values]), as_floats(graph, &is_missing)]
}

/// Of the column at `place`. A category that training did not see gives zeros.
fn one_hot(graph: &mut Graph, cells: &Value, place: i64, levels: &[[String; 2]]) -> Value {
    let known =
        (0..).zip(levels).flat_map(|(code, spellings)| spellings.clone().map(|spelling| (spelling, code)));
    let (spellings, codes): (Vec<String>, Vec<i64>) = BTreeMap::from_iter(known).into_iter().unzip();
    let settings = [
        ("keys_strings", Attribute::Texts(&spellings)),
        ("values_int64s", Attribute::Ints(&codes)),
        ("default_int64", Attribute::Int(-1)),
    ];
    let column = columns(graph, cells, &[place]);
    let found = graph.apply_with("LabelEncoder", &[&column], &settings);
    let all = graph.ints(&Vec::from_iter(0..levels.len() as i64));
    let matches = graph.apply("Equal", &[&found, &all]);
    as_floats(graph, &matches)
}
