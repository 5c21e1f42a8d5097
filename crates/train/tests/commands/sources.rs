//! Each source of C and each representation class, on the user's own files.

use serde_json::Value;

use crate::samples::{self, patients, reviews, signals_npz};
use crate::workspace::{QUICK, Workspace, accuracy, check, names, worst};

const TABLE: &str =
    "kind = 'table'\ntrain = 'train.csv'\neval = { ood = 'ood.csv' }\nlabel = 'outcome'\nignore = ['stay']";
const TEXT: &str = "kind = 'text'\ntrain = 'train.csv'\neval = { ood = 'ood.csv' }\nlabel = 'mood'";
const ARRAY: &str = "kind = 'array'\ntrain = 'train.npz'\neval = { ood = 'ood.npz' }";
const SHORT: &str = "--set training.steps=400";
const OBSERVED: &str = "--set pinpointer.kind=observed --set pinpointer.columns=site";

fn with_files(make: fn(usize, f64, u64) -> String, agreement: f64) -> Workspace {
    let here = Workspace::new();
    here.write("train.csv", make(3000, agreement, 0));
    here.write("ood.csv", make(2000, 0.1, 1));
    here
}

#[track_caller]
fn assert_robust(metrics: &Value, least: f64) {
    let [ours, plain] = ["causal-rep", "erm"].map(|method| accuracy(metrics, method, "ood"));
    assert!(ours > least && plain < least - 0.08, "{ours} against {plain}");
}

fn treatment(metrics: &Value) -> &str {
    metrics["confounder"]["factors"][0]["treatment"].as_str().unwrap()
}

#[test]
fn an_observed_column_is_adjusted_for_and_never_an_input() {
    let here = with_files(patients, 0.9);
    let metrics = here.train_own("run", &format!("{TABLE}\ngroups = 'site'"), &format!("{SHORT} {OBSERVED}"));
    assert_robust(&metrics, 0.78);
    assert_eq!(metrics["selection"]["used_group_labels"], true);
    assert_eq!(metrics["methods"]["erm"]["ood"]["groups"].as_array().unwrap().len(), 4);
    assert_eq!(names(&metrics["top_inputs"]["causal-rep"])[0], "marker");

    // The column need not be there, and changes nothing if it is.
    here.write("moved.csv", here.read("ood.csv").replace("north", "south").replace(",site,", ",place,"));
    let predict = |file| here.run(&format!("causalrep predict run --input {file}")).succeeded().stdout;
    assert_eq!(predict("ood.csv"), predict("moved.csv"));
}

#[test]
fn a_column_known_on_some_rows_is_filled_in() {
    let here = with_files(patients, 0.9);
    let hide = |(row, line): (usize, &str)| {
        if row > 100 { line.replace("north", "").replace("south", "") } else { line.into() }
    };
    here.write(
        "train.csv",
        here.read("train.csv").lines().enumerate().map(hide).collect::<Vec<_>>().join("\n"),
    );
    let metrics = here.train_own("run", TABLE, &format!("{SHORT} {OBSERVED}"));
    assert_robust(&metrics, 0.78);
    assert!(metrics["confounder"]["factors"][0]["description"].as_str().unwrap().contains("from 100 rows"));
}

#[test]
fn a_numeric_confounder_and_a_continuous_label_are_adjusted_too() {
    let here = with_files(patients, 0.9);
    let numeric = format!("{SHORT} --set pinpointer.kind=observed --set pinpointer.columns=scanner");
    assert_robust(&here.train_own("numeric", TABLE, &numeric), 0.72);

    let continuous = format!("{SHORT} {OBSERVED} --set data.label=stay --set data.ignore=outcome");
    let metrics = here.train_own("continuous", TABLE, &continuous);
    let r2 = |method: &str| metrics["methods"][method]["ood"]["r2"].as_f64().unwrap();
    // From the marker alone, the best R² is 0.53.
    assert!(r2("causal-rep") > 0.4 && r2("erm") < 0.0, "{} against {}", r2("causal-rep"), r2("erm"));
    let first = here.run("causalrep predict continuous --input ood.csv").succeeded().stdout;
    assert!(
        (995.0..1015.0).contains(&crate::workspace::column(&first, "prediction")[0].parse::<f64>().unwrap())
    );
}

#[test]
fn a_tables_candidates_are_listed_and_adopted_only_by_number() {
    let here = with_files(patients, 0.9);
    let metrics = here.train_own("listed", TABLE, SHORT);
    assert_eq!(
        (&metrics["confounder"]["adjusted"], check(&metrics, "pinpointed")),
        (&false.into(), &"ok".into())
    );
    let factors = metrics["confounder"]["factors"].as_array().unwrap();
    let number = &factors.iter().find(|factor| factor["description"] == "the column site").unwrap()["number"];
    let kept = here.train_own("kept", TABLE, &format!("{SHORT} --set pinpointer.shortcuts={number}"));
    assert_robust(&kept, 0.78);
    assert_eq!(kept["confounder"]["removed_inputs"].as_array().unwrap().len(), 2);

    here.run("train --config kept.toml --out free --set pinpointer.shortcuts=40")
        .failed(2, &["has 40", "causalrep audit"]);
    here.run("train --config kept.toml --out free --set training.steps=1").succeeded();
}

#[test]
fn a_signature_is_found_in_text_and_its_words_are_removed() {
    let here = with_files(reviews, 0.9);
    let metrics = here.train_own("run", TEXT, &format!("{SHORT} --set pinpointer.confirmed=true"));
    assert_robust(&metrics, 0.85);
    assert_eq!((treatment(&metrics), &metrics["verdict"]["status"]), ("removed", &"ok".into()));
    let relies = |method: &str| names(&metrics["top_inputs"][method]).contains(&"phone");
    assert!(relies("erm") && !relies("causal-rep"));
    assert!(here.read("run/report.html").contains("my phone"));

    let weighted = here.train_own("weighted", TEXT, &format!("{SHORT} --set objective.remove=false"));
    assert_robust(&weighted, 0.8);
    assert_eq!(treatment(&weighted), "adjusted");
    let dropped = here.train_own("dropped", TEXT, &format!("{SHORT} --set pinpointer.causes=1"));
    assert!(accuracy(&dropped, "causal-rep", "ood") < 0.7 && treatment(&dropped) == "dropped");
}

#[test]
fn text_with_no_shortcut_is_left_alone() {
    let metrics = with_files(reviews, 0.5).train_own("run", TEXT, SHORT);
    assert_eq!(metrics["confounder"]["adjusted"], false);
    assert!(accuracy(&metrics, "causal-rep", "ood") > accuracy(&metrics, "erm", "ood").max(0.86) - 0.015);
}

#[test]
fn topics_and_errors_are_sources_alone_or_together() {
    let here = with_files(reviews, 0.9);
    for (run, kind, sources) in
        [("topics", "topics", 1), ("errors", "errors", 1), ("both", "['topics','two-valued']", 2)]
    {
        let metrics = here.train_own(
            run,
            TEXT,
            &format!("{SHORT} --set pinpointer.kind={kind} --set pinpointer.topics=2"),
        );
        let factors = metrics["confounder"]["factors"].as_array().unwrap();
        assert_eq!(factors.iter().filter(|factor| factor["treatment"] != "listed").count(), sources, "{run}");
        assert!(names(&factors[0]["top_inputs"]).contains(&"phone"), "{run}");
    }
    // Colour is all that a linear model sees here, so its errors are the rows where colour misleads.
    assert!(
        worst(&here.train("digits", &format!("{QUICK} --set pinpointer.kind=errors")), "causal-rep") > 0.65
    );
}

#[test]
fn convex_combinations_and_subsets_keep_to_their_equations() {
    let here = with_files(patients, 0.9);
    for kind in ["convex", "subset", "linear"] {
        let options =
            format!("{SHORT} {OBSERVED} --set representation.kind={kind} --set representation.features=3");
        assert_robust(&here.train_own(kind, TABLE, &options), 0.78);
        let model = causalrep_runs::ModelFile::read(&here.path(kind)).unwrap();
        let weights = &model.tensors["layers.0.weight"].values;
        let sums = [0, 1, 2].map(|feature| weights.iter().skip(feature).step_by(3).sum::<f32>());
        match kind {
            "convex" => {
                assert!(weights.iter().all(|&w| w >= 0.0) && sums.iter().all(|sum| (sum - 1.0).abs() < 1e-5))
            }
            "subset" => assert!(weights.iter().all(|&w| w == 0.0 || w == 1.0) && sums == [1.0, 0.0, 0.0]),
            _ => assert!(weights.iter().any(|&w| w < 0.0)),
        }
    }
}

#[test]
fn an_arrays_shortcut_is_removed_only_if_the_cause_stays() {
    let here = Workspace::new();
    for (follows_cause, expected) in [(false, "removed"), (true, "adjusted")] {
        here.write("train.npz", signals_npz(4000, 0.9, follows_cause, 0));
        here.write("ood.npz", signals_npz(2000, 0.1, false, 1));
        let metrics = here.train_own(expected, ARRAY, SHORT);
        assert_eq!(treatment(&metrics), expected);
        assert!(!metrics["confounder"]["removed_inputs"].to_string().contains("x[0]"));
        assert!(accuracy(&metrics, "causal-rep", "ood") > 0.75, "{expected}");
    }
}

#[test]
fn a_cause_that_takes_two_values_is_not_adjusted_away() {
    let here = Workspace::new();
    // One column, right on 6 rows in 7, is all that there is to the label.
    let labels: Vec<u8> =
        (0..2000).map(|row| (row % 2) ^ u32::from(row % 7 == 0)).map(|label| label as u8).collect();
    let x: Vec<f64> =
        (0..2000).flat_map(|row| [f64::from(row % 2), (f64::from(row) * 0.618).sin()]).collect();
    here.write(
        "train.npz",
        samples::npz(&[("x", samples::floats(2, &x)), ("y", samples::npy("|u1", &[2000], &labels))]),
    );
    let metrics = here.train_own("run", "kind = 'array'\ntrain = 'train.npz'", SHORT);
    assert_eq!((treatment(&metrics), check(&metrics, "signal")), ("holds-signal", &"not-identified".into()));
    assert!(accuracy(&metrics, "causal-rep", "test") > 0.8);
}

#[test]
fn every_factor_has_its_reason_in_the_terminal_and_the_report() {
    let here = with_files(reviews, 0.9);
    here.write("run.toml", format!("[data]\n{TEXT}"));
    let printed = here
        .run("train --config run.toml --backend cpu --out run --set training.steps=50")
        .succeeded()
        .stdout;
    let printed = printed.split_whitespace().collect::<Vec<_>>().join(" ");
    let page = here.read("run/report.html").replace("&#39;", "'");
    let metrics = here.metrics("run");
    let factors = metrics["confounder"]["factors"].as_array().unwrap();
    assert!(factors.len() > 1 && factors[0]["reason"].as_str().unwrap().contains("a few inputs"));
    for reason in factors.iter().map(|factor| factor["reason"].as_str().unwrap()) {
        assert!(reason.ends_with('.') && printed.contains(reason) && page.contains(reason), "{reason}");
    }
}

#[test]
fn auto_is_ppca_and_two_valued() {
    let here = Workspace::new();
    // One strong direction with no clusters, which `ppca` alone would adopt.
    let labels: Vec<u8> =
        (0..600).map(|row| u8::from(f64::from(row).sin() + (f64::from(row) * 0.37).sin() > 0.0)).collect();
    let x: Vec<f64> = (0..600)
        .flat_map(|row| {
            (1..=6).map(move |j| {
                (1..=5).map(|k| f64::from(row * k * k).sin()).sum::<f64>() + (f64::from(row * j) * 0.37).sin()
            })
        })
        .collect();
    here.write(
        "train.npz",
        samples::npz(&[("x", samples::floats(6, &x)), ("y", samples::npy("|u1", &[600], &labels))]),
    );
    let [auto, spelt_out, alone] = [("auto", "auto"), ("spelt", "['two-valued','ppca']"), ("alone", "ppca")]
        .map(|(run, kind)| {
            let options = format!("--set training.steps=50 --set pinpointer.kind={kind}");
            here.train_own(run, "kind = 'array'\ntrain = 'train.npz'", &options)["confounder"].take()
        });
    assert_eq!(auto, spelt_out);
    assert_eq!((&auto["adjusted"], &alone["adjusted"]), (&false.into(), &true.into()));
}

#[test]
fn a_marked_pixel_is_found_by_default() {
    let here = Workspace::new();
    here.run("train --config marked_mnist.toml --backend cpu --out run --set training.steps=300").succeeded();
    let metrics = here.metrics("run");
    assert!(worst(&metrics, "causal-rep") > 0.7 && worst(&metrics, "erm") < 0.5);
    assert_eq!(metrics["confounder"]["removed_inputs"].as_array().unwrap().len(), 1);
}

#[test]
fn settings_that_do_not_suit_the_data_are_refused() {
    let here = with_files(patients, 0.9);
    here.write("table.toml", "[data]\nkind = 'table'\ntrain = 'train.csv'\nlabel = 'outcome'");
    here.write(
        "huge.csv",
        (0..99).fold("x,outcome\n".to_owned(), |text, row| format!("{text}{},{row}.5e200\n", row % 7)),
    );
    let cases = [
        ("representation.kind=conv", "needs images"),
        ("pinpointer.kind=topics", "needs text"),
        ("data.label=outcom", "outcome"),
        ("data.train=huge.csv", "rescale the label"),
        ("data.train=missing.csv", "missing.csv"),
    ];
    for (setting, cause) in cases {
        here.run(&format!("train --config table.toml --set {setting}")).failed(2, &[cause]);
    }
    for (config, cause) in
        [("celeba", "list_attr_celeba.txt"), ("adult", "archive.ics.uci.edu"), ("reviews_kindle", "data.dir")]
    {
        here.run(&format!("train --config {config}.toml")).failed(2, &[cause]);
    }
    assert!(!here.path("runs").exists());
}
