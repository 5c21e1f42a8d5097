use std::collections::{BTreeMap, BTreeSet};

use causalrep_data::{Dataset, Featurising, FileKind, Files, Form, Previews, stream};
use rand::RngExt;

use crate::support::*;

fn corpus(folder: &Folder, texts: &[impl AsRef<str>]) -> Files {
    let table = lines("text,y", texts.len(), |i| format!("\"{}\",{}", texts[i].as_ref(), i % 2));
    files(FileKind::Text, folder.write("train.csv", table))
}

/// The terms of each row, sorted and joined by "|".
fn terms(dataset: &Dataset, rows: &[Vec<f32>]) -> Vec<String> {
    let names = dataset.preprocessor.names();
    let present = |row: &Vec<f32>| -> BTreeSet<&str> {
        names.iter().zip(row).filter(|(_, value)| **value > 0.0).map(|(name, _)| name.as_str()).collect()
    };
    rows.iter().map(|row| Vec::from_iter(present(row)).join("|")).collect()
}

#[test]
fn terms_are_lower_case_and_stop_at_sentences_lines_and_tags() {
    let cases = [
        ("Not good.Bad!", "bad|good|not|not good"),
        ("DON’T<br />don't\nstop", "don't|stop"),
        ("3.5 stars &amp; more", "3.5|3.5 stars|more|stars|stars more"),
        ("Очень ХОРОШО", "очень|очень хорошо|хорошо"),
        ("很好。差", "好|差|很|很 好"),
        ("1 < 2", "1|1 2|2"),
        ("", ""),
    ];
    let dataset = corpus(&Folder::new(), &cases.map(|case| case.0))
        .load(&Featurising { ngrams: 2, ..OPTIONS }, 0)
        .unwrap();
    assert_eq!(terms(&dataset, &rows(&dataset.train.inputs)), cases.map(|case| case.1));
    assert_eq!(dataset.preprocessor.form(), Form::Text);
}

#[test]
fn the_vocabulary_and_counts_equal_those_of_plain_counting() {
    let mut random = stream(0, "documents");
    let mut word = || format!("w{}", random.random_range(0..6) * random.random_range(0..6));
    let documents: Vec<Vec<String>> = (0..150).map(|i| (0..i % 30).map(|_| word()).collect()).collect();
    let phrases = |words: &Vec<String>| (1..=3).flat_map(|n| words.windows(n).map(|w| w.join(" "))).collect();
    let phrases: Vec<Vec<String>> = documents.iter().map(phrases).collect();
    let mut frequency = BTreeMap::<&String, usize>::new();
    phrases.iter().flat_map(BTreeSet::from_iter).for_each(|term| *frequency.entry(term).or_default() += 1);
    let mut best: Vec<usize> = frequency.values().copied().filter(|&count| count >= 3).collect();
    best.sort_by(|a, b| b.cmp(a));

    let folder = Folder::new();
    let files = corpus(&folder, &documents.iter().map(|words| words.join(" ")).collect::<Vec<_>>());
    for max_terms in [5, 40, 120, 100_000] {
        let dataset = files
            .load(&Featurising { ngrams: 3, min_documents: 3, max_terms, counts: true, ..OPTIONS }, 0)
            .unwrap();
        let names = dataset.preprocessor.names();
        assert_eq!(
            Vec::from_iter(names.iter().map(|name| frequency[name])),
            best[..max_terms.min(best.len())]
        );
        let count = |phrases: &Vec<String>| -> Vec<f32> {
            names.iter().map(|name| phrases.iter().filter(|&term| term == name).count() as f32).collect()
        };
        let expected: Vec<_> = phrases.iter().map(count).collect();
        assert_eq!(rows(&dataset.train.inputs), expected);
        assert_eq!(read(&dataset, &files.train.inputs).unwrap(), expected);
    }
}

#[test]
fn words_of_rows_set_aside_are_not_in_the_vocabulary() {
    let folder = Folder::new();
    let files =
        Files { test_share: 0.25, ..corpus(&folder, &Vec::from_iter((0..40).map(|i| format!("w{i}")))) };
    let dataset = load(&files);
    assert_eq!(dataset.preprocessor.width(), 30);
    assert_eq!(terms(&dataset, &rows(&dataset.splits[0].examples.inputs)), [""; 10]);
    assert_refused(files.load(&Featurising { min_documents: 2, ..OPTIONS }, 0), &["data.min_documents"]);
}

#[test]
fn the_text_column_is_found_only_if_it_is_evident() {
    let folder = Folder::new();
    let table = |contents| files(FileKind::Text, folder.write("train.csv", contents));
    assert_eq!(load(&table("id,review,y\n1,a b c,0\n2,a b d,1\n")).preprocessor.width(), 4);
    let two = table("title,review,y\nx y z,a b c,0\nx y z,a b d,1\n");
    refused(&two, &["data.text", "`title`, `review`"]);
    assert_eq!(load(&Files { input: Some("Title".into()), ..two.clone() }).preprocessor.width(), 3);
    refused(&Files { input: Some("y".into()), ..two }, &["also the label"]);
}

#[test]
fn a_txt_file_has_a_document_on_each_line_unless_it_is_a_table() {
    let folder = Folder::new();
    let headerless = files(FileKind::Text, folder.write("train.txt", "good, fine\t1\nbad\t0\nbad\t0\n"));
    let headerless = Files { label: Some("column2".into()), ..headerless };
    for (files, table) in [
        (corpus(&folder, &["good fine", "bad"]), "y\tText\n1\tgood\n0\tbad\n"),
        (headerless, "good\t1\nbad\t0\n"),
    ] {
        let dataset = load(&files);
        let new = |contents| terms(&dataset, &read(&dataset, &folder.write("new.txt", contents)).unwrap());
        assert_eq!(new("good, fine\n\"bad, unseen\n"), ["fine|good", "bad"]);
        assert_eq!(new("good, fine\nbad, fine\n"), ["fine|good", "bad|fine"]);
        assert_eq!(new("good\n\nbad\n"), ["good", "", "bad"]);
        assert_eq!(new(table), ["good", "bad"]);
    }
}

#[test]
fn folders_of_documents_are_classes() {
    let folder = Folder::new();
    folder.write("train/pos/1.txt", b"caf\xe9");
    folder.write("train/neg/deep/1.TXT", "\u{feff}bad");
    for stray in ["train/readme.txt", "train/pos/.hidden.txt", "train/pos/notes.md"] {
        folder.write(stray, "stray");
    }
    let dataset = load(&Files { label: None, ..files(FileKind::Text, folder.path("train")) });
    assert_eq!(classes(&dataset), (names("neg,pos"), vec![0, 1]));
    assert_eq!(terms(&dataset, &rows(&dataset.train.inputs)), ["bad", "café"]);
    let (found, names) = read_with(&dataset, &folder.path("train/pos"), None).unwrap();
    assert!(terms(&dataset, &found) == ["café"] && names[0].ends_with("1.txt"));
    assert_eq!(
        terms(&dataset, &read(&dataset, &folder.write("new.csv", "id,text\n1,bad\n")).unwrap()),
        ["bad"]
    );
}

#[test]
fn embeddings_are_standardised_by_the_training_rows() {
    let folder = Folder::new();
    let files = corpus(&folder, &["é".repeat(100), "é".repeat(300)]);
    let dataset = files.load(&Featurising { embedder: Some(&Ruler), ..OPTIONS }, 0).unwrap();
    assert_eq!(rows(&dataset.train.inputs), [[-1.0, 0.0], [1.0, 0.0]]);
    assert!(matches!(&dataset.previews, Previews::Texts(texts) if texts[1].starts_with(&"é".repeat(200))));
    let new = folder.write("new.txt", "x".repeat(250));
    assert_eq!(read_with(&dataset, &new, Some(&Ruler)).unwrap().0, [[0.5, 0.0]]);
    assert_refused(read(&dataset, &new), &["encoder"]);
}
