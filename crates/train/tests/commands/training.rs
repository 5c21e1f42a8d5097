use std::fs;

use crate::workspace::{Outcome, QUICK, Workspace, accuracy, check, worst};

#[test]
fn the_main_job_ignores_colour_where_the_baselines_do_not() {
    let here = Workspace::new();
    let outcome = here.run("train --config colored_mnist.toml").succeeded();
    let run = "runs/colored_mnist-seed0";
    let metrics = here.metrics(run);
    assert!(worst(&metrics, "causal-rep") > 0.70, "{}", outcome.stdout);
    for baseline in ["erm", "vae"] {
        assert!(
            accuracy(&metrics, baseline, "test") > 0.85 && worst(&metrics, baseline) < 0.25,
            "{}",
            outcome.stdout
        );
    }
    assert_eq!((&metrics["format"], &metrics["verdict"]["status"]), (&1.into(), &"ok".into()));
    assert_eq!(metrics["confounder"]["factors"][0]["values"], 2);

    let shown = format!("{:.3}", accuracy(&metrics, "causal-rep", "ood"));
    for part in [shown.as_str(), "worst group", "Verdict: ok", "report.html"] {
        assert!(outcome.stdout.contains(part), "{part} is not in: {}", outcome.stdout);
    }
    let mut files: Vec<_> =
        fs::read_dir(here.path(run)).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    files.sort();
    let curves = "events.out.tfevents.causalrep";
    assert_eq!(
        files,
        [
            "config.toml",
            curves,
            "log.jsonl",
            "metrics.json",
            "model-erm.safetensors",
            "model.safetensors",
            "report.html",
            "rows.csv",
            "shortcuts.safetensors"
        ]
    );
    let report = fs::read_to_string(here.path(run).join("report.html")).unwrap();
    for part in
        [shown.as_str(), "This is what was adjusted for", "eigenvalue", "Conditional PNS", "positivity"]
    {
        assert!(report.contains(part), "{part}");
    }
}

#[test]
fn the_seed_alone_decides_the_model_bytes() {
    let here = Workspace::new();
    let options = "--seed 3 --set training.steps=40 --set vae.steps=60";
    let metrics = here.train("first", options);
    for (threads, out) in [("1", "one"), ("5", "five")] {
        let mut repeat = here.command(&format!("causalrep train --config first/config.toml --out {out}"));
        Outcome::of(repeat.env("RAYON_NUM_THREADS", threads)).succeeded();
        assert!(here.model(out) == here.model("first"), "{threads} threads");
        assert_eq!(here.metrics(out)["methods"], metrics["methods"]);
    }
    here.train("other", &options.replace("--seed 3", "--seed 4"));
    assert!(here.model("other") != here.model("first"));
}

#[test]
fn test_labels_reach_neither_the_model_nor_the_verdict() {
    let here = Workspace::new();
    here.write_digits("right", 3000, |_, _, digit| digit);
    here.write_digits("swapped", 3000, |is_test, _, digit| if is_test { 11 - digit } else { digit });
    let [right_run, swapped_run] = ["right", "swapped"].map(|data| {
        here.train(&format!("{data}-run"), &format!("--set data.dir={data} --set training.steps=150"))
    });
    assert!(here.model("right-run") == here.model("swapped-run"));
    for key in ["verdict", "selection", "confounder", "representation"] {
        assert_eq!(right_run[key], swapped_run[key]);
    }
    assert!(worst(&right_run, "causal-rep") > 0.6 && worst(&swapped_run, "causal-rep") < 0.4);
}

#[test]
fn full_agreement_is_not_identified() {
    let here = Workspace::new();
    for kind in ["vae", "ppca", "mixture"] {
        let metrics =
            here.train(kind, &format!("{QUICK} --set data.agreement=1.0 --set pinpointer.kind={kind}"));
        assert_eq!(metrics["verdict"]["status"], "not-identified");
        assert_eq!(check(&metrics, "overlap"), "not-identified");
        assert!(metrics["verdict"]["reasons"].to_string().contains("It was not adjusted for"));
    }
    // Noisy labels overlap with colour here, but the digit adds nothing to it.
    let metrics =
        here.train("digit", &format!("{QUICK} --set data.agreement=1.0 --set data.color_follows=digit"));
    assert_eq!([check(&metrics, "overlap"), check(&metrics, "signal")], ["ok", "not-identified"]);
}

#[test]
fn weak_assumptions_give_a_warning_or_worse() {
    let here = Workspace::new();
    assert_eq!(
        check(&here.train("thin", &format!("{QUICK} --set data.agreement=0.98")), "overlap"),
        "warning"
    );
    let vague = "--set pinpointer.kind=vae --set vae.variance=1000 --set pinpointer.clusters=1";
    assert_eq!(check(&here.train("vague", &format!("{QUICK} {vague}")), "pinpointed"), "not-identified");
    assert_eq!(
        check(&here.train("noise", &format!("{QUICK} --set data.label_noise=0.5")), "signal"),
        "not-identified"
    );
}

#[test]
fn with_no_shortcut_nothing_is_adjusted_and_nothing_is_lost() {
    let options = "--set data.color_follows=nothing --set data.label_noise=0 --set training.steps=400";
    let metrics = Workspace::new().train("run", options);
    assert_eq!(
        (check(&metrics, "pinpointed"), &metrics["confounder"]["adjusted"]),
        (&"ok".into(), &false.into())
    );
    assert!(worst(&metrics, "causal-rep") > worst(&metrics, "erm").max(0.98) - 0.01);
}

#[test]
fn every_choice_of_model_and_loss_learns_shape() {
    let here = Workspace::new();
    let choices = [
        "objective.form=eq67",
        "objective.form=eq21",
        "objective.form=softmax",
        "representation.kind=mlp",
        "readout.kind=linear",
        "pinpointer.kind=mixture",
        "pinpointer.clusters=1",
        "data.resolution=9",
    ];
    for choice in choices {
        let metrics = here.train(choice, &format!("{QUICK} --set {choice}"));
        assert!(worst(&metrics, "causal-rep") > 0.6, "{choice}: {}", worst(&metrics, "causal-rep"));
    }
}

#[test]
fn the_controls_run_beside_causal_rep() {
    let options = format!("{QUICK} --set methods=['causal-rep','erm-weighted','eq67-unweighted']");
    let metrics = Workspace::new().train("run", &options);
    assert!(worst(&metrics, "erm-weighted") > 0.6);
    assert!(worst(&metrics, "eq67-unweighted") < worst(&metrics, "causal-rep"));
}

#[test]
fn three_classes_give_three_clusters() {
    let here = Workspace::new();
    // Half of the 8s become a class of their own, so shape can get 75% of the rows right.
    here.write_digits("digits", 6000, |_, row, digit| if digit == 8 && row % 2 == 0 { 9 } else { digit });
    let options = "--set data.dir=digits --set data.classes=[[3],[8],[9]] --set data.label_noise=0";
    let metrics = here.train("run", &format!("{QUICK} {options}"));
    assert_eq!(metrics["confounder"]["factors"][0]["values"], 3);
    assert!(worst(&metrics, "causal-rep") > 0.6, "{}", worst(&metrics, "causal-rep"));
}
