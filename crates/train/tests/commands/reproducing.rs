use serde_json::Value;

use crate::workspace::Workspace;

fn stored(here: &Workspace, list: &str) -> Vec<Value> {
    let stored: Value = serde_json::from_str(&here.read("reproduction/reproduction.json")).unwrap();
    assert_eq!(stored["format"], 1);
    stored[list].as_array().unwrap().clone()
}

fn studies(here: &Workspace) -> Vec<Value> {
    stored(here, "studies")
}

fn statuses(here: &Workspace, study: &str) -> Vec<Value> {
    let claims = stored(here, "claims").into_iter().filter(|claim| claim["study"] == study);
    claims.map(|claim| claim["status"].clone()).collect()
}

fn ours(study: &Value, names: [&str; 3]) -> f64 {
    let rows = study["rows"].as_array().unwrap();
    rows.iter().find(|row| row["names"] == Value::from(names)).unwrap()["spread"]["mean"].as_f64().unwrap()
}

#[test]
fn studies_add_up_on_one_page_and_missing_data_is_explained() {
    let here = Workspace::new();
    let printed = here.run("causalrep reproduce fig5a table-1 --seeds 4 --backend cpu").succeeded().stdout;
    let [toy, celeba] = &studies(&here)[..] else { panic!("{printed}") };
    let [method, plain, oracle] =
        [["five-features", "causal-rep"], ["five-features", "linear"], ["oracle", "linear"]]
            .map(|[case, method]| ours(toy, [case, method, "ood.r2"]));
    assert!((plain - 0.516).abs() < 0.04 && method > plain + 0.1 && oracle > method - 0.01, "{printed}");
    assert!(celeba["rows"].as_array().unwrap().is_empty());
    assert!(celeba["not_run"].to_string().contains("--data"), "{}", celeba["not_run"]);

    assert!(statuses(&here, "celeba") == ["not-run"; 7] && statuses(&here, "linear-example") == ["not-run"]);

    let printed = here.run("causalrep reproduce linear-example").succeeded().stdout;
    assert!(
        statuses(&here, "linear-example") == ["reproduced"] && printed.contains("1 reproduced"),
        "{printed}"
    );
    assert_ne!(statuses(&here, "toy-linear"), ["not-run"]);
    assert_eq!(studies(&here)[1..], [toy.clone(), celeba.clone()]);
    let page = here.read("reproduction/report.html");
    for part in [
        "Section 2.2.3",
        "0.672 ± 0.119",
        &format!("{method:.3}"),
        "<svg",
        "Not run",
        "toy-linear/report.html",
    ] {
        assert!(page.contains(part), "{part}");
    }
}

#[test]
fn the_penalty_is_judged_and_shown_and_one_seed_settles_nothing() {
    let here = Workspace::new();
    // As the first release wrote it, with no claims.
    let earlier = r#"{"name":"penalty","title":"Fig 11b","note":"","size":"quick, 2 seeds","not_run":[],"failures":0,"header":[],"rows":[],"panels":[],"scatters":[],"page":null}"#;
    here.write("reproduction/reproduction.json", format!(r#"{{"format":1,"studies":[{earlier}]}}"#));
    let small =
        ["data.rows=400", "data.test_rows=150", "data.resolution=16", "vae.steps=150", "vae.hidden=[32]"];
    let small = [
        &small[..],
        &["vae.latents=3", "vae.learning_rate=0.01", "penalty.probes=100", "vae.scoring_seconds=0"],
    ]
    .concat()
    .join(" --set ");
    here.run(&format!("causalrep reproduce autoencoders --seeds 1 --backend cpu --set {small}")).succeeded();
    let statuses = statuses(&here, "autoencoders");
    assert!(statuses.len() == 5 && statuses.iter().all(|status| status != "reproduced"), "{statuses:?}");
    assert!(statuses[0] != "not-run" && studies(&here)[0]["name"] == "penalty", "{statuses:?}");
    let page = here.read("reproduction/report.html");
    assert!(page.contains("vae on dSprites (rendered)") && page.contains("class=\"traversal\""));
}

#[test]
fn an_unknown_study_or_an_occupied_folder_is_refused() {
    let here = Workspace::new();
    here.run("causalrep reproduce toy-liner").failed(2, &["did you mean toy-linear?"]);
    assert!(here.run("causalrep reproduce --list").succeeded().stdout.contains("Fig 5a"));
    assert!(!here.path("reproduction").exists());
    here.write("mine/report.html", "precious");
    here.run("causalrep reproduce causation --out mine").failed(2, &["mine", "--out"]);
    assert_eq!(here.read("mine/report.html"), "precious");
}
