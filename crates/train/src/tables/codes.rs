//! The scores of a code, and of each method in a run of autoencoders.

use causalrep_runs::config::Method;
use causalrep_runs::disentanglement::{CodeScores, Disentanglement};
use causalrep_runs::metrics::SplitSummary;
use causalrep_runs::score::{
    DropReason, MEASURES, Measure, Pair, Score, ScoredFile, Supervised, Support, headline_measures,
};

use super::layout::{aligned, headed, heading, paragraph, printable, verdict, wrapped};

const MOST_PAIRS: usize = 5;
const MOST_DROPPED: usize = 10;
/// Longer names of columns are cut to this many characters.
const LONGEST_NAME: usize = 32;

/// The scores of a code.
pub fn score(scores: &ScoredFile) -> String {
    let score = &scores.score;
    let title = format!("{}: {} rows, {} columns scored", scores.file, score.rows, score.columns.len());
    let notes: Vec<String> = dropped(score).into_iter().chain(score.notes.iter().cloned()).collect();
    let mut parts = vec![heading(&title, &notes)];
    parts.extend(
        score.support.iter().flat_map(|support| [independence(score, support), pairs(score, &support.pairs)]),
    );
    parts.extend(score.supervised.as_ref().map(against_factors));
    parts.push("Independent support is necessary for disentanglement, not sufficient.".into());
    paragraph(&score.brief().to_string()) + "\n" + &wrapped(&parts.join("\n\n"))
}

fn dropped(score: &Score) -> Option<String> {
    let mut names: Vec<String> = (score.dropped.iter().take(MOST_DROPPED))
        .map(|column| match column.reason {
            DropReason::Constant => format!("{:.LONGEST_NAME$} (constant)", column.name),
            DropReason::Collapsed => format!("{:.LONGEST_NAME$} (collapsed)", column.name),
        })
        .collect();
    if score.dropped.len() > MOST_DROPPED {
        names.push(format!("and {} more", score.dropped.len() - MOST_DROPPED));
    }
    (!names.is_empty()).then(|| format!("Left out: {}.", names.join(", ")))
}

fn independence(score: &Score, support: &Support) -> String {
    let row = |name: &str, value: String, remark: &str| vec![name.to_owned(), value, remark.to_owned()];
    let range = |lower: f64, upper: f64| {
        if upper > lower { format!("{lower:.3} to {upper:.3}") } else { format!("{lower:.3}") }
    };
    let shuffled = &support.shuffled;
    let estimator = &support.estimator;
    let mut rows = vec![
        row(
            "IOSS",
            range(support.ioss, support.ioss_upper),
            if support.ioss_upper > support.ioss {
                "time ran out; the bounds are certified"
            } else {
                "exact"
            },
        ),
        row(
            "with columns shuffled",
            range(shuffled.mean, shuffled.upper),
            &format!("what independent columns give; mean of {}, sd {:.3}", shuffled.shuffles, shuffled.sd),
        ),
        row(
            "the paper's estimator",
            format!("{:.3}", estimator.ioss),
            &format!("{} probes; {:.3} in its quantile form", estimator.probes, estimator.trimmed),
        ),
        match support.total_correlation {
            Some(nats) => row("total correlation", format!("{nats:.3}"), ""),
            None => row("total correlation", "undefined".into(), "the covariance is singular"),
        },
        row("Wasserstein dependency", format!("{:.3}", support.wasserstein_dependency), ""),
    ];
    if let Some(column) = score.columns.iter().max_by(|a, b| a.kurtosis.total_cmp(&b.kurtosis)) {
        let remark = format!("in {:.LONGEST_NAME$}; a Gaussian has 3, and outliers give more", column.name);
        rows.push(row("largest kurtosis", format!("{:.1}", column.kurtosis), &remark));
    }
    format!("Independence of support (lower is better)\n{}", aligned(&rows))
}

fn pairs(score: &Score, pairs: &[Pair]) -> String {
    let row = |pair: &Pair| {
        let [first, second] = pair.columns.map(|column| score.columns.get(column));
        Some(vec![
            format!("{:.LONGEST_NAME$} and {:.LONGEST_NAME$}", first?.name, second?.name),
            format!("{:.3}", pair.ioss),
            format!("{:.3}", pair.shuffled),
            format!("{:+.3}", pair.ioss - pair.shuffled),
        ])
    };
    let table = headed(&["", "IOSS", "shuffled", "excess"], pairs.iter().filter_map(row).take(MOST_PAIRS));
    format!("The worst pairs ({} of {})\n{table}", pairs.len().min(MOST_PAIRS), pairs.len())
}

fn against_factors(scores: &Supervised) -> String {
    let row =
        |measure: &Measure| Some(vec![measure.label.into(), measure.shown(scores)?, measure.meaning.into()]);
    let rows: Vec<Vec<String>> = MEASURES.iter().filter_map(row).collect();
    format!("Against the true factors (higher is better) [95% interval]\n{}", aligned(&rows))
}

pub(super) fn disentanglement(results: &Disentanglement) -> String {
    let mut parts = vec![format!(
        "{}\nSeed {} on {}; the stored model is {}",
        heading(&results.dataset, &results.notes),
        results.seed,
        printable(&results.device),
        results.stored
    )];
    parts.extend(results.splits.iter().map(|split| methods_on(split, results)));
    if parts.iter().skip(1).any(|table| table.contains('≥')) {
        parts.push("≥ marks the largest gap found before time ran out.".into());
    }
    format!(
        "{}\n{}\n\n{}",
        paragraph(&results.summary),
        wrapped(&parts.join("\n\n")),
        verdict(&results.verdict)
    )
}

fn methods_on(split: &SplitSummary, results: &Disentanglement) -> String {
    let mut scored: Vec<(&Method, &CodeScores)> = (results.methods.iter())
        .filter_map(|(method, by_split)| Some((method, by_split.get(&split.name)?)))
        .collect();
    scored.sort_by_key(|&(&method, _)| method != results.stored);
    let mut header = vec!["", "recon.", "-ELBO", "active", "IOSS (shuffled)", "kurtosis"];
    if scored.iter().any(|(_, scores)| scores.score.supervised.is_some()) {
        header.extend(headline_measures().map(|measure| measure.label));
    }
    let title = printable(&format!("{}: {}, {} rows", split.name, split.description, split.rows));
    format!("{title}\n{}", headed(&header, scored.into_iter().map(method_row)))
}

fn method_row((method, CodeScores { fit, score }): (&Method, &CodeScores)) -> Vec<String> {
    let found = |lower: f64, upper: f64| format!("{}{lower:.3}", if upper > lower { "≥" } else { "" });
    let ioss = |Support { ioss, ioss_upper, shuffled, .. }: &Support| {
        format!("{} ({})", found(*ioss, *ioss_upper), found(shuffled.mean, shuffled.upper))
    };
    let kurtosis = score.columns.iter().map(|column| column.kurtosis).reduce(f64::max);
    let mut row = vec![
        method.to_string(),
        format!("{:.1}", fit.reconstruction),
        format!("{:.1}", fit.negative_elbo),
        format!("{}/{}", score.columns.len(), fit.kl.len()),
        score.support.as_ref().map_or("undefined".into(), ioss),
        kurtosis.map_or("-".into(), |largest| format!("{largest:.1}")),
    ];
    if let Some(scores) = &score.supervised {
        let cell = |measure: &Measure| measure.of(scores).map_or("-".into(), |value| format!("{value:.3}"));
        row.extend(headline_measures().map(cell));
    }
    row
}
