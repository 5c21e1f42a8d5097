//! `audit`, where the answer is known by construction.

use causalrep_data::stream;
use rand::RngExt;
use rand_distr::StandardNormal;
use serde_json::Value;

use crate::samples::{floats, normal, patients, reviews, table};
use crate::workspace::{QUICK, Workspace, check, names};

fn audit(here: &Workspace, options: &str) -> Value {
    serde_json::from_str(&here.run(&format!("causalrep audit {options} --json")).succeeded().stdout).unwrap()
}

fn score(feature: &Value, name: &str) -> [f64; 3] {
    ["low", "value", "high"].map(|end| feature[name][end].as_f64().unwrap())
}

#[test]
fn a_cause_outscores_a_bystander_given_the_factors_that_the_check_finds() {
    let (here, mut random) = (Workspace::new(), stream(0, "factors"));
    let mut text = (0..30).map(|j| format!("x{j},")).collect::<String>() + "y\n";
    for _ in 0..3000 {
        let mut normal = || random.sample::<f64, _>(StandardNormal);
        let factors = [normal(), normal()];
        let x: Vec<f64> = (0..30).map(|j| factors[j % 2] + 0.6 * normal()).collect();
        text += &format!(
            "{}{}\n",
            x.iter().map(|value| format!("{value:.4},")).collect::<String>(),
            x[0] + normal()
        );
    }
    here.write("data.csv", text);
    let found = audit(&here, "data.csv --label y --columns x0,x2 --html page.html");
    let audited = &found["representation"];
    assert_eq!(audited["predictive_check"]["chosen"], 2);
    // Its one fault is that the confounder is a guess.
    assert!(
        check(audited, "confirmed") == "warning"
            && audited["verdict"]["reasons"].as_array().unwrap().len() == 1
    );
    assert_eq!([&audited["features"][0]["rank"], &audited["features"][1]["rank"]], [1, 2]);
    // x2 goes with y through the first factor alone. For x0, Eq 21 is Var(x0) / 2σ² = 0.68.
    let [cause, bystander] = [0, 1].map(|j| score(&audited["features"][j], "conditional_pns"));
    assert!(cause[0] < cause[1] && cause[1] < cause[2] && (cause[1] - 0.68).abs() < 0.08, "{cause:?}");
    assert!(bystander[0] < 0.01 && bystander[2] < 0.15, "{bystander:?}");
    assert!(here.read("page.html").contains("held-out log-likelihood"));
}

#[test]
fn a_binary_feature_gets_the_papers_bounds() {
    let (here, mut random) = (Workspace::new(), stream(0, "binary"));
    let row = |_| {
        let z = random.random_bool(0.4);
        format!(
            "{},{},{}\n",
            u8::from(z),
            u8::from(random.random_bool(0.5)),
            u8::from(z ^ random.random_bool(0.2))
        )
    };
    here.write("data.csv", "z,other,y\n".to_owned() + &(0..12_000).map(row).collect::<String>());
    let found = audit(&here, "data.csv --label y --columns z");
    let bounds = &found["representation"]["features"][0]["bounds"];
    for (name, expected) in [("pns", 0.6), ("pn", 0.75), ("ps", 0.75)] {
        assert!((score(&bounds[name], "lower")[1] - expected).abs() < 0.025, "{name}");
    }
    assert!(bounds["class"] == "1" && bounds["caveat"].as_str().unwrap().contains("unconfirmed guess"));
    assert!(here.run("causalrep audit data.csv --label y --columns z").succeeded().stdout.contains("PN "));
    here.run("causalrep audit data.csv --label y --columns othr").failed(2, &["did you mean other?"]);
}

#[test]
fn embeddings_that_break_an_assumption_are_not_identified() {
    let here = Workspace::new();
    here.write("data.csv", patients(1000, 0.8, 0));
    let embed = |line: &str| {
        let marker: f64 = line.split(',').nth(3).unwrap().parse().unwrap();
        [marker, f64::from(line.contains("north")), 3.0, -2.0 * marker]
    };
    let values: Vec<f64> = here.read("data.csv").lines().skip(1).flat_map(embed).collect();
    here.write("z.npy", floats(4, &values));
    let data = "data.csv --label outcome --set pinpointer.kind=observed --set pinpointer.columns=site";
    let audited = &audit(&here, &format!("{data} --embeddings z.npy"))["representation"];
    assert_eq!([check(audited, "positivity"), check(audited, "observability")], ["warning"; 2]);
    let features = audited["features"].as_array().unwrap();
    let reasons: Vec<_> = features.iter().map(|feature| feature["reason"].as_str().unwrap()).collect();
    assert_eq!(
        reasons[..3],
        ["the other features determine it", "the confounder determines it", "it is constant"]
    );
    assert!(features.iter().all(|feature| feature["conditional_pns"].is_null()));
    assert!(score(&features[0], "unconditional_pns")[0] > 0.1 && features[1]["unconditional_pns"].is_null());

    here.write("short.npy", floats(4, &values[4..]));
    here.run(&format!("causalrep audit {data} --embeddings short.npy")).failed(2, &["999 rows", "1000"]);
}

#[test]
fn with_no_representation_the_shortcut_is_listed_first_under_trainings_number() {
    let here = Workspace::new();
    here.write("reviews.csv", reviews(1500, 0.9, 0));
    let found = audit(&here, "reviews.csv");
    assert!(
        names(&found["confounder"]["factors"][0]["top_inputs"]).contains(&"phone")
            && found["representation"].is_null()
    );
    let metrics = here.train_own(
        "run",
        "kind = 'text'\ntrain = 'reviews.csv'\nlabel = 'mood'",
        "--set training.steps=200",
    );
    assert_eq!(found["confounder"], metrics["confounder"]);

    here.write("other.csv", reviews(700, 0.8, 1));
    for (options, rows) in [("--run run", 0..400), ("other.csv --run run", 700..701)] {
        let audited = &audit(&here, options)["representation"];
        assert!(
            rows.contains(&audited["rows"].as_u64().unwrap()) && score(audited, "joint_pns")[0] > 0.2,
            "{options}"
        );
    }
}

#[test]
fn with_no_overlap_every_score_is_withheld() {
    let here = Workspace::new();
    here.train("run", &format!("{QUICK} --set data.agreement=1.0"));
    let audited = &audit(&here, "--run run")["representation"];
    assert_eq!(audited["verdict"]["status"], "not-identified");
    assert!(audited["joint_pns"].is_null() && audited["features"][0]["conditional_pns"].is_null());
}

const TOLD: &str = "data.csv --label y --columns z --set pinpointer.kind=observed --set pinpointer.columns=c";

#[test]
fn a_feature_that_only_follows_the_confounder_has_bounds_that_reach_zero() {
    let here = Workspace::new();
    let chance = |logit: f64| 1.0 / (1.0 + (-logit).exp());
    // So many rows that what ten strata leave of the confounding would show.
    let continuous = table("c,z,y", 20_000, |random| {
        let c = normal(random);
        format!(
            "{c},{},{}",
            u8::from(random.random_bool(chance(2.0 * c))),
            u8::from(random.random_bool(chance(3.0 * c)))
        )
    });
    let partly_known = table("c,z,u,y", 4000, |random| {
        let c = f64::from(random.random_bool(0.5));
        let known = if random.random_bool(0.1) { ["north", "south"][c as usize] } else { "" };
        let [z, y] = [0.25 + 0.5 * c, 0.1 + 0.5 * c].map(|share| u8::from(random.random_bool(share)));
        format!("{known},{z},{},{y}", normal(random))
    });
    for data in [continuous, partly_known] {
        here.write("data.csv", data);
        let feature = &audit(&here, TOLD)["representation"]["features"][0];
        let [low, _, high] = score(feature, "conditional_pns");
        assert!(score(&feature["bounds"]["pns"], "lower")[0] == 0.0 && low < 0.0 && high > 0.0, "{feature}");
        assert!(feature["bounds"]["caveat"].is_null());
    }
}

#[test]
fn sites_that_are_pooled_and_still_tell_the_label_give_a_warning() {
    let here = Workspace::new();
    let data = table("c,z,y", 6000, |random| {
        let site = random.random_range(0..150);
        let [z, y] = [(); 2].map(|()| u8::from(random.random_bool([0.15, 0.85][site % 2])));
        format!("s{site},{z},{y}")
    });
    here.write("data.csv", data);
    let found = audit(&here, TOLD);
    assert_eq!(check(&found["representation"], "adjustment"), "warning");
    assert!(found["confounder"]["factors"][0]["description"].as_str().unwrap().contains("87 rarest values"));
}
