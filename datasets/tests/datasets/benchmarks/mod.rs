//! The paper's datasets, on made-up files in their published layouts.

mod celeba;
mod counterfactual;
mod reviews;
mod waterbirds;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use crate::mutation;
use causalrep_data::{DataError, Dataset, Examples, Featurising, Inputs, Labels, ObservedValues, Split};
use causalrep_datasets::{Celeba, Corpus, Counterfactual, Reviews};
use tempfile::{TempDir, tempdir};

const OPTIONS: Featurising = Featurising {
    ngrams: 1,
    min_documents: 1,
    max_terms: 100_000,
    counts: false,
    keeps_texts: false,
    fit: causalrep_data::pictures::Fit::Whole,
    resolution: None,
    embedder: None,
    keeps_words: false,
    tuned: None,
};

fn write(dir: &Path, name: &str, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(dir.join(name).parent().unwrap()).unwrap();
    fs::write(dir.join(name), contents).unwrap();
}

fn labels(examples: &Examples) -> &[usize] {
    let Labels::Classes(labels) = &examples.labels else { panic!("not classes") };
    labels
}

fn names(data: &Dataset) -> Vec<&str> {
    data.splits.iter().map(|split| split.name.as_str()).collect()
}

fn share_equal(a: &[usize], b: &[usize]) -> f64 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).filter(|(a, b)| a == b).count() as f64 / a.len() as f64
}

fn observed(data: &Dataset) -> Vec<usize> {
    let ObservedValues::Categories { codes, .. } = &data.observed[0].values else { panic!("not categories") };
    codes.iter().map(|code| code.unwrap()).collect()
}

#[track_caller]
fn assert_refused(result: Result<Dataset, DataError>, parts: &[&str]) {
    let message = result.map(|data| data.description).unwrap_err().to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}

/// For each row, whether it has `word`.
fn has(data: &Dataset, examples: &Examples, word: &str) -> Vec<usize> {
    let column = data.preprocessor.names().iter().position(|name| name == word);
    let rows = (0..examples.inputs.rows()).map(|row| {
        let mut found = false;
        examples.inputs.visit(row, |at, value| found |= Some(at) == column && value != 0.0);
        usize::from(found)
    });
    rows.collect()
}
