use std::sync::Mutex;

use super::*;

/// 3,000 reviews with their stars: twice as many positive as negative, and a quarter neutral.
fn rated() -> impl Iterator<Item = (String, usize)> {
    (0..3000).map(|id| {
        let stars = [1, 2, 3, 3, 4, 5, 5, 5][id % 8];
        (format!("{} w{} id{id}", ["bad", "bad", "so", "good", "good"][stars - 1], id % 7), stars)
    })
}

fn json_lines(text: &str, stars: &str) -> String {
    rated().map(|(review, count)| format!("{{\"{stars}\": {count}.0, \"{text}\": \"{review}\"}}\n")).collect()
}

fn yelp() -> TempDir {
    let dir = tempdir().unwrap();
    write(dir.path(), "yelp/yelp_academic_dataset_review.json", json_lines("text", "stars"));
    dir
}

fn recipe(dir: &TempDir, corpus: Corpus, inject: &[&str]) -> Reviews {
    Reviews {
        dir: dir.path().into(),
        corpus,
        inject: inject.iter().map(|&words| words.into()).collect(),
        together: true,
        agreement: 0.9,
        label_noise: 0.0,
        rows: 10_000,
        tuning: false,
        observe_shortcut: !inject.is_empty(),
    }
}

/// An encoder that records the ids of the texts in each call.
#[derive(Default)]
struct Ids(Mutex<Vec<Vec<usize>>>);

impl causalrep_data::Embedder for Ids {
    fn width(&self) -> usize {
        1
    }

    fn texts(&self, texts: &[String]) -> Result<Vec<f32>, DataError> {
        let ids: Vec<usize> =
            texts.iter().map(|text| text.rsplit_once("id").unwrap().1.parse().unwrap()).collect();
        self.0.lock().unwrap().push(ids.clone());
        Ok(ids.iter().map(|&id| id as f32).collect())
    }

    fn pictures(&self, _: &[causalrep_data::pictures::Picture]) -> Result<Vec<f32>, DataError> {
        unreachable!()
    }
}

/// The ids of the training rows and of the test rows.
fn ids(recipe: &Reviews, seed: u64) -> [BTreeSet<usize>; 2] {
    let recorder = Ids::default();
    recipe.load(&Featurising { embedder: Some(&recorder), ..OPTIONS }, seed).unwrap();
    let calls: [Vec<usize>; 2] = recorder.0.into_inner().unwrap().try_into().unwrap();
    calls.map(|rows| {
        let ids = BTreeSet::from_iter(rows.iter().copied());
        let [negative, positive] =
            [0..2, 4..8].map(|places| ids.iter().filter(|&id| places.contains(&(id % 8))).count());
        assert_eq!([2 * negative, 2 * positive], [rows.len(); 2], "rows are distinct, polar and balanced");
        ids
    })
}

#[test]
fn words_are_added_together_at_the_stated_agreement_with_the_noisy_label() {
    let dir = yelp();
    let noisy = Reviews { label_noise: 0.25, ..recipe(&dir, Corpus::Yelp, &["as", "Thank you!"]) };
    let data = noisy.load(&OPTIONS, 0).unwrap();
    assert_eq!(names(&data), ["test", "clean", "ood"]);
    assert_eq!(observed(&data), has(&data, &data.train, "as"));
    assert_eq!(observed(&data), has(&data, &data.train, "thank"));
    assert!((share_equal(labels(&data.train), &observed(&data)) - 0.9).abs() < 0.03);
    assert!((share_equal(labels(&data.train), &has(&data, &data.train, "good")) - 0.75).abs() < 0.04);
    let first = &data.splits[0].examples;
    for (Split { examples, attributes, .. }, agreement) in data.splits.iter().zip([0.9, 0.5, 0.1]) {
        assert_eq!(attributes, &has(&data, examples, "as"));
        assert!((share_equal(labels(examples), attributes) - agreement).abs() < 0.06);
        assert_eq!((labels(examples), has(&data, examples, "w3")), (labels(first), has(&data, first, "w3")));
    }
    assert!(!data.splits[1].attributes.contains(&1));
}

#[test]
fn independent_words_are_grouped_by_their_majority() {
    let (dir, words) = (yelp(), ["as", "also", "am"]);
    let data = Reviews { together: false, ..recipe(&dir, Corpus::Yelp, &words) }.load(&OPTIONS, 0).unwrap();
    let [a, b, c] = words.map(|word| has(&data, &data.train, word));
    // 0.9² + 0.1²
    assert!((share_equal(&a, &b) - 0.82).abs() < 0.04);
    assert_eq!(observed(&data), (0..a.len()).map(|row| (a[row] + b[row] + c[row]) / 2).collect::<Vec<_>>());
}

#[test]
fn no_seed_or_tuning_run_trains_on_a_test_row() {
    let dir = yelp();
    let clean = Reviews { rows: 501, ..recipe(&dir, Corpus::Yelp, &[]) };
    let ([train, test], [other_train, other_test]) = (ids(&clean, 0), ids(&clean, 1));
    assert_eq!((train.len(), &test), (500, &other_test));
    assert!(train != other_train && test.is_disjoint(&train) && test.is_disjoint(&other_train));
    // A fifth of the 750 negative reviews, and as many positive ones.
    assert!((250..350).contains(&test.len()), "{}", test.len());
    let [fitted, held_out] = ids(&Reviews { tuning: true, ..clean.clone() }, 0);
    assert!(test.is_disjoint(&fitted) && test.is_disjoint(&held_out) && held_out.is_disjoint(&fitted));
    let data = clean.load(&OPTIONS, 0).unwrap();
    assert_eq!((names(&data), &data.attributes[..]), (vec!["test"], &["all".to_owned()][..]));
    assert_eq!(labels(&data.train), has(&data, &data.train, "good"));
}

#[test]
fn every_layout_gives_the_same_rows_once_repeats_are_removed() {
    let dir = yelp();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all((json_lines("reviewText", "overall") + "{\"overall\": 5.0}\n").as_bytes()).unwrap();
    write(dir.path(), "amazon/Books_5.json.gz", gzip.finish().unwrap());
    write(dir.path(), "amazon/Copy_5.json", json_lines("reviewText", "overall").replace("good", "GOOD "));
    let hotel = rated().map(|(text, stars)| {
        format!(
            "<Author>a\r\n<Content>{text}  showReview(1, 'full');\r\n<Date>b\r\n<Rating>{stars}\t-1\t\r\n\r\n"
        )
    });
    let unrated = "<Content>good id9999\r\n<Rating>0\t5\t\r\n";
    write(dir.path(), "hotels/Texts/hotel_1_parsed.txt", hotel.collect::<String>() + unrated);
    write(dir.path(), "hotels/readme.txt", "Not reviews");
    let expected = ids(&recipe(&dir, Corpus::Yelp, &[]), 0);
    for corpus in [Corpus::Amazon, Corpus::Tripadvisor] {
        assert_eq!(ids(&recipe(&dir, corpus, &[]), 0), expected, "{corpus:?}");
    }
    let notes = recipe(&dir, Corpus::Amazon, &[]).load(&OPTIONS, 0).unwrap().notes;
    assert_eq!(notes, ["Left out 2250 reviews that repeat an earlier one."]);
}

#[test]
fn kindle_keeps_its_makers_split_and_tests_on_the_spare_rows_too() {
    let dir = tempdir().unwrap();
    let flag = |id| ["selected_train", "test", "train"][usize::from(id >= 800) + usize::from(id >= 880)];
    let rows = rated().enumerate().map(|(id, (text, stars))| format!("{id},{text},{stars},0,{}\n", flag(id)));
    write(
        dir.path(),
        "kindle_data.csv",
        "id,text,rating,label,flag\n".to_owned() + &rows.collect::<String>(),
    );
    let kindle = recipe(&dir, Corpus::Kindle, &[]);
    let [train, test] = ids(&kindle, 0);
    assert_eq!((train.len(), train.range(800..).count()), (400, 0));
    assert_eq!((test.len(), test.range(..800).count(), test.range(800..880).count()), (1100, 0, 60));
    assert!(ids(&Reviews { tuning: true, ..kindle }, 0).iter().flatten().all(|&id| id < 800));
}

#[test]
fn mistakes_name_their_cause() {
    let dir = tempdir().unwrap();
    let refused = |recipe: Reviews, parts: &[&str]| assert_refused(recipe.load(&OPTIONS, 0), parts);
    for corpus in [Corpus::Kindle, Corpus::Tripadvisor, Corpus::Amazon, Corpus::Yelp] {
        refused(recipe(&dir, corpus, &[]), &["https://", "set `data.dir` to a folder that holds"]);
    }
    let yelp = recipe(&dir, Corpus::Yelp, &[]);
    refused(recipe(&dir, Corpus::Imdb, &[]), &["data.corpus"]);
    refused(recipe(&dir, Corpus::Yelp, &[" "]), &["data.inject"]);
    refused(Reviews { observe_shortcut: true, ..yelp.clone() }, &["data.inject"]);
    refused(Reviews { label_noise: 1.5, ..yelp.clone() }, &["data.label_noise"]);
    let (name, line) = ("yelp_academic_dataset_review.json", "{\"text\": \"a\", \"stars\": 5}\n");
    write(dir.path(), name, line.repeat(2));
    refused(yelp.clone(), &["too few reviews"]);
    write(dir.path(), name, line.to_owned() + &line.replace('5', "10"));
    refused(yelp, &[name, "line 2", "`10`"]);
    write(dir.path(), "hotel.txt", "<Content>a\n<Rating>5\n<Content>b\n");
    refused(recipe(&dir, Corpus::Tripadvisor, &[]), &["hotel.txt: line 3", "no <Rating>"]);
}

#[test]
fn a_mutated_corpus_causes_no_panic() {
    let dir = yelp();
    let read = || recipe(&dir, Corpus::Yelp, &["as"]).load(&OPTIONS, 0);
    mutation::survives(&dir.path().join("yelp/yelp_academic_dataset_review.json"), 40, read);
}
