//! The verdict on each of the paper's claims, by the rule that `studies.toml` gives it.

use causalrep_runs::reproduction::{Claim, ClaimStatus, Measured, Study, Support, Test};
use causalrep_runs::summary::Spread;
use serde::Deserialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

/// A claim as the catalogue has it. Figures are named as [`Study::row`] finds them.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Stated {
    place: String,
    /// `{data}` stands for the study's dataset.
    claim: String,
    /// The figure to show, by the paper's method.
    figure: String,
    /// The same by our default method, if that is another.
    default: Option<String>,
    rule: Vec<Inequality>,
    /// Why our run can settle it neither way, which makes it `partly`,
    limit: Option<String>,
    /// unless this holds.
    unless: Option<Inequality>,
}

/// Such as `A > B`, `A < B + 0.05`, `A < B * 1.05` or `A > 0.64`, where A and B are figures.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
struct Inequality {
    text: String,
    left: String,
    is_above: bool,
    /// With its factor.
    right: Option<(String, f64)>,
    constant: f64,
}

impl TryFrom<String> for Inequality {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (left, right) =
            text.split_once(" > ").or(text.split_once(" < ")).ok_or(format!("{text:?} compares nothing"))?;
        let ending = |operator: &str| {
            right
                .rsplit_once(operator)
                .and_then(|(figure, number)| Some((figure, number.parse::<f64>().ok()?)))
        };
        let (figure, constant) = match (right.parse(), ending(" + "), ending(" - "), ending(" * ")) {
            (Ok(constant), ..) => (None, constant),
            (_, Some((figure, more)), ..) => (Some((figure, 1.0)), more),
            (_, _, Some((figure, less)), _) => (Some((figure, 1.0)), -less),
            (.., Some(scaled)) => (Some(scaled), 0.0),
            _ => (Some((right, 1.0)), 0.0),
        };
        let (left, right) = (left.to_owned(), figure.map(|(name, factor)| (name.to_owned(), factor)));
        Ok(Self { is_above: text.contains(" > "), left, right, constant, text })
    }
}

impl Inequality {
    /// By how far it holds; `None` if `study` lacks one of its figures.
    fn lead(&self, study: &Study) -> Option<Measured> {
        let sign = if self.is_above { 1.0 } else { -1.0 };
        let spread = |name: &str| study.row(name)?.spread.as_ref();
        let mut terms = vec![(spread(&self.left)?, sign)];
        if let Some((name, factor)) = &self.right {
            terms.push((spread(name)?, -sign * factor));
        }
        Some(sum(&terms, -sign * self.constant))
    }

    fn test(&self, study: &Study) -> Test {
        let lead = self.lead(study);
        let support = match lead {
            None => Support::Unmeasured,
            Some(Measured { interval: Some([low, _]), .. }) if low > 0.0 => Support::Sure,
            Some(Measured { mean, .. }) if mean > 0.0 => Support::Likely,
            Some(_) => Support::Fails,
        };
        Test { rule: self.text.clone(), lead, support }
    }
}

/// The `constant` plus some means, each times a factor, with Welch's 95% interval. One run alone gives no interval.
fn sum(terms: &[(&Spread, f64)], constant: f64) -> Measured {
    let mean = constant + terms.iter().map(|(spread, factor)| spread.mean * factor).sum::<f64>();
    let totals = terms.iter().try_fold([0.0; 2], |[variance, squares], (spread, factor)| {
        let own = (spread.sd? * factor).powi(2) / spread.count as f64;
        Some([variance + own, squares + own * own / (spread.count - 1) as f64])
    });
    let interval = totals.map(|[variance, squares]: [f64; 2]| {
        let student = StudentsT::new(0.0, 1.0, variance * variance / squares);
        let half = student.map_or(0.0, |student| student.inverse_cdf(0.975) * variance.sqrt());
        [mean - half, mean + half]
    });
    Measured { mean, interval }
}

impl Stated {
    /// `study` has no rows if it was not run. `published` gives the paper's figure and the authors' released one.
    pub fn judge(&self, study: &Study, data: &str, published: &dyn Fn(&str) -> [String; 2]) -> Claim {
        let tests = Vec::from_iter(self.rule.iter().map(|inequality| inequality.test(study)));
        let count = |support| tests.iter().filter(|test| test.support == support).count();
        let [sure, fails, unmeasured] = [Support::Sure, Support::Fails, Support::Unmeasured].map(count);
        let is_lifted =
            self.unless.as_ref().and_then(|unless| unless.lead(study)).is_some_and(|lead| lead.mean > 0.0);
        let limit = self.limit.clone().filter(|_| !is_lifted && unmeasured < tests.len());
        let status = match () {
            () if unmeasured == tests.len() => ClaimStatus::NotRun,
            () if limit.is_some() => ClaimStatus::Partly,
            () if sure == tests.len() => ClaimStatus::Reproduced,
            () if sure == 0 && fails > 0 => ClaimStatus::NotReproduced,
            () => ClaimStatus::Partly,
        };
        let measured = |name: &String| Some(sum(&[(study.row(name)?.spread.as_ref()?, 1.0)], 0.0));
        let [paper, released] = published(&self.figure);
        Claim {
            claim: self.claim.replace("{data}", data),
            status,
            place: self.place.clone(),
            study: study.name.clone(),
            figure: self.figure.clone(),
            ours: measured(&self.figure),
            default: self.default.as_ref().and_then(measured),
            paper,
            released,
            tests,
            limit,
        }
    }

    /// Every figure that it reads.
    #[cfg(test)]
    pub fn figures(&self) -> Vec<&String> {
        let sides = self.rule.iter().chain(&self.unless);
        let compared = sides.flat_map(|own| own.right.iter().map(|(name, _)| name).chain([&own.left]));
        compared.chain([&self.figure]).chain(&self.default).collect()
    }
}

#[cfg(test)]
mod tests {
    use causalrep_runs::reproduction::Comparison;

    use super::*;

    fn judged(rule: &str, more: &str) -> Claim {
        let rows: [(&str, &[f64]); 4] = [
            ("high", &[0.70, 0.74, 0.72, 0.71]),
            ("near", &[0.60, 0.80, 0.69]),
            ("low", &[0.10, 0.11, 0.12]),
            ("once", &[0.5]),
        ];
        let rows = rows.map(|(name, values)| Comparison::new(vec![name.into()], Spread::of(values)));
        let text =
            format!("place = 'Fig 1'\nclaim = 'So on {{data}}.'\nfigure = 'high'\nrule = [{rule}]\n{more}");
        let stated: Stated = toml::from_str(&text).unwrap();
        stated.judge(&Study { rows: rows.into(), ..Study::default() }, "digits", &|_| Default::default())
    }

    #[test]
    fn a_claim_is_reproduced_only_if_every_comparison_is_sure() {
        use ClaimStatus::*;
        for (rule, more, expected) in [
            ("'high > low', 'high > 0.65', 'low < high - 0.5', 'low < high * 0.2'", "", Reproduced),
            ("'high > near'", "", Partly),
            ("'high > once'", "", Partly),
            ("'high > low', 'low > high'", "", Partly),
            ("'high > low', 'high > absent'", "", Partly),
            ("'high > low'", "limit = 'Too few.'", Partly),
            ("'high > low'", "limit = 'Too few.'\nunless = 'once > 0.6'", Partly),
            ("'high > low'", "limit = 'Too few.'\nunless = 'once > 0.4'", Reproduced),
            ("'high > near', 'high < low + 0.5'", "", NotReproduced),
            ("'low > high'", "limit = 'Too few.'", Partly),
            ("'absent > low'", "", NotRun),
        ] {
            assert_eq!(judged(rule, more).status, expected, "{rule} {more}");
        }
    }

    #[test]
    fn the_intervals_are_those_of_scipy() {
        let claim = judged("'high > near'", "");
        assert_eq!(claim.claim, "So on digits.");
        // `ttest_1samp` and `ttest_ind(equal_var=False)`, each with `confidence_interval()`.
        for (found, expected) in
            [(claim.ours, [0.69032, 0.74468]), (claim.tests[0].lead, [-0.22085, 0.26252])]
        {
            let found = found.unwrap().interval.unwrap();
            assert!((0..2).all(|end| (found[end] - expected[end]).abs() < 1e-4), "{found:?}");
        }
    }
}
