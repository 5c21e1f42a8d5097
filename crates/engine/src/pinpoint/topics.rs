//! C as each document's shares of some topics: the paper's mixed-membership model.

use causalrep_data::Inputs;
use causalrep_models::Topics;
use causalrep_runs::config::PinpointerKind;

use super::SAMPLE;
use super::factor::Factor;
use crate::Error;
use crate::job::Job;

pub(super) fn factor(job: &Job) -> Result<Factor, Error> {
    let Inputs::Sparse(terms) = job.inputs else {
        return Err(Error::Unsuitable("a topic model needs text read as words".into()));
    };
    let documents = |rows: &[usize]| rows.iter().map(|&row| terms.row(row)).collect::<Vec<_>>();
    let count = job.config.pinpointer.topics;
    let model = Topics::fit(
        &documents(job.rows.sample(SAMPLE)),
        job.inputs.width(),
        count,
        &mut job.random("topics"),
    )?;
    let (shares, uncertainty) = model.posterior(&documents(&job.all_rows()));
    let mut factor =
        Factor::continuous(PinpointerKind::Topics, format!("the shares of {count} topics"), shares);
    factor.uncertainty = uncertainty;
    factor.adopt(job);
    Ok(factor)
}
