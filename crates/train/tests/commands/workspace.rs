use std::fs;
use std::path::PathBuf;
use std::process::Command;

use causalrep_datasets::{Digits, Mnist};
use serde_json::Value;

/// Settings that skip the baselines and the VAE, for tests about something else.
pub const QUICK: &str = "--set training.steps=200 --set pinpointer.kind=ppca --set methods=['causal-rep']";

/// An empty working folder with its own download cache.
pub struct Workspace(tempfile::TempDir);

pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn failed(&self, code: i32, mentions: &[&str]) {
        assert_eq!((self.code, self.stdout.as_str()), (Some(code), ""), "{}", self.stderr);
        for part in mentions {
            assert!(self.stderr.contains(part), "{part:?} is not in: {}", self.stderr);
        }
    }
}

impl Workspace {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// `line` is split at spaces, and starts with `train` or `causalrep`.
    pub fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let is_train = words.next() == Some("train");
        let mut command = Command::new(if is_train {
            env!("CARGO_BIN_EXE_train")
        } else {
            env!("CARGO_BIN_EXE_causalrep")
        });
        command.args(words).current_dir(self.0.path()).env("CAUSALREP_CACHE", self.path("cache"));
        command.env("HF_HOME", self.path("hub")).env("HF_HUB_OFFLINE", "1").env_remove("HF_HUB_CACHE");
        command
    }

    pub fn run(&self, line: &str) -> Outcome {
        Outcome::of(&mut self.command(line))
    }

    /// Runs `line` under a limit of the shell's, such as `-v 1000000`.
    pub fn run_limited(&self, limit: &str, line: &str) -> Outcome {
        let (inner, mut shell) = (self.command(line), Command::new("sh"));
        shell
            .args(["-c", &format!("ulimit {limit} && exec \"$@\""), "sh"])
            .arg(inner.get_program())
            .args(inner.get_args());
        // Each thread reserves address space, so their number must not depend on the machine.
        Outcome::of(
            shell
                .current_dir(self.0.path())
                .env("CAUSALREP_CACHE", self.path("cache"))
                .env("RAYON_NUM_THREADS", "2"),
        )
    }

    /// Trains the default config on the CPU with these options, and returns its metrics.
    #[track_caller]
    pub fn train(&self, out: &str, options: &str) -> Value {
        self.run(&format!("train --config colored_mnist.toml --backend cpu --out {out} {options}"))
            .succeeded();
        self.metrics(out)
    }

    /// Writes a config with this body under `[data]`, trains it on the CPU into `name`, and returns its metrics.
    #[track_caller]
    pub fn train_own(&self, name: &str, data: &str, options: &str) -> Value {
        self.write(&format!("{name}.toml"), format!("[data]\n{data}"));
        self.run(&format!("train --config {name}.toml --backend cpu --out {name} {options}")).succeeded();
        self.metrics(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn metrics(&self, run: &str) -> Value {
        serde_json::from_slice(&fs::read(self.path(run).join("metrics.json")).unwrap()).unwrap()
    }

    pub fn model(&self, run: &str) -> Vec<u8> {
        fs::read(self.path(run).join("model.safetensors")).unwrap()
    }

    /// Writes the first `rows` embedded digits of each half as IDX files. `label(is test, row, digit)` labels them.
    pub fn write_digits(&self, folder: &str, rows: usize, label: impl Fn(bool, usize, u8) -> u8) {
        let mnist = Mnist::embedded().unwrap();
        fs::create_dir(self.path(folder)).unwrap();
        for (half, Digits { images, labels }) in [("train", mnist.train), ("t10k", mnist.test)] {
            let rows = rows.min(labels.len());
            let header = |words: &[usize]| {
                words.iter().flat_map(|&word| (word as u32).to_be_bytes()).collect::<Vec<u8>>()
            };
            let mut pixels = header(&[0x803, rows, 28, 28]);
            let mut digits = header(&[0x801, rows]);
            for (row, &digit) in labels.iter().enumerate().take(rows) {
                pixels.extend(images.image(row).iter());
                digits.push(label(half == "t10k", row, digit as u8));
            }
            fs::write(self.path(folder).join(format!("{half}-images-idx3-ubyte")), pixels).unwrap();
            fs::write(self.path(folder).join(format!("{half}-labels-idx1-ubyte")), digits).unwrap();
        }
    }
}

pub fn accuracy(metrics: &Value, method: &str, split: &str) -> f64 {
    metrics["methods"][method][split]["accuracy"].as_f64().unwrap()
}

pub fn worst(metrics: &Value, method: &str) -> f64 {
    ["test", "balanced", "ood"].map(|split| accuracy(metrics, method, split)).into_iter().fold(1.0, f64::min)
}

pub fn check<'a>(result: &'a Value, name: &str) -> &'a Value {
    &result["verdict"]["checks"].as_array().unwrap().iter().find(|check| check["name"] == name).unwrap()["status"]
}

/// `causal-rep` and `erm` are right on the very same rows of every split, since no resample parts them.
#[track_caller]
pub fn assert_same_predictions(metrics: &Value) {
    for (split, scores) in metrics["methods"]["causal-rep"].as_object().unwrap() {
        assert_eq!(scores["groups"], metrics["methods"]["erm"][split]["groups"]);
        assert_eq!(
            scores["against_plain"]["accuracy"],
            serde_json::json!({ "value": 0.0, "low": 0.0, "high": 0.0 })
        );
    }
}

/// The finding of a check.
pub fn finding<'a>(result: &'a Value, name: &str) -> &'a str {
    let checks = result["verdict"]["checks"].as_array().unwrap();
    checks.iter().find(|check| check["name"] == name).unwrap()["finding"].as_str().unwrap()
}

/// A column of a CSV file with no quoted cells.
pub fn column<'a>(text: &'a str, name: &str) -> Vec<&'a str> {
    let place = text.lines().next().unwrap().split(',').position(|own| own == name).unwrap();
    text.lines().skip(1).map(|line| line.split(',').nth(place).unwrap()).collect()
}

/// The names in a list of terms.
pub fn names(terms: &Value) -> Vec<&str> {
    terms.as_array().unwrap().iter().map(|term| term["name"].as_str().unwrap()).collect()
}
