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
        assert_eq!(audit(&here, options, cut(&data, "scanner", 0.5))["model"]["status"], "untested");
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
    assert_eq!(audit(&here, options, column(&data, "cause"))["model"]["status"], "differs");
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
        // Where the signature goes with neither the label nor the predictions, there is nothing to test.
        assert_eq!(sound["model"]["status"], if agreement == 0.9 { "none-found" } else { "untested" });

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

fn texts(data: &str, name: &str) -> Vec<String> {
    column(data, name).into_iter().map(String::from).collect()
}

#[test]
fn a_mix_of_cases_only_makes_errors_differ_and_a_proxy_of_the_group_is_relied_on() {
    let here = Workspace::new();
    let data = table("severity,scanner,site,outcome", 3000, |random| {
        let is_referral = random.random_bool(0.5);
        let severity = normal(random) + if is_referral { 0.6 } else { -0.6 };
        let is_ill = random.random_bool(1.0 / (1.0 + (-2.0 * severity).exp()));
        let scanner = 2.0 * f64::from(is_referral) + 0.6 * normal(random);
        format!("{severity},{scanner},{is_referral},{}", if is_ill { "ill" } else { "healthy" })
    });
    here.write("data.csv", &data);
    let options = "data.csv --label outcome --groups site";
    let sound = audit(&here, options, cut(&data, "severity", 0.0));
    assert!(
        sound["model"]["status"] == "differs"
            && sound["model"]["shortcuts"][0]["gap"].as_f64().unwrap() > 0.2
    );
    let numbers = |name| column(&data, name).into_iter().map(|cell| cell.parse::<f64>().unwrap());
    let by_both =
        numbers("severity").zip(numbers("scanner")).map(|(a, b)| if a + b > 1.0 { "ill" } else { "healthy" });
    let by_both = Vec::from_iter(by_both);
    assert_eq!(audit(&here, options, &by_both)["model"]["status"], "relies");
    // With no inputs, nothing tells the two apart.
    let without = audit(&here, &format!("{options} --set data.ignore=['severity','scanner']"), &by_both);
    assert_eq!(without["model"]["status"], "differs");
}

#[test]
fn what_could_not_be_tested_is_not_passed() {
    let here = Workspace::new();
    let options = "data.csv --label outcome --set data.ignore=stay --groups site";
    for (rows, agreement, status) in
        [(2000, 0.5, "none-found"), (2000, 0.995, "untested"), (100, 0.5, "untested")]
    {
        let data = patients(rows, agreement, 0);
        here.write("data.csv", &data);
        let found = &audit(&here, options, cut(&data, "marker", 1.0))["model"]["shortcuts"][0];
        assert_eq!(found["status"], status, "{found}");
        assert_eq!(
            found["smallest_gap"].as_f64().is_some_and(|gap| (0.05..0.12).contains(&gap)),
            status == "none-found"
        );
    }
    // Each class has two wards, and yet no row goes against them.
    let data = table("lab,ward,outcome", 2000, |random| {
        let ward = random.random_range(0..4);
        format!("{},ward {ward},{}", normal(random), ["healthy", "ill"][ward / 2])
    });
    here.write("data.csv", &data);
    assert_eq!(
        audit(&here, "data.csv --groups ward", texts(&data, "outcome"))["model"]["status"],
        "untested"
    );
    let found = audit(&here, "data.csv", texts(&data, "outcome"));
    assert!(
        found["summary"]
            .as_str()
            .unwrap()
            .starts_with("The column \"ward\" alone decides both the label and the predictions")
    );
    assert_eq!(found["model"]["status"], "untested");
}

#[test]
fn a_group_is_tested_by_ranges_by_pooling_or_crossed() {
    let here = Workspace::new();
    let data = table("lab,age,born,town,sex,area,outcome", 3000, |random| {
        let ([sex, area, is_ill], age) =
            ([(); 3].map(|()| random.random_bool(0.5)), random.random_range(20..80));
        // Three towns are large, and over a thousand are not.
        let town = random.random_range(0..if sex == is_ill || area { 3 } else { 100_000 });
        format!(
            "{},{age},{}-03-15,t{town},{sex},{area},{is_ill}",
            normal(random) + f64::from(is_ill),
            2020 - age
        )
    });
    here.write("data.csv", &data);
    let [age, town, sex, area] = ["age", "town", "sex", "area"].map(|name| column(&data, name));
    let by = |groups: &str, rule: &dyn Fn(usize) -> bool| {
        let options =
            format!("data.csv --groups {groups} --set data.ignore=['age','born','town','sex','area']");
        audit(&here, &options, (0..3000).map(|row| rule(row).to_string()))["model"].clone()
    };
    let is_old = |row: usize| age[row].parse::<usize>().unwrap() >= 50;
    for (model, slice) in [
        (by("age", &is_old), "with age=20 to 3"),
        (by("born", &is_old), "with born=1941-03-15 to 195"),
        (by("town", &|row| town[row] == "t1"), "with town=t1"),
        (by("sex,area", &|row| sex[row] == area[row]), "with sex=false, area=true"),
    ] {
        assert!(
            model["status"] == "relies" && model["slices"].to_string().contains(slice),
            "{slice} {model}"
        );
    }
}

#[test]
fn a_slice_joins_two_conditions_by_their_real_values() {
    let here = Workspace::new();
    let data = table("dose,ward,lab,outcome", 4000, |random| {
        let (dose, ward) =
            (random.random_range(100..400), ["east", "west", "north"][random.random_range(0..3)]);
        format!("{dose},{ward},{},{}", normal(random), random.random_bool(0.5))
    });
    here.write("data.csv", &data);
    let [dose, ward, outcome] = ["dose", "ward", "outcome"].map(|name| column(&data, name));
    let is_missed = |row: usize| dose[row] >= "300" && ward[row] == "west";
    let model = &audit(
        &here,
        "data.csv",
        (0..4000).map(|row| if is_missed(row) { "false" } else { outcome[row] }),
    )["model"];
    let name = model["slices"][0]["name"].as_str().unwrap();
    assert!(["class true", "ward=west", "dose=", " to 399"].iter().all(|part| name.contains(part)), "{name}");
    assert!(model["slices"][0]["accuracy"]["value"].as_f64().unwrap() < 0.1);
}

#[test]
fn a_gate_fails_on_the_statuses_given_and_on_a_regression() {
    let (here, data) = (Workspace::new(), patients(3000, 0.5, 0));
    here.write("data.csv", &data);
    let (sound, sites, labels) =
        (Vec::from_iter(cut(&data, "marker", 1.0)), column(&data, "site"), column(&data, "outcome"));
    let is_lost = |row: usize| sites[row] == "south" && labels[row] == "ill" && row.is_multiple_of(4);
    let worse = Vec::from_iter((0..3000).map(|row| if is_lost(row) { "healthy" } else { sound[row] }));
    for (name, predictions) in [("sound.csv", &sound), ("worse.csv", &worse)] {
        here.write(name, format!("prediction\n{}", predictions.join("\n")));
    }
    let run = |options: &str| {
        here.run(&format!("causalrep audit data.csv --label outcome --set data.ignore=stay --json {options}"))
    };
    for (options, code) in [
        ("worse.csv --groups site", 0),
        ("worse.csv --groups site --fail-on relies,differs", 3),
        ("worse.csv --groups site --fail-on relies,differs --tolerance 0.3", 0),
        ("sound.csv --groups site --fail-on relies,differs,untested", 0),
        ("sound.csv --fail-on untested", 3),
        ("sound.csv --groups site --baseline worse.csv --fail-on regression", 0),
        ("worse.csv --groups site --baseline sound.csv --fail-on regression --tolerance 0.3", 0),
        ("sound.csv --fail-on regression", 2),
    ] {
        assert_eq!(run(&format!("--predictions {options}")).code, Some(code), "{options}");
    }
    let failed = run("--predictions worse.csv --groups site --baseline sound.csv --fail-on regression");
    assert!(failed.code == Some(3) && failed.stderr.contains("worse than its baseline"));
    let part = &serde_json::from_str::<Value>(&failed.stdout).unwrap()["model"]["baseline"]["parts"][0];
    let rows = Vec::from_iter((0..3000).filter(|&row| sites[row] == "south" && labels[row] == "ill"));
    let lost = rows.iter().filter(|&&row| sound[row] != worse[row]).count() as f64 / rows.len() as f64;
    let [value, high] = ["value", "high"].map(|key| part["change"][key].as_f64().unwrap());
    // Paired, the error is that of the share of rows that changed.
    let reach = 1.96 * (lost * (1.0 - lost) / rows.len() as f64).sqrt();
    assert!(
        part["name"] == "ill with site=south"
            && (value + lost).abs() < 1e-9
            && (high - value - reach).abs() < 1e-3,
        "{part}"
    );
}
