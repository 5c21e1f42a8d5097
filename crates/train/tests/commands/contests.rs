//! What the contest adopts, leaves alone and says, on generated data whose truth is known.

use causalrep_data::{Stream, stream};
use rand::RngExt;
use serde_json::Value;

use crate::samples::{floats, normal, npy, npz, table};
use crate::workspace::{Workspace, accuracy, assert_same_predictions, check, finding};

const ARRAY: &str = "kind = 'array'\ntrain = 'train.npz'\neval = { even = 'even.npz' }";
const LINEAR: &str = "--set representation.kind=linear";

/// Writes rows for training, in which the shortcut agrees nine times in ten, and `even` ones where it says nothing.
fn write(here: &Workspace, rows: usize, row: impl Fn(usize, f64, &mut Stream) -> (Vec<f64>, u8)) {
    for (name, agreement, first) in [("train.npz", 0.9, 0), ("even.npz", 0.5, rows)] {
        let random = &mut stream(0, name);
        let (x, y): (Vec<_>, Vec<_>) =
            (first..first + rows).map(|place| row(place, agreement, random)).unzip();
        here.write(name, npz(&[("x", floats(x[0].len(), &x.concat())), ("y", npy("|u1", &[rows], &y))]));
    }
}

fn factors(metrics: &Value) -> &[Value] {
    metrics["confounder"]["factors"].as_array().unwrap()
}

/// The shortcut moves eight columns by too little to form clusters, and the cause moves eight others by less.
fn faint(_: usize, agreement: f64, random: &mut Stream) -> (Vec<f64>, u8) {
    let label = random.random_bool(0.5);
    let side = f64::from(label == random.random_bool(agreement)) + 0.25 * normal(random);
    let shift = |column: usize| [3.0 * side, 0.6 * f64::from(label), 0.0][column / 8];
    ((0..24).map(|column| shift(column) + normal(random)).collect(), label.into())
}

#[test]
fn a_shortcut_with_no_distinct_groups_is_adjusted_for_until_the_user_refuses_or_confirms_it() {
    let here = Workspace::new();
    write(&here, 2000, faint);
    let unaided = here.train_own("unaided", ARRAY, LINEAR);
    let [own, plain] = ["causal-rep", "erm"].map(|method| accuracy(&unaided, method, "even"));
    // The cause alone gives Φ(0.3 √8) = 0.80.
    assert!(own > 0.75 && plain < 0.7, "{own} against {plain}");
    let (confounder, first) = (&unaided["confounder"], &factors(&unaided)[0]);
    assert!(confounder["against_clusters"] == true && first["steadiness"] == 1.0, "{confounder}");
    assert!(
        finding(&unaided, "cause").contains("like the training rows")
            && check(&unaided, "cause") == "warning"
    );
    let standings = unaided["selection"]["contest"].as_array().unwrap();
    let total: f64 = standings.iter().map(|standing| standing["share"].as_f64().unwrap()).sum();
    assert!((total - 1.0).abs() < 1e-9 && standings[0]["name"] == "plain" && standings[0]["share"] == 0.0);

    assert_same_predictions(&here.train_own(
        "refused",
        ARRAY,
        &format!("{LINEAR} --set pinpointer.causes=1"),
    ));
    let confirmed = here.train_own("confirmed", ARRAY, &format!("{LINEAR} --set pinpointer.shortcuts=1"));
    assert!(
        factors(&confirmed)[0]["treatment"] == "adjusted"
            && accuracy(&confirmed, "causal-rep", "even") > 0.75
    );
    assert!(!confirmed["selection"]["contest"].to_string().contains("plain"));
}

#[test]
fn the_papers_loss_keeps_the_cause_though_a_site_has_only_one_class() {
    let here = Workspace::new();
    for (name, is_training) in [("train.csv", true), ("test.csv", false)] {
        let header = String::from_iter((0..40).map(|column| format!("x{column},"))) + "site,label";
        let rows = table(&header, if is_training { 600 } else { 2000 }, |random| {
            let label = random.random_bool(0.5);
            let site = (is_training && label) || random.random_bool(0.4);
            let shift = |column: usize| [3.0 * f64::from(site), f64::from(label), 0.0][(column / 8).min(2)];
            let cells =
                String::from_iter((0..40).map(|column| format!("{:.3},", shift(column) + normal(random))));
            format!("{cells}{},{}", ["north", "south"][usize::from(site)], u8::from(label))
        });
        here.write(name, rows);
    }
    let data = "kind = 'table'\ntrain = 'train.csv'\ntest = 'test.csv'\nlabel = 'label'";
    let named =
        "--set pinpointer.kind=observed --set pinpointer.columns=site --set training.cross_validate=false";
    let metrics = here.train_own("sites", data, &format!("{LINEAR} {named}"));
    let [own, plain] = ["causal-rep", "erm"].map(|method| accuracy(&metrics, method, "test"));
    // The cause alone gives Φ(√8 / 2) = 0.92.
    assert!(own > 0.89 && plain < own - 0.05, "{own} against {plain}");
    assert_eq!(metrics["selection"]["estimator"], "paper-loss");
}

#[test]
fn classes_with_wrong_labels_are_no_shortcut_and_the_run_is_ok() {
    let here = Workspace::new();
    for classes in [2, 6] {
        write(&here, 1500, |_, agreement, random| {
            let class = random.random_range(0..classes);
            let is_wrong = agreement > 0.5 && random.random_bool(0.1);
            let x =
                (0..30).map(|column| 3.0 * f64::from(column % classes == class) + normal(random)).collect();
            (x, if is_wrong { (class + random.random_range(1..classes)) % classes } else { class })
        });
        let metrics = here.train_own(&format!("of{classes}"), ARRAY, LINEAR);
        assert!(
            metrics["confounder"]["adjusted"] == false && metrics["verdict"]["status"] == "ok",
            "{}",
            metrics["summary"]
        );
        assert!(accuracy(&metrics, "causal-rep", "even") > 0.98);
    }
}

#[test]
fn colour_is_not_given_back_to_a_flat_array() {
    let here = Workspace::new();
    let digits = causalrep_datasets::Mnist::embedded().unwrap().train;
    write(&here, 1500, |place, agreement, random| {
        let label = (digits.labels[place] == 8) != random.random_bool(0.25);
        let is_red = f64::from(label == random.random_bool(agreement));
        let ink =
            digits.images.image(place).iter().step_by(5).map(|&byte| f64::from(byte)).collect::<Vec<_>>();
        (ink.iter().flat_map(|ink| [ink * is_red, ink * (1.0 - is_red)]).collect(), label.into())
    });
    let metrics = here.train_own("run", ARRAY, LINEAR);
    let [own, plain] = ["causal-rep", "erm"].map(|method| accuracy(&metrics, method, "even"));
    assert!(own > 0.62 && plain < 0.56, "{own} against {plain}");
}

#[test]
fn a_background_is_named_by_its_colours_and_groups_the_test_rows_though_the_cause_takes_two_values() {
    let here = Workspace::new();
    let random = &mut stream(0, "bars");
    let (mut x, mut y) = (Vec::new(), Vec::new());
    for _ in 0..800 {
        let is_wide = random.random_bool(0.5);
        let (is_red, has_bar) = (is_wide == random.random_bool(0.9), random.random_bool(0.9));
        for pixel in 0..256 {
            let [across, along] = if is_wide { [pixel / 16, pixel % 16] } else { [pixel % 16, pixel / 16] };
            let bar = 50.0 * f64::from(has_bar && (6..10).contains(&across) && (2..14).contains(&along));
            let colour = if is_red { [130.0, 40.0, 40.0] } else { [40.0, 40.0, 130.0] };
            x.extend(colour.map(|level| (level + bar + 30.0 * normal(random)) as u8));
        }
        y.push(u8::from(is_wide));
    }
    here.write("train.npz", npz(&[("x", npy("|u1", &[800, 16, 16, 3], &x)), ("y", npy("|u1", &[800], &y))]));
    let data = "kind = 'array'\ntrain = 'train.npz'";
    let metrics = here.train_own("run", data, "--set training.steps=200");
    let used = Vec::from_iter(factors(&metrics).iter().filter(|factor| factor["treatment"] == "adjusted"));
    assert!(used.len() == 1 && used[0]["name"] == "blue ↔ red", "{}", metrics["confounder"]);
    let scores = &metrics["methods"]["causal-rep"]["test"];
    assert!(scores["groups_by"] == "shortcut" && scores["groups"].as_array().unwrap().len() == 4);

    let blind = here.train_own("blind", data, "--set training.steps=5 --set pinpointer.kind=none");
    assert_eq!(blind["methods"]["causal-rep"]["test"]["groups_by"], "nothing");
    assert!(here.read("blind/report.html").contains("<div>worst class"));
}

#[test]
fn numbered_columns_are_an_embedding_only_in_one_unit() {
    let here = Workspace::new();
    let header = String::from_iter((0..24).map(|column| format!("s{column},"))) + "y";
    for (name, growth, is_contested) in [("vector", 1.0_f64, true), ("sensors", 1.5, false)] {
        let row = |random: &mut Stream| {
            let (x, y) = faint(0, 0.9, random);
            String::from_iter((0..).zip(x).map(|(column, value)| format!("{},", value * growth.powi(column))))
                + &y.to_string()
        };
        here.write("data.csv", table(&header, 1000, row));
        let metrics = here.train_own(name, "kind = 'table'\ntrain = 'data.csv'\nlabel = 'y'", LINEAR);
        assert_eq!(metrics["selection"]["contest"].is_array(), is_contested, "{name}");
    }
}

#[test]
fn a_named_confounder_does_not_take_the_signal_of_a_number_that_causes_the_inputs() {
    let here = Workspace::new();
    for (name, agreement) in [("train.csv", 0.9), ("test.csv", 0.5)] {
        let row = |random: &mut Stream| {
            let y = normal(random);
            let is_red = (y > 0.0) == random.random_bool(agreement);
            format!("{is_red},{},{},{y}", y + normal(random), f64::from(is_red) + 0.2 * normal(random))
        };
        here.write(name, table("red,cause,tint,y", if agreement > 0.5 { 3000 } else { 2000 }, row));
    }
    let data = "kind = 'table'\ntrain = 'train.csv'\ntest = 'test.csv'\nlabel = 'y'\n[pinpointer]\nkind = 'observed'\ncolumns = 'red'";
    let metrics = here.train_own("run", data, LINEAR);
    let [own, plain] =
        ["causal-rep", "erm"].map(|method| metrics["methods"][method]["test"]["r2"].as_f64().unwrap());
    // The cause alone gives 0.5.
    assert!(own > 0.46 && plain < 0.4, "{own} against {plain}");
}
