//! A sweep reuses a finished run only if its data is still the same.

use causalrep_runs::config::Data;
use causalrep_runs::{Config, RunDir};

use crate::folder::{Folder, Task, run_name, task_file};
use crate::{Options, SweepError};

pub(crate) fn check(
    folder: &Folder,
    finished: &[&Task],
    options: &Options,
    say: &dyn Fn(&str),
) -> Result<(), SweepError> {
    // Runs that differ only in how they train need one reading between them.
    let mut checked: Vec<(Data, u64, String)> = Vec::new();
    for task in finished {
        let config = Config::load(&folder.path.join(task_file(task.number, "toml")), &[])?;
        let dir = folder.path.join(run_name(task.number));
        // The summary lists a run whose results cannot be read.
        let Ok(results) = RunDir::read_metrics(&dir) else { continue };
        let key = (config.data.clone(), config.seed, results.fingerprint().to_owned());
        if checked.contains(&key) {
            continue;
        }
        let is_gone = config
            .data
            .train
            .iter()
            .flat_map(|paths| paths.iter())
            .any(|path| causalrep_data::table::shards(path).is_empty());
        let problem = match (options.is_current)(&config, &dir) {
            Ok(true) => None,
            Err(_) if is_gone => {
                say(&format!(
                    "note: the data of {} is no longer there, so its results are taken as they are.",
                    task.settings
                ));
                None
            }
            Ok(false) => Some("was trained on other data than there is now".to_owned()),
            Err(error) => Some(format!("has data that can no longer be read ({error})")),
        };
        if let Some(problem) = problem {
            return Err(SweepError::Unsuitable(format!(
                "{}: its run with {} {problem}; put those files back, or name a new folder with --out",
                folder.path.display(),
                task.settings
            )));
        }
        checked.push(key);
    }
    Ok(())
}
