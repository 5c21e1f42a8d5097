//! The page, from made-up results.
#![cfg(test)]

use causalrep_report::{Gallery, Strip, render};
use serde_json::json;

const MARKUP: &str = "<script>\"&";

fn page(status: &str) -> String {
    let score = json!({ "variance_share": 1.0, "conditional_pns": 0.4321, "r2_with_confounder": 0.0 });
    let group = json!({ "label": MARKUP, "attribute": MARKUP, "rows": 3, "accuracy": 0.5 });
    let metrics = json!({
        "format": 1, "dataset": MARKUP, "seed": 0, "device": MARKUP,
        "verdict": { "status": status, "reasons": [], "checks": [{ "name": "overlap", "status": status, "finding": MARKUP }] },
        "splits": [{ "name": MARKUP, "description": MARKUP, "rows": 3 }],
        "methods": { "causal-rep": { MARKUP: {
            "accuracy": 0.75, "balanced_accuracy": 0.7, "worst_group_accuracy": 0.5, "groups": [group],
        } } },
        "selection": { "rule": MARKUP, "kept_steps": { MARKUP: 1 } },
        "confounder": {
            "eigenvalues": [0.0, 0.0], "gap": 1.0, "directions": 1, "clusters": null, "uncertainty": 0.0,
            "adjusted": true, "share_without_overlap": 0.0, "effective_share": 1.0,
        },
        "representation": { "effective_rank": 1.0, "partial_correlation": 0.0, "z": 0.0, "directions": [score], "features": [] },
    });
    let line =
        json!({ "format": 1, "stage": MARKUP, "step": 1, "terms": { MARKUP: 2.0 }, "validation": 0.0 });
    let strip = Strip::new(MARKUP.into(), [1, 2, 2], &[&[1, 2, 3, 4]]).unwrap();
    let gallery = Gallery { confounder: vec![strip.clone()], directions: vec![strip], features: Vec::new() };
    render(&serde_json::from_value(metrics).unwrap(), &[serde_json::from_value(line).unwrap()], &gallery)
        .unwrap()
}

#[test]
fn text_stays_text_and_nothing_is_loaded() {
    let page = page("ok");
    assert!(page.contains("&#60;script&#62;&#34;&#38;"));
    for forbidden in ["<script", "http", "NaN", "inf\""] {
        assert!(!page.contains(forbidden), "{forbidden}");
    }
}

#[test]
fn pns_scores_are_withheld_when_not_identified() {
    assert!(page("ok").contains("0.4321"));
    assert!(!page("not-identified").contains("0.4321"));
}

#[test]
fn a_picture_of_the_wrong_size_is_an_error() {
    assert!(Strip::new(String::new(), [2, 2, 3], &[&[0; 5]]).is_err());
}
