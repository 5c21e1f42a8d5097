//! Our sentences as HTML: what stands between backticks is set as code.

use std::fmt;

use askama::filters::{Escaper, Html, HtmlSafe};

pub(crate) struct Prose<'a>(&'a str);

pub(crate) fn prose(text: &str) -> Prose<'_> {
    Prose(text)
}

impl HtmlSafe for Prose<'_> {}

impl fmt::Display for Prose<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rest = self.0;
        while let Some((start, mark)) = rest.match_indices(['`', '"']).next() {
            let Some((inner, after)) = rest[start + 1..].split_once(mark) else { break };
            // Between quotation marks are the user's own words, whose backticks are theirs.
            let [open, close] = if mark == "`" { ["<code>", "</code>"] } else { ["&#34;"; 2] };
            Html.write_escaped_str(&mut *f, &rest[..start])?;
            f.write_str(open)?;
            Html.write_escaped_str(&mut *f, inner)?;
            f.write_str(close)?;
            rest = after;
        }
        Html.write_escaped_str(f, rest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_own_backticks_become_code() {
        let cases = [
            ("set `a = \"<b>\"`.", "set <code>a = &#34;&#60;b&#62;&#34;</code>."),
            ("\"has `ls`\" or `x`", "&#34;has `ls`&#34; or <code>x</code>"),
            ("one ` <i>", "one ` &#60;i&#62;"),
        ];
        for (text, html) in cases {
            assert_eq!(prose(text).to_string(), html);
        }
    }
}
