//! Whether new rows are on the scale of the training rows, and have any of their words.

use super::flat::Flat;
use super::{Encoding, Preprocessor};
use crate::notes::Notes;
use crate::rows::Inputs;
use crate::survey::amounts::Term;
use crate::survey::moments::{Moments, Standard};
use crate::wording::listed;

/// With fewer values, only those that are far out say anything.
const LEAST_VALUES: usize = 20;
/// The share of rows or of values that is worth a note.
const NOTED: f64 = 0.25;
/// In training's standard deviations: how far the values may lie from its mean, and how close together.
const FARTHEST: f64 = 4.0;
const NARROWEST: f64 = 0.02;
/// In the same unit, a single value that is far out.
const FAR: f32 = 10.0;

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
    far: usize,
    last: f32,
    changes: usize,
}

impl Watch {
    pub fn new(preprocessor: &Preprocessor) -> Self {
        let mut watch = Self { inputs: Vec::new(), rows: 0, wordless: None, shares_scale: false };
        match &preprocessor.encoding {
            // Where far values flatten a column's linear input, its compressed one shows its scale.
            Encoding::Table(columns) => {
                for column in &columns.columns {
                    let (start, end) = (watch.inputs.len(), watch.inputs.len() + column.width());
                    watch.inputs.resize(end, None);
                    if let Some(amount) = &column.amount {
                        watch.inputs[start + usize::from(!amount.added.is_empty())] = Some(Values::default());
                    }
                }
            }
            Encoding::Array(Flat { scaling, added, .. }) => {
                watch.inputs = vec![Some(Values::default()); scaling.width()];
                for (column, term) in added {
                    watch.inputs[*column] = None;
                    watch.inputs.push(matches!(term, Term::Scaled(_)).then(Values::default));
                }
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
                    values.far += usize::from(value.abs() >= FAR);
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
        let is_odd = |Values { moments, far, changes, .. }: &Values| {
            let Standard { mean, sd } = moments.standard();
            let is_narrow = sd < NARROWEST && 2 * changes > moments.count && !self.shares_scale;
            *far as f64 > NOTED * moments.count as f64
                || (moments.count >= LEAST_VALUES && (mean.hypot(sd) > FARTHEST || is_narrow))
        };
        let odd = Vec::from_iter(
            (0..self.inputs.len()).filter(|&input| self.inputs[input].as_ref().is_some_and(is_odd)),
        );
        if !odd.is_empty() {
            let names = names();
            notes.add(format!(
                "In {file}, the values of {} are on another scale than in training; check their units.",
                listed(&Vec::from_iter(odd.iter().map(|&input| &names[input])))
            ));
        }
    }
}
