//! The verdict, the summary and the figures beside them, where the truth is known by construction.

use causalrep_data::Stream;
use rand::RngExt;
use serde_json::Value;

use crate::samples::{normal, patients, reviews, table};
use crate::workspace::{Workspace, accuracy, check, column, finding};

const TABLE: &str = "kind = 'table'\ntrain = 'data.csv'\nlabel = 'y'";
const LINEAR: &str = "--set representation.kind=linear";

/// Trains a linear model on `data`, told of the confounders `columns`.
fn told(data: String, columns: &str, options: &str) -> Value {
    let here = Workspace::new();
    here.write("data.csv", data);
    here.train_own(
        "run",
        TABLE,
        &format!("{LINEAR} --set pinpointer.kind=observed --set pinpointer.columns={columns} {options}"),
    )
}

/// A label that agrees with `side` nine times in ten, a cause of it, and an input that shows `side`.
fn confounded(side: bool, random: &mut Stream) -> String {
    let label = side == random.random_bool(0.9);
    format!(
        "{},{},{}",
        2.0 * f64::from(label) + normal(random),
        f64::from(side) + 0.2 * normal(random),
        u8::from(label)
    )
}

#[test]
fn a_sound_run_is_ok_and_opens_with_the_finding_and_the_next_step() {
    let here = Workspace::new();
    here.write("data.csv", patients(3000, 0.9, 0));
    here.write("test.csv", patients(2000, 0.5, 1));
    let data = "kind = 'table'\ntrain = 'data.csv'\ntest = 'test.csv'\nlabel = 'outcome'\nignore = 'stay'\ngroups = 'site'";
    let metrics = here.train_own(
        "run",
        data,
        &format!("{LINEAR} --set pinpointer.kind=observed --set pinpointer.columns=site --rows copy.csv"),
    );
    assert_eq!(metrics["verdict"]["status"], "ok", "{}", metrics["verdict"]);
    let summary = metrics["summary"].as_str().unwrap();
    assert!(
        ["Rows with site=", "worst group rose from 0.", "Next: "].iter().all(|part| summary.contains(part)),
        "{summary}"
    );
    let printed = here.run("train --config run/config.toml --out run --resume").succeeded().stdout;
    assert!(printed.starts_with(&summary[..40]) && here.read("run/report.html").contains("Next:"));

    // The counts, the weights and the two means, against the rows themselves.
    let rows = here.read("copy.csv");
    let [splits, labels, groups, predictions, weights] =
        ["split", "label", "group", "prediction", "weight"].map(|name| column(&rows, name));
    let cell = |split: &str, label: &str, site: &str| {
        Vec::from_iter(
            (0..5000).filter(|&row| [splits[row], labels[row], groups[row]] == [split, label, site]),
        )
    };
    let mut weighted = 0.0;
    for counts in metrics["confounder"]["factors"][0]["counts"].as_array().unwrap() {
        for (class, label) in ["healthy", "ill"].into_iter().enumerate() {
            let [trained, tested] =
                ["train", "test"].map(|split| cell(split, label, counts["value"].as_str().unwrap()));
            assert_eq!(counts["rows"][class], trained.len());
            let total: f64 = trained.iter().map(|&row| weights[row].parse::<f64>().unwrap()).sum();
            assert!((total - 750.0).abs() < 40.0, "{total}");
            let hits = tested.iter().filter(|&&row| predictions[row] == label).count();
            weighted += hits as f64 / tested.len() as f64 * trained.len() as f64 / 3000.0;
        }
    }
    let scores = &metrics["methods"]["causal-rep"]["test"];
    assert!((scores["training_weighted_accuracy"].as_f64().unwrap() - weighted).abs() < 1e-9);
    // The cause is 2 standard deviations apart, which gives Φ(√2).
    assert!((scores["auroc"].as_f64().unwrap() - 0.921).abs() < 0.02);
    let lead = &scores["against_plain"]["accuracy"];
    let expected = accuracy(&metrics, "causal-rep", "test") - accuracy(&metrics, "erm", "test");
    assert!((lead["value"].as_f64().unwrap() - expected).abs() < 1e-9 && lead["low"].as_f64().unwrap() > 0.0);
    here.run("train --config run.toml --rows copy.csv").failed(2, &["copy.csv"]);
}

#[test]
fn sites_are_adjusted_for_whether_numbered_or_many_and_ages_stay_an_amount() {
    let sites = |count: usize, prefix: &str| {
        table("site,cause,scanner,y", 4000, |random| {
            let site = random.random_range(0..count);
            format!("{prefix}{site},{}", confounded(site % 2 == 0, random))
        })
    };
    let numbered = told(sites(22, ""), "site", "");
    assert_eq!(numbered["methods"], told(sites(22, ""), "site", "--set data.categorical=site")["methods"]);
    for metrics in [numbered, told(sites(100, "s"), "site", "")] {
        assert_eq!(
            [check(&metrics, "adjustment"), check(&metrics, "reliance")],
            ["ok"; 2],
            "{}",
            metrics["verdict"]
        );
    }
    let ages = table("age,cause,y", 2000, |random| {
        let [age, cause] = [f64::from(random.random_range(20..80)), normal(random)];
        format!("{age},{cause},{}", u8::from(age / 20.0 + cause + normal(random) > 2.5))
    });
    assert!(told(ages, "age", "")["confounder"]["factors"][0]["values"].is_null());
}

#[test]
fn columns_that_act_together_are_adjusted_for_or_named_in_a_warning() {
    let crossed = |spell: fn(f64) -> String| {
        let data = table("a,b,cause,scanner,y", 5000, |random| {
            let [a, b] = [(); 2].map(|()| random.random_range(-5.0..5.0));
            format!("{},{},{}", spell(a), spell(b), confounded(a * b > 0.0, random))
        });
        told(data, "['a','b']", "")
    };
    assert_eq!(check(&crossed(|value| format!("v{}", value.floor())), "adjustment"), "ok");
    let amounts = crossed(|value| value.to_string());
    assert!(
        check(&amounts, "adjustment") == "warning" && finding(&amounts, "adjustment").contains("together")
    );
}

#[test]
fn a_class_from_one_source_is_not_identified() {
    let data = table("site,cause,y", 1500, |random| {
        let class = random.random_range(0..3);
        let site = if class == 2 { 0 } else { random.random_range(0..3) };
        format!("s{site},{},c{class}", 2.0 * f64::from(class) + normal(random))
    });
    let metrics = told(data, "site", "");
    assert!(
        check(&metrics, "overlap") == "not-identified"
            && finding(&metrics, "overlap").contains("c2 comes from one source alone, site=s0")
    );
}

#[test]
fn a_group_under_chance_warns_and_a_check_with_nothing_to_test_is_not_green() {
    let here = Workspace::new();
    let data = table("site,cause,scanner,y", 3000, |random| {
        let side = random.random_bool(0.5);
        let label = side == random.random_bool(0.9);
        format!(
            "{side},{},{},{label}",
            f64::from(label) + normal(random),
            f64::from(side) + 0.1 * normal(random)
        )
    });
    here.write("data.csv", data);
    let metrics = here.train_own("run", &format!("{TABLE}\ngroups = 'site'"), LINEAR);
    assert_eq!(
        ["groups", "reliance", "overlap", "adjustment"].map(|name| check(&metrics, name)),
        ["warning", "warning", "not-applicable", "not-applicable"]
    );
    assert!(finding(&metrics, "groups").contains("with site="));
}

#[test]
fn copies_stay_on_one_side_so_a_coin_flip_cannot_be_learnt_by_heart() {
    let once = table("site,a,b,c,d,e,f,y", 200, |random| {
        let inputs = Vec::from_iter((0..6).map(|_| normal(random).to_string())).join(",");
        format!("{},{inputs},{}", random.random_bool(0.5), random.random_bool(0.5))
    });
    let (header, rows) = once.split_once('\n').unwrap();
    let here = Workspace::new();
    here.write("data.csv", format!("{header}\n{}", rows.repeat(5)));
    let options = "--set training.steps=200 --set pinpointer.kind=observed --set pinpointer.columns=site";
    let metrics = here.train_own("run", TABLE, options);
    assert!(metrics["verdict"]["status"] == "not-identified" && check(&metrics, "accuracy") == "warning");
    assert!(
        accuracy(&metrics, "causal-rep", "test") < 0.7 && metrics["notes"].to_string().contains("are copies")
    );
    let listed = here.read("run/rows.csv");
    let splits = column(&listed, "split");
    assert!(splits.contains(&"test") && splits.chunks(200).all(|copy| copy == &splits[..200]));
    let apart = here.train_own("apart", &format!("{TABLE}\ngroup_copies = false"), options);
    assert!(accuracy(&apart, "erm", "test") > 0.9);

    here.write("test.csv", &once);
    let given = here.train_own("given", &format!("{TABLE}\ntest = 'test.csv'"), LINEAR);
    assert!(given["splits"][0]["shared_rows"] == 200 && check(&given, "test") == "warning");
}

#[test]
fn a_column_that_gives_the_label_away_warns() {
    let here = Workspace::new();
    let mut record = 0;
    let data = table("a,ward,record,y", 500, |random| {
        record += random.random_range(1..9);
        let a = normal(random);
        let label = a + 0.5 * normal(random) > 0.0;
        format!(
            "{a},{},{record},{label}",
            ["east", "west", "north"][usize::from(label) * random.random_range(1..3)]
        )
    });
    here.write("data.csv", data);
    let metrics = here.train_own("run", TABLE, LINEAR);
    assert!(finding(&metrics, "leak").contains("The column \"ward\" alone gives the label away"));
    assert!(
        metrics["verdict"]["status"] == "warning"
            && metrics["notes"].to_string().contains("`record` is left out")
    );
}

#[test]
fn an_unasked_removal_warns_with_its_cost_until_it_is_confirmed_and_the_plain_model_is_kept() {
    let here = Workspace::new();
    here.write("data.csv", reviews(2000, 0.95, 0));
    here.write("new.csv", reviews(2000, 0.95, 1));
    let data = "kind = 'text'\ntrain = 'data.csv'\nlabel = 'mood'\ntest = 'new.csv'";
    let alone = here.train_own("alone", data, "--set methods=['causal-rep']");
    assert!(alone["verdict"]["status"] == "warning" && alone["methods"]["erm"].is_null());
    let warning = finding(&alone, "cause");
    let parts = ["has Sent from my phone", "went from 0.9", "pinpointer.shortcuts", "pinpointer.causes"];
    assert!(parts.iter().all(|part| warning.contains(part)), "{warning}");
    assert!(
        alone["summary"].as_str().unwrap().contains("Texts with \"Sent from my phone\" are 95% happy"),
        "{}",
        alone["summary"]
    );
    let confirmed = here.train_own("confirmed", data, "--set pinpointer.confirmed=true");
    assert_eq!(confirmed["verdict"]["status"], "ok", "{}", confirmed["verdict"]);

    let labels = here.read("new.csv");
    for method in ["erm", "causal-rep"] {
        let predicted = here
            .run(&format!("causalrep predict alone --input new.csv --method {method}"))
            .succeeded()
            .stdout;
        let hits =
            column(&predicted, "prediction").into_iter().zip(column(&labels, "mood")).filter(|(a, b)| a == b);
        assert_eq!(hits.count() as f64 / 2000.0, accuracy(&confirmed, method, "test"));
    }
    here.run("causalrep encode alone --input data.csv --method erm").succeeded();
    here.run("causalrep export alone --onnx plain.onnx --method erm").succeeded();
    here.run("causalrep predict alone --input data.csv --method jtt")
        .failed(2, &["only of causal-rep and erm"]);
}

#[test]
fn divergence_is_named_with_its_learning_rate() {
    let here = Workspace::new();
    here.write(
        "data.csv",
        table("a,b,c,y", 300, |random| format!("{},{}", normal(random), confounded(true, random))),
    );
    let autoencoder =
        "--set methods=['vae'] --set vae.steps=100 --set vae.hidden=[32] --set vae.scoring_seconds=0.01";
    let network = "--set training.steps=20 --set representation.hidden=[256,256,256] --set methods=['erm']";
    for (options, key) in [(autoencoder, "vae.learning_rate"), (network, "training.learning_rate")] {
        let wild = here.train_own(&format!("wild-{key}"), TABLE, &format!("{options} --set {key}=10.0"));
        assert!(
            check(&wild, "training") == "not-identified" && wild["summary"].as_str().unwrap().contains(key)
        );
        assert!(!here.train_own(key, TABLE, options)["verdict"].to_string().contains("diverged"));
    }
}
