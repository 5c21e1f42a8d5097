//! Files in each published layout, whose pixels spell out their factors.

use std::io::Write;
use std::path::Path;

use causalrep_data::Unlabelled;
use causalrep_datasets::{FactorSet, Factored, Sampling};

use super::request;
use crate::mutation::survives;
use crate::npy::{bytes, npy, zip};
use crate::support::{Folder, assert_refused};
use crate::support::{levels, pixels};

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Every combination, the last factor fastest.
fn grid(counts: &[u8]) -> Vec<Vec<u8>> {
    let extend = |rows: Vec<Vec<u8>>, &count| {
        rows.iter().flat_map(|row| (0..count).map(move |level| [&row[..], &[level]].concat())).collect()
    };
    counts.iter().fold(vec![Vec::new()], extend)
}

fn classes(rows: &[Vec<u8>]) -> Vec<u8> {
    npy(
        "<i8",
        &[rows.len(), rows[0].len()],
        rows.concat().into_iter().flat_map(|level| i64::from(level).to_le_bytes()),
    )
}

fn padded(levels: &[u8], length: usize) -> Vec<u8> {
    levels.iter().copied().chain(std::iter::repeat(0)).take(length).collect()
}

/// Checks that each evaluation image is the one that `image` gives for its levels.
#[track_caller]
fn load(request: Factored, image: impl Fn(&[u8]) -> Vec<u8>) -> Unlabelled {
    let data = request.load(0).unwrap();
    for split in &data.splits {
        assert_eq!(split.inputs.rows(), request.test_rows);
        assert!(pixels(&split.inputs).iter().zip(levels(split)).all(|(found, row)| *found == image(&row)));
    }
    data
}

#[test]
fn dsprites_is_read_with_or_without_its_colour_and_with_cells_absent() {
    let bits = |row: &[u8], white: u8| {
        (0..64).map(|at| (row.get(at / 8).unwrap_or(&0) >> (at % 8) & 1) * white).collect()
    };
    let rows: Vec<_> = grid(&[3, 6, 5, 8, 8]).into_iter().step_by(7).collect();
    let images: Vec<Vec<u8>> = rows.iter().map(|row| bits(row, 1)).collect();
    let images = || ("imgs.npy", bytes(&[rows.len(), 8, 8], &images.concat()));
    let coloured: Vec<_> = rows.iter().map(|row| [&[0], &row[..]].concat()).collect();
    let folder = Folder::new();
    zip(&folder, "sets/dsprites.npz", &[images(), ("latents_classes.npy", classes(&coloured))]);
    let subset = zip(&folder, "subset.npz", &[images(), ("latents_classes.npy", classes(&rows))]);
    for path in [folder.path(""), subset] {
        let sampling = Sampling::Pairs { pairs: vec![["x".into(), "y".into()]], spread: 0.01 };
        let data =
            load(Factored { sampling, ..request(FactorSet::Dsprites, Some(&path), 8) }, |row| bits(row, 255));
        assert!(levels(&data.splits[0]).iter().filter(|row| row[3] == row[4]).count() > 70);
    }
    let wrong = vec![vec![3, 0, 0, 0, 0]; rows.len()];
    for (latents, part) in [
        (&wrong[..], "3 as its shape"),
        (&rows[1..], "the images need"),
        (&vec![rows[0].clone(); rows.len()], "1 combinations"),
    ] {
        let path = zip(&folder, "bad.npz", &[images(), ("latents_classes.npy", classes(latents))]);
        assert_refused(request(FactorSet::Dsprites, Some(&path), 8).load(0), &["bad.npz", part]);
    }
}

fn car_image(levels: &[u8]) -> Vec<u8> {
    let mut image = padded(levels, 128 * 128 * 3);
    image[(128 + 2) * 3 + 1] = 200;
    image
}

/// A MATLAB version 5 file, as Cars3D's are but for their compression.
fn car_file(car: u8) -> Vec<u8> {
    let element = |kind: u32, data: &[u8]| {
        [
            &kind.to_le_bytes(),
            &(data.len() as u32).to_le_bytes(),
            &padded(data, data.len().next_multiple_of(8))[..],
        ]
        .concat()
    };
    let mut pixels = vec![0; 128 * 128 * 3 * 96];
    for (view, levels) in pixels.chunks_mut(128 * 128 * 3).zip(grid(&[4, 24])) {
        (view[0], view[128 * 128], view[2 * 128 * 128]) = (levels[0], levels[1], car);
        // Row 1, column 2, channel 1.
        view[1 + 2 * 128 + 128 * 128] = 200;
    }
    let sizes = [128u32, 128, 3, 24, 4].map(u32::to_le_bytes).concat();
    let parts =
        [element(6, &[9, 0, 0, 0, 0, 0, 0, 0]), element(5, &sizes), element(1, b"im"), element(2, &pixels)];
    [format!("{:124}\0\x01IM", "MATLAB 5.0 MAT-file").into_bytes(), element(14, &parts.concat())].concat()
}

#[test]
fn cars_are_the_same_loose_and_in_a_tar_in_any_order() {
    let (folder, mut tar) = (Folder::new(), tar::Builder::new(Vec::new()));
    for (name, car) in [("data/cars/car_007_mesh.mat", 1), ("data/cars/car_002_mesh.mat", 0)] {
        tar.append_path_with_name(folder.write(&format!("loose/{name}"), car_file(car)), name).unwrap();
    }
    let packed = gzip(&tar.into_inner().unwrap());
    folder.write("packed/nips2015-analogy-data.tar.gz", &packed);
    let cars = |name: &str| request(FactorSet::Cars3d, Some(&folder.path(name)), 128);
    assert!(load(cars("loose"), car_image).train == load(cars("packed"), car_image).train);
    folder.write("cut.tar.gz", &packed[..packed.len() / 2]);
    assert_refused(cars("cut.tar.gz").load(0), &["cut.tar.gz", "cut short"]);
    survives(&folder.path("loose/data/cars/car_002_mesh.mat"), 30, || cars("loose").load(0));
    folder.write("loose/data/cars/car_003_mesh.mat", &car_file(2)[..1_000]);
    assert_refused(cars("loose").load(0), &["car_003_mesh.mat"]);
}

#[test]
fn cars_are_read_from_an_npz_in_any_order() {
    let (folder, rows) = (Folder::new(), Vec::from_iter(grid(&[4, 24, 3]).into_iter().rev()));
    let members =
        [("images.npy", bytes(&[rows.len(), 1, 1, 3], &rows.concat())), ("factors.npy", classes(&rows))];
    let path = zip(&folder, "c.npz", &members);
    load(request(FactorSet::Cars3d, Some(&path), 1), <[u8]>::to_vec);
    survives(&path, 100, || request(FactorSet::Cars3d, Some(&path), 1).load(0));
}

#[test]
fn mpi3d_has_the_layout_that_its_number_of_rows_gives() {
    let folder = Folder::new();
    let mpi3d = |rows: u32| {
        let numbers: Vec<u8> =
            (0..rows).flat_map(|row| [0, 8, 16].map(|shift| (row >> shift) as u8)).collect();
        let path =
            zip(&folder, "mpi3d_toy.npz", &[("images.npy", bytes(&[rows as usize, 1, 1, 3], &numbers))]);
        request(FactorSet::Mpi3d, Some(&path), 1)
    };
    for (rows, kinds) in [(460_800, 4), (1_036_800, 6)] {
        load(mpi3d(rows), |levels| {
            let counts = [kinds, kinds, 2, 3, 3, 40, 40];
            let row =
                levels.iter().zip(counts).fold(0, |row, (&level, count)| row * count + u32::from(level));
            row.to_le_bytes()[..3].to_vec()
        });
    }
    assert_refused(mpi3d(100).load(0), &["100 images", "460,800"]);
}

#[test]
fn smallnorb_joins_its_halves_gzipped_or_not() {
    let folder = Folder::new();
    let words = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>();
    let all = grid(&[5, 3, 18, 2]);
    for (half, rows) in ["training", "testing"].into_iter().zip(all.chunks(300)) {
        let count = rows.len() as u32;
        let mut dat = words(&[0x1E3D4C55, 4, count, 2, 2, 2]);
        let (mut cat, mut info) =
            (words(&[0x1E3D4C54, 1, count, 1, 1]), words(&[0x1E3D4C54, 2, count, 4, 1]));
        for row in rows {
            dat.extend(padded(row, 8));
            cat.extend(words(&[row[0].into()]));
            info.extend(words(&[7, row[1], 2 * row[2], row[3]].map(u32::from)));
        }
        folder.write(&format!("smallnorb-{half}-dat.mat.gz"), gzip(&dat));
        folder.write(&format!("smallnorb-{half}-cat.mat"), cat);
        folder.write(&format!("smallnorb-{half}-info.mat.gz"), gzip(&info));
    }
    let norb = |name: &str| request(FactorSet::Smallnorb, Some(&folder.path(name)), 2);
    let rows = levels(&load(norb(""), <[u8]>::to_vec).splits[1]);
    assert!([0, 4].iter().all(|&category| rows.iter().any(|row| row[0] == category)));
    load(norb("smallnorb-testing-dat.mat.gz"), <[u8]>::to_vec);
    survives(&folder.path("smallnorb-testing-cat.mat"), 60, || norb("").load(0));
    survives(&folder.path("smallnorb-training-dat.mat.gz"), 60, || norb("").load(0));
    folder.write("smallnorb-testing-dat.mat", words(&[0x1E3D4C55, 4, 240, 2, 2, 2, 0]));
    assert_refused(norb("").load(0), &["testing-dat.mat", "cut short"]);
    std::fs::remove_file(folder.path("smallnorb-testing-cat.mat")).unwrap();
    assert_refused(norb("").load(0), &["testing-cat.mat", "data fetch smallnorb"]);
}

#[test]
fn a_missing_set_says_how_to_fetch_it() {
    let folder = Folder::new();
    for (set, command) in
        [(FactorSet::Dsprites, "data fetch dsprites"), (FactorSet::Cars3d, "data fetch cars3d")]
    {
        for dir in [&folder.path(""), Path::new("no/such/folder")] {
            assert_refused(request(set, Some(dir), 32).load(0), &[command, "data.dir"]);
        }
    }
}
