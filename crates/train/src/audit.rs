//! `causalrep audit`: from its arguments to what it prints, and whether its gate fails.

use std::path::{Path, PathBuf};

use causalrep_data::Starter;
use causalrep_data::table::is_table;
use causalrep_engine::results::{AuditedModel, ModelStatus};
use causalrep_engine::{AuditOptions, Config, Error, Subject, starter_overrides};
use causalrep_runs::config::OneOrMore;
use causalrep_runs::{NewFile, RunDir};

use crate::arguments::{Audit, Failure, Judging};
use crate::commands::{encoder_choice, output, with_flags, write_page};
use crate::progress::stage_bars;
use crate::{own_inputs, tables};

/// What to print, and what the gate fails on, if it does.
pub(crate) fn audit(arguments: Audit) -> Result<(String, Option<String>), Error> {
    let Judging { fail_on, baseline, .. } = &arguments.judging;
    if fail_on.contains(&Failure::Regression) && baseline.is_none() {
        return Err(Error::Unsuitable(
            "`--fail-on regression` needs an earlier version's predictions; give --baseline".into(),
        ));
    }
    let model = arguments.model.as_deref().map(model).transpose()?;
    let run = if let Some(Subject::Model(dir)) = &model { Some(dir.clone()) } else { arguments.run.clone() };
    let config = with_flags(audit_config(&arguments, run.as_deref())?, &arguments.settings);
    let named = [&arguments.data, &arguments.config, &arguments.predictions, &arguments.embeddings, baseline]
        .into_iter()
        .flatten()
        .cloned();
    let of_run = run.iter().flat_map(|run| RunDir::own_paths(run));
    let scripts = if let Some(Subject::Command(words)) = &model {
        words.iter().map(PathBuf::from).collect()
    } else {
        Vec::new()
    };
    own_inputs::check(
        arguments.html.iter().chain(&arguments.rows),
        named.chain(of_run).chain(scripts).chain(own_inputs::of_config(&config)),
    )?;
    let page = arguments.html.as_deref().map(|path| NewFile::for_user(path, arguments.force)).transpose()?;
    arguments.rows.iter().try_for_each(|path| NewFile::for_user(path, arguments.force).map(drop))?;
    let subject = model
        .or(arguments.run.map(Subject::Run))
        .or(arguments.predictions.map(Subject::Predictions))
        .or(arguments.embeddings.map(Subject::Embeddings))
        .or(arguments.columns.map(Subject::Columns));
    let report =
        causalrep_engine::audit_with(&config, subject.as_ref(), &options(&arguments.judging), stage_bars())?;
    arguments.rows.iter().try_for_each(|path| report.rows.write(&output(path, arguments.force)))?;
    write_page(page.zip(arguments.html), &report.html)?;
    let printed = if arguments.json { report.audit.to_json() } else { tables::audit(&report.audit) };
    Ok((printed, report.audit.model.and_then(|model| failure(&model, fail_on))))
}

/// A folder is a run, a file is a program, and anything else is split into words as a shell would, though none runs it.
fn model(given: &str) -> Result<Subject, Error> {
    match Path::new(given) {
        path if path.is_dir() => Ok(Subject::Model(path.into())),
        path if path.is_file() => Ok(Subject::Command(vec![Path::new(".").join(path).display().to_string()])),
        _ => {
            // A backslash parts folders there, and escapes nothing.
            let words = shlex::split(&if cfg!(windows) { given.replace('\\', "/") } else { given.into() });
            words
                .map(Subject::Command)
                .ok_or_else(|| Error::Unsuitable("--model has a quote that is not closed".into()))
        }
    }
}

fn options(judging: &Judging) -> AuditOptions {
    let mut options = AuditOptions::default();
    options.prediction_column.clone_from(&judging.prediction_column);
    options.probability_column.clone_from(&judging.probability_column);
    options.baseline.clone_from(&judging.baseline);
    (options.threshold, options.tolerance) = (judging.threshold, judging.tolerance);
    (options.budget, options.method) = (judging.budget, judging.method);
    options
}

fn failure(model: &AuditedModel, fail_on: &[Failure]) -> Option<String> {
    let holds = |failure: &&Failure| match failure {
        Failure::Relies => model.status == ModelStatus::Relies,
        Failure::Differs => model.status == ModelStatus::Differs,
        Failure::Untested => model.status == ModelStatus::Untested,
        Failure::NoneFound => model.status == ModelStatus::NoneFound,
        Failure::Regression => model.baseline.as_ref().is_some_and(|baseline| baseline.regression),
    };
    fail_on.iter().find(holds).map(|failure| match failure {
        Failure::Regression => "the model is worse than its baseline".into(),
        _ => format!("the model's status is `{}`", model.status),
    })
}

/// The config named; else the run's, perhaps on other data; else the one that `init` would write.
fn audit_config(arguments: &Audit, run: Option<&Path>) -> Result<Config, Error> {
    let groups = format!("data.groups={}", serde_json::Value::from(arguments.judging.groups.clone()));
    let groups = (!arguments.judging.groups.is_empty()).then_some(groups);
    let subject =
        arguments.subject.clone().map(|name| format!("data.subject={}", serde_json::Value::from(name)));
    let overrides = &Vec::from_iter(arguments.settings.set.iter().cloned().chain(groups).chain(subject));
    let is_config =
        |path: &&PathBuf| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
    let named = arguments.config.as_ref().or(arguments.data.as_ref().filter(is_config));
    let of_run = run.map(RunDir::config_path);
    let mut config = match named.or(of_run.as_ref()) {
        Some(path) => Config::load(path, overrides)?,
        None => Config::default(),
    };
    let drafted = |data: &Path| {
        let (label, table) = (arguments.label.as_deref(), starter_overrides(overrides, true)?);
        let starter = Starter { config_dir: Path::new("."), label, encoder: encoder_choice(None), table };
        let text = starter.audit_config(data)?;
        Ok::<_, Error>(Config::parse(&format!("the config for {}", data.display()), &text, overrides)?)
    };
    match arguments.data.as_ref().filter(|_| named.is_none()) {
        Some(data) if config.data.kind.reads_files() => {
            config.data.train =
                Some(OneOrMore(vec![std::path::absolute(data).unwrap_or_else(|_| data.clone())]));
            // A run on class folders names no label.
            if config.data.label.is_none() && is_table(data) {
                config.data.label = drafted(data)?.data.label;
            }
        }
        Some(data) => return drafted(data),
        None if named.is_none() && run.is_none() => {
            return Err(Error::Unsuitable(
                "a command has no data of its own; name the labelled rows to audit it on".into(),
            ));
        }
        // A model is best judged on rows that it has not seen.
        None if named.is_none() && arguments.model.is_some() && config.data.test.is_some() => {
            config.data.train = config.data.test.take();
        }
        None => {}
    }
    config.data.label = arguments.label.clone().or(config.data.label);
    Ok(config)
}
