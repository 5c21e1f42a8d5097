//! Input that could be read in two ways stops with the key that settles it, and is then read that way.

use rand::RngExt;

use crate::reading::{assert_noted, inputs, learn};
use crate::samples::{floats, normal, npy, npz, photos, table};
use crate::workspace::{Workspace, accuracy, column};

const LINEAR: &str = "--set representation.kind=linear";

fn predicted(here: &Workspace, file: &str, options: &str) -> Vec<f64> {
    let text = here.run(&format!("causalrep predict run --input {file} {options}")).succeeded().stdout;
    column(&text, "prediction").iter().map(|cell| cell.parse().unwrap()).collect()
}

#[test]
fn the_order_of_day_and_month_is_asked_for_once_and_then_holds_for_every_row() {
    let here = Workspace::new();
    let sales = table("day,y", 200, |random| {
        let (day, month) = (random.random_range(1..=12), random.random_range(1..=12));
        format!("{day:02}/{month:02}/2024,{}", 30 * month + day)
    });
    here.write("sales.csv", sales);
    let data = "kind = 'table'\ntrain = 'sales.csv'\nlabel = 'y'";
    here.write("c.toml", format!("[data]\n{data}"));
    here.run("train --config c.toml").failed(2, &["sales.csv", "`day`", "`data.day_first`"]);

    here.train_own(
        "run",
        &format!("{data}\ncolumns.day = {{ type = 'date', pattern = '%d/%m/%Y' }}"),
        LINEAR,
    );
    here.write("one.csv", "day\n01/03/2024\n");
    here.write("two.csv", "day\n01/03/2024\n15/03/2024\n");
    let [one, two] = ["one.csv", "two.csv"].map(|file| predicted(&here, file, ""));
    assert!(one[0] == two[0] && (one[0] - 91.0).abs() < 3.0 && (two[1] - 105.0).abs() < 3.0, "{two:?}");
    here.write("other.csv", "day\n03/01/2024\n03/15/2024\n");
    here.run("causalrep predict run --input other.csv").failed(2, &["line 3", "data.day_first"]);
    assert_eq!(predicted(&here, "other.csv", "--set data.day_first=false"), two);
}

#[test]
fn several_labels_in_a_cell_are_sets_or_spellings_as_the_user_says() {
    let here = Workspace::new();
    let rows = table("x,y", 200, |random| {
        let place = random.random_range(0..4);
        let label = ["edema", "nodule", "edema|nodule", "nodule|edema"][place];
        format!("{:.2},{label}", 20.0 * place.min(2) as f64 + normal(random))
    });
    here.write("rows.csv", rows);
    let data = "kind = 'table'\ntrain = 'rows.csv'\nlabel = 'y'";
    here.write("c.toml", format!("[data]\n{data}"));
    here.run("train --config c.toml").failed(2, &["several labels", "`data.label_sets`"]);
    for (are_sets, classes) in [(true, 3), (false, 4)] {
        let metrics =
            here.train_own(&format!("{are_sets}"), &format!("{data}\nlabel_sets = {are_sets}"), LINEAR);
        assert_eq!(metrics["confounder"]["classes"].as_array().unwrap().len(), classes);
        assert_eq!(accuracy(&metrics, "erm", "test") == 1.0, are_sets);
    }
    let names = ["\"Black, non-Hispanic\"", "\"White, non-Hispanic\""];
    here.write(
        "rows.csv",
        table("x,y", 80, |random| format!("{},{}", normal(random), names[random.random_range(0..2)])),
    );
    here.train_own("names", data, LINEAR);
}

#[test]
fn flat_pixels_on_another_scale_stop_until_white_is_given() {
    let here = Workspace::new();
    let pixel = |place: usize| ((place * 37 % 101) + 150 * (place / 64 % 2)) as u8;
    let (bytes, labels) = (Vec::from_iter((0..100 * 64).map(pixel)), [0, 1].repeat(50));
    here.write("x.npz", npz(&[("x", npy("|u1", &[100, 64], &bytes)), ("y", npy("|u1", &[100], &labels))]));
    here.train_own("run", "kind = 'array'\ntrain = 'x.npz'", &format!("{LINEAR} --set pinpointer.kind=none"));
    here.write(
        "unit.npy",
        floats(64, &Vec::from_iter(bytes[..256].iter().map(|&byte| f64::from(byte) / 255.0))),
    );
    here.run("causalrep predict run --input unit.npy").failed(2, &["0 to 1", "0 to 255", "`data.white`"]);
    assert_eq!(predicted(&here, "unit.npy", "--set data.white=1"), [0.0, 1.0, 0.0, 1.0]);
}

#[test]
fn domains_are_groups_and_other_nested_folders_need_their_level() {
    let (here, quick) = (Workspace::new(), "--set pinpointer.kind=none --set training.steps=20");
    photos(&here, "data/photo", 0..60, 0.5);
    photos(&here, "data/sketch", 60..120, 0.5);
    let metrics = learn(&here, "data", quick).1;
    assert_eq!(metrics["confounder"]["classes"], serde_json::json!(["eight", "three"]));
    let groups = metrics["methods"]["erm"]["test"]["groups"].to_string();
    assert!(groups.contains("photo") && groups.contains("sketch"), "{groups}");

    for (from, to) in [("eight", "cat"), ("three", "dog")] {
        std::fs::rename(here.path(&format!("data/photo/{from}")), here.path(&format!("data/photo/{to}")))
            .unwrap();
    }
    here.write("c.toml", "[data]\nkind = 'images'\ntrain = 'data'");
    here.run("train --config c.toml").failed(2, &["`data.class_level`", "`photo`", "`cat`"]);
    for (level, classes) in [(1, 2), (2, 4)] {
        let data = format!("kind = 'images'\ntrain = 'data'\nclass_level = {level}");
        let metrics = here.train_own(&format!("level{level}"), &data, quick);
        assert_eq!(metrics["confounder"]["classes"].as_array().unwrap().len(), classes);
    }
}

#[test]
fn a_column_that_mentions_a_test_is_an_input_and_a_stated_type_overrules_the_survey() {
    let here = Workspace::new();
    let rows = table("referral,zip,y", 200, |random| {
        let is_ill = random.random_bool(0.5);
        let referral = ["stress test", "training injury"][usize::from(is_ill == random.random_bool(0.9))];
        format!("{referral},{},{}", 100 + random.random_range(0..2), u8::from(is_ill))
    });
    here.write("rows.csv", rows);
    let (config, metrics) = learn(&here, "rows.csv", &format!("{LINEAR} --set data.columns.zip=category"));
    assert!(config.contains("zip = \"number\"") && !config.contains("split ="), "{config}");
    assert_eq!(inputs(&metrics), ["referral=stress test", "referral=training injury", "zip=100", "zip=101"]);
    here.run("train --config learnt.toml --set data.columns.zap=category")
        .failed(2, &["`zap`", "data.columns"]);
    here.run("train --config learnt.toml --set data.columns.zip=code").failed(2, &["\"category\""]);
}

#[test]
fn a_library_chooses_the_encoding_and_a_malformed_byte_is_an_error() {
    let here = Workspace::new();
    let rows = |names: [&[u8]; 2]| {
        let line = |row: usize| {
            [format!("{},", row % 2 * 100 + row % 37).as_bytes(), names[row % 2], b"\n"].concat()
        };
        Vec::from_iter(b"x,y\n".iter().copied().chain((0..100).flat_map(line)))
    };
    here.write("rows.csv", rows([b"\xcc\xee\xf1\xea\xe2\xe0", b"\xca\xe0\xe7\xe0\xed\xfc"]));
    let metrics = learn(&here, "rows.csv --label y", LINEAR).1;
    assert_eq!(metrics["confounder"]["classes"], serde_json::json!(["Казань", "Москва"]));
    assert_noted(&metrics, &["windows-1251"]);
    here.run("train --config learnt.toml --set data.encoding=utf-8").failed(2, &["line 2", "UTF-8"]);
}

#[test]
fn an_ambiguous_number_stops_only_a_run_that_reads_its_column() {
    let here = Workspace::new();
    let rows = table("review,votes,y", 100, |random| {
        let (mood, y) = [("dull", 0), ("lovely", 1)][random.random_range(0..2)];
        format!(
            "a {mood} film number {} that I saw,{},{y}",
            random.random_range(0..999),
            random.random_range(0..99)
        )
    });
    here.write("rows.csv", format!("{}\na dull film that I saw,\"1,341\",0\n", rows.trim_end()));
    let data = "train = 'rows.csv'\nlabel = 'y'";
    here.write("c.toml", format!("[data]\nkind = 'table'\n{data}"));
    here.run("train --config c.toml").failed(2, &["line 102", "`votes`", "`data.decimal`"]);
    for (name, keys) in [("texts", "kind = 'text'"), ("ignored", "kind = 'table'\nignore = 'votes'")] {
        let metrics = here.train_own(name, &format!("{keys}\n{data}"), LINEAR);
        assert_eq!(accuracy(&metrics, "causal-rep", "test"), 1.0);
        here.run(&format!("causalrep predict {name} --input rows.csv")).succeeded();
    }
}
