use causalrep_datasets::Waterbirds;

use super::*;

/// Bird `n` has the label `n % 2`, the background `n / 2 % 2` and the split `n / 4 % 3`.
const BIRDS: u8 = 24;

fn with_pictures() -> TempDir {
    let dir = tempdir().unwrap();
    fs::create_dir(dir.path().join("001.Gull")).unwrap();
    for n in 0..BIRDS {
        let picture = image::GrayImage::from_pixel(4, 4, image::Luma([100 + n]));
        picture.save(dir.path().join(format!("001.Gull/{n}.png"))).unwrap();
    }
    dir
}

fn load(dir: &TempDir, tuning: bool) -> Result<Dataset, DataError> {
    Waterbirds { dir: dir.path().into(), tuning, observe_shortcut: true }.load(&OPTIONS)
}

#[test]
fn the_official_layout_and_a_table_for_each_split_give_the_same_rows() {
    let [official, divided] = [with_pictures(), with_pictures()];
    let row = |n| format!("{n},001.Gull/{n}.png,{},{},{},/o/ocean/1.jpg\n", n % 2, n / 4 % 3, n / 2 % 2);
    let metadata = format!(
        "img_id,img_filename,y,split,place,place_filename\n{}",
        String::from_iter((0..BIRDS).map(row))
    );
    write(official.path(), "metadata.csv", &metadata);
    for (part, name) in [(0, "train.csv"), (1, "val.csv"), (2, "test.csv")] {
        let kind = |water: u8| ["land", "Water"][usize::from(water % 2)];
        let row = |n| format!("001.Gull/{n}.png,{}bird,{}\n", kind(n), kind(n / 2));
        let rows = String::from_iter((0..BIRDS).filter(|n| n / 4 % 3 == part).map(row));
        write(divided.path(), name, format!("path,label,background\n{rows}"));
    }
    for (tuning, first) in [(false, 108), (true, 104)] {
        let [data, same] = [&official, &divided].map(|dir| load(dir, tuning).unwrap());
        assert_eq!(data.fingerprint(&[], &[]), same.fingerprint(&[], &[]));
        assert_eq!(
            (labels(&data.train), observed(&data)),
            (&[0, 1, 0, 1, 0, 1, 0, 1][..], vec![0, 0, 1, 1, 0, 0, 1, 1])
        );
        let Inputs::Images(images) = &data.splits[0].examples.inputs else { panic!("not images") };
        assert_eq!((images.image(0)[0], names(&data)), (first, vec!["test"]));
    }

    write(official.path(), "metadata.csv", metadata.replace("0.png,0,0", "0.png,7,0"));
    assert_refused(load(&official, false), &["line 2", "landbird"]);
    assert_refused(load(&with_pictures(), false), &["metadata.csv", "group_DRO"]);
}
