//! NumPy's files, written by hand.

use std::io::Write;
use std::path::PathBuf;

use crate::support::Folder;

pub fn npy(kind: &str, shape: &[usize], data: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let shape: String = shape.iter().map(|axis| format!("{axis},")).collect();
    let header =
        format!("{:117}\n", format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': ({shape})}}"));
    b"\x93NUMPY\x01\x00\x76\x00".iter().copied().chain(header.into_bytes()).chain(data).collect()
}

pub fn floats(shape: &[usize], values: &[f32]) -> Vec<u8> {
    npy("<f4", shape, values.iter().flat_map(|value| value.to_le_bytes()))
}

pub fn bytes(shape: &[usize], values: &[u8]) -> Vec<u8> {
    npy("|u1", shape, values.iter().copied())
}

pub fn zip(folder: &Folder, name: &str, members: &[(&str, Vec<u8>)]) -> PathBuf {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, contents) in members {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(contents).unwrap();
    }
    folder.write(name, zip.finish().unwrap().into_inner())
}
