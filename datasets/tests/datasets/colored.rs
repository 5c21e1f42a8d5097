//! The generator, on the embedded digits and on a made-up set with ten labels.

use causalrep_data::{Examples, ImageShape, Images, Inputs, Labels, ObservedValues, hold_out};
use causalrep_datasets::{ColoredMnist, Coloring, Digits, Mnist};

fn recipe() -> ColoredMnist {
    ColoredMnist {
        classes: vec![vec![3], vec![8]],
        agreement: 0.9,
        label_noise: 0.25,
        resolution: 14,
        coloring: Coloring::Label,
        marked_pixel: false,
        extra_agreements: vec![0.7],
        observe_shortcut: false,
    }
}

fn images(examples: &Examples) -> &Images {
    let Inputs::Images(images) = &examples.inputs else { panic!("not images") };
    images
}

fn labels(examples: &Examples) -> &[usize] {
    let Labels::Classes(labels) = &examples.labels else { panic!("not classes") };
    labels
}

fn share_equal(a: &[usize], b: &[usize]) -> f64 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).filter(|(a, b)| a == b).count() as f64 / a.len() as f64
}

/// 0 for red and 1 for green, from the pixels alone.
fn painted(images: &Images) -> Vec<usize> {
    (0..images.count())
        .map(|row| {
            let lit = |channel| images.image(row).iter().skip(channel).step_by(2).any(|&byte| byte > 0);
            assert_ne!(lit(0), lit(1));
            usize::from(lit(1))
        })
        .collect()
}

fn is_eight(half: &Digits) -> Vec<usize> {
    half.labels.iter().map(|&digit| usize::from(digit == 8)).collect()
}

#[test]
fn the_embedded_digits_have_mnists_counts() {
    let mnist = Mnist::embedded().unwrap();
    let count = |half: &Digits, digit| half.labels.iter().filter(|&&label| label == digit).count();
    assert_eq!([count(&mnist.train, 3), count(&mnist.train, 8)], [6131, 5851]);
    assert_eq!([count(&mnist.test, 3), count(&mnist.test, 8)], [1010, 974]);
}

#[test]
fn colours_and_labels_follow_the_stated_rates() {
    let mnist = Mnist::embedded().unwrap();
    let data = recipe().generate(&mnist, 1).unwrap();
    assert!((share_equal(labels(&data.train), &is_eight(&mnist.train)) - 0.75).abs() < 0.015);
    assert!((share_equal(labels(&data.train), &painted(images(&data.train))) - 0.9).abs() < 0.01);
    let expected = [("test", 0.9), ("balanced", 0.5), ("ood", 0.1), ("agreement-0.7", 0.7)];
    assert_eq!(data.splits.len(), expected.len());
    for (split, (name, agreement)) in data.splits.iter().zip(expected) {
        assert_eq!(split.name, name);
        assert_eq!(split.attributes, painted(images(&split.examples)));
        assert!(
            (share_equal(labels(&split.examples), &split.attributes) - agreement).abs() < 0.035,
            "{name}"
        );
        assert!((share_equal(labels(&split.examples), &is_eight(&mnist.test)) - 0.75).abs() < 0.03);
    }
}

#[test]
fn colour_can_follow_the_digit_or_nothing() {
    let mnist = Mnist::embedded().unwrap();
    let by_digit = ColoredMnist { coloring: Coloring::Digit, ..recipe() }.generate(&mnist, 1).unwrap();
    let colours = painted(images(&by_digit.train));
    assert!((share_equal(&colours, &is_eight(&mnist.train)) - 0.9).abs() < 0.01);
    // 0.9 · 0.75 + 0.1 · 0.25
    assert!((share_equal(&colours, labels(&by_digit.train)) - 0.7).abs() < 0.015);

    let grey =
        ColoredMnist { coloring: Coloring::Grey, resolution: 28, ..recipe() }.generate(&mnist, 1).unwrap();
    assert_eq!(images(&grey.train), &mnist.train.images);
}

#[test]
fn a_marked_pixel_takes_the_place_of_colour() {
    let mnist = Mnist::embedded().unwrap();
    let marked = ColoredMnist { marked_pixel: true, ..recipe() }.generate(&mnist, 1).unwrap();
    let grey = ColoredMnist { coloring: Coloring::Grey, ..recipe() }.generate(&mnist, 1).unwrap();
    assert_eq!(marked.attributes, ["no mark", "mark 1"]);
    for ((split, plain), agreement) in marked.splits.iter().zip(&grey.splits).zip([0.9, 0.5, 0.1]) {
        assert!((share_equal(labels(&split.examples), &split.attributes) - agreement).abs() < 0.035);
        for (row, &mark) in split.attributes.iter().enumerate() {
            let mut expected = images(&plain.examples).image(row).to_vec();
            if mark == 1 {
                // The second pixel of the second line.
                expected[14 + 1] = 255;
            }
            assert_eq!(images(&split.examples).image(row), expected);
        }
    }
    let cramped = ColoredMnist { marked_pixel: true, resolution: 2, ..recipe() };
    assert!(cramped.generate(&mnist, 1).unwrap_err().to_string().contains("data.resolution"));
}

#[test]
fn training_sees_the_colours_only_when_asked() {
    let mnist = Mnist::embedded().unwrap();
    assert!(recipe().generate(&mnist, 1).unwrap().observed.is_empty());
    let data = ColoredMnist { observe_shortcut: true, ..recipe() }.generate(&mnist, 1).unwrap();
    let codes = painted(images(&data.train)).into_iter().map(Some).collect();
    assert_eq!(data.observed[0].name, "shortcut");
    assert_eq!(data.observed[0].values, ObservedValues::Categories { names: data.attributes, codes });
}

#[test]
fn ten_classes_get_ten_colours() {
    let shape = ImageShape { height: 1, width: 1, channels: 1 };
    let half = Digits {
        images: Images::new(shape, vec![255; 5000]).unwrap(),
        labels: (0..5000).map(|i| i % 10).collect(),
    };
    let mnist = Mnist { train: half.clone(), test: half };
    let classes = (0..10).map(|digit| vec![digit]).collect();
    let data = ColoredMnist { classes, resolution: 1, ..recipe() }.generate(&mnist, 0).unwrap();
    let tints: std::collections::HashSet<_> = (0..5000).map(|row| images(&data.train).image(row)).collect();
    assert_eq!(tints.len(), 10);
    for (split, agreement) in data.splits.iter().zip([0.9, 0.1, 0.02]) {
        assert!((share_equal(labels(&split.examples), &split.attributes) - agreement).abs() < 0.015);
    }
}

#[test]
fn the_seed_decides_the_draws() {
    let mnist = Mnist::embedded().unwrap();
    let images = |seed| recipe().generate(&mnist, seed).unwrap().train.inputs;
    assert!(images(4) == images(4));
    assert!(images(4) != images(5));
}

#[test]
fn a_digit_that_the_files_lack_is_named() {
    let wanted = ColoredMnist { classes: vec![vec![3], vec![8, 5]], ..recipe() };
    let error = wanted.generate(&Mnist::embedded().unwrap(), 0).unwrap_err();
    assert!(error.to_string().contains("no training image has the label 5"), "{error}");
}

#[test]
fn held_out_rows_are_not_fitted() {
    let (fit, validation) = hold_out(50, 10, 3);
    assert_eq!(validation.len(), 10);
    let mut all = [fit, validation].concat();
    all.sort();
    assert_eq!(all, (0..50).collect::<Vec<_>>());
}
