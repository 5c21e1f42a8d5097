//! The scores of a code that is in memory: all of them, or one kind alone.

use std::path::Path;

use causalrep_data::{Factors, Held, held_factors};
use causalrep_metrics::disentanglement::{irs, mig, sap};
use causalrep_metrics::{Matrix, NumericError};

use super::{ScoreOptions, ScoreReport, arranged, files, supervised};
use crate::Error;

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
        super::report(NAME.as_ref(), self.names, self.values, factors.map(named).transpose()?, options)
    }

    /// The largest gap found, and a certified bound on it.
    pub fn ioss(&self, options: &ScoreOptions) -> Result<[f64; 2], Error> {
        let gap = causalrep_metrics::support::ioss(&self.arranged(options)?.0, Some(options.budget))?;
        Ok([gap.lower, gap.upper])
    }

    /// One score against the true `factors`: `mig`, `dci`, `sap` or `irs`.
    pub fn against(&self, score: &str, factors: &Held, options: &ScoreOptions) -> Result<f64, Error> {
        let (codes, order) = self.arranged(options)?;
        let truth = files::chosen_factors(named(factors)?, NAME.as_ref(), codes.nrows(), options)?;
        let mut notes = Vec::new();
        let (_, factors) = supervised::usable_factors(&truth, &order, &mut notes)?;
        if factors.is_empty() {
            return Err(Error::Unsuitable(format!("no factor can be used. {}", notes.join(" "))));
        }
        Ok(match score {
            "mig" => mig(&codes, &factors)?.gap,
            "dci" => supervised::seeded_dci(&codes, &factors, options.seed)?.disentanglement,
            "sap" => sap(&codes, &factors)?,
            "irs" => irs(&codes, &factors)?,
            _ => return Err(Error::Unsuitable(format!("there is no score named {score}"))),
        })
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
