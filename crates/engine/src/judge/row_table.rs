//! `rows.csv`: each row's number, key, split, label, prediction, factor values and weight.

use causalrep_data::{Dataset, Identities, Labels, Partition, Target};
use causalrep_metrics::linalg::{self, Matrix};
use causalrep_runs::as_text;
use causalrep_runs::config::Method;
use causalrep_runs::metrics::GroupsBy;

use super::evaluate::Tested;
use super::readings::{Reading, Readings};
use crate::apply::{CsvWriter, Output};
use crate::error::Error;
use crate::pinpoint::Confounder;
use crate::rows::crossed_partitions;

const CHUNK: usize = 4096;
/// With more classes, their probabilities would dwarf the rest.
const MOST_PROBABILITIES: usize = 20;

/// A line for each row of each split, which can be written as CSV.
#[derive(Debug, Clone, Default)]
pub struct RowTable {
    /// Of each line: its file's turn, and its place in that file.
    lines: Vec<[usize; 2]>,
    columns: Vec<Column>,
    /// What the values of text columns stand for.
    texts: Vec<String>,
}

#[derive(Debug, Clone)]
struct Column {
    name: String,
    kind: Kind,
    /// A line with NaN, or past the end, has no value.
    values: Vec<f64>,
}

#[derive(Debug, Clone, Copy)]
enum Kind {
    Text,
    Exact,
    Rounded,
}

impl RowTable {
    /// Starts with the training rows of `dataset`. The methods that add columns then add to those.
    pub(crate) fn of_training(dataset: &Dataset) -> Self {
        let mut table = Self::default();
        table.begin("train", 0, &dataset.places(), &dataset.identities());
        // One class stands for no label.
        if !matches!(&dataset.target, Target::Classes(names) if names.len() == 1) {
            table.labels("label", &dataset.target, &dataset.train.labels);
        }
        table
    }

    /// Adds the lines of a split, with the predictions of `method`.
    pub(super) fn add_split(&mut self, dataset: &Dataset, tested: &Tested, method: Method) {
        let is_aside = dataset.provenance.places.as_ref().is_some_and(|[_, aside]| !aside.is_empty());
        self.begin(
            &tested.summary.name,
            if is_aside { 0 } else { self.lines.len() },
            &tested.places,
            &tested.identities,
        );
        self.labels("label", &dataset.target, &tested.labels);
        tested.outputs.get(&method).into_iter().for_each(|outputs| self.outputs(&dataset.target, outputs));
        for (name, partition) in [
            ("group", Some(&tested.groups.partition).filter(|_| tested.groups.by == GroupsBy::Columns)),
            ("fold", tested.folds.as_ref()),
        ] {
            partition
                .filter(|own| own.values.len() > 1)
                .into_iter()
                .for_each(|own| self.partition(name, own));
        }
        if tested.summary.shared_rows > 0 {
            self.add("shared", Kind::Exact, tested.is_shared.iter().map(|&is_shared| f64::from(is_shared)));
        }
    }

    /// The factors of the last split.
    pub(super) fn factors(&mut self, readings: &Readings) {
        for ((factor, reading), number) in readings.iter().zip(1..) {
            let name = format!("factor_{number}");
            match reading {
                Some(Reading::Given { names, codes }) => self.names(&name, names, codes),
                Some(Reading::Estimated(codes)) => {
                    factor.value_names().iter().for_each(|names| self.names(&name, names, codes));
                }
                Some(Reading::Scores(scores)) => self.numbers(&name, scores),
                None => {}
            }
        }
    }

    fn begin(&mut self, split: &str, file: usize, places: &[usize], identities: &Identities) {
        self.lines.extend(places.iter().map(|&place| [file, place]));
        self.add("row", Kind::Exact, places.iter().map(|&place| (place + 1) as f64));
        identities
            .keys()
            .into_iter()
            .for_each(|keys| self.names("key", keys, &Vec::from_iter(0..keys.len())));
        self.names("split", &[split.to_owned()], &vec![0; places.len()]);
    }

    pub(crate) fn labels(&mut self, name: &str, target: &Target, labels: &Labels) {
        match (target, labels) {
            (Target::Classes(names), Labels::Classes(classes)) => self.names(name, names, classes),
            (_, Labels::Values(values)) => self.add(name, Kind::Exact, values.iter().copied()),
            (Target::Continuous, Labels::Classes(_)) => {}
        }
    }

    /// From the probability of each class, or the predicted value.
    pub(super) fn outputs(&mut self, target: &Target, outputs: &Matrix) {
        let Target::Classes(names) = target else {
            return self.numbers("prediction", outputs.col_as_slice(0));
        };
        self.names("prediction", names, &linalg::argmax(outputs));
        for (class, name) in names.iter().enumerate().filter(|_| names.len() <= MOST_PROBABILITIES) {
            self.numbers(&format!("probability_{name}"), outputs.col_as_slice(class));
        }
    }

    /// The training rows' groups, factors and weights.
    pub(crate) fn confounder(&mut self, dataset: &Dataset, confounder: &Confounder, weights: &[f64]) {
        crossed_partitions(&dataset.provenance.groups)
            .into_iter()
            .for_each(|groups| self.partition("group", &groups));
        for (factor, number) in confounder.factors.iter().zip(1..) {
            let name = format!("factor_{number}");
            match factor.values {
                Some(_) => self.partition(&name, &factor.bare_partition()),
                None => self.numbers(&name, factor.scores.col_as_slice(0)),
            }
        }
        self.numbers("weight", weights);
    }

    fn partition(&mut self, name: &str, partition: &Partition) {
        self.names(name, &partition.values, &partition.codes);
    }

    fn names(&mut self, name: &str, texts: &[String], codes: &[usize]) {
        let first = self.texts.len();
        self.texts.extend(texts.iter().map(|text| as_text(text)));
        self.add(name, Kind::Text, codes.iter().map(|code| (first + code) as f64));
    }

    pub(crate) fn numbers(&mut self, name: &str, values: &[f64]) {
        self.add(name, Kind::Rounded, values.iter().copied());
    }

    /// The `values` are of the last lines.
    fn add(&mut self, name: &str, kind: Kind, values: impl ExactSizeIterator<Item = f64>) {
        let place = self.columns.iter().position(|column| column.name == name).unwrap_or(self.columns.len());
        if place == self.columns.len() {
            self.columns.push(Column { name: name.into(), kind, values: Vec::new() });
        }
        let own = &mut self.columns[place].values;
        own.resize(self.lines.len().saturating_sub(values.len()), f64::NAN);
        own.extend(values);
    }

    /// Writes it as CSV, each file's rows in their order.
    pub fn write(&self, output: &Output) -> Result<(), Error> {
        let mut writer =
            CsvWriter::new(output, self.columns.iter().map(|column| column.name.clone()).collect())?;
        let mut order: Vec<usize> = (0..self.lines.len()).collect();
        order.sort_by_key(|&line| self.lines[line]);
        let cell = |column: &Column, line: usize| match (
            column.values.get(line).filter(|value| !value.is_nan()),
            column.kind,
        ) {
            (None, _) => String::new(),
            (Some(&place), Kind::Text) => self.texts[place as usize].clone(),
            (Some(value), Kind::Exact) => value.to_string(),
            (Some(&value), Kind::Rounded) => (value as f32).to_string(),
        };
        for lines in order.chunks(CHUNK) {
            writer.write(None, lines.len(), |row| {
                self.columns.iter().map(|column| cell(column, lines[row])).collect()
            })?;
        }
        writer.finish()
    }
}
