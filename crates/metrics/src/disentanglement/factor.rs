use super::column::{BINS, binned, on_unit_scale};
use crate::{Matrix, NumericError, linalg};

/// An ordered factor with more values than this is taken to be continuous.
const MAX_LEVELS: usize = 256;
/// So is one with more values than bins, if they have fewer rows than this on average.
const LEAST_ROWS_PER_LEVEL: usize = 4;

/// One true factor of variation, with a value for each row.
#[derive(Debug, Clone)]
pub struct Factor {
    /// On [0, 1] if the factor is ordered, else the number of the row's level.
    pub(super) values: Vec<f64>,
    /// The rows at each level. None is empty.
    pub(super) members: Vec<Vec<usize>>,
    pub(super) is_ordered: bool,
    is_binned: bool,
}

impl Factor {
    /// The values of a factor that is not `ordered` only name its categories.
    pub fn new(values: &[f64], ordered: bool) -> Result<Self, NumericError> {
        NumericError::check_values("the factors", &linalg::column(values))?;
        let mut members = rows_by_value(values);
        let most = (values.len() / LEAST_ROWS_PER_LEVEL).clamp(BINS, MAX_LEVELS);
        let is_binned = ordered && members.len() > most;
        if is_binned {
            members = rows_by_value(&binned(values).into_iter().map(|bin| bin as f64).collect::<Vec<_>>());
        }
        let mut factor = Self { values: on_unit_scale(values).0, members, is_ordered: ordered, is_binned };
        factor.number_levels();
        Ok(factor)
    }

    /// The same factor on these `rows` alone, with the same bins.
    pub(super) fn of_rows(&self, rows: &[usize]) -> Self {
        let mut levels = vec![0.0; self.values.len()];
        for (level, members) in self.members.iter().enumerate() {
            members.iter().for_each(|&row| levels[row] = level as f64);
        }
        let members = rows_by_value(&Vec::from_iter(rows.iter().map(|&row| levels[row])));
        let mut part = Self { values: rows.iter().map(|&row| self.values[row]).collect(), members, ..*self };
        part.number_levels();
        part
    }

    fn number_levels(&mut self) {
        for (level, rows) in self.members.iter().enumerate().filter(|_| !self.is_ordered) {
            rows.iter().for_each(|&row| self.values[row] = level as f64);
        }
    }

    /// The number of values that it takes, or of bins that it fills. The measures need at least two.
    pub fn levels(&self) -> usize {
        self.members.len()
    }

    /// The number of rows at its rarest level.
    pub fn fewest_rows(&self) -> usize {
        self.members.iter().map(Vec::len).min().unwrap_or(0)
    }

    /// Whether it is continuous, so that its levels are [`BINS`] bins of equal width.
    pub fn is_binned(&self) -> bool {
        self.is_binned
    }
}

fn rows_by_value(values: &[f64]) -> Vec<Vec<usize>> {
    let mut rows: Vec<usize> = (0..values.len()).collect();
    rows.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    rows.chunk_by(|&a, &b| values[a] == values[b]).map(<[usize]>::to_vec).collect()
}

/// Checks that `codes` can be measured against `factors`.
pub(super) fn check(codes: &Matrix, factors: &[Factor]) -> Result<(), NumericError> {
    NumericError::check_values("the codes", codes)?;
    NumericError::check_at_least("factors", 1, factors.len())?;
    factors.iter().try_for_each(|factor| {
        NumericError::check_size("rows of a factor", codes.nrows(), factor.values.len())?;
        NumericError::check_at_least("levels of a factor", 2, factor.levels())
    })
}
