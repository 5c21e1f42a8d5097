//! Images or texts in class folders, which may lie in a folder for each domain.

use std::collections::BTreeSet;
use std::path::Path;

use super::cells::{Cells, Sides};
use super::files::{Files, Splitting};
use super::items::Items;
use super::roles::Needs;
use crate::documents::{read_document, text_files};
use crate::error::DataError;
use crate::paths::is_collection;
use crate::pictures;
use crate::rows::identities::{KeyKind, Keys};
use crate::spelling::folded;
use crate::survey::folders::Nesting;
use crate::survey::identity::FILE;
use crate::survey::items::ItemKind;
use crate::wording::file_name;

/// What the two levels are called as columns.
const CLASS: &str = "class";
const DOMAIN: &str = "domain";

/// Reads the training folder, and then others like it.
pub(crate) struct Folders<'a> {
    files: &'a Files,
    kind: ItemKind,
    needs: Needs,
    /// With the folded names of its classes, once the training folder has been read.
    trained: Option<(Nesting, BTreeSet<String>)>,
}

impl<'a> Folders<'a> {
    pub fn new(files: &'a Files, kind: ItemKind, needs: Needs) -> Self {
        Self { files, kind, needs, trained: None }
    }

    pub fn training(&mut self) -> Result<(Items, Sides), DataError> {
        let (files, dir) = (self.files, &self.files.train.inputs);
        let (items, folders, names) = self.list(dir)?;
        let nesting = self.survey(dir, &folders)?;
        let classes = folders.iter().map(|own| folded(&own[nesting.class]));
        self.trained = Some((nesting, classes.collect()));
        if nesting.domain.is_some() && files.groups.is_empty() && self.needs.label {
            let level = nesting.class + 1;
            files.table.notes.add(format!(
                "The folders at level {level} are the classes, and the others are domains, whose results are reported apart. \
                 `data.class_level` chooses otherwise."
            ));
        }
        let column = |name: &String| self.column(dir, &folders, nesting, name);
        let groups = match self.groups(dir, &folders, nesting) {
            Err(_) if !files.evaluation.is_empty() => Vec::new(),
            groups => groups?,
        };
        let sides = Sides {
            rows: items.len(),
            label: Some(column(&CLASS.into())?).filter(|label| !label.values.is_empty()),
            groups,
            observed: files.observed.iter().map(column).collect::<Result<_, _>>()?,
            weights: files.weights.as_ref().map(column).transpose()?,
            folds: files.splitting.folds.as_ref().map(column).transpose()?,
            subjects: self.subject().map(column).transpose()?,
            names: Some(names),
            ..Sides::default()
        };
        Ok((items, sides))
    }

    pub fn evaluation(&self, dir: &Path) -> Result<(Items, Sides), DataError> {
        let (items, folders, names) = self.list(dir)?;
        let nesting = match &self.trained {
            Some((nesting, classes)) => nesting.like(&folders, classes),
            None => self.survey(dir, &folders)?,
        };
        let label =
            Some(self.column(dir, &folders, nesting, CLASS)?).filter(|label| !label.values.is_empty());
        let groups = self.groups(dir, &folders, nesting)?;
        let rows = items.len();
        let subjects = self.subject().and_then(|name| self.column(dir, &folders, nesting, name).ok());
        Ok((items, Sides { rows, label, groups, subjects, names: Some(names), ..Sides::default() }))
    }

    fn subject(&self) -> Option<&String> {
        self.files.splitting.subject.as_ref().filter(|name| *name != Splitting::NONE)
    }

    fn survey(&self, dir: &Path, folders: &[Vec<String>]) -> Result<Nesting, DataError> {
        match Nesting::of(folders, self.files.table.class_level) {
            // Nobody asked for a class.
            Err(_) if !self.needs.label && self.files.groups.is_empty() => {
                Ok(Nesting { class: 0, domain: None })
            }
            nesting => nesting.map_err(|problem| DataError::file(dir, problem)),
        }
    }

    fn has_domains(&self) -> bool {
        self.trained.as_ref().is_some_and(|(nesting, _)| nesting.domain.is_some())
    }

    /// Those that the config names, or else the domain, unless a table is to be evaluated on too.
    fn groups(&self, dir: &Path, folders: &[Vec<String>], nesting: Nesting) -> Result<Vec<Cells>, DataError> {
        let are_folders = self.files.evaluation.iter().all(|(_, source)| is_collection(&source.inputs));
        let names = match &self.files.groups[..] {
            [] if self.has_domains() && self.needs.label && are_folders => &[DOMAIN.to_owned()],
            names => names,
        };
        names.iter().map(|name| self.column(dir, folders, nesting, name)).collect()
    }

    fn column(
        &self,
        dir: &Path,
        folders: &[Vec<String>],
        nesting: Nesting,
        name: &str,
    ) -> Result<Cells, DataError> {
        let level = |level: usize| folders.iter().map(|own| own[level].clone()).collect();
        let values = match (folded(name).as_str(), nesting.domain) {
            (CLASS, _) => level(nesting.class),
            (DOMAIN, Some(domain)) => level(domain),
            // The folder of one domain.
            (DOMAIN, None) if self.has_domains() => vec![file_name(dir); folders.len()],
            _ => {
                let problem = format!(
                    "folders give a `{CLASS}`, and a `{DOMAIN}` if they are nested as domain/class; for `{name}`, list the rows in a table"
                );
                return Err(DataError::file(dir, problem));
            }
        };
        Ok(Cells::of_folders(folded(name), values, dir))
    }

    /// The items below `dir`, the folders of each, and their names from there. With no labels needed, they may have no
    /// folders.
    fn list(&self, dir: &Path) -> Result<(Items, Vec<Vec<String>>, Keys), DataError> {
        let name = |file: &Path| file.strip_prefix(dir).unwrap_or(file).to_string_lossy().into_owned();
        let keys = |values| Keys { name: FILE.into(), kind: KeyKind::Files, values };
        if self.kind == ItemKind::Pictures {
            let (pictures, folders) = match pictures::in_folders(dir) {
                Err(_)
                    if !self.needs.label && !self.files.groups.iter().any(|name| folded(name) == CLASS) =>
                {
                    (pictures::list(dir)?, Vec::new())
                }
                found => found?,
            };
            let names = pictures.iter().map(|picture| name(picture.name().as_ref())).collect();
            return Ok((Items::Pictures(pictures), folders, keys(names)));
        }
        if !dir.is_dir() {
            return Err(DataError::file(dir, "is a zip; unpack it, and name the folder"));
        }
        let (found, mut texts, mut folders) = (text_files(dir)?, Vec::new(), Vec::new());
        let is_flat = !self.needs.label && found.iter().all(|file| file.parent() == Some(dir));
        // A file beside the class folders, such as a readme, has no class.
        let found = Vec::from_iter(found.iter().filter(|file| is_flat || file.parent() != Some(dir)));
        for file in &found {
            let below = file.strip_prefix(dir).ok().and_then(Path::parent).into_iter().flatten();
            folders
                .extend((!is_flat).then(|| below.map(|name| name.to_string_lossy().into_owned()).collect()));
            texts.push(read_document(file, &self.files.table)?);
        }
        if texts.is_empty() {
            let problem = "has no class folders; put each class's .txt files in a folder of its own";
            return Err(DataError::file(dir, problem));
        }
        Ok((Items::Texts(texts), folders, keys(found.iter().map(|file| name(file)).collect())))
    }
}
