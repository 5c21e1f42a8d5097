//! Trains a Burn network of your own on Colored MNIST, against a shortcut that nobody names.
//!
//! `cargo run --release --example own_model`

use burn::nn::conv::{Conv2d, Conv2dConfig};
use burn::nn::{Linear, LinearConfig, PaddingConfig2d};
use burn::prelude::*;
use burn::tensor::activation::relu;
use causalrep_engine::{Config, Destination, Error, Features, Run, train_own};

#[derive(Module, Debug)]
struct Small {
    convolutions: Vec<Conv2d>,
    hidden: Linear,
    output: Linear,
}

impl Small {
    /// For 14 × 14 pixels of red and green.
    fn new(device: &Device) -> Self {
        let halving = |channels| {
            Conv2dConfig::new(channels, [3, 3])
                .with_stride([2, 2])
                .with_padding(PaddingConfig2d::Explicit(1, 1, 1, 1))
        };
        Self {
            convolutions: vec![halving([2, 16]).init(device), halving([16, 32]).init(device)],
            hidden: LinearConfig::new(32 * 4 * 4, 64).init(device),
            output: LinearConfig::new(64, 20).init(device),
        }
    }
}

impl Features for Small {
    fn features(&self, inputs: Tensor<2>) -> Tensor<2> {
        let images = inputs.reshape([-1, 14, 14, 2]).permute([0, 3, 1, 2]);
        let maps = self.convolutions.iter().fold(images, |maps, layer| relu(layer.forward(maps)));
        self.output.forward(relu(self.hidden.forward(maps.flatten::<2>(1, 3))))
    }
}

/// The run reads the data, finds the shortcut, trains the baselines, evaluates every model and writes the report.
fn run(destination: &Destination, settings: &[String]) -> Result<Run, Error> {
    let config = Config::load("colored_mnist.toml".as_ref(), settings)?;
    train_own(
        &config,
        destination,
        |_| (),
        |training| {
            // Any function from features and a batch to a loss could take the place of this one.
            training.fit(Small::new(training.device()), training.causal_rep_loss())
        },
    )
}

/// Each argument is a setting, such as `seed=1` or `backend=gpu`.
fn main() -> Result<(), Error> {
    let run =
        run(&Destination::Numbered("runs/own_model".into()), &Vec::from_iter(std::env::args().skip(1)))?;
    if let causalrep_engine::Results::Supervised(metrics) = &run.metrics {
        println!("{}", metrics.summary);
    }
    println!("Report: {}", run.report.display());
    Ok(())
}

#[test]
fn it_holds_where_the_colour_misleads() {
    let folder = tempfile::tempdir().unwrap();
    let run = run(&Destination::Exactly(folder.path().into()), &["methods=['causal-rep']".into()]).unwrap();
    let causalrep_engine::Results::Supervised(metrics) = run.metrics else { panic!() };
    // With a quarter of the labels wrong, 0.75 is the most that shape can give.
    assert!(
        metrics.methods[&metrics.judged].values().all(|scores| scores.headline()[0].1 > 0.7),
        "{}",
        metrics.summary
    );
}
