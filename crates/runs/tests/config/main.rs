//! Configs as people write them, and their mistakes.
#![cfg(test)]

mod migration;

use std::fs;

use causalrep_runs::config::{Auto, Form};
use causalrep_runs::{Config, RunDir};

const CLEAN: &str = "# café\n[data]\nkind = \"colored-mnist\"\nagreement = 0.8\n";

fn load(bytes: impl AsRef<[u8]>, overrides: &[&str]) -> Result<Config, String> {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("mine.toml");
    fs::write(&path, bytes).unwrap();
    let overrides: Vec<String> = overrides.iter().map(|&text| text.to_owned()).collect();
    Config::load(&path, &overrides).map_err(|error| error.to_string())
}

fn assert_mentions(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "{part:?} is not in: {message}");
    }
}

#[test]
fn a_mistake_in_the_file_gives_its_line_and_a_fix() {
    let cases = [
        ("label_nose = 0.1", "mine.toml:5", "did you mean `label_noise`?"),
        ("Label_Noise = 0.1", "mine.toml:5", "did you mean `label_noise`?"),
        ("latents = 4", "mine.toml:5", "belongs under [vae]"),
        ("seed = 4", "mine.toml:5", "belongs at the top"),
        ("label_noise = 25", "mine.toml:5", "write 0.25"),
        ("label_noise = nan", "mine.toml:5", "from 0.0 to 1.0"),
        ("label_noise = \"0.1\"", "mine.toml:5", "a number without quotes"),
        ("resolution = -3", "mine.toml:5", "a whole number"),
        ("classes = [3, 8]", "mine.toml:5", "square brackets"),
        ("classes = [[3], [3, 8]]", "mine.toml:5", "has 3 twice"),
        ("dir = “mnist”", "mine.toml:5", "straight quotes"),
        ("[pinpointer]\nkind = \"pca\"", "mine.toml:6", "did you mean `ppca`?"),
        ("[pinpointer]\nkind = \"vae\"\ndirections = 65", "mine.toml:7", "at most `vae.latents`"),
        ("train = \"a.csv\"", "mine.toml:5", "set `kind` to \"table\""),
        ("[training]\nlabel = \"y\"", "mine.toml:6", "belongs under [data]"),
        ("[pinpointer]\nkind = \"observed\"", "mine.toml:6", "add `columns"),
        ("[pinpointer]\ncolumns = \"site\"", "mine.toml:6", "kind = \"observed\""),
        ("[pinpointer]\nkind = [\"errors\", \"topic\"]", "mine.toml:6", "did you mean `topics`?"),
        ("[pinpointer]\nshortcuts = [0]", "mine.toml:6", "from 1 to"),
        ("[traning]", "mine.toml:5", "did you mean `training`?"),
    ];
    for (added, place, fix) in cases {
        assert_mentions(&load(format!("{CLEAN}{added}\n"), &[]).unwrap_err(), &[place, fix]);
    }
}

#[test]
fn a_mistake_in_an_override_names_the_override() {
    let cases = [
        ("data.agrement=0.5", "did you mean `agreement`?"),
        ("data.agreement=2", "from 0.0 to 1.0"),
        ("data.classes=[[3],", "not a TOML value"),
        ("agreement=0.5", "under [data]"),
        ("data.agreement", "KEY=VALUE"),
        ("methods=[\"contrastive\"]", "unsupervised = true"),
        ("format=4", "upgrade"),
        ("backend=3", "a word in quotes"),
        ("data.dir=", "is empty"),
    ];
    for (assignment, fix) in cases {
        assert_mentions(
            &load(CLEAN, &["seed=1", assignment]).unwrap_err(),
            &[&format!("--set {assignment}:"), fix],
        );
    }
}

#[test]
fn overrides_take_toml_values_and_bare_words_and_the_last_wins() {
    let overrides =
        ["data.classes=[[1, 7], [8]]", "objective.form=Eq67", "pinpointer.clusters = 3", "seed=1", "seed=2"];
    let config = load(CLEAN, &overrides).unwrap();
    assert_eq!(config.data.classes, [vec![1, 7], vec![8]]);
    assert_eq!((config.objective.form, config.pinpointer.clusters), (Form::Eq67, Auto(Some(3))));
    assert_eq!((config.seed, config.data.agreement), (2, 0.8));
}

#[test]
fn any_common_encoding_gives_the_same_config() {
    let utf16 = |unit: fn(u16) -> [u8; 2]| format!("\u{feff}{CLEAN}").encode_utf16().flat_map(unit).collect();
    let files: [Vec<u8>; 5] = [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")).into_bytes(),
        CLEAN.replace('\n', "\r").into_bytes(),
        CLEAN.chars().map(|letter| letter as u8).collect(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for bytes in files {
        assert_eq!(load(bytes, &[]), Ok(load(CLEAN, &[]).unwrap()));
    }
}

#[test]
fn files_that_are_not_configs_are_refused() {
    assert_mentions(&load("", &[]).unwrap_err(), &["no [data] section"]);
    assert_mentions(&load(vec![b'#'; 2 << 20], &[]).unwrap_err(), &["1 MiB"]);
    assert_mentions(&load(format!("a = {}", "[".repeat(100_000)), &[]).unwrap_err(), &["mine.toml"]);
}

#[test]
fn a_missing_file_falls_back_to_the_built_in_config() {
    assert_eq!(Config::load("colored_mnist_10.toml".as_ref(), &[]).unwrap().data.classes.len(), 10);
    let message = Config::load("coloured_mnist.toml".as_ref(), &[]).unwrap_err().to_string();
    assert_mentions(&message, &["did you mean colored_mnist.toml?"]);
}

#[test]
fn paths_follow_the_file_or_the_shell_and_the_stored_config_repeats_them() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("mine.toml");
    fs::write(&path, format!("{CLEAN}dir = \"digits\"")).unwrap();
    let config = Config::load(&path, &[]).unwrap();
    assert_eq!(config.data.dir, Some(dir.path().join("digits")));
    let overridden = Config::load(&path, &["data.dir=other".into()]).unwrap();
    assert_eq!(overridden.data.dir, Some(std::env::current_dir().unwrap().join("other")));

    let run = RunDir::create(&dir.path().join("run"), &config, "").unwrap();
    assert_eq!(Config::load(&run.path().join("config.toml"), &[]).unwrap(), config);
}

#[test]
fn the_users_files_are_found_from_the_config_and_stored_whole() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("mine.toml");
    let text =
        "[data]\nkind = 'array'\ntrain = 'x.npy'\nlabel = 'y.npy'\neval = { ood = ['a.npy', 'b.npy'] }";
    fs::write(&path, text).unwrap();
    let config = Config::load(&path, &["data.eval.here=c.npz".into()]).unwrap();
    let beside = |names: [&str; 2]| names.map(|name| dir.path().join(name)).to_vec();
    assert_eq!(
        (&config.data.train.as_ref().unwrap().0, &config.data.label),
        (&beside(["x.npy", "y.npy"]), &None)
    );
    assert_eq!(config.data.eval["ood"].0, beside(["a.npy", "b.npy"]));
    assert_eq!(config.data.eval["here"].0, [std::env::current_dir().unwrap().join("c.npz")]);

    let run = RunDir::create(&dir.path().join("run"), &config, "").unwrap();
    assert_eq!(Config::load(&RunDir::config_path(run.path()), &[]).unwrap(), config);
    assert_mentions(&load("[data]\nkind = 'table'", &[]).unwrap_err(), &["mine.toml:2", "needs `train"]);
}

#[test]
fn every_config_of_the_project_is_built_in() {
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../configs")).unwrap() {
        let name = entry.unwrap().file_name();
        // `paper` holds sweeps, which the tests of `reproduce` load.
        if !["paper", "Cargo.toml", "lib.rs"].iter().any(|other| name == *other) {
            Config::load(name.as_ref(), &[]).unwrap();
        }
    }
}

#[test]
fn a_built_in_config_is_found_under_its_folders_name_too() {
    for name in ["configs/toy_linear.toml", "./configs/toy_linear"] {
        assert_eq!(Config::load(name.as_ref(), &[]).unwrap().data.kind.to_string(), "toy-linear");
    }
    assert!(Config::load("elsewhere/toy_linear.toml".as_ref(), &[]).is_err());
}

#[test]
fn a_folder_in_use_is_never_written_to() {
    let dir = tempfile::tempdir().unwrap();
    let (path, config) = (dir.path().join("run"), Config::default());
    assert_eq!(RunDir::create_numbered(&path, &config, "").unwrap().path(), path);
    assert_mentions(
        &RunDir::create(&path, &config, "").unwrap_err().to_string(),
        &["already has files", "--out"],
    );
    assert_eq!(RunDir::create_numbered(&path, &config, "").unwrap().path(), dir.path().join("run-2"));
}
