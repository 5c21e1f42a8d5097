//! Predictions as people have them: each form gives the clean file's result, or is refused with its cause.

use serde_json::Value;

use crate::samples::{floats, patients};
use crate::workspace::{Outcome, Workspace, column};

const ROWS: usize = 300;

/// What a model made of one row.
struct Row {
    id: usize,
    truth: &'static str,
    class: &'static str,
    ill: f64,
}

struct Study {
    here: Workspace,
    rows: Vec<Row>,
}

impl Study {
    fn new() -> Self {
        let (here, data) = (Workspace::new(), patients(ROWS, 0.9, 0));
        here.write("data.csv", &data);
        here.write("coded.csv", data.replace(",healthy", ",0").replace(",ill", ",1"));
        let row = |(id, (marker, truth)): (usize, (&str, &str))| {
            let ill = ((64.0 / (1.0 + (1.0 - marker.parse::<f64>().unwrap()).exp())).floor() + 0.5) / 64.0;
            Row { id, truth: name(truth == "ill"), class: name(ill > 0.5), ill }
        };
        let rows =
            column(&data, "marker").into_iter().zip(column(&data, "outcome")).enumerate().map(row).collect();
        Self { here, rows }
    }

    fn lines(&self, line: impl Fn(&Row) -> String) -> Vec<String> {
        self.rows.iter().map(line).collect()
    }

    fn outcome(&self, options: &str, header: &str, lines: Vec<String>) -> Outcome {
        self.here.write("mine.csv", [header.to_owned(), lines.join("\r\n")].join("\r\n").trim_start());
        self.here.run(&format!("causalrep audit {options} --label outcome --predictions mine.csv --json"))
    }

    fn read(&self, options: &str, header: &str, line: impl Fn(&Row) -> String) -> Value {
        serde_json::from_str(&self.outcome(options, header, self.lines(line)).succeeded().stdout).unwrap()
    }

    fn accuracy(&self, threshold: f64) -> f64 {
        self.rows.iter().filter(|row| name(row.ill >= threshold) == row.truth).count() as f64 / ROWS as f64
    }

    /// By counting pairs.
    fn auroc(&self) -> f64 {
        let [healthy, ill] =
            ["healthy", "ill"].map(|class| Vec::from_iter(self.rows.iter().filter(|row| row.truth == class)));
        let pairs = ill
            .iter()
            .flat_map(|a| healthy.iter().map(|b| f64::from(a.ill > b.ill) + f64::from(a.ill >= b.ill)));
        pairs.sum::<f64>() / (2 * ill.len() * healthy.len()) as f64
    }
}

fn name(is_ill: bool) -> &'static str {
    if is_ill { "ill" } else { "healthy" }
}

#[track_caller]
fn assert_scores(found: &Value, accuracy: f64, auroc: Option<f64>, case: &str) {
    let scores = &found["model"]["scores"];
    let near = |key: &str, expected: f64| (scores[key].as_f64().unwrap() - expected).abs() < 1e-9;
    assert!(
        near("accuracy", accuracy) && auroc.map_or(scores["auroc"].is_null(), |own| near("auroc", own)),
        "{case}: {scores}"
    );
}

type Line = fn(&Row) -> String;

#[test]
fn every_usual_form_gives_the_same_figures() {
    let study = Study::new();
    let with_probabilities: [(&str, &str, Line); 13] = [
        ("", "prediction,probability_healthy,probability_ill", |row| {
            format!("{},{},{}", row.class, 1.0 - row.ill, row.ill)
        }),
        ("", "\u{feff}Prediction;Probability", |row| {
            format!("{};{}", row.class.to_uppercase(), 1.0 - row.ill)
        }),
        ("", "prob\tprediction", |row| format!("{}\t{}", row.ill.max(1.0 - row.ill), row.class)),
        ("", "prediction,probability,p_value", |row| format!("{},{},0.{}", row.class, row.ill, row.id)),
        ("", "Model 7\n\nprobability", |row| row.ill.to_string()),
        ("", "", |row| row.ill.to_string()),
        ("", "P(healthy)", |row| (1.0 - row.ill).to_string()),
        ("", "ill,healthy", |row| format!("{},{}", row.ill, 1.0 - row.ill)),
        ("", ",0,1", |row| format!("{},{},{}", row.id, 1.0 - row.ill, row.ill)),
        ("", "", |row| format!("{},{}", 1.0 - row.ill, row.ill)),
        ("", "id,outcome,score", |row| format!("{},{},{}", row.id, row.truth, row.ill)),
        ("--probability-column risk", "risk,weight", |row| format!("{},0.3", row.ill)),
        ("--prediction-column mine", "prediction,mine,proba", |row| format!("ill,{},{}", row.class, row.ill)),
    ];
    for (options, header, line) in with_probabilities {
        let found = study.read(&format!("data.csv {options}"), header, line);
        assert_scores(&found, study.accuracy(0.5), Some(study.auroc()), header);
    }
    let without: [(&str, &str, Line); 5] = [
        ("data.csv", "", |row| row.class.into()),
        ("data.csv", "id,outcome", |row| format!("{},{}", row.id, row.class)),
        ("data.csv", "y_true,y_pred", |row| format!("{},{}", row.truth, row.class)),
        ("data.csv --probability-column none", "prediction,probability", |row| format!("{},7", row.class)),
        ("coded.csv", "prediction", |row| if row.ill > 0.5 { "True" } else { "False" }.into()),
    ];
    for (options, header, line) in without {
        assert_scores(&study.read(options, header, line), study.accuracy(0.5), None, header);
    }
    for width in [1, 2] {
        let values = study.rows.iter().flat_map(|row| [1.0 - row.ill, row.ill].into_iter().skip(2 - width));
        study.here.write("mine.npy", floats(width, &Vec::from_iter(values)));
        let found = study
            .here
            .run("causalrep audit data.csv --label outcome --predictions mine.npy --json")
            .succeeded();
        assert_scores(
            &serde_json::from_str(&found.stdout).unwrap(),
            study.accuracy(0.5),
            Some(study.auroc()),
            "npy",
        );
    }
}

#[test]
fn a_threshold_is_given_or_told_from_the_predictions() {
    let study = Study::new();
    let given = study.read("data.csv --threshold 0.2", "probability", |row| row.ill.to_string());
    assert_scores(&given, study.accuracy(0.2), Some(study.auroc()), "given");
    let confidence = |row: &Row| {
        format!("{},{}", name(row.ill >= 0.2), if row.ill >= 0.2 { row.ill } else { 1.0 - row.ill })
    };
    assert_scores(
        &study.read("data.csv", "prediction,probability", confidence),
        study.accuracy(0.2),
        Some(study.auroc()),
        "told",
    );
}

#[test]
fn a_class_that_no_row_has_is_a_mistake_and_a_rounded_probability_is_clipped() {
    let study = Study::new();
    let found = study.read("data.csv --rows rows.csv", "prediction", |row| {
        if row.id < 30 { "unsure" } else { row.truth }.into()
    });
    assert_scores(&found, 0.9, None, "named");
    assert!(
        found["notes"].to_string().contains("`unsure`")
            && column(&study.here.read("rows.csv"), "prediction")[0] == "unsure"
    );
    let found = study.read("data.csv", "healthy,ill,unsure", |row| match (row.id, row.truth) {
        (..30, "ill") => "0.1,0.2,0.7".into(),
        (..30, _) => "0.2,0.1,0.7".into(),
        (_, "ill") => "0,1.0000001,0".into(),
        _ => "1,0,0".into(),
    });
    assert_eq!(found["model"]["scores"]["accuracy"], 0.9);
}

#[test]
fn a_file_that_contradicts_itself_or_the_data_is_refused() {
    let study = Study::new();
    let reversed = |line: Line| Vec::from_iter(study.lines(line).into_iter().rev());
    let cases = [
        (
            "prediction,probability_healthy,probability_ill",
            study.lines(|row| format!("{},{},{}", row.class, row.ill, 1.0 - row.ill)),
            ["contradict", "`healthy`, `ill`"],
        ),
        (
            "prediction,probability",
            study.lines(|row| format!("{},0.{}", row.class, row.id % 10)),
            ["contradict", "threshold"],
        ),
        (
            "probability",
            study.lines(|row| (1.0 - row.ill).to_string()),
            ["unclear which class", "probability_healthy"],
        ),
        (
            "outcome,prediction",
            reversed(|row| format!("{},{}", row.truth, row.class)),
            ["column `outcome`", "another order"],
        ),
        (",prediction", reversed(|row| format!("{},{}", row.id, row.class)), ["its index", "another order"]),
        ("prediction", study.lines(|row| row.class.replace("ill", "sick")), ["\"sick\"", "`healthy`, `ill`"]),
        (
            "prediction",
            study.lines(|row| row.class.into())[1..].to_vec(),
            ["the data has 300", "has 299 rows"],
        ),
        (
            "prediction,probability",
            study.lines(|row| format!("{},1.5", row.class)),
            ["line 2", "from 0 to 1"],
        ),
        ("guess,weight", study.lines(|row| format!("{},2", row.class)), ["--prediction-column", "`guess`"]),
    ];
    for (header, lines, causes) in cases {
        study.outcome("data.csv", header, lines).failed(2, &causes);
    }
    study
        .outcome("data.csv --threshold 0.3", "prediction", study.lines(|row| row.class.into()))
        .failed(2, &["--threshold", "probabilities"]);
}
