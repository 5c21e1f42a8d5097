use std::path::Path;

use causalrep_data::{DataError, EncoderChoice, Starter};
use tempfile::TempDir;

fn starter_config(path: &Path, label: Option<&str>, config_dir: &Path) -> Result<String, DataError> {
    Starter { config_dir, label, encoder: EncoderChoice::Auto, table: Default::default() }.config(path)
}

fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = dir.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    dir
}

/// The config for `name`, checked to hold exactly these `[data]` settings.
#[track_caller]
fn assert_config(dir: &TempDir, name: &str, label: Option<&str>, settings: &str) -> String {
    let text = starter_config(&dir.path().join(name), label, dir.path()).unwrap();
    let expected: toml::Table = format!("[data]\n{}", settings.replace("; ", "\n")).parse().unwrap();
    assert_eq!(text.parse::<toml::Table>().unwrap(), expected, "{text}");
    text
}

fn rows(header: &str, row: impl Fn(usize) -> String) -> Vec<u8> {
    (0..40).fold(header.to_owned(), |text, index| text + "\n" + &row(index)).into_bytes()
}

fn npy(shape: &str, values: &[u8]) -> Vec<u8> {
    let header =
        format!("{:117}\n", format!("{{'descr': '|u1', 'fortran_order': False, 'shape': {shape}, }}"));
    [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), values].concat()
}

#[test]
fn a_table_gets_its_label_its_test_file_and_its_leaks() {
    let table = rows("id,outcome,age,site,split,copy", |i| {
        format!(
            "{},{},{}.5,{},{},{}",
            7 * i,
            ["no", "yes"][i % 2],
            i % 7,
            i % 3,
            ["train", "val"][i / 30],
            i % 2
        )
    });
    let dir = folder(&[("d/train.csv", &table), ("d/test.csv", b"id,age\n1,2\n"), ("d/val.csv", &table)]);
    let settings = "kind = 'table'; train = 'd/train.csv'; test = 'd/val.csv'; label = 'outcome'; ignore = ['id', 'copy']; \
        columns = { age = 'number', site = 'number' }";
    let text = assert_config(&dir, "d", None, settings);
    for part in [
        "A guess",
        "`split` marks for validation or testing are not trained on",
        "2 classes: \"no\", \"yes\"",
        "# groups = [\"site\"]",
        "# categorical = [\"site\"]",
        "# [pinpointer]",
    ] {
        assert!(text.contains(part), "{part} in {text}");
    }
    let given =
        starter_config(&dir.path().join("d/train.csv"), Some("AGE"), &dir.path().join("configs")).unwrap();
    assert!(
        given.contains("label = \"age\"") && given.contains("\"../d/train.csv\"") && !given.contains("guess"),
        "{given}"
    );
}

#[test]
fn with_no_header_the_last_column_is_the_label() {
    let table = rows("3, a", |i| format!("{}, {}", i % 5, ["a", "b"][i % 2]));
    let dir = folder(&[("s.data", &table), ("s.test", &table)]);
    assert_config(
        &dir,
        "s.data",
        None,
        "kind = 'table'; train = 's.data'; test = 's.test'; label = 'column2'; columns.column1 = 'number'",
    );
}

#[test]
fn sentences_and_image_paths_choose_the_kind() {
    let texts = rows("mood,words", |i| format!("{},this is sentence number {i} of the file", i % 2));
    let paths = rows("file,animal", |i| format!("img/{i}.jpg,{}", ["cat", "dog"][i % 2]));
    let dir = folder(&[("t.csv", &texts), ("p.csv", &paths)]);
    assert_config(&dir, "t.csv", None, "kind = 'text'; train = 't.csv'; label = 'mood'; text = 'words'");
    assert_config(&dir, "p.csv", None, "kind = 'images'; train = 'p.csv'; label = 'animal'; path = 'file'");
}

#[test]
fn class_folders_are_found_below_their_splits() {
    let files = ["train/cat/1.png", "train/dog/1.png", "val/cat/1.png", "val/dog/1.png", "test/1.png"];
    let dir = folder(&files.map(|name| (name, &b"image"[..])));
    for name in ["", "train"] {
        assert_config(&dir, name, None, "kind = 'images'; train = 'train'; test = 'val'");
    }
}

#[test]
fn arrays_are_paired_with_their_labels() {
    let (x, y) = (npy("(2, 2)", &[1, 2, 3, 4]), npy("(2,)", &[0, 1]));
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in [("pixels.npy", &x), ("labels.npy", &y)] {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut archive, bytes).unwrap();
    }
    let archive = archive.finish().unwrap().into_inner();
    let dir = folder(&[("n/X_train.npy", &x), ("n/y_train.npy", &y), ("a.npz", &archive)]);
    assert_config(&dir, "n", None, "kind = 'array'; train = 'n/X_train.npy'; label = 'n/y_train.npy'");
    let paired = folder(&[("x_train.npy", &x), ("y_train.npy", &y), ("x_test.npy", &x), ("y_test.npy", &y)]);
    let settings =
        "kind = 'array'; train = 'x_train.npy'; label = 'y_train.npy'; test = ['x_test.npy', 'y_test.npy']";
    assert_config(&paired, "", None, settings);
    assert_config(&dir, "a.npz", None, "kind = 'array'; train = 'a.npz'; array = 'pixels'; label = 'labels'");
}

#[test]
fn the_users_text_stays_text() {
    let table = rows("x,\"g\n[evil]\",\"y\"\"\nz = 1\"", |i| {
        format!("{}.5,{},\"c\u{7f}\nk{} = 1\"", i % 7, i % 3, i % 2)
    });
    let dir = folder(&[("it's #1.csv", &table)]);
    assert_config(
        &dir,
        "it's #1.csv",
        None,
        r#"kind = 'table'; train = "it's #1.csv"; label = "y\"\nz = 1"; columns.x = 'number'"#,
    );
}

#[test]
fn unusable_data_is_refused_with_the_fix() {
    let dir = folder(&[("a.csv", b"x\n1\n"), ("b.csv", b"x,y\n"), ("n/x.npy", &npy("(1,)", &[1]))]);
    let error = |name: &str, label| {
        starter_config(&dir.path().join(name), label, Path::new("")).unwrap_err().to_string()
    };
    assert!(error("", None).contains("name the one to train on"));
    assert!(error("a.csv", None).contains("only one column"));
    assert!(error("b.csv", None).contains("no rows"));
    assert!(error("b.csv", Some("z")).contains("no column `z` (--label)"));
    assert!(error("n/x.npy", None).contains("`--label`"));
    assert!(error("absent", None).contains("no such file or folder"));
}
