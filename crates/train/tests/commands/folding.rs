//! `data.folds`.

use causalrep_engine::{Config, Destination, Progress, train};
use rand::RngExt;

use crate::samples::{floats, normal, npz, table};
use crate::workspace::{Workspace, accuracy, check, column, finding};

const DATA: &str = "kind = 'table'\ntrain = 'data.csv'\nlabel = 'y'";
const LINEAR: &str = "--set representation.kind=linear";

/// Of four sites, the last reverses the cause, and has three rows of a class of its own.
fn sites() -> String {
    let rows = table("site,cause,y", 800, |random| {
        let (site, label) = (random.random_range(1..=4), random.random_bool(0.5));
        let cause = 3.0 * f64::from(label != (site == 4)) + normal(random);
        format!("{site},{cause},{}", ["no", "yes"][usize::from(label)])
    });
    rows + "4,0.1,maybe\n4,0.2,maybe\n4,0.3,maybe\n"
}

#[test]
fn each_site_is_predicted_by_a_model_that_never_saw_it() {
    let here = Workspace::new();
    here.write("data.csv", sites());
    let metrics = here.train_own("run", &format!("{DATA}\nfolds = 'site'"), LINEAR);
    assert!(metrics["splits"][0]["name"] == "folds" && metrics["splits"][0]["rows"] == 800);
    assert!(metrics["notes"].to_string().contains("leaves out 3 rows"));
    let of_site = |site: usize| metrics["folds"][site]["methods"]["causal-rep"]["accuracy"].as_f64().unwrap();
    assert!(metrics["folds"][3]["name"] == "site=4" && of_site(0) > 0.8 && of_site(3) < 0.2);

    let summary = metrics["summary"].as_str().unwrap();
    assert!(
        check(&metrics, "folds") == "warning"
            && summary.starts_with("The model does not hold at an unseen site")
    );
    assert!(summary.contains("The worst is site=4, with 0.0"), "{summary}");

    // The same as holding that site out by hand.
    let data = sites();
    let part = |is_held: bool| {
        let rows = data.lines().skip(1).filter(|line| line.starts_with("2,") == is_held);
        rows.fold("site,cause,y\n".to_owned(), |text, line| text + line + "\n")
    };
    here.write("rest.csv", part(false));
    here.write("held.csv", part(true));
    here.train_own(
        "hand",
        "kind = 'table'\ntrain = 'rest.csv'\ntest = 'held.csv'\nlabel = 'y'\nignore = 'site'",
        LINEAR,
    );
    let chances = |run: &str, name: &str, value: &str| {
        let rows = here.read(&format!("{run}/rows.csv"));
        let own = column(&rows, name).into_iter().zip(column(&rows, "probability_yes"));
        Vec::from_iter(own.filter(|(own, _)| *own == value).map(|(_, chance)| chance.to_owned()))
    };
    assert_eq!(chances("run", "fold", "site=2"), chances("hand", "split", "test"));
    assert!(!chances("run", "fold", "site=2").is_empty() && here.read("run/report.html").contains("site=4"));
}

#[test]
fn a_number_of_folds_tests_every_row_once_and_two_sites_leave_nothing_to_adjust_for() {
    let here = Workspace::new();
    let mut random = causalrep_data::stream(0, "folds");
    let x = Vec::from_iter((0..600).map(|_| normal(&mut random)));
    let y = Vec::from_iter(x.chunks(2).map(|row| row[0] + 0.5 * normal(&mut random)));
    let site = Vec::from_iter((0..300).map(|row| f64::from(row % 2)));
    here.write("data.npz", npz(&[("x", floats(2, &x)), ("y", floats(1, &y)), ("site", floats(1, &site))]));
    let data = "kind = 'array'\ntrain = 'data.npz'\narray = 'x'";
    let told = "--set pinpointer.kind=observed --set pinpointer.columns=site --set training.steps=100";
    for (folds, options, sizes) in [("3", "", vec![100; 3]), ("'site'", told, vec![150; 2])] {
        let name = format!("run{}", sizes.len());
        let metrics =
            here.train_own(&name, &format!("{data}\nfolds = {folds}"), &format!("{LINEAR} {options}"));
        assert_eq!(
            Vec::from_iter(
                metrics["folds"].as_array().unwrap().iter().map(|fold| fold["rows"].as_u64().unwrap())
            ),
            sizes
        );
        // The cause is 0.8 of the label's variance.
        assert!((metrics["methods"]["causal-rep"]["folds"]["r2"].as_f64().unwrap() - 0.8).abs() < 0.07);
        assert!(check(&metrics, "folds") == "ok" && check(&metrics, "accuracy") == "ok");
        assert_eq!(finding(&metrics, "folds").contains("The worst is site="), !options.is_empty());
    }
}

#[test]
fn folds_that_cannot_work_are_refused_and_leave_nothing() {
    let here = Workspace::new();
    here.write("data.csv", sites());
    let beside =
        here.train_own("run", &format!("{DATA}\ntest = 'data.csv'\nfolds = 2\nignore = 'site'"), LINEAR);
    assert!((accuracy(&beside, "erm", "folds") - accuracy(&beside, "erm", "test")).abs() < 0.05);
    for (value, cause) in
        [("1", "2 to 200"), ("cause", "2 to 200 values"), ("y", "label"), ("sit", "did you mean `site`")]
    {
        here.run(&format!("train --config run.toml --out bad --set data.folds={value}"))
            .failed(2, &["data.folds", cause]);
    }
    here.write(
        "data.csv",
        table("site,cause,y", 200, |random| {
            let label = random.random_bool(0.5);
            format!("{label},{},{label}", normal(random))
        }),
    );
    here.run(&format!("train --config run.toml --out bad --set data.folds=site {LINEAR}"))
        .failed(2, &["with site=false left out", "only one class"]);
    assert!(!here.path("bad").exists());
}

#[test]
fn a_number_that_fails_at_some_sites_is_not_ok() {
    let here = Workspace::new();
    let rows = table("site,cause,y", 1200, |random| {
        let (site, cause) = (random.random_range(1..=6), normal(random));
        format!("s{site},{cause},{}", cause * if site == 6 { -1.0 } else { 1.0 } + 0.3 * normal(random))
    });
    here.write("data.csv", rows);
    let metrics = here.train_own("run", &format!("{DATA}\nfolds = 'site'\ngroups = 'site'"), LINEAR);
    assert!(
        metrics["methods"]["causal-rep"]["folds"]["r2"].as_f64().unwrap() > 0.2
            && check(&metrics, "accuracy") == "ok"
    );
    for name in ["folds", "groups"] {
        assert!(check(&metrics, name) == "warning" && finding(&metrics, name).contains("site=s6"), "{name}");
    }
}

#[test]
fn a_confirmed_shortcut_is_the_same_thing_in_every_fold() {
    let here = Workspace::new();
    // Without the large site, the second word goes with the label more than the first does, and takes its number.
    let rows = table("site,text,y", 2400, |random| {
        let (site, label) =
            (["big", "big", "big", "b", "c"][random.random_range(0..5)], random.random_bool(0.5));
        let [first, second] = if site == "big" { [0.95, 0.6] } else { [0.6, 0.9] };
        let word = |word, share, random: &mut causalrep_data::Stream| {
            if label == random.random_bool(share) { word } else { "" }
        };
        let fillers = Vec::from_iter((0..6).map(|_| format!("w{}", random.random_range(0..300)))).join(" ");
        format!("{site},{} {fillers} {},{label}", word("alpha", first, random), word("omega", second, random))
    });
    here.write("data.csv", &rows);
    let data = "kind = 'text'\ntrain = 'data.csv'\nlabel = 'y'\nfolds = 'site'\nngrams = 1";
    let metrics = here.train_own("run", data, "--set pinpointer.shortcuts=[1] --set methods=['causal-rep']");
    assert!(metrics["confounder"]["factors"][0]["name"].as_str().unwrap().contains("alpha"));
    let table = here.read("run/rows.csv");
    let predicted = column(&table, "fold")
        .into_iter()
        .zip(column(&table, "prediction"))
        .filter(|(fold, _)| !fold.is_empty());
    let follows = predicted.zip(column(&rows, "text")).filter(|((fold, _), _)| *fold == "site=big");
    let follows = Vec::from_iter(follows.map(|((_, own), text)| (own == "true") == text.contains("omega")));
    assert!(10 * follows.iter().filter(|&&own| own).count() > 9 * follows.len());
}

#[test]
fn folds_are_of_the_rows_that_were_first_read() {
    let here = Workspace::new();
    here.write("data.csv", sites());
    let kept = here.train_own("run", &format!("{DATA}\nfolds = 'site'"), LINEAR);
    let config = Config::load(&here.path("run/config.toml"), &[]).unwrap();
    let (file, begun) = (here.path("data.csv"), here.path("changed/config.toml"));
    let replace = move |_: Progress| {
        if begun.exists() {
            std::fs::write(&file, "site,cause,y\n1,0,no\n").unwrap();
        }
    };
    train(&config, &Destination::Exactly(here.path("changed")), replace).unwrap();
    assert!(here.read("data.csv").lines().count() == 2 && here.metrics("changed")["folds"] == kept["folds"]);
}
