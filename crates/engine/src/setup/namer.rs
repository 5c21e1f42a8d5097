//! SigLIP, which compares photographs with phrases. It is opened only when it is needed.

use std::path::Path;

use causalrep_data::pictures::Picture;
use causalrep_data::read_document;
use causalrep_metrics::linalg::{self, Matrix};
use causalrep_runs::config::{Pinpointer, Precision};
use causalrep_runs::{Config, Preparation};

use super::encoder::Request;
use crate::backend::Compute;
use crate::error::Error;
use crate::monitor::Monitor;
use crate::pinpoint::Describer;

const WORDS: &str = include_str!("picture_words.txt");
/// Each takes about a tenth of a second, once.
const MOST_WORDS: usize = 5000;

pub(crate) struct Namer<'a> {
    settings: &'a Pinpointer,
    /// Whether the config asks for it, so that a failure is an error.
    is_asked_for: bool,
    /// A run that downloads no encoder uses it only if it is in the cache.
    may_download: bool,
    compute: &'a Compute,
    monitor: &'a Monitor,
}

impl<'a> Namer<'a> {
    pub fn new(config: &'a Config, compute: &'a Compute, monitor: &'a Monitor) -> Self {
        let settings = &config.pinpointer;
        let is_asked_for = !settings.phrases.is_empty()
            || settings.word_list.is_some()
            || settings.namer != Pinpointer::NAMER;
        let downloads = config.data.encoder.as_ref().is_some_and(|name| !Path::new(name).is_dir());
        Self { settings, is_asked_for, may_download: is_asked_for || downloads, compute, monitor }
    }

    fn request(&self, prefers_text: bool) -> Request<'_> {
        Request {
            name: &self.settings.namer,
            prefers_text,
            commit: None,
            preparation: Preparation { precision: Precision::Auto, ..Preparation::default() },
            is_recorded: false,
            is_offline: !self.may_download,
        }
    }
}

impl Describer for Namer<'_> {
    fn similarities(&self, pictures: &[Picture], phrases: &[String]) -> Result<Matrix, Error> {
        // One tower at a time, since each is hundreds of megabytes.
        let embed = |of_texts: bool| {
            let tower = self.request(of_texts).open(self.compute.device(), &self.monitor.display)?;
            let tower = tower.embedder();
            let values = if of_texts { tower.texts(phrases) } else { tower.pictures(pictures) }?;
            let mut rows = linalg::from_rows(&values, tower.width());
            for mut row in rows.row_iter_mut() {
                row /= row.norm_l2().max(f64::MIN_POSITIVE);
            }
            Ok::<_, Error>(rows)
        };
        let [of_pictures, of_phrases] = [embed(false)?, embed(true)?];
        if of_pictures.ncols() != of_phrases.ncols() {
            let name = &self.settings.namer;
            return Err(Error::Unsuitable(format!(
                "the towers of {name} differ in width; set `pinpointer.namer` to a SigLIP"
            )));
        }
        Ok(linalg::product(of_pictures.as_ref(), of_phrases.transpose()))
    }

    fn vocabulary(&self) -> Result<Option<Vec<String>>, Error> {
        let list = self.settings.word_list.as_deref();
        let text = list.map_or(Ok(WORDS.into()), |path| read_document(path, &Default::default()))?;
        let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
        let words: Vec<String> = lines.map(String::from).collect();
        if let Some(path) = list.filter(|_| !(2..=MOST_WORDS).contains(&words.len())) {
            return Err(Error::Unsuitable(format!(
                "{}: has {} lines; give `pinpointer.word_list` 2 to {MOST_WORDS} words or phrases, one on a line",
                path.display(),
                words.len()
            )));
        }
        Ok(self.settings.has_namer().then_some(words))
    }

    fn failed(&self, error: Error) -> Result<(), Error> {
        if self.is_asked_for {
            return Err(error);
        }
        if self.may_download {
            self.monitor
                .note(format!("Candidates are shown by their pictures, and not named in words: {error}"));
        }
        Ok(())
    }
}
