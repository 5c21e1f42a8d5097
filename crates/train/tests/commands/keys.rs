//! Each row's key: where it is shown, and what is joined by it.

use rand::RngExt;
use serde_json::Value;

use crate::samples::{normal, table};
use crate::workspace::{Workspace, column};

const LINEAR: &str = "--set representation.kind=linear --set methods=['causal-rep']";

/// `scanner` is 0 or 1 by the site, which goes with the label.
fn samples() -> String {
    let mut row = 0;
    table("marker,sample_id,scanner,site,y", 600, |random| {
        let label = random.random_bool(0.5);
        let site = u8::from(label == random.random_bool(0.85));
        row += 7;
        format!("{},S{:03},{site},s{site},{label}", normal(random) + f64::from(label), row % 601)
    })
}

fn reversed(text: &str) -> String {
    text.lines()
        .take(1)
        .chain(text.lines().rev().take(text.lines().count() - 1))
        .map(|line| format!("{line}\n"))
        .collect()
}

#[test]
fn an_id_is_shown_and_test_rows_have_the_factors() {
    let here = Workspace::new();
    let data = samples();
    here.write("data.csv", &data);
    let told = format!("{LINEAR} --set pinpointer.kind=['observed','auto'] --set pinpointer.columns=site");
    let metrics = here.train_own("run", "kind = 'table'\ntrain = 'data.csv'\nlabel = 'y'", &told);
    let (rows, predicted) =
        (here.read("run/rows.csv"), here.run("causalrep predict run --input data.csv").succeeded().stdout);
    assert!(
        column(&rows, "key") == column(&data, "sample_id")
            && column(&predicted, "sample_id") == column(&data, "sample_id")
    );
    assert!(column(&rows, "split").contains(&"test") && column(&rows, "factor_1") == column(&data, "site"));
    let factors = metrics["confounder"]["factors"].as_array().unwrap();
    let number = &factors.iter().find(|factor| factor["name"] == "scanner").unwrap()["number"];
    let pairs = column(&rows, &format!("factor_{number}")).into_iter().zip(column(&data, "scanner"));
    assert_eq!(std::collections::HashSet::<_>::from_iter(pairs).len(), 2);
    here.write("bare.csv", "marker,scanner\n0.5,1\n");
    assert!(here.run("causalrep predict run --input bare.csv").succeeded().stdout.starts_with("prediction,"));
    here.run("train --config run.toml --set data.id=site")
        .failed(2, &["data.csv", "line", "an earlier row", "data.subject"]);
}

#[test]
fn predictions_and_embeddings_are_joined_by_key_or_refused() {
    let here = Workspace::new();
    let data = samples();
    here.write("data.csv", &data);
    let cells =
        || column(&data, "sample_id").into_iter().zip(column(&data, "scanner")).zip(column(&data, "marker"));
    let mine = cells().fold("sample_id,prediction\n".to_owned(), |text, ((id, own), _)| {
        text + &format!("{id},{}\n", own == "1")
    });
    let codes =
        cells().fold("z,sample_id\n".to_owned(), |text, ((id, _), own)| text + &format!("{own},{id}\n"));
    let audit = |options: &str, contents: &str| {
        here.write("mine.csv", contents);
        here.run(&format!("causalrep audit data.csv --label y --json {options} mine.csv"))
    };
    for (options, contents) in [("--groups site --predictions", &mine), ("--embeddings", &codes)] {
        assert_eq!(
            audit(options, &reversed(contents)).succeeded().stdout,
            audit(options, contents).succeeded().stdout
        );
        for name in ["Sample Id", "id"] {
            let renamed = reversed(contents).replace("sample_id", name);
            assert_eq!(
                audit(options, &renamed).succeeded().stdout,
                audit(options, contents).succeeded().stdout
            );
        }
        let other = contents.replacen("S014", "S999", 1);
        audit(options, &other).failed(2, &["mine.csv", "`sample_id`", "\"S999\""]);
        audit(options, &contents.replacen("S014", "S007", 1)).failed(2, &["\"S007\" twice"]);
        audit(options, &contents[..=contents.trim_end().rfind('\n').unwrap()]).failed(2, &["lacks"]);
    }
    let found: Value =
        serde_json::from_str(&audit("--groups site --predictions", &reversed(&mine)).succeeded().stdout)
            .unwrap();
    let slice = &found["model"]["slices"][0];
    assert_eq!(
        slice["keys"][0],
        column(&data, "sample_id")[slice["examples"][0].as_u64().unwrap() as usize - 1]
    );
}

#[test]
fn a_file_in_a_folder_is_known_by_its_name() {
    let here = Workspace::new();
    for row in 0..120 {
        let class = ["bad", "good"][row % 2];
        here.write(&format!("notes/{class}/{}.txt", row / 2), format!("{class}{} and w{row}", row % 5));
    }
    here.train_own("run", "kind = 'text'\ntrain = 'notes'", LINEAR);
    let rows = here.read("run/rows.csv");
    let keys = column(&rows, "key");
    assert!(
        keys.contains(&"good/59.txt")
            && keys.iter().zip(column(&rows, "label")).all(|(key, label)| key.starts_with(label))
    );
    let predicted = here.run("causalrep predict run --input notes").succeeded().stdout;
    here.write("mine.csv", reversed(&predicted));
    let found = here.run("causalrep audit run.toml --predictions mine.csv --json").succeeded().stdout;
    assert_eq!(serde_json::from_str::<Value>(&found).unwrap()["model"]["scores"]["accuracy"], 1.0);
}

#[test]
fn a_finished_run_is_of_no_data_but_its_own() {
    let here = Workspace::new();
    let data = samples();
    here.write("data.csv", &data);
    here.write("c.toml", "methods = ['erm']\n[data]\nkind = 'table'\ntrain = 'data.csv'\nlabel = 'y'\ngroups = 'site'\n[representation]\nkind = 'linear'");
    let lines = ["train --config c.toml --out run --resume", "causalrep sweep c.toml --seeds 2 --out sweep"];
    lines.iter().chain(&lines).for_each(|line| drop(here.run(line).succeeded()));
    // None of these changes a standardised input or a class's number.
    for changed in [
        data.replace(",0,s", ",10,s").replace(",1,s", ",11,s"),
        data.replace("true", "yes"),
        data.replace(",s1,", ",s2,"),
        data.replace(",S", ",T"),
    ] {
        here.write("data.csv", changed);
        lines.iter().for_each(|line| here.run(line).failed(2, &["other data"]));
    }
}

#[test]
fn codes_and_factors_are_joined_by_key() {
    let here = Workspace::new();
    let rows = table("id,a,b", 200, |random| {
        format!(
            "{},{},{}",
            random.random_range(0..u32::MAX),
            random.random_range(0..4),
            random.random_range(0..4)
        )
    });
    here.write("codes.csv", &rows);
    here.write("factors.csv", reversed(&rows));
    let found = here.run("causalrep score codes.csv --factors factors.csv --json").succeeded().stdout;
    assert!(
        serde_json::from_str::<Value>(&found).unwrap()["mig"].as_f64().unwrap() > 0.9
            && !found.contains("\"id\"")
    );
}
