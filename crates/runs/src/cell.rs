/// `text` as a cell that no spreadsheet takes for a formula.
pub fn as_text(text: &str) -> String {
    let is_formula =
        text.len() > 1 && text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.parse::<f64>().is_err();
    if is_formula { format!("'{text}") } else { text.to_owned() }
}
