//! Downloads, from a hub on loopback.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::sync::{Arc, Mutex};

use causalrep_interop::{Hub, Settings};
use serde_json::json;
use tempfile::tempdir;

use crate::models::{bert, write_json};
use crate::support::{assert_refused, embed, offline, only_file, open, open_as};

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

/// Serves `files` as `owner/<behaviour>` until the process ends. Returns the hub and the requests it gets.
fn serve(files: &Path, cache: &Path) -> (Hub, Arc<Mutex<Vec<String>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let (files, requests) = (files.to_owned(), Arc::new(Mutex::new(Vec::new())));
    let log = requests.clone();
    std::thread::spawn(move || {
        for mut connection in listener.incoming().flatten() {
            let lines = BufReader::new(&connection).lines().map_while(Result::ok);
            let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            log.lock().unwrap().push(request.join("\n"));
            let parts: Vec<_> = request[0].split(' ').nth(1).unwrap().splitn(6, '/').collect();
            let (behaviour, file) = (parts[2], parts[5]);
            let asked = log.lock().unwrap().iter().filter(|earlier| earlier.starts_with(&request[0])).count();
            let length = |bytes: usize| format!("Content-Length: {bytes}\r\n");
            let (status, headers, body) = match (behaviour, fs::read(files.join(file))) {
                ("pinned" | "renamed", Err(_)) => (
                    404,
                    length(0) + &format!("X-Repo-Commit: {COMMIT}\r\nX-Error-Code: EntryNotFound\r\n"),
                    vec![],
                ),
                ("missing", _) | (_, Err(_)) => (404, length(0), vec![]),
                ("busy", _) if asked <= 2 => {
                    ([429, 503][asked - 1], length(0) + "Retry-After: 0\r\n", vec![])
                }
                ("swamped", _) => (429, length(0) + "Retry-After: 0\r\n", vec![]),
                ("proxied", Ok(whole)) => {
                    (200, length(whole.len()) + &format!("X-Repo-Commit: {COMMIT}\r\n"), whole)
                }
                ("forwarded", _) => {
                    let elsewhere = fs::read_to_string(files.join("elsewhere")).unwrap();
                    (302, format!("Location: {elsewhere}owner/good/resolve/main/{file}\r\n"), vec![])
                }
                ("gated", _) => (401, length(0), vec![]),
                ("broken", _) => (500, length(0), vec![]),
                ("portal", _) => (200, length(6), b"<html>".to_vec()),
                ("moved", _) => (
                    302,
                    format!("Location: http://localhost:{port}/owner/good/resolve/main/{file}\r\n"),
                    vec![],
                ),
                ("renamed", _) => (307, format!("Location: /owner/pinned/resolve/main/{file}\r\n"), vec![]),
                ("pinned", Ok(whole)) => {
                    (200, length(whole.len()) + &format!("X-Repo-Commit: {COMMIT}\r\n"), whole)
                }
                ("cut", Ok(whole)) => (200, length(whole.len()), whole[..12].to_vec()),
                ("cut-silently", Ok(whole)) if file == "model.safetensors" => {
                    (200, String::new(), whole[..whole.len() - 1].to_vec())
                }
                (_, Ok(whole)) => (200, length(whole.len()), whole),
            };
            let head = format!("HTTP/1.1 {status} X\r\nConnection: close\r\n{headers}\r\n");
            connection.write_all(&[head.into_bytes(), body].concat()).unwrap();
        }
    });
    (Hub { endpoint: format!("http://127.0.0.1:{port}/"), offline: false, ..offline(Some(cache)) }, requests)
}

#[test]
fn a_model_is_downloaded_once_and_again_only_if_damaged() {
    let (model, cache) = (bert(), tempdir().unwrap());
    let (hub, requests) = serve(model.path(), cache.path());
    let name = "owner/good@refs/pr/1";
    assert_refused(open(name, &Hub { offline: true, ..hub.clone() }), "HF_HUB_OFFLINE");
    assert!(requests.lock().unwrap().is_empty());
    let local = open(&model, &hub).unwrap();
    assert_eq!(open(name, &hub).unwrap().fingerprint(), local.fingerprint());
    let first = requests.lock().unwrap().split_off(0).remove(0);
    assert!(first.starts_with("GET /owner/good/resolve/refs%2Fpr%2F1/config.json"), "{first}");
    open(name, &offline(Some(cache.path()))).unwrap();
    fs::write(only_file(cache.path().join("models/owner--good")).join("model.safetensors"), "damaged")
        .unwrap();
    assert_eq!(open(name, &hub).unwrap().fingerprint(), local.fingerprint());
    let downloads =
        |file: &str| requests.lock().unwrap().iter().filter(|request| request.contains(file)).count();
    assert_eq!([downloads("model.safetensors "), downloads("tokenizer.json")], [1, 0]);

    // Damage that leaves the length and the header as they were.
    let weights = only_file(cache.path().join("models/owner--good")).join("model.safetensors");
    let mut bytes = fs::read(&weights).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(&weights, bytes).unwrap();
    assert_refused(open(name, &offline(Some(cache.path()))), "damaged");
    assert_eq!(open(name, &hub).unwrap().fingerprint(), local.fingerprint());
}

#[test]
fn a_commit_is_kept_as_hugging_faces_tools_keep_it_and_then_needs_no_network() {
    let model = bert();
    let cache = tempdir().unwrap();
    let (hub, requests) = serve(model.path(), cache.path());
    for name in ["renamed", "pinned"] {
        let downloaded = open(format!("owner/{name}"), &hub).unwrap();
        assert_eq!(downloaded.settings().commit.as_deref(), Some(COMMIT));
        let dir = cache.path().join(format!("shared/models--owner--{name}"));
        assert_eq!(fs::read_to_string(dir.join("refs/main")).unwrap(), COMMIT);
        assert!(dir.join(format!("snapshots/{COMMIT}/model.safetensors")).is_file());
        assert!(dir.join(format!(".no_exist/{COMMIT}/modules.json")).is_file());
    }
    requests.lock().unwrap().clear();
    let first = open("owner/pinned", &hub).unwrap();
    assert!(requests.lock().unwrap().is_empty());

    // Another tool moves `main` on, and a stored run still opens its own commit.
    fs::write(cache.path().join("shared/models--owner--pinned/refs/main"), "f".repeat(40)).unwrap();
    let hub = offline(Some(cache.path()));
    assert_refused(open("owner/pinned", &hub), "not in the cache");
    assert_eq!(open_as("owner/pinned", first.settings(), &hub).unwrap().fingerprint(), first.fingerprint());
}

#[test]
fn a_model_with_no_commit_keeps_to_the_files_of_its_own_cache() {
    let model = bert();
    let cache = tempdir().unwrap();
    let (hub, _) = serve(model.path(), cache.path());
    let old = open("owner/good", &hub).unwrap();
    fs::rename(cache.path().join("models/owner--good"), cache.path().join("models/owner--pinned")).unwrap();
    write_json(model.path(), "sentence_bert_config.json", json!({ "max_seq_length": 5 }));
    assert_ne!(open("owner/pinned", &hub).unwrap().fingerprint(), old.fingerprint());
    let stored = Settings { is_recorded: true, ..Settings::default() };
    assert_eq!(open_as("owner/pinned", &stored, &hub).unwrap().fingerprint(), old.fingerprint());
}

#[test]
fn an_unwritable_cache_fails_nothing() {
    let model = bert();
    let (hub, _) = serve(model.path(), &model.path().join("config.json/cache"));
    assert_eq!(embed(&open("owner/good", &hub).unwrap(), &["good"]).len(), 4);
}

#[test]
fn a_failed_download_is_explained_and_not_kept() {
    let (model, cache) = (bert(), tempdir().unwrap());
    let (hub, _) = serve(model.path(), cache.path());
    for (behaviour, words, file) in [
        ("missing", "no such model", "config.json"),
        ("gated", "HF_TOKEN", "config.json"),
        ("broken", "500", "config.json"),
        ("swamped", "429", "config.json"),
        ("portal", "not what its name says", "config.json"),
        ("cut", "run the command again", "config.json"),
        ("cut-silently", "cut short", "model.safetensors"),
    ] {
        assert_refused(open(format!("owner/{behaviour}"), &hub), words);
        let kept = fs::read_dir(cache.path().join(format!("models/owner--{behaviour}/main")));
        let names: Vec<_> = kept
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        assert!(!names.iter().any(|name| name.starts_with(file) || name.starts_with('.')), "{names:?}");
    }
}

#[test]
fn the_token_goes_to_the_hub_and_to_no_other_host() {
    let (model, cache) = (bert(), tempdir().unwrap());
    let (hub, requests) = serve(model.path(), cache.path());
    open("owner/moved", &Hub { token: Some("example".into()), ..hub }).unwrap();
    let requests = requests.lock().unwrap();
    assert!(requests.iter().any(|request| request.contains("localhost")));
    for request in requests.iter() {
        assert_eq!(request.contains("Bearer example"), !request.contains("localhost"), "{request}");
    }
}

#[test]
fn the_token_goes_to_no_other_port() {
    let (model, cache) = (bert(), tempdir().unwrap());
    let [(hub, own), (other, others)] = [(); 2].map(|()| serve(model.path(), cache.path()));
    fs::write(model.path().join("elsewhere"), other.endpoint).unwrap();
    open("owner/forwarded", &Hub { token: Some("example".into()), ..hub }).unwrap();
    let carrying = |requests: &Mutex<Vec<String>>| {
        Vec::from_iter(requests.lock().unwrap().iter().map(|request| request.contains("Bearer example")))
    };
    assert!(!carrying(&own).contains(&false));
    assert!(!carrying(&others).is_empty() && !carrying(&others).contains(&true));
}

#[test]
fn a_busy_hub_is_asked_again() {
    let (model, cache) = (bert(), tempdir().unwrap());
    let (hub, _) = serve(model.path(), cache.path());
    assert_eq!(open("owner/busy", &hub).unwrap().fingerprint(), open(&model, &hub).unwrap().fingerprint());
}

#[test]
fn a_404_that_is_not_the_hubs_own_is_not_remembered() {
    let (model, cache) = (bert(), tempdir().unwrap());
    let (hub, _) = serve(model.path(), cache.path());
    let pooling = json!({"type": "sentence_transformers.models.Pooling", "path": "1_Pooling"});
    write_json(model.path(), "modules.json", json!([pooling]));
    assert_refused(open("owner/proxied", &hub), "1_Pooling/config.json");
    assert!(!cache.path().join("shared/models--owner--proxied/.no_exist").exists());
    write_json(model.path(), "1_Pooling/config.json", json!({"pooling_mode_cls_token": true}));
    let [downloaded, local] =
        [Path::new("owner/proxied"), model.path()].map(|name| open(name, &hub).unwrap());
    assert_eq!(embed(&downloaded, &["not good"]), embed(&local, &["not good"]));
}

#[test]
fn a_name_cannot_leave_the_cache() {
    for name in ["../absent", "a/b@../..", "/absent", "a/b/c", "a\\b", "a/b?c", "a--b", "a/b@", ""] {
        assert_refused(open(name, &offline(None)), "neither a folder nor");
    }
}
