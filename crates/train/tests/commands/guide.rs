//! Runs `docs/guide.md`, on generated files with the names that it uses.

use crate::disentangling::sensors;
use crate::samples::{patients, photos, reviews, signals, signals_npz};
use crate::workspace::Workspace;

#[test]
fn every_command_of_the_guide_runs() {
    let here = Workspace::new();
    for (name, agreement, seed) in
        [("patients", 0.9, 0), ("other-hospital", 0.1, 1), ("new-patients", 0.5, 2)]
    {
        here.write(&format!("{name}.csv"), patients(600, agreement, seed));
    }
    here.write("reviews.csv", reviews(600, 0.9, 0));
    here.write("new-reviews.txt", "good1 good2\n\nbad3 and 未知\n");
    here.write("signals.npz", signals_npz(600, 0.9, false, 0));
    here.write("new-signals.npy", &signals(10, 0.5, false, 1)[0]);
    here.write("sensors.csv", sensors(300, 0.7, 0));
    photos(&here, "photos", 0..200, 0.9);
    photos(&here, "new-photos", 200..210, 0.5);

    let guide = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/guide.md")).unwrap();
    for block in guide.split("```").skip(1).step_by(2) {
        // A config to save starts with its name.
        if let Some(config) = block.strip_prefix("toml\n# ") {
            here.write(config.lines().next().unwrap(), format!("# {config}"));
        }
        for line in block.strip_prefix("sh\n").unwrap_or_default().lines() {
            let line = line.split(" #").next().unwrap();
            let shorter = match line.starts_with("train") {
                true if line.contains("sensors") => "--set vae.steps=100",
                true => "--set training.steps=100",
                false => "",
            };
            here.run(&format!("{line} {shorter}")).succeeded();
        }
    }
    for (kind, rows) in [("patients", 600), ("reviews", 3), ("photos", 10), ("signals", 10)] {
        assert_eq!(here.read(&format!("{kind}-predicted.csv")).lines().count(), rows + 1, "{kind}");
    }
}
