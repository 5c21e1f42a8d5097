use causalrep_data::{Files, Labels, ObservedValues, Target};

use crate::support::*;

fn labelled(folder: &Folder, labels: &str) -> Files {
    let labels = names(labels);
    folder.table(&lines("x,y", labels.len(), |i| format!("{},{}", i % 3, labels[i])))
}

#[test]
fn classes_are_sorted_and_keep_their_first_spelling() {
    for (labels, expected, codes) in [
        ("+1,-1,1.0,1", "-1,+1", [1, 0, 1, 1]),
        ("10,9,100,9", "9,10,100", [1, 0, 2, 0]),
        ("TRUE,false,true,False", "false,TRUE", [1, 0, 1, 0]),
        (">50K,<=50K,>50k.,<=50K.", "<=50K,>50K", [1, 0, 1, 0]),
        ("thé,eau,the\u{301},ｅａｕ", "eau,thé", [1, 0, 1, 0]),
    ] {
        assert_eq!(classes(&load(&labelled(&Folder::new(), labels))), (names(expected), codes.into()));
    }
}

#[test]
fn many_integers_or_any_fractions_are_continuous_unless_the_user_says_otherwise() {
    let folder = Folder::new();
    let counting =
        |count: usize| labelled(&folder, &(0..count).map(|i| i.to_string()).collect::<Vec<_>>().join(","));
    assert_eq!(classes(&load(&counting(20))).0.len(), 20);
    assert_eq!(load(&counting(21)).target, Target::Continuous);
    assert_eq!(load(&Files { continuous: Some(true), ..counting(3) }).target, Target::Continuous);
    assert_eq!(classes(&load(&Files { continuous: Some(false), ..counting(1_000) })).0.len(), 1_000);
    refused(&Files { continuous: Some(false), ..counting(1_001) }, &["1,000 classes"]);
    assert_eq!(load(&folder.table("x;y\n1;0,5\n2;1,25\n")).train.labels, Labels::Values(vec![0.5, 1.25]));
}

#[test]
fn unusable_labels_are_refused_in_the_users_words() {
    let folder = Folder::new();
    refused(&labelled(&folder, "ill,ILL,ill."), &["only one class"]);
    refused(&labelled(&folder, "0.5,0.5"), &["0.5 in every training row"]);
    refused(&labelled(&folder, "a,b,NA"), &["line 4", "label is missing"]);
    refused(&labelled(&folder, "1,0,one,1"), &["line 4", "\"one\"", "data.task"]);
    refused(&Files { continuous: Some(true), ..labelled(&folder, "a,b") }, &["line 2", "not a number"]);
    let evaluation = folder.evaluation("x,y\n1,a\n2,c\n");
    refused(&Files { evaluation, ..labelled(&folder, "a,b") }, &["test.csv", "line 3", "\"c\"", "`a`, `b`"]);
}

#[test]
fn a_class_that_is_wholly_set_aside_is_left_out_with_a_note() {
    let folder = Folder::new();
    let files = Files { test_share: 0.25, ..labelled(&folder, "rare,a,b,a,b,a,b,a") };
    let mut datasets = (0..40).map(|seed| files.load(&OPTIONS, seed).unwrap());
    let dataset = datasets.find(|dataset| classes(dataset).0.len() == 2).unwrap();
    assert_eq!(dataset.splits[0].examples.inputs.rows(), 1);
    assert!(dataset.notes[0].contains("`rare`"));
}

#[test]
fn groups_are_crossed_and_shared_between_splits() {
    let folder = Folder::new();
    let mut evaluation = folder.evaluation("x,sex,ward,y\n1,M,10,a\n1,f,9,a\n1,m,10.0,b\n");
    evaluation.push(("other".into(), source(folder.write("other.csv", "x,sex,ward,y\n1,,9,a\n1,F,9,b\n"))));
    let dataset = load(&Files { groups: names("sex,ward"), evaluation, ..labelled(&folder, "a,b") });
    assert_eq!(dataset.attributes, ["sex=f, ward=9", "sex=M, ward=10", "sex missing, ward=9"]);
    assert_eq!((&dataset.splits[0].attributes, &dataset.splits[1].attributes), (&vec![1, 0, 1], &vec![2, 0]));
    assert_eq!(load(&labelled(&folder, "a,b")).attributes, ["all"]);
}

#[test]
fn groups_must_be_present_and_few() {
    let folder = Folder::new();
    let files = |test: &str| Files {
        groups: names("age"),
        evaluation: folder.evaluation(test),
        ..labelled(&folder, "a,b")
    };
    refused(&files("x,y\n1,a\n"), &["test.csv", "`age`", "data.groups"]);
    let many = files(&lines("x,age,y", 30, |i| format!("1,{i},a")));
    refused(&many, &["`age`", "ranges"]);
    assert_eq!(load(&Files { categorical: names("age"), ..many }).attributes.len(), 30);
}

#[test]
fn observed_columns_may_be_partly_missing_and_absent_from_evaluation() {
    let folder = Folder::new();
    let train = folder.table("x,site,dose,y\n1,B,0.5,a\n2,,2,b\n3,a,,a\n");
    let files = Files { observed: names("site,dose"), evaluation: folder.evaluation("x,y\n1,a\n"), ..train };
    let dataset = load(&files);
    let site = ObservedValues::Categories { names: names("a,B"), codes: vec![Some(1), None, Some(0)] };
    assert_eq!(dataset.observed[0].values, site);
    assert_eq!(dataset.observed[1].values, ObservedValues::Numbers(vec![Some(0.5), Some(2.0), None]));
    assert_eq!(dataset.preprocessor.names(), ["x"]);
    let listed = load(&Files { categorical: names("dose"), ..files.clone() });
    assert!(matches!(listed.observed[1].values, ObservedValues::Categories { .. }));
    refused(&Files { observed: names("y"), ..files }, &["its own confounder"]);
}
