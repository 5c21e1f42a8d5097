//! Downloads from a loopback server whose mirrors each fail in their own way.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;

use causalrep_data::DataError;
use causalrep_datasets::{Checksum, Download, RemoteFile};

const NAME: &str = "abc.gz";
/// The SHA-256 of "abc", from FIPS 180-2.
const SHA256: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Serves `/<behaviour>/abc.gz` until the test process ends, and returns the address.
fn serve() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut connection in listener.incoming().flatten() {
            let lines = BufReader::new(&connection).lines().map_while(Result::ok);
            let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let whole = gzip(b"abc");
            let (status, announced, body) = match request[0].split('/').nth(1).unwrap() {
                "good" => (200, Some(whole.len()), whole),
                "plain" => (200, None, b"abc".to_vec()),
                "cut" => (200, Some(whole.len()), whole[..12].to_vec()),
                "cut-silently" => (200, None, whole[..12].to_vec()),
                "altered" => (200, None, gzip(b"abd")),
                "endless" => (200, None, vec![0; 1 << 20]),
                "broken" => (500, Some(0), Vec::new()),
                "missing" => (404, Some(0), Vec::new()),
                _ => continue,
            };
            let length = announced.map(|bytes| format!("Content-Length: {bytes}\r\n")).unwrap_or_default();
            let head = format!("HTTP/1.1 {status} X\r\nConnection: close\r\n{length}\r\n");
            // The client hangs up on the endless body.
            let _ = connection.write_all(&[head.into_bytes(), body].concat());
        }
    });
    address
}

fn fetch(mirrors: &[&str], dir: &Path) -> Result<u64, DataError> {
    fetch_checked(mirrors, Checksum::InflatedSha256(SHA256.into()), dir)
}

fn fetch_checked(mirrors: &[&str], checksum: Checksum, dir: &Path) -> Result<u64, DataError> {
    let address = serve();
    let download = Download {
        credit: String::new(),
        folder: String::new(),
        mirrors: mirrors.iter().map(|behaviour| format!("{address}/{behaviour}/")).collect(),
        files: vec![RemoteFile { name: NAME.into(), most_bytes: 3, checksum }],
    };
    let mut received = 0;
    download.fetch(dir, &mut |progress| received = progress.received)?;
    Ok(received)
}

const FAULTS: [&str; 7] = ["missing", "broken", "hangs-up", "cut", "cut-silently", "altered", "endless"];

#[test]
fn a_good_mirror_after_faulty_ones_delivers_the_file() {
    let dir = tempfile::tempdir().unwrap();
    let received = fetch(&[&FAULTS[..], &["good"]].concat(), dir.path()).unwrap();
    assert_eq!(fs::read(dir.path().join(NAME)).unwrap(), gzip(b"abc"));
    assert_eq!(received, gzip(b"abc").len() as u64);
    assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 1);
}

#[test]
fn when_every_mirror_fails_each_is_named_and_nothing_is_left() {
    let dir = tempfile::tempdir().unwrap();
    let message = fetch(&FAULTS, dir.path()).unwrap_err().to_string();
    for expected in FAULTS.iter().chain(&["404", "500", "checksum", "data.dir"]) {
        assert!(message.contains(expected), "{expected} is not in: {message}");
    }
    assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 0);
}

#[test]
fn a_whole_file_is_kept_and_a_damaged_one_replaced() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join(NAME), b"ab").unwrap();
    assert!(fetch(&["good"], dir.path()).unwrap() > 0);
    assert_eq!(fetch(&["broken"], dir.path()).unwrap(), 0);
}

#[test]
fn a_checksum_of_the_file_as_served_accepts_that_file_alone() {
    // The MD5 of "abc", from RFC 1321.
    for checksum in
        [Checksum::Md5("900150983cd24fb0d6963f7d28e17f72".into()), Checksum::Sha256(SHA256.into())]
    {
        let dir = tempfile::tempdir().unwrap();
        assert!(fetch_checked(&["good", "endless"], checksum.clone(), dir.path()).is_err());
        fetch_checked(&["altered", "plain"], checksum, dir.path()).unwrap();
        assert_eq!(fs::read(dir.path().join(NAME)).unwrap(), b"abc");
    }
}

#[test]
fn every_list_has_its_files_with_checksums_of_the_right_length() {
    let names = ["mnist", "dsprites", "cars3d", "mpi3d", "mpi3d-realistic", "mpi3d-real", "smallnorb"];
    for (name, files) in names.into_iter().zip([4, 1, 1, 1, 1, 1, 6]) {
        let download = Download::named(name).unwrap();
        assert_eq!((download.folder.as_str(), download.files.len()), (name, files));
        assert!(!download.mirrors.is_empty());
        for file in download.files {
            match file.checksum {
                Checksum::Md5(digest) => assert_eq!(digest.len(), 32),
                Checksum::Sha256(digest) | Checksum::InflatedSha256(digest) => assert_eq!(digest.len(), 64),
            }
        }
    }
    assert!(Download::named("cars").unwrap_err().to_string().contains("`cars3d`"));
}
