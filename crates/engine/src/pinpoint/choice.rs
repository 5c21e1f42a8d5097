//! Whether the leading directions are a discrete common cause, a continuous one, or neither.
//!
//! All images have leading directions. Without a shortcut they hold the true cause, so adjusting
//! for them needs evidence: a gap in the spectrum, crisp clusters, or some of each.

use causalrep_runs::config::{Pinpointer, PinpointerKind};

use super::clusters::Clusters;

/// Clusters must explain this much of the directions to stand in for them.
const LEAST_EXPLAINED: f64 = 0.65;
/// Clusters with this little doubt need no gap; ten colours share three directions and leave none.
const CRISP: f64 = 0.03;
/// Clusters with up to this much doubt need this gap.
const FAIRLY_CRISP: (f64, f64) = (0.1, 2.5);
/// The gap that a continuous C needs. Grey digits and clothes mostly stay under it.
const CONTINUOUS_GAP: f64 = 4.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Choice {
    Discrete,
    Continuous,
    Nothing,
}

/// Whether the config says what C is, so that it is adjusted for whatever the evidence.
pub(super) fn is_fixed(pinpointer: &Pinpointer) -> bool {
    pinpointer.directions.0.is_some() || pinpointer.clusters.0.is_some()
}

pub(super) fn choose(pinpointer: &Pinpointer, gap: f64, clusters: Option<&Clusters>) -> Choice {
    let convincing = |clusters: &Clusters| {
        let (most_doubt, least_gap) = FAIRLY_CRISP;
        let stands_out = gap >= least_gap || is_fixed(pinpointer);
        clusters.explained >= LEAST_EXPLAINED
            && clusters.uncertainty <= if stands_out { most_doubt } else { CRISP }
    };
    let demanded = pinpointer.uses(PinpointerKind::Mixture) || pinpointer.clusters.0.is_some();
    match clusters {
        Some(clusters) if demanded || convincing(clusters) => Choice::Discrete,
        _ if gap >= CONTINUOUS_GAP || is_fixed(pinpointer) => Choice::Continuous,
        _ => Choice::Nothing,
    }
}

#[cfg(test)]
mod tests {
    use causalrep_runs::config::Auto;

    use super::*;

    #[test]
    fn weak_evidence_adjusts_for_nothing_unless_the_config_insists() {
        let clusters = |uncertainty, explained| Clusters { labels: Vec::new(), uncertainty, explained };
        let mut pinpointer = Pinpointer::default();
        let cases = [
            (1.5, clusters(0.01, 0.9), Choice::Discrete),
            (3.0, clusters(0.06, 0.9), Choice::Discrete),
            (1.5, clusters(0.06, 0.9), Choice::Nothing),
            (3.0, clusters(0.01, 0.4), Choice::Nothing),
            (9.0, clusters(0.40, 0.7), Choice::Continuous),
        ];
        for (gap, clusters, expected) in cases {
            assert_eq!(choose(&pinpointer, gap, Some(&clusters)), expected, "gap {gap}");
        }
        pinpointer.directions = Auto(Some(2));
        assert_eq!(choose(&pinpointer, 1.1, Some(&clusters(0.4, 0.7))), Choice::Continuous);
        pinpointer.kind.0 = vec![PinpointerKind::Mixture];
        assert_eq!(choose(&pinpointer, 1.1, Some(&clusters(0.4, 0.7))), Choice::Discrete);
    }
}
