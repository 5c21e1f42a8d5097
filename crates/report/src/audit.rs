//! The page of an audit.

use askama::Template;
use causalrep_runs::audit::Audit;

use crate::curves::{self, Curve};
use crate::gallery::Body;
use crate::{Exhibit, ReportError};

#[derive(Template)]
#[template(path = "audit.html")]
struct Page<'a> {
    audit: &'a Audit,
    exhibits: &'a [Vec<Exhibit>],
    check: Option<Curve>,
}

/// The report of an audit, as HTML. `exhibits` has a list for each factor.
pub fn render_audit(audit: &Audit, exhibits: &[Vec<Exhibit>]) -> Result<String, ReportError> {
    let check = audit.representation.as_ref().and_then(|audited| audited.predictive_check.as_ref());
    Ok(Page { audit, exhibits, check: check.map(curves::of_check) }.render()?)
}
