//! Pretrained encoders, from `init` to `predict`, and the user's own embeddings.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::models::{self, REFERENCE, picture};
use crate::samples::{floats, npy, npz};
use crate::workspace::{Outcome, Workspace, accuracy};

/// 80 pictures of over 64 pixels a side, whose label is whether they are wide, and as many texts.
pub fn write_rows(here: &Workspace) {
    fs::create_dir(here.path("pictures")).unwrap();
    let mut table = String::from("path,text,label\n");
    for row in 0..80 {
        let [width, height] = if row % 2 == 0 { [130 + row, 66] } else { [66, 130 + row] };
        picture(&here.path("pictures"), width, height);
        let words =
            (0..7).map(|place| ["very", "not"][(row as usize) >> place & 1]).collect::<Vec<_>>().join(" ");
        table += &format!(
            "pictures/{width}x{height}.bmp,{words} {},{}\n",
            "good ".repeat(row as usize % 9),
            row % 2
        );
    }
    here.write("rows.csv", table);
}

pub fn install(model: tempfile::TempDir, at: PathBuf) {
    for file in fs::read_dir(&model).unwrap().map(|entry| entry.unwrap().path()) {
        let target = at.join(file.file_name().unwrap());
        fs::create_dir_all(&at).unwrap();
        fs::rename(&file, target).unwrap();
    }
}

fn numbers(csv: &str) -> Vec<f64> {
    csv.lines().skip(1).flat_map(|line| line.split(',')).filter_map(|cell| cell.parse().ok()).collect()
}

#[track_caller]
fn assert_same_numbers(found: &str, expected: &str, tolerance: f64) {
    let [found, expected] = [found, expected].map(numbers);
    assert!(!found.is_empty() && found.len() == expected.len());
    assert!(
        found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < tolerance),
        "{found:?} against {expected:?}"
    );
}

/// Every family gives on `backend` what it gives on the CPU.
pub fn assert_embeds_like_the_cpu(backend: &str) {
    let here = Workspace::new();
    write_rows(&here);
    here.write("few.csv", here.read("rows.csv").lines().take(4).collect::<Vec<_>>().join("\n"));
    for (family, column) in
        [("mpnet", "text"), ("siglip", "text"), ("siglip", "path"), ("dinov2", "path"), ("resnet", "path")]
    {
        let model = models::tiny(family);
        let [found, expected] = [backend, "cpu"].map(|backend| {
            let line = format!("causalrep embed few.csv --column {column} --backend {backend} --encoder");
            // With one cache, the second would only read what the first wrote.
            Outcome::of(here.command(&line).arg(model.path()).env("CAUSALREP_CACHE", here.path(backend)))
                .succeeded()
                .stdout
        });
        assert_same_numbers(&found, &expected, 1e-3);
    }
}

#[test]
fn init_chooses_an_encoder_for_photographs_and_offers_one_for_text() {
    let here = Workspace::new();
    write_rows(&here);
    crate::samples::photos(&here, "digits", 0..20, 0.5);
    here.write("reviews.csv", crate::samples::reviews(60, 0.5, 0));
    let config =
        |arguments: &str| here.run(&format!("causalrep init {arguments} --force")).succeeded().stdout;
    let photos = config("rows.csv");
    assert!(photos.contains("\nencoder = \"facebook/dinov2-small\"") && photos.contains("88 MB"), "{photos}");
    assert!(config("reviews.csv").contains("# encoder = \"sentence-transformers/"));
    assert!(!config("digits").contains("encoder") && !config("rows.csv --encoder none").contains("encoder"));

    // A config with no encoder needs no network, and a download that fails is a failed run.
    let train = |options: &str| {
        let line = format!("train --config rows.toml --backend cpu --set training.steps=5 {options}");
        Outcome::of(here.command(&line).env("HF_HUB_OFFLINE", "0").env("HF_ENDPOINT", "http://"))
    };
    config("rows.csv");
    train("").failed(1, &["could not download", "facebook/dinov2-small"]);
    train("--set data.encoder=none --out pixels").succeeded();
    assert!(here.read("pixels/report.html").contains("data:image/jpeg"));
}

#[test]
fn a_run_predicts_in_the_precision_that_it_was_trained_in() {
    let here = Workspace::new();
    write_rows(&here);
    install(models::tiny("dinov2"), here.path("model"));
    here.run("causalrep init rows.csv --encoder model").succeeded();
    let train = "train --config rows.toml --backend cpu --set data.fit=crop --set data.precision=int8";
    here.run(&format!("{train} --set training.encoder_blocks=1")).failed(2, &["data.precision", "f32"]);
    here.run(&format!("{train} --out run")).succeeded();
    let embedded =
        |options: &str| here.run(&format!("causalrep embed rows.csv {options}")).succeeded().stdout;
    let [exact, narrow] =
        ["f32", "int8"].map(|name| embedded(&format!("--encoder model --column path --precision {name}")));
    assert_same_numbers(&narrow, &exact, 0.3);
    assert_ne!(numbers(&narrow), numbers(&exact));
    assert_eq!(numbers(&embedded("--run run")), numbers(&narrow));
}

#[test]
fn a_run_keeps_its_resolution_and_finds_a_moved_encoder() {
    let here = Workspace::new();
    write_rows(&here);
    install(models::tiny("dinov2"), here.path("model"));
    here.run("causalrep init rows.csv --encoder model").succeeded();
    here.run(
        "train --config rows.toml --backend cpu --out run --set data.resolution=24 --set training.steps=100",
    )
    .succeeded();
    assert!(accuracy(&here.metrics("run"), "causal-rep", "test") > 0.9);
    assert!(
        here.read("run/report.html").contains("data:image/jpeg")
            && here.read("run/config.toml").contains("format = 3")
    );
    let file = causalrep_runs::ModelFile::read(&here.path("run")).unwrap();
    assert_eq!((file.format, file.encoder.unwrap().preparation.resolution), (4, Some(24)));

    let before = here.run("causalrep predict run --input rows.csv").succeeded().stdout;
    fs::rename(here.path("model"), here.path("moved")).unwrap();
    fs::remove_dir_all(here.path("cache")).unwrap();
    here.run("causalrep predict run --input rows.csv").failed(2, &["not there", "--encoder"]);
    assert_eq!(here.run("causalrep predict run --input rows.csv --encoder moved").succeeded().stdout, before);
    here.run("causalrep encode run --input pictures --encoder moved --out z.npy").succeeded();
    here.run("causalrep export run --onnx run.onnx --encoder moved").succeeded();
    for file in ["run/model.safetensors", "run.onnx"].map(|name| std::fs::read(here.path(name)).unwrap()) {
        assert!(!String::from_utf8_lossy(&file).contains(&*here.path("").to_string_lossy()));
    }
    // The export has told the cache where it now is.
    assert_eq!(here.run("causalrep predict run --input rows.csv").succeeded().stdout, before);
    install(models::tiny("resnet"), here.path("other"));
    here.run("causalrep predict run --input rows.csv --encoder other").failed(2, &["are not those"]);
}

#[test]
fn embed_writes_what_the_original_gives() {
    let here = Workspace::new();
    install(models::tiny("siglip"), here.path("model"));
    install(models::tiny("mpnet"), here.path("words"));
    here.write("texts.txt", format!("not good film\n{}{}\nbad\n", "very ".repeat(9), "bad good ".repeat(30)));
    here.write("paths.csv", "path\n53x40.bmp\n31x46.bmp\n");
    picture(&here.path(""), 53, 40);
    picture(&here.path(""), 31, 46);
    for (data, key) in [("texts.txt", "texts"), ("paths.csv", "pictures")] {
        let found = here.run(&format!("causalrep embed {data} --encoder model")).succeeded().stdout;
        let expected = REFERENCE["siglip"][key].as_array().unwrap().iter().map(Value::to_string);
        assert_same_numbers(&found, &format!("\n{}", expected.collect::<Vec<_>>().join(",")), 5e-3);
    }
    here.run("causalrep embed texts.txt --encoder model --out e.npy").succeeded();
    assert_eq!(causalrep_data::array::Array::open(&here.path("e.npy"), None).unwrap().shape(), [3, 12]);
    for (arguments, words) in [
        ("texts.txt --encoder model --out e.npy", "--force"),
        ("texts.txt --encoder words --resolution 8", "leave out --resolution"),
        ("paths.csv --encoder model --prefix a", "leave out --prefix"),
        ("paths.csv --encoder model --resolution 5000", "at most 1024"),
        ("paths.csv --encoder model --column file", "no column `file`"),
        ("absent.csv --encoder model", "absent.csv"),
    ] {
        here.run(&format!("causalrep embed {arguments}")).failed(2, &[words]);
    }
}

#[test]
fn own_embeddings_are_shown_as_their_pictures_or_texts() {
    let here = Workspace::new();
    write_rows(&here);
    let x: Vec<f64> =
        (0..80).flat_map(|row| [f64::from(row % 2) + f64::from(row).sin(), f64::from(row % 7)]).collect();
    let y: Vec<u8> = (0..80).map(|row| row % 2).collect();
    here.write("x.npz", npz(&[("x", floats(2, &x)), ("y", npy("|u1", &[80], &y))]));
    let line = |row: usize| format!("{},{},<row {row}> of them,{}\n", x[2 * row], x[2 * row + 1], y[row]);
    here.write("x.csv", format!("e0,e1,note,label\n{}", String::from_iter((0..80).map(line))));
    here.write(
        "notes.txt",
        String::from_iter((0..80).map(|row| format!("<row {row}> of them\r\n"))) + "\r\n",
    );

    let array = "kind = 'array'\ntrain = 'x.npz'";
    let short = "--set training.steps=10 --set representation.hidden=[4]";
    here.train_own("plain", array, short);
    assert!(here.read("plain/report.html").contains("x[0]"));
    for (name, data, shown) in [
        ("paths", format!("{array}\nshow = 'rows.csv'"), "data:image/jpeg"),
        ("lines", format!("{array}\nshow = 'notes.txt'"), "&#60;row "),
        ("column", "kind = 'table'\ntrain = 'x.csv'\nlabel = 'label'\nshow = 'note'".into(), "&#60;row "),
    ] {
        here.train_own(name, &data, short);
        let page = here.read(&format!("{name}/report.html"));
        assert!(page.contains(shown) && !page.contains("x[0]"), "{name}");
    }
    assert!(here.model("paths") == here.model("plain"));
    // The column is not an input, so new rows need not have it.
    here.write("new.csv", "e0,e1\n1,2\n");
    here.run("causalrep predict column --input new.csv").succeeded();
    here.write("notes.txt", "one\ntwo\n");
    here.run("train --config lines.toml").failed(2, &["notes.txt", "has 2 rows", "has 80"]);
    here.run("train --config lines.toml --set data.show=absent.txt").failed(2, &["absent.txt", "data.show"]);
}

/// Each was trained on [`write_rows`] with a model of `models`, and must predict as it did.
#[test]
fn stored_runs_with_encoders_predict_as_they_did() {
    for (run, name, model) in [
        ("format-1/bert", "bert", models::bert()),
        ("format-1/resnet", "resnet", models::resnet()),
        ("format-2/bert", "prompted", models::tiny("bert with a prompt")),
        ("format-2/dinov2", "dinov2", models::tiny("dinov2")),
        ("format-2/tuned", "prompted", models::tiny("bert with a prompt")),
    ] {
        let here = Workspace::new();
        let run = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored").join(run);
        write_rows(&here);
        // A stored run keeps its own length, whatever this says.
        models::write_json(
            model.path(),
            "tokenizer_config.json",
            serde_json::json!({ "model_max_length": 5 }),
        );
        install(model, here.path(&format!("cache/models/example--{name}/main")));
        for absent in ["modules.json", "1_Pooling/config.json", "sentence_bert_config.json"] {
            here.write(&format!("cache/models/example--{name}/main/{absent}.absent"), "");
        }
        let found =
            Outcome::of(here.command("causalrep encode --input rows.csv").arg(&run)).succeeded().stdout;
        assert_same_numbers(&found, &fs::read_to_string(run.join("features.csv")).unwrap(), 1e-3);
    }
}

/// The tiny model's words mean nothing, so the right answers come from its embeddings, by brute force.
#[test]
fn siglip_names_factors_and_tells_which_phrase_fits_an_image() {
    let here = Workspace::new();
    // The first column says which of two pictures a row shows.
    picture(&here.path(""), 130, 66);
    picture(&here.path(""), 30, 150);
    let row = |row: usize| {
        format!("{},{},{},{}\n", row % 2, row % 7, ["130x66.bmp", "30x150.bmp"][row % 2], row / 2 % 2)
    };
    here.write("rows.csv", format!("a,b,path,label\n{}", String::from_iter((0..80).map(row))));
    install(models::tiny("siglip"), here.path("siglip"));
    let words = ["good", "bad", "very", "not", "very bad", "not good", "good good good", "bad not"];
    here.write("words.txt", words.join("\r\n"));
    here.write("phrases.txt", words.map(|word| format!("a photo of a {word}\n")).concat());
    let [pictures, phrases] = ["rows.csv --column path", "phrases.txt"].map(|rows| {
        let values =
            numbers(&here.run(&format!("causalrep embed {rows} --encoder siglip")).succeeded().stdout);
        let unit = |row: &[f64]| Vec::from_iter(row.iter().map(|value| value / dot(row, row).sqrt()));
        Vec::from_iter(values.chunks(12).map(unit))
    });
    let data = "[data]\nkind = 'table'\ntrain = 'rows.csv'\nlabel = 'label'\nshow = 'path'\ntest_share = 0\n[pinpointer]\nnamer = 'siglip'";
    let first_factor = |keys: &str| {
        here.write("run.toml", format!("{data}\n{keys}"));
        let audit = here.run("causalrep audit run.toml --json").succeeded().stdout;
        serde_json::from_str::<Value>(&audit).unwrap()["confounder"]["factors"][0].take()
    };

    let lead = |word: &usize| {
        let of_picture =
            |(row, picture): (usize, &Vec<f64>)| dot(picture, &phrases[*word]) * [1.0, -1.0][row % 2];
        pictures.iter().enumerate().map(of_picture).sum::<f64>()
    };
    let mut order = Vec::from_iter(0..words.len());
    order.sort_by(|a, b| lead(a).total_cmp(&lead(b)));
    let mut expected = [order[0], order[7]].map(|word| words[word]);
    let named = first_factor("word_list = 'words.txt'\nkind = 'two-valued'");
    let mut found = Vec::from_iter(named["name"].as_str().unwrap().split(" ↔ "));
    found.sort_unstable();
    expected.sort_unstable();
    assert_eq!(found, expected);

    let pairs = (0..8).flat_map(|first| (0..first).map(move |second| [first, second]));
    for pair in pairs.take(10) {
        let keys = format!(
            "kind = 'none'\nphrases = {:?}",
            pair.map(|word| format!("a photo of a {}", words[word]))
        );
        let prefers_first =
            |picture: &&Vec<f64>| dot(picture, &phrases[pair[0]]) > dot(picture, &phrases[pair[1]]);
        if pictures.iter().filter(prefers_first).count() % 80 == 0 {
            here.write("run.toml", format!("{data}\n{keys}"));
            here.run("causalrep audit run.toml").failed(2, &["describes all of 80 images"]);
        } else {
            let factor = first_factor(&keys);
            assert!(
                factor["source"] == "phrases" && factor["values"] == 2 && factor["treatment"] == "adjusted"
            );
        }
    }
    here.run("causalrep audit run.toml --set pinpointer.namer=example/absent").failed(2, &["example/absent"]);
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[test]
fn a_fine_tuned_encoder_is_scored_stored_and_kept_only_if_it_helps() {
    let here = Workspace::new();
    install(models::tiny("mpnet"), here.path("model"));
    install(models::tiny("resnet"), here.path("resnet"));
    // The label is whether the first two words are the same. There are too many texts for a linear head to learn by heart.
    let row = |row: usize| {
        let word = |place: usize| ["good", "bad"][row >> place & 1];
        let rest = Vec::from_iter((2..7).map(|place| ["very", "not"][row >> place & 1])).join(" ");
        format!("{} {} {rest},{}\n", word(0), word(1), word(0) == word(1))
    };
    here.write("rows.csv", format!("text,label\n{}", String::from_iter((0..600).map(row))));
    let data = "kind = 'text'\ntrain = 'rows.csv'\ntest = 'rows.csv'\nlabel = 'label'\nencoder = 'model'";
    let train = |name: &str, rate: f64| {
        let options =
            format!("--set training.encoder_blocks=1 --set training.encoder_learning_rate={rate:e}");
        let metrics = here.train_own(name, data, &format!("--set pinpointer.kind=none {options}"));
        let file = causalrep_runs::ModelFile::read(&here.path(name)).unwrap();
        (metrics, file.encoder.unwrap().tuned_blocks)
    };
    let loss = |run: &str| {
        let predicted = here.run(&format!("causalrep predict {run} --input rows.csv")).succeeded().stdout;
        let of_row =
            |(row, line): (usize, &str)| -numbers(&format!("\n{line}"))[usize::from(row % 4 % 3 == 0)].ln();
        let right = predicted.lines().skip(1).enumerate().filter(|&pair| of_row(pair) < 2_f64.ln()).count();
        (predicted.lines().skip(1).enumerate().map(of_row).sum::<f64>() / 600.0, right as f64 / 600.0)
    };
    let (frozen, none) = train("frozen", 1e-8);
    let (tuned, blocks) = train("tuned", 0.01);
    assert_eq!((none, blocks), (None, Some(1)), "{}", tuned["notes"]);
    assert!(
        frozen["notes"].to_string().contains("stays frozen")
            && tuned["methods"]["erm"] == frozen["methods"]["erm"]
    );
    let [before, after] = ["frozen", "tuned"].map(loss);
    assert!(before.1 < 0.95 && after.1 > 0.99 && after.0 < 0.5 * before.0, "{after:?} against {before:?}");
    assert_eq!(
        [before.1, after.1],
        [&frozen, &tuned].map(|metrics| accuracy(metrics, "causal-rep", "test-all"))
    );

    here.run("causalrep export tuned --onnx tuned.onnx").failed(2, &["fine-tuned"]);
    for (setting, cause) in [
        ("training.encoder_blocks=9", "cannot be 9"),
        ("data.encoder=resnet", "cannot be 1"),
        ("data.encoder=none", "needs `data.encoder`"),
    ] {
        here.run(&format!("train --config tuned.toml --set training.encoder_blocks=1 --set {setting}"))
            .failed(2, &[cause]);
    }
}

#[test]
fn the_cache_of_embeddings_stays_within_its_limit() {
    let here = Workspace::new();
    install(models::tiny("mpnet"), here.path("model"));
    let embed = |rows: usize, prefix: &str| {
        here.write("texts.txt", String::from_iter((0..rows).map(|row| format!("good {row}\n"))));
        let line = format!("causalrep embed texts.txt --encoder model --prefix {prefix}");
        let found = Outcome::of(here.command(&line).env("CAUSALREP_EMBEDDINGS_MB", "1")).succeeded().stdout;
        assert_eq!(found.lines().count(), rows + 1);
        let files = fs::read_dir(here.path("cache/embeddings/v2")).unwrap();
        Vec::from_iter(files.map(|file| file.unwrap().metadata().unwrap().len()))
    };
    embed(100, "very");
    assert_eq!(embed(100, "not").len(), 2);
    let sizes = embed(30_000, "bad");
    assert!((1 << 19..=1 << 20).contains(&sizes.iter().sum::<u64>()), "{sizes:?}");
    assert!(embed(10_000, "good").iter().all(|size| !sizes.contains(size)));
}
