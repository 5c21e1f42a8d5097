//! Words beside an embedding, and the classes in words.

use rand::RngExt;

use crate::encoders::{install, write_rows};
use crate::models;
use crate::samples::{reviews, table};
use crate::workspace::{Workspace, accuracy, column};

const TEXT: &str = "kind = 'text'\ntrain = 'train.csv'\ntest = 'test.csv'\nlabel = 'mood'\nencoder = 'model'";

#[test]
fn words_beside_an_embedding_are_learnt_searched_stored_and_embedded() {
    let here = Workspace::new();
    // This encoder knows none of the words.
    install(models::tiny("mpnet"), here.path("model"));
    here.write("train.csv", reviews(1500, 0.9, 0));
    here.write("test.csv", reviews(500, 0.1, 1));
    let both = here.train_own("both", TEXT, "");
    let alone = here.train_own("alone", TEXT, "--set data.words=false");
    let [with, without] = [&both, &alone].map(|metrics| accuracy(metrics, "causal-rep", "test"));
    assert!(with > 0.82 && without < 0.7, "{with} against {without}");
    assert!(both["confounder"]["removed_inputs"].to_string().contains("my phone"), "{}", both["confounder"]);

    let (predicted, rows) =
        (here.run("causalrep predict both --input test.csv").succeeded().stdout, here.read("test.csv"));
    let hits =
        column(&predicted, "prediction").into_iter().zip(column(&rows, "mood")).filter(|(a, b)| a == b);
    assert_eq!(hits.count() as f64 / 500.0, with);
    let embedded = |run: &str| here.run(&format!("causalrep embed test.csv --run {run}")).succeeded().stdout;
    let (both, alone) = (embedded("both"), embedded("alone"));
    assert!(column(&both, "embedding_1") == column(&alone, "embedding_1") && !alone.contains("term_1"));
    assert!(column(&both, "term_1").iter().any(|value| value.parse() == Ok(1.0)));
    here.run("train --config both.toml --set data.words=true --set training.encoder_blocks=1")
        .failed(2, &["data.words"]);
}

#[test]
fn descriptions_win_a_tie_and_wrong_ones_lose() {
    let here = Workspace::new();
    install(models::tiny("mpnet"), here.path("model"));
    for (name, rows) in [("train.csv", 200), ("test.csv", 100)] {
        let row = |random: &mut causalrep_data::Stream| {
            let (mood, text) =
                [("glad", "very very good"), ("sad", "not not not")][random.random_range(0..2)];
            format!("{text} {},{mood}", ["", "very", "not", "good"][random.random_range(0..4)])
        };
        here.write(name, table("text,mood", rows, row));
    }
    for (run, glad, sad, wins) in
        [("right", "very very good", "not not not", true), ("wrong", "not not not", "very very good", false)]
    {
        let data = format!("{TEXT}\ngroup_copies = false\ndescribe = {{ Glad = '{glad}', sad = '{sad}' }}");
        let metrics = here.train_own(run, &data, "");
        let first = &metrics["selection"]["contest"][0];
        assert!(
            first["name"] == "the descriptions alone" && first["share"] == f64::from(wins),
            "{run}: {first}"
        );
        assert_eq!(accuracy(&metrics, "causal-rep", "test"), 1.0, "{run}");
    }
    for (describe, causes) in [
        ("{ glad = 'good' }", ["\"sad\"", "every class"]),
        ("{ glad = 'good', sadd = 'not' }", ["\"sadd\"", "did you mean"]),
    ] {
        here.write("bad.toml", format!("[data]\n{TEXT}\ndescribe = {describe}"));
        here.run("train --config bad.toml").failed(2, &causes);
    }
}

#[test]
fn pictures_are_described_only_with_a_text_tower_and_init_offers_that_for_words() {
    let here = Workspace::new();
    write_rows(&here);
    install(models::tiny("siglip"), here.path("siglip"));
    install(models::tiny("dinov2"), here.path("dinov2"));
    let data = "kind = 'images'\ntrain = 'rows.csv'\npath = 'path'\nlabel = 'label'\nencoder = 'siglip'";
    let metrics =
        here.train_own("run", &format!("{data}\ndescribe = {{ 0 = 'very good', 1 = 'not good' }}"), "");
    assert_eq!(metrics["selection"]["contest"][0]["name"], "the descriptions alone");
    for (setting, cause) in [
        ("describe=true", "no word"),
        ("encoder=dinov2", "reads text too"),
        ("encoder=none", "reads text too"),
    ] {
        here.run(&format!("train --config run.toml --set data.{setting}"))
            .failed(2, &["data.describe", cause]);
    }

    here.write("named.csv", here.read("rows.csv").replace(",0\n", ",wide\n").replace(",1\n", ",tall\n"));
    let config = |file: &str| here.run(&format!("causalrep init {file}")).succeeded().stdout;
    assert!(
        config("named.csv").contains("813 MB and over twice as slow")
            && !config("rows.csv").contains("describe")
    );
}
