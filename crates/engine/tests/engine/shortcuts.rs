//! What the search found, applied to other rows.

use burn::prelude::*;
use causalrep_engine::{
    Backend, Compute, Destination, Labels, Output, Rows, Shortcuts, find_shortcuts, train,
};

use crate::marked::{column, table};

#[test]
fn a_search_and_a_run_give_the_weights_of_bayes_rule_and_erase_the_site() {
    let folder = tempfile::tempdir().unwrap();
    let (here, cpu) = (folder.path(), Compute::open(Backend::Cpu).unwrap());
    let config = table(here, &["objective.balance=classes"]);
    train(&config, &Destination::Exactly(here.join("run")), |_| ()).unwrap();
    find_shortcuts(&config, |_| ()).unwrap().save(&Output::New(here.join("found"))).unwrap();

    let file = here.join("train.csv");
    let (sites, rows) = (column(&file, "site"), Rows::File(file.clone()));
    let classes = Vec::from_iter(column(&file, "y").iter().map(|class| class.parse::<usize>().unwrap()));
    let count = |site: &String, class: Option<usize>| {
        sites
            .iter()
            .zip(&classes)
            .filter(|(own, y)| *own == site && class.is_none_or(|class| class == **y))
            .count() as f64
    };
    for path in ["run", "found"] {
        let shortcuts = Shortcuts::open(&here.join(path), &cpu, |_| ()).unwrap();
        assert_eq!(
            (shortcuts.names(), shortcuts.classes()),
            (vec!["site"], &["0".to_owned(), "1".to_owned()][..])
        );
        let weights = shortcuts.weights(&rows, &Labels::Classes(classes.clone())).unwrap();
        for (row, assigned) in shortcuts.assign(&rows).unwrap().iter().enumerate() {
            assert_eq!(shortcuts.values()[0][assigned[0] as usize], sites[row]);
            assert!(
                (weights[row] * count(&sites[row], Some(classes[row])) / count(&sites[row], None) - 0.5)
                    .abs()
                    < 1e-4
            );
        }
        // `echo` is 4 higher in the south.
        let erased = shortcuts
            .erasure()
            .unwrap()
            .apply(Tensor::from_floats([[0.5, 0.0, 0.0], [0.5, 0.0, 4.0]], cpu.device()));
        let erased: Vec<f32> = erased.unwrap().into_data().iter().collect();
        assert!((erased[2] - erased[5]).abs() < 0.2 && (erased[0] - 0.5).abs() < 0.2, "{erased:?}");
        assert!(shortcuts.weights(&rows, &Labels::Classes(vec![2; 1500])).is_err());
        assert!(shortcuts.weights(&rows, &Labels::Classes(vec![0; 3])).is_err());
    }
    let model = Shortcuts::open(&here.join("run/model.safetensors"), &cpu, |_| ()).err().unwrap();
    assert!(model.to_string().contains("it is a model"));
}
