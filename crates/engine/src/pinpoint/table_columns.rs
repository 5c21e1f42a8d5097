//! A table's columns as candidates. Any of them may be a cause, so only the user can adopt one.

use causalrep_runs::config::PinpointerKind;

use super::SAMPLE;
use super::factor::{Factor, Values};
use super::footprint::Footprint;
use super::two_point::{Cut, two_point_index};
use crate::Error;
use crate::block::largest;
use crate::job::Job;

const MOST_LISTED: usize = 8;

/// The columns that go with the label most.
pub(super) fn find(job: &Job) -> Result<Vec<Factor>, Error> {
    let (sample, sources, all) = (job.rows.sample(SAMPLE), job.preprocessor.sources(), job.all_rows());
    let explained = job.block(sample).explained(&job.outcomes.one_hot(sample))?;
    let links: Vec<f64> = sources
        .iter()
        .map(|(_, inputs)| explained[inputs.clone()].iter().copied().fold(0.0, f64::max))
        .collect();
    let factor = |place: usize| {
        let (name, inputs) = &sources[place];
        let (source, description) = (PinpointerKind::Auto, format!("the column {name}"));
        // A numeric column's first input has its name; a category's has "name=value".
        let mut factor = if &job.names[inputs.start] == name {
            let scores = job.block(&all).columns(&[inputs.start]);
            let values = scores.col_as_slice(0);
            if two_point_index(values) < 1.0 + 1e-6 {
                let cut = Cut::of(values);
                let codes: Vec<usize> = values.iter().map(|&value| cut.side(value)).collect();
                Factor::discrete(
                    source,
                    description,
                    Values::new(&codes, |side| ["low", "high"][side].into()),
                )
            } else {
                Factor::continuous(source, description, scores)
            }
        } else {
            let mut codes = vec![inputs.end; all.len()];
            for (row, code) in codes.iter_mut().enumerate() {
                job.inputs.visit(row, |input, value| {
                    if value != 0.0 && inputs.contains(&input) {
                        *code = input;
                    }
                });
            }
            let name = |input: usize| {
                if input < inputs.end { job.names[input].clone() } else { "rare values".into() }
            };
            Factor::discrete(source, description, Values::new(&codes, name))
        };
        factor.footprint = Footprint { inputs: inputs.clone().collect(), ..Footprint::default() };
        factor
    };
    Ok(largest(&links, MOST_LISTED).into_iter().map(factor).collect())
}
