use crate::samples::{patients, photos, reviews, signals};
use crate::workspace::{Workspace, check, worst};

const SHORT: &str =
    "--config unsupervised_mnist.toml --backend cpu --set training.steps=100 --set training.batch_size=64";

#[test]
fn features_learnt_without_labels_give_shape_and_not_colour() {
    let here = Workspace::new();
    here.run(&format!("train {SHORT} --set vae.steps=50 --out run")).succeeded();
    let metrics = here.metrics("run");
    assert_eq!(metrics["methods"].as_object().unwrap().len(), 10);
    // The weighted read-out alone gets far on any features, so those of an untrained network are the floor.
    let [ours, contrastive, untrained] =
        ["causal-rep", "contrastive-weighted", "untrained-weighted"].map(|method| worst(&metrics, method));
    assert!(ours > 0.7 && ours > untrained + 0.02, "{ours} against {untrained}");
    assert!(contrastive > untrained + 0.01, "{contrastive} against {untrained}");
    for method in ["contrastive", "subject-id", "vae", "untrained"] {
        assert!(worst(&metrics, &format!("{method}-weighted")) > worst(&metrics, method) + 0.1, "{method}");
    }
}

#[test]
fn labels_reach_the_read_out_alone() {
    let here = Workspace::new();
    let ([x, y], [_, other]) = (signals(600, 0.9, false, 0), signals(600, 0.9, false, 1));
    here.write("x.npy", x);
    let features = [("right", y), ("wrong", other)].map(|(name, labels)| {
        here.write(&format!("{name}.npy"), labels);
        let data = format!("kind = 'array'\ntrain = 'x.npy'\nlabel = '{name}.npy'\ntest_share = 0");
        here.train_own(
            name,
            &data,
            "--set unsupervised=true --set training.steps=50 --set representation.hidden=[16]",
        );
        let bytes = here.model(name);
        let tensors = safetensors::SafeTensors::deserialize(&bytes).unwrap();
        ["layers.0.weight", "layers.1.weight", "readout.weight"]
            .map(|name| tensors.tensor(name).unwrap().data().to_vec())
    });
    assert!(features[0][..2] == features[1][..2] && features[0][2] != features[1][2]);
}

#[test]
fn every_kind_of_file_with_no_label_trains_and_encodes() {
    let here = Workspace::new();
    here.write("rows.csv", patients(300, 0.9, 0));
    here.write("reviews.csv", reviews(300, 0.9, 0));
    here.write("x.npy", &signals(300, 0.9, false, 0)[0]);
    photos(&here, "photos", 0..300, 0.5);
    let cases = [
        ("table", "rows.csv", "--set data.ignore=id"),
        ("text", "reviews.csv", "--set data.text=review"),
        ("array", "x.npy", "--set objective.form=eq67 --set views.count=3"),
        ("images", "photos", "--set data.resolution=14 --set views.flip=true --set views.noise=0.05"),
    ];
    for (kind, input, options) in cases {
        let small = "--set unsupervised=true --set training.steps=60 --set training.batch_size=32 --set representation.features=4";
        let metrics = here.train_own(
            kind,
            &format!("kind = '{kind}'\ntrain = '{input}'"),
            &format!("{small} {options}"),
        );
        assert_eq!(check(&metrics, "signal"), "ok", "{kind}: {}", metrics["verdict"]);
        let code = here.run(&format!("causalrep encode {kind} --input {input}")).succeeded().stdout;
        assert!(code.lines().count() == 301 && code.lines().next().unwrap().ends_with('4'), "{kind}");
        here.run(&format!("causalrep predict {kind} --input {input}")).failed(2, &["causalrep encode"]);
        here.run(&format!("train --config {kind}/config.toml --out {kind}-again")).succeeded();
        assert!(here.model(kind) == here.model(&format!("{kind}-again")), "{kind}");
    }
}

#[test]
fn a_config_that_cannot_work_is_refused_before_anything_is_written() {
    let here = Workspace::new();
    here.write("rows.csv", patients(100, 0.9, 0));
    here.write("rows.toml", "unsupervised = true\n[data]\nkind = 'table'\ntrain = 'rows.csv'");
    let cases: [(&str, &[&str]); 9] = [
        ("rows.toml --set views.shift=2", &["views.shift", "mask, noise"]),
        ("rows.toml --set views.mask=0 --set views.noise=0", &["changes nothing"]),
        ("rows.toml --set methods=['causal-rep','contrastive']", &["nothing to compare"]),
        ("rows.toml --set pinpointer.kind=errors", &["needs labels"]),
        ("unsupervised_mnist.toml --set methods=['erm']", &["trains on labels"]),
        ("unsupervised_mnist.toml --set views.shift=9", &["half the side"]),
        ("unsupervised_mnist.toml --set training.batch_size=8000", &["InfoNCE", "limit"]),
        ("colored_mnist.toml --set methods=['contrastive']", &["unsupervised = true"]),
        ("colored_mnist.toml --set views.count=3", &["unsupervised = true"]),
    ];
    for (arguments, mentions) in cases {
        here.run(&format!("train --backend cpu --config {arguments}")).failed(2, mentions);
    }
    assert!(!here.path("runs").exists());
}
