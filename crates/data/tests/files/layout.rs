//! The shape of the crate.

use std::fs;
use std::path::{Path, PathBuf};

/// The `.rs` files of a module, which is a folder or one file.
fn sources(module: &Path) -> Vec<PathBuf> {
    match fs::read_dir(module) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => vec![module.with_extension("rs")],
    }
}

#[test]
fn a_module_imports_only_from_those_before_it() {
    let order = "error notes random wording spelling inflation cache http store rows array pictures table documents \
                 paths survey read features load";
    let order: Vec<&str> = order.split(' ').collect();
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    assert_eq!(fs::read_dir(&root).unwrap().count(), order.len() + 1, "a module is missing from the order");
    for (place, module) in order.iter().enumerate() {
        for file in sources(&root.join(module)) {
            let text = fs::read_to_string(&file).unwrap();
            let code = String::from_iter(text.lines().filter(|line| !line.trim_start().starts_with("//")));
            // A name that is imported from the crate's root is in no order, so it fails too.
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
