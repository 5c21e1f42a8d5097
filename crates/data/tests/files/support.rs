//! Small files, and short ways to load and read them.

use std::path::{Path, PathBuf};

use causalrep_data::pictures::{Fit, Picture};
use causalrep_data::table::TableOptions;
use causalrep_data::{
    DataError, Dataset, Embedder, Featurising, FileKind, Files, Inputs, Labels, Preprocessor, Sample, Source,
    Target,
};
use tempfile::TempDir;

pub const OPTIONS: Featurising = Featurising {
    ngrams: 1,
    min_documents: 1,
    max_terms: 1_000,
    counts: false,
    keeps_texts: false,
    resolution: None,
    fit: Fit::Whole,
    embedder: None,
    keeps_words: false,
    tuned: None,
};

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    /// A table whose label is `y`, with nothing set aside.
    pub fn table(&self, contents: &str) -> Files {
        files(FileKind::Table, self.write("train.csv", contents))
    }

    pub fn evaluation(&self, contents: &str) -> Vec<(String, Source)> {
        vec![("test".into(), source(self.write("test.csv", contents)))]
    }
}

pub fn source(inputs: PathBuf) -> Source {
    Source { inputs, labels: None }
}

pub fn files(kind: FileKind, train: PathBuf) -> Files {
    Files {
        splitting: Default::default(),
        kind,
        train: source(train),
        held: None,
        evaluation: Vec::new(),
        test_share: 0.0,
        label: Some("y".into()),
        input: None,
        groups: Vec::new(),
        observed: Vec::new(),
        weights: None,
        ignore: Vec::new(),
        categorical: Vec::new(),
        texts: Vec::new(),
        continuous: None,
        show: None,
        is_audited: false,
        table: TableOptions::default(),
    }
}

pub fn names(names: &str) -> Vec<String> {
    names.split(',').map(str::to_owned).collect()
}

pub fn lines(header: &str, count: usize, line: impl Fn(usize) -> String) -> String {
    std::iter::once(header.to_owned()).chain((0..count).map(line)).map(|line| line + "\n").collect()
}

#[track_caller]
pub fn load(files: &Files) -> Dataset {
    files.load(&OPTIONS, 0).unwrap()
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T, DataError>, parts: &[&str]) {
    let message = result.err().expect("it was accepted").to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{parts:?} not all in: {message}");
}

#[track_caller]
pub fn refused(files: &Files, parts: &[&str]) {
    assert_refused(files.load(&OPTIONS, 0), parts);
}

pub fn rows(inputs: &Inputs) -> Vec<Vec<f32>> {
    (0..inputs.rows()).map(|row| inputs.batch(&[row])).collect()
}

#[track_caller]
pub fn assert_close(found: &[f32], expected: &[f32]) {
    let close =
        found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4);
    assert!(close, "{found:?} is not {expected:?}");
}

pub fn classes(dataset: &Dataset) -> (Vec<String>, Vec<usize>) {
    match (&dataset.target, &dataset.train.labels) {
        (Target::Classes(names), Labels::Classes(codes)) => (names.clone(), codes.clone()),
        other => panic!("not classes: {other:?}"),
    }
}

/// The rows and names that the preprocessor reads after it has been stored.
pub fn read_with(
    dataset: &Dataset,
    path: &Path,
    embedder: Option<&dyn Embedder>,
) -> Result<(Vec<Vec<f32>>, Vec<String>), DataError> {
    let stored: Preprocessor =
        serde_json::from_str(&serde_json::to_string(&dataset.preprocessor).unwrap()).unwrap();
    assert_eq!(stored, dataset.preprocessor);
    let (mut all, mut all_names) = (Vec::new(), Vec::new());
    stored.read(path, &TableOptions::default(), embedder, &mut |inputs, names| {
        assert_eq!(
            (inputs.width(), matches!(inputs, Inputs::Sparse(_))),
            (stored.width(), stored.is_sparse())
        );
        assert!((1..=4_096).contains(&inputs.rows()));
        all.extend(rows(&inputs));
        all_names.extend(names.into_iter().flatten());
        Ok(())
    })?;
    Ok((all, all_names))
}

pub fn read(dataset: &Dataset, path: &Path) -> Result<Vec<Vec<f32>>, DataError> {
    read_with(dataset, path, None).map(|(rows, _)| rows)
}

/// Embeds a text as its length and a picture as its first red value, each beside a constant.
pub struct Ruler;

impl Embedder for Ruler {
    fn width(&self) -> usize {
        2
    }

    fn texts(&self, texts: &[String]) -> Result<Vec<f32>, DataError> {
        Ok(texts.iter().flat_map(|text| [text.chars().count() as f32, 7.0]).collect())
    }

    fn pictures(&self, pictures: &[Picture]) -> Result<Vec<f32>, DataError> {
        let red = |picture: &Picture| {
            image::load_from_memory(&picture.bytes().unwrap()).unwrap().into_rgb8()[(0, 0)][0]
        };
        Ok(pictures.iter().flat_map(|picture| [f32::from(red(picture)), 7.0]).collect())
    }
}

pub fn pixels(inputs: &Inputs) -> Vec<std::borrow::Cow<'_, [u8]>> {
    let Inputs::Images(images) = inputs else { panic!("not images") };
    (0..images.count()).map(|row| images.image(row)).collect()
}

/// The levels of each row.
pub fn levels(sample: &Sample) -> Vec<Vec<u8>> {
    let factors = sample.factors.as_ref().unwrap();
    factors
        .values
        .chunks(factors.names.len())
        .map(|row| row.iter().map(|&level| level as u8).collect())
        .collect()
}
