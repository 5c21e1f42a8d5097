//! Files that are easily misread. In each, the label follows from what would be lost.

use causalrep_data::{Stream, stream};
use rand::RngExt;
use serde_json::Value;

use crate::samples::{floats, normal, npy, npz, patients, table};
use crate::workspace::{Workspace, accuracy, column, names};

/// Trains into `learnt` by the config that `init` writes for `path`, and gives that with the metrics.
#[track_caller]
pub fn learn(here: &Workspace, path: &str, options: &str) -> (String, Value) {
    let config = here.run(&format!("causalrep init {path} --out learnt.toml --force")).succeeded().stdout;
    let _ = std::fs::remove_dir_all(here.path("learnt"));
    here.run(&format!("train --config learnt.toml --backend cpu --out learnt {options}")).succeeded();
    (config, here.metrics("learnt"))
}

#[track_caller]
pub fn assert_noted(metrics: &Value, parts: &[&str]) {
    let notes = metrics["notes"].as_array().unwrap();
    for part in parts {
        assert!(
            notes.iter().any(|note| note.as_str().unwrap().contains(part)),
            "{part:?} is not in {notes:?}"
        );
    }
}

/// Sorted, and up to 20.
pub fn inputs(metrics: &Value) -> Vec<&str> {
    let mut all = names(&metrics["top_inputs"]["erm"]);
    all.sort_unstable();
    all
}

/// Of a table with a column of noise, and the `cells` that go with each label.
fn learn_from(
    here: &Workspace,
    header: &str,
    cells: impl Fn(bool, &mut Stream) -> String,
    options: &str,
) -> Value {
    let row = |random: &mut Stream| {
        let label = random.random_bool(0.5);
        format!("{:.3},{},{}", normal(random), cells(label, random), u8::from(label))
    };
    here.write("data.csv", table(&format!("noise,{header},y"), 500, row));
    // `init` would leave out a column that gives the label away.
    learn(here, "data.csv", &format!("--set data.ignore=[] {options}")).1
}

fn score(metrics: &Value) -> f64 {
    accuracy(metrics, "erm", "test")
}

#[test]
fn alike_spellings_are_merged_only_where_they_are_slips() {
    let here = Workspace::new();
    let one_of = |values: [&'static [&'static str]; 2]| {
        move |label: bool, random: &mut Stream| {
            let own = values[usize::from(label)];
            own[random.random_range(0..own.len())].to_owned()
        }
    };
    let genes = one_of([&["BB", "Bb"], &["bb"]]);
    let metrics = learn_from(&here, "gene", genes, "");
    assert_eq!((inputs(&metrics), score(&metrics)), (vec!["gene=BB", "gene=Bb", "gene=bb", "noise"], 1.0));
    assert_noted(&metrics, &["different values"]);
    assert_eq!(inputs(&learn_from(&here, "gene", genes, "--set data.merge_spellings=true")), ["noise"]);
    assert_eq!(
        score(&learn_from(&here, "code", one_of([&["401.1", "V58", "V12"], &["401.10", "E11", "E12"]]), "")),
        1.0
    );

    let answers = one_of([&["No", "no"], &["Yes", "YES"]]);
    let metrics = learn_from(&here, "smoker", answers, "");
    assert_eq!(inputs(&metrics).len(), 3);
    assert_noted(&metrics, &["are read as one value"]);
    assert_eq!(inputs(&learn_from(&here, "smoker", answers, "--set data.merge_spellings=false")).len(), 5);

    here.write(
        "letters.csv",
        table("x,label", 300, |random| {
            let class = random.random_range(0..3);
            format!("{},{}", 9.0 * class as f64 + normal(random), ["Q", "q", "R"][class])
        }),
    );
    let (config, metrics) = learn(&here, "letters.csv", "");
    assert!(
        config.contains("3 classes")
            && metrics["confounder"]["classes"] == serde_json::json!(["Q", "q", "R"])
    );
}

#[test]
fn na_is_a_value_among_codes_and_the_markers_can_be_set() {
    let here = Workspace::new();
    let regions =
        |other: &'static str| move |label: bool, _: &mut Stream| if label { "NA" } else { other }.to_owned();
    assert_eq!(
        inputs(&learn_from(&here, "region", regions("EMEA"), "")),
        ["noise", "region=EMEA", "region=NA"]
    );
    here.write("new.csv", "noise,region\n0,NA\n");
    assert_eq!(
        column(&here.run("causalrep predict learnt --input new.csv").succeeded().stdout, "prediction"),
        ["1"]
    );
    assert_eq!(inputs(&learn_from(&here, "region", regions("Europe"), ""))[1], "region missing");
    assert!(here.read("learnt.toml").contains("region = { type = \"category\", missing = [\"NA\"] }"));
    let surveyed = here.train_own("surveyed", "kind = 'table'\ntrain = 'data.csv'\nlabel = 'y'", "");
    assert_noted(&surveyed, &["\"NA\" is read as missing"]);
    assert_eq!(
        inputs(&learn_from(&here, "region", regions("Europe"), "--set data.missing=[]"))[2],
        "region=NA"
    );

    let doses =
        |label: bool, random: &mut Stream| if label { "-1".into() } else { normal(random).to_string() };
    assert_eq!(
        inputs(&learn_from(&here, "dose", doses, "--set data.missing=['-1.0']")),
        ["dose", "dose missing", "noise"]
    );
    here.write("new.csv", "noise,dose\n0,-1\n0,-1.01\n");
    assert_eq!(
        column(&here.run("causalrep predict learnt --input new.csv").succeeded().stdout, "prediction"),
        ["1", "0"]
    );

    here.write("labels.csv", "x,y\n1,Europe\n2,NA\n");
    here.write("labels.toml", "[data]\nkind = 'table'\ntrain = 'labels.csv'\nlabel = 'y'\ntest_share = 0");
    here.run("train --config labels.toml").failed(2, &["line 3", "\"NA\"", "data.missing"]);
}

#[test]
fn dates_are_amounts_however_they_are_spelt() {
    let here = Workspace::new();
    let date = |label: bool, random: &mut Stream| {
        format!(
            "2021-{:02}-{:02}",
            random.random_range(1..6) + 6 * u8::from(label),
            random.random_range(1..29)
        )
    };
    assert_eq!(score(&learn_from(&here, "seen", date, "")), 1.0);
    let features = |cells: &[&str], options: &str| {
        here.write(
            "new.csv",
            cells.iter().fold("noise;seen\n".to_owned(), |text, cell| format!("{text}0;{cell}\n")),
        );
        here.run(&format!("causalrep encode learnt --input new.csv {options}"))
    };
    let expected = features(&["2021-03-04", "2021-11-25"], "").succeeded().stdout;
    for cells in [
        ["04.03.2021 00:00", "25.11.2021 00:00"],
        ["March 4, 2021", "25-Nov-21"],
        ["2021-03-04T02:00:00+02:00", "2021/11/25 12:00:00 AM"],
        ["2021-03-04T00:00:00.000Z", "Thu, 25 Nov 2021 00:00:00 GMT"],
    ] {
        assert_eq!(features(&cells, "").succeeded().stdout, expected, "{cells:?}");
    }
    for (cells, day_first) in [(["04/03/2021", "25/11/2021"], true), (["3/4/21", "11/25/21"], false)] {
        features(&cells, "").failed(2, &["line 2", "data.day_first"]);
        assert_eq!(
            features(&cells, &format!("--set data.day_first={day_first}")).succeeded().stdout,
            expected
        );
    }
    features(&["44259"], "").failed(2, &["as dates"]);
}

#[test]
fn far_values_do_not_flatten_a_column() {
    let here = Workspace::new();
    let cause = |label: bool, random: &mut Stream| 5.0 * f64::from(label) + normal(random);
    let with = |share: f64, far: fn(&mut Stream) -> f64| {
        move |label: bool, random: &mut Stream| {
            if random.random_bool(share) { far(random) } else { cause(label, random) }.to_string()
        }
    };
    let outliers = learn_from(&here, "a", with(0.01, |random| random.random_range(1e6..1e9)), "");
    let coded = learn_from(&here, "a", with(0.06, |_| -99_999.0), "");
    let heavy = learn_from(&here, "a", |label, random| (3.0 * cause(label, random)).exp().to_string(), "");
    for (metrics, note) in [(outliers, "or outliers"), (coded, "-99999 lies far"), (heavy, "heavy tail")] {
        assert!(score(&metrics) >= 0.93, "{note}: {}", score(&metrics));
        assert_noted(&metrics, &[note]);
    }
}

#[test]
fn arrays_keep_a_large_offset_an_outlier_and_the_ends_of_a_sequence() {
    let (here, mut random) = (Workspace::new(), stream(0, "arrays"));
    let labels = Vec::from_iter((0..400).map(|row| row % 2));
    let learn_array = |x: Vec<u8>| {
        here.write(
            "data.npz",
            npz(&[
                ("x", x),
                ("y", npy("|u1", &[400], &labels.iter().map(|&label| label as u8).collect::<Vec<_>>())),
            ]),
        );
        learn(&here, "data.npz", "--set pinpointer.kind=none").1
    };
    let mut values = Vec::from_iter(
        labels.iter().flat_map(|&label| [8.0 * label as f64 + normal(&mut random), normal(&mut random)]),
    );
    assert_eq!(score(&learn_array(floats(2, &Vec::from_iter(values.iter().map(|value| value + 1e12))))), 1.0);
    (values[6], values[12]) = (1e12, 1e12);
    let metrics = learn_array(floats(2, &values));
    assert!(score(&metrics) > 0.97);
    assert_noted(&metrics, &["`x[0]`"]);

    let letter = |place: usize| if place % 60 < 4 { labels[place / 60] } else { random.random_range(0..4) };
    let hot = Vec::from_iter(
        (0..400 * 60).map(letter).flat_map(|letter| [0, 1, 2, 3].map(|own| u8::from(own == letter))),
    );
    let metrics = learn_array(npy("|u1", &[400, 60, 4], &hot));
    assert!(score(&metrics) > 0.97);
    assert_noted(&metrics, &["flattened"]);
}

#[test]
fn deep_and_transparent_images_keep_what_they_show_and_blank_ones_are_noted() {
    let here = Workspace::new();
    let learn_images = |folder: &str, (color, depth), pixel: &dyn Fn(bool, u8) -> Vec<u8>| {
        for row in 0..100_u8 {
            let is_inked = |place: u8| (if row % 2 == 0 { place / 8 } else { place % 8 }) == 1 + row / 2 % 6;
            let mut file = Vec::new();
            let mut encoder = png::Encoder::new(&mut file, 8, 8);
            encoder.set_color(color);
            encoder.set_depth(depth);
            let pixels = Vec::from_iter((0..64).flat_map(|place| pixel(is_inked(place), row)));
            encoder.write_header().unwrap().write_image_data(&pixels).unwrap();
            here.write(&format!("{folder}/{}/{row}.png", row % 2), file);
        }
        learn(&here, folder, "--set pinpointer.kind=none --set training.steps=200").1
    };
    let [deep, clear] = [
        (png::ColorType::Grayscale, png::BitDepth::Sixteen),
        (png::ColorType::GrayscaleAlpha, png::BitDepth::Eight),
    ];
    let scans =
        learn_images("scans", deep, &|is_inked, row| vec![9, if is_inked { 120 + row / 2 } else { 0 }]);
    let icons =
        learn_images("icons", clear, &|is_inked, row| vec![255, if is_inked { 255 - row / 2 } else { 0 }]);
    for (metrics, note) in [(scans, "16-bit"), (icons, "over black")] {
        assert_eq!(score(&metrics), 1.0);
        assert_noted(&metrics, &[note]);
    }
    let predicted = here.run("causalrep predict learnt --input icons/1").succeeded().stdout;
    assert_eq!(column(&predicted, "prediction"), ["1"; 50]);
    assert_noted(
        &learn_images("blank", clear, &|_, row| vec![row, 0]),
        &["All the training images are identical"],
    );
}

#[test]
fn emoji_are_words_and_a_table_may_hold_several_texts() {
    let here = Workspace::new();
    let filler = |random: &mut Stream| {
        Vec::from_iter((0..7).map(|_| format!("word{}", random.random_range(0..30)))).join(" ")
    };
    here.write(
        "posts.csv",
        table("text,label", 300, |random| {
            let label = usize::from(random.random_bool(0.5));
            format!("{}{},{label}", filler(random), ["👎🏽", "❤️"][label])
        }),
    );
    assert_eq!(score(&learn(&here, "posts.csv", "--set pinpointer.kind=none").1), 1.0);

    // Each column decides a third of the rows.
    let cells = |label: bool, random: &mut Stream| {
        let (part, word) = (random.random_range(0..3), ["awful", "fine"][usize::from(label)]);
        let [title, body] =
            [0, 1].map(|own| format!("{} {}", filler(random), if own == part { word } else { "" }));
        format!(
            "{title},{body},{}",
            normal(random) + if part == 2 { 12.0 * f64::from(label) - 6.0 } else { 0.0 }
        )
    };
    assert!(score(&learn_from(&here, "title,body,size", cells, "")) > 0.95);
    here.run("causalrep export learnt --onnx model.onnx").failed(2, &["`title`", "words"]);
    let one = here.train_own("one", "kind = 'text'\ntrain = 'data.csv'\nlabel = 'y'\ntext = 'body'", "");
    assert_noted(&one, &["not used: `noise`, `title`, `size`"]);
}

#[test]
fn json_types_decide_and_infinity_is_as_in_a_csv_file() {
    let here = Workspace::new();
    let line = |row: usize| {
        let (code, ratio) = (["07", "7"][row % 2], if row == 3 { "-Infinity" } else { "0.5" });
        format!(
            "{{\"code\": \"{code}\", \"size\": \"{}.5\", \"v\": [{}, 1e-2], \"ratio\": {ratio}, \"y\": {}}}\n",
            row * 37 % 101,
            row % 7,
            row % 2
        )
    };
    here.write("data.jsonl", String::from_iter((0..200).map(line)));
    let data = "kind = 'table'\ntrain = 'data.jsonl'\nlabel = 'y'\ntest_share = 0";
    let metrics = here.train_own("run", data, "--set data.ignore=ratio");
    assert_eq!(inputs(&metrics), ["code=07", "code=7", "size", "v[0]"]);
    assert_noted(&metrics, &["`size` is read as numbers"]);
    here.run("train --config run.toml").failed(2, &["line 4", "`ratio`", "\"-inf\" is not a number"]);
}

#[test]
fn init_writes_the_task_and_the_split_and_an_id_is_no_input() {
    let here = Workspace::new();
    let row = |row: usize| {
        let part = ["train", "train", "val", "test"][row / 25 % 4];
        format!("{},{part},{}.{},{}\n", row * 7 % 60, row % 25, row % 9, row % 25)
    };
    here.write("data.csv", "patient_id,split,x,class\n".to_owned() + &String::from_iter((0..300).map(row)));
    let (config, metrics) = learn(&here, "data.csv", "--set training.steps=20");
    assert!(config.contains("task = \"classification\"") && config.contains("split = \"split\""), "{config}");
    assert!(
        metrics["splits"][0]["rows"] == 75
            && metrics["confounder"]["classes"].as_array().unwrap().len() == 25
    );
    let rows = here.read("learnt/rows.csv");
    assert_eq!(column(&rows, "split")[49..51], ["train", "test"]);
    assert_eq!(column(&rows, "row")[49..51], ["50", "76"]);

    let bare = here.train_own(
        "bare",
        "kind = 'table'\ntrain = 'data.csv'\nlabel = 'class'",
        "--set training.steps=20",
    );
    assert_eq!(inputs(&bare), ["x"]);
    assert_noted(&bare, &["read as an amount", "`patient_id` is taken for the subject"]);
    here.run("train --config bare.toml --set data.split=x").failed(2, &["line 3", "names no split"]);
    here.write("data.csv", patients(55, 0.5, 0));
    here.run("train --config bare.toml --set data.label=outcome")
        .failed(2, &["44 training rows", "11 more", "test_share = 0"]);
}

#[test]
fn predict_keeps_gaps_in_line_copies_ids_and_warns_of_unlike_rows() {
    let here = Workspace::new();
    here.write("data.csv", patients(300, 0.5, 0));
    learn(&here, "data.csv", "--set data.ignore=['id','stay','age','scanner','site']");
    let predict = |text: &str, options: &str| {
        here.write("new.csv", text);
        here.run(&format!("causalrep predict learnt --input new.csv {options}")).succeeded()
    };
    let gaps = predict("key,smoker,marker\n=a,no,-2\n,,\n\nb,yes,4\n,,\n", "--id key");
    assert_eq!(column(&gaps.stdout, "key"), ["'=a", "", "b"]);
    assert!(
        column(&gaps.stdout, "prediction")[2] == "ill" && gaps.stderr.contains("first on line 3"),
        "{}",
        gaps.stderr
    );
    assert!(!predict(&patients(300, 0.5, 1), "").stderr.contains("note"));
    for (scale, smoker, note) in [
        (1e3, "no", "`marker` are on another scale"),
        (1e-3, "no", "another scale"),
        (1.0, "1", "In 40 of the 40 rows"),
    ] {
        let rows = table("smoker,marker", 40, |random| format!("{smoker},{:e}", scale * normal(random)));
        assert!(predict(&rows, "").stderr.contains(note), "{note}");
    }
}

#[test]
fn row_names_are_read_other_formats_are_named_and_an_encoding_is_noted() {
    let here = Workspace::new();
    let clean = patients(200, 0.5, 0)
        .replace("id,", "")
        .lines()
        .enumerate()
        .map(|(line, text)| format!("{}\n", if line == 0 { text } else { text.split_once(',').unwrap().1 }))
        .collect::<String>();
    here.write("data.csv", &clean);
    learn(&here, "data.csv", "");
    let expected = here.model("learnt");
    for separator in [" ", "\t"] {
        let named = |(line, text): (usize, &str)| {
            if line == 0 { format!("{text}\n") } else { format!("\"s{line}\",{text}\n") }
        };
        here.write("r.txt", String::from_iter(clean.lines().enumerate().map(named)).replace(',', separator));
        assert_noted(&learn(&here, "r.txt", "").1, &["one cell short"]);
        assert!(here.model("learnt") == expected);
    }
    here.write(
        "latin.csv",
        clean.bytes().map(|byte| if byte == b'u' { 0xfc } else { byte }).collect::<Vec<_>>(),
    );
    let metrics = learn(&here, "latin.csv", "").1;
    assert!(inputs(&metrics).contains(&"site=soüth"));
    assert_noted(&metrics, &["windows-1252"]);

    for (name, contents, words) in [
        ("a.pt", &b"PK\x03\x04\0\0"[..], "PyTorch"),
        ("a.h5ad", b"\x89HDF\r\n\x1a\n\0", "AnnData"),
        ("a.dat", b"% about\n\n@RELATION a\n@attribute x numeric\n", "ARFF"),
        ("a.txt", b"__label__a one two\n", "fastText"),
        ("b.txt", b"1 1:0.5 3:1 9:2\n", "LIBSVM"),
    ] {
        here.write(name, contents);
        here.run(&format!("causalrep init {name}")).failed(2, &[words]);
    }
}

#[test]
fn score_reads_only_the_factors_that_are_asked_for() {
    let here = Workspace::new();
    here.write("z.csv", table("a,b", 100, |random| format!("{},{}", normal(random), normal(random))));
    let meta = table("donor,cell", 100, |random| format!("d{},", random.random_range(0..3)));
    here.write("meta.csv", meta.replacen(",\n", ",c1\n", 1));
    here.run("causalrep score z.csv --factors meta.csv").failed(2, &["`cell`"]);
    here.run("causalrep score z.csv --factors meta.csv --factor-columns donor").succeeded();
}

#[test]
fn stored_runs_of_tables_predict_as_they_did() {
    ["format-3", "da0c2fd/guessed", "format-4"].into_iter().for_each(assert_predicts_as_it_did);
}

fn assert_predicts_as_it_did(name: &str) {
    let here = Workspace::new();
    let stored = format!("{}/tests/stored/{name}", env!("CARGO_MANIFEST_DIR"));
    for name in ["rows.csv", "predictions.csv", "model.safetensors"] {
        here.write(&format!("run/{name}"), std::fs::read(format!("{stored}/{name}")).unwrap());
    }
    let predicted = here.run("causalrep predict run --input run/rows.csv").succeeded().stdout;
    assert_same_shares(&predicted, &here.read("run/predictions.csv"));
}

fn assert_same_shares(now: &str, then: &str) {
    let [now, then] = [now, then].map(|text| {
        Vec::from_iter(column(text, "probability_1").iter().map(|cell| cell.parse::<f64>().unwrap()))
    });
    assert!(now.len() == then.len() && now.iter().zip(then).all(|(now, then)| (now - then).abs() < 1e-4));
}
