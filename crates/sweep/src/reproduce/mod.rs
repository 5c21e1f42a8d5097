//! The paper's tables and figures: each is a sweep, or a simulation if it trains nothing. Their figures decide its claims.

mod catalogue;
mod claims;
mod simulations;
mod trained;

use std::fs;
use std::path::{Path, PathBuf};

use causalrep_runs::reproduction::{Claim, CodeView, Reproduction, Study};
use causalrep_runs::{Config, NewFile, StoreError, parse_versioned};

use self::catalogue::{Entry, Work};
use crate::{Options, SweepError};

const RESULTS: &str = "reproduction.json";

/// What to reproduce.
pub struct Request<'a> {
    /// The studies; all of them if this is empty.
    pub names: Vec<String>,
    /// Whether to run the whole protocol, and not a reduced one.
    pub full: bool,
    /// In place of each sweep's own number of seeds.
    pub seeds: Option<u64>,
    /// `KEY=VALUE`, for every run.
    pub set: Vec<String>,
    /// Folders to look in for the datasets that are not built in; the cache if there are none.
    pub data: Vec<PathBuf>,
    /// Says why the data of a config cannot be read, and how to get it.
    pub check_data: &'a dyn Fn(&Config) -> Result<(), String>,
    /// Draws the code of the autoencoder in a run's folder, or says why it cannot.
    pub view_code: &'a dyn Fn(&Path) -> Result<CodeView, String>,
}

/// The name and the title of each study.
pub fn studies() -> Result<Vec<(String, String)>, SweepError> {
    Ok(catalogue::all()?.into_iter().map(|entry| (entry.name, entry.title)).collect())
}

/// Runs the studies of `request`, each in a folder of its own under `options.out`, and gives their results.
///
/// The page there is rewritten after each, and keeps the studies that were run before.
pub fn run(
    request: &Request,
    options: &Options,
    say: &(dyn Fn(&str) + Sync),
) -> Result<Reproduction, SweepError> {
    let entries = catalogue::all()?;
    let wanted = catalogue::choose(&entries, &request.names)?;
    let mut reproduction = open(&options.out)?;
    for entry in &wanted {
        say(&format!("{}: {}", entry.name, entry.title));
        let study = one(entry, request, options, say)?;
        reproduction.studies.retain(|earlier| earlier.name != study.name);
        reproduction.studies.push(study);
        reproduction.studies.sort_by_key(|study| entries.iter().position(|entry| entry.name == study.name));
        reproduction.claims =
            entries.iter().flat_map(|entry| claims_of(entry, &reproduction.studies)).collect();
        store(&options.out, &reproduction)?;
    }
    let is_wanted = |name: &String| wanted.iter().any(|entry| entry.name == *name);
    reproduction.studies.retain(|study| is_wanted(&study.name));
    reproduction.claims.retain(|claim| is_wanted(&claim.study));
    Ok(reproduction)
}

fn claims_of(entry: &Entry, studies: &[Study]) -> Vec<Claim> {
    let unrun = Study { name: entry.name.clone(), ..Study::default() };
    let study = studies.iter().find(|study| study.name == entry.name).unwrap_or(&unrun);
    let published = |figure: &str| entry.published.get(figure).cloned().unwrap_or_default();
    let data = entry.data.as_deref().unwrap_or_default();
    entry.claims.iter().map(|stated| stated.judge(study, data, &published)).collect()
}

fn one(
    entry: &Entry,
    request: &Request,
    options: &Options,
    say: &(dyn Fn(&str) + Sync),
) -> Result<Study, SweepError> {
    let mut study = match &entry.work {
        Work::Simulation(simulation) => simulation.run(request.full)?,
        Work::Sweep(plan) => trained::run((entry, plan), request, options, say)?,
    };
    for row in &mut study.rows {
        [row.paper, row.released] = entry.published.get(&row.names.join(", ")).cloned().unwrap_or_default();
    }
    Ok(Study { name: entry.name.clone(), title: entry.title.clone(), note: entry.note.clone(), ..study })
}

fn open(out: &Path) -> Result<Reproduction, SweepError> {
    let path = out.join(RESULTS);
    if path.exists() {
        let text = fs::read_to_string(&path).map_err(|error| StoreError::read(&path, error))?;
        return Ok(parse_versioned(&text, causalrep_runs::format::REPRODUCTION)
            .map_err(|why| StoreError::read(&path, why))?);
    }
    let listing = fs::create_dir_all(out).and_then(|()| fs::read_dir(out));
    if listing.map_err(|error| StoreError::bad_folder(out, &error))?.next().is_some() {
        return Err(
            StoreError::unusable(out, "it has files, and `causalrep reproduce` did not write them").into()
        );
    }
    let empty = Reproduction {
        format: causalrep_runs::format::REPRODUCTION,
        claims: Vec::new(),
        studies: Vec::new(),
    };
    store(out, &empty)?;
    Ok(empty)
}

fn store(out: &Path, reproduction: &Reproduction) -> Result<(), SweepError> {
    let path = out.join(RESULTS);
    let json = serde_json::to_string(reproduction).map_err(|error| StoreError::write(&path, error))?;
    NewFile::for_user(&path, true)?.fill((json + "\n").as_bytes())?;
    let page = causalrep_report::render_reproduction(reproduction)?;
    Ok(NewFile::for_user(&crate::report_path(out), true)?.fill(page.as_bytes())?)
}
