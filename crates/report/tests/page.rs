//! The page, from made-up results.
#![cfg(test)]

use causalrep_report::{
    AuditGallery, Caption, Exhibit, Gallery, Opening, Picture, Tile, render, render_audit, without_rows,
};
use causalrep_runs::metrics::{Contrast, Interval, Metrics};
use causalrep_runs::{Advice, Brief};
use serde_json::{Value, json};

const MARKUP: &str = "<script>\"&";

fn terms() -> Value {
    json!([{ "name": MARKUP, "weight": -0.5 }])
}

fn confounder() -> Value {
    let factor = json!({
        "number": 1, "source": "ppca", "description": MARKUP, "values": null, "link": 0.5, "uncertainty": 0.0,
        "treatment": "removed", "reason": format!("Because {MARKUP}"), "top_inputs": terms(),
        "counts": [{ "value": MARKUP, "rows": [1] }],
    });
    json!({
        "eigenvalues": [0.0, 0.0], "factors": [factor], "adjusted": true, "classes": [MARKUP], "removed_inputs": [MARKUP],
        "share_without_overlap": 0.0, "effective_share": 1.0,
    })
}

fn brief() -> Brief {
    let text = || format!("`{MARKUP}` {MARKUP}");
    Brief { finding: text(), evidence: text(), result: text(), caution: text(), next: text() }
}

fn exhibits() -> Vec<Exhibit> {
    let text = || format!("{MARKUP}private");
    let about = Caption { name: text(), label: Some(text()), prediction: Some(text()), is_mistake: true };
    vec![
        Exhibit::images(MARKUP.into(), [1, 2, 2], &[&[1, 2, 3, 4]]).unwrap(),
        Exhibit::texts(MARKUP.into(), vec![(text(), Some(about.clone()))]),
        Exhibit::pictures(
            MARKUP.into(),
            vec![(Picture::pixels([1, 1, 1], &[0]).unwrap(), Some(about.clone()))],
        ),
        Exhibit::rows(MARKUP.into(), vec![MARKUP.into()], vec![(vec![text()], about)]),
        Exhibit::terms(MARKUP.into(), serde_json::from_value(terms()).unwrap()),
    ]
}

fn audit_page() -> String {
    let interval = json!({ "value": 0.2, "low": 0.1, "high": 0.3 });
    let bound = json!({ "lower": interval, "upper": 1.0 });
    let feature = json!({
        "name": MARKUP, "status": "ok", "reason": MARKUP, "r2_with_confounder": 0.0, "conditional_pns": null,
        "unconditional_pns": interval, "bounds": { "class": MARKUP, "pns": bound, "pn": bound, "ps": bound, "caveat": MARKUP },
    });
    let edit = json!({
        "edit": "swap", "finding": MARKUP, "rows": 9, "flips": interval, "harmless": interval, "effect": interval,
        "value": MARKUP, "class": MARKUP, "pns": interval, "pn": interval,
        "examples": [{ "row": 1, "key": MARKUP, "values": [MARKUP, MARKUP], "predictions": [MARKUP, MARKUP] }],
    });
    let model = json!({
        "status": "relies", "scores": { "r2": null, "rmse": 1.0, "groups": [] },
        "shortcuts": [{ "name": MARKUP, "gap": 0.5, "relies": true, "reason": MARKUP, "intervention": edit }],
        "listed": [{ "name": MARKUP, "gap": 0.5, "intervention": edit }], "edited_rows": 9,
        "baseline": {
            "regression": true, "scores": { "r2": null, "rmse": 1.0, "groups": [] }, "change": {},
            "parts": [{ "name": MARKUP, "rows": 9, "before": 0.9, "after": 0.5, "change": interval, "is_worse": true }],
        },
        "slices": [{ "name": MARKUP, "rows": 9, "accuracy": interval, "others": 0.9, "examples": [1, 2] }],
    });
    let audit = json!({
        "summary": format!("{MARKUP} Next: {MARKUP}"), "model": model,
        "format": 1, "dataset": MARKUP, "notes": [MARKUP], "seed": 0, "confounder": confounder(),
        "representation": {
            "description": MARKUP, "rows": 9, "verdict": { "status": "ok", "reasons": [], "checks": [] },
            "predictive_check": { "log_likelihood": [1.0, 2.0], "chosen": 1 }, "joint_pns": interval, "features": [feature],
        },
    });
    let gallery = AuditGallery {
        factors: vec![exhibits()],
        slices: exhibits().into_iter().map(Some).collect(),
        edits: vec![exhibits(); 2],
    };
    render_audit(&serde_json::from_value(audit).unwrap(), &brief(), Advice::Table, &gallery).unwrap()
}

fn page(status: &str) -> String {
    let score = json!({ "variance_share": 1.0, "conditional_pns": 0.4321, "r2_with_confounder": 0.0 });
    let group = json!({ "label": MARKUP, "attribute": MARKUP, "rows": 3, "accuracy": 0.5 });
    let metrics = json!({
        "format": 1, "dataset": MARKUP, "notes": [MARKUP], "top_inputs": { "erm": terms() }, "seed": 0, "device": MARKUP,
        "verdict": { "status": status, "reasons": [], "checks": [{ "name": "overlap", "status": status, "finding": MARKUP }] },
        "splits": [{ "name": MARKUP, "description": MARKUP, "rows": 3 }],
        "methods": { "causal-rep": { MARKUP: {
            "accuracy": 0.75, "balanced_accuracy": 0.7, "worst_group_accuracy": 0.5, "groups": [group],
        } } },
        "selection": { "rule": MARKUP, "used_group_labels": false, "kept_steps": { MARKUP: 1 } },
        "confounder": confounder(),
        "representation": { "effective_rank": 1.0, "partial_correlation": 0.0, "z": 0.0, "directions": [score], "features": [] },
    });
    let line =
        json!({ "format": 1, "stage": MARKUP, "step": 1, "terms": { MARKUP: 2.0 }, "validation": 0.0 });
    let gallery = Gallery { factors: vec![exhibits()], directions: exhibits(), features: Vec::new() };
    let metrics: Metrics = serde_json::from_value(metrics).unwrap();
    let own = metrics.methods[&metrics.judged][MARKUP].clone();
    let opening = Opening {
        brief: brief(),
        tiles: vec![Tile::with_lead(
            MARKUP,
            0.5,
            Some(&Interval { value: f64::NAN, low: -1.0, high: 1.0 }),
            MARKUP,
        )],
        contrast: Some(Contrast { rows: MARKUP.into(), plain: Some(own.clone()), own }),
        advice: Advice::Python,
    };
    render(&metrics, &opening, &[serde_json::from_value(line).unwrap()], &gallery).unwrap()
}

#[test]
fn text_stays_text_and_nothing_is_loaded() {
    for page in [page("ok"), audit_page()] {
        assert!(page.contains("&#60;script&#62;&#34;&#38;"));
        for forbidden in ["<script", "http", "NaN", "inf\""] {
            assert!(!page.contains(forbidden), "{forbidden}");
        }
    }
}

#[test]
fn a_page_without_its_rows_keeps_no_name_label_or_value_of_one() {
    for page in [page("ok"), audit_page()] {
        assert!(page.contains("private") && page.contains("quotes rows"));
        assert!(!["private", "quotes rows", "<img"].iter().any(|part| without_rows(&page).contains(part)));
    }
}

#[test]
fn pns_scores_are_withheld_when_not_identified() {
    assert!(page("ok").contains("0.4321"));
    assert!(!page("not-identified").contains("0.4321"));
}

#[test]
fn a_picture_of_the_wrong_size_is_an_error() {
    assert!(Exhibit::images(String::new(), [2, 2, 3], &[&[0; 5]]).is_err());
}
