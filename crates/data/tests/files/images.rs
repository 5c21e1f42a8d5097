use std::io::Cursor;

use causalrep_data::{Featurising, FileKind, Files, Form, ImageShape, Previews};

use crate::npy::{bytes, zip};
use crate::support::*;

fn png(red: u8, side: u32) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image::RgbImage::from_pixel(side, side, [red, 0, 0].into())
        .write_to(&mut file, image::ImageFormat::Png)
        .unwrap();
    file.into_inner()
}

fn by_class(folder: &Folder) -> Files {
    folder.write("train/10/a.png", png(255, 6));
    folder.write("train/9/b.png", png(51, 6));
    Files { label: None, ..files(FileKind::Images, folder.path("train")) }
}

#[test]
fn folders_are_classes_and_small_images_keep_their_size() {
    let folder = Folder::new();
    let dataset = load(&by_class(&folder));
    assert_eq!(dataset.preprocessor.form(), Form::Images(ImageShape { height: 6, width: 6, channels: 3 }));
    assert_eq!(classes(&dataset).0, ["9", "10"]);
    assert_eq!(dataset.description, "train: 2 images at 6 x 6, labelled by folder");
    refused(&Files { groups: names("place"), ..by_class(&folder) }, &["`place`", "table"]);
}

#[test]
fn an_image_model_reads_every_source_of_images() {
    let folder = Folder::new();
    let dataset = load(&by_class(&folder));
    let sources = [
        folder.write("new/one.png", png(51, 50)),
        folder.path("new"),
        zip(&folder, "new.zip", &[("one.png", png(51, 9))]),
        folder.write("new.csv", "id,file\n1,new/one.png\n"),
        folder.write("bare.csv", "new\\one.png\n"),
        folder.write("bare.txt", "new/one.png\n"),
        folder.write("new.npy", bytes(&[1, 8, 8, 3], &[51, 0, 0].repeat(64))),
    ];
    for path in &sources {
        let (rows, names) = read_with(&dataset, path, None).unwrap();
        assert_close(&rows.concat(), &[0.2, 0.0, 0.0].repeat(36));
        assert!(path.ends_with("new.npy") || names[0].ends_with("one.png"));
    }
}

#[test]
fn a_table_names_images_relative_to_itself() {
    let folder = Folder::new();
    let evaluation = vec![("folders".into(), by_class(&folder).train)];
    let table = |last| {
        files(
            FileKind::Images,
            folder.write("train.csv", format!("file,place,y\ntrain/10/a.png,sea,10\n{last},land,9\n")),
        )
    };
    let dataset = load(&Files { observed: names("place"), evaluation, ..table("train/9/b.png") });
    assert_eq!((dataset.observed.len(), dataset.splits[0].examples.inputs.rows()), (1, 2));
    refused(&table("gone.png"), &["line 3", "gone.png"]);
}

#[test]
fn embedded_pictures_are_kept_for_the_report() {
    let folder = Folder::new();
    let dataset = by_class(&folder).load(&Featurising { embedder: Some(&Ruler), ..OPTIONS }, 0).unwrap();
    assert_eq!(dataset.preprocessor.form(), Form::Embedding);
    assert!(matches!(&dataset.previews, Previews::Pictures(pictures) if pictures.len() == 2));
    assert_eq!(read_with(&dataset, &folder.path("train/9"), Some(&Ruler)).unwrap().0, [[-1.0, 0.0]]);
}

#[test]
fn masks_share_one_scale() {
    let folder = Folder::new();
    folder.write("train/a/1.png", png(1, 4));
    folder.write("train/b/3.png", png(3, 4));
    let dataset = load(&Files { label: None, ..files(FileKind::Images, folder.path("train")) });
    assert_eq!(Vec::from_iter(pixels(&dataset.train.inputs).iter().map(|image| image[0])), [85, 255]);
    assert_eq!(read(&dataset, &folder.path("train/a/1.png")).unwrap(), rows(&dataset.train.inputs)[..1]);
}
