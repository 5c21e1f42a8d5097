//! `audit`, where the answer is known by construction.

use causalrep_data::stream;
use rand::RngExt;
use rand_distr::StandardNormal;
use serde_json::Value;

use crate::samples::{floats, patients, reviews};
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
    assert_eq!(
        (&audited["predictive_check"]["chosen"], &audited["verdict"]["status"]),
        (&2.into(), &"ok".into())
    );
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
    assert_eq!(bounds["class"], "1");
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
    assert_eq!(reasons[..3], ["the other features determine it", "C determines it", "it is constant"]);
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
