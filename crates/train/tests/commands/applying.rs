//! `predict` and `encode`, in a new process.

use std::fs;

use causalrep_data::read_matrix;

use crate::samples::{patients, photos, reviews, signals};
use crate::workspace::{Workspace, accuracy};

const TABLE: &str =
    "kind = 'table'\ntrain = 'train.csv'\ntest = 'new.csv'\nlabel = 'outcome'\nignore = ['stay']";
const TEXT: &str = "kind = 'text'\ntrain = 'train.csv'\ntest = 'new.csv'\nlabel = 'mood'";
const SHORT: &str = "--set training.steps=100";

fn lines(here: &Workspace, command: &str) -> Vec<String> {
    here.run(&format!("causalrep {command}")).succeeded().stdout.lines().map(String::from).collect()
}

#[test]
fn predictions_repeat_the_runs_accuracy_and_ignore_the_other_rows() {
    for (data, make) in [(TABLE, patients as fn(usize, f64, u64) -> String), (TEXT, reviews)] {
        let here = Workspace::new();
        here.write("train.csv", make(1000, 0.5, 0));
        here.write("new.csv", make(5000, 0.5, 1));
        let metrics = here.train_own("run", data, SHORT);
        let (given, whole) = (here.read("new.csv"), lines(&here, "predict run --input new.csv"));
        let given: Vec<&str> = given.lines().collect();
        // The table has an id, which comes first.
        let place = usize::from(data == TABLE);
        let right = given
            .iter()
            .zip(&whole)
            .filter(|(row, found)| row.rsplit(',').next() == found.split(',').nth(place));
        assert_eq!(right.count() as f64 / 5000.0, accuracy(&metrics, "causal-rep", "test"));

        // The mean probability of the class predicted is about how often it is right.
        let surest = |line: &String| {
            line.split(',').skip(place + 1).map(|cell| cell.parse::<f64>().unwrap()).fold(0.0, f64::max)
        };
        let confidence = whole[1..].iter().map(surest).sum::<f64>() / 5000.0;
        assert!((confidence - accuracy(&metrics, "causal-rep", "test")).abs() < 0.05, "{confidence}");

        let features = lines(&here, "encode run --input new.csv");
        for rows in [&[4999][..], &[300, 8, 4100]] {
            here.write(
                "few.csv",
                [0].iter().chain(rows).map(|&row| given[row]).collect::<Vec<_>>().join("\n"),
            );
            for (command, all) in [("predict", &whole), ("encode", &features)] {
                let expected: Vec<_> = [0].iter().chain(rows).map(|&row| all[row].clone()).collect();
                assert_eq!(lines(&here, &format!("{command} run --input few.csv")), expected);
            }
        }
        here.run("causalrep encode run --input new.csv --out z.npy").succeeded();
        let in_csv: Vec<f32> =
            features[1..].iter().flat_map(|line| line.split(',')).map(|cell| cell.parse().unwrap()).collect();
        assert!(read_matrix(&here.path("z.npy"), 100).unwrap().1 == in_csv);
    }
}

#[test]
fn nothing_is_overwritten_unasked_and_a_bad_row_leaves_no_file() {
    let here = Workspace::new();
    here.write("train.csv", patients(300, 0.5, 0).replace("healthy", "=1+1"));
    here.write("new.csv", here.read("train.csv"));
    here.train_own("run", TABLE, SHORT);
    here.write("mine.csv", "precious");
    here.run("causalrep predict run --input new.csv --out mine.csv").failed(2, &["mine.csv", "--force"]);
    here.write("bad.csv", patients(9000, 0.5, 0) + "9000,41,no,high,1.0,north,3,ill\n");
    here.run("causalrep predict run --input bad.csv --out mine.csv --force")
        .failed(2, &["bad.csv", "line 9002", "marker"]);
    assert_eq!(here.read("mine.csv"), "precious");
    assert_eq!(fs::read_dir(here.path("")).unwrap().count(), 6);

    here.run("causalrep predict run --input new.csv --out mine.csv --force").succeeded();
    assert!(here.read("mine.csv").contains(",'=1+1,") && !here.read("mine.csv").contains(",="));
    here.run("causalrep predict run --input new.csv --out p.parquet").failed(2, &[".csv"]);
    here.write("odd.csv", here.read("new.csv").replace(',', "~"));
    assert_eq!(
        lines(&here, "predict run --input odd.csv --set data.separator=~"),
        lines(&here, "predict run --input new.csv")
    );
    here.run("causalrep predict run --input odd.csv --set seed=1").failed(2, &["data.separator"]);
    here.run("causalrep predict nowhere --input new.csv").failed(2, &["finished run"]);
    here.run("causalrep init train.csv --out mine.csv").failed(2, &["--force"]);
}

#[test]
fn images_are_named_and_arrays_need_no_labels() {
    let here = Workspace::new();
    photos(&here, "train", 0..600, 0.9);
    photos(&here, "ood", 600..800, 0.1);
    let metrics = here.train_own("images", "kind = 'images'\ntrain = 'train'\neval = { ood = 'ood' }", SHORT);
    assert!(accuracy(&metrics, "causal-rep", "ood") > 0.85);
    let predictions = lines(&here, "predict images --input ood");
    assert_eq!(predictions[0], "file,prediction,probability_eight,probability_three");
    let right = predictions[1..].iter().filter(|line| line.matches("eight").count() != 1).count();
    assert_eq!(right as f64 / 200.0, accuracy(&metrics, "causal-rep", "ood"));

    let [x, y] = signals(500, 0.5, false, 0);
    here.write("x.npy", x);
    here.write("y.npy", y);
    here.train_own("arrays", "kind = 'array'\ntrain = 'x.npy'\nlabel = 'y.npy'", SHORT);
    assert_eq!(lines(&here, "predict arrays --input x.npy").len(), 501);
}
