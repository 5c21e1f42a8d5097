//! Shortcuts in embeddings, shortcuts that the user describes, their names, and causes that must be left alone.

use causalrep_data::stream;
use rand::RngExt;
use serde_json::Value;

use crate::samples::{floats, normal, npy, npz, reviews};
use crate::workspace::{Workspace, accuracy, check, names};

const ARRAY: &str = "kind = 'array'\ntrain = 'train.npz'\neval = { ood = 'ood.npz' }";
const TEXT: &str = "kind = 'text'\ntrain = 'train.csv'\neval = { ood = 'ood.csv' }\nlabel = 'mood'";
const WIDTH: usize = 48;

/// Generated embeddings. Each class, and each value of each shortcut, has a direction, and all are mixed.
#[derive(Clone, Copy)]
struct Embeddings {
    classes: usize,
    shortcuts: usize,
    agreement: f64,
    /// Of a class's direction, in standard deviations of the noise.
    strength: f64,
    label_noise: f64,
}

const PAIR: Embeddings =
    Embeddings { classes: 2, shortcuts: 1, agreement: 0.95, strength: 2.0, label_noise: 0.0 };

impl Embeddings {
    fn npz(self, rows: usize, seed: u64) -> Vec<u8> {
        let mut random = stream(0, "mixing");
        let mixing: Vec<f64> = (0..WIDTH * WIDTH).map(|_| normal(&mut random)).collect();
        let mut random = stream(seed, "embeddings");
        let mut x = Vec::new();
        let mut y = Vec::new();
        for _ in 0..rows {
            let class = random.random_range(0..self.classes);
            let mut sources: Vec<f64> = (0..WIDTH).map(|_| normal(&mut random)).collect();
            let mut unless = |chance: f64| match random.random_bool(chance) {
                true => (class + random.random_range(1..self.classes)) % self.classes,
                false => class,
            };
            sources[class] += self.strength;
            for shortcut in 1..=self.shortcuts {
                sources[shortcut * self.classes + unless(1.0 - self.agreement)] += 4.5;
            }
            y.push(unless(self.label_noise) as u8);
            x.extend(
                mixing.chunks(WIDTH).map(|row| row.iter().zip(&sources).map(|(a, b)| a * b).sum::<f64>()),
            );
        }
        npz(&[("x", floats(WIDTH, &x)), ("y", npy("|u1", &[rows], &y))])
    }

    /// In `ood`, no shortcut ever agrees with the class.
    fn write(self, here: &Workspace) {
        here.write("train.npz", self.npz(4000, 0));
        here.write("ood.npz", Self { agreement: 0.0, ..self }.npz(1500, 1));
    }
}

fn in_use(metrics: &Value) -> Vec<&Value> {
    let factors = metrics["confounder"]["factors"].as_array().unwrap().iter();
    factors.filter(|factor| factor["treatment"] == "adjusted" || factor["treatment"] == "removed").collect()
}

fn removed(metrics: &Value) -> Vec<&str> {
    metrics["confounder"]["removed_inputs"].as_array().unwrap().iter().filter_map(Value::as_str).collect()
}

fn array(width: usize, x: &[f64], y: &[u8]) -> Vec<u8> {
    npz(&[("x", floats(width, x)), ("y", npy("|u1", &[y.len()], y))])
}

#[test]
fn shortcuts_within_the_classes_are_found_and_erased() {
    let here = Workspace::new();
    // From the class's direction alone, the best accuracy is 0.92 for two classes and 0.82 for four.
    for (name, recipe, values, least) in [
        ("pair", PAIR, vec![2], 0.88),
        ("two", Embeddings { shortcuts: 2, agreement: 0.9, ..PAIR }, vec![2, 2], 0.86),
        ("many", Embeddings { classes: 4, agreement: 0.9, ..PAIR }, vec![4], 0.75),
    ] {
        recipe.write(&here);
        let metrics =
            here.train_own(name, ARRAY, "--set pinpointer.kind=within-class --set training.steps=200");
        let found: Vec<_> =
            in_use(&metrics).iter().map(|factor| factor["values"].as_u64().unwrap()).collect();
        let directions: u64 = values.iter().map(|count| count - 1).sum();
        assert_eq!(
            (found, &metrics["confounder"]["erased_directions"]),
            (values, &directions.into()),
            "{name}"
        );
        let [ours, plain] = ["causal-rep", "erm"].map(|method| accuracy(&metrics, method, "ood"));
        assert!(ours > least && plain < least - 0.2, "{name}: {ours} against {plain}");
    }
}

#[test]
fn a_shortcut_of_four_values_is_one_candidate_on_every_draw() {
    let here = Workspace::new();
    for seed in 2..10 {
        here.write("train.npz", Embeddings { classes: 4, agreement: 0.9, ..PAIR }.npz(4000, seed));
        let audit =
            here.run("causalrep audit train.npz --json --set pinpointer.kind=within-class").succeeded();
        let audit: Value = serde_json::from_str(&audit.stdout).unwrap();
        assert_eq!(Vec::from_iter(in_use(&audit).iter().map(|factor| &factor["values"])), [4], "{seed}");
    }
}

#[test]
fn auto_searches_the_users_embeddings_and_a_network_stores_its_erasure() {
    let here = Workspace::new();
    PAIR.write(&here);
    let metrics = here.train_own("run", ARRAY, "--set representation.hidden=[16] --set training.steps=300");
    assert!(
        accuracy(&metrics, "causal-rep", "ood") > 0.85 && metrics["confounder"]["erased_directions"] == 1
    );
    let predicted = here.run("causalrep predict run --input ood.npz").succeeded().stdout;
    let labels =
        causalrep_data::array::Array::open(&here.path("ood.npz"), Some("y")).unwrap().cells().unwrap();
    let right = predicted.lines().skip(1).zip(labels).filter(|(line, label)| line.starts_with(label)).count();
    assert!((right as f64 / 1500.0 - accuracy(&metrics, "causal-rep", "ood")).abs() < 1e-9);
}

#[test]
fn embeddings_with_no_shortcut_or_with_wrong_labels_adopt_nothing_and_lose_next_to_nothing() {
    let here = Workspace::new();
    let clean = Embeddings { shortcuts: 0, ..PAIR };
    for (name, recipe) in
        [("clean", clean), ("noisy", Embeddings { strength: 3.5, label_noise: 0.08, ..clean })]
    {
        recipe.write(&here);
        let metrics =
            here.train_own(name, ARRAY, "--set pinpointer.kind=within-class --set training.steps=200");
        assert!(in_use(&metrics).is_empty(), "{name}: {}", metrics["confounder"]);
        let [own, plain] = ["causal-rep", "erm"].map(|method| accuracy(&metrics, method, "ood"));
        assert!(own > plain - 0.02 && metrics["verdict"]["status"] == "ok", "{name}: {}", metrics["summary"]);
    }
}

#[test]
fn a_cause_is_not_erased_with_a_confounder_that_moves_it() {
    let here = Workspace::new();
    let mut random = stream(0, "moved");
    let (mut x, mut y, mut site) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..3000 {
        let is_north = random.random_bool(0.5);
        let cause = normal(&mut random) + f64::from(is_north);
        x.extend([cause].into_iter().chain((1..20).map(|_| normal(&mut random))));
        y.push(u8::from(cause + 0.7 * normal(&mut random) > 0.5));
        site.push(u8::from(is_north));
    }
    let [y, site] = [y, site].map(|values| npy("|u1", &[3000], &values));
    here.write("train.npz", npz(&[("x", floats(20, &x)), ("y", y), ("site", site)]));
    let told = "--set pinpointer.kind=observed --set pinpointer.columns=site --set training.steps=100";
    let [guarded, forced] =
        [("guarded", ""), ("forced", "--set objective.erase=true")].map(|(name, option)| {
            here.train_own(name, "kind = 'array'\ntrain = 'train.npz'", &format!("{told} {option}"))
        });
    assert_eq!(
        [&guarded, &forced].map(|run| run["confounder"]["erased_directions"].as_u64()),
        [Some(0), Some(1)]
    );
    assert!(accuracy(&guarded, "causal-rep", "test") > accuracy(&forced, "causal-rep", "test") + 0.08);
}

fn with_reviews(rewrite: fn(String) -> String) -> Workspace {
    let here = Workspace::new();
    here.write("train.csv", rewrite(reviews(3000, 0.9, 0)));
    here.write("ood.csv", rewrite(reviews(2000, 0.1, 1)));
    here
}

#[test]
fn a_name_finds_its_factor_under_another_seed_and_other_words() {
    let here = with_reviews(|text| text);
    here.write("run.toml", format!("[data]\n{TEXT}"));
    let audit = here.run("causalrep audit run.toml --json --set seed=7").succeeded().stdout;
    let audit: Value = serde_json::from_str(&audit).unwrap();
    assert_eq!(audit["confounder"]["factors"][0]["name"], "has Sent from my phone");
    for (run, name) in [("exact", "has Sent from my phone"), ("loose", "has my PHONE")] {
        let metrics = here.train_own(run, &format!("{TEXT}\n[pinpointer]\ncauses = ['{name}']"), "");
        assert_eq!(metrics["confounder"]["factors"][0]["treatment"], "dropped");
    }
    here.run("train --config run.toml --set pinpointer.causes=tablet")
        .failed(2, &["tablet", "has Sent from my phone"]);
    here.run("train --config exact.toml --set pinpointer.shortcuts=1").failed(2, &["a shortcut too"]);
}

#[test]
fn one_word_is_only_listed_until_the_user_names_it() {
    let here = with_reviews(|text| text.replace("Sent from my phone", "Refund"));
    let unaided = here.train_own("unaided", TEXT, "");
    assert!(in_use(&unaided).is_empty() && unaided["confounder"]["factors"][0]["name"] == "has Refund");
    assert!(check(&unaided, "pinpointed") == "warning" && unaided["confounder"]["against_clusters"] == false);
    for (run, key) in [
        ("named", "shortcuts = 'has refund'"),
        ("words", "words = ['REFUND', 'absent']"),
        ("pattern", "pattern = 'Ref.nd\\.$'"),
    ] {
        let metrics = here.train_own(run, &format!("{TEXT}\n[pinpointer]\n{key}"), "");
        assert_eq!((removed(&metrics), in_use(&metrics).len()), (vec!["refund"], 1), "{run}");
        assert!(accuracy(&metrics, "causal-rep", "ood") > 0.8, "{run}");
        assert!(!names(&metrics["top_inputs"]["causal-rep"]).contains(&"refund"), "{run}");
    }
    for (setting, cause) in
        [("words=absent", "no training text"), ("words=$", "no letter"), ("pattern=(", "regular")]
    {
        here.run(&format!("train --config unaided.toml --set pinpointer.{setting}")).failed(2, &[cause]);
    }
    here.run("train --config colored_mnist.toml --set pinpointer.words=a --set pinpointer.kind=auto")
        .failed(2, &["needs texts"]);
}

#[test]
fn removing_boilerplate_leaves_the_ordinary_uses_of_its_words() {
    let here = with_reviews(|text| text.replace("thing1 ", "my ").replace("thing2 ", "from "));
    let metrics = here.train_own("run", TEXT, "");
    let found = removed(&metrics);
    assert!(["sent", "from", "my", "phone", "my phone"].iter().all(|term| found.contains(term)), "{found:?}");
    let is_boilerplate = |term: &&str| term.split(' ').all(|word| "sent from my phone".contains(word));
    assert!(found.iter().all(is_boilerplate), "{found:?}");
    assert!(accuracy(&metrics, "causal-rep", "ood") > 0.85);
}

#[test]
fn two_valued_causes_are_kept_and_a_lone_one_comes_with_its_cost() {
    let here = Workspace::new();
    let mut random = stream(0, "columns");
    let mut train = |name: &str, row: fn(&mut causalrep_data::Stream) -> (Vec<f64>, bool), options: &str| {
        let (x, y): (Vec<_>, Vec<_>) =
            (0..3000).map(|_| row(&mut random)).map(|(x, y)| (x, u8::from(y))).unzip();
        here.write("train.npz", array(x[0].len(), &x.concat(), &y));
        here.train_own(
            name,
            "kind = 'array'\ntrain = 'train.npz'",
            &format!("--set training.steps=100 {options}"),
        )
    };
    let majority = |random: &mut causalrep_data::Stream| {
        let x: Vec<f64> = (0..12).map(|_| f64::from(random.random_bool(0.5))).collect();
        (x.clone(), x[0] + x[1] + x[2] >= 2.0)
    };
    let one_hot = |random: &mut causalrep_data::Stream| {
        let pain = random.random_range(0..4);
        let age = normal(random);
        let x = (0..4).map(|kind| f64::from(kind == pain)).chain([age, normal(random)]).collect();
        (x, 3.0 * f64::from(pain < 2) + age + normal(random) > 1.5)
    };
    assert_eq!(accuracy(&train("majority", majority, ""), "causal-rep", "test"), 1.0);
    assert!(in_use(&train("one-hot", one_hot, "")).is_empty());

    let lone = |random: &mut causalrep_data::Stream| {
        let x = vec![f64::from(random.random_bool(0.5)), normal(random), normal(random)];
        (x.clone(), 2.5 * x[0] + x[1] + normal(random) > 1.25)
    };
    for (name, options) in [("lone", ""), ("alone", "--set methods=['causal-rep']")] {
        let metrics = train(name, lone, options);
        let said = metrics["verdict"]["reasons"].to_string();
        assert_eq!(check(&metrics, "cause"), "warning");
        assert!(said.contains("x[0]") && said.contains("accuracy went from 0.8"), "{said}");
    }
    assert!(
        !train("confirmed", lone, "--set pinpointer.shortcuts=x[0]")["verdict"]
            .to_string()
            .contains("\"cause\"")
    );
}

#[test]
fn weak_training_does_not_give_a_shortcut_back() {
    let here = Workspace::new();
    let mut random = stream(0, "weak");
    let y: Vec<u8> = (0..2000).map(|row| u8::from(row % 2 == 0)).collect();
    let row = |&label: &u8| {
        let mark = f64::from((label == 1) == random.random_bool(0.9));
        let cause = 2.0 * f64::from(label) + normal(&mut random);
        Vec::from_iter([mark, cause].into_iter().chain((2..200).map(|_| normal(&mut random))))
    };
    here.write("train.npz", array(200, &Vec::from_iter(y.iter().flat_map(row)), &y));
    let untrained =
        "--set training.steps=1 --set training.learning_rate=1e-8 --set representation.features=1";
    let metrics = here.train_own("run", "kind = 'array'\ntrain = 'train.npz'", untrained);
    assert_eq!((removed(&metrics), check(&metrics, "signal")), (vec!["x[0]"], &"not-identified".into()));
}

#[test]
fn kinds_of_one_class_and_flattened_images_are_not_taken_for_groups() {
    let here = Workspace::new();
    let mut random = stream(0, "kinds");
    // A third of class 0 has the look that class 1 has, and no other class is divided.
    let y: Vec<u8> = (0..3000).map(|row| (row % 4) as u8).collect();
    let row = |(row, &class): (usize, &u8)| {
        let look = f64::from(class == 1 || row % 12 == 0);
        let shift = |j: u8| 3.0 * f64::from(j == class) + 8.0 * look * f64::from(j >= 20);
        Vec::from_iter((0..24).map(|j| shift(j) + normal(&mut random)))
    };
    here.write("train.npz", array(24, &Vec::from_iter(y.iter().enumerate().flat_map(row)), &y));
    let data = "kind = 'array'\ntrain = 'train.npz'";
    let metrics = here.train_own("kinds", data, "--set pinpointer.kind=within-class --set training.steps=1");
    assert!(in_use(&metrics).is_empty(), "{}", metrics["confounder"]);

    // The labels are noisy, so each class has both digits.
    let digits = causalrep_datasets::Mnist::embedded().unwrap().train;
    let pixels =
        |row: usize| Vec::from_iter(digits.images.image(row).iter().step_by(3).map(|&byte| f64::from(byte)));
    let y: Vec<u8> = (0..2000).map(|row| u8::from((digits.labels[row] == 8) != (row % 4 == 0))).collect();
    here.write("train.npz", array(262, &Vec::from_iter((0..2000).flat_map(pixels)), &y));
    let metrics = here.train_own("flat", data, "--set training.steps=1");
    assert!(in_use(&metrics).is_empty(), "{}", metrics["confounder"]);
}
