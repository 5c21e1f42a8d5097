//! Rare classes, row weights, and the choice between a linear model and hidden layers.

use causalrep_data::stream;
use rand::RngExt;
use serde_json::Value;

use crate::samples::normal;
use crate::workspace::{Workspace, accuracy, assert_same_predictions};

const TABLE: &str = "kind = 'table'\ntrain = 'rows.csv'\nlabel = 'y'";
const SHORT: &str = "--set training.steps=100";

/// One row in ten is `rare`, and its `x` is 2 higher. `w` evens the classes out.
fn rare_class() -> Workspace {
    let mut random = stream(0, "rare");
    let row = |_| {
        let is_rare = random.random_bool(0.1);
        let (class, weight) = if is_rare { ("rare", 9) } else { ("common", 1) };
        format!(
            "{:.3},{:.3},{weight},{class}\n",
            2.0 * f64::from(is_rare) + normal(&mut random),
            normal(&mut random)
        )
    };
    let here = Workspace::new();
    here.write("rows.csv", format!("x,noise,w,y\n{}", String::from_iter((0..6000).map(row))));
    here
}

fn worst_class(metrics: &Value, method: &str) -> f64 {
    metrics["methods"][method]["test"]["worst_group_accuracy"].as_f64().unwrap()
}

#[test]
fn balance_and_row_weights_each_move_the_threshold_to_the_middle() {
    let here = rare_class();
    let ignoring = format!("{TABLE}\nignore = 'w'");
    // The Bayes rule finds Φ(1 − ln 9 / 2) = 46% of the rare class, and with equal classes Φ(1) = 84% of each.
    for (name, data, options, expected) in [
        ("auto", &ignoring, "", 0.46),
        ("classes", &ignoring, "--set objective.balance=classes", 0.84),
        ("network", &ignoring, "--set objective.balance=classes --set representation.hidden=[8]", 0.84),
        ("weights", &format!("{TABLE}\nweights = 'w'"), "", 0.84),
    ] {
        let metrics = here.train_own(name, data, &format!("--set training.steps=300 {options}"));
        for method in ["causal-rep", "erm"] {
            let found = worst_class(&metrics, method);
            assert!((found - expected).abs() < 0.09, "{name}, {method}: {found}");
        }
    }
    // The weights are no input.
    here.write("new.csv", "x,noise\n3,0\n");
    assert!(here.run("causalrep predict weights --input new.csv").succeeded().stdout.contains("\nrare,"));
}

#[test]
fn init_balances_uneven_classes_only() {
    let here = rare_class();
    here.write("even.csv", format!("x,y\n{}", "1,a\n2,b\n4,b\n3,a\n".repeat(20)));
    assert!(here.run("causalrep init rows.csv").succeeded().stdout.contains("\nbalance = \"classes\""));
    assert!(!here.run("causalrep init even.csv").succeeded().stdout.contains("balance"));
    here.run(&format!("train --config rows.toml {SHORT}")).succeeded();
}

#[test]
fn bad_weights_and_a_balance_of_numbers_are_refused() {
    let here = Workspace::new();
    here.write("run.toml", format!("[data]\n{TABLE}\nweights = 'w'\ntest_share = 0"));
    let rows = |weight: &str, first: &str| {
        let row = |row: u32| format!("{},{},{}\n", row % 7, if row == 0 { first } else { weight }, row % 2);
        here.write("rows.csv", format!("x,w,y\n{}", String::from_iter((0..80).map(row))));
    };
    for (weight, first, mentions) in [
        ("1", "-2", ["line 2", "0 or more"]),
        ("1", "", ["line 2", "missing"]),
        ("1", "heavy", ["line 2", "heavy"]),
        ("0", "0", ["`w`", "zero"]),
    ] {
        rows(weight, first);
        here.run("train --config run.toml").failed(2, &mentions);
    }
    rows("0", "1e300");
    here.run("train --config run.toml").failed(2, &["only one class"]);
    rows("1e-300", "1e300");
    here.run(&format!("train --config run.toml {SHORT}")).succeeded();
    here.run("train --config run.toml --set data.weights=y").failed(2, &["its own weight"]);
    here.run("train --config run.toml --set data.task=regression --set objective.balance=classes")
        .failed(2, &["the label is a number"]);
}

#[test]
fn hidden_layers_are_taken_only_where_they_predict_better() {
    let here = Workspace::new();
    let mut random = stream(0, "shapes");
    for (name, width, rows, layers, least) in [("crossed", 2, 600, 3, 0.9), ("wide", 300, 400, 1, 0.8)] {
        let mut row = |_| {
            let shift = f64::from(random.random_range(0..2));
            let x: Vec<f64> =
                (0..width).map(|j| normal(&mut random) + shift * f64::from(j >= 280) * 0.8).collect();
            let label = if width == 2 { x[0] * x[1] > 0.0 } else { shift > 0.0 };
            format!("{}{label}\n", String::from_iter(x.iter().map(|value| format!("{value:.3},"))))
        };
        let header = String::from_iter((0..width).map(|j| format!("c{j}x,")));
        here.write("rows.csv", format!("{header}y\n{}", String::from_iter((0..rows).map(&mut row))));
        let metrics = here.train_own(name, TABLE, "--set training.steps=300");
        let stored = causalrep_runs::ModelFile::read(&here.path(name)).unwrap();
        assert_eq!(
            stored.tensors.keys().filter(|name| name.starts_with("layers.")).count(),
            2 * layers,
            "{name}"
        );
        assert!(accuracy(&metrics, "causal-rep", "test") > least, "{name}: {}", metrics["methods"]);
        assert_same_predictions(&metrics);
        // The held-out rows judge a model that never saw them, though the stored one did.
        assert!(metrics["validation"]["causal-rep"]["score"].as_f64().unwrap() < 1.0 || layers > 1);
        let features = here.run(&format!("causalrep encode {name} --input rows.csv")).succeeded().stdout;
        assert!(features.lines().next().unwrap().ends_with("feature_20"), "{name}");

        here.run(&format!("train --config {name}/config.toml --out {name}-again")).succeeded();
        assert!(here.model(name) == here.model(&format!("{name}-again")), "{name}");
    }
}
