//! `audit --model`, of commands whose counterfactuals can be counted here, and of our own runs.
#![cfg(unix)]

use serde_json::Value;

use crate::samples::{patients, photos, reviews, signals_npz};
use crate::workspace::{Outcome, Workspace, column};

fn outcome(here: &Workspace, options: &str, model: &str) -> Outcome {
    Outcome::of(here.command(&format!("causalrep audit {options} --json")).args(["--model", model]))
}

fn audit(here: &Workspace, options: &str, model: &str) -> Value {
    serde_json::from_str(&outcome(here, options, model).succeeded().stdout).unwrap()
}

/// A model that prints the `rule`, in which `$c["name"]` is a cell, for each row and with no header.
fn awk(here: &Workspace, rule: &str) -> &'static str {
    here.write(
        "my model.awk",
        format!("NR == 1 {{ for (j = 1; j <= NF; j++) c[$j] = j; next }} {{ print {rule} }}"),
    );
    "awk -F, -f 'my model.awk'"
}

fn value(found: &Value, key: &str) -> f64 {
    found[key]["value"].as_f64().unwrap()
}

#[test]
fn a_swapped_column_gives_the_counted_probabilities_of_causation_with_no_row_against_it() {
    let (here, data) = (Workspace::new(), patients(1000, 1.0, 0));
    here.write("data.csv", &data);
    let options = "data.csv --label outcome --groups site --set data.ignore=['stay','scanner']";
    let rule = r#"($c["marker"] > ($c["site"] == "north" ? 0.2 : 1.2) ? "ill" : "healthy")"#;
    let found = audit(&here, options, awk(&here, rule));
    let edit = &found["model"]["shortcuts"][0]["intervention"];
    assert_eq!((&found["model"]["status"], &edit["edit"]), (&"relies".into(), &"swap".into()));

    let markers = Vec::from_iter(column(&data, "marker").iter().map(|cell| cell.parse::<f64>().unwrap()));
    let is_north = Vec::from_iter(column(&data, "site").iter().map(|&site| site == "north"));
    let share = |is_among: &dyn Fn(usize) -> bool| {
        let among = Vec::from_iter((0..1000).filter(|&row| is_among(row)));
        among.iter().filter(|&&row| markers[row] > 0.2 && markers[row] <= 1.2).count() as f64
            / among.len() as f64
    };
    let [of_north, of_south] = [
        share(&|row| is_north[row] && markers[row] > 0.2),
        share(&|row| !is_north[row] && markers[row] <= 1.2),
    ];
    let [pn, ps] = if edit["value"] == "site=north" { [of_north, of_south] } else { [of_south, of_north] };
    assert_eq!(edit["class"], if edit["value"] == "site=north" { "ill" } else { "healthy" });
    for (key, expected) in [("pns", share(&|_| true)), ("pn", pn), ("ps", ps), ("harmless", 0.0)] {
        assert!((value(edit, key) - expected).abs() < 1e-9, "{key} {expected} {edit}");
    }
    assert!(
        found["summary"].as_str().unwrap().contains(&format!(" turns {:.0}% of the other rows", 100.0 * ps))
    );
    let example = markers[edit["examples"][0]["row"].as_u64().unwrap() as usize - 1];
    assert!(example > 0.2 && example <= 1.2);

    // It follows its cause as much as ever, which is measured and is no fault.
    let sound = &audit(&here, options, awk(&here, r#"($c["marker"] > 1 ? "ill" : "healthy")"#))["model"];
    assert!(
        sound["shortcuts"][0]["status"] != "relies"
            && value(&sound["shortcuts"][0]["intervention"], "flips") == 0.0
    );
    assert!(
        sound["listed"][0]["name"] == "marker" && value(&sound["listed"][0]["intervention"], "flips") > 0.5,
        "{sound}"
    );
}

#[test]
fn a_model_that_reads_a_proxy_is_not_cleared_by_swapping_the_group_alone() {
    let here = Workspace::new();
    here.write("data.csv", patients(1500, 0.8, 0));
    let options = "data.csv --label outcome --groups site --set data.ignore=stay";
    let by_scanner = awk(&here, r#"($c["marker"] + $c["scanner"] > 1.5 ? "ill" : "healthy")"#);
    let model = &audit(&here, options, by_scanner)["model"];
    assert!(
        model["status"] == "relies" && model["shortcuts"][0]["reason"].as_str().unwrap().contains("scanner"),
        "{model}"
    );
    let sound = awk(&here, r#"($c["marker"] > 1 ? "ill" : "healthy")"#);
    assert_eq!(audit(&here, options, sound)["model"]["status"], "none-found");
}

#[test]
fn a_passage_is_found_added_and_removed_within_the_budget() {
    let (here, data) = (Workspace::new(), reviews(1200, 0.9, 0));
    here.write("reviews.csv", &data);
    // It logs every row that it is asked about.
    let rule = |needs: usize| {
        let guess =
            format!(r#"(gsub(/good/, "good") >= (/Sent from my phone/ ? {needs} : 3) ? "happy" : "sad")"#);
        awk(&here, &format!(r#"{guess}; print >> "asked.txt""#))
    };
    let found = audit(&here, "reviews.csv --html page.html --budget 3000", rule(2));
    let (model, edit) = (&found["model"], &found["model"]["shortcuts"][0]["intervention"]);
    let texts = column(&data, "review");
    let truth = texts.iter().filter(|text| text.matches("good").count() == 2).count() as f64 / 1200.0;
    assert!(model["status"] == "relies" && (value(edit, "pns") - truth).abs() < 0.01, "{truth} {edit}");
    assert!(
        edit["finding"].as_str().unwrap().starts_with("Adding \"Sent from my phone.\" turns")
            && edit["class"] == "happy"
    );
    assert!(
        value(edit, "harmless") < 0.02 && here.read("page.html").contains("Predicted as sad, then as happy")
    );
    let edited = here.read("asked.txt").lines().count() - 1200;
    assert!(model["edited_rows"] == edited && (2400..=3000).contains(&edited), "{edited}");
    assert_eq!(audit(&here, "reviews.csv", rule(3))["model"]["status"], "none-found");
}

#[test]
fn a_run_is_audited_on_picture_files_and_is_not_told_to_do_what_it_did() {
    let here = Workspace::new();
    photos(&here, "train", 0..1200, 0.95);
    photos(&here, "new", 1200..1700, 0.9);
    here.train_own("run", "kind = \"images\"\ntrain = \"train\"", "--set training.steps=300");
    let plain = audit(&here, "new --method erm --html page.html", "run");
    let edit = &plain["model"]["shortcuts"][0]["intervention"];
    assert!(
        plain["model"]["status"] == "relies" && edit["edit"] == "mark" && edit["class"] == "eight",
        "{plain}"
    );
    assert!(
        plain["summary"].as_str().unwrap().contains("train against it")
            && here.read("page.html").contains("then as")
    );
    let own = audit(&here, "new", "run");
    assert!(
        value(&own["model"]["shortcuts"][0]["intervention"], "pns") < 0.02
            && own["model"]["status"] != "relies",
        "{own}"
    );

    here.write("train.csv", patients(1500, 0.95, 0));
    let table = "kind = \"table\"\ntrain = \"train.csv\"\nlabel = \"outcome\"\nignore = [\"stay\"]";
    here.train_own(
        "told",
        table,
        "--set pinpointer.kind=observed --set pinpointer.columns=site --set objective.max_weight=1.5",
    );
    let told = audit(&here, "", "told");
    let summary = told["summary"].as_str().unwrap();
    assert!(told["model"]["status"] == "relies" && summary.contains("already trained against"), "{summary}");
}

#[test]
fn an_array_reaches_a_run_as_an_array() {
    let here = Workspace::new();
    here.write("data.npz", signals_npz(2000, 0.9, false, 0));
    here.train_own("run", "kind = \"array\"\ntrain = \"data.npz\"", "--set training.steps=300");
    let [plain, own] = ["--method erm", ""].map(|options| audit(&here, options, "run")["model"].clone());
    assert!(
        plain["status"] == "relies" && plain["shortcuts"][0]["intervention"]["edit"] == "swap",
        "{plain}"
    );
    assert_eq!(own["status"], "none-found");
}

#[test]
fn a_command_that_fails_or_prints_too_little_is_named() {
    let here = Workspace::new();
    here.write("data.csv", patients(300, 0.9, 0));
    for (model, causes) in [
        ("no-such-program --flag", ["`no-such-program`", "cannot be started"]),
        ("sh -c 'echo out of memory >&2; exit 4'", ["failed", "out of memory"]),
        ("echo ill", ["the output of `echo ill`", "the data has 300"]),
        ("echo 'ill", ["--model", "quote"]),
        // No shell runs it.
        ("true ; touch made", ["the output of", "`true ; touch made`"]),
    ] {
        outcome(&here, "data.csv --label outcome", model).failed(2, &causes);
    }
    assert!(!here.path("made").exists());
}

#[test]
fn the_main_job_is_audited_by_recolouring_its_digits() {
    let here = Workspace::new();
    here.train("run", "");
    let [plain, own] = ["--method erm", ""].map(|options| audit(&here, options, "run")["model"].clone());
    let [of_plain, of_own] = [&plain, &own].map(|model| &model["shortcuts"][0]["intervention"]);
    assert!(plain["shortcuts"].as_array().unwrap().len() == 1 && of_plain["edit"] == "colour", "{plain}");
    assert!(
        plain["status"] == "relies" && value(of_plain, "pns") > 0.95 && value(of_own, "pns") < 0.05,
        "{of_own}"
    );
}
