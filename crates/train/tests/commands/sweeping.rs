use std::fs;
use std::time::SystemTime;

use serde_json::{Value, json};

use crate::samples::patients;
use crate::workspace::{Workspace, accuracy};

/// A folder whose `study/base.toml` trains in a moment.
pub fn study() -> Workspace {
    let here = Workspace::new();
    here.write("study/rows.csv", patients(400, 0.9, 0));
    here.write("study/away.csv", patients(200, 0.1, 1));
    here.write(
        "study/base.toml",
        "backend = 'cpu'\n[data]\nkind = 'table'\ntrain = 'rows.csv'\ntest = 'away.csv'\nlabel = 'outcome'\n\
         ignore = ['stay']\n[pinpointer]\nkind = 'observed'\ncolumns = 'site'\n[representation]\nhidden = [8]\n\
         [training]\nsteps = 30",
    );
    here
}

pub fn summary(here: &Workspace, out: &str) -> Value {
    serde_json::from_str(&here.read(&format!("{out}/results.json"))).unwrap()
}

pub fn written(here: &Workspace, out: &str, run: usize) -> SystemTime {
    fs::metadata(here.path(&format!("{out}/runs/{run}/metrics.json"))).unwrap().modified().unwrap()
}

#[test]
fn a_grid_gives_the_means_of_single_runs_and_a_larger_one_makes_only_what_is_new() {
    let here = study();
    let printed =
        here.run("causalrep sweep study/base.toml --grid objective.form=eq21,eq67 --seeds 2").succeeded();
    let [first, second] = [0, 1].map(|seed| {
        here.run(&format!(
            "train --config study/base.toml --set objective.form=eq67 --seed {seed} --out {seed}"
        ))
        .succeeded();
        accuracy(&here.metrics(&seed.to_string()), "causal-rep", "test")
    });
    let (mean, sd) = ((first + second) / 2.0, (first - second).abs() / 2_f64.sqrt());
    let line = here.read("sweeps/base/results.csv").lines().nth(3).unwrap().to_owned();
    let cells: Vec<&str> = line.split(',').collect();
    assert_eq!(cells[..2], ["eq67", "causal-rep (group labels)"]);
    assert!(
        (cells[2].parse::<f64>().unwrap() - mean).abs() + (cells[3].parse::<f64>().unwrap() - sd).abs()
            < 1e-12
    );
    for text in [printed.stdout, here.read("sweeps/base/results.md"), here.read("sweeps/base/report.html")] {
        assert!(text.contains(&format!("{mean:.3} ± {sd:.3}")), "{text}");
    }
    assert!(here.read("sweeps/base/results.tex").contains(&format!("{mean:.3} $\\pm$ {sd:.3}")));

    // As if an earlier release had stored it, without a key that has a default.
    here.write(
        "sweeps/base/tasks/1.toml",
        here.read("sweeps/base/tasks/1.toml").replace("patience = 5\n", ""),
    );
    let before = [1, 2, 3, 4].map(|run| written(&here, "sweeps/base", run));
    let wider = here.run("causalrep sweep study/base.toml --grid objective.form=softmax,eq21,eq67 --seeds 2");
    assert!(wider.succeeded().stderr.contains("6 runs: 4 finished, 2 to do"));
    assert_eq!([1, 2, 3, 4].map(|run| written(&here, "sweeps/base", run)), before);
    assert_eq!(here.read("sweeps/base/runs.csv").lines().count(), 1 + 6 * 2);
}

#[test]
fn a_failure_is_listed_and_counted_and_made_again_only_on_request() {
    let here = study();
    here.write(
        "study/grid.toml",
        "config = 'base.toml'\nseeds = 1\n[grid]\ndata.train = ['rows.csv', 'late.csv']",
    );
    let sweep = |options: &str| here.run(&format!("causalrep sweep study/grid.toml --out out {options}"));
    let first = sweep("");
    assert!(first.code == Some(1) && first.stderr.contains("1 of 2 runs failed"), "{}", first.stderr);
    assert!(first.stdout.contains("Failed: data.train = late.csv, seed 0") && first.stdout.contains("erm"));

    here.write("study/late.csv", patients(400, 0.9, 2));
    let (before, second) = (written(&here, "out", 1), sweep(""));
    assert!(
        second.code == Some(1) && second.stderr.contains("1 failed before, 0 to do"),
        "{}",
        second.stderr
    );
    assert!(summary(&here, "out")["failures"][0]["reason"].as_str().unwrap().contains("late.csv"));
    sweep("--retry").succeeded();
    assert_eq!((written(&here, "out", 1), &summary(&here, "out")["failures"]), (before, &json!([])));

    // A run that was stopped together with its sweep is no failure.
    fs::remove_file(here.path("out/runs/2/metrics.json")).unwrap();
    assert!(sweep("").succeeded().stderr.contains("1 finished, 1 to do"));
}

#[test]
fn settings_are_chosen_on_validation_rows_whatever_the_test_rows_say() {
    let here = study();
    // With its labels swapped, this file rewards the worse model.
    let swapped =
        patients(200, 0.5, 1).replace(",ill", ",x").replace(",healthy", ",ill").replace(",x", ",healthy");
    here.write("study/swapped.csv", swapped);
    here.write(
        "study/grid.toml",
        "config = 'base.toml'\nseeds = 2\nshow = 'worst.accuracy'\n[grid]\n'data.test' = ['away.csv', 'swapped.csv']\n\
         training.learning_rate = [1e-8, 0.03]\n[set]\ntraining.averaging = 0\n[select]\nover = 'training.learning_rate'",
    );
    let printed = here.run("causalrep sweep study/grid.toml --out out").succeeded().stdout;
    let results = summary(&here, "out");
    let rows = results["rows"].as_array().unwrap();
    assert!(rows.len() == 4 && rows.iter().all(|row| row["chosen"] == json!(["0.03"])), "{printed}");
    assert!(rows[2]["figures"][0]["mean"].as_f64().unwrap() < 0.3 && printed.contains("held-out"));

    // Weighting takes away what the plain network gains from the shortcut.
    let plain = &here.metrics("out/runs/2")["validation"]["erm"];
    assert!(plain["weighted_score"].as_f64().unwrap() < plain["score"].as_f64().unwrap() - 0.05, "{plain}");
}

#[test]
fn the_users_text_stays_text_in_every_format() {
    let here = study();
    let name = r"=1+<b>|\input{x}_%";
    here.write(
        "study/grid.toml",
        format!("title = '{name}'\nseeds = 1\n[cases.'{name}']\nconfig = 'base.toml'"),
    );
    here.run("causalrep sweep study/grid.toml --out out").succeeded();
    assert!(here.read("out/results.csv").contains(&format!("\n'{name},erm")));
    assert!(here.read("out/results.md").contains(r"| =1+\<b\>\|\\input{x}\_% |"));
    assert!(here.read("out/results.tex").contains(r"=1+$<$b$>$$|$\textbackslash{}input\{x\}\_\% &"));
    assert!(!here.read("out/report.html").contains("<b>"));
}

#[test]
fn a_mistake_is_refused_with_its_place_before_anything_runs() {
    let here = study();
    let cases: [(&str, &str, &[&str]); 13] = [
        ("[grid]\ntraining.step = [1]", "", &["grid.toml:3", "did you mean `steps`?"]),
        ("[grid]\ntraining.steps = [\n1,\n0]", "", &["grid.toml:5", "from 1 to"]),
        ("[grid]\ntraining.steps = 5", "", &["grid.toml:3", "[set]"]),
        ("[grid]\ntraining.steps = [5, 5]", "", &["5 twice"]),
        ("[grid]\nseed = [1, 2]", "", &["`seeds`"]),
        ("[grid]\ntraining.steps = [5]", "--set training.steps=6", &["--grid"]),
        ("show = 'test.acuracy'", "", &["grid.toml:2", "test.accuracy"]),
        ("[select]\nover = 'readout.ridge'", "", &["grid.toml:3", "not in the grid"]),
        ("[select]\nby = 'test.accuracy'", "", &["grid.toml:3", "weighted-score"]),
        ("[select]\nover = 'objective.max_weight'", "--grid objective.max_weight=1,9", &["adjusts least"]),
        ("[select]\nover = 'data.test_share'", "--grid data.test_share=0.1,0.2", &["cannot be compared"]),
        ("", "--seeds 1000000", &["20000"]),
        ("", "--out study", &["not the folder of a sweep"]),
    ];
    for (body, options, mentions) in cases {
        here.write("study/grid.toml", format!("config = 'base.toml'\n{body}"));
        here.run(&format!("causalrep sweep study/grid.toml {options}")).failed(2, mentions);
    }
    assert!(!here.path("sweeps").exists() && !here.path("study/sweep.lock").exists());

    fs::create_dir(here.path("busy")).unwrap();
    let lock = fs::File::create(here.path("busy/sweep.lock")).unwrap();
    lock.lock().unwrap();
    here.run("causalrep sweep study/grid.toml --out busy").failed(2, &["another sweep"]);
}

#[test]
fn the_example_of_the_manual_runs() {
    let manual = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/sweeps.md")).unwrap();
    let here = Workspace::new();
    here.write("example.toml", manual.split("```toml").nth(1).unwrap().split("```").next().unwrap());
    here.write_digits("digits", 200, |_, _, digit| digit);
    let small =
        "--seeds 1 --backend cpu --set data.dir=digits --set data.resolution=6 --set training.steps=2";
    here.run(&format!("causalrep sweep example.toml {small}")).succeeded();
    assert_eq!(summary(&here, "sweeps/example")["rows"].as_array().unwrap().len(), 8);
}
