//! Files whose own types decide, as pandas and PyArrow write them: see `scripts/typed_files.py`.

use crate::reading::{assert_noted, inputs, learn};
use crate::workspace::{Workspace, accuracy, column};

fn workspace() -> Workspace {
    let here = Workspace::new();
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/typed")).unwrap().flatten() {
        let name = file.file_name().into_string().unwrap();
        here.write(
            &format!("{}{name}", if name.contains("-of-") { "hub/data/" } else { "" }),
            std::fs::read(file.path()).unwrap(),
        );
    }
    here
}

#[test]
fn a_frame_keeps_its_types_in_any_unit_and_any_format() {
    let here = workspace();
    let metrics = here.train_own("run", "kind = 'table'\ntrain = 'frame.parquet'\nlabel = 'y'", "");
    assert_eq!(
        inputs(&metrics),
        ["icd=250.0", "icd=250.00", "icd=NA", "site=10", "site=20", "site=40", "when"]
    );
    assert_noted(&metrics, &["`patient` is left out", "`when` is read as dates"]);
    assert_eq!(accuracy(&metrics, "erm", "test"), 1.0);
    let predicted = |file: &str| here.run(&format!("causalrep predict run --input {file}")).succeeded();
    let own = predicted("frame.parquet").stdout;
    assert!(own.starts_with("patient,") && predicted("frame_ms.parquet").stdout == own);
    // These two were saved without the frame's index.
    let unkeyed = Vec::from_iter(own.lines().map(|line| line.split_once(',').unwrap().1));
    for file in ["frame.csv", "frame.xlsx"] {
        assert_eq!(Vec::from_iter(predicted(file).stdout.lines()), unkeyed, "{file}");
    }
    assert!(predicted("frame.xlsx").stderr.contains("Only the sheet `Patients`"));
    here.run("causalrep predict run --input frame.xlsx --set data.sheet=about")
        .failed(2, &["no column", "`when`"]);
    here.run("causalrep predict run --input frame.xlsx --set data.sheet=other")
        .failed(2, &["`Patients`, `About`"]);
    assert_eq!(learn(&here, "frame.xlsx", "").1["splits"][0]["rows"], 24);
}

#[test]
fn a_damaged_workbook_is_refused() {
    let here = workspace();
    let whole = std::fs::read(here.path("frame.xlsx")).unwrap();
    here.write("cut.xlsx", &whole[..whole.len() / 2]);
    here.write("old.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0");
    for file in ["cut.xlsx", "old.xls"] {
        here.run(&format!("causalrep init {file}")).failed(2, &["cannot be read as an Excel workbook"]);
    }
}

#[test]
fn shards_are_one_table_and_a_list_is_an_embedding() {
    let here = workspace();
    for path in ["hub", "hub/data", "hub/data/train-00001-of-00002.parquet"] {
        let (config, metrics) = learn(&here, path, "");
        assert!(
            config.contains("data/train-*-of-00002.parquet") && config.contains("data/test-"),
            "{config}"
        );
        assert!(metrics["dataset"].as_str().unwrap().contains("100 rows, 16 columns"));
        assert!(accuracy(&metrics, "erm", "test") >= 0.9);
    }
    let one =
        "kind = 'table'\ntrain = 'hub/data/train-00000-of-00002.parquet'\nlabel = 'label'\ntest_share = 0";
    assert_noted(&here.train_own("one", one, ""), &["is 1 of 2 shards"]);
    let scored = here.run("causalrep score hub/data/train-* --ignore label --budget 0.1").succeeded().stdout;
    assert!(scored.contains("100 rows, 16 columns"), "{scored}");
}

#[test]
fn an_image_struct_is_an_image_and_a_class_label_a_class() {
    let here = workspace();
    let (config, metrics) =
        learn(&here, "images.parquet", "--set pinpointer.kind=none --set training.steps=200");
    assert!(config.contains("kind = \"images\"") && accuracy(&metrics, "erm", "test") == 1.0);
    let predicted = here.run("causalrep predict learnt --input images.parquet").succeeded().stdout;
    assert_eq!(column(&predicted, "prediction")[..4], ["0", "1", "0", "1"]);

    let metrics = here.train_own("intents", "kind = 'text'\ntrain = 'intents.parquet'\nlabel = 'label'", "");
    assert_eq!(metrics["confounder"]["classes"].as_array().unwrap().len(), 24);
    // Each class has about four training rows.
    assert!(accuracy(&metrics, "erm", "test") > 0.75);
}
