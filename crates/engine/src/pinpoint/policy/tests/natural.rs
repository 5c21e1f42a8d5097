//! The rules for groups within the classes, for likely causes, and for shortcuts that the user describes.

use super::*;
use crate::pinpoint::evidence::Loadings;

fn resting_on(loadings: Loadings, evidence: Evidence) -> Evidence {
    Evidence { loadings: Some(loadings), ..evidence }
}

fn columns(followers: usize, is_two_valued: bool, is_one_hot: bool, other_two_valued: usize) -> Loadings {
    Loadings::Columns { followers, is_two_valued, is_one_hot, other_two_valued }
}

#[test]
fn groups_are_used_if_the_contest_is_won_and_they_are_distinct_and_else_only_listed() {
    let groups =
        |apart, share| Evidence { contest: Some(share), ..Evidence::of(Finding::WithinClass { apart }) };
    assert_decides(
        policy(Form::Embedding, ""),
        &[
            (groups(4.5, 0.95), Adjusted, "95% of resamples"),
            (groups(4.4, 1.0), Listed, "only a hint"),
            (groups(9.0, 0.94), Listed, "a tie"),
            (Evidence { trial: trial(1.0, 9.0, true), ..groups(9.0, 1.0) }, Listed, "may be the cause"),
            (Evidence { without_overlap: Some(0.9), ..groups(9.0, 1.0) }, Listed, "may be the cause"),
        ],
    );
    assert_decides(policy(Form::Text, ""), &[(groups(9.0, 1.0), Listed, "only a hint")]);
}

#[test]
fn errors_must_be_as_distinct_except_among_pixels() {
    let errors = |apart| Evidence::of(Finding::Errors { apart });
    for (form, faint) in [(IMAGES, Adjusted), (Form::Embedding, Listed), (Form::Table, Listed)] {
        assert_decides(
            policy(form, "kind = 'errors'"),
            &[
                (errors(4.5), Adjusted, "4.5 standard deviations"),
                (errors(3.0), faint, "3.0 standard deviations"),
                (errors(2.9), Listed, "not distinct"),
            ],
        );
    }
}

#[test]
fn a_lone_word_or_one_category_among_several_is_left_to_the_user() {
    let split = two_valued(BROAD, CONFINED);
    let words = |block| resting_on(Loadings::Words { block }, split);
    let asked = Evidence { instruction: Some(Instruction::Keep), ..words(1) };
    assert_decides(
        policy(Form::Text, ""),
        &[(words(1), Listed, "One word"), (words(2), Removed, "cleanly"), (asked, Removed, "shortcuts")],
    );
    for (loadings, expected) in [
        (columns(1, true, false, 0), Removed),
        (columns(1, true, false, 1), Listed),
        (columns(2, true, true, 0), Listed),
        (columns(32, true, false, 9), Listed),
        (columns(33, true, false, 9), Removed),
        (columns(1, false, false, 9), Removed),
    ] {
        assert_decides(policy(Form::Array, ""), &[(resting_on(loadings, split), expected, ".")]);
    }
    let clusters = resting_on(columns(4, true, false, 3), leading(9.0, Some(CLEAR)));
    assert_decides(policy(Form::Array, ""), &[(clusters, Listed, "a category")]);
    assert_decides(policy(Form::Array, "kind = 'ppca'"), &[(clusters, Adjusted, "clusters")]);
}

#[test]
fn one_column_in_use_is_doubtful_until_the_user_confirms_it() {
    let on = |followers| resting_on(columns(followers, true, false, 0), two_valued(BROAD, CONFINED));
    let confirmed = Evidence { instruction: Some(Instruction::Keep), ..on(1) };
    let doubtful = [on(1), on(2), confirmed].map(|evidence| policy(Form::Array, "").is_doubtful(&evidence));
    assert_eq!(doubtful, [true, false, false]);
}

#[test]
fn a_described_shortcut_is_used_and_others_are_listed_unless_a_source_is_named() {
    let described = |has_inputs, share| Evidence {
        without_overlap: Some(share),
        ..Evidence::of(Finding::Described { has_inputs })
    };
    let found = two_valued(BROAD, CONFINED);
    assert_decides(
        policy(Form::Text, "words = 'spam'"),
        &[
            (described(true, 0.02), Adjusted, "describes it"),
            (described(true, 0.03), Removed, "no rows are weighted"),
            (described(false, 0.9), Adjusted, "describes it"),
            (found, Listed, "only listed"),
        ],
    );
    assert_decides(policy(Form::Text, "words = 'spam'\nkind = 'two-valued'"), &[(found, Removed, "cleanly")]);
}
