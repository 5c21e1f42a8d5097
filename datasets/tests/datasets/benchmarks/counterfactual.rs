use super::*;

/// An original's word and its edit's, by the original's label.
const WORDS: [[&str; 2]; 2] = [["bad", "good"], ["good", "bad"]];

/// Writes `rows` rows under `header`, each made from its id, its label and the words for it and its edit.
fn table(
    dir: &TempDir,
    name: &str,
    header: &str,
    rows: usize,
    row: impl Fn(usize, usize, [&str; 2]) -> String,
) {
    let rows: String = (0..rows).map(|id| row(id, id % 2, WORDS[id % 2])).collect();
    write(dir.path(), name, format!("{header}\n{rows}"));
}

fn corpora() -> TempDir {
    let (dir, signs, sentiments) = (tempdir().unwrap(), [-1, 1], ["Negative", "Positive"]);
    for (part, rows) in [("train", 200), ("dev", 10), ("test", 20)] {
        let name = format!("imdb/combined/paired/{part}_paired.tsv");
        table(&dir, &name, "Sentiment\tText\tbatch_id", rows, |id, label, [word, edit]| {
            let (own, other) = (sentiments[label], sentiments[1 - label]);
            format!("{own}\t\"A \"\"{word}\"\" film<br />{part}\"\t{id}\n{other}\tedited {edit}\t{id}\n")
        });
        let name = format!("sentences/{part}_paired_sents.csv");
        table(&dir, &name, "batch_id,text,label,flag", rows, |id, label, [word, edit]| {
            let sign = signs[label];
            format!(
                "{id},\"{word},\n{part} id{id}\",{sign},original\n{id},edited {edit} id{id},{},counterfactual\n",
                -sign
            )
        });
    }
    table(&dir, "kindle/kindle_data.csv", "id,text,rating,label,flag", 260, |id, label, [word, _]| {
        let flag = ["selected_train", "test", "train"][usize::from(id >= 200) + usize::from(id >= 220)];
        format!(
            "{id},{word} {} id{id},{},{},{flag}\n",
            flag.replace("selected_", ""),
            1 + 4 * label,
            signs[label]
        )
    });
    table(
        &dir,
        "kindle/kindle_ct_edit_500.csv",
        "id,label,text,ct_text_amt",
        20,
        |id, label, [word, edit]| format!("{id},{},{word},edited {edit}\n", signs[label]),
    );
    dir
}

fn load(dir: &TempDir, corpus: Corpus, tuning: bool) -> Result<Dataset, DataError> {
    Counterfactual { dir: dir.path().into(), corpus, tuning }.load(&OPTIONS, 0)
}

#[test]
fn training_sees_only_originals_and_edits_carry_their_own_labels() {
    let dir = corpora();
    for corpus in [Corpus::Imdb, Corpus::ImdbSentences, Corpus::Kindle] {
        let data = load(&dir, corpus, false).unwrap();
        assert_eq!(names(&data), ["test", "counterfactual"]);
        assert!(
            !data.preprocessor.names().iter().any(|word| ["edited", "test", "br"].contains(&word.as_str()))
        );
        let parts = [&data.train, &data.splits[0].examples, &data.splits[1].examples];
        assert_eq!(parts.map(|part| part.inputs.rows()), [200, 20, 20], "{corpus:?}");
        parts.iter().for_each(|part| assert_eq!(labels(part), has(&data, part, "good"), "{corpus:?}"));
        assert_eq!(share_equal(labels(parts[1]), labels(parts[2])), 0.0);
    }
}

#[test]
fn tuning_leaves_the_test_rows_alone() {
    let dir = corpora();
    let imdb = load(&dir, Corpus::Imdb, true).unwrap();
    assert_eq!([imdb.train.inputs.rows(), imdb.splits[1].attributes.len()], [200, 10]);
    for (corpus, splits) in [(Corpus::ImdbSentences, 2), (Corpus::Kindle, 1)] {
        let data = load(&dir, corpus, true).unwrap();
        let held_out = 200 - data.train.inputs.rows();
        assert!((25..55).contains(&held_out), "{held_out}");
        assert_eq!(data.splits.len(), splits);
        assert!(data.splits.iter().all(|split| split.attributes.len() == held_out));
        assert!(!has(&data, &data.splits[0].examples, "train").contains(&0));
    }
}

#[test]
fn edits_that_change_nothing_are_counted_in_a_note() {
    let dir = corpora();
    let rows =
        "batch_id,text,label,flag\n1,Same,1,original\n1,Same,-1,counterfactual\n1,New,-1,counterfactual\n";
    write(dir.path(), "sentences/test_paired_sents.csv", rows);
    let notes = load(&dir, Corpus::ImdbSentences, false).unwrap().notes;
    assert!(notes[0].starts_with("1 of the 2 edits repeat"), "{notes:?}");
}

#[test]
fn mistakes_name_their_cause() {
    let dir = tempdir().unwrap();
    assert_refused(load(&dir, Corpus::Imdb, false), &["Kaushik", "https://", "train_paired.tsv"]);
    assert_refused(load(&dir, Corpus::Yelp, false), &["no edits", "data.corpus"]);
    for (rows, cause) in [
        ("Positive\ta\t1\nNegative\tb\t2\n", "followed by its edit"),
        ("Positive\ta\t1\nNeutral\tb\t1\n", "found `Neutral`"),
    ] {
        write(dir.path(), "train_paired.tsv", format!("Sentiment\tText\tbatch_id\n{rows}"));
        assert_refused(load(&dir, Corpus::Imdb, false), &["train_paired.tsv: line 3", cause]);
    }
    write(dir.path(), "kindle_data.csv", "text,rating\na,5\n");
    assert_refused(load(&dir, Corpus::Kindle, false), &["no column `flag`"]);
}

#[test]
fn mutated_corpora_cause_no_panic() {
    let dir = corpora();
    for (corpus, name) in [
        (Corpus::Imdb, "imdb/combined/paired/test_paired.tsv"),
        (Corpus::ImdbSentences, "sentences/test_paired_sents.csv"),
        (Corpus::Kindle, "kindle/kindle_data.csv"),
    ] {
        let recipe = Counterfactual { dir: dir.path().into(), corpus, tuning: false };
        mutation::survives(&dir.path().join(name), 60, || recipe.load(&OPTIONS, 0));
    }
}
