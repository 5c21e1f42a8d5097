//! The rules for groups within the classes, for likely causes, and for shortcuts that the user describes.

use super::*;
use crate::pinpoint::evidence::{Grouping, Loadings};

const DISTINCT: Grouping = Grouping {
    apart: 5.0,
    crowding: 0.1,
    correlation: 0.3,
    correlation_z: 20.0,
    least: 60,
    other_signal_z: 20.0,
};

fn groups(grouping: Grouping, adopted_before: usize) -> Evidence {
    Evidence { adopted_before, ..Evidence::of(Finding::WithinClass(grouping)) }
}

fn resting_on(loadings: Loadings, evidence: Evidence) -> Evidence {
    Evidence { loadings: Some(loadings), ..evidence }
}

fn columns(followers: usize, is_two_valued: bool, is_one_hot: bool, other_two_valued: usize) -> Loadings {
    Loadings::Columns { followers, is_two_valued, is_one_hot, other_two_valued }
}

#[test]
fn groups_need_a_gap_a_link_rows_that_disagree_and_some_other_signal() {
    let gap = |apart, crowding| Grouping { apart, crowding, ..DISTINCT };
    assert_decides(
        policy(Form::Embedding, ""),
        &[
            (groups(gap(4.0, 0.2), 1), Adjusted, "4.0 standard deviations"),
            (groups(gap(3.9, 0.0), 0), Listed, "not distinct"),
            (groups(gap(4.4, 0.21), 0), Listed, "not distinct"),
            (groups(gap(4.5, 0.5), 0), Adjusted, "50%"),
            (groups(gap(4.5, 0.5), 1), Listed, "not distinct"),
            (groups(gap(9.0, 0.51), 0), Listed, "not distinct"),
            (
                groups(Grouping { correlation: 0.1, correlation_z: 4.0, ..DISTINCT }, 0),
                Adjusted,
                "correlation 0.10",
            ),
            (groups(Grouping { correlation: 0.09, ..DISTINCT }, 0), Listed, "too weak"),
            (groups(Grouping { correlation_z: 3.9, ..DISTINCT }, 0), Listed, "too weak"),
            (groups(Grouping { least: 25, ..DISTINCT }, 0), Adjusted, "same groups"),
            (groups(Grouping { least: 24, ..DISTINCT }, 0), Listed, "Only 24 rows"),
            (groups(Grouping { least: 8, ..gap(6.0, 0.2) }, 0), Adjusted, "same groups"),
            (groups(Grouping { least: 8, ..gap(6.0, 0.3) }, 0), Listed, "Only 8 rows"),
            (groups(Grouping { least: 7, ..gap(6.0, 0.2) }, 0), Listed, "Only 7 rows"),
            (groups(Grouping { other_signal_z: 3.9, ..DISTINCT }, 0), Listed, "some labels wrong"),
        ],
    );
}

#[test]
fn errors_need_the_same_evidence_except_among_pixels() {
    let errors = |apart, least| Evidence::of(Finding::Errors(Some(Grouping { apart, least, ..DISTINCT })));
    for (form, faint) in [(IMAGES, Adjusted), (Form::Embedding, Listed), (Form::Table, Listed)] {
        assert_decides(
            policy(form, "kind = 'errors'"),
            &[
                (errors(5.0, 60), Adjusted, "5.0 standard deviations"),
                (errors(3.1, 60), faint, "3.1 standard deviations"),
                (errors(3.0, 60), Listed, "not distinct"),
                (errors(5.0, 24), Listed, "Only 24 rows"),
                (errors(9.0, 7), Listed, "the label itself"),
                (Evidence::of(Finding::Errors(None)), Listed, "the label itself"),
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

#[test]
fn a_mark_is_given_back_only_if_any_other_signal_is_ruled_out() {
    let mark = [two_valued(BROAD, CONFINED)];
    // The standard errors are 0.04 and 0.06.
    for (form, found, expected) in [
        (Form::Text, signal(0.06, 1.5), Some(0)),
        (Form::Text, signal(0.06, 1.0), None),
        (IMAGES, signal(0.06, 1.0), None),
        (Form::Array, signal(0.06, 1.0), Some(0)),
    ] {
        assert_eq!(policy(form, "").suspect(&mark, &found), expected, "{form:?}, {found:?}");
    }
}

#[test]
fn erasing_takes_few_directions_and_stops_at_a_large_and_certain_cost() {
    assert_eq!([may_erase(4, 16), may_erase(5, 16)], [true, false]);
    let harmless = [(0.7, 9.0), (0.1, 2.9), (0.69, 3.0)].map(|(left, lead)| is_erasing_harmless(left, lead));
    assert_eq!(harmless, [true, true, false]);
}
