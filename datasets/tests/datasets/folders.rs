//! `data.dir` as people really keep it, and damaged.

use std::fs;
use std::io::Write;
use std::path::Path;

use causalrep_datasets::Mnist;

const TRAIN_IMAGES: &str = "train-images-idx3-ubyte";

fn idx(sizes: &[u32], body: &[u8]) -> Vec<u8> {
    let sizes_bytes = sizes.iter().flat_map(|size| size.to_be_bytes());
    [0, 0, 8, sizes.len() as u8].into_iter().chain(sizes_bytes).chain(body.iter().copied()).collect()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn images() -> Vec<u8> {
    idx(&[2, 2, 3], &[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12])
}

fn write_set(dir: &Path, rename: fn(&str) -> String, encode: fn(&[u8]) -> Vec<u8>) {
    for half in ["train", "t10k"] {
        for (kind, bytes) in [("images-idx3", images()), ("labels-idx1", idx(&[2], &[7, 1]))] {
            let path = dir.join(rename(&format!("{half}-{kind}-ubyte")));
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, encode(&bytes)).unwrap();
        }
    }
}

#[test]
fn every_common_layout_gives_the_same_images() {
    let renames: [fn(&str) -> String; 6] = [
        str::to_owned,
        |name| format!("{name}.gz"),
        |name| name.replace("-idx", ".idx"),
        |name| name.to_uppercase(),
        |name| format!("MNIST/raw/{name}"),
        |name| format!("{name}/{name}"),
    ];
    for rename in renames {
        for encode in [<[u8]>::to_vec, gzip] {
            let dir = tempfile::tempdir().unwrap();
            write_set(dir.path(), rename, encode);
            let mnist = Mnist::from_dir(dir.path()).unwrap();
            assert_eq!(mnist.test.labels, [7, 1]);
            assert_eq!(*mnist.train.images.image(1), [7, 8, 9, 10, 11, 12]);
            assert_eq!((mnist.train.images.shape().height, mnist.train.images.shape().width), (2, 3));
        }
    }
}

#[test]
fn damage_is_reported_with_the_file_and_the_cause() {
    let cases = [
        (Vec::new(), "cut short"),
        (images()[..20].to_vec(), "4 bytes follow the header, expected 12"),
        (gzip(&images())[..20].to_vec(), "cut short"),
        ([images(), vec![0]].concat(), "goes on after"),
        (b"<html>Not found</html>".to_vec(), "not a 3-dimensional IDX file"),
        (idx(&[u32::MAX; 3], &[]), "limit of 1 GiB"),
        (idx(&[2, 0, 3], &[]), "empty"),
        (idx(&[1, 2, 3], &[0; 6]), "has 2 labels, but"),
    ];
    for (bytes, cause) in cases {
        let dir = tempfile::tempdir().unwrap();
        write_set(dir.path(), str::to_owned, <[u8]>::to_vec);
        fs::write(dir.path().join(TRAIN_IMAGES), bytes).unwrap();
        let message = Mnist::from_dir(dir.path()).unwrap_err().to_string();
        assert!(message.contains(cause) && message.contains(TRAIN_IMAGES), "{message}");
    }
}

#[test]
fn a_folder_with_no_set_or_two_is_refused() {
    let dir = tempfile::tempdir().unwrap();
    let message = || Mnist::from_dir(dir.path()).unwrap_err().to_string();
    assert!(message().contains("has no train-images-idx3-ubyte"));
    write_set(dir.path(), |name| format!("MNIST/raw/{name}"), gzip);
    write_set(dir.path(), |name| format!("FashionMNIST/raw/{name}"), gzip);
    assert!(message().contains("holds both"));
}
