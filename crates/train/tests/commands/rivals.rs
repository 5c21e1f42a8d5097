use serde_json::json;

use crate::samples::{patients, reviews};
use crate::workspace::{Workspace, accuracy, check, worst};

#[test]
fn every_rival_beats_the_plain_network_where_colour_misleads() {
    let options = "--set methods=['xrm','jtt','eiil','group-dro','dfr','erm'] --set pinpointer.kind=none \
        --set training.steps=200 --set rivals.xrm_steps=150 --set data.resolution=8 --set data.label_noise=0.15";
    let metrics = Workspace::new().train("run", options);
    for method in ["xrm", "jtt", "eiil", "group-dro", "dfr"] {
        let (own, plain) = (worst(&metrics, method), worst(&metrics, "erm"));
        assert!(own > 0.55 && own > plain + 0.15, "{method}: {own} against {plain}");
    }
    assert_eq!(metrics["selection"]["with_group_labels"], json!(["group-dro", "dfr"]));
    assert_eq!((&metrics["judged"], check(&metrics, "method")), (&json!("xrm"), &json!("warning")));
}

#[test]
fn groups_reach_only_the_methods_that_are_marked_as_using_them() {
    let here = Workspace::new();
    here.write("rows.csv", patients(2000, 0.9, 0));
    here.write("other.csv", patients(500, 0.1, 1));
    let data = "kind = 'table'\ntrain = 'rows.csv'\ntest = 'other.csv'\nlabel = 'outcome'\nignore = ['id', 'stay']\ngroups = ['site']";
    let small = "--set training.steps=200 --set representation.hidden=[16]";
    let alone = here.train_own("alone", data, &format!("{small} --set methods=['causal-rep','jtt','erm']"));
    let told = here.train_own(
        "told",
        data,
        &format!("{small} --set methods=['causal-rep','jtt','erm','group-dro','dfr']"),
    );
    assert!(here.model("alone") == here.model("told"));
    assert_eq!(alone["methods"]["jtt"], told["methods"]["jtt"]);
    assert_eq!([&alone, &told].map(|run| &run["selection"]["used_group_labels"]), [false, true]);
    for method in ["group-dro", "dfr"] {
        assert!(accuracy(&told, method, "test") > accuracy(&told, "erm", "test") + 0.1, "{method}");
    }
    assert!(here.read("told/report.html").contains("group labels"));
}

#[test]
fn a_stored_rival_predicts_what_the_run_scored() {
    let here = Workspace::new();
    let apart = reviews(200, 0.5, 1);
    here.write("rows.csv", reviews(600, 0.9, 0));
    here.write("apart.csv", &apart);
    let data = "kind = 'text'\ntrain = 'rows.csv'\ntest = 'apart.csv'\nlabel = 'mood'";
    let metrics = here.train_own("run", data, "--set methods=['eiil'] --set training.steps=100");
    let predicted = here.run("causalrep predict run --input apart.csv").succeeded().stdout;
    let agree = |(guess, row): &(&str, &str)| guess.split(',').next() == row.rsplit(',').next();
    let right = predicted.lines().zip(apart.lines()).filter(agree).count();
    assert_eq!(right as f64 / 200.0, accuracy(&metrics, "eiil", "test"));

    here.run("train --config run.toml --set methods=['dfr']").failed(2, &["group labels", "data.groups"]);
    here.run("train --config toy_linear.toml --set methods=['jtt']").failed(2, &["need classes"]);
}
