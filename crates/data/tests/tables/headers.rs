use causalrep_data::table::TableOptions;

use crate::{assert_refused, read, read_with};

fn expecting(text: &str, expected: &[&str]) -> String {
    read_with("t.csv", text, &TableOptions::default(), expected)
}

#[test]
fn lines_above_the_header_are_skipped() {
    for above in [
        "Sales report\n",
        "Report\n\n",
        "Sales report,,\n,,\n",
        "Sales report,,\n",
        "Exported May 5, 2024\n",
        "# Exported: today\n# by a, b, c\n",
        "Details,Values,\n",
        "Source,shop\nYear,2024\n\n",
    ] {
        for expected in [&[][..], &["Y"]] {
            assert_eq!(
                expecting(&format!("{above}a,b,y\nu,1,2\nv,3,4\nw,5,6\n"), expected),
                "a|b|y / u|1|2 / v|3|4 / w|5|6",
                "{above:?}"
            );
        }
    }
}

#[test]
fn a_file_with_no_header_keeps_its_first_row() {
    assert_eq!(read("1,2\n3,4\n"), "column1|column2 / 1|2 / 3|4");
    assert_eq!(read("0,1\n1,0\n"), "column1|column2 / 0|1 / 1|0");
    assert_eq!(
        read("|1x3 Cross validator\n25, ?, <=50K.\n38, Private, >50K.\n\n"),
        "column1|column2|column3 / 25|?|<=50K. / 38|Private|>50K."
    );
    assert_eq!(read("good,pos\nbad,neg\nfine,pos\n"), "column1|column2 / good|pos / bad|neg / fine|pos");
    assert_eq!(read("u,,\nv,1,2\nw,3,4\n").matches(" / ").count(), 3);
    assert_eq!(read("#1 for me\t1\nbad\t0\n"), "column1|column2 / #1 for me|1 / bad|0");
    assert_eq!(expecting("1,y\n2,n\n3,y\n", &["y"]), "column1|column2 / 1|y / 2|n / 3|y");
}

#[test]
fn headers_may_look_like_numbers_or_comments() {
    assert_eq!(read(",0,1\n0,0.5,2\n1,1.5,3\n"), "|0|1 / 0|0.5|2 / 1|1.5|3");
    assert_eq!(read("0,1\n0.5,2\n"), "0|1 / 0.5|2");
    assert_eq!(read("land,2019,2020\nu,5,6\n"), "land|2019|2020 / u|5|6");
    assert_eq!(read("# a,b\n1,2\n"), "a|b / 1|2");
    assert_eq!(read("# a b\n1 2\n3 4\n"), "a|b / 1|2 / 3|4");
    assert_eq!(read("#,name\n1,u\n2,v\n"), "#|name / 1|u / 2|v");
    assert_eq!(expecting("kind,400.5,410\nu,1,2\n", &["kind"]), "kind|400.5|410 / u|1|2");
}

#[test]
fn options_override_detection() {
    let names = Some(vec!["p".to_owned(), "q".to_owned()]);
    let with = |text: &str, header, names: &Option<Vec<String>>| {
        read_with(
            "t.csv",
            text,
            &TableOptions { header, names: names.clone(), ..TableOptions::default() },
            &[],
        )
    };
    assert_eq!(with("1,2\n3,4\n", Some(true), &None), "1|2 / 3|4");
    assert_eq!(with("a,b\n3,4\n", Some(false), &None), "column1|column2 / a|b / 3|4");
    assert_eq!(with("1,2\n3,4\n", None, &names), "p|q / 1|2 / 3|4");
    assert_eq!(with("u,v\nw,x\n", None, &names), "p|q / u|v / w|x");
    assert_eq!(with("q,p\n3,4\n", None, &names), "q|p / 3|4");
    assert_eq!(with("a,b\n3,4\n", Some(true), &names), "p|q / 3|4");
    assert_refused(&with("1,2,3\n", None, &names), "`data.names` has 2 names, but the rows have 3 cells");
}

#[test]
fn a_padded_title_is_skipped_above_columns_of_text() {
    assert_eq!(read("Reviews,\nmood,text\ngood,u\nbad,v\n"), "mood|text / good|u / bad|v");
}
