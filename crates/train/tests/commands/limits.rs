//! Files and configs that claim more than there is room for.
#![cfg(target_os = "linux")]

use causalrep_data::stream;
use rand::RngExt;

use crate::samples::{gzip, npy, npz, patients, photos, signals_npz};
use crate::workspace::{Outcome, Workspace};

/// A gigabyte of address space.
const CAP: &str = "-v 1000000";

#[test]
fn what_would_not_fit_is_refused_under_a_cap() {
    let (here, zeros) = (Workspace::new(), vec![0; 140_000_000]);
    here.write("y.npy", npy("|u1", &[140], &[0, 1].repeat(70)));
    here.write("claim.npy", npy("<f4", &[1_000_000_000, 1_000_000], &[0; 64]));
    here.write("bomb.npz", npz(&[("x", npy("|u1", &[140, 1000, 1000], &zeros))]));
    here.write("bomb.csv.gz", gzip(&[b"a,y\n", &b"1,0\n2,1\n".repeat(3_000_000)[..]].concat()));
    photos(&here, "photos", 0..60, 0.5);
    let mut blank = Vec::new();
    let mut encoder = png::Encoder::new(&mut blank, 14_000, 10_000);
    encoder.set_filter(png::Filter::NoFilter);
    encoder.write_header().unwrap().write_image_data(&zeros).unwrap();
    here.write("photos/three/blank.png", blank);
    let cases: [(&str, &[&str]); 6] = [
        ("kind = 'array'\ntrain = ['claim.npy', 'y.npy']", &["claim.npy", "cut short"]),
        ("kind = 'array'\ntrain = ['bomb.npz', 'y.npy']", &["bomb.npz", "500 times"]),
        ("kind = 'table'\ntrain = 'bomb.csv.gz'\nlabel = 'y'", &["bomb.csv.gz", "500 times"]),
        ("kind = 'images'\ntrain = 'photos'", &["blank.png", "500 times"]),
        ("[representation]\nhidden = [8192, 8192, 8192]", &["[representation]", "limit"]),
        ("kind = 'dsprites'\nrows = 2000000\n[vae]\nhidden = [8192, 8192, 8192]", &["[vae]", "limit"]),
    ];
    for (data, mentions) in cases {
        here.write("config.toml", format!("[data]\n{data}"));
        here.run_limited(CAP, "train --config config.toml --backend cpu").failed(2, mentions);
    }
    assert!(!here.path("runs").exists());
}

#[test]
fn inputs_kept_on_disk_give_the_same_run() {
    let here = Workspace::new();
    here.write("rows.csv", patients(300, 0.9, 0));
    here.write("signals.npz", signals_npz(300, 0.9, false, 0));
    photos(&here, "photos", 0..100, 0.9);
    let on_disk = |line: &str, cache: &str| {
        Outcome::of(
            here.command(line).env("CAUSALREP_INPUT_MB", "0").env("CAUSALREP_CACHE", here.path(cache)),
        )
    };
    for (name, data) in [
        ("table", "train = 'rows.csv'\nlabel = 'outcome'"),
        ("array", "train = 'signals.npz'"),
        ("images", "train = 'photos'"),
    ] {
        let metrics = here.train_own(name, &format!("kind = '{name}'\n{data}\n[training]\nsteps = 20"), "");
        let line = format!("train --config {name}/config.toml --out {name}-on-disk");
        on_disk(&line, "rows.csv").failed(2, &["rows.csv", "CAUSALREP_CACHE", "CAUSALREP_INPUT_MB"]);
        on_disk(&line, "cache").succeeded();
        assert!(here.model(name) == here.model(&format!("{name}-on-disk")), "{name}");
        assert_eq!(metrics, here.metrics(&format!("{name}-on-disk")));
        assert_eq!(here.path("cache").read_dir().unwrap().count(), 0);
    }
}

#[test]
fn the_search_of_many_rows_does_not_hold_their_principal_scores() {
    // The inputs take 154 MB, and each copy of their scores would take twice that.
    let (here, rows, mut random) = (Workspace::new(), 600_000, stream(0, "tall"));
    let x = Vec::from_iter((0..rows * 64).map(|_| random.random::<u8>()));
    here.write(
        "y.npy",
        npy("|u1", &[rows], &Vec::from_iter(x.chunks(64).map(|row| u8::from(row[0] > row[1])))),
    );
    here.write("x.npy", npy("|u1", &[rows, 64], &x));
    here.write("config.toml", "[data]\nkind = 'array'\ntrain = ['x.npy', 'y.npy']\ntest_share = 0");
    here.run_limited(
        "-d 900000",
        "train --config config.toml --backend cpu --set training.steps=20 --out run",
    )
    .succeeded();
    assert!(here.metrics("run").to_string().contains("within-class"));
}

#[test]
fn many_classes_get_no_more_features_than_the_last_layer_can_fill() {
    let here = Workspace::new();
    let rows = (0..3000).map(|row| format!("{},{},c{}\n", row % 150 / 10, row % 10, row % 150));
    here.write("data.csv", format!("a,b,y\n{}", rows.collect::<String>()));
    let options = "--set methods=['causal-rep'] --set representation.hidden=[64] --set training.steps=300 --set data.group_copies=false \
        --set pinpointer.kind=none --set training.learning_rate=0.01 --set readout.ridge=0.0001";
    let metrics = here.train_own("run", "kind = 'table'\ntrain = 'data.csv'\nlabel = 'y'", options);
    assert_eq!(metrics["representation"]["features"].as_array().unwrap().len(), 64);
    assert!(metrics["methods"]["causal-rep"]["test"]["accuracy"].as_f64().unwrap() > 0.9);
}

#[test]
fn too_many_columns_are_refused_under_a_cap() {
    let here = Workspace::new();
    let header = String::from_iter((0..1_000_000).map(|column| format!("c{column},")));
    here.write("wide.csv", format!("{header}y\n{}1\n", "0,".repeat(1_000_000)));
    let lists = String::from_iter((0..11).map(|key| format!("\"k{key}\":[{}0],", "0,".repeat(99_999))));
    here.write("wide.jsonl", format!("{{{lists}\"y\":1}}\n"));
    for file in ["wide.csv", "wide.jsonl"] {
        here.write("config.toml", format!("[data]\nkind = 'table'\ntrain = '{file}'\nlabel = 'y'"));
        here.run_limited(CAP, "train --config config.toml").failed(2, &[file, "limit of 1,000,000 columns"]);
    }
}

#[cfg(feature = "excel")]
#[test]
fn a_shared_string_counts_towards_the_limit_in_every_cell() {
    use std::io::Write;

    let here = Workspace::new();
    let row = format!("<row>{}</row>", "<c t=\"s\"><v>0</v></c>".repeat(20));
    let relation = |kind: &str, target: &str| {
        format!(
            "<Relationships><Relationship Id=\"r\" Type=\"http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}\" Target=\"{target}\"/></Relationships>"
        )
    };
    let mut archive = zip::ZipWriter::new(std::fs::File::create(here.path("book.xlsx")).unwrap());
    for (name, xml) in [
        ("_rels/.rels", relation("officeDocument", "xl/workbook.xml")),
        ("xl/workbook.xml", "<workbook><sheets><sheet name=\"S\" r:id=\"r\"/></sheets></workbook>".into()),
        ("xl/_rels/workbook.xml.rels", relation("worksheet", "worksheets/s.xml")),
        ("xl/sharedStrings.xml", format!("<sst><si><t>{}</t></si></sst>", "a".repeat(32_000))),
        (
            "xl/worksheets/s.xml",
            format!("<worksheet><sheetData>{}</sheetData></worksheet>", row.repeat(5_000)),
        ),
    ] {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(xml.as_bytes()).unwrap();
    }
    archive.finish().unwrap();
    here.run_limited(CAP, "causalrep init book.xlsx").failed(2, &["book.xlsx", "1 GiB"]);
}

#[test]
fn a_limit_on_the_size_of_files_is_an_error_that_leaves_nothing() {
    let here = Workspace::new();
    here.write("rows.csv", patients(300, 0.9, 0));
    here.train_own("run", "kind = 'table'\ntrain = 'rows.csv'\nlabel = 'outcome'", "--set training.steps=5");
    std::fs::create_dir(here.path("new")).unwrap();
    let outcome = here.run_limited("-f 4", "causalrep predict run --input rows.csv --out new/p.csv");
    outcome.failed(1, &["p.csv", "cannot be written"]);
    assert_eq!(here.path("new").read_dir().unwrap().count(), 0);
}

#[test]
fn control_characters_in_a_name_never_reach_the_terminal() {
    let here = Workspace::new();
    let rows = String::from_iter((0..80).map(|row| format!("{}e307,{}\n", row % 17, row % 2)));
    here.write("rows.csv", format!("a\x1b[2J,y\n{rows}"));
    here.write("config.toml", "[data]\nkind = 'table'\ntrain = 'rows.csv'\nlabel = 'y'");
    let outcome = here.run("train --config config.toml");
    outcome.failed(2, &["[2J", "too large"]);
    assert!(!outcome.stderr.contains('\x1b'));
}
