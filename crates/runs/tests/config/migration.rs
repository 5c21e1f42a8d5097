//! Configs of earlier formats, and the keys that today's has retired.

use causalrep_runs::Config;
use causalrep_runs::config::sweep::{Changes, Sweep};
use causalrep_runs::config::{FactorId, Method, RecipeKind};

use crate::{assert_mentions, load};

const TABLE: &str = "[data]\nkind = 'table'\ntrain = 'rows.csv'\n";
const SPRITES: &str = "[data]\nkind = 'dsprites'\n";

#[test]
fn a_retired_key_is_refused_with_its_successor() {
    for (text, parts) in [
        (format!("{TABLE}[pinpointer]\nkeep = [1]"), ["mine.toml:5", "`pinpointer.shortcuts`"]),
        (format!("format = 3\n{TABLE}[pinpointer]\ndrop = []"), ["mine.toml:6", "`pinpointer.causes`"]),
        (format!("{SPRITES}[support_vae]\nbeta = 1"), ["mine.toml:3", "box-vae"]),
        (format!("methods = ['Support-VAE']\n{SPRITES}"), ["mine.toml:1", "box-vae"]),
    ] {
        assert_mentions(&load(text, &[]).unwrap_err(), &parts);
    }
    // The file is stored data, but a flag is not.
    let refused = load(format!("format = 1\n{TABLE}"), &["pinpointer.keep=1"]).unwrap_err();
    assert_mentions(&refused, &["--set pinpointer.keep=1", "`pinpointer.shortcuts`"]);
    let suggested = load(format!("methods = ['suport-vae']\n{SPRITES}"), &[]).unwrap_err();
    assert!(!suggested.contains("support-vae") && !Config::json_schema().contains("\"support-vae\""));
}

#[test]
fn an_earlier_format_is_migrated_with_a_note_and_written_as_todays() {
    let keys = "[pinpointer]\nkeep = 2\nshortcuts = ['site']\ndrop = [1]";
    let in_file = load(format!("format = 1\n{TABLE}{keys}"), &[]).unwrap();
    let in_flags = ["pinpointer.keep=2", "pinpointer.shortcuts=site", "pinpointer.drop=[1]", "format=2"];
    for config in [in_file, load(TABLE, &in_flags).unwrap()] {
        assert_eq!(config.pinpointer.shortcuts.0, [FactorId::Number(2), FactorId::Name("site".into())]);
        assert_eq!(config.pinpointer.causes.0, [FactorId::Number(1)]);
        assert_mentions(&config.notes.join(" "), &["today's methods", "`pinpointer.keep` is read as"]);
        assert_mentions(&config.resolved().unwrap(), &["format = 3"]);
        assert!(load(config.resolved().unwrap(), &[]).unwrap().notes.is_empty());
    }
}

#[test]
fn box_vae_takes_the_place_of_support_vae_and_the_others_keep_their_recipe() {
    let text =
        format!("format = 1\nmethods = ['support-vae', 'vae', 'box-vae']\n{SPRITES}[support_vae]\nbeta = 1");
    let config = load(text, &[]).unwrap();
    assert_eq!(config.methods(), [Method::BoxVae, Method::Vae]);
    assert_eq!((config.recipe(), config.vae.steps), (RecipeKind::Published, 5000));
}

#[test]
fn mistakes_in_an_earlier_format_keep_their_line_and_a_later_format_is_named_first() {
    let mistaken = load(format!("format = 1\n{TABLE}[pinpointer]\nkeep = []\ntopic = 3"), &[]).unwrap_err();
    assert_mentions(&mistaken, &["mine.toml:7", "did you mean `topics`?"]);
    let quoted = load(format!("format = '1'\n{TABLE}[pinpointer]\nkeep = []"), &[]).unwrap_err();
    assert_mentions(&quoted, &["mine.toml:1", "whole number"]);
    let later = load(format!("format = 4\nunheard_of = 1\n{TABLE}"), &[]).unwrap_err();
    assert_mentions(&later, &["mine.toml:1", "upgrade causalrep"]);
}

#[test]
fn an_earlier_format_keeps_the_estimator_that_its_values_chose() {
    for (keys, earlier, today) in [
        ("", None, None),
        ("[objective]\nl2 = 5e-5\nform = 'partial-r2'\n[readout]\nridge = 0.1", None, Some(false)),
        ("[objective]\nl2 = 1e-3", Some(false), Some(false)),
        ("[representation]\nkind = 'linear'", None, None),
        ("[objective]\nweighted = true", Some(true), Some(false)),
        ("[representation]\nkind = 'mlp'", Some(false), Some(false)),
    ] {
        for (format, expected) in [("format = 1", earlier), ("", today)] {
            let config = load(format!("{format}\n{TABLE}{keys}"), &[]).unwrap();
            assert_eq!(config.cross_validate(), expected, "{format} {keys}");
            // A sweep hands each run its config as text.
            assert_eq!(load(config.resolved().unwrap(), &[]).unwrap().cross_validate(), expected);
        }
    }
    let clash = format!("{TABLE}[objective]\nform = 'eq67'\n[training]\ncross_validate = true");
    assert_eq!(load(format!("format = 1\n{clash}"), &[]).unwrap().cross_validate(), Some(false));
    assert_mentions(&load(clash, &[]).unwrap_err(), &["mine.toml:7", "objective.form"]);
}

#[test]
fn the_keys_of_an_earlier_sweep_are_migrated_too() {
    let dir = tempfile::tempdir().unwrap();
    let sweep = |format: &str| {
        let path = dir.path().join("sweep.toml");
        let text = format!("{format}\nconfig = 'adult.toml'\n[grid]\npinpointer.keep = [1, 2]");
        std::fs::write(&path, text).unwrap();
        Sweep::load(&path, &Changes::default()).map_err(|error| error.to_string())
    };
    assert_eq!(sweep("format = 1").unwrap().cells[1].config.pinpointer.shortcuts.0, [FactorId::Number(2)]);
    assert_mentions(&sweep("").unwrap_err(), &["`pinpointer.shortcuts`"]);
    assert_mentions(&sweep("format = 3").unwrap_err(), &["upgrade causalrep"]);
}
