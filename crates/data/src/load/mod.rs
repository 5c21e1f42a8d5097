//! From the user's files to a [`Dataset`], or to [`Unlabelled`] rows: a survey, a reading, then features.

mod arrays;
mod assembly;
pub(crate) mod dataset;
mod fingerprint;
mod items;
mod label_free;
mod labelled;
pub(crate) mod subjects;
mod tables;
mod unlabelled;

use self::assembly::{Assembled, Purpose};
use self::dataset::{Dataset, Unlabelled};
use self::label_free::WithoutLabels;
use self::labelled::WithLabels;
use self::unlabelled::WithFactors;
use crate::error::DataError;
use crate::features::Featurising;
use crate::notes::Notes;
use crate::paths::check_exists;
use crate::read::assignment::Division;
use crate::read::files::{FileKind, Files, Source, Splitting};
use crate::read::identity;
use crate::survey::items::ItemKind;
use crate::table::{TableOptions, shards};
use crate::text::Charset;

impl Files {
    /// Reads the files, and fits the preprocessing to the training rows alone.
    pub fn load(&self, options: &Featurising, seed: u64) -> Result<Dataset, DataError> {
        self.load_for::<WithLabels>(options, seed)
    }

    /// As [`Self::load`], for training rows that have no label. They are given one class, and none is set aside.
    pub fn load_label_free(&self, options: &Featurising, seed: u64) -> Result<Dataset, DataError> {
        let splitting = Splitting { tests_none: true, ..self.splitting.clone() };
        Self { evaluation: Vec::new(), test_share: 0.0, splitting, ..self.clone() }
            .load_for::<WithoutLabels>(options, seed)
    }

    /// As [`Self::load`], for autoencoders. `factors` names columns or entries that are never inputs, and
    /// that only the evaluation splits carry. A label, or the folder that an image is in, is one more factor.
    pub fn load_unlabelled(
        &self,
        factors: &[String],
        options: &Featurising,
        seed: u64,
    ) -> Result<Unlabelled, DataError> {
        if self.kind == FileKind::Text && options.embedder.is_none() {
            let problem = "autoencoders read text only as embeddings; set `data.encoder`, for example to \
                           \"sentence-transformers/all-MiniLM-L6-v2\"";
            return Err(DataError::file(&self.train.inputs, problem));
        }
        let ignore = [&self.ignore[..], &self.groups, &self.observed].concat();
        let files = Self { groups: factors.to_vec(), observed: Vec::new(), ignore, ..self.clone() };
        files.load_for::<WithFactors>(options, seed)
    }

    fn load_for<P: Purpose>(&self, options: &Featurising, seed: u64) -> Result<P::Output, DataError> {
        self.check(options)?;
        let notes = Notes::default();
        let mut files = Self {
            table: TableOptions { notes: notes.clone(), charset: Charset::default(), ..self.table.clone() },
            ..self.clone()
        };
        for Source { inputs, .. } in
            [&self.train].into_iter().chain(self.evaluation.iter().map(|(_, source)| source))
        {
            shards::incomplete(inputs, &shards(inputs)).into_iter().for_each(|note| notes.add(note));
        }
        let mut division = Division::new(&files, identity::of_training(&files, P::NEEDS)?, seed);
        files.ignore.extend(self.spoken_for(&division));
        let mut first_notes = notes.take();
        let mut output = loop {
            match files.assemble::<P>(options, &division)? {
                Assembled::Done(output) => break output,
                Assembled::Regrouped(subsets) => {
                    // The other rows may give other counts.
                    notes.take();
                    (division.given, division.may_part_copies) = (Some(subsets), false);
                }
            }
        };
        first_notes
            .extend(Vec::from_iter(notes.take().into_iter().filter(|note| !first_notes.contains(note))));
        P::notes(&mut output).splice(0..0, first_notes);
        Ok(output)
    }

    /// The columns that say who a row is, and so are no inputs. An id that nobody named is left to the survey.
    fn spoken_for(&self, Division { identity, .. }: &Division) -> Vec<String> {
        let marks = identity.marks.as_ref().map(|(name, _)| name.as_str());
        let id = identity
            .key_column()
            .filter(|_| self.splitting.id.as_ref().is_some_and(|id| id != Splitting::NONE));
        let all = [identity.identities.subject_column(), marks, id.filter(|_| self.kind == FileKind::Table)];
        all.into_iter().flatten().map(String::from).collect()
    }

    fn assemble<P: Purpose>(
        &self,
        options: &Featurising,
        division: &Division,
    ) -> Result<Assembled<P::Output>, DataError> {
        match self.kind {
            FileKind::Table => tables::load::<P>(self, options, division),
            FileKind::Array => arrays::load::<P>(self, options, division),
            FileKind::Images => items::load::<P>(self, ItemKind::Pictures, options, division),
            FileKind::Text => items::load::<P>(self, ItemKind::Texts, options, division),
        }
    }

    fn check(&self, options: &Featurising) -> Result<(), DataError> {
        let refuse = |problem: &str| Err(DataError::Unavailable(problem.into()));
        if !(0.0..1.0).contains(&self.test_share) {
            return refuse("`data.test_share` must be at least 0 and under 1");
        }
        if options.embedder.is_some() && matches!(self.kind, FileKind::Table | FileKind::Array) {
            return refuse(
                "a pretrained encoder reads only text or image files; remove it, or change `data.kind`",
            );
        }
        if self.held.as_ref().is_some_and(|held| held.array.is_some() != (self.kind == FileKind::Array)) {
            return refuse("`data.kind` does not suit these rows; remove it");
        }
        for source in self
            .held
            .is_none()
            .then_some(&self.train)
            .into_iter()
            .chain(self.evaluation.iter().map(|(_, source)| source))
        {
            let path = &source.inputs;
            check_exists(path)?;
            let array = crate::array::is_array(path) && !path.is_dir();
            let problem = match self.kind {
                FileKind::Array if !path.is_dir() && !crate::table::is_table(path) => continue,
                FileKind::Array => "is not an .npy, .npz or safetensors file; check `data.kind`",
                _ if array => "is an array; set `data.kind = \"array\"`",
                _ if source.labels.is_some() => "is not an array, so its labels cannot be in a separate file",
                FileKind::Table if path.is_dir() => {
                    "is a folder; name a table, or shards as in \"part-*.parquet\", or set `data.kind` to \"images\" or \"text\""
                }
                _ => continue,
            };
            return Err(DataError::file(path, problem));
        }
        Ok(())
    }
}
