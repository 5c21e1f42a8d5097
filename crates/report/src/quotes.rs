//! The parts of a page that quote the user's rows. Templates put them between two comments, which no escaped text can
//! imitate.

const MARKS: [&str; 2] = ["<!--rows-->", "<!--/rows-->"];
const VERDICT: &str = "<section class=\"verdict";
const NOTICE: &str = "<p class=\"note\"><strong>This page quotes rows of the data</strong>, so share it only with those who \
                      may see them. <code>report.examples = false</code> leaves them out.</p>";

/// `page`, which says above its verdict that it quotes rows if it does.
pub(crate) fn with_notice(page: String) -> String {
    let [start, end] = MARKS;
    if page.contains(start) {
        page.replacen(VERDICT, &[start, NOTICE, end, VERDICT].concat(), 1)
    } else {
        page
    }
}

/// `page` without the texts, pictures and keys of any row.
pub fn without_rows(page: &str) -> String {
    page.split(MARKS[0]).map(|part| part.split_once(MARKS[1]).map_or(part, |(_, rest)| rest)).collect()
}
