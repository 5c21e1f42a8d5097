//! `audit --predictions`, of models whose reliance is known by construction.

use causalrep_data::stream;
use rand::RngExt;
use serde_json::Value;

use crate::samples::{floats, normal, npz, patients, reviews, table};
use crate::workspace::{Workspace, column};

fn audit(here: &Workspace, options: &str, predictions: impl IntoIterator<Item = impl AsRef<str>>) -> Value {
    here.write(
        "mine.csv",
        predictions.into_iter().fold("prediction\n".to_owned(), |text, row| text + row.as_ref() + "\n"),
    );
    let line = format!(
        "causalrep audit {options} --predictions mine.csv --rows rows.csv --html page.html --force --json"
    );
    serde_json::from_str(&here.run(&line).succeeded().stdout).unwrap()
}

/// A prediction from one column of numbers.
fn cut<'a>(data: &'a str, name: &str, at: f64) -> impl Iterator<Item = &'static str> + use<'a> {
    column(data, name)
        .into_iter()
        .map(move |cell| if cell.parse::<f64>().unwrap() > at { "ill" } else { "healthy" })
}

#[test]
fn a_model_relies_on_a_named_group_and_never_on_a_column_that_is_only_listed() {
    let here = Workspace::new();
    let options = "data.csv --label outcome --set data.ignore=stay";
    // The last is a test set on which the shortcut misleads.
    for agreement in [0.9, 0.5, 0.1] {
        let data = patients(2000, agreement, 0);
        here.write("data.csv", &data);
        let named = format!("{options} --groups site");
        assert_eq!(audit(&here, &named, cut(&data, "marker", 1.0))["model"]["status"], "none-found");
        assert_eq!(audit(&here, options, cut(&data, "scanner", 0.5))["model"]["status"], "none-found");
        let found = audit(&here, &named, cut(&data, "scanner", 0.5));
        let model = &found["model"];
        assert!(
            model["status"] == "relies" && model["shortcuts"][0]["gap"].as_f64().unwrap() > 0.95,
            "{model}"
        );
        assert!(found["summary"].as_str().unwrap().starts_with("The model relies on \"site\""));

        let slice = &model["slices"][0];
        let rows = here.read("rows.csv");
        let [labels, groups, ranks] = ["label", "group", "slice"].map(|name| column(&rows, name));
        let members = Vec::from_iter(
            (0..2000).filter(|&row| slice["name"] == format!("{} with {}", labels[row], groups[row])),
        );
        assert!(
            slice["rows"] == members.len() && slice["accuracy"]["high"].as_f64().unwrap() < 0.1,
            "{slice}"
        );
        assert_eq!(Vec::from_iter((0..2000).filter(|&row| ranks[row] == "1")), members);
        assert!(
            slice["examples"]
                .as_array()
                .unwrap()
                .iter()
                .all(|row| members.contains(&(row.as_u64().unwrap() as usize - 1)))
        );
    }
}

#[test]
fn a_group_that_adds_to_the_label_does_not_make_a_sound_model_rely_on_it() {
    let here = Workspace::new();
    let data = table("site,cause,y", 4000, |random| {
        let (site, cause) = (random.random_bool(0.5), normal(random));
        format!("{site},{cause},{}", 2.0 * f64::from(site) + cause + 0.3 * normal(random))
    });
    here.write("data.csv", &data);
    let options = "data.csv --label y --groups site";
    assert_eq!(audit(&here, options, column(&data, "cause"))["model"]["status"], "none-found");
    let from_site = column(&data, "site").into_iter().map(|site| if site == "true" { "2" } else { "0" });
    assert_eq!(audit(&here, options, from_site)["model"]["status"], "relies");
}

#[test]
fn shortcuts_are_found_unaided_in_texts_and_in_embeddings_even_where_they_are_balanced() {
    let here = Workspace::new();
    for agreement in [0.9, 0.5] {
        let data = reviews(1500, agreement, 0);
        here.write("reviews.csv", &data);
        let by = |rule: fn(&str) -> bool| {
            column(&data, "review").into_iter().map(move |text| ["sad", "happy"][usize::from(rule(text))])
        };
        let found = audit(&here, "reviews.csv", by(|text| text.contains("phone")));
        assert_eq!(found["model"]["shortcuts"][0]["name"], "has Sent from my phone", "{agreement}");
        assert!(found["model"]["status"] == "relies" && here.read("page.html").contains("<blockquote>"));
        let sound = audit(&here, "reviews.csv", by(|text| text.matches("good").count() > 2));
        assert_eq!(sound["model"]["status"], "none-found");

        let mut random = stream(0, "embeddings");
        let labels = Vec::from_iter((0..2000).map(|_| random.random_bool(0.5)));
        let scenes = Vec::from_iter(labels.iter().map(|&label| label == random.random_bool(agreement)));
        let value = |place: usize| {
            let (row, input) = (place / 40, place % 40);
            normal(&mut random)
                + f64::from(if input < 10 { labels[row] } else { scenes[row] })
                    * if input % 3 == 0 { -1.0 } else { 1.0 }
        };
        let x = Vec::from_iter((0..80_000).map(value));
        here.write(
            "data.npz",
            npz(&[
                ("x", floats(40, &x)),
                ("y", floats(1, &Vec::from_iter(labels.iter().map(|&label| f64::from(label))))),
            ]),
        );
        let model =
            &audit(&here, "data.npz", scenes.iter().map(|&scene| ["0", "1"][usize::from(scene)]))["model"];
        let examples = model["slices"][0]["examples"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| row.as_u64().unwrap() as usize - 1);
        assert!(
            model["status"] == "relies" && examples.filter(|&row| labels[row] != scenes[row]).count() == 10,
            "{model}"
        );
    }
}

#[test]
fn a_misleading_shortcut_is_found_though_it_cancels_the_cause() {
    let here = Workspace::new();
    let data = patients(2000, 0.2, 0);
    here.write("data.csv", &data);
    let [markers, sites] = ["marker", "site"].map(|name| column(&data, name));
    // Over all rows, as many are called ill at either site.
    let guess = |(marker, site): (&&str, &&str)| {
        ["healthy", "ill"]
            [usize::from(marker.parse::<f64>().unwrap() > if *site == "north" { 0.28 } else { 1.72 })]
    };
    let options = "data.csv --label outcome --set data.ignore=stay --groups site";
    assert_eq!(audit(&here, options, markers.iter().zip(&sites).map(guess))["model"]["status"], "relies");
}

#[test]
fn predictions_are_read_as_people_save_them_or_refused_with_their_place() {
    let here = Workspace::new();
    let data = patients(300, 0.9, 0);
    here.write("data.csv", &data);
    let line = "causalrep audit data.csv --label outcome --predictions mine.csv --json";
    let chances = Vec::from_iter(
        column(&data, "marker").iter().map(|cell| 1.0 / (1.0 + (1.0 - cell.parse::<f64>().unwrap()).exp())),
    );
    let read = |header: &str, row: &dyn Fn(&str, f64) -> String| {
        let rows = chances
            .iter()
            .map(|&chance| row(if chance > 0.5 { "ill" } else { "healthy" }, (chance * 64.0).round() / 64.0));
        here.write("mine.csv", rows.fold(header.to_owned(), |text, row| text + "\r\n" + &row));
        serde_json::from_str::<Value>(&here.run(line).succeeded().stdout).unwrap()["model"]["scores"].clone()
    };
    let clean = read("prediction,probability_healthy,probability_ill", &|class, ill| {
        format!("{class},{},{ill}", 1.0 - ill)
    });
    assert!(clean["auroc"].as_f64().unwrap() > 0.85);
    assert_eq!(
        clean,
        read("\u{feff}Prediction;Probability", &|class, ill| format!(
            "{};{}",
            class.to_uppercase(),
            1.0 - ill
        ))
    );
    assert_eq!(clean, read("prob\tprediction", &|class, ill| format!("{}\t{class}", ill.max(1.0 - ill))));

    let rows = |row: &str, count: usize| format!("prediction,probability\n{}", row.repeat(count));
    for (contents, causes) in [
        (rows("ill,0.5\n", 299), ["the data has 300", "has 299 rows"]),
        (rows("ill,0.5\n", 299) + "sick,0.5\n", ["line 301", "`healthy`, `ill`"]),
        (rows("ill,1.5\n", 300), ["line 2", "from 0 to 1"]),
        (rows("ill,0.5\n", 300).replace("prediction", "guess"), ["no column `prediction`", "`guess`"]),
    ] {
        here.write("mine.csv", contents);
        here.run(line).failed(2, &causes);
    }
}
