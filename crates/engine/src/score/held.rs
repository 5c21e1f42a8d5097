//! The scores of a code that is in memory: all of them, or one kind alone.

use std::path::Path;

use causalrep_data::{Factors, Held, held_factors};
use causalrep_metrics::disentanglement::{Comparison, MEASURES};
use causalrep_metrics::{Matrix, NumericError};

use super::{ScoreOptions, ScoreReport, arranged, files, supervised};
use crate::error::Error;

/// What errors call the code.
const NAME: &str = "Z";

/// A code, with a name for each column.
#[derive(Debug)]
pub struct Code {
    names: Vec<String>,
    values: Matrix,
}

impl Code {
    /// From finite `values`, row by row.
    pub fn new(names: Vec<String>, values: &[f64]) -> Result<Self, Error> {
        let values = files::matrix(NAME.as_ref(), values, names.len())?;
        NumericError::check_values("the codes", &values)?;
        Ok(Self { names, values })
    }

    /// As [`score`](crate::score).
    pub fn score(self, factors: Option<&Held>, options: &ScoreOptions) -> Result<ScoreReport, Error> {
        super::report(
            NAME.as_ref(),
            self.names,
            self.values,
            factors.map(named).transpose()?,
            options,
            Vec::new(),
        )
    }

    /// The largest gap found, and a certified bound on it.
    pub fn ioss(&self, options: &ScoreOptions) -> Result<[f64; 2], Error> {
        let gap = causalrep_metrics::support::ioss(&self.arranged(options)?.0, Some(options.budget))?;
        Ok([gap.lower, gap.upper])
    }

    /// One score against the true `factors`, by its key in the JSON.
    pub fn against(&self, score: &str, factors: &Held, options: &ScoreOptions) -> Result<f64, Error> {
        let (codes, order) = self.arranged(options)?;
        let truth = files::chosen_factors(named(factors)?, NAME.as_ref(), codes.nrows(), options)?;
        let mut notes = Vec::new();
        let (_, factors) = supervised::usable_factors(&truth, &order, &mut notes)?;
        if factors.is_empty() {
            return Err(Error::Unsuitable(format!("no factor can be used. {}", notes.join(" "))));
        }
        let measure = MEASURES.iter().find(|measure| measure.key == score);
        let measure = measure.ok_or_else(|| Error::Unsuitable(format!("there is no score named {score}")))?;
        let mut random = supervised::random(options.seed);
        Ok((measure.compute)(&mut Comparison::new(&codes, &factors, &mut random))?)
    }

    fn arranged(&self, options: &ScoreOptions) -> Result<(Matrix, Vec<usize>), Error> {
        let (choice, _) = super::usable(NAME.as_ref(), &self.names, &self.values, options)?;
        Ok(arranged(&self.values, &choice.kept, options.seed))
    }
}

fn named(factors: &Held) -> Result<(&'static Path, Factors), Error> {
    let name = Path::new("factors");
    Ok((name, held_factors(name, factors)?))
}
