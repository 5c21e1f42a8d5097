use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use crate::workspace::{QUICK, Workspace};

#[test]
fn a_mirror_with_the_wrong_file_fails_and_leaves_the_cache_empty() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mirror = format!("http://{}/mnist", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        let (mut connection, _) = listener.accept().unwrap();
        let request: Vec<_> = BufReader::new(&connection)
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty())
            .collect();
        connection.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\nSign in").unwrap();
        request
    });
    let here = Workspace::new();
    here.run(&format!("causalrep data fetch mnist --mirror {mirror}"))
        .failed(1, &[&mirror, "checksum", "data.dir"]);
    assert!(server.join().unwrap()[0].starts_with("GET /mnist/train-images-idx3-ubyte.gz "));
    assert_eq!(fs::read_dir(here.path("cache/mnist")).unwrap().count(), 0);
}

#[test]
fn other_digits_come_from_the_cache() {
    let here = Workspace::new();
    fs::create_dir(here.path("cache")).unwrap();
    here.write_digits("cache/mnist", 500, |_, _, digit| digit - 1);
    for entry in fs::read_dir(here.path("cache/mnist")).unwrap().collect::<Vec<_>>() {
        let path = entry.unwrap().path();
        fs::rename(&path, path.with_extension("gz")).unwrap();
    }
    let metrics = here.train("run", &format!("{QUICK} --set data.classes=[[2],[7]]"));
    assert_eq!(metrics["splits"][0]["rows"], 500);
}
