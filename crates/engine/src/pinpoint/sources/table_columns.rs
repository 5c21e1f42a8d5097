//! A table's columns as candidates.

use causalrep_runs::config::PinpointerKind;

use super::two_point::{Cut, two_point_index};
use crate::error::Error;
use crate::pinpoint::SAMPLE;
use crate::pinpoint::candidate::{Candidate, Values};
use crate::pinpoint::evidence::Finding;
use crate::pinpoint::names::Name;
use crate::pinpoint::proxies::Proxies;
use crate::rows::{TrainingSet, largest};

const MOST_LISTED: usize = 8;

/// The columns that go with the label most.
pub fn find(set: &TrainingSet) -> Result<Vec<Candidate>, Error> {
    let sample = set.rows.sample(SAMPLE);
    let mut sources = set.preprocessor.sources();
    let texts = set.preprocessor.text_columns();
    sources.retain(|(name, _)| !texts.contains(&name.as_str()));
    let all = set.all_rows();
    let explained = set.block(sample).explained(&set.outcomes.one_hot(sample))?;
    let links: Vec<f64> = sources
        .iter()
        .map(|(_, inputs)| explained[inputs.clone()].iter().copied().fold(0.0, f64::max))
        .collect();
    let chosen = largest(&links, MOST_LISTED);
    // In one pass, since the rows may be on disk.
    let firsts = set.block(&all).columns(&Vec::from_iter(chosen.iter().map(|&place| sources[place].1.start)));
    let of_column = |(rank, &place): (usize, &usize)| {
        let (name, inputs) = &sources[place];
        let source = PinpointerKind::Auto;
        let description = format!("the column {name}");
        // A numeric column's first input has its name; a category's has "name=value".
        let candidate = if &set.names[inputs.start] == name {
            let scores = firsts.subcols(rank, 1).to_owned();
            let values = scores.col_as_slice(0);
            if two_point_index(values) < 1.0 + 1e-6 {
                let cut = Cut::of(values);
                let codes: Vec<usize> = values.iter().map(|&value| cut.side(value)).collect();
                Candidate::discrete(
                    source,
                    Finding::Column,
                    description,
                    Values::new(&codes, |side| ["low", "high"][side].into()),
                )
            } else {
                Candidate::continuous(source, Finding::Column, description, scores)
            }
        } else {
            let mut codes = vec![inputs.end; all.len()];
            for (row, code) in codes.iter_mut().enumerate() {
                set.inputs.visit(row, |input, value| {
                    if value != 0.0 && inputs.contains(&input) {
                        *code = input;
                    }
                });
            }
            let name = |input: usize| {
                if input < inputs.end { set.names[input].clone() } else { "rare values".into() }
            };
            Candidate::discrete(source, Finding::Column, description, Values::new(&codes, name))
        };
        Candidate { proxies: Proxies::of(inputs.clone().collect()), ..candidate }
            .named(Name::exact(name.clone()))
    };
    Ok(chosen.iter().enumerate().map(of_column).collect())
}
