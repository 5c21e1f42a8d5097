use super::*;

/// The first faces of the training partition's last 80, of the validation one and of the test one.
const FIRST: [u32; 3] = [162_691, 162_771, 182_638];
const EACH: u32 = 80;

/// A face's attributes are its place's two lowest bits: Smiling, then Male.
fn faces() -> impl Iterator<Item = (String, [u8; 2])> {
    let places = (0..3).flat_map(|partition| (0..EACH).map(move |place| (partition, place)));
    places.map(|(partition, place)| {
        (format!("{:06}.png", FIRST[partition] + place), [partition as u8, place as u8])
    })
}

/// The central 2 × 2 pixels hold the partition and the place, inside a white border.
fn picture([partition, place]: [u8; 2]) -> Vec<u8> {
    let pixel =
        |x, y| if (2..4).contains(&x) && (3..5).contains(&y) { [partition, place, 200] } else { [255; 3] };
    let mut bytes = std::io::Cursor::new(Vec::new());
    let image = image::RgbImage::from_fn(6, 8, |x, y| image::Rgb(pixel(x, y)));
    image.write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

fn table(header: &str, separator: &str) -> String {
    let rows = faces().map(|(name, [_, place])| {
        let [smiling, male] = [1, 2].map(|bit| if place & bit == 0 { "-1" } else { "1" });
        [&name, "-1", male, smiling].join(separator) + "\r\n"
    });
    // The table also lists a face whose image is absent.
    format!("{header}\r\n{}\r\n{}", ["000001.jpg", "1", "1", "1"].join(separator), rows.collect::<String>())
}

fn official() -> TempDir {
    let dir = tempdir().unwrap();
    write(dir.path(), "list_attr_celeba.txt", table("202599\r\nWearing_Hat Male Smiling ", "  "));
    faces().for_each(|(name, face)| write(dir.path(), &format!("img_align_celeba/{name}"), picture(face)));
    dir
}

fn recipe(dir: &TempDir) -> Celeba {
    Celeba {
        natural_test_rows: None,
        official_split: true,
        dir: dir.path().into(),
        target: "smiling".into(),
        spurious: "Male".into(),
        agreement: 0.9,
        rows: 40,
        crop: 2,
        tuning: false,
        observe_shortcut: true,
    }
}

/// Checks that the rows are distinct faces of `partition`, with their own labels and groups.
fn assert_faces(examples: &Examples, groups: &[usize], partition: u8) {
    let Inputs::Images(images) = &examples.inputs else { panic!("not images") };
    let mut places = BTreeSet::new();
    for (row, (&label, &group)) in labels(examples).iter().zip(groups).enumerate() {
        let place = images.image(row)[1];
        assert!(images.image(row).chunks(3).all(|pixel| pixel == [partition, place, 200]));
        assert_eq!(usize::from(place % 4), label + 2 * group);
        assert!(places.insert(place));
    }
}

#[test]
fn faces_come_from_their_own_partition_at_the_stated_agreements() {
    let dir = official();
    for (tuning, partition) in [(false, 2), (true, 1)] {
        let data = Celeba { tuning, ..recipe(&dir) }.load(&OPTIONS, 0).unwrap();
        assert_eq!(data.attributes, ["not Male", "Male"]);
        assert_eq!(names(&data), ["test", "balanced", "ood"]);
        assert!(data.notes.is_empty(), "{:?}", data.notes);
        assert_faces(&data.train, &observed(&data), 0);
        assert_eq!(share_equal(labels(&data.train), &observed(&data)), 0.9);
        assert_eq!(labels(&data.train).iter().sum::<usize>(), 20);
        for (Split { examples, attributes, .. }, agreement) in data.splits.iter().zip([0.9, 0.5, 0.1]) {
            assert_faces(examples, attributes, partition);
            assert_eq!((attributes.len(), share_equal(labels(examples), attributes)), (40, agreement));
        }
    }
}

#[test]
fn a_short_cell_shrinks_and_the_agreement_reached_is_reported() {
    let data = Celeba { rows: 100, ..recipe(&official()) }.load(&OPTIONS, 0).unwrap();
    // Each class wants 45 and 5, and has 20 of either kind.
    assert_eq!(data.train.inputs.rows(), 50);
    assert!(data.description.ends_with("agreement 0.8"), "{}", data.description);
    assert_eq!(data.splits[2].description, "agreement 0.2");
    assert!(data.notes[0].contains("20 of 45 that are Smiling and Male"), "{:?}", data.notes);
}

#[test]
fn the_papers_sampling_keeps_its_agreement_with_few_images_and_never_tests_a_training_face() {
    let dir = official();
    let pooled = Celeba { official_split: false, rows: 100, ..recipe(&dir) };
    let distinct = |examples: &Examples| {
        let Inputs::Images(images) = &examples.inputs else { panic!("not images") };
        BTreeSet::from_iter((0..examples.inputs.rows()).map(|row| images.image(row)[..2].to_vec()))
    };
    let check = |rows: usize| {
        let data = pooled.load(&OPTIONS, 0).unwrap();
        let (trained, ood) = (distinct(&data.train), &data.splits[2]);
        assert_eq!((trained.len(), share_equal(labels(&data.train), &observed(&data))), (rows, 0.9));
        assert_eq!(
            (distinct(&ood.examples).len(), share_equal(labels(&ood.examples), &ood.attributes)),
            (rows, 0.1)
        );
        assert!(data.splits.iter().all(|split| distinct(&split.examples).is_disjoint(&trained)));
    };
    check(100);
    // This leaves 20 of the 60 smiling men that the table lists.
    for (name, _) in faces().filter(|(_, [partition, place])| *partition > 0 && place % 4 == 3) {
        std::fs::remove_file(dir.path().join("img_align_celeba").join(name)).unwrap();
    }
    check(40);
    assert_refused(
        Celeba { tuning: true, ..pooled }.load(&OPTIONS, 0),
        &["data.tuning", "data.official_split"],
    );
}

#[test]
fn kaggles_layout_and_the_zip_give_the_same_faces() {
    let (kaggle, zipped) = (tempdir().unwrap(), tempdir().unwrap());
    let mut zip = zip::ZipWriter::new(File::create(zipped.path().join("img_align_celeba.zip")).unwrap());
    for (name, face) in faces() {
        write(kaggle.path(), &format!("a/b/img_align_celeba/img_align_celeba/{name}"), picture(face));
        zip.start_file(format!("img_align_celeba/{name}"), zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(&picture(face)).unwrap();
    }
    zip.finish().unwrap();
    let load = |dir: &TempDir, seed| recipe(dir).load(&OPTIONS, seed).unwrap().train.inputs;
    let expected = load(&official(), 1);
    for dir in [&kaggle, &zipped] {
        write(dir.path(), "a/b/list_attr_celeba.csv", table("image_id,Wearing_Hat,Male,Smiling", ","));
        assert!(load(dir, 1) == expected);
    }
    assert!(load(&zipped, 2) != expected);
}

#[test]
fn mistakes_name_their_cause() {
    let dir = official();
    let refused = |recipe: Celeba, parts: &[&str]| assert_refused(recipe.load(&OPTIONS, 0), parts);
    refused(Celeba { target: "hat".into(), ..recipe(&dir) }, &["data.target", "did you mean `Wearing_Hat`"]);
    refused(
        Celeba { target: "wearing hat".into(), ..recipe(&dir) },
        &["no `Wearing_Hat` face in the training"],
    );
    refused(Celeba { target: "MALE".into(), ..recipe(&dir) }, &["the same attribute"]);
    refused(Celeba { agreement: f64::NAN, ..recipe(&dir) }, &["data.agreement"]);
    refused(Celeba { rows: 1, ..recipe(&dir) }, &["data.rows"]);
    refused(Celeba { crop: 0, ..recipe(&dir) }, &["data.crop"]);
    refused(recipe(&tempdir().unwrap()), &["Liu", "https://mmlab", "data.dir", "img_align_celeba.zip"]);
    write(dir.path(), "list_attr_celeba.txt", "2\nMale Smiling\n000001.jpg 1 1\n000002.jpg 1");
    refused(recipe(&dir), &["list_attr_celeba.txt: line 4"]);
}

#[test]
fn a_mutated_table_of_attributes_causes_no_panic() {
    let dir = official();
    mutation::survives(&dir.path().join("list_attr_celeba.txt"), 100, || recipe(&dir).load(&OPTIONS, 0));
}

#[test]
fn natural_faces_are_tested_on_both_other_partitions_or_on_spare_training_ones() {
    let dir = official();
    let natural = |tuning| Celeba { natural_test_rows: Some(10), rows: 50, tuning, ..recipe(&dir) };
    let data = natural(false).load(&OPTIONS, 0).unwrap();
    assert_faces(&data.train, &observed(&data), 0);
    // Every group is rare here, so all of its faces are taken.
    assert_eq!(
        (names(&data), labels(&data.train).len(), data.splits[0].attributes.len()),
        (vec!["test"], 50, 160)
    );
    let other = natural(false).load(&OPTIONS, 1).unwrap();
    assert!(
        other.splits[0].examples.inputs == data.splits[0].examples.inputs
            && other.train.inputs != data.train.inputs
    );

    let spare = &natural(true).load(&OPTIONS, 0).unwrap().splits[0];
    assert_faces(&spare.examples, &spare.attributes, 0);
    assert_eq!(spare.attributes.len(), 30);
}
