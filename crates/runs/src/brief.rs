//! What every result opens with: in a terminal, on its page, and as the `summary` of its JSON.

use std::fmt;

use crate::metrics::Check;

/// A finding and the next step, in a few plain sentences. Backticks enclose code.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Brief {
    /// What was found, in one sentence.
    pub finding: String,
    /// What that rests on.
    pub evidence: String,
    /// The main figures in words. A page draws them instead.
    pub result: String,
    /// What the checks made of it.
    pub caution: String,
    /// What to do, as a clause with no full stop.
    pub next: String,
}

impl Brief {
    /// The first sentence of these `facts` is its finding, and the others are the evidence.
    pub fn new(facts: impl IntoIterator<Item = String>, next: impl Into<String>) -> Self {
        let facts = Vec::from_iter(facts).join(" ");
        // A quoted name may have full stops of its own.
        let is_unquoted = |end: &usize| facts[..*end].matches('"').count() % 2 == 0;
        let end = facts.match_indices(". ").map(|(at, _)| at + 1).find(is_unquoted);
        let (finding, evidence) = facts.split_at(end.unwrap_or(facts.len()));
        Self {
            finding: finding.into(),
            evidence: evidence.trim().into(),
            next: next.into(),
            ..Self::default()
        }
    }

    /// With the finding and the advice of a `check` that failed.
    pub fn warning_of(self, check: &Check) -> Self {
        let (caution, next) = Check::parts(&check.finding);
        Self { caution: caution.into(), next: next.into(), ..self }
    }
}

impl fmt::Display for Brief {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { finding, evidence, result, caution, next } = self;
        let mut said = [finding, evidence, result, caution].into_iter().filter(|part| !part.is_empty());
        said.try_for_each(|part| write!(f, "{part} "))?;
        write!(f, "Next: {next}.")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_finding_is_the_first_sentence_whatever_a_name_holds() {
        let brief = Brief::new(["It is \"has Dr. Lee\". That was removed.".into(), "So.".into()], "look");
        assert_eq!([&brief.finding, &brief.evidence], ["It is \"has Dr. Lee\".", "That was removed. So."]);
        assert_eq!(brief.to_string(), "It is \"has Dr. Lee\". That was removed. So. Next: look.");
    }
}
