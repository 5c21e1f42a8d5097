use causalrep_data::{Featurising, FileKind, Files, Form, ImageShape, Inputs, Source};

use crate::npy::{bytes, floats, zip};
use crate::support::*;

fn with_labels(folder: &Folder, x: Vec<u8>, y: Vec<u8>) -> Files {
    Files { label: None, ..files(FileKind::Array, zip(folder, "train.npz", &[("x.npy", x), ("y.npy", y)])) }
}

fn two_rows(folder: &Folder, x: Vec<u8>) -> Files {
    with_labels(folder, x, bytes(&[2], &[0, 1]))
}

fn pixels(inputs: &[Vec<f32>]) -> Vec<u8> {
    inputs.concat().iter().map(|value| (value * 255.0).round() as u8).collect()
}

#[test]
fn a_matrix_is_standardised_and_its_model_reads_a_table_too() {
    let folder = Folder::new();
    let dataset = load(&two_rows(&folder, floats(&[2, 3], &[1.0, 10.0, 5.0, 3.0, -10.0, 5.0])));
    assert_eq!(rows(&dataset.train.inputs), [[-1.0, 1.0, 0.0], [1.0, -1.0, 0.0]]);
    assert_eq!(dataset.preprocessor.names(), ["x[0]", "x[1]", "x[2]"]);
    let new = |name, contents: &[u8]| read(&dataset, &folder.write(name, contents));
    assert_eq!(new("new.npy", &floats(&[1, 3], &[4.0, 5.0, 6.0])).unwrap(), [[2.0, 0.5, 0.0]]);
    assert_eq!(new("new.csv", b"4,5,6\n").unwrap(), [[2.0, 0.5, 0.0]]);
    assert_eq!(new("new.csv", b",a,b,c\n0,4,5,6\n").unwrap(), [[2.0, 0.5, 0.0]]);
    assert_refused(new("new.csv", b"4,5\n"), &["2 columns", "had 3"]);
    assert_refused(new("new.csv", b"4,5,6\n4,,6\n"), &["line 2", "not a number"]);
    assert_refused(new("new.npy", &floats(&[1, 2], &[4.0, 5.0])), &["[2]", "[3]"]);
}

#[test]
fn flattened_pixels_share_one_scale() {
    let mut values = [0; 100];
    (values[50], values[51]) = (200, 2);
    let dataset = load(&two_rows(&Folder::new(), bytes(&[2, 50], &values)));
    assert_close(&rows(&dataset.train.inputs)[1][..3], &[1.0, 0.01, 0.0]);
}

#[test]
fn labels_may_be_one_hot_or_in_another_file() {
    let folder = Folder::new();
    let x = || floats(&[2], &[1.0, 2.0]);
    assert_eq!(
        classes(&load(&with_labels(&folder, x(), bytes(&[2, 3], &[0, 0, 1, 1, 0, 0])))),
        (names("0,2"), vec![1, 0])
    );
    refused(&with_labels(&folder, x(), bytes(&[2, 2], &[0, 1, 1, 1])), &["row 1", "one-hot"]);
    let alone = files(FileKind::Array, folder.write("x.npy", x()));
    refused(&alone, &["inputs alone"]);
    let pair = |y| Files {
        train: Source { labels: Some(folder.write("y.npy", y)), ..alone.train.clone() },
        ..alone.clone()
    };
    assert_eq!(classes(&load(&pair(floats(&[2, 1], &[1.0, -1.0])))), (names("-1,1"), vec![1, 0]));
    refused(&pair(bytes(&[3], &[0, 1, 0])), &["y.npy", "has 3 rows", "x.npy have 2"]);
    refused(&pair(floats(&[2], &[1.0, f32::NAN])), &["row 1", "missing"]);
}

#[test]
fn a_value_that_is_not_finite_is_refused_with_its_place() {
    let x = floats(&[2, 3], &[1.0, 2.0, 3.0, 4.0, 5.0, f32::INFINITY]);
    refused(&two_rows(&Folder::new(), x), &["train.npz", "inf at row 1, column 2"]);
}

#[test]
fn other_entries_are_groups_and_rows_set_aside_are_not_fitted() {
    let folder = Folder::new();
    let odd = Vec::from_iter((0..20).map(|i| i % 2));
    let with = |x: &[f32]| {
        let members = [
            ("codes.npy", floats(&[20, 1], x)),
            ("y.npy", bytes(&[20], &odd)),
            ("site.npy", bytes(&[20], &odd)),
        ];
        let files = files(FileKind::Array, zip(&folder, "train.npz", &members));
        load(&Files { groups: names("site"), observed: names("site"), test_share: 0.25, ..files })
    };
    let mut x = Vec::from_iter((0..20).map(|i| i as f32));
    let one = with(&x);
    let (all, held) = (
        read(&one, &folder.write("x.npy", floats(&[20], &x))).unwrap(),
        rows(&one.splits[0].examples.inputs),
    );
    (0..20).filter(|&row| held.contains(&all[row])).for_each(|row| x[row] = 1e6);
    let other = with(&x);
    assert_eq!((&one.preprocessor, &one.train.inputs), (&other.preprocessor, &other.train.inputs));
    assert_eq!((held.len(), one.observed.len()), (5, 1));
    assert!(one.attributes[0].starts_with("site="));
}

#[test]
fn every_layout_and_range_of_images_gives_the_same_bytes() {
    let folder = Folder::new();
    let last: Vec<u8> = (0..180).collect();
    let first = Vec::from_iter((0..180).map(|i| (i / 90 * 90 + i % 30 * 3 + i % 90 / 30) as u8));
    let scaled = |white: f32| Vec::from_iter(last.iter().map(|&value| f32::from(value) / 255.0 * white));
    let shape = [2, 5, 6, 3];
    let forms = [
        bytes(&shape, &last),
        bytes(&[2, 3, 5, 6], &first),
        floats(&shape, &scaled(1.0)),
        floats(&shape, &scaled(255.0)),
    ];
    for form in &forms {
        let dataset = load(&two_rows(&folder, form.clone()));
        assert_eq!(
            dataset.preprocessor.form(),
            Form::Images(ImageShape { height: 5, width: 6, channels: 3 })
        );
        assert_eq!(pixels(&rows(&dataset.train.inputs)), last);
        for new in [&forms[0], &forms[1], &forms[3]] {
            assert_eq!(pixels(&read(&dataset, &folder.write("new.npy", new)).unwrap()), last);
        }
        assert_refused(
            read(&dataset, &folder.write("new.npy", bytes(&[5, 6, 3], &last[..90]))),
            &["(images, height"],
        );
        assert_refused(
            read(&dataset, &folder.write("new.npy", floats(&shape, &scaled(-1.0)))),
            &["pixels run from"],
        );
    }
    assert_eq!(load(&two_rows(&folder, floats(&shape, &scaled(-1.0)))).preprocessor.form(), Form::Array);
}

#[test]
fn zeros_and_ones_are_black_and_white_and_other_sizes_are_resized() {
    let folder = Folder::new();
    let files = two_rows(&folder, bytes(&[2, 40, 40], &[[0; 1_600], [1; 1_600]].concat()));
    assert_eq!(load(&files).preprocessor.width(), 32 * 32);
    let dataset = files.load(&Featurising { resolution: Some(2), ..OPTIONS }, 0).unwrap();
    assert!(matches!(&dataset.train.inputs, Inputs::Images(images) if *images.image(1) == [255; 4]));
    let new = folder.write("new.npy", bytes(&[2, 6, 6], &[[1; 36], [100; 36]].concat()));
    assert_eq!(pixels(&read(&dataset, &new).unwrap()), [[255; 4], [100; 4]].concat());
}
