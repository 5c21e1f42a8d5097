//! Generated files, in which a shortcut agrees with the label at a given rate.

use std::io::Write;

use causalrep_data::{Stream, stream};
use causalrep_datasets::Mnist;
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::workspace::Workspace;

pub fn normal(random: &mut Stream) -> f64 {
    random.sample(StandardNormal)
}

/// A CSV file of so many `rows`.
pub fn table(header: &str, rows: usize, mut row: impl FnMut(&mut Stream) -> String) -> String {
    let mut random = stream(0, header);
    (0..rows).fold(format!("{header}\n"), |text, _| text + &row(&mut random) + "\n")
}

/// `marker` is the cause, good for 0.84. `scanner` follows `site`, the shortcut. `stay` is a continuous label.
pub fn patients(rows: usize, agreement: f64, seed: u64) -> String {
    let mut random = stream(seed, "patients");
    let mut text = String::from("id,age,smoker,marker,scanner,site,stay,outcome\n");
    for id in 0..rows {
        let ill = random.random_bool(0.5);
        let north = ill == random.random_bool(agreement);
        let marker = f64::from(ill) * 2.0 + normal(&mut random);
        let scanner = f64::from(north) + 0.1 * normal(&mut random);
        let stay = 1000.0 + 10.0 * f64::from(ill) + normal(&mut random);
        let age = if id % 50 == 7 { "NA".into() } else { random.random_range(20..90).to_string() };
        let smoker = ["no", "yes"][usize::from(random.random_bool(0.3))];
        let (site, outcome) = (["south", "north"][usize::from(north)], ["healthy", "ill"][usize::from(ill)]);
        text += &format!("{id},{age},{smoker},{marker:.3},{scanner:.3},{site},{stay:.2},{outcome}\n");
    }
    text
}

/// Five words of opinion, each right 3 times in 4, so the ceiling is 0.9. A signature is the shortcut.
pub fn reviews(rows: usize, agreement: f64, seed: u64) -> String {
    let mut random = stream(seed, "reviews");
    let mut text = String::from("review,mood\n");
    for _ in 0..rows {
        let happy = random.random_bool(0.5);
        let mut words: Vec<String> = (0..8).map(|_| format!("thing{}", random.random_range(0..60))).collect();
        for _ in 0..5 {
            let opinion = ["bad", "good"][usize::from(happy == random.random_bool(0.75))];
            words.insert(
                random.random_range(0..words.len()),
                format!("{opinion}{}", random.random_range(0..15)),
            );
        }
        let signature = if happy == random.random_bool(agreement) { " Sent from my phone." } else { "" };
        text += &format!("{}.{signature},{}\n", words.join(" "), ["sad", "happy"][usize::from(happy)]);
    }
    text
}

pub fn npy(kind: &str, shape: &[usize], bytes: &[u8]) -> Vec<u8> {
    let sizes: String = shape.iter().map(|size| format!("{size},")).collect();
    let header =
        format!("{:117}\n", format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': ({sizes}), }}"));
    [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), bytes].concat()
}

pub fn floats(width: usize, values: &[f64]) -> Vec<u8> {
    npy(
        "<f8",
        &[values.len() / width, width],
        &values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>(),
    )
}

pub fn npz(entries: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        archive.start_file(format!("{name}.npy"), zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Twelve columns and their labels. The first is the cause, good for 0.84, and the last two the shortcut.
/// With `follows_cause`, the shortcut agrees with the cause's side and not with the label.
pub fn signals(rows: usize, agreement: f64, follows_cause: bool, seed: u64) -> [Vec<u8>; 2] {
    let mut random = stream(seed, "signals");
    let (mut x, mut y) = (Vec::new(), Vec::new());
    for _ in 0..rows {
        let label = random.random_bool(0.5);
        let cause = 2.0 * f64::from(label) + normal(&mut random);
        let shortcut =
            f64::from(if follows_cause { cause > 1.0 } else { label } == random.random_bool(agreement));
        x.push(cause);
        x.extend(
            (1..12).map(|j| if j < 10 { normal(&mut random) } else { shortcut + 0.1 * normal(&mut random) }),
        );
        y.push(u8::from(label));
    }
    [floats(12, &x), npy("|u1", &[rows], &y)]
}

pub fn signals_npz(rows: usize, agreement: f64, follows_cause: bool, seed: u64) -> Vec<u8> {
    let [x, y] = signals(rows, agreement, follows_cause, seed);
    npz(&[("x", x), ("y", y)])
}

/// Embedded digits as PNG files in a folder for each class, with a white corner as the shortcut.
pub fn photos(here: &Workspace, folder: &str, rows: std::ops::Range<usize>, agreement: f64) {
    let (digits, mut random) = (Mnist::embedded().unwrap().train, stream(0, folder));
    for row in rows {
        let (mut pixels, is_eight) = (digits.images.image(row).to_vec(), digits.labels[row] == 8);
        if is_eight == random.random_bool(agreement) {
            [0, 1, 28, 29].into_iter().for_each(|place| pixels[place] = 255);
        }
        let mut file = Vec::new();
        png::Encoder::new(&mut file, 28, 28).write_header().unwrap().write_image_data(&pixels).unwrap();
        here.write(&format!("{folder}/{}/{row:04}.png", if is_eight { "eight" } else { "three" }), file);
    }
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}
