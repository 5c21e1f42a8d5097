use crate::{Matrix, NumericError};

/// Codes seen with each column scaled to [0, 1]. A constant column is all 0.
pub(super) struct Scaled<'a> {
    columns: Vec<Column<'a>>,
    pub rows: usize,
}

struct Column<'a> {
    values: &'a [f64],
    /// A half where the range would overflow, and otherwise 1.
    shrink: f64,
    least: f64,
    range: f64,
}

impl Column<'_> {
    fn scale(&self, value: f64) -> f64 {
        // `abs` makes the two zeros one.
        ((value * self.shrink - self.least) / self.range).abs()
    }
}

impl<'a> Scaled<'a> {
    pub fn new(codes: &'a Matrix) -> Result<Self, NumericError> {
        NumericError::check_values("the codes", codes)?;
        let columns = (0..codes.ncols()).map(|j| {
            let values = codes.col_as_slice(j);
            let (least, most) = values.iter().fold((f64::MAX, f64::MIN), |(a, b), &x| (a.min(x), b.max(x)));
            let shrink = if (most - least).is_finite() { 1.0 } else { 0.5 };
            let range = if most > least { most * shrink - least * shrink } else { 1.0 };
            Column { values, shrink, least: least * shrink, range }
        });
        Ok(Self { columns: columns.collect(), rows: codes.nrows() })
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn get(&self, row: usize, column: usize) -> f64 {
        self.columns[column].scale(self.raw(row, column))
    }

    /// A value in the caller's units, which orders rows as well and costs no division.
    pub fn raw(&self, row: usize, column: usize) -> f64 {
        self.columns[column].values[row]
    }

    /// A column's values, smallest first.
    pub fn sorted(&self, column: usize) -> Vec<f64> {
        // Floats that are not negative sort as their bits do, and integers sort faster.
        let mut bits: Vec<u64> = (0..self.rows).map(|row| self.get(row, column).to_bits()).collect();
        bits.sort_unstable();
        bits.into_iter().map(f64::from_bits).collect()
    }

    /// The observed values that scale to `point`.
    pub fn unscale(&self, point: &[f64]) -> Vec<f64> {
        let observed = self.columns.iter().zip(point).map(|(column, &scaled)| {
            column
                .values
                .iter()
                .filter(|&&value| column.scale(value) == scaled)
                .fold(f64::MAX, |a, &b| a.min(b))
        });
        observed.collect()
    }

    /// One row of each set of equal rows, in an order that depends only on their values.
    pub fn distinct_rows(&self) -> Vec<usize> {
        let mut keyed: Vec<(u64, usize)> = (0..self.rows).map(|row| (0, row)).collect();
        let mut distinct = Vec::with_capacity(self.rows);
        // Each column sorts only the runs that the columns before it left tied.
        let mut tied = vec![(0..self.rows, 0)];
        while let Some((run, column)) = tied.pop() {
            if column == self.width() {
                distinct.push(keyed[run.start].1);
                continue;
            }
            let mut start = run.start;
            let run = &mut keyed[run];
            run.iter_mut().for_each(|(key, row)| *key = self.get(*row, column).to_bits());
            run.sort_unstable_by_key(|&(key, _)| key);
            for equal in run.chunk_by(|a, b| a.0 == b.0) {
                match equal {
                    [(_, row)] => distinct.push(*row),
                    _ => tied.push((start..start + equal.len(), column + 1)),
                }
                start += equal.len();
            }
        }
        distinct
    }
}
