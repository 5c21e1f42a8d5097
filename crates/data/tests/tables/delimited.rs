use std::path::Path;

use causalrep_data::table::{Table, TableOptions, is_table};

use crate::{assert_refused, gzipped, open, past_the_sample, read, read_with};

const CLEAN: &str = "name,age\nZoë,31\nBo,4\n";
const CELLS: &str = "name|age / Zoë|31 / Bo|4";

#[test]
fn every_way_of_saving_a_table_gives_the_same_cells() {
    for text in [
        CLEAN,
        "name;age\r\nZoë;31\r\nBo;4",
        "name\tage\rZoë\t31\rBo\t4\r",
        "name|age\r\r\nZoë|31\r\r\nBo|4\r\r\n",
        "  name   age\n  Zoë     31\n\"Bo\"  4 \n",
        "\u{feff}sep=;\nname;age\nZoë;31\nBo;4\n",
        "\"name\", \"age\"\n\"Zoë\" , \"31\"\nBo, 4\n",
        "\nname,age\n\nZoë,31\n   \n,\nBo,4\n,\n\n",
        "name,age,,\nZoë,31,,\nBo,4,,\n",
        "name,age\nZoë,31,\nBo,4,\n",
        "name,age\nZoë,31\n\u{feff}name,age\nBo,4\n",
    ] {
        assert_eq!(read(text), CELLS, "{text:?}");
    }
    assert_eq!(read(gzipped(CLEAN.as_bytes())), CELLS);
}

#[test]
fn encodings_are_detected() {
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    for (bytes, name) in [(u16::to_le_bytes as fn(u16) -> _, "utf-16le"), (u16::to_be_bytes, "utf-16be")] {
        assert_eq!(read(utf16(&format!("\u{feff}{CLEAN}"), bytes)), CELLS);
        assert!(read(utf16(CLEAN, bytes)).contains("set `data.encoding` if it is UTF-16"));
        let options = TableOptions { encoding: Some(name.into()), ..TableOptions::default() };
        assert_eq!(read_with("t.csv", utf16(CLEAN, bytes), &options, &[]), CELLS);
    }
    assert_eq!(read(b"name,age\nZo\xeb,31\nBo,4\n"), CELLS);
    let late = [b"name,age\n", past_the_sample("Bo,4\n").as_bytes(), b"Zo\xeb,31\n"].concat();
    assert!(read(late).ends_with("Bo|4 / Zoë|31"));
}

#[test]
fn a_named_encoding_is_obeyed() {
    let named = |label: &str| {
        let options = TableOptions { encoding: Some(label.into()), ..TableOptions::default() };
        read_with("t.csv", b"a,b\n\x93\xfa,1\n", &options, &[])
    };
    assert_eq!(named("Shift_JIS"), "a|b / 日|1");
    assert_eq!(named("latin-1"), "a|b / “ú|1");
    assert_refused(&named("utf-8"), "line 2 is not valid UTF-8");
    assert_refused(&named("klingon"), "`data.encoding`");
}

#[test]
fn quotes_enclose_separators_line_breaks_and_quotes() {
    assert_eq!(
        read("t,y\n\"a, \"\"b\"\"\r\nc\",1\n5\" nail,0\n\"Up\" is good,1\n"),
        "t|y / a, \"b\"\nc|1 / 5\" nail|0 / \"Up\" is good|1"
    );
    assert_eq!(read("y\tt\n1\t\"a\nb\"\n0\tc\n"), "y|t / 1|a\nb / 0|c");
    assert_eq!(read("\"a;b\",\"c;d\"\n\"1;2\",\"3;4\"\n"), "a;b|c;d / 1;2|3;4");
}

#[test]
fn a_ragged_row_is_refused_with_its_physical_line() {
    assert_refused(&read("a,b,c\n\"x\ny\",2,3\n\n1,2,3,4,5\n1,2,3\n"), "line 5 has 5 cells, expected 3");
    assert_refused(&read("a;b;c\r1;2;3\r1;2\r1;2;3\r"), "line 3 has 2 cells, expected 3");
    assert_refused(&read("a,b\n1,2,3\n4,5,6\n"), "line 2 has 3 cells, expected 2");
    assert_refused(&read("a,b,c\n1,2\n4,5\n"), "line 2 has 2 cells, expected 3");
    assert_refused(&read("a,b\n1,2\n3,4,\n5,6\n"), "line 3 has 3 cells, expected 2");
    assert_refused(&read("1,2\n1,2,3\n4,5,6\n"), "line 2 has 3 cells, expected 2");
    assert_refused(&read("a,b\n1,2\n3,4\nTotal,6\n\n"), "line 4 looks like a row of totals");
}

#[test]
fn an_unclosed_quote_never_swallows_rows() {
    assert_refused(&read("t,y\na,1\n\"b,0\nc,1\n"), "line 3 opens a quote");
    assert_refused(&read("t,y\na,1\n\"b,0\nc,1\n\"d\",0\n"), "line 3 opens a quote");
    assert_refused(&read("\"t,y\na,1\n"), "line 1 opens a quote");
    let late = format!("t\ty\n{}\"b\t0\nc\"\t1\n", past_the_sample("a\t1\n"));
    assert_refused(&read(late), "line 60002 opens a quote");
}

#[test]
fn a_tsv_with_stray_quotes_is_read_literally() {
    assert_eq!(read("\"Good\t1\nBad\t0\nFine\"\t1\n"), "column1|column2 / \"Good|1 / Bad|0 / Fine\"|1");
    assert_eq!(read("Good\t1\n\"Bad\t0\nFine\t1\n"), "column1|column2 / Good|1 / \"Bad|0 / Fine|1");
}

#[test]
fn one_column_is_not_split() {
    assert_eq!(read("x\n1\n\"\"\n3\n"), "x / 1 /  / 3");
    assert_eq!(
        read("text\nwell, it works\nno, it is bad\n\"a, b\"\n"),
        "text / well, it works / no, it is bad / a, b"
    );
    assert_eq!(read("name\nitem 1\nitem 2\nitem 3\n"), "name / item 1 / item 2 / item 3");
    assert_refused(&read("x\n1,5\n2,5\n"), "data.decimal");
}

#[test]
fn documents_keep_quotes_and_inner_empty_lines() {
    let options = TableOptions { separator: Some('\n'), header: Some(false), ..TableOptions::default() };
    assert_eq!(
        read_with("d.txt", "\n\"a, b\n\n\n# c\rd\ne\n\n \n", &options, &[]),
        "column1 /  / \"a, b /  /  / # c\rd / e"
    );
}

#[test]
fn other_files_are_refused_by_what_they_are() {
    assert_refused(&read(""), "empty");
    assert_refused(&read("\n \n"), "empty");
    assert_refused(&read(b"PK\x03\x04rest"), "zip archive");
    assert_refused(&read((0..=255).collect::<Vec<u8>>()), "binary");
    assert_refused(&read("a,b,a\n1,2,3\n"), "columns 1 and 3 are both named `a`");
    let whole = gzipped(past_the_sample("1,2\n").as_bytes());
    assert_refused(&read(&whole[..whole.len() - 20]), "cut short");
    let dir = tempfile::tempdir().unwrap();
    let error = |path: &Path| Table::open(path, &TableOptions::default(), &[]).unwrap_err().to_string();
    assert!(error(dir.path()).contains("folder"));
    assert!(error(&dir.path().join("absent.csv")).contains("no such file"));
}

#[test]
fn columns_are_found_loosely_and_errors_name_the_place() {
    let (mut table, _dir) =
        open("t.csv", b"Age,ab,AB,income\n\n1,2,3,4\n", &TableOptions::default(), &[]).unwrap();
    assert_eq!(table.find(" age", "data.label").unwrap(), 0);
    assert_eq!(table.find("AB", "data.label").unwrap(), 2);
    assert!(table.find("Ab", "data.label").unwrap_err().to_string().contains("spell it exactly"));
    let typo = table.find("incmoe", "data.label").unwrap_err().to_string();
    assert!(typo.contains("(data.label); did you mean `income`? The columns are `Age`, `ab`"), "{typo}");
    table.advance().unwrap();
    assert!(
        table.error(Some(0), "too young").to_string().ends_with("t.csv: line 3, column `Age`: too young")
    );
    assert_eq!(table.cell(9), "");
}

#[test]
fn tables_are_known_by_extension() {
    assert!(
        ["a.CSV", "a.tsv.gz", "a.json.gz", "a.parquet", "a.data"]
            .iter()
            .all(|name| is_table(Path::new(name)))
    );
    assert!(!["a.npy", "a.gz", "csv", "a.png"].iter().any(|name| is_table(Path::new(name))));
}

#[test]
fn no_short_text_causes_a_panic() {
    use rand::RngExt;
    let pieces =
        ["\"", ",", ";", "\t", " ", "\n", "\n", "\r", "1", "0", ".", "a", "é", "# ", "{", "[", "]", "\u{a0}"];
    let mut random = <rand_pcg::Pcg64 as rand::SeedableRng>::seed_from_u64(0);
    for round in 0..3000 {
        let text: String = (0..round % 30).map(|_| pieces[random.random_range(0..pieces.len())]).collect();
        read_with("t.csv", text, &TableOptions::default(), &["a"][..round % 2]);
    }
}
