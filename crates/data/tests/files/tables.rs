use causalrep_data::{Featurising, Files, Form, Labels, Preprocessor};

use crate::support::*;

const PEOPLE: &str = "age,sex,y\n20,Male,no\n40,female,yes\n,MALE,no\n30,?,yes\n";

#[test]
fn numbers_are_standardised_and_categories_are_one_hot() {
    let dataset = load(&Folder::new().table(PEOPLE));
    let preprocessor = &dataset.preprocessor;
    assert_eq!(preprocessor.names(), ["age", "age missing", "sex=female", "sex=Male", "sex missing"]);
    assert_eq!(preprocessor.sources(), [("age".into(), 0..2), ("sex".into(), 2..5)]);
    assert_eq!(preprocessor.form(), Form::Table);
    assert_eq!(dataset.description, "train.csv: 4 rows, 2 columns, labelled by \"y\"");
    // 20, 40 and 30 have the standard deviation sqrt(200 / 3).
    let z = 1.224_745;
    let expected = [[-z, 0., 0., 1., 0.], [z, 0., 1., 0., 0.], [0., 1., 0., 1., 0.], [0., 0., 0., 0., 1.]];
    assert_close(&rows(&dataset.train.inputs).concat(), &expected.concat());
}

#[test]
fn a_large_offset_costs_no_precision() {
    let dataset = load(&Folder::new().table("t,y\n1700000000001,a\n1700000000003,b\n"));
    assert_close(&rows(&dataset.train.inputs).concat(), &[-1.0, 1.0]);
}

#[test]
fn new_files_are_matched_by_name_whatever_their_dialect() {
    let folder = Folder::new();
    let dataset = load(&folder.table(PEOPLE));
    let new = |contents| read(&dataset, &folder.write("new.csv", contents));
    assert_eq!(new("SEX;note;Age\r\nmale;x;20,0\r\n").unwrap(), rows(&dataset.train.inputs)[..1]);
    let far = new("sex,age\nother,20\nother,30\nother,10020\n").unwrap();
    assert_close(&[(far[2][0] - far[0][0]) / (far[1][0] - far[0][0]) / 1000.0], &[1.0]);
    assert_eq!(far[2][1..], [0.0; 4]);
    assert_refused(new("sex,y\nMale,no\n"), &["new.csv", "no column `age`"]);
    assert_refused(new("sex,age\nMale,3\nMale,old\n"), &["line 3", "`age`", "\"old\""]);
    assert_refused(new("sex,age\n"), &["no rows"]);
    assert_refused(read(&dataset, &folder.path("")), &["reads a table"]);
}

#[test]
fn a_stray_word_among_numbers_is_refused_until_the_column_is_listed() {
    for stray in ["12o", "inf"] {
        let folder = Folder::new();
        let files = folder.table(&format!("x,y\n10,a\n2.0,b\n{stray},a\n2,b\n"));
        refused(&files, &["train.csv", "line 4", "`x`", stray, "data.categorical"]);
        let dataset = load(&Files { categorical: names("x"), ..files });
        assert_eq!(dataset.preprocessor.names(), ["x=2", "x=10", &format!("x={stray}")]);
    }
}

#[test]
fn numbers_among_words_are_categories_too() {
    let dataset = load(&Folder::new().table("size,y\n8,a\nS,b\nM,a\nS,b\n"));
    assert_eq!(dataset.preprocessor.names(), ["size=8", "size=M", "size=S"]);
    assert!(dataset.notes[0].contains("`size` is read as categories"));
}

#[test]
fn leaky_and_useless_columns_are_left_out_with_a_note() {
    let header = ",count,user_id,name,same,empty,fold,flag,paid,travel,site,sex,skip,y";
    let table = lines(header, 40, |i| {
        let (scattered, odd) = (i * 7 % 41, i % 2);
        let (flag, travel) = (["train", "test"][odd], ["train", "bus"][odd]);
        format!(
            "{i},{},{scattered},n{i},1,,{},{flag},{scattered}07,{travel},s{odd},{odd},{odd},{odd}",
            i + 5,
            i % 5
        )
    });
    let folder = Folder::new();
    let (observed, groups, ignore) = (names("site"), names("sex"), names("skip"));
    let splitting = causalrep_data::Splitting { column: Some("none".into()), ..Default::default() };
    let dataset =
        load(&Files { observed, groups, ignore, splitting, test_share: 0.2, ..folder.table(&table) });
    assert_eq!(dataset.preprocessor.names(), ["fold", "paid", "travel=bus", "travel=train"]);
    let omitted = ["`user_id`", "`Unnamed: 0`", "`count`", "`name`", "`same`", "`empty`", "`flag`"];
    assert_eq!(dataset.notes.len(), omitted.len());
    assert!(dataset.notes.iter().zip(omitted).all(|(note, name)| note.contains(name)), "{:?}", dataset.notes);
    refused(&folder.table("same,y\n1,a\n1,b\n"), &["no column is left", "`same`"]);
}

#[test]
fn many_categories_are_sparse_and_the_rare_ones_are_zeros() {
    let folder = Folder::new();
    let table =
        lines("town,y", 5_100, |i| format!("t{},{}", if i < 100 { 5_000 + i } else { i % 1_000 }, i % 2));
    let files = folder.table(&table);
    let dataset = load(&files);
    assert!(dataset.preprocessor.is_sparse() && dataset.preprocessor.width() == 1_000);
    let train = rows(&dataset.train.inputs);
    assert!(train.iter().enumerate().all(|(i, row)| row.iter().sum::<f32>() == f32::from(i >= 100)));
    assert_eq!(read(&dataset, &files.train.inputs).unwrap(), train);
}

#[test]
fn evaluation_rows_have_no_bearing_on_training() {
    let folder = Folder::new();
    let with =
        |test| load(&Files { evaluation: folder.evaluation(test), test_share: 0.5, ..folder.table(PEOPLE) });
    let (one, other) = (with("age,sex,y\n1,Male,no\n"), with("y,sex,age\nyes,x,900\nno,z,\n"));
    assert_eq!((&one.preprocessor, &one.train.inputs), (&other.preprocessor, &other.train.inputs));
    assert_eq!((one.train.inputs.rows(), one.splits[0].description.as_str()), (4, "test.csv"));
}

#[test]
fn rows_set_aside_have_no_bearing_on_training() {
    let folder = Folder::new();
    let with = |changed: &[f64], seed| {
        let table = lines("x,c,y", 100, |i| match changed.contains(&(i as f64)) {
            true => format!(",new,{}", i + 1_000),
            false => format!("{},c{},{i}", i % 7, i % 3),
        });
        Files { test_share: 0.2, ..folder.table(&table) }.load(&OPTIONS, seed).unwrap()
    };
    let one = with(&[], 0);
    let Labels::Values(held) = &one.splits[0].examples.labels else { panic!() };
    let other = with(held, 0);
    assert_eq!((held.len(), one.splits[0].description.as_str()), (20, "held out from train.csv"));
    assert_eq!((&one.preprocessor, &one.train.inputs), (&other.preprocessor, &other.train.inputs));
    assert_ne!(one.splits[0].examples.inputs, other.splits[0].examples.inputs);
    assert_ne!(one.train.labels, with(&[], 1).train.labels);
}

#[test]
fn mistaken_settings_name_their_key() {
    let folder = Folder::new();
    let files = || folder.table(PEOPLE);
    refused(&Files { label: None, ..files() }, &["data.label", "`age`"]);
    refused(&Files { ignore: names("agee"), ..files() }, &["data.ignore", "`age`"]);
    refused(&Files { categorical: names("agee"), ..files() }, &["data.categorical"]);
    refused(&Files { test_share: 1.0, ..files() }, &["data.test_share"]);
    refused(&Files { test_share: f64::NAN, ..files() }, &["data.test_share"]);
    refused(&folder.table("x,y\n"), &["no rows"]);
    assert_refused(files().load(&Featurising { embedder: Some(&Ruler), ..OPTIONS }, 0), &["encoder"]);
}

#[test]
fn damaged_preprocessing_is_refused() {
    for encoding in [
        r#"{"table": {"columns": []}}"#,
        r#"{"array": {"shape": [2], "scaling": [], "reach": 10}}"#,
        r#"{"text": {"terms": [], "counts": false}}"#,
        r#"{"images": {"shape": {"height": 99999999999, "width": 2, "channels": 1}, "fit": "whole"}}"#,
    ] {
        let error =
            serde_json::from_str::<Preprocessor>(&format!(r#"{{"encoding": {encoding}}}"#)).unwrap_err();
        assert!(error.to_string().contains("damaged"), "{error}");
    }
}

#[test]
fn every_key_of_json_is_a_column_however_late_it_comes() {
    let (folder, padding) = (Folder::new(), " ".repeat(100_000));
    let line = |i: usize| match i {
        ..100 => format!("{{\"a\":{},{padding}\"y\":{}}}\n", i % 7, i % 2),
        _ => format!("{{\"late\":{},\"y\":{}}}\n", i % 5, i % 2),
    };
    let path = folder.write("t.jsonl", String::from_iter((0..150).map(line)));
    let names = load(&files(causalrep_data::FileKind::Table, path)).preprocessor.names();
    assert_eq!(names, ["a", "a missing", "late", "late missing"]);
}

#[test]
fn a_blank_line_of_a_file_with_one_column_is_a_row() {
    let folder = Folder::new();
    let dataset = load(&folder.table("x,y\n1,a\n3,b\n"));
    assert_eq!(read(&dataset, &folder.write("new.csv", "x\n3\n\n1\n")).unwrap(), [[1.0], [0.0], [-1.0]]);
}
