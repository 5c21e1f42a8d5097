//! The Rust API, as `docs/architecture.md` shows it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use burn::prelude::*;
use causalrep_engine::losses::{Batch, CausalRep, Form, Loss, ObjectiveError, ioss_penalty};
use causalrep_engine::results::EstimatorKind;
use causalrep_engine::{
    AuditReport, Backend, Compute, Config, Destination, DeviceInfo, Error, Method, OpenOptions, Output,
    Predictor, Progress, Results, Run, ScoreOptions, ScoreReport, Subject, audit, check_data, check_device,
    devices, score, train,
};

fn watch(progress: Progress) {
    let Progress { stage, step, steps, kept_step, .. } = progress;
    let _: (&str, Option<usize>) = (stage, kept_step);
    if progress.can_stop() && step > steps {
        progress.stop();
    }
}

fn config(dir: &Path) -> Result<Config, Error> {
    let row =
        |row: u32| format!("{},{},{}\n", row % 2 * 3 + row % 5, row % 7, ["no", "yes"][row as usize % 2]);
    fs::write(dir.join("rows.csv"), format!("dose,age,ill\n{}", String::from_iter((0..200).map(row))))
        .unwrap();
    fs::write(dir.join("rows.toml"), "[data]\nkind = 'table'\ntrain = 'rows.csv'\nlabel = 'ill'").unwrap();
    let mut config = Config::load(&dir.join("rows.toml"), &["representation.hidden=[8]".into()])?;
    config.backend = Backend::Cpu;
    config.seed = 3;
    config.training.steps = 40;
    config.objective.l2 = 1e-4;
    config.validate()?;
    Ok(config)
}

#[test]
fn it_trains_applies_audits_and_scores() -> Result<(), Error> {
    let folder = tempfile::tempdir().unwrap();
    let dir = folder.path();
    let config = config(dir)?;
    check_data(&config)?;
    let Run { dir: run, report, metrics, .. } =
        train(&config, &Destination::Numbered(dir.join("run")), watch)?;
    assert!(report.is_file() && !metrics.verdict().status.to_string().is_empty());
    assert_eq!(train(&config, &Destination::Resuming(run.clone()), |_| ())?.metrics, metrics);
    assert!(
        train(&config, &Destination::Exactly(run.clone()), |_| ()).is_err_and(|error| error.is_bad_input())
    );
    match &metrics {
        Results::Supervised(found) => {
            assert_eq!(found.methods[&found.judged]["test"].headline()[0].0, "Accuracy");
            assert!(
                found.confounder.factors.iter().all(|factor| factor.number > 0 && !factor.treatment.in_use())
            );
        }
        Results::Disentangled(found) => panic!("{}", found.stored),
    }

    let compute = Compute::open(Backend::Cpu)?;
    let _: &Device = compute.device();
    let mut predictor = Predictor::open(&run, &compute, watch)?;
    predictor.set(&["data.separator=,".into()])?;
    let [rows, code]: [PathBuf; 2] = ["rows.csv", "code.npy"].map(|name| dir.join(name));
    assert_eq!(predictor.predict(&rows, &Output::New(dir.join("predicted.csv")))?, 200);
    assert_eq!(predictor.encode(&rows, &Output::Replacing(code.clone()))?, 200);
    let mut plain = OpenOptions::default();
    plain.method = Some(Method::Erm);
    let plain = Predictor::open_with(&run, &plain, &compute, watch)?;
    assert_eq!(plain.predict(&rows, &Output::New(dir.join("plain.csv")))?, 200);
    let signature: Vec<String> = predictor.export_onnx(&Output::New(dir.join("model.onnx")))?;
    assert!(signature[0].contains("input"));

    for subject in [Subject::Run(run), Subject::Embeddings(code), Subject::Columns(vec!["dose".into()])] {
        let AuditReport { audit, html, .. } = audit(&config, Some(&subject), watch)?;
        assert!(audit.to_json().contains("confounder") && html.contains("<html"));
        assert!(!audit.representation.unwrap().features.is_empty());
    }

    let mut options = ScoreOptions::default();
    options.budget = Duration::from_millis(100);
    options.ignore = vec!["ill".into()];
    options.factor_columns = vec!["dose".into(), "age".into()];
    let ScoreReport { scores, .. } = score(&rows, Some(&rows), &options)?;
    let known = scores.score.supervised.unwrap();
    let figures: [f64; 6] =
        [known.irs, known.mig, known.dci, known.dci_completeness, known.dci_informativeness, known.sap];
    assert!(figures.iter().all(|&figure| figure > 0.8), "{figures:?}");
    assert!(scores.score.support.unwrap().ioss < 0.2);
    Ok(())
}

#[test]
fn work_with_no_steps_is_announced_as_progress() -> Result<(), Error> {
    let (folder, seen) = (tempfile::tempdir().unwrap(), Arc::new(Mutex::new(Vec::new())));
    let record = seen.clone();
    train(&config(folder.path())?, &Destination::Exactly(folder.path().join("run")), move |progress| {
        record.lock().unwrap().push((progress.stage.to_owned(), progress.is_counted(), progress.can_stop()));
    })?;
    let seen = seen.lock().unwrap();
    assert_eq!(seen[0], ("reading the data".into(), false, false));
    assert!(seen.contains(&("causal-rep".into(), true, true)));
    Ok(())
}

#[test]
fn the_keys_that_are_set_choose_the_estimator_and_their_values_do_not() -> Result<(), Error> {
    let folder = tempfile::tempdir().unwrap();
    config(folder.path())?;
    let estimator = |keys: &[&str]| {
        let keys = keys.iter().chain(&["backend=cpu", "training.steps=20", "methods=['causal-rep']"]);
        let config =
            Config::load(&folder.path().join("rows.toml"), &Vec::from_iter(keys.map(|key| key.to_string())))?;
        let run = train(&config, &Destination::Numbered(folder.path().join("run")), |_| ())?;
        let Results::Supervised(metrics) = run.metrics else { panic!("not supervised") };
        let estimator = metrics.selection.estimator.unwrap();
        let said = estimator.description().replace('\'', "&#39;");
        assert!(fs::read_to_string(run.report).unwrap().contains(&format!("causal-rep is {said}")));
        Ok::<_, Error>(estimator)
    };
    assert_eq!(estimator(&[])?, EstimatorKind::Logistic);
    assert_eq!(
        estimator(&["data.label=dose", "data.task=regression", "representation.kind=linear",])?,
        EstimatorKind::LeastSquares
    );
    for l2 in ["objective.l2=5e-5", "objective.l2=1e-3"] {
        assert_eq!(estimator(&[l2])?, EstimatorKind::PaperLoss);
        assert_eq!(estimator(&[l2, "training.cross_validate=true"])?, EstimatorKind::Logistic);
    }
    Ok(())
}

#[test]
fn it_lists_devices_and_tells_errors_apart() {
    let is_cpu = |DeviceInfo { backend, available, .. }: DeviceInfo| backend == Backend::Cpu && available;
    assert!(devices().into_iter().any(is_cpu));
    let checks = check_device(&Compute::open(Backend::Cpu).unwrap()).unwrap();
    assert!(!checks.is_empty() && checks.iter().all(|check| check.error < 1e-6));
    let kind = |error: Error| match error {
        Error::Config(_) => "config",
        Error::Data(_) | Error::Unsuitable(_) | Error::Store(_) => "input",
        Error::Diverged { .. } | Error::Stopped { .. } | Error::Numeric(_) => "training",
        Error::Report(_) | Error::ClosedPipe | Error::System(_) => "output",
        _ => "later",
    };
    assert_eq!(kind(Config::parse("text", "seed = 'x'", &[]).unwrap_err().into()), "config");
}

#[test]
fn it_uses_the_losses() -> Result<(), ObjectiveError> {
    let device = Device::flex().autodiff();
    let features =
        Tensor::from_floats([[0.1, 0.2], [0.9, 0.4], [0.3, 0.8], [0.7, 0.5]], &device).require_grad();
    let batch = Batch {
        confounders: Tensor::from_floats([[0.0], [0.0], [1.0], [1.0]], &device),
        outcomes: Tensor::from_floats([[0.0], [1.0], [0.0], [1.0]], &device),
        weights: Tensor::ones([4, 1], &device),
    };
    let loss: Loss = CausalRep::new(Form::PartialR2, 1.0, 1.0).loss(features.clone(), &batch)?;
    let loss = loss.plus("ioss", ioss_penalty(features.clone(), &[0.1, 0.9, 0.9, 0.9], 0.0)?);
    assert_eq!(loss.values()?.len(), 3);
    assert!(features.grad(&loss.total().backward()).is_some());
    Ok(())
}
