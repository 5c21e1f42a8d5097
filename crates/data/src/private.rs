//! E-mail addresses and long numbers, such as those of cards and telephones. They name people, so no model keeps one.

use std::borrow::Cow;

const ADDRESS: &str = "email_address";
const NUMBER: &str = "long_number";
/// The digits that make a number long: in one run, and in groups. A date has eight.
const LONG: [usize; 2] = [7, 9];
/// The shortest card number.
const CARD_DIGITS: usize = 13;

/// `text` with one word in place of every e-mail address, and another in place of every long number.
pub fn masked(text: &str) -> Cow<'_, str> {
    let (mut plain, mut copied, mut at) = (String::new(), 0, 0);
    while let Some(found) = text[at..].find(|letter: char| letter == '@' || letter.is_ascii_digit()) {
        let start = at + found;
        let (span, word) = match text[start..].starts_with('@') {
            true => {
                (address(&text[copied..], start - copied).map(|span| span.map(|end| end + copied)), ADDRESS)
            }
            false => {
                let (length, [run, digits]) = number(&text[start..]);
                at = start + length - 1;
                ((run >= LONG[0] || digits >= LONG[1]).then_some([start, start + length]), NUMBER)
            }
        };
        at = at.max(start) + 1;
        // The digits of an address are masked with the rest of it.
        if let Some([start, end]) = span.filter(|&[_, end]| word == ADDRESS || !leads_to_at(&text[end..])) {
            plain.extend([&text[copied..start], word]);
            (copied, at) = (end, end);
        }
    }
    if copied == 0 { text.into() } else { (plain + &text[copied..]).into() }
}

/// Whether a category is an e-mail address or a card's number. A shorter number may well be a product's code.
pub(crate) fn is_private(category: &str) -> bool {
    let (length, [_, digits]) = number(category);
    (length == category.len() && digits >= CARD_DIGITS && !category.contains('.'))
        || (category.contains('@') && masked(category).contains(ADDRESS))
}

fn is_of_address(letter: char) -> bool {
    letter.is_alphanumeric() || "._%+-".contains(letter)
}

fn leads_to_at(rest: &str) -> bool {
    // No address is longer, and the bound keeps the search linear.
    let end = rest.char_indices().take(64).find(|&(_, letter)| !is_of_address(letter));
    end.is_some_and(|(at, letter)| {
        letter == '@'
            && address(&format!("x{}", rest[at..].chars().take(256).collect::<String>()), 1).is_some()
    })
}

/// The start and the end of the address whose `@` is at `at`, if it is one.
fn address(text: &str, at: usize) -> Option<[usize; 2]> {
    let start = text[..at].trim_end_matches(is_of_address).len();
    let rest = &text[at + 1..];
    let domain = rest[..rest.len() - rest.trim_start_matches(is_of_address).len()].trim_end_matches('.');
    (start < at && domain.contains('.')).then_some([start, at + 1 + domain.len()])
}

/// The length of the groups of digits that `text` starts with, the digits of the longest, and those of all.
fn number(text: &str) -> (usize, [usize; 2]) {
    let (mut length, mut longest, mut all, mut start) = (0, 0, 0, 0);
    loop {
        let run = text[start..].bytes().take_while(u8::is_ascii_digit).count();
        if run == 0 {
            return (length, [longest, all]);
        }
        (length, longest, all) = (start + run, longest.max(run), all + run);
        let gap = [") ", " ", "-", ".", ")"].iter().find(|gap| text[length..].starts_with(**gap));
        start = length + gap.map_or(0, |gap| gap.len());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_and_long_numbers_go_and_other_numbers_stay() {
        let pairs = [
            ("Ask jo.99+x@mail.example.org.", "Ask email_address."),
            ("<é1234567890@example.org>, 1234567@x", "<email_address>, long_number@x"),
            ("card 4111 1111-1111 1111; MRN1234567", "card long_number; MRNlong_number"),
            ("call (555) 123-4567 now", "call (long_number now"),
            ("@jo on 2024-01-31 paid 1,250.50 @ 5.5 é", "@jo on 2024-01-31 paid 1,250.50 @ 5.5 é"),
        ];
        for (text, expected) in pairs {
            assert_eq!(masked(text), expected);
        }
        let categories = ["jo@example.org", "4111 1111 1111 1111", "123456789", "3.14159265358979", "@jo"];
        assert_eq!(categories.map(is_private), [true, true, false, false, false]);
    }
}
