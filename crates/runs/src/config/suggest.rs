//! Turns serde's complaints into the user's words, with a suggestion.

use super::{Config, DataKind, Method};

/// Rust's names for types, as serde prints them, and what to write instead.
const TYPE_NAMES: [(&str, &str); 11] = [
    ("f64", "a number without quotes, such as 0.5"),
    ("usize", "a whole number of 0 or more"),
    ("u64", "a whole number of 0 or more"),
    ("u32", "a whole number of 0 or more"),
    ("u8", "a digit"),
    ("a sequence", "a list in square brackets"),
    ("a character", "one character in quotes, such as \";\" or \"\\t\""),
    ("a map", "names with values, such as { ood = \"ood.csv\" }"),
    ("a boolean", "true or false"),
    ("path string", "a path in quotes"),
    ("a string", "a word in quotes"),
];

/// The choice that `word` most likely meant, if any is near.
pub fn closest<'a>(word: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word: String = word.to_lowercase().chars().take(100).collect();
    let scored = choices.into_iter().map(|choice| (strsim::jaro_winkler(&word, choice), choice));
    scored
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, choice)| choice)
}

pub(super) fn explain(message: &str) -> String {
    let message = message.trim();
    for (prefix, noun) in [("unknown field ", "key"), ("unknown variant ", "value")] {
        let Some(rest) = message.strip_prefix(prefix) else { continue };
        let mut quoted = rest.split('`').skip(1).step_by(2);
        let word = quoted.next().unwrap_or_default();
        let choices: Vec<&str> = quoted.filter(|&choice| choice != Method::SupportVae.to_string()).collect();
        let homes = if noun == "key" { sections_with(word) } else { Vec::new() };
        let hint = match closest(word, choices.iter().copied()) {
            _ if !homes.is_empty() => format!("it belongs {}.", homes.join(" or ")),
            Some(choice) => format!("did you mean `{choice}`?"),
            None => "remove or replace it.".to_owned(),
        };
        return format!("unknown {noun} `{word}`; {hint} The {noun}s here are: {}", choices.join(", "));
    }
    let plain = TYPE_NAMES
        .iter()
        .find_map(|(name, plain)| Some((message.strip_suffix(&format!("expected {name}"))?, plain)));
    plain.map_or(message.to_owned(), |(start, plain)| format!("{start}expected {plain}"))
}

/// Where a key of exactly this name is valid.
fn sections_with(key: &str) -> Vec<String> {
    let mut every_key = Config { methods: Some(Vec::new()), ..Config::default() };
    every_key.pinpointer.labelled_rows = Some(0);
    (every_key.representation.hidden, every_key.representation.features) = (Some(Vec::new()), Some(0));
    let views = &mut every_key.views;
    (views.shift, views.flip) = (Some(0), Some(false));
    [views.crop, views.noise, views.mask, views.word_dropout] = [Some(0.0); 4];
    let table = toml::Table::try_from(every_key).unwrap_or_default();
    let top = table.contains_key(key).then(|| "at the top, before any [section]".to_owned());
    let sections = table.iter().filter(|(name, section)| {
        section.get(key).is_some() || (*name == "data" && !DataKind::with_key(key).is_empty())
    });
    top.into_iter().chain(sections.map(|(name, _)| format!("under [{name}]"))).collect()
}
