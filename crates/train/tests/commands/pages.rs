//! What a page opens with, what its examples say, and whether its advice can be followed.

use std::collections::BTreeMap;

use causalrep_data::stream;
use serde_json::Value;

use crate::samples::{floats, normal, npy, npz, patients, photos};
use crate::sweeping::summary;
use crate::workspace::{Workspace, column};

const PATIENTS: &str =
    "kind = 'table'\ntrain = 'data.csv'\ntest = 'test.csv'\nlabel = 'outcome'\nignore = 'stay'";
const TOLD: &str = "--set representation.kind=linear --set pinpointer.kind=observed";

fn with_patients() -> Workspace {
    let here = Workspace::new();
    here.write("data.csv", patients(1500, 0.9, 0));
    here.write("test.csv", patients(1000, 0.5, 1));
    here
}

/// What stands between each `start` and the next `end`.
fn between<'a>(page: &'a str, start: &str, end: &str) -> Vec<&'a str> {
    page.split(start).skip(1).map(|rest| rest.split(end).next().unwrap()).collect()
}

fn first_screen(page: &str) -> &str {
    between(page, "</style>", "<details")[0]
}

fn figure(metrics: &Value, method: &str, key: &str) -> String {
    format!("{:.2}", metrics["methods"][method]["test"][key].as_f64().unwrap())
}

#[test]
fn the_summary_the_figures_and_the_chart_are_of_the_same_groups() {
    let here = with_patients();
    let metrics = here.train_own("run", PATIENTS, &format!("{TOLD} --set pinpointer.columns=site"));
    let (page, rows, test) = (here.read("run/report.html"), here.read("run/rows.csv"), here.read("test.csv"));
    let top = first_screen(&page);
    assert_eq!(between(top, "<h1>", "</h1>"), ["The shortcut is &#34;site&#34;."]);

    // No groups are named, so they are the classes by the shortcut's own column. Counted here from the rows.
    let predicted = column(&rows, "prediction").split_off(1500);
    let (labels, sites) = (column(&test, "outcome"), column(&test, "site"));
    let accuracy = |(label, site)| {
        let own = Vec::from_iter((0..1000).filter(|&row| (labels[row], sites[row]) == (label, site)));
        format!("{:.2}", own.iter().filter(|&&row| predicted[row] == label).count() as f64 / own.len() as f64)
    };
    let cells =
        [("healthy", "north"), ("healthy", "south"), ("ill", "north"), ("ill", "south")].map(accuracy);
    let drawn = between(top, "<output>", "</output>");
    assert_eq!(Vec::from_iter(drawn.iter().skip(1).step_by(2).copied()), cells);
    let [before, after] =
        ["erm", "causal-rep"].map(|method| figure(&metrics, method, "worst_group_accuracy"));
    assert_eq!(
        [drawn.iter().step_by(2).min().unwrap(), cells.iter().min().unwrap().as_str()],
        [&before, &after]
    );
    assert!(
        metrics["summary"].as_str().unwrap().contains(&format!("worst group rose from {before} to {after}"))
    );
    assert_eq!(between(top, "class=\"large\">", "</div>")[0], format!("<span>{before} →</span> {after}"));

    // The site still works on rows like the training rows, so ignoring it costs there.
    let tiles = between(top, "class=\"tile ", "</small>");
    assert!(
        tiles[0].contains(">gain<") && tiles[2].contains(">cost<") && tiles[2].contains("held-out training")
    );
    assert!(!page.contains('`') && top.contains("<code>"));
}

#[test]
fn with_no_groups_and_no_shortcut_nothing_is_called_a_group() {
    let here = with_patients();
    let printed = |metrics: Value| format!("{}{}", metrics["summary"], metrics["verdict"]);
    let said = printed(here.train_own("run", PATIENTS, "--set representation.kind=linear"));
    let page = here.read("run/report.html");
    assert!(first_screen(&page).contains("<div>worst class") && page.contains("Accuracy by class, on"));
    assert!(!(page + &said).to_lowercase().replace('-', " ").contains("worst group"));
}

#[test]
fn a_shortcut_that_is_a_matter_of_degree_gives_groups_by_its_thirds() {
    let here = Workspace::new();
    let (random, mut x, mut y) = (&mut stream(0, "degree"), Vec::new(), Vec::new());
    for _ in 0..800 {
        let [shortcut, cause] = [(); 2].map(|()| normal(random));
        x.extend((0..12).map(|input| if input == 0 { cause } else { shortcut + 0.3 * normal(random) }));
        y.push(u8::from(2.0 * cause + shortcut + 0.5 * normal(random) > 0.0));
    }
    here.write("data.npz", npz(&[("x", floats(12, &x)), ("y", npy("|u1", &[800], &y))]));
    let options = "--set representation.kind=linear --set pinpointer.kind=ppca --set pinpointer.directions=1";
    let metrics = here.train_own("run", "kind = 'array'\ntrain = 'data.npz'", options);
    let (factor, scores) = (&metrics["confounder"]["factors"][0], &metrics["methods"]["causal-rep"]["test"]);
    assert!(factor["values"].is_null() && factor["treatment"] == "adjusted", "{factor}");
    assert_eq!(scores["groups_by"], "shortcut");
    for third in [": low", ": middle", ": high"] {
        let groups = scores["groups"].as_array().unwrap().iter();
        let own = groups.filter(|group| group["attribute"].as_str().unwrap().ends_with(third));
        let rows: u64 = own.map(|group| group["rows"].as_u64().unwrap()).sum();
        assert!((30..80).contains(&rows), "{rows} of 160 rows are{third}");
    }
}

/// The rows in the test split's groups, by their value of the shortcut.
fn group_sizes(metrics: &Value) -> BTreeMap<String, usize> {
    let mut sizes = BTreeMap::new();
    for group in metrics["methods"]["causal-rep"]["test"]["groups"].as_array().unwrap() {
        *sizes.entry(group["attribute"].as_str().unwrap().into()).or_default() +=
            group["rows"].as_u64().unwrap() as usize;
    }
    sizes
}

/// Rows whose column `c` has these `cells`.
fn with_column(cells: impl IntoIterator<Item = String>, seed: u64) -> String {
    let random = &mut stream(seed, "column");
    let line = |(row, cell)| format!("{:.4},{cell},{}\n", normal(random) + 2.0 * (row % 2) as f64, row % 2);
    String::from_iter(["x,c,y\n".into()].into_iter().chain(cells.into_iter().enumerate().map(line)))
}

#[test]
fn a_named_column_divides_the_test_rows_as_it_does_the_training_rows() {
    let thirds = [("c unknown", 4), ("c=high", 8), ("c=low", 12), ("c=middle", 4)];
    let dates = (0..280).map(|day| format!("{:02}/{:02}/2020", 1 + day % 28, 1 + day / 28));
    let cases: [(Vec<String>, _, _); 3] = [
        (
            (0..300).map(|row| format!("{row}.5")).collect(),
            ["-7", "3.25", "90", "150", "210", "1e6", ""],
            thirds,
        ),
        // Alone, these dates could as well have their month first.
        (
            dates.collect(),
            ["01/01/2019", "09/01/2020", "11/02/2020", "01/06/2020", "01/09/2020", "02/10/2020", ""],
            thirds,
        ),
        (
            (0..300).map(|row| ["north", "south", "west"][row % 3].into()).collect(),
            ["north", "north", "North", "south", "east", "east", ""],
            [("c unknown", 4), ("c=east", 8), ("c=north", 12), ("c=south", 4)],
        ),
    ];
    for (trained, tested, expected) in cases {
        let here = Workspace::new();
        here.write("data.csv", with_column(trained, 0));
        here.write("test.csv", with_column(tested.repeat(4).into_iter().map(String::from), 1));
        let data = "kind = 'table'\ntrain = 'data.csv'\ntest = 'test.csv'\nlabel = 'y'";
        let metrics = here.train_own("run", data, &format!("{TOLD} --set pinpointer.columns=c"));
        assert_eq!(group_sizes(&metrics), expected.iter().map(|&(name, rows)| (name.into(), rows)).collect());
        let rows = here.read("run/rows.csv");
        assert_eq!(column(&rows, "factor_1").iter().filter(|cell| cell.is_empty()).count(), 4);
    }
}

#[test]
fn test_rows_that_lack_the_first_shortcut_are_not_grouped_by_the_second() {
    let here = with_patients();
    here.write("test.csv", here.read("test.csv").replacen("site", "ward", 1));
    let metrics =
        here.train_own("run", PATIENTS, &format!("{TOLD} --set pinpointer.columns=['site','smoker']"));
    assert_eq!(group_sizes(&metrics), BTreeMap::from([("all".into(), 1000)]));
    let page = here.read("run/report.html");
    assert!(first_screen(&page).contains("site=north") && !first_screen(&page).contains("smoker=yes"));
}

#[test]
fn each_picture_has_its_name_label_and_prediction_and_a_folder_is_not_asked_for_columns() {
    let here = Workspace::new();
    photos(&here, "photos", 0..200, 0.5);
    let options = "--set training.steps=40 --set pinpointer.kind=none";
    let metrics = here.train_own("run", "kind = 'images'\ntrain = 'photos'", options);
    let (page, rows) = (here.read("run/report.html"), here.read("run/rows.csv"));
    let [keys, labels, predictions] = ["key", "label", "prediction"].map(|name| column(&rows, name));
    let captions = between(&page, "<span class=\"name\" title=\"", "</figcaption>");
    assert!(!captions.is_empty() && captions.len() == page.matches("<img").count());
    for caption in captions {
        let name = caption.split('"').next().unwrap();
        let row = keys.iter().position(|key| key.rsplit('/').next() == Some(name)).unwrap();
        assert!(caption.contains(&format!(">is {}<", labels[row])), "{caption}");
        assert!(caption.contains(&format!(">predicted {}<", predictions[row])), "{caption}");
        assert_eq!(caption.contains("mistake"), labels[row] != predictions[row]);
    }
    assert!(!metrics["verdict"].to_string().contains("column") && !first_screen(&page).contains("column"));
}

#[test]
fn an_audit_charts_its_gaps_and_shows_a_slices_values_but_no_ignored_column() {
    let here = with_patients();
    here.train_own("run", PATIENTS, "--set representation.kind=linear");
    let line = "causalrep audit test.csv --model run --groups site --html page.html --json";
    let found: Value = serde_json::from_str(&here.run(line).succeeded().stdout).unwrap();
    let (page, test) = (here.read("page.html"), here.read("test.csv"));
    let gap = found["model"]["shortcuts"][0]["gap"].as_f64().unwrap();
    assert_eq!(between(first_screen(&page), "<output>", "</output>")[0], format!("{gap:.2}"));

    let table = between(&page, "<table class=\"rows\">", "</table>")[0];
    let row = found["model"]["slices"][0]["examples"][0].as_u64().unwrap() as usize - 1;
    let first = between(table, "<tr>", "</tr>")[1];
    for name in ["outcome", "site", "smoker", "age"] {
        assert!(first.contains(&format!("<td>{}</td>", column(&test, name)[row])), "{name} in {first}");
    }
    assert!(first.contains("mistake") && table.contains("marker") && !table.contains("stay"));
    here.run(&format!("{line} --force --set report.examples=false")).succeeded();
    assert!(!here.read("page.html").contains("<table class=\"rows\">"));
}

#[test]
fn a_sweep_is_led_by_the_model_that_does_best_where_it_does_worst() {
    let here = Workspace::new();
    here.write("rows.csv", patients(1000, 0.9, 0));
    here.write("alike.csv", patients(600, 0.9, 1));
    here.write("reversed.csv", patients(600, 0.1, 2));
    let config = "[data]\nkind = 'table'\ntrain = 'rows.csv'\ntest = 'alike.csv'\neval = { reversed = 'reversed.csv' }\n\
                  label = 'outcome'\nignore = 'stay'\n[pinpointer]\nkind = 'observed'\ncolumns = 'site'\n\
                  [representation]\nkind = 'linear'";
    here.write("base.toml", config);
    for (out, options, measure) in
        [("a", "", "accuracy"), ("b", "--set data.groups=site", "worst-group accuracy")]
    {
        let printed =
            here.run(&format!("causalrep sweep base.toml --seeds 2 --out {out} {options}")).succeeded();
        let rows = summary(&here, out)["rows"].clone();
        let mean = |row: usize| rows[row]["figures"][0]["mean"].as_f64().unwrap();
        assert!(
            rows[1]["method"] == "erm" && mean(1) > mean(0),
            "the plain model is best where the site works"
        );
        let page = here.read(&format!("{out}/report.html"));
        for text in [between(&page, "<h1>", "</h1>")[0], printed.stdout.lines().next().unwrap()] {
            assert!(text.starts_with(&format!("The best {measure} on the worst split is")), "{text}");
            assert!(text.contains("for causal-rep"), "{text}");
        }
    }
}

#[test]
fn a_file_in_the_way_of_the_rows_gets_advice_that_train_can_take() {
    let here = Workspace::new();
    here.write("mine.csv", "kept");
    let refused = here.run("train --config toy_linear.toml --out run --rows mine.csv");
    refused.failed(2, &["mine.csv", "already exists", "another name"]);
    assert!(!refused.stderr.contains("--force") && here.read("mine.csv") == "kept");
}
