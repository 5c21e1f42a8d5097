//! A config's dataset as plain arrays.

use causalrep_data::{Form, Inputs, Labels, Preprocessor, Target};
use causalrep_runs::Config;
use serde_json::{Value, json};

use crate::backend::Compute;
use crate::error::Error;
use crate::monitor::{Monitor, Progress};
use crate::rows::crossed_partitions;
use crate::setup;

/// Some rows as a network reads them.
pub enum Values {
    /// Row by row.
    Dense(Vec<f32>),
    /// The `indptr`, `indices` and `data` of a CSR matrix.
    Sparse(Vec<u64>, Vec<u32>, Vec<f32>),
}

/// The training rows, or a split.
pub struct Arrays {
    /// Its inputs.
    pub values: Values,
    /// Its `name` and `rows`, and any `y`, `groups` and `factors`.
    pub description: Value,
}

fn values_of(inputs: &Inputs) -> Result<Values, Error> {
    let rows = Vec::from_iter(0..inputs.rows());
    let Inputs::Sparse(sparse) = inputs else {
        let values = inputs.batch(&rows);
        return Ok(inputs.check_reads().map(|()| Values::Dense(values))?);
    };
    let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in rows {
        columns.extend(sparse.row(row).iter().map(|entry| entry.0));
        values.extend(sparse.row(row).iter().map(|entry| entry.1));
        starts.push(values.len() as u64);
    }
    Ok(Values::Sparse(starts, columns, values))
}

fn arrays(name: &str, inputs: &Inputs, mut description: Value) -> Result<Arrays, Error> {
    (description["name"], description["rows"]) = (name.into(), inputs.rows().into());
    Ok(Arrays { values: values_of(inputs)?, description })
}

fn described(description: &str, inputs: &Preprocessor, classes: &[String]) -> Value {
    let (shape, names) = match inputs.form() {
        Form::Images(_) => (inputs.row_shape(), Vec::new()),
        _ => (vec![inputs.width()], inputs.names()),
    };
    json!({ "description": description, "shape": shape, "names": names, "classes": classes })
}

/// A description of the dataset of `config`, and its training rows followed by each split.
pub fn dataset(
    config: &Config,
    progress: impl Fn(Progress) + Send + Sync + 'static,
) -> Result<(Value, Vec<Arrays>), Error> {
    config.validate()?;
    let (compute, monitor) = (Compute::for_config(config)?, Monitor::new(progress));
    if config.disentangles() {
        let dataset = setup::load_unlabelled(config, &compute, &monitor)?.dataset;
        let mut all = vec![arrays("train", &dataset.train, json!({}))?];
        for split in &dataset.splits {
            let factors = split.factors.as_ref().map(|own| json!([own.names, own.values]));
            all.push(arrays(&split.name, &split.inputs, json!({ "factors": factors }))?);
        }
        return Ok((described(&dataset.description, &dataset.preprocessor, &[]), all));
    }
    let dataset = setup::load(config, &compute, &monitor)?.dataset;
    let labelled = |labels: &Labels, groups: Option<(&[String], &[usize])>| {
        let y = match labels {
            _ if config.lacks_labels() => Value::Null,
            Labels::Classes(classes) => json!(classes),
            Labels::Values(values) => json!(values),
        };
        json!({ "y": y, "groups": groups.filter(|(names, _)| names.len() > 1) })
    };
    let groups = crossed_partitions(&dataset.provenance.groups);
    let groups = groups.as_ref().map(|own| (&own.values[..], &own.codes[..]));
    let mut all = vec![arrays("train", &dataset.train.inputs, labelled(&dataset.train.labels, groups))?];
    for split in &dataset.splits {
        let known = labelled(&split.examples.labels, Some((&dataset.attributes, &split.attributes)));
        all.push(arrays(&split.name, &split.examples.inputs, known)?);
    }
    let classes = if let Target::Classes(names) = &dataset.target { &names[..] } else { &[] };
    Ok((described(&dataset.description, &dataset.preprocessor, classes), all))
}
