use causalrep_data::stream;
use rand::RngExt;
use serde_json::{Value, json};

use crate::samples::{floats, npz};
use crate::workspace::Workspace;

const ROWS: usize = 400;

fn scored(here: &Workspace, arguments: &str) -> Value {
    serde_json::from_str(&here.run(&format!("causalrep score {arguments} --json")).succeeded().stdout)
        .unwrap()
}

fn number(scores: &Value, pointer: &str) -> f64 {
    scores.pointer(pointer).and_then(Value::as_f64).unwrap()
}

#[track_caller]
fn assert_noted(scores: &Value, parts: &[&str]) {
    let mut notes = scores["notes"].as_array().unwrap().iter().filter_map(Value::as_str);
    assert!(notes.any(|note| parts.iter().all(|part| note.contains(part))), "{}", scores["notes"]);
}

/// Uniform columns, but for the last two: their upper corner is folded onto the lower.
fn wedge(width: usize) -> Vec<Vec<f64>> {
    let mut random = stream(0, "wedge");
    let row = |_| {
        let mut row: Vec<f64> = (0..width).map(|_| random.random()).collect();
        if row[width - 2] + row[width - 1] > 1.0 {
            row[width - 2..].iter_mut().for_each(|value| *value = 1.0 - *value);
        }
        row
    };
    (0..ROWS).map(row).collect()
}

/// A table of `rows`, each after what `first` gives for its number.
fn table(header: &str, rows: &[Vec<f64>], first: impl Fn(usize) -> String) -> String {
    let line = |(i, row): (usize, &Vec<f64>)| {
        format!("{}{}\n", first(i), row.iter().map(f64::to_string).collect::<Vec<_>>().join(","))
    };
    format!("{header}\n{}", rows.iter().enumerate().map(line).collect::<String>())
}

#[test]
fn a_full_grid_has_no_gap_and_a_missing_corner_is_found() {
    let here = Workspace::new();
    here.write("full.csv", "a,b\n0,0\n0,5\n2,0\n2,5\n");
    here.write("corner.csv", "a,b\n0,0\n0,5\n2,0\n");
    let full = scored(&here, "full.csv");
    assert_eq!([&full["ioss"], &full["ioss_upper"], &full["total_correlation"]], [&json!(0.0); 3]);
    assert!((number(&full, "/estimator/ioss") - 0.5_f64.sqrt()).abs() < 0.02);
    let corner = scored(&here, "corner.csv");
    assert_eq!([&corner["ioss"], &corner["emptiest"]], [&json!(1.0), &json!([2.0, 5.0])]);
    assert!(corner.get("mig").is_none());
}

#[test]
fn the_pair_to_blame_comes_first_whatever_the_order_of_the_rows() {
    let (here, mut rows) = (Workspace::new(), wedge(3));
    here.write("codes.npy", floats(3, &rows.concat()));
    let scores = scored(&here, "codes.npy");
    assert_eq!(scores["pairs"][0]["columns"], json!([1, 2]));
    assert!((number(&scores, "/pairs/0/ioss") - 0.5_f64.sqrt()).abs() < 0.05);
    assert!(number(&scores, "/ioss") > number(&scores, "/shuffled/upper") + 0.1);

    rows.reverse();
    here.write("codes.npy", floats(3, &rows.concat()));
    assert_eq!(scored(&here, "codes.npy"), scores);
    let reseeded = scored(&here, "codes.npy --seed 1");
    assert!(reseeded["ioss"] == scores["ioss"] && reseeded["shuffled"] != scores["shuffled"]);
}

#[test]
fn a_wide_code_with_no_time_gets_an_interval_and_its_most_dependent_pairs() {
    let here = Workspace::new();
    here.write("codes.npy", floats(40, &wedge(40).concat()));
    let scores = scored(&here, "codes.npy --budget 0");
    assert!(number(&scores, "/ioss") < number(&scores, "/ioss_upper"));
    assert_eq!(scores["pairs"][0]["columns"], json!([38, 39]));
    assert_noted(&scores, &["Time ran out"]);
    assert_noted(&scores, &["Of the 780 pairs, the 120"]);
}

#[test]
fn row_numbers_file_names_and_dead_columns_leave_the_score_alone() {
    let (here, rows) = (Workspace::new(), wedge(2));
    here.write("clean.csv", table("a,b", &rows, |_| String::new()));
    here.write("busy.csv", table(",file,one,faint,a,b", &rows, |i| format!("{i},{i}.png,1,{}e-4,", i % 7)));
    here.run("causalrep score busy.csv").failed(2, &["under 1%", "--min-spread 0.01"]);
    let (clean, busy) = (scored(&here, "clean.csv"), scored(&here, "busy.csv --min-spread 0.01"));
    assert!(["ioss", "shuffled", "estimator", "pairs"].iter().all(|key| clean[key] == busy[key]));
    let dropped = json!([{"name": "one", "reason": "constant"}, {"name": "faint", "reason": "collapsed"}]);
    assert_eq!(busy["dropped"], dropped);
    assert_eq!(scored(&here, "busy.csv --min-spread 0")["columns"][0]["name"], "faint");
}

#[test]
fn a_column_that_dwarfs_the_rest_is_named_with_the_fix() {
    let (here, rows) = (Workspace::new(), wedge(2));
    here.write("ids.csv", table("id,a,b", &rows, |i| format!("{i},")));
    here.run("causalrep score ids.csv").failed(2, &["ids.csv", "an id", "--ignore \"id\""]);
    here.run("causalrep score ids.csv --min-spread 0.01").failed(2, &["two columns", "an id"]);
    assert_eq!(scored(&here, "ids.csv --ignore id")["dropped"], json!([]));

    here.write("spike.csv", table("c,a,b", &rows, |i| format!("{},", if i == 9 { 99_999 } else { i % 2 })));
    here.run("causalrep score spike.csv").failed(2, &["Outliers widen", "--ignore \"c\"", "--min-spread 0"]);
    assert_noted(&scored(&here, "spike.csv --min-spread 0"), &["outliers in \"c\"", "flatters"]);
}

#[test]
fn a_code_that_copies_the_factors_scores_high_and_a_mixture_does_not() {
    let (here, mut random) = (Workspace::new(), stream(0, "factors"));
    let rows: Vec<Vec<f64>> = (0..ROWS).map(|i| vec![(i % 2) as f64, random.random()]).collect();
    let sizes: Vec<Vec<f64>> = rows.iter().map(|row| vec![row[1]]).collect();
    here.write("factors.csv", table("kind,lit,size", &sizes, |i| format!("{},1,", ["cube", "ball"][i % 2])));
    here.write("copy.npy", floats(2, &rows.concat()));
    let copy = scored(&here, "copy.npy --factors factors.csv");
    assert_eq!(copy["factors"], json!(["kind", "size"]));
    for key in ["/irs", "/mig", "/dci", "/dci_completeness", "/dci_informativeness", "/sap"] {
        assert!(number(&copy, key) > 0.9, "{key}: {}", number(&copy, key));
    }
    assert_noted(&copy, &["constant", "lit"]);
    assert_noted(&copy, &["20 bins", "random forest", "320 rows"]);

    let mixed: Vec<f64> = rows.iter().flat_map(|row| [row[1] + row[0], row[1] - row[0]]).collect();
    here.write("mixed.npy", floats(2, &mixed));
    let mixed = scored(&here, "mixed.npy --factors factors.csv");
    assert!(number(&mixed, "/mig") < 0.1 && number(&mixed, "/dci") < 0.1);
}

#[test]
fn entries_factors_and_the_layout_of_a_table_can_be_chosen() {
    let here = Workspace::new();
    let labels: Vec<f64> = (0..ROWS).flat_map(|i| [i as f64, (i % 3) as f64]).collect();
    here.write("all.npz", npz(&[("mean", floats(2, &wedge(2).concat())), ("truth", floats(2, &labels))]));
    here.run("causalrep score all.npz").failed(2, &["mean", "truth", "--entry"]);
    let both = "all.npz --entry mean --factors all.npz";
    here.run(&format!("causalrep score {both}")).failed(2, &["truth", "--factors-entry"]);
    let both = format!("{both} --factors-entry truth");
    assert_noted(&scored(&here, &both), &["truth[0]", "an id", "--factor-columns"]);
    let scores = scored(&here, &format!("{both} --factor-columns 1 --categorical truth[1]"));
    assert_eq!(scores["factors"], json!(["truth[1]"]));
    assert_noted(&scores, &["categories", "truth[1]"]);

    here.write("named.csv", "7,9\n0.5,0\n0,5\n2,0\n");
    assert_eq!(scored(&here, "named.csv --set data.header=true")["rows"], 3);
}

#[test]
fn the_page_is_written_once_unless_forced() {
    let here = Workspace::new();
    here.write("codes.csv", table("<b>,c", &wedge(2), |_| String::new()));
    let line = "causalrep score codes.csv --html page.html";
    assert!(here.run(line).succeeded().stdout.contains("<b> and c"));
    assert!(here.read("page.html").contains("<svg") && !here.read("page.html").contains("<b> and"));
    here.run(line).failed(2, &["page.html", "--force"]);
    here.run(&format!("{line} --force")).succeeded();
}

#[test]
fn values_at_the_ends_of_the_range_give_numbers() {
    let here = Workspace::new();
    here.write("codes.npy", floats(2, &[f64::MIN, f64::MIN, f64::MIN, f64::MAX, f64::MAX, f64::MIN]));
    let scores = scored(&here, "codes.npy --factors codes.npy");
    assert!(scores["ioss"] == 1.0 && !scores.to_string().contains("null"), "{scores}");
}

#[test]
fn what_cannot_be_scored_is_refused_with_its_cause() {
    let here = Workspace::new();
    here.write("codes.csv", "a,b\n0,0\n0,5\n2,0\n");
    here.write("one.csv", "a\n1\n2\n");
    here.write("row.csv", "a,b\n1,2\n");
    here.write("flat.csv", "a,b\n1,2\n1,2\n1,2\n");
    here.write("words.csv", "a,b,kind\n1,2,cat\n3,4,dog\n");
    here.write("wide.npy", floats(5000, &[0.0; 10_000]));
    for (arguments, mentions) in [
        ("one.csv", &["one.csv", "only one column"][..]),
        ("row.csv", &["row.csv", "only one row"]),
        ("flat.csv", &["flat.csv", "none of its 2"]),
        ("words.csv", &["words.csv", "kind", "cat", "--ignore"]),
        ("wide.npy", &["wide.npy", "5000 columns"]),
        ("absent.csv", &["absent.csv"]),
        ("codes.csv --factors one.csv", &["one.csv", "has 2 rows", "codes.csv has 3"]),
        ("codes.csv --factors flat.csv", &["flat.csv", "constant"]),
        ("codes.csv --factors codes.csv --factor-columns c", &["no factor \"c\"", "\"a\", \"b\""]),
        ("codes.csv --ignore c", &["codes.csv", "--ignore"]),
        ("codes.csv --set seed=1", &["data.separator"]),
        ("codes.csv --budget -1", &["--budget", "from 0"]),
        ("codes.csv --budget nan", &["--budget", "from 0"]),
    ] {
        here.run(&format!("causalrep score {arguments}")).failed(2, mentions);
    }
}
