//! Where each stage of an unfinished run had got to.
//!
//! A file is a line of JSON; then arrays, each a `u64` length and `f32` values; then the CRC-32 of all that.
//! Numbers are little-endian. It is written as a stream, so saving holds no second copy of a model.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::migrate::{format, parse_versioned};
use crate::{NewFile, StoreError};

const EXTENSION: &str = "checkpoint";
/// Values converted to bytes at once.
const BLOCK: usize = 1 << 16;

/// All that a stage's loop needs to go on, but its tensors.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct StageState {
    /// The network being trained.
    pub stage: String,
    /// Steps taken.
    pub step: usize,
    /// The step of the last validation.
    pub checked_step: usize,
    /// The step and score of the best validation.
    pub best: Option<(usize, f64)>,
    /// Each term of the loss, summed since the last validation.
    pub sums: BTreeMap<String, f64>,
    /// The wall time of those steps.
    pub seconds: f64,
    /// What the loss carries from step to step.
    #[serde(rename = "memory")]
    pub loss_state: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Header {
    pub format: u32,
    pub fingerprint: String,
    pub state: StageState,
}

/// One stage as it was saved.
#[derive(Debug)]
pub struct Checkpoint {
    /// Its counters.
    pub state: StageState,
    /// Its tensors, in the order in which they were given.
    pub arrays: Vec<Vec<f32>>,
}

/// What a resumed run goes on from.
#[derive(Default)]
pub(crate) struct Review {
    /// The step of each stage that has a checkpoint.
    pub steps: BTreeMap<String, usize>,
    /// On the stages that start again.
    pub notes: Vec<String>,
}

/// The `checkpoints` folder of a run.
#[derive(Debug)]
pub struct Checkpoints {
    pub(crate) folder: PathBuf,
    /// Of the run's data.
    pub(crate) fingerprint: String,
}

impl Checkpoints {
    fn path(&self, stage: &str) -> PathBuf {
        self.folder.join(stage.replace(' ', "-")).with_added_extension(EXTENSION)
    }

    /// Replaces the stage's checkpoint, unless a value is not finite: then the last good one stays.
    pub fn save<E: From<StoreError>>(
        &self,
        state: &StageState,
        arrays: impl IntoIterator<Item = Result<Vec<f32>, E>>,
    ) -> Result<(), E> {
        let path = self.path(&state.stage);
        let failed = |error: io::Error| StoreError::write(&path, error);
        let header = Header {
            format: format::CHECKPOINT,
            fingerprint: self.fingerprint.clone(),
            state: state.clone(),
        };
        let header = serde_json::to_string(&header).map_err(|error| failed(error.into()))? + "\n";
        fs::create_dir_all(&self.folder).map_err(failed)?;
        let (mut file, mut sum) = (NewFile::create(&path, true).map_err(failed)?, crc32fast::Hasher::new());
        let mut write = |bytes: &[u8]| {
            sum.update(bytes);
            file.write_all(bytes).map_err(failed)
        };
        write(header.as_bytes())?;
        for array in arrays {
            let array = array?;
            if !array.iter().all(|value| value.is_finite()) {
                return Ok(());
            }
            write(&(array.len() as u64).to_le_bytes())?;
            for block in array.chunks(BLOCK) {
                write(Vec::from_iter(block.iter().map(|value| value.to_le_bytes())).as_flattened())?;
            }
        }
        Ok(file.fill(&sum.finalize().to_le_bytes())?)
    }

    /// The checkpoint of `stage`, if it has one.
    pub fn load(&self, stage: &str) -> Result<Option<Checkpoint>, StoreError> {
        let path = self.path(stage);
        let checkpoint = |(header, arrays): (Header, _)| {
            self.check_data(&header).map(|()| Checkpoint { state: header.state, arrays })
        };
        path.exists().then(|| read(&path).and_then(checkpoint)).transpose()
    }

    /// The error for a checkpoint that is whole, but cannot be that of `stage`.
    pub fn misfit(&self, stage: &str) -> StoreError {
        damaged(&self.path(stage), "it does not fit this model")
    }

    /// Checks every checkpoint, then deletes those for which `outdates` has a reason.
    pub(crate) fn review(
        &self,
        outdates: impl Fn(&Header) -> Option<&'static str>,
    ) -> Result<Review, StoreError> {
        let (mut review, mut outdated) = (Review::default(), Vec::new());
        for path in self.files() {
            let (header, _) = read(&path)?;
            if let Some(reason) = outdates(&header) {
                review.notes.push(format!("The stage `{}` starts again, as {reason}.", header.state.stage));
                outdated.push(path);
            } else {
                self.check_data(&header)?;
                review.steps.insert(header.state.stage, header.state.step);
            }
        }
        outdated
            .iter()
            .try_for_each(|path| fs::remove_file(path).map_err(|error| StoreError::write(path, error)))?;
        Ok(review)
    }

    fn check_data(&self, header: &Header) -> Result<(), StoreError> {
        match crate::migrate::run::is_same_data(&header.fingerprint, &self.fingerprint) {
            true => Ok(()),
            false => Err(crate::resume::other_data(self.folder.parent().unwrap_or(&self.folder))),
        }
    }

    /// What cannot be removed is merely left behind.
    pub(crate) fn remove(&self) {
        self.files().for_each(|path| drop(fs::remove_file(path)));
        let _ = fs::remove_dir(&self.folder);
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> {
        let paths = fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        paths.filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION))
    }
}

fn damaged(path: &Path, problem: &str) -> StoreError {
    StoreError::read(path, format!("{problem}; delete it, and --resume will train that stage again"))
}

fn read(path: &Path) -> Result<(Header, Vec<Vec<f32>>), StoreError> {
    let bytes = fs::read(path).map_err(|error| StoreError::read(path, error))?;
    let cut = || damaged(path, "it is cut short or altered");
    let whole =
        bytes.split_last_chunk().filter(|&(body, &sum)| crc32fast::hash(body) == u32::from_le_bytes(sum));
    let (body, _) = whole.ok_or_else(cut)?;
    let (header, mut rest) = body.split_at(body.iter().position(|&byte| byte == b'\n').ok_or_else(cut)? + 1);
    let header: Header = parse_versioned(&String::from_utf8_lossy(header), format::CHECKPOINT)
        .map_err(|why| StoreError::read(path, why))?;
    let mut arrays = Vec::new();
    while let Some((&length, after)) = rest.split_first_chunk() {
        let size = usize::try_from(u64::from_le_bytes(length).saturating_mul(4)).map_err(|_| cut())?;
        let values;
        (values, rest) = after.split_at_checked(size).ok_or_else(cut)?;
        arrays.push(values.as_chunks().0.iter().map(|&word| f32::from_le_bytes(word)).collect());
    }
    Ok((header, arrays))
}
