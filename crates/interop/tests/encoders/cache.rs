//! Embeddings on disk.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use causalrep_data::Embedder;
use causalrep_data::pictures::Picture;
use causalrep_interop::Settings;
use tempfile::tempdir;

use crate::models::{bert, picture, resnet, tiny};
use crate::support::{assert_refused, counting, embed, offline, only_file, open, open_as};

#[test]
fn pictures_are_cached_by_content_and_crop() {
    let (model, dir) = (resnet(), tempdir().unwrap());
    let (encoder, computed) = counting(&model, dir.path());
    let original = picture(dir.path(), 53, 40);
    let alone = encoder.pictures(std::slice::from_ref(&original)).unwrap();
    assert_eq!((alone.len(), computed()), (encoder.width(), 1));

    let copy = dir.path().join("copy.bmp");
    fs::copy(original.name(), &copy).unwrap();
    let rows =
        encoder.pictures(&[Picture::file(copy), original.cropped(20), picture(dir.path(), 1, 300)]).unwrap();
    assert_eq!(computed(), 2);
    assert!(rows[..512] == alone && rows[512..1024] != alone);
    assert_refused(
        encoder.pictures(&[Picture::file(model.path().join("config.json"))]),
        "config.json: it is not a JPEG",
    );
    assert_refused(encoder.texts(&[]), "reads images");
}

#[test]
fn cached_rows_are_shared_and_damaged_ones_recomputed() {
    let (model, cache) = (bert(), tempdir().unwrap());
    let [(first, _), (second, computed)] = [(); 2].map(|()| counting(&model, cache.path()));
    let texts = ["good", "bad", "very", "very"];
    let expected = embed(&open(&model, &offline(None)).unwrap(), &texts);
    embed(&first, &texts[..2]);
    assert_eq!((embed(&second, &texts), computed()), (expected.clone(), 1));

    let path = only_file(cache.path().join("embeddings/v2"));
    let mut bytes = fs::read(&path).unwrap();
    bytes[40] ^= 1;
    fs::write(&path, &bytes[..bytes.len() - 3]).unwrap();
    for recomputed in [2, 0] {
        let (encoder, computed) = counting(&model, cache.path());
        assert_eq!((embed(&encoder, &texts), computed()), (expected.clone(), recomputed));
    }
}

#[test]
fn writers_at_once_lose_no_rows() {
    let (model, cache) = (bert(), tempdir().unwrap());
    let texts: Vec<_> = (0..120).map(|row| format!("{}{row}", "not good ".repeat(row % 5))).collect();
    std::thread::scope(|scope| {
        for part in texts.chunks(30) {
            let (encoder, _) = counting(&model, cache.path());
            scope.spawn(move || part.chunks(1).for_each(|row| drop(encoder.texts(row).unwrap())));
        }
    });
    let (encoder, computed) = counting(&model, cache.path());
    let expected = open(&model, &offline(None)).unwrap().texts(&texts).unwrap();
    assert_eq!((encoder.texts(&texts).unwrap(), computed()), (expected, 0));
}

#[test]
fn a_pass_that_fails_keeps_the_rows_before() {
    let model = tiny("dinov2");
    let cache = tempdir().unwrap();
    let mut pictures: Vec<Picture> = (0..250).map(|row| picture(cache.path(), 20 + row, 20)).collect();
    pictures.push(Picture::file(model.path().join("config.json")));
    let (encoder, computed) = counting(&model, cache.path());
    assert_refused(encoder.pictures(&pictures), "not a JPEG");
    let kept = computed();
    encoder.pictures(&pictures[..250]).unwrap();
    assert!(kept > 0 && kept + computed() == 250, "{kept}");
}

#[test]
fn another_resolution_or_prefix_is_not_served_from_the_cache() {
    let cache = tempdir().unwrap();
    let [hub, uncached] = [Some(cache.path()), None].map(offline);
    let pictures = [picture(cache.path(), 53, 40)];
    let images = tiny("dinov2");
    let texts = bert();
    for (resolution, prefix) in [(16, ""), (24, "not ")] {
        let settings =
            Settings { resolution: Some(resolution), prefix: Some(prefix.into()), ..Settings::default() };
        let [found, expected] = [&hub, &uncached].map(|hub| {
            let [images, texts] = [&images, &texts].map(|model| open_as(model, &settings, hub).unwrap());
            (images.pictures(&pictures).unwrap(), embed(&texts, &["good"]))
        });
        assert_eq!(found, expected);
    }
}

#[test]
fn a_pass_that_is_asked_to_stop_fails_and_can_be_taken_up() {
    let (model, cache) = (bert(), tempdir().unwrap());
    let (mut encoder, computed) = counting(&model, cache.path());
    let stop = Arc::new(AtomicBool::new(true));
    encoder.stop_on(stop.clone());
    assert_refused(encoder.texts(&["good".into()]), "stopped");
    assert_eq!(computed(), 0);
    stop.store(false, Ordering::Relaxed);
    assert_eq!((embed(&encoder, &["good"]).len(), computed()), (4, 1));
}
