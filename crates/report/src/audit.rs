//! The page of an audit.

use askama::Template;
use causalrep_runs::audit::{Audit, ModelStatus};

use crate::curves::{self, Curve};
use crate::gallery::Body;
use crate::quotes::with_notice;
use crate::{Exhibit, ReportError};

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
    gallery: &'a AuditGallery,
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

    fn tone_of(status: &ModelStatus) -> &'static str {
        match status {
            ModelStatus::Relies => "not-identified",
            ModelStatus::NoneFound => "neutral",
            _ => "warning",
        }
    }
}

/// The report of an audit, as HTML.
pub fn render_audit(audit: &Audit, gallery: &AuditGallery) -> Result<String, ReportError> {
    let check = audit.representation.as_ref().and_then(|audited| audited.predictive_check.as_ref());
    Ok(with_notice(Page { audit, gallery, check: check.map(curves::of_check) }.render()?))
}
