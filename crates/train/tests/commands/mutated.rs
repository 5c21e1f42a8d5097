//! Every kind of file that a user or a run writes, damaged at random and read in this process.

use std::error::Error;
use std::fs;

use causalrep_data::table::TableOptions;
use causalrep_data::{EncoderChoice, Starter};
use causalrep_engine::{Compute, Config, Destination, Output, Predictor, check_data, train};
use causalrep_runs::RunDir;
use causalrep_runs::config::Backend;
use causalrep_runs::config::sweep::{Changes, Sweep};
use safetensors::Dtype;
use safetensors::tensor::TensorView;

use crate::mutation::{survives, survives_sealed};
use crate::samples::{gzip, npy, npz, patients, photos, reviews, signals, signals_npz};
use crate::workspace::Workspace;

const ROUNDS: usize = 200;

fn config(here: &Workspace, data: &str) -> Config {
    here.write("config.toml", format!("backend = 'cpu'\n[data]\n{data}"));
    Config::load(&here.path("config.toml"), &[]).unwrap()
}

#[test]
fn tables_texts_and_arrays() {
    let (here, table) = (Workspace::new(), patients(80, 0.9, 0));
    let object = |row| format!(r#"{{"a": {row}.5, "b": "v{}", "outcome": {}}}"#, row % 3, row % 2 == 0);
    let objects: Vec<String> = (0..80).map(object).collect();
    let (values, labels) = (Vec::from_iter((0..=255).cycle().take(80 * 12)), [0, 1].repeat(40));
    let tensors = [("x", vec![80, 12], &values), ("y", vec![80], &labels)]
        .map(|(name, shape, bytes)| (name, TensorView::new(Dtype::U8, shape, bytes).unwrap()));
    let [x, y] = signals(80, 0.9, false, 0);
    here.write("y.npy", y);
    let (rows, arrays) = ("kind = 'table'\nlabel = 'outcome'", "kind = 'array'");
    let cases: [(&str, &str, Vec<u8>); 11] = [
        ("rows.csv", rows, table.clone().into()),
        ("german.csv", rows, format!("Title\r\n{}", table.replace(',', ";").replace('.', ",")).into()),
        ("wide.csv", rows, format!("\u{feff}{table}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("rows.csv.gz", rows, gzip(table.as_bytes())),
        ("rows.jsonl", rows, objects.join("\n").into()),
        ("rows.json", rows, format!("[{}]", objects.join(",")).into()),
        ("texts.csv", "kind = 'text'\nlabel = 'mood'", reviews(80, 0.9, 0).into()),
        ("x.npy", "kind = 'array'\nlabel = 'y.npy'", x),
        ("signals.npz", arrays, signals_npz(80, 0.9, false, 0)),
        (
            "images.npz",
            arrays,
            npz(&[("x", npy("|u1", &[80, 2, 2, 3], &values)), ("y", npy("|u1", &[80], &labels))]),
        ),
        ("both.safetensors", arrays, safetensors::serialize(tensors, None).unwrap()),
    ];
    for (name, data, bytes) in cases {
        here.write(name, bytes);
        let (config, path) = (config(&here, &format!("{data}\ntrain = '{name}'")), here.path(name));
        survives(&path, ROUNDS, || {
            let (encoder, table) = (EncoderChoice::Auto, TableOptions::default());
            let _ = Starter { config_dir: &here.path(""), label: None, encoder, table }.config(&path);
            let _ = causalrep_data::read_matrix(&path, 1 << 20);
            check_data(&config)
        });
    }
}

#[test]
fn images_and_digits() {
    let here = Workspace::new();
    photos(&here, "photos", 0..12, 0.5);
    let (images, photo) = (
        config(&here, "kind = 'images'\ntrain = 'photos'"),
        fs::read_dir(here.path("photos/three")).unwrap(),
    );
    survives(&photo.map(|entry| entry.unwrap().path()).min().unwrap(), ROUNDS, || check_data(&images));
    here.write_digits("digits", 30, |_, _, digit| digit);
    let digits = config(&here, "kind = 'colored-mnist'\ndir = 'digits'");
    for name in ["digits/train-images-idx3-ubyte", "digits/t10k-labels-idx1-ubyte"] {
        survives(&here.path(name), ROUNDS, || check_data(&digits));
    }
}

#[test]
fn configs_and_stored_runs() {
    let here = Workspace::new();
    here.write("rows.csv", patients(80, 0.9, 0));
    let small = "kind = 'table'\ntrain = 'rows.csv'\nlabel = 'outcome'\n[representation]\nhidden = [3]\nfeatures = 2\n[training]\nsteps = 6\ncheck_every = 2\nbatch_size = 16";
    let (config, run) = (config(&here, small), here.path("run"));
    train(&config, &Destination::Exactly(run.clone()), |_| ()).unwrap();
    survives(&run.join("config.toml"), 5 * ROUNDS, || Config::load(&run.join("config.toml"), &[]));
    survives(&run.join("metrics.json"), ROUNDS, || RunDir::read_metrics(&run));
    survives(&run.join("model.safetensors"), 5 * ROUNDS, || {
        let predictor = Predictor::open(&run, &Compute::open(Backend::Cpu)?, |_| ())?;
        predictor.predict(&here.path("rows.csv"), &Output::Replacing(here.path("p.csv")))
    });

    here.write("sweep.toml", "config = 'config.toml'\nseeds = 2\n[cases.a]\nobjective.l2 = 0\n[grid]\ntraining.steps = [10, 20]\n[select]\nover = ['training.steps']\n[slurm]\ntime = '1:00'");
    survives(&here.path("sweep.toml"), ROUNDS, || Sweep::load(&here.path("sweep.toml"), &Changes::default()));

    // Stopped as soon as it has taken a step, so that the folder stays unfinished.
    let stopped = |dir: &str, step: usize| {
        let stop = move |progress: causalrep_engine::Progress| {
            if progress.step >= step {
                progress.stop()
            }
        };
        match train(&config, &Destination::Resuming(here.path(dir)), stop) {
            Err(causalrep_engine::Error::Stopped { .. }) | Ok(_) => Ok::<_, Box<dyn Error>>(()),
            Err(error) => Err(error.into()),
        }
    };
    stopped("stopped", 3).unwrap();
    let checkpoint = fs::read_dir(here.path("stopped/checkpoints"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .min()
        .unwrap();
    let seal = |bytes: &mut Vec<u8>| {
        bytes.truncate(bytes.len().saturating_sub(4));
        bytes.extend(crc32fast::hash(bytes).to_le_bytes());
    };
    survives_sealed(&checkpoint, ROUNDS, seal, || {
        let _ = fs::remove_dir_all(here.path("copy"));
        for name in ["config.toml", "log.jsonl"] {
            here.write(&format!("copy/{name}"), here.read(&format!("stopped/{name}")));
        }
        here.write(
            &format!("copy/checkpoints/{}", checkpoint.file_name().unwrap().display()),
            fs::read(&checkpoint)?,
        );
        stopped("copy", 5)
    });
}
