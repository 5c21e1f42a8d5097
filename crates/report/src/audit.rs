//! The page of an audit.

use askama::Template;
use causalrep_runs::audit::{Audit, AuditedModel, ModelStatus};
use causalrep_runs::metrics::{Contrast, Scores};
use causalrep_runs::{Advice, Brief};

use crate::curves::{self, Curve};
use crate::gallery::Body;
use crate::lanes::Lanes;
use crate::prose::prose;
use crate::quotes::with_notice;
use crate::{Exhibit, ReportError, Tile};

/// The exhibits of an audit's report, each list in the order of the audit.
#[derive(Debug, Clone, Default)]
pub struct AuditGallery {
    /// The values or directions of each factor.
    pub factors: Vec<Vec<Exhibit>>,
    /// Some rows of each slice, if rows can be shown.
    pub slices: Vec<Option<Exhibit>>,
    /// For each intervention, some rows before and after.
    pub edits: Vec<Vec<Exhibit>>,
}

#[derive(Template)]
#[template(path = "audit.html")]
struct Page<'a> {
    audit: &'a Audit,
    brief: &'a Brief,
    advice: Advice,
    gallery: &'a AuditGallery,
    tiles: Vec<Tile>,
    /// A model's gaps, or what a representation's features explain.
    chart: Option<Lanes>,
    groups: Option<Lanes>,
    check: Option<Curve>,
}

impl Page<'_> {
    /// Finding nothing in a model is not green, since it may rely on what was not found.
    fn tone(&self) -> String {
        match (&self.audit.model, &self.audit.representation) {
            (Some(model), _) if model.baseline.as_ref().is_some_and(|own| own.regression) => "warning".into(),
            (Some(model), _) => Self::tone_of(&model.status).into(),
            (_, Some(audited)) => audited.verdict.status.to_string(),
            _ => "neutral".into(),
        }
    }

    fn status(&self) -> String {
        let of_model = self.audit.model.as_ref().map(|model| model.status.to_string());
        let of_features = self.audit.representation.as_ref().map(|own| own.verdict.status.to_string());
        of_model.or(of_features).unwrap_or_default()
    }

    fn tone_of(status: &ModelStatus) -> &'static str {
        match status {
            ModelStatus::Relies => "not-identified",
            ModelStatus::NoneFound => "neutral",
            _ => "warning",
        }
    }
}

/// How far the model follows its gravest suspect, and how well it does: beside the baseline, if there is one.
fn tiles(model: &AuditedModel) -> Vec<Tile> {
    let mut tiles = Vec::new();
    if let Some(first) = model.shortcuts.first() {
        tiles.push(Tile::new("Gap", first.gap, format!("between the values of \"{}\"", first.name)));
        tiles.extend(first.intervention.as_ref().map(|edit| {
            let [flips, harmless] =
                [edit.flips, edit.harmless].map(|share| format!("{:.0}%", 100.0 * share.value));
            Tile::of_text(
                "Predictions that change",
                flips,
                format!("if that is edited; {harmless} by a harmless edit"),
            )
        }));
    }
    let worst = model.scores.worst_group().map(ToString::to_string).unwrap_or_default();
    let figures = match model.scores {
        Scores::Values { .. } => vec![("r2", "R²", "on all rows")],
        _ => vec![
            ("worst_group_accuracy", model.scores.worst_is_called(), &worst[..]),
            ("accuracy", "Accuracy", "on all rows"),
        ],
    };
    tiles.extend(figures.into_iter().filter_map(|(key, label, note)| {
        let own = model.scores.figures()[0].get(key)?.value;
        let change = model.baseline.as_ref().and_then(|baseline| baseline.change.get(key));
        let since = if change.is_some() { ", after the baseline" } else { "" };
        Some(Tile::with_lead(label, own, change, format!("{note}{since}")))
    }));
    tiles
}

/// The report of an audit, as HTML.
pub fn render_audit(
    audit: &Audit,
    brief: &Brief,
    advice: Advice,
    gallery: &AuditGallery,
) -> Result<String, ReportError> {
    let (model, audited) = (audit.model.as_ref(), audit.representation.as_ref());
    let contrast =
        model.map(|own| Contrast { rows: "all rows".into(), own: own.scores.clone(), plain: None });
    let page = Page {
        audit,
        brief,
        advice,
        gallery,
        tiles: model.map(tiles).unwrap_or_default(),
        chart: model.and_then(Lanes::of_gaps).or(audited.and_then(Lanes::of_features)),
        groups: contrast.and_then(|contrast| Lanes::of_groups(&contrast, "")),
        check: audited.and_then(|audited| audited.predictive_check.as_ref()).map(curves::of_check),
    };
    Ok(with_notice(page.render()?))
}
