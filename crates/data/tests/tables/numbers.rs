use causalrep_data::table::Cell::{self, Missing, Number, Text};
use causalrep_data::table::TableOptions;

use crate::{assert_refused, open, past_the_sample, read};

/// Every cell, row by row.
fn numbers(text: &str, decimal: Option<char>) -> Vec<Cell> {
    let options = TableOptions { decimal, ..TableOptions::default() };
    let (mut table, _dir) = open("t.csv", text.as_bytes(), &options, &[]).unwrap();
    let mut cells = Vec::new();
    while table.advance().unwrap() {
        cells.extend((0..table.columns().len()).map(|column| table.number(column)));
    }
    cells
}

#[test]
fn only_finite_values_are_numbers() {
    let cells = numbers("a,b,c,d\n+1.5e2,\u{2212}.5,inf,1e999\nNA,nan,?,#N/A\n12 kg,1.2.3,-,0x10\n", None);
    assert_eq!(cells[..4], [Number(150.0), Number(-0.5), Text, Text]);
    assert_eq!(cells[4..8], [Missing; 4]);
    assert_eq!(cells[8..], [Text; 4]);
}

#[test]
fn the_decimal_mark_is_learned_from_the_file() {
    let expected = [1.5, 1234.0, -1234.5, 2.0].map(Number);
    for text in [
        "a;b\n1,5;1.234\n-1.234,5;2\n",
        "a;b\n1,5;1\u{a0}234\n-1 234,5;2\n",
        "a;b\n1.5;1'234\n-1234.5;2\n",
        "a,b\n1.5,\"1,234\"\n\"-1,234.5\",2\n",
        "a,b\n\"1,5\",1234\n\"-1234,5\",2\n",
        "1,5;1234\n-1234,5;2\n",
    ] {
        assert_eq!(numbers(text, None), expected, "{text:?}");
    }
    assert_eq!(numbers("a,b\n1.234,2\n", None), [Number(1.234), Number(2.0)]);
    assert_eq!(numbers("a,b\n\"1,2\",0.5\n", None), [Text, Number(0.5)]);
    let late = numbers(&format!("a;b\n{}1,5;2\n1,234;2\n", past_the_sample("1;2\n")), None);
    assert_eq!(late[late.len() - 4..], [1.5, 2.0, 1.234, 2.0].map(Number));
}

#[test]
fn an_ambiguous_number_is_refused_until_the_mark_is_given() {
    let text = "a;b\n7;2\n1,234;2\n";
    assert_refused(&read(text), "line 3, column `a`: `1,234` is ambiguous");
    assert_refused(&read("a;b\n1.234;2\n"), "`data.decimal`");
    assert_eq!(numbers(text, Some(','))[2], Number(1.234));
    assert_eq!(numbers(text, Some('.'))[2], Number(1234.0));
    assert_eq!(numbers("x\n1,5\n2.5\n", Some(',')), [Number(1.5), Text]);
}

#[test]
fn amounts_of_money_are_numbers() {
    let cells = numbers("a;b;c\n$1,200.50;-$3;4 €\n(0.5);2.5-;１２．５\n", None);
    assert_eq!(cells, [1200.5, -3.0, 4.0, -0.5, -2.5, 12.5].map(Number));
}

#[test]
fn wide_rows_give_the_standard_librarys_values() {
    let cells: Vec<_> =
        (1..2000).map(|i| format!("{:.*}", i % 17, (i as f64).sin() * 10f64.powi(i as i32 % 7))).collect();
    let expected: Vec<_> = cells.iter().map(|cell| Number(cell.parse().unwrap())).collect();
    assert_eq!(numbers(&cells.join(","), None), expected);
    assert_eq!(numbers(&cells.join(";").replace('.', ","), Some(',')), expected);
}
