use causalrep_data::table::TableOptions;

use crate::{assert_refused, gzipped, read, read_with};

fn json(text: impl AsRef<[u8]>, expected: &[&str]) -> String {
    read_with("t.json", text, &TableOptions::default(), expected)
}

#[test]
fn keys_become_columns_in_lines_and_in_an_array() {
    let objects =
        [r#"{"a": 1, "b": "x \"NaN\""}"#, r#"{"c": {"d": [true]}, "a": NaN}"#, r#"{"b": null, "a": 2.5}"#];
    let cells = r#"a|b|c / 1|x "NaN"| / ||{"d":[true]} / 2.5||"#;
    assert_eq!(json(objects.join("\r\n\r\n"), &[]), cells);
    assert_eq!(json(format!("[\n{}\n]\n", objects.join(" ,\n")), &[]), cells);
    assert_eq!(read(gzipped(objects.join("\n").as_bytes())), cells, "whatever the file's name");
}

#[test]
fn an_expected_key_is_found_however_late() {
    let row = format!("{{\"a\": \"{}\"}}\n", " ".repeat(100_000));
    let outcome = json(row.repeat(100) + "{\"Late\": 7}\n", &["late"]);
    assert!(outcome.starts_with("a|Late / ") && outcome.ends_with(" / |7"), "{outcome}");
}

#[test]
fn bad_json_is_refused_with_its_line() {
    assert_refused(&json("{\"a\": 1}\n\n{\"a\": }\n", &[]), "line 3 is not valid JSON");
    assert_refused(&json("[{\"a\": 1},\n\n 5]", &[]), "line 3 is not a JSON object");
    assert_refused(&json("[{\"a\": 1},\n{\"a\": 2}", &[]), "not valid JSON");
    assert_refused(&json("{\"a\": {\"0\": 1}}", &[]), "one JSON object on each line");
    assert_refused(&json("[]", &[]), "no keys");
    assert_refused(&json(format!("{{\"a\": {}", "[".repeat(100_000)), &[]), "recursion limit");
}
