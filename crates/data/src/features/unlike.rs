//! Whether new rows are on the scale of the training rows, and have any of their words.

use super::columns::Coding;
use super::{Encoding, Preprocessor};
use crate::notes::Notes;
use crate::rows::Inputs;
use crate::survey::moments::{Moments, Standard};
use crate::wording::listed;

/// With fewer values, only those that were clipped say anything.
const LEAST_VALUES: usize = 20;
/// The share of rows or of values that is worth a note.
const NOTED: f64 = 0.25;
/// In training's standard deviations: how far the values may lie from its mean, and how close together.
const FARTHEST: f64 = 4.0;
const NARROWEST: f64 = 0.02;

/// What new rows have been like so far.
pub(super) struct Watch {
    /// For each input, unless it is not a standardised number.
    inputs: Vec<Option<Values>>,
    rows: usize,
    /// For text, the rows with no known term.
    wordless: Option<usize>,
    /// Columns that share a scale may be narrow in training too.
    shares_scale: bool,
}

#[derive(Clone, Default)]
struct Values {
    moments: Moments,
    clipped: usize,
    last: f32,
    changes: usize,
}

impl Watch {
    pub fn new(preprocessor: &Preprocessor) -> Self {
        let mut watch = Self { inputs: Vec::new(), rows: 0, wordless: None, shares_scale: false };
        match &preprocessor.encoding {
            Encoding::Table(columns) => {
                for column in &columns.0 {
                    let end = watch.inputs.len() + column.coding.width();
                    watch.inputs.extend(
                        matches!(column.coding, Coding::Number { .. }).then(|| Some(Values::default())),
                    );
                    watch.inputs.resize(end, None);
                }
            }
            Encoding::Array { scaling, .. } => {
                watch.inputs = vec![Some(Values::default()); scaling.width()];
                let scales =
                    Vec::from_iter(scaling.columns().iter().map(|column| column.sd).filter(|&sd| sd > 0.0));
                watch.shares_scale = scales.len() > 1 && scales.iter().all(|&sd| sd == scales[0]);
            }
            Encoding::Text(_) => watch.wordless = Some(0),
            _ => {}
        }
        watch
    }

    pub fn add(&mut self, inputs: &Inputs) {
        self.rows += inputs.rows();
        if self.inputs.is_empty() && self.wordless.is_none() {
            return;
        }
        for row in 0..inputs.rows() {
            let mut is_blank = true;
            inputs.visit(row, |input, value| {
                is_blank = false;
                // A gap is a zero.
                if let Some(Some(values)) = self.inputs.get_mut(input).filter(|_| value != 0.0) {
                    values.moments.add(value.into());
                    values.clipped += usize::from(f64::from(value.abs()) >= Standard::CLIP);
                    values.changes += usize::from(std::mem::replace(&mut values.last, value) != value);
                }
            });
            self.wordless.iter_mut().for_each(|count| *count += usize::from(is_blank));
        }
    }

    /// `names` are the inputs'.
    pub fn note(&self, file: &str, names: impl FnOnce() -> Vec<String>, notes: &Notes) {
        if let Some(count) = self.wordless.filter(|&count| count as f64 > NOTED * self.rows as f64) {
            let rows = self.rows;
            notes.add(format!("{count} of the {rows} texts of {file} have no word that training saw, so they all get one result."));
        }
        let is_odd = |Values { moments, clipped, changes, .. }: &Values| {
            let Standard { mean, sd } = moments.standard();
            let is_narrow = sd < NARROWEST && 2 * changes > moments.count && !self.shares_scale;
            *clipped as f64 > NOTED * moments.count as f64
                || (moments.count >= LEAST_VALUES && (mean.hypot(sd) > FARTHEST || is_narrow))
        };
        let odd = Vec::from_iter(
            (0..self.inputs.len()).filter(|&input| self.inputs[input].as_ref().is_some_and(is_odd)),
        );
        if !odd.is_empty() {
            let names = names();
            notes.add(format!(
                "In {file}, the values of {} are on another scale than in training; check their units. Values are clipped \
                 at 10 standard deviations.",
                listed(&Vec::from_iter(odd.iter().map(|&input| &names[input])))
            ));
        }
    }
}
