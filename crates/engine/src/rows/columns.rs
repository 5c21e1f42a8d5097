//! What kind of numbers the inputs are.

use causalrep_data::{Form, Inputs, Numeric, NumericColumn, Previews, Term};

use super::TrainingSet;

const SAMPLE: usize = 1024;
/// A rarer value is an outlier of a constant column, as in the corner of an image.
const LEAST_SHARE: f64 = 0.01;
/// Fewer columns are more likely measurements than an embedding.
const LEAST_EMBEDDING_WIDTH: usize = 16;
/// Columns are in one unit if the first and last deciles of their spreads differ by no more than this factor.
const ONE_UNIT: f64 = 10.0;
/// More is the background of a flattened image, or counts.
const MOST_AT_FLOOR: f64 = 0.3;

/// The values that a column takes other than zero, while there are at most two.
#[derive(Clone, Default)]
struct Seen {
    counts: [(f32, usize); 2],
    has_more: bool,
}

impl TrainingSet<'_> {
    /// Whether each input takes exactly two values.
    pub fn two_valued_inputs(&self) -> Vec<bool> {
        let rows = self.rows.sample(SAMPLE);
        let mut columns = vec![Seen::default(); self.inputs.width()];
        for &row in rows {
            self.inputs.visit(row, |column, value| {
                let Seen { counts, has_more } = &mut columns[column];
                match counts.iter_mut().find(|(known, count)| *count == 0 || *known == value) {
                    _ if value == 0.0 => {}
                    Some(entry) => *entry = (value, entry.1 + 1),
                    None => *has_more = true,
                }
            });
        }
        let takes_two = |&Seen { counts: [(_, first), (_, second)], has_more }: &Seen| {
            let mut sizes = [first, second, rows.len() - first - second];
            sizes.sort_unstable();
            !has_more && sizes[0] == 0 && sizes[1] as f64 >= LEAST_SHARE * rows.len() as f64
        };
        columns.iter().map(takes_two).collect()
    }

    /// Whether rows are an encoder's output, or many continuous columns that mean nothing one by one.
    pub fn is_flat(&self) -> bool {
        let is_unnamed = match self.form() {
            Form::Embedding => return true,
            Form::Images(_) | Form::Text => false,
            Form::Array => true,
            Form::Table => !matches!(self.previews, Previews::Inputs) || self.is_vector(),
        };
        is_unnamed
            && matches!(self.inputs, Inputs::Dense(_))
            && self.inputs.width() >= LEAST_EMBEDDING_WIDTH
            && !self.two_valued_inputs().contains(&true)
    }

    /// Whether they are flat, and neither pixels nor counts.
    pub fn is_embedding(&self) -> bool {
        self.form() == Form::Embedding || (self.is_flat() && self.share_at_floor() < MOST_AT_FLOOR)
    }

    /// Whether a table's columns are the entries of one vector: numbered, and in one unit, as those of sensors are not.
    fn is_vector(&self) -> bool {
        let stem = |name: &'_ str| {
            let rest = name.trim_end_matches(']').strip_suffix(|c: char| c.is_ascii_digit());
            rest.map(|rest| rest.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned())
        };
        let stems = Vec::from_iter(self.preprocessor.sources().iter().map(|(name, _)| stem(name)));
        if stems.iter().any(|stem| stem.is_none() || *stem != stems[0]) {
            return false;
        }
        let Numeric::Table(columns) = self.preprocessor.numeric() else { return false };
        let spread = |column: &NumericColumn| match column.terms.first()? {
            Term::Scaled(scale) => Some(scale.standard.sd),
            Term::Equals(_) => None,
        };
        let mut spreads = columns.iter().map(spread).collect::<Option<Vec<_>>>().unwrap_or_default();
        spreads.sort_by(f64::total_cmp);
        let tenth = spreads.len() / 10;
        spreads
            .get(tenth)
            .zip(spreads.iter().rev().nth(tenth))
            .is_some_and(|(low, high)| *high <= ONE_UNIT * low)
    }

    /// The share of dense values that are the least of their column.
    fn share_at_floor(&self) -> f64 {
        let rows = self.rows.sample(SAMPLE);
        let mut floors = vec![(f32::INFINITY, 0); self.inputs.width()];
        for &row in rows {
            self.inputs.visit(row, |column, value| match &mut floors[column] {
                floor if value < floor.0 => *floor = (value, 1),
                floor => floor.1 += usize::from(value == floor.0),
            });
        }
        floors.iter().map(|&(_, count)| count).sum::<usize>() as f64 / (rows.len() * floors.len()) as f64
    }
}
