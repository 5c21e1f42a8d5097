//! Rows of one subject, copies of a row, and rows that a column marks: none is on both sides of a split.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use causalrep_data::stream;
use rand::RngExt;
use serde_json::Value;

use crate::samples::{floats, normal, npz, table};
use crate::workspace::{Workspace, accuracy, check, column};

const DATA: &str = "kind = 'table'\ntrain = 'data.csv'\nlabel = 'y'";
const LINEAR: &str = "--set representation.kind=linear --set methods=['causal-rep']";
const VISITS: usize = 6;
const WIDTH: usize = 60;

/// Each patient's label is a coin toss, and so many inputs tell the patients apart that a linear model can learn it.
fn visits(patients: Range<u64>, seed: u64) -> Vec<(u64, Vec<f64>, bool)> {
    let noise = &mut stream(seed, "visits");
    let of_patient = |patient: u64| {
        let random = &mut stream(patient, "patient");
        let (own, label) = (Vec::from_iter((0..WIDTH).map(|_| normal(random))), random.random_bool(0.5));
        Vec::from_iter(
            (0..VISITS).map(|_| (patient, own.iter().map(|own| own + 0.1 * normal(noise)).collect(), label)),
        )
    };
    patients.flat_map(of_patient).collect()
}

fn csv(name: &str, visits: &[(u64, Vec<f64>, bool)]) -> String {
    let joined = |cells: Vec<String>| cells.join(",");
    let header = format!("{name},{},y\n", joined((0..WIDTH).map(|input| format!("m{input}")).collect()));
    visits.iter().fold(header, |text, (patient, values, label)| {
        text + &format!(
            "P{patient},{},{label}\n",
            joined(values.iter().map(|value| format!("{value:.3}")).collect())
        )
    })
}

/// How many patients have rows with more than one value in this column of the run's `rows.csv`.
fn parted(here: &Workspace, run: &str, name: &str) -> usize {
    let rows = here.read(&format!("{run}/rows.csv"));
    let patients = column(&rows, "row").into_iter().map(|row| (row.parse::<usize>().unwrap() - 1) / VISITS);
    let pairs = BTreeSet::from_iter(patients.zip(column(&rows, name)).filter(|(_, value)| !value.is_empty()));
    pairs.len() - BTreeSet::from_iter(pairs.iter().map(|(patient, _)| patient)).len()
}

#[test]
fn a_recurring_id_is_the_subject_unless_the_config_says_otherwise() {
    let here = Workspace::new();
    let visits = visits(0..50, 0);
    for (run, name, keys) in [
        ("id", "patient_id", "ignore = 'patient_id'"),
        ("number", "Subject#", ""),
        ("generic", "StayId", ""),
        ("named", "who", "subject = 'who'"),
    ] {
        here.write("data.csv", csv(name, &visits));
        let metrics = here.train_own(run, &format!("{DATA}\n{keys}"), LINEAR);
        assert!(
            parted(&here, run, "split") == 0 && metrics["verdict"]["status"] == "not-identified",
            "{run}"
        );
        assert!(
            metrics["methods"]["causal-rep"]["test"]["intervals"]["accuracy"]["low"].as_f64().unwrap() < 0.5
        );
        assert!(metrics["dataset"].as_str().unwrap().contains("60 columns"));
    }
    here.write("data.csv", csv("patient_id", &visits));
    assert!(here.run("causalrep init data.csv").succeeded().stdout.contains("\nsubject = \"patient_id\""));
    let folded = here.train_own("folded", &format!("{DATA}\nfolds = 4"), LINEAR);
    assert!(parted(&here, "folded", "fold") == 0 && check(&folded, "folds") == "warning");
    let leaking = here.train_own("none", &format!("{DATA}\nsubject = 'none'"), LINEAR);
    assert!(parted(&here, "none", "split") > 25 && accuracy(&leaking, "causal-rep", "test") > 0.95);
    for (key, mentions) in [("patient", "did you mean `patient_id`"), ("y", "is the label")] {
        here.run(&format!("train --config none.toml --set data.subject={key}"))
            .failed(2, &["data.subject", mentions]);
    }
}

#[test]
fn arrays_and_texts_have_subjects_too() {
    let here = Workspace::new();
    let visits = visits(0..50, 0);
    let [speakers, labels] =
        [0, 1].map(|part| Vec::from_iter(visits.iter().map(|own| [own.0 as f64, f64::from(own.2)][part])));
    let x = Vec::from_iter(visits.iter().flat_map(|own| own.1.clone()));
    here.write(
        "data.npz",
        npz(&[("x", floats(WIDTH, &x)), ("y", floats(1, &labels)), ("speaker", floats(1, &speakers))]),
    );
    let line = |(row, (author, _, label)): (usize, &(u64, _, bool))| {
        format!("a{author},I am w{author} on day d{row},{label}\n")
    };
    here.write(
        "data.csv",
        format!("author,text,y\n{}", String::from_iter(visits.iter().enumerate().map(line))),
    );
    for (run, data) in
        [("array", "kind = 'array'\ntrain = 'data.npz'"), ("text", &DATA.replace("table", "text"))]
    {
        let metrics = here.train_own(run, data, LINEAR);
        assert!(
            parted(&here, run, "split") == 0 && metrics["verdict"]["status"] == "not-identified",
            "{run}"
        );
    }
}

#[test]
fn the_headline_is_of_the_test_rows_that_share_nothing_with_training() {
    let here = Workspace::new();
    let trained = visits(0..40, 0);
    // With the id, later visits of 20 known patients; without it, copies of their rows.
    for (run, name, known) in
        [("visits", "patient_id", visits(20..40, 1)), ("copies", "code", trained[20 * VISITS..].to_vec())]
    {
        here.write("data.csv", csv(name, &trained));
        here.write("test.csv", csv(name, &[&known[..], &visits(40..70, 1)].concat()));
        let metrics = here.train_own(run, &format!("{DATA}\ntest = 'test.csv'\nignore = '{name}'"), LINEAR);
        let sizes = |split: &Value| {
            (split["name"].to_string(), split["rows"].as_u64(), split["shared_rows"].as_u64())
        };
        let expected =
            [("\"test\"".into(), Some(180), Some(0)), ("\"test-all\"".into(), Some(300), Some(120))];
        assert_eq!([0, 1].map(|place| sizes(&metrics["splits"][place])), expected);
        let [new, all] = ["test", "test-all"].map(|split| accuracy(&metrics, "causal-rep", split));
        assert!(
            metrics["summary"]
                .as_str()
                .unwrap()
                .contains(&format!("accuracy is {new:.2}. With the 120 rows"))
        );
        assert!(run == "visits" || (all - (0.6 * new + 0.4)).abs() < 1e-9, "{new} {all}");
        assert_eq!(
            column(&here.read(&format!("{run}/rows.csv")), "shared")
                .iter()
                .filter(|own| **own == "1")
                .count(),
            120
        );
    }
    let same = here.train_own("same", &format!("{DATA}\ntest = 'data.csv'\nignore = 'code'"), LINEAR);
    assert!(same["methods"]["causal-rep"]["test"].is_null() && check(&same, "test") == "warning");
}

#[test]
fn rows_of_a_few_categories_repeat_by_nature() {
    let here = Workspace::new();
    let rows = table("a,b,c,d,y", 1500, |random| {
        let [a, b, c, d] = [(); 4].map(|()| random.random_range(0..3));
        format!("k{a},k{b},k{c},k{d},{}", a + b > c + d)
    });
    here.write("data.csv", &rows);
    let metrics = here.train_own("run", &format!("{DATA}\ntest = 'data.csv'"), LINEAR);
    assert!(
        metrics["splits"][0]["name"] == "test" && metrics["splits"][0]["rows"] == 1500,
        "{}",
        metrics["splits"]
    );
}

#[test]
fn marked_rows_and_rows_of_no_weight_are_never_trained_on() {
    let here = Workspace::new();
    let with = |name: &str, marks: [&str; 4]| {
        let mut row = 0;
        let rows = table(&format!("x,{name},y"), 400, |random| {
            row += 1;
            let label = random.random_bool(0.5);
            format!("{},{},{label}", normal(random) + f64::from(label), marks[row % 4])
        });
        here.write("data.csv", rows);
    };
    let trained = |run: &str| {
        let rows = here.read(&format!("{run}/rows.csv"));
        let pairs = column(&rows, "row").into_iter().zip(column(&rows, "split"));
        HashSet::<_>::from_iter(
            pairs.map(|(row, split)| format!("{} {split}", row.parse::<usize>().unwrap() % 4)),
        )
    };
    let cases = [
        ("split", ["0", "0", "1", "2"], "", &["0 train", "1 train", "3 test"][..]),
        ("stage", ["train", "Train", "dev", "TEST"], "test_share = 0", &["0 train", "1 train", "3 test"]),
        ("set", ["train", "", "val", "test"], "folds = 2", &["0 train", "1 train", "0 folds", "1 folds"]),
        ("code", ["0", "0", "1", "1"], "split = 'code'", &["0 train", "1 train", "2 test", "3 test"]),
        ("w", ["1", "2", "0", "0.0"], "weights = 'w'", &["0 train", "1 train", "0 test", "1 test"]),
    ];
    for (name, marks, keys, expected) in cases {
        with(name, marks);
        let metrics = here.train_own(name, &format!("{DATA}\n{keys}"), LINEAR);
        assert_eq!(trained(name), expected.iter().map(|own| own.to_string()).collect(), "{name}");
        assert!(metrics["dataset"].as_str().unwrap().contains("1 column,"));
    }
    with("split", ["0", "0", "1", "1"]);
    here.run("train --config split.toml").failed(2, &["`split`", "unclear", "data.split"]);
    with("split", ["fit", "test", "test", "spare"]);
    here.run("train --config split.toml").failed(2, &["line 4", "\"spare\""]);
    with("split", ["val", "val", "test", "test"]);
    here.run("train --config split.toml").failed(2, &["some rows as train"]);
    with("split", ["train", "train", "test", "spare"]);
    here.run("train --config split.toml").failed(2, &["line 4", "\"spare\""]);
    here.train_own("all", &format!("{DATA}\nsplit = 'none'\ntest_share = 0"), LINEAR);
    assert_eq!(trained("all").len(), 4);
}

#[test]
fn a_serial_number_is_no_input_unless_it_has_a_type_and_a_leak_is_never_ok() {
    let here = Workspace::new();
    let mut record = 1000;
    let rows = table("a,record,y", 400, |random| {
        record += random.random_range(1..=5);
        format!("{},{record},{}", normal(random), record > 1600)
    });
    let mut shuffled = Vec::from_iter(rows.lines());
    shuffled[1..].sort_unstable();
    for (run, rows) in [("shuffled", shuffled.join("\n")), ("sorted", rows)] {
        here.write("data.csv", rows);
        assert!(accuracy(&here.train_own(run, DATA, LINEAR), "causal-rep", "test") < 0.65, "{run}");
    }
    let asked = here.train_own("asked", &format!("{DATA}\ncolumns.record = 'number'"), LINEAR);
    assert!(accuracy(&asked, "causal-rep", "test") > 0.95 && check(&asked, "leak") == "warning");
    assert!(
        asked["summary"].as_str().unwrap().starts_with("The column \"record\" alone gives the label away.")
    );
}

#[test]
fn an_audit_shuffles_whole_patients() {
    let here = Workspace::new();
    let accused = |options: &str| {
        let of_seed = |&seed: &u64| {
            let random = &mut stream(seed, "audit");
            let (mut data, mut mine) =
                ("who,marker,sex,y\n".to_owned(), "prediction,probability\n".to_owned());
            for patient in 0..40 {
                let (label, sex, own) = (random.random_bool(0.5), random.random_bool(0.5), normal(random));
                for _ in 0..20 {
                    let marker = 1.5 * f64::from(label) + own + 0.3 * normal(random);
                    data += &format!("{patient},{marker},{sex},{label}\n");
                    mine += &format!("{},{}\n", marker > 0.75, (1.0 + (1.5 * (0.75 - marker)).exp()).recip());
                }
            }
            here.write("data.csv", data);
            here.write("mine.csv", mine);
            let line =
                format!("causalrep audit data.csv --label y --groups sex --predictions mine.csv {options}");
            let printed = here.run(&line).succeeded().stdout;
            ["Model: relies", "Model: differs"].iter().any(|status| printed.contains(status))
        };
        (0..10).filter(of_seed).count()
    };
    assert!(accused("--subject who") <= 1 && accused("--subject none") >= 5);
}
