//! The shape of the engine, and of `data` beneath it.

use std::fs;
use std::path::{Path, PathBuf};

use causalrep_engine::{Config, Method, Metrics, Scores, Status};

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|extension| extension != "rs") => Vec::new(),
        Err(_) => vec![path.with_extension("rs")],
    }
}

/// A name that is imported from the crate's root is in no order, so it fails too.
fn assert_imports_follow(order: &str, source: &str) {
    let order: Vec<&str> = order.split(' ').collect();
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(source);
    assert_eq!(fs::read_dir(&root).unwrap().count(), order.len() + 1, "a module is missing from the order");
    for (place, module) in order.iter().enumerate() {
        for file in sources(&root.join(module)) {
            let text = fs::read_to_string(&file).unwrap();
            let code = String::from_iter(text.lines().filter(|line| !line.trim_start().starts_with("//")));
            for path in code.split("crate::").skip(1) {
                let names = match path.strip_prefix('{') {
                    Some(list) => list.split('}').next().unwrap(),
                    None => path.split([':', ';']).next().unwrap(),
                };
                for name in names.split(',').map(str::trim) {
                    assert!(order[..=place].contains(&name), "{} imports {name}", file.display());
                }
            }
        }
    }
}

#[test]
fn a_module_of_the_engine_imports_only_from_those_before_it() {
    let order = "error losses backend monitor threads rows linear training model pinpoint setup score apply methods judge \
                 folds store audit run bindings";
    assert_imports_follow(order, "src");
}

#[test]
fn data_flows_from_survey_to_read_to_features() {
    let order = "error notes random wording limits spelling private text inflation cache http store rows array pictures table \
                 documents paths survey read features originals load";
    assert_imports_follow(order, "../data/src");
}

#[test]
fn the_types_of_its_public_fields_are_its_own_to_name() {
    let run = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1/array");
    let metrics: Metrics = serde_json::from_slice(&fs::read(run.join("metrics.json")).unwrap()).unwrap();
    let config = Config::load(&run.join("config.toml"), &[]).unwrap();
    assert_eq!(config.data.kind, causalrep_engine::config::DataKind::Array);
    assert!(matches!(metrics.methods[&Method::CausalRep]["test"], Scores::Classes { .. }));
    assert_eq!(metrics.verdict.status == Status::Ok, metrics.verdict.reasons.is_empty());
}
