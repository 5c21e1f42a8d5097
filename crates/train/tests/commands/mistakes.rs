use std::fs;

use crate::workspace::{QUICK, Workspace};

#[test]
fn bad_input_exits_with_2_before_anything_is_written() {
    let here = Workspace::new();
    fs::write(here.path("colored_mnist.toml"), "[data]\nkind = \"colored-mnist\"\nagrement = 0.8\n").unwrap();
    // A file of that name comes before the built-in config.
    here.run("train --config colored_mnist.toml")
        .failed(2, &["colored_mnist.toml:3", "did you mean `agreement`?"]);
    fs::remove_file(here.path("colored_mnist.toml")).unwrap();

    here.write_digits("few", 40, |_, _, digit| digit);
    let cases: [(&str, &[&str]); 7] = [
        ("--set data.agreement=90", &["--set data.agreement=90", "write 0.9"]),
        ("--set data.classes=[[1],[8]]", &["digit 1", "causalrep data fetch mnist"]),
        ("--set data.dir=nowhere", &["nowhere", "data.dir"]),
        ("--set data.dir=few", &["only 40 training rows"]),
        ("--set representation.hidden=[8192,8192,8192]", &["[representation]", "limit"]),
        ("--backend cuda", &["ndarray"]),
        ("--seed 18446744073709551615", &["--seed"]),
    ];
    for (options, mentions) in cases {
        here.run(&format!("train --config colored_mnist.toml {options}")).failed(2, mentions);
    }
    assert!(!here.path("runs").exists());
}

#[test]
fn an_occupied_folder_is_left_alone() {
    let here = Workspace::new();
    fs::create_dir(here.path("mine")).unwrap();
    fs::write(here.path("mine/metrics.json"), "precious").unwrap();
    for out in ["mine", "mine/metrics.json"] {
        here.run(&format!("train --config colored_mnist.toml --out {out}")).failed(2, &[out, "--out"]);
    }
    assert_eq!(fs::read_to_string(here.path("mine/metrics.json")).unwrap(), "precious");
    assert_eq!(fs::read_dir(here.path("mine")).unwrap().count(), 1);
}

#[test]
fn a_diverging_run_exits_with_1_and_names_the_step() {
    let here = Workspace::new();
    let layers = ["64"; 16].join(",");
    let options = format!("--set training.learning_rate=10 --set representation.hidden=[{layers}]");
    here.run(&format!("train --config colored_mnist.toml --backend cpu --out run {QUICK} {options}"))
        .failed(1, &["causal-rep diverged at step", "learning_rate"]);
    assert!(!here.path("run/metrics.json").exists());
}
