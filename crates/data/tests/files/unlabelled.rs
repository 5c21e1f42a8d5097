use std::path::{Path, PathBuf};

use causalrep_data::table::TableOptions;
use causalrep_data::{DataError, EncoderChoice, Featurising, FileKind, Files, Form, Starter, Unlabelled};

use crate::npy::{bytes, floats, zip};
use crate::support::{Folder, OPTIONS, Ruler, assert_refused, files, levels, lines, names, pixels};

fn unlabelled(kind: FileKind, path: PathBuf) -> Files {
    Files { label: None, test_share: 0.25, ..files(kind, path) }
}

fn load(files: &Files, factors: &str) -> Result<Unlabelled, DataError> {
    files.load_unlabelled(&if factors.is_empty() { Vec::new() } else { names(factors) }, &OPTIONS, 0)
}

fn rows_read(data: &Unlabelled, path: &Path) -> usize {
    let mut rows = 0;
    let count = &mut |inputs: causalrep_data::Inputs, _| {
        rows += inputs.rows();
        Ok(())
    };
    data.preprocessor.read(path, &TableOptions::default(), None, count).unwrap();
    rows
}

fn picture(folder: &Folder, name: &str, grey: u8) {
    image::GrayImage::from_pixel(2, 2, [grey].into()).save(folder.write(name, "")).unwrap();
}

#[test]
fn a_tables_factors_and_label_are_no_inputs_and_reach_only_the_splits() {
    let folder = Folder::new();
    let text = lines("a,size,b,y", 40, |i| format!("{i}.5,{i},{},{}", i % 3, ["no", "yes"][i % 2]));
    let mut files = unlabelled(FileKind::Table, folder.write("t.csv", text));
    assert!(load(&files, "").unwrap().splits[0].factors.is_none());
    assert_refused(load(&files, "sise"), &["data.factors", "did you mean `size`"]);
    files.label = Some("y".into());
    let data = load(&files, "SIZE").unwrap();
    assert_eq!((data.preprocessor.names(), data.train.rows()), (names("a,b"), 30));
    assert!(levels(&data.splits[0]).iter().all(|row| row[0] % 2 == row[1]));
    assert_eq!(rows_read(&data, &folder.write("new.csv", "b,a\n1,2.5\n")), 1);
    files.evaluation = folder.evaluation("a,size,b,y\n1,7,2,no\n");
    assert_eq!(levels(&load(&files, "size").unwrap().splits[0]), [[7, 0]]);
}

#[test]
fn an_entry_of_several_columns_gives_the_factors_of_the_held_out_images() {
    let folder = Folder::new();
    let images = bytes(&[20, 2, 2], &Vec::from_iter((10..30).flat_map(|grey| [grey; 4])));
    let factors = bytes(&[20, 2], &Vec::from_iter((10..30).flat_map(|grey| [grey, grey % 3])));
    let members =
        [("imgs.npy", images.clone()), ("f.npy", factors.clone()), ("short.npy", bytes(&[1], &[1]))];
    let archive = unlabelled(FileKind::Array, zip(&folder, "d.npz", &members));
    let mut alone = unlabelled(FileKind::Array, folder.write("x.npy", images));
    let data = load(&alone, "").unwrap();
    assert!(matches!(data.preprocessor.form(), Form::Images(_)) && data.splits[0].factors.is_none());
    assert_eq!(rows_read(&data, &folder.path("x.npy")), 20);
    assert_refused(load(&alone, "f"), &["inputs alone", "data.factors"]);
    alone.train.labels = Some(folder.write("f.npy", factors));
    for data in [load(&archive, "f").unwrap(), load(&alone, "").unwrap()] {
        let expected = pixels(&data.splits[0].inputs).into_iter().map(|image| [image[0], image[0] % 3]);
        assert_eq!(levels(&data.splits[0]), Vec::from_iter(expected));
    }
    assert_refused(load(&archive, "short"), &["1 rows", "have 20"]);
    assert_refused(load(&archive, "g"), &["no entry `g`", "data.factors"]);
}

#[test]
fn images_are_flat_in_class_folders_or_in_a_table() {
    let folder = Folder::new();
    for index in 0..16 {
        picture(&folder, &format!("flat/{index}.png"), 110 + index);
        picture(&folder, &format!("classes/{}/{index}.png", index % 2), 110 + index % 2);
    }
    folder.write("list.csv", lines("file,size", 16, |index| format!("flat/{index}.png,{index}")));
    let images = |name: &str, factors| load(&unlabelled(FileKind::Images, folder.path(name)), factors);
    let flat = images("flat", "").unwrap();
    assert!(flat.splits[0].factors.is_none() && rows_read(&flat, &folder.path("flat")) == 16);
    for data in [images("classes", "").unwrap(), images("list.csv", "size").unwrap()] {
        let expected = pixels(&data.splits[0].inputs).into_iter().map(|image| [image[0] - 110]);
        assert_eq!(levels(&data.splits[0]), Vec::from_iter(expected));
    }
    assert_refused(images("flat", "size"), &["`size`", "table"]);
}

#[test]
fn text_needs_an_encoder() {
    let folder = Folder::new();
    (1..9).for_each(|length| _ = folder.write(&format!("texts/{length}.txt"), "a".repeat(length)));
    let files = unlabelled(FileKind::Text, folder.path("texts"));
    assert_refused(load(&files, ""), &["data.encoder"]);
    let data = files.load_unlabelled(&[], &Featurising { embedder: Some(&Ruler), ..OPTIONS }, 0).unwrap();
    assert_eq!((data.preprocessor.form(), data.train.rows()), (Form::Embedding, 6));
}

#[test]
fn a_starter_config_names_the_autoencoders_and_no_label() {
    let folder = Folder::new();
    picture(&folder, "flat/1.png", 9);
    folder.write("t.csv", "a,b\n1.5,2\n2.5,3\n");
    folder.write("x.npy", floats(&[2, 1], &[0.0, 1.0]));
    zip(&folder, "d.npz", &[("imgs.npy", bytes(&[1, 1, 1], &[1])), ("factors.npy", bytes(&[1, 2], &[1, 2]))]);
    for (name, kind) in [("flat", "images"), ("t.csv", "table"), ("x.npy", "array"), ("d.npz", "array")] {
        let config: toml::Table = Starter {
            config_dir: &folder.path(""),
            label: None,
            encoder: EncoderChoice::None,
            table: TableOptions::default(),
        }
        .unlabelled_config(&folder.path(name))
        .unwrap()
        .parse()
        .unwrap();
        let data = &config["data"];
        assert_eq!(config["methods"], vec!["box-vae", "vae"].into());
        assert_eq!((data["kind"].as_str(), data["train"].as_str()), (Some(kind), Some(name)));
        assert_eq!((data.get("label"), data.get("factors").is_some()), (None, name == "d.npz"));
    }
}
