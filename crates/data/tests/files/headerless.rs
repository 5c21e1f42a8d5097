use causalrep_data::table::TableOptions;
use causalrep_data::{Files, Labels};

use crate::support::*;

const ROWS: &str = "20, no, red\n40, yes, blue\n30, no, red\n";

fn named(folder: &Folder) -> Files {
    Files {
        table: TableOptions { names: Some(names("age,y,hue")), ..Default::default() },
        ..folder.table(ROWS)
    }
}

#[test]
fn a_model_reads_files_with_or_without_the_label_or_a_header() {
    let folder = Folder::new();
    let unnamed = Files { label: Some("column2".into()), ..folder.table(ROWS) };
    for (files, reordered) in [(named(&folder), "hue,age\nred,20\n"), (unnamed, "column3,column1\nred,20\n")]
    {
        let dataset = load(&files);
        let train = rows(&dataset.train.inputs);
        let new = |contents| read(&dataset, &folder.write("new.csv", contents));
        for contents in [ROWS, "20,red\n40,blue\n30,red\n", "age,y,hue\n20,,red\n40,,blue\n30,,red\n"] {
            assert_eq!(new(contents).unwrap(), train, "{contents}");
        }
        assert_eq!(new("20,red\n").unwrap(), train[..1]);
        assert_eq!(new(reordered).unwrap(), train[..1]);
        assert_refused(new("1,2,red,4\n"), &["has 4 columns", "had 3"]);
    }
}

#[test]
fn a_header_must_use_the_names_that_the_user_gave() {
    let folder = Folder::new();
    let new = folder.write("new.csv", "years,hue\n20,red\n");
    assert_refused(read(&load(&named(&folder)), &new), &["no column `age`"]);
}

#[test]
fn a_first_row_of_words_is_not_lost_as_a_header() {
    let folder = Folder::new();
    let mut files = Files { label: Some("column3".into()), ..folder.table("red,big,a\nblue,small,b\n") };
    files.table.header = Some(false);
    let dataset = load(&files);
    assert_eq!(read(&dataset, &files.train.inputs).unwrap(), rows(&dataset.train.inputs));
}

#[test]
fn an_evaluation_file_may_lack_the_observed_column_but_not_the_label() {
    let folder = Folder::new();
    let files = Files {
        observed: names("hue"),
        evaluation: folder.evaluation("20, yes.\n40, no.\n"),
        ..named(&folder)
    };
    assert_eq!(load(&files).splits[0].examples.labels, Labels::Classes(vec![1, 0]));
    refused(&Files { evaluation: folder.evaluation("20\n40\n"), ..files }, &["test.csv", "had 3"]);
}

#[test]
fn a_renamed_header_is_followed_by_position() {
    let folder = Folder::new();
    let mut files = Files { evaluation: folder.evaluation("A,y,B\n20,no,red\n"), ..named(&folder) };
    files.table.header = Some(true);
    folder.write("train.csv", format!("A,y,B\n{ROWS}"));
    let dataset = load(&files);
    assert_eq!(read(&dataset, &files.train.inputs).unwrap(), rows(&dataset.train.inputs));
    assert_eq!(rows(&dataset.splits[0].examples.inputs), rows(&dataset.train.inputs)[..1]);
}
