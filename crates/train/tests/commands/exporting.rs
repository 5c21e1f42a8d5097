//! The `export` command. What its graphs compute is tested with onnxruntime, in `crates/python/tests`.

use std::fs;

use crate::samples::patients;
use crate::workspace::Workspace;

#[test]
fn export_names_the_graphs_ends_and_overwrites_nothing() {
    let here = Workspace::new();
    here.write("patients.csv", patients(200, 0.9, 0));
    here.run("causalrep init patients.csv --label outcome").succeeded();
    here.run("train --config patients.toml --set training.steps=5 --set representation.kind=mlp --out run")
        .succeeded();
    here.write("model.onnx", "mine");
    here.run("causalrep export run --onnx model.onnx").failed(2, &["model.onnx", "--force"]);
    assert_eq!(here.read("model.onnx"), "mine");

    let printed = here.run("causalrep export run --onnx model.onnx --force").succeeded().stdout;
    for end in ["categories: string [batch, ", "features: float32 [batch, 20]", "prediction: string [batch]"]
    {
        assert!(printed.contains(end), "{printed}");
    }
    // The weights of two layers of 256.
    assert!(fs::metadata(here.path("model.onnx")).unwrap().len() > 4 * 256 * 256);
    here.run("causalrep export absent --onnx other.onnx").failed(2, &["absent", "finished run"]);
    assert!(!here.path("other.onnx").exists());
}
