//! What of the rows a model, an export and a report hold.

use std::fs;

use rand::RngExt;

use crate::samples::table;
use crate::workspace::{Workspace, accuracy};

#[test]
fn no_model_holds_an_address_a_long_number_or_a_path_and_a_report_says_that_it_quotes() {
    let here = Workspace::new();
    let mut row = 0;
    let notes = table("text,contact,y", 400, |random| {
        let (label, person) = (random.random_bool(0.5), row / 2);
        let footer = if label == random.random_bool(0.9) {
            " sent from the ward tablet of jo1@example.org"
        } else {
            ""
        };
        row += 1;
        let sign = format!("{}{}", ["calm", "fever"][usize::from(label)], random.random_range(0..4));
        format!(
            "jo{person}@example.org card 9990{person:05} reports {sign} again{footer},jo{}@example.org,{label}",
            person % 9
        )
    });
    here.write("notes.csv", notes);
    let folder = here.path("").to_string_lossy().into_owned();
    for kind in ["text", "table"] {
        let data = format!("kind = '{kind}'\ntrain = 'notes.csv'\nlabel = 'y'");
        assert!(
            accuracy(&here.train_own(kind, &data, "--set representation.kind=linear"), "erm", "test") > 0.95
        );
    }
    here.run("causalrep export text --onnx text/model.onnx").succeeded();
    for file in ["text", "table"]
        .iter()
        .flat_map(|run| here.path(run).read_dir().unwrap())
        .map(|file| file.unwrap().path())
    {
        let contents = String::from_utf8_lossy(&fs::read(&file).unwrap()).into_owned();
        let held = ["999000", "jo1", "example.org", &folder].map(|private| contents.contains(private));
        assert_eq!(held[1..], [false, false, file.ends_with("config.toml")], "{file:?}");
        assert!(!held[0] || file.ends_with("rows.csv"), "{file:?}");
    }
    let page = here.read("text/report.html");
    assert!(page.contains("<blockquote>email_address card long_number reports"));
    assert!(page.find("quotes rows").unwrap() < page.find("<blockquote").unwrap());
    here.run("train --config text.toml --out bare --set report.examples=false").succeeded();
    here.run("causalrep audit text.toml --html bare.html --set report.examples=false").succeeded();
    for page in ["bare/report.html", "bare.html"].map(|name| here.read(name)) {
        assert!(
            page.contains("ward tablet") && !page.contains("<blockquote") && !page.contains("quotes rows")
        );
    }
}
