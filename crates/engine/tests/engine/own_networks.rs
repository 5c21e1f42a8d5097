//! A Burn module of the user's, through the whole of a run.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use burn::nn::{BatchNorm, BatchNormConfig, Linear, LinearConfig};
use burn::prelude::*;
use burn::tensor::activation::relu;
use causalrep_engine::losses::{Batch, Loss, cross_entropy};
use causalrep_engine::{
    Backend, Compute, Config, Destination, Error, Features, Method, Output, Predictor, Progress, Results,
    Run, restore, train_own,
};

use crate::marked::{column, table};

#[derive(Module, Debug)]
struct Net {
    frozen: Linear,
    norm: BatchNorm,
    output: Linear,
}

impl Net {
    /// It draws nothing from Burn's generator, which other tests share.
    fn new(hidden: usize, device: &Device) -> Self {
        let layer = |inputs: usize, outputs: usize| {
            let values =
                Vec::from_iter((0..inputs * outputs).map(|place| ((place * place) as f32).sin() / 2.0));
            let weight = burn::module::Param::from_data(TensorData::new(values, [inputs, outputs]), device);
            Linear { weight, ..LinearConfig::new(inputs, outputs).with_bias(false).init(device) }
        };
        Self {
            frozen: layer(3, hidden).no_grad(),
            norm: BatchNormConfig::new(hidden).init(device),
            output: layer(hidden, 2),
        }
    }
}

impl Features for Net {
    fn features(&self, inputs: Tensor<2>) -> Tensor<2> {
        self.output.forward(relu(self.norm.forward(self.frozen.forward(inputs))))
    }
}

const SETTINGS: [&str; 3] =
    ["training.steps=200", "training.cross_validate=false", "training.learning_rate=0.02"];

fn trained(
    config: &Config,
    out: &Path,
    progress: impl Fn(Progress) + Send + Sync + 'static,
) -> Result<Run, Error> {
    let surprise = |logits, batch: &Batch| {
        Loss::new("mine", cross_entropy(logits, batch.outcomes.clone(), batch.weights.clone()))
    };
    train_own(config, &Destination::Resuming(out.into()), progress, |training| {
        training.fit(Net::new(24, training.device()), surprise)
    })
}

fn accuracies(run: &Run) -> [f64; 2] {
    let Results::Supervised(metrics) = &run.metrics else { panic!() };
    [Method::CausalRep, Method::Erm].map(|method| metrics.methods[&method]["test"].headline()[0].1)
}

#[test]
fn a_loss_of_ones_own_ignores_the_site_and_the_stored_network_predicts_as_the_run_did() {
    let folder = tempfile::tempdir().unwrap();
    let (out, cpu) = (folder.path().join("run"), Compute::open(Backend::Cpu).unwrap());
    let run = trained(&table(folder.path(), &SETTINGS), &out, |_| ()).unwrap();
    let [own, plain] = accuracies(&run);
    assert!(own > 0.75 && plain < 0.6 && run.report.exists(), "{own} {plain}");
    assert!(std::fs::read_to_string(out.join("log.jsonl")).unwrap().contains("\"mine\""));

    let fresh = Net::new(24, cpu.device());
    let stored = restore(&out, &fresh).unwrap();
    assert_eq!(stored.frozen.weight.val().into_data(), fresh.frozen.weight.val().into_data());
    assert_ne!(stored.output.weight.val().into_data(), fresh.output.weight.val().into_data());
    assert_ne!(stored.norm.running_var.value().into_data(), fresh.norm.running_var.value().into_data());

    let file = folder.path().join("p.csv");
    let predictor = Predictor::open_own(&out, &fresh, &cpu, |_| ()).unwrap();
    predictor.predict(&folder.path().join("test.csv"), &Output::New(file.clone())).unwrap();
    assert_eq!(column(&file, "prediction"), column(&out.join("rows.csv"), "prediction")[1500..]);

    let other = Predictor::open_own(&out, &Net::new(5, cpu.device()), &cpu, |_| ()).err().unwrap();
    let without = Predictor::open(&out, &cpu, |_| ()).err().unwrap();
    assert!(other.to_string().contains("another network") && without.to_string().contains("open_own"));
}

#[test]
fn it_resumes_from_its_checkpoint() {
    let folder = tempfile::tempdir().unwrap();
    let config = table(folder.path(), &SETTINGS);
    let [whole, broken] = ["whole", "broken"].map(|name| folder.path().join(name));
    trained(&config, &whole, |_| ()).unwrap();
    let taken = AtomicUsize::new(0);
    let stop = move |progress: Progress| {
        if progress.stage == "causal-rep" && taken.fetch_add(1, Ordering::Relaxed) == 130 {
            progress.stop();
        }
    };
    assert!(matches!(trained(&config, &broken, stop), Err(Error::Stopped { .. })));
    trained(&config, &broken, |progress| assert!(progress.stage != "causal-rep" || progress.step > 130))
        .unwrap();
    let [expected, found] = [whole, broken].map(|dir| std::fs::read(dir.join("model.safetensors")).unwrap());
    assert!(found == expected);
}

#[test]
fn it_trains_on_the_gpu_backend_too() {
    let folder = tempfile::tempdir().unwrap();
    let config = table(folder.path(), &[&SETTINGS[..], &["backend=gpu", "training.steps=60"]].concat());
    match Compute::open(Backend::Gpu) {
        Ok(_) => assert!(accuracies(&trained(&config, &folder.path().join("run"), |_| ()).unwrap())[0] > 0.7),
        Err(error) => assert!(std::env::var_os("CAUSALREP_REQUIRE_GPU").is_none(), "{error}"),
    }
}

#[test]
fn a_config_with_no_place_for_it_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let refusal =
        trained(&table(folder.path(), &["methods=['erm']"]), &folder.path().join("run"), |_| ()).unwrap_err();
    assert!(refusal.to_string().contains("add that to `methods`") && !folder.path().join("run").exists());
}
