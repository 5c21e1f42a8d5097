//! A table for each rule, with a row on either side of each threshold.

use causalrep_data::ImageShape;
use causalrep_runs::Config;
use causalrep_runs::metrics::Treatment::{Adjusted, DecidesLabel, Dropped, HoldsSignal, Listed, Removed};

use super::*;

mod natural;

const IMAGES: Form = Form::Images(ImageShape { height: 4, width: 4, channels: 1 });
const FORMS: [Form; 5] = [IMAGES, Form::Array, Form::Embedding, Form::Table, Form::Text];
const CLEAR: Separation = Separation { uncertainty: 0.01, explained: 0.9 };
const BROAD: Split = Split { index: 1.1, link: 0.5, is_broad: true, among_greys: true };
const SHARP: Split = Split { is_broad: false, ..BROAD };
const SPREAD: RemovalCost = RemovalCost { tied: 3, lost_signal: 0.9, lost_variance: 0.9, leak: None };
const CONFINED: RemovalCost =
    RemovalCost { lost_signal: 0.1, lost_variance: 0.1, leak: Some(signal(0.0, 0.0)), ..SPREAD };

const fn signal(correlation: f64, z: f64) -> Dependence {
    Dependence { correlation, z }
}

/// `keys` are those of `[pinpointer]`.
fn policy(form: Form, keys: &str) -> Policy {
    let text = format!("[data]\nkind = 'toy-linear'\n[pinpointer]\n{keys}");
    Policy::new(&Config::parse("test", &text, &[]).unwrap().pinpointer, form, true)
}

fn leading(gap: f64, clusters: Option<Separation>) -> Evidence {
    Evidence::of(Finding::Leading { gap, directions: 1, is_ppca: true, clusters })
}

fn two_valued(split: Split, removal: RemovalCost) -> Evidence {
    Evidence::of(Finding::TwoValued(split, removal))
}

/// Each row is some evidence, its treatment, and words of its reason.
#[track_caller]
fn assert_decides(policy: Policy, rows: &[(Evidence, Treatment, &str)]) {
    for (evidence, treatment, words) in rows {
        let decision = policy.decide(evidence);
        let is_expected = decision.treatment == *treatment && decision.reason.contains(words);
        assert!(is_expected, "{policy:?} gave {decision:?} for {evidence:?}");
    }
}

#[test]
fn clusters_stand_in_if_they_explain_enough_with_little_doubt() {
    for (keys, gap, uncertainty, explained, expected) in [
        ("", 1.5, 0.03, 0.65, true),
        ("", 1.5, 0.031, 0.9, false),
        ("", 9.0, 0.0, 0.64, false),
        ("", 2.5, 0.1, 0.9, true),
        ("", 2.49, 0.1, 0.9, false),
        ("", 9.0, 0.101, 0.9, false),
        ("directions = 2", 1.1, 0.1, 0.9, true),
        ("directions = 2", 1.1, 0.4, 0.7, false),
        ("clusters = 3", 1.1, 0.4, 0.1, true),
        ("kind = 'mixture'", 1.1, 0.4, 0.1, true),
    ] {
        let found = policy(IMAGES, keys).accepts_clusters(gap, Separation { uncertainty, explained });
        assert_eq!(found, expected, "{keys}: gap {gap}, doubt {uncertainty}, {explained} explained");
    }
}

#[test]
fn clusters_are_sought_further_if_a_few_rows_come_near_to_showing_them() {
    for (keys, uncertainty, explained, expected) in [
        ("", 0.15, 0.49, true),
        ("", 0.16, 0.9, false),
        ("", 0.0, 0.48, false),
        ("kind = 'mixture'", 1.0, 0.0, true),
    ] {
        assert_eq!(
            policy(Form::Table, keys).may_have_clusters(&[Separation { uncertainty, explained }]),
            expected
        );
    }
}

#[test]
fn leading_directions_need_clusters_or_a_gap_of_four() {
    assert_decides(
        policy(IMAGES, ""),
        &[
            (leading(1.1, Some(CLEAR)), Adjusted, "explain 90%"),
            (leading(4.0, None), Adjusted, "4.0 times"),
            (leading(3.9, None), Listed, "only 3.9 times"),
        ],
    );
}

#[test]
fn unasked_leading_directions_are_trusted_by_the_kind_of_data() {
    for (form, clustered, continuous, words) in [
        (IMAGES, Adjusted, Adjusted, "9.0 times"),
        (Form::Array, Adjusted, Listed, "often the cause"),
        (Form::Embedding, Adjusted, Listed, "often the cause"),
        (Form::Table, Listed, Listed, "often the cause"),
        (Form::Text, Listed, Listed, "its length"),
    ] {
        let rows = [(leading(9.0, Some(CLEAR)), clustered, "."), (leading(9.0, None), continuous, words)];
        assert_decides(policy(form, ""), &rows);
    }
}

#[test]
fn a_model_that_the_config_names_is_trusted_on_any_data_but_still_needs_evidence() {
    for form in FORMS {
        for keys in
            ["kind = 'ppca'", "kind = 'vae'", "kind = ['auto', 'ppca']", "kind = ['vae', 'two-valued']"]
        {
            let rows =
                [(leading(4.0, None), Adjusted, "4.0 times"), (leading(3.9, None), Listed, "3.9 times")];
            assert_decides(policy(form, keys), &rows);
        }
        assert_decides(
            policy(form, "kind = 'mixture'"),
            &[(leading(1.0, Some(CLEAR)), Adjusted, "asks for clusters")],
        );
    }
}

#[test]
fn ppca_with_two_valued_is_auto_except_on_a_table() {
    for form in FORMS {
        let is_auto = policy(form, "kind = ['ppca', 'two-valued']") == policy(form, "kind = 'auto'");
        assert_eq!(is_auto, form != Form::Table, "{form:?}");
    }
}

#[test]
fn a_two_valued_direction_needs_a_clean_split_and_a_link() {
    assert_decides(
        policy(IMAGES, ""),
        &[
            (two_valued(Split { index: 1.3, link: 0.1, ..BROAD }, SPREAD), Adjusted, "link 0.10"),
            (two_valued(Split { index: 1.31, ..BROAD }, SPREAD), Listed, "not split the rows cleanly"),
            (
                two_valued(Split { index: f64::INFINITY, ..BROAD }, SPREAD),
                Listed,
                "not split the rows cleanly",
            ),
            (two_valued(Split { link: 0.09, ..BROAD }, SPREAD), Listed, "under 0.1"),
        ],
    );
    assert_eq!([2.2, 2.21].map(|index| is_worth_listing(&Split { index, ..BROAD })), [true, false]);
}

#[test]
fn a_few_inputs_must_stand_apart_from_the_rest() {
    let exact = Split { index: 1.005, ..SHARP };
    assert_decides(
        policy(IMAGES, ""),
        &[
            (two_valued(SHARP, SPREAD), Listed, "a few pixels"),
            (two_valued(SHARP, CONFINED), Removed, "a few inputs"),
            (two_valued(exact, SPREAD), Adjusted, "cleanly"),
            (two_valued(Split { index: 1.006, ..exact }, SPREAD), Listed, "a few pixels"),
            (two_valued(Split { among_greys: false, ..exact }, SPREAD), Listed, "a few pixels"),
        ],
    );
    for form in [Form::Array, Form::Embedding, Form::Table] {
        assert_decides(
            policy(form, ""),
            &[
                (two_valued(exact, SPREAD), Listed, "a few columns"),
                (two_valued(SHARP, CONFINED), Removed, "a few inputs"),
                (two_valued(BROAD, SPREAD), Adjusted, "cleanly"),
            ],
        );
    }
}

#[test]
fn one_word_or_column_needs_a_stronger_link() {
    for (form, tied, link, treatment, words) in [
        (Form::Text, 1, 0.24, Listed, "One word"),
        (Form::Text, 1, 0.25, Adjusted, "link 0.25"),
        (Form::Text, 2, 0.1, Adjusted, "link 0.10"),
        (Form::Text, 0, 0.24, Listed, "No word"),
        (Form::Text, 0, 0.25, Adjusted, "link 0.25"),
        (Form::Array, 1, 0.24, Listed, "One word or column"),
        (Form::Array, 1, 0.25, Adjusted, "link 0.25"),
        (IMAGES, 1, 0.1, Adjusted, "link 0.10"),
    ] {
        let evidence = two_valued(Split { link, ..BROAD }, RemovalCost { tied, ..SPREAD });
        assert_decides(policy(form, ""), &[(evidence, treatment, words)]);
    }
}

#[test]
fn at_most_twelve_directions_are_adopted() {
    let after = |adopted_before| Evidence { adopted_before, ..two_valued(BROAD, SPREAD) };
    assert_decides(
        policy(IMAGES, ""),
        &[(after(11), Adjusted, "cleanly"), (after(12), Listed, "12 cleaner")],
    );
}

#[test]
fn inputs_are_removed_if_little_is_lost_and_nothing_leaks() {
    let leaking = |correlation, z| RemovalCost { leak: Some(signal(correlation, z)), ..CONFINED };
    for (removal, treatment) in [
        (RemovalCost { lost_signal: 0.25, lost_variance: 0.25, ..CONFINED }, Removed),
        (RemovalCost { lost_signal: 0.26, ..CONFINED }, Adjusted),
        (RemovalCost { lost_variance: 0.26, ..CONFINED }, Adjusted),
        (RemovalCost { leak: None, ..CONFINED }, Adjusted),
        (leaking(0.16, 4.1), Adjusted),
        (leaking(0.15, 9.0), Removed),
        (leaking(0.9, 4.0), Removed),
    ] {
        assert_decides(policy(IMAGES, ""), &[(two_valued(BROAD, removal), treatment, "cleanly")]);
    }
    let never = Policy { removes_inputs: false, ..policy(IMAGES, "") };
    assert_decides(never, &[(two_valued(SHARP, CONFINED), Adjusted, "cleanly")]);
}

#[test]
fn a_source_that_is_asked_for_is_used_and_a_tables_column_is_not() {
    assert_decides(
        policy(Form::Table, ""),
        &[
            (Evidence::of(Finding::Observed), Adjusted, "pinpointer.columns"),
            (Evidence::of(Finding::Topics), Adjusted, "pinpointer.kind"),
            (Evidence::of(Finding::Predictive), Adjusted, "audit"),
            (Evidence::of(Finding::Column), Listed, "only you"),
        ],
    );
}

#[test]
fn of_two_versions_of_a_factor_the_cheaper_to_adjust_for_stays() {
    let score = leading(9.0, None);
    let clusters = leading(9.0, Some(CLEAR));
    let plane = Evidence::of(Finding::Leading { gap: 9.0, directions: 2, is_ppca: true, clusters: None });
    let [spread, confined] = [SPREAD, CONFINED].map(|removal| two_valued(BROAD, removal));
    for (keys, first, second, shared, expected) in [
        ("", score, spread, 0.49, Survivor::Both),
        ("", score, spread, 0.5, Survivor::TwoValued),
        ("", clusters, spread, 0.9, Survivor::Leading),
        ("", clusters, confined, 0.9, Survivor::TwoValued),
        ("", plane, confined, 0.9, Survivor::Leading),
        ("", score, two_valued(SHARP, SPREAD), 0.9, Survivor::Leading),
        ("directions = 1", score, confined, 0.9, Survivor::Leading),
    ] {
        assert_eq!(
            policy(IMAGES, keys).survivor(&first, &second, [shared; 2]),
            expected,
            "{first:?}, {second:?}"
        );
    }
    let by_the_label_alone =
        [spread, confined].map(|second| policy(IMAGES, "").survivor(&score, &second, [0.9, 0.1]));
    assert_eq!(by_the_label_alone, [Survivor::Leading, Survivor::Both]);
    assert_decides(
        policy(IMAGES, ""),
        &[(Evidence { is_superseded: true, ..score }, Listed, "Another candidate")],
    );
}

#[test]
fn a_factor_that_decides_the_label_is_not_used() {
    let deciding = |share| Evidence { without_overlap: Some(share), ..two_valued(BROAD, CONFINED) };
    assert_decides(
        policy(IMAGES, ""),
        &[(deciding(0.5), Removed, "cleanly"), (deciding(0.51), DecidesLabel, "51%")],
    );
}

fn trial(over_chance: f64, lead: f64, is_favoured: bool) -> Option<Trial> {
    Some(Trial { over_chance, against_plain: crate::linear::Duel { lead, steadiness: 0.97 }, is_favoured })
}

#[test]
fn a_factor_must_go_with_the_label_and_win_its_trial() {
    let after = |trial| Evidence { trial, ..leading(9.0, None) };
    assert_decides(
        policy(IMAGES, ""),
        &[
            (after(trial(2.0, 2.0, false)), Adjusted, "97% of resamples"),
            (after(trial(9.0, 1.9, false)), Listed, "did as well"),
            (after(trial(9.0, -2.0, true)), Adjusted, "9.0 times"),
            (after(trial(9.0, -2.1, true)), Listed, "did as well"),
            (after(trial(1.9, 9.0, true)), HoldsSignal, "may be the cause"),
            (after(trial(f64::NAN, f64::NAN, true)), HoldsSignal, "may be the cause"),
            (
                Evidence { is_unlinked: true, ..leading(9.0, Some(CLEAR)) },
                Listed,
                "does not go with the label",
            ),
        ],
    );
}

#[test]
fn the_config_outranks_all_evidence() {
    let damning =
        |evidence| Evidence { without_overlap: Some(1.0), trial: trial(0.0, 0.0, false), ..evidence };
    let told = |instruction, evidence| Evidence { instruction: Some(instruction), ..damning(evidence) };
    assert_decides(
        policy(Form::Text, "directions = 1"),
        &[
            (damning(leading(1.0, None)), Adjusted, "pinpointer.directions"),
            (damning(Evidence::of(Finding::Observed)), Adjusted, "pinpointer.columns"),
            (damning(Evidence::of(Finding::Topics)), DecidesLabel, "100%"),
            (told(Instruction::Keep, Evidence::of(Finding::Column)), Adjusted, "pinpointer.shortcuts"),
            (
                told(Instruction::Keep, two_valued(Split { link: 0.0, ..SHARP }, CONFINED)),
                Removed,
                "pinpointer.shortcuts",
            ),
            (told(Instruction::Drop, Evidence::of(Finding::Observed)), Dropped, "pinpointer.causes"),
        ],
    );
}

#[test]
fn an_audit_conditions_on_what_training_would_remove_or_set_aside() {
    let deciding = Evidence { without_overlap: Some(0.9), ..leading(9.0, Some(CLEAR)) };
    assert!(!policy(IMAGES, "kind = 'two-valued'").for_audit().needs_fallback(&[]));
    let policy = policy(IMAGES, "").for_audit();
    assert_decides(
        policy,
        &[(deciding, Adjusted, "an audit"), (two_valued(BROAD, CONFINED), Adjusted, "cleanly")],
    );

    let dropped = Evidence { instruction: Some(Instruction::Drop), ..leading(9.0, None) };
    for (factors, expected) in [
        (vec![], true),
        (vec![leading(9.0, None), two_valued(SHARP, SPREAD)], true),
        (vec![leading(9.0, None), two_valued(BROAD, SPREAD)], false),
        (vec![deciding], false),
        (vec![dropped], false),
    ] {
        assert_eq!(policy.needs_fallback(&factors), expected, "{factors:?}");
    }
}
