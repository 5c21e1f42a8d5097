//! The parts of a page that quote the user's rows. Templates put them between two comments, which no escaped text can
//! imitate.

const MARKS: [&str; 2] = ["<!--rows-->", "<!--/rows-->"];
const FIRST_HEADING: &str = "<h2";
const NOTICE: &str = "<p class=\"note\"><strong>This page quotes rows of the data</strong>, so share it only with those who \
                      may see them. Set <code>report.examples</code> to false to leave them out.</p>";

/// `page`, whose opening ends by saying that it quotes rows if it does.
pub(crate) fn with_notice(page: String) -> String {
    let [start, end] = MARKS;
    if page.contains(start) {
        page.replacen(FIRST_HEADING, &[start, NOTICE, end, FIRST_HEADING].concat(), 1)
    } else {
        page
    }
}

/// `page` without the texts, pictures and keys of any row.
pub fn without_rows(page: &str) -> String {
    page.split(MARKS[0]).map(|part| part.split_once(MARKS[1]).map_or(part, |(_, rest)| rest)).collect()
}
