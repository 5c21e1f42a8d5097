//! Each document's shares of some topics: the paper's mixed-membership model.

use causalrep_data::Inputs;
use causalrep_models::Topics;
use causalrep_runs::config::PinpointerKind;

use crate::error::Error;
use crate::pinpoint::SAMPLE;
use crate::pinpoint::candidate::Candidate;
use crate::pinpoint::evidence::Finding;
use crate::rows::TrainingSet;

pub fn find(set: &TrainingSet, count: usize) -> Result<Candidate, Error> {
    let Inputs::Sparse(terms) = set.inputs else {
        return Err(Error::Unsuitable("a topic model needs text read as words".into()));
    };
    let documents = |rows: &[usize]| rows.iter().map(|&row| terms.row(row)).collect::<Vec<_>>();
    let model = Topics::fit(
        &documents(set.rows.sample(SAMPLE)),
        set.inputs.width(),
        count,
        &mut set.random("topics"),
    )?;
    let (shares, uncertainty) = model.posterior(&documents(&set.all_rows()));
    let description = format!("the shares of {count} topics");
    Ok(Candidate {
        uncertainty,
        ..Candidate::continuous(PinpointerKind::Topics, Finding::Topics, description, shares)
    })
}
