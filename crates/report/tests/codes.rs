//! The pages of a score and of a run of autoencoders, from made-up results.
#![cfg(test)]

use std::collections::BTreeMap;
use std::io::Cursor;

use base64::Engine;
use causalrep_report::{Cloud, CodeGallery, Exhibit, render_disentanglement, render_score};
use causalrep_runs::LogLine;
use causalrep_runs::config::Method;
use causalrep_runs::disentanglement::{CodeScores, Disentanglement, Fit};
use causalrep_runs::metrics::{Selection, SplitSummary, Status, Term, Verdict};
use causalrep_runs::score::{
    Column, DropReason, DroppedColumn, Estimator, Pair, Reference, Score, ScoredFile, Supervised, Support,
};

const MARKUP: &str = "<script>\"&";
const PICTURE: &str = "data:image/png;base64,";
const METHODS: [Method; 7] = [
    Method::Vae,
    Method::BetaVae,
    Method::FactorVae,
    Method::BetaTcvae,
    Method::IossVae,
    Method::Hfs,
    Method::SupportVae,
];

/// A score with every part, and every text starting with `text`.
fn score(columns: usize, factors: usize, text: &str) -> Score {
    let pairs = (0..columns).flat_map(|first| (first + 1..columns).map(move |second| [first, second]));
    let column = |index| Column { name: format!("{text}{}", index + 1), index, sd: 0.3, kurtosis: 1.8 };
    Score {
        rows: 1000,
        columns: (0..columns).map(column).collect(),
        dropped: vec![DroppedColumn { name: format!("{text}0"), reason: DropReason::Collapsed }; columns],
        support: Some(Support {
            ioss: 0.9,
            ioss_upper: 0.9,
            emptiest: vec![0.5; columns],
            shuffled: Reference { mean: 0.5, sd: 0.02, upper: 0.5, shuffles: 5 },
            estimator: Estimator { probes: 100, ioss: 0.6, trim: 0.01, trimmed: 0.4 },
            pairs: pairs
                .map(|columns| Pair { columns, ioss: 0.4, shuffled: 0.1, emptiest: [0.5; 2] })
                .collect(),
            total_correlation: None,
            wasserstein_dependency: 0.1,
        }),
        supervised: Some(Supervised {
            factors: (0..factors).map(|factor| format!("{text}f{factor}")).collect(),
            irs: 0.7,
            mig: 0.2,
            dci: 0.3,
            information: vec![vec![0.25; factors]; columns],
            importance: vec![vec![0.75; factors]; columns],
            ..Supervised::default()
        }),
        notes: vec![text.into()],
    }
}

fn support(score: &mut Score) -> &mut Support {
    score.support.as_mut().unwrap()
}

/// Uniform noise, whose pictures compress worst.
fn noise(rows: usize, width: usize) -> Cloud {
    let mut state = 1_u64;
    let next = |_| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 40) as f32 / (1 << 24) as f32
    };
    Cloud { width, values: (0..rows * width).map(next).collect() }
}

fn score_page(score: &Score, cloud: &Cloud) -> String {
    render_score(&ScoredFile { format: 1, file: MARKUP.into(), seed: 0, score: score.clone() }, cloud)
        .unwrap()
}

/// A run that stores `hfs`, with these scores on its splits.
fn run(methods: &[Method], splits: &[(&str, &Score)]) -> Disentanglement {
    let scores = |&(name, score): &(&str, &Score)| {
        let kl = vec![1.5; score.columns.len() + 1];
        let fit = Fit { reconstruction: 20.0, squared_error: 5.0, negative_elbo: 40.0, kl };
        (name.into(), CodeScores { fit, score: score.clone() })
    };
    let split = |&(name, _): &(&str, _)| SplitSummary {
        shared_rows: 0,
        name: name.into(),
        description: MARKUP.into(),
        rows: 9,
    };
    Disentanglement {
        decoder: None,
        starts: None,
        summary: String::new(),
        format: 1,
        dataset: MARKUP.into(),
        fingerprint: String::new(),
        notes: vec![MARKUP.into()],
        seed: 0,
        device: MARKUP.into(),
        stored: Method::Hfs,
        verdict: Verdict::of([("tails", (Status::Warning, MARKUP.into()))]),
        splits: splits.iter().map(split).collect(),
        methods: methods.iter().map(|&method| (method, splits.iter().map(scores).collect())).collect(),
        validation: BTreeMap::new(),
        selection: Selection {
            contest: Vec::new(),
            estimator: None,
            with_group_labels: Vec::new(),
            rule: MARKUP.into(),
            used_group_labels: false,
            kept_steps: [(MARKUP.into(), 1)].into(),
        },
    }
}

fn run_page(results: &Disentanglement, cloud: &Cloud) -> String {
    let terms = Exhibit::terms(MARKUP.into(), vec![Term { name: MARKUP.into(), weight: 0.5 }]);
    let gallery = CodeGallery {
        cloud: cloud.clone(),
        reconstructions: vec![Exhibit::texts(MARKUP.into(), vec![(MARKUP.into(), None)])],
        traversals: vec![terms; cloud.width],
    };
    let line = |step| LogLine {
        gpu_launches: None,
        gpu_reads: None,
        multiply_adds: None,
        format: 1,
        stage: MARKUP.into(),
        step,
        terms: [(MARKUP.into(), step as f64)].into(),
        validation: f64::NAN,
        step_seconds: 0.0,
    };
    let log: Vec<LogLine> = (0..50_000).map(line).collect();
    let galleries = results.methods.keys().map(|&method| (method, gallery.clone())).collect();
    render_disentanglement(results, &causalrep_runs::Brief::new([MARKUP.into()], MARKUP), &log, &galleries)
        .unwrap()
}

fn both_pages(score: &Score, cloud: &Cloud) -> [String; 2] {
    [score_page(score, cloud), run_page(&run(&[Method::Hfs], &[(MARKUP, score)]), cloud)]
}

/// Looks outside the pictures, whose base64 may spell anything.
fn assert_clean(page: &str) {
    for part in page.split('"').filter(|part| !part.starts_with(PICTURE)) {
        assert!(!["<script", "http", "NaN"].iter().any(|word| part.contains(word)), "{part}");
        assert!(!part.split(|letter: char| !letter.is_alphabetic()).any(|word| word == "inf"), "{part}");
    }
}

/// The first picture's side, and the column and line of each pixel that shows.
fn first_picture(page: &str) -> (usize, Vec<(usize, usize)>) {
    let text = page.split(PICTURE).nth(1).unwrap().split('"').next().unwrap();
    let mut decoder = png::Decoder::new(Cursor::new(base64::prelude::BASE64_STANDARD.decode(text).unwrap()));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().unwrap();
    let mut rgba = vec![0; reader.output_buffer_size().unwrap()];
    let side = reader.next_frame(&mut rgba).unwrap().width as usize;
    let shown = (0..side * side).filter(|pixel| rgba[4 * pixel + 3] > 127);
    (side, shown.map(|pixel| (pixel % side, pixel / side)).collect())
}

#[test]
fn names_stay_text_and_nothing_is_loaded() {
    for page in both_pages(&score(3, 2, MARKUP), &noise(50, 3)) {
        assert_clean(&page);
        for name in ["1", "3", "f1"] {
            assert!(page.contains(&format!("&#60;script&#62;&#34;&#38;{name}")), "{name}");
        }
    }
}

#[test]
fn the_marker_and_the_rows_share_one_scale() {
    // The middle column was dropped. The others span 10 to 30 and -1 to 4.
    let cloud = Cloud { width: 3, values: vec![10.0, 7.0, -1.0, 30.0, 7.0, 0.0, 12.0, 7.0, 4.0] };
    let mut score = score(2, 1, "z");
    score.columns[1].index = 2;
    support(&mut score).pairs =
        vec![Pair { columns: [0, 1], ioss: 0.8, shuffled: 0.5, emptiest: [30.0, 4.0] }];
    for page in both_pages(&score, &cloud) {
        assert!(page.contains(r#"cx="200" cy="0" r="160""#));
        assert_eq!(first_picture(&page), (51, vec![(5, 0), (50, 40), (0, 50)]));
    }
    support(&mut score).pairs[0].emptiest = [12.0, 0.0];
    assert!(score_page(&score, &cloud).contains(r#"cx="20" cy="160""#));
}

#[test]
fn one_outlier_in_a_million_rows_is_drawn() {
    let mut cloud = noise(1_000_000, 2);
    cloud.values[1_234_566..][..2].copy_from_slice(&[2.0, 2.0]);
    let page = score_page(&score(2, 1, "z"), &cloud);
    let (side, shown) = first_picture(&page);
    assert_eq!((shown[0], shown.len()), ((side - 1, 0), 51 * 51 + 1));
    assert!(page.len() < 20_000, "{}", page.len());
}

#[test]
fn the_sentence_claims_only_what_the_intervals_show() {
    let page = |[ioss, ioss_upper, shuffled_upper, pair]: [f64; 4]| {
        let mut score = score(3, 1, "z");
        let support = support(&mut score);
        (support.ioss, support.ioss_upper, support.shuffled.upper) = (ioss, ioss_upper, shuffled_upper);
        support.pairs.reverse();
        support.pairs[0].ioss = pair;
        score_page(&score, &noise(9, 3)).replace("</h1><p class=\"evidence\">", " ")
    };
    // The shuffles found 0.5 with a deviation of 0.02, and the pair's found 0.1.
    for (figures, words) in [
        ([0.57, 0.57, 0.5, 0.4], "values never occur. The worst pair is z2 and z3"),
        ([0.57, 0.57, 0.5, 0.11], "values never occur. No single pair stands out."),
        ([0.55, 0.55, 0.5, 0.4], "is not above what independent columns give. The worst pair is"),
        ([0.55, 0.7, 0.5, 0.4], "Time ran out before it was clear"),
        ([0.55, 0.7, 0.5, 0.4], "0.550 to 0.700"),
        ([0.7, 0.7, 0.8, 0.4], "Time ran out before it was clear"),
        ([0.9, 1.2, 0.8, 0.4], "The IOSS is above"),
    ] {
        assert!(page(figures).contains(words), "{figures:?}: {words}");
    }
    assert!(!page([0.57, 0.57, 0.5, 0.4]).contains("Time ran out"));
}

#[test]
fn a_cell_of_the_heat_map_is_its_pairs_excess() {
    let mut score = score(3, 1, "z");
    support(&mut score).pairs[1].ioss = 0.7;
    let page = score_page(&score, &Cloud::default());
    assert!(
        page.contains(r#"<th>z3</th><td style="--shade:80%">0.60</td><td style="--shade:40%">0.30</td>"#)
    );
}

#[test]
fn the_stored_method_is_first_and_the_matrix_is_from_the_last_split_with_factors() {
    let (with, without) = (score(3, 2, "z"), Score { supervised: None, ..score(3, 2, "z") });
    let results =
        run(&[Method::Vae, Method::Hfs], &[("test", &with), ("independent", &with), ("new", &without)]);
    let page = run_page(&results, &noise(9, 3));
    let methods: Vec<&str> = page.split(r#"<details class="method""#).skip(1).collect();
    assert!(methods[0].starts_with(" open><summary><strong>hfs<"));
    assert!(methods[1].starts_with("><summary><strong>vae<"));
    assert!(methods[0].contains("Latents by factors <small>on independent<"));
    assert_eq!(page.matches("<th>MIG").count(), 2);
}

#[test]
fn absent_parts_are_left_out_and_the_caveat_stays() {
    for columns in [0, 1] {
        let score = Score { support: None, supervised: None, ..score(columns, 0, "z") };
        for page in both_pages(&score, &Cloud::default()) {
            assert_clean(&page);
            assert!(page.contains("undefined") && page.contains("It is not sufficient"));
            assert!(!page.contains("MIG") && !page.contains(PICTURE));
        }
    }
    for results in [run(&[], &[]), run(&METHODS, &[])] {
        assert_clean(&render_disentanglement(&results, &Default::default(), &[], &BTreeMap::new()).unwrap());
    }
}

#[test]
fn inconsistent_sizes_and_wild_numbers_still_give_a_page() {
    let changes: [fn(&mut Score, &mut Cloud); 12] = [
        |score, _| score.columns.clear(),
        |score, _| score.columns[0].index = usize::MAX,
        |score, _| (score.columns[0].sd, score.columns[0].kurtosis) = (1e308, f64::INFINITY),
        |score, _| support(score).pairs[0].columns = [1, usize::MAX],
        |score, _| support(score).pairs = vec![Pair { columns: [1, 1], ..support(score).pairs[0] }],
        |score, _| support(score).pairs[0].emptiest = [f64::NAN, 1e308],
        |score, _| (support(score).pairs[0].ioss, support(score).ioss) = (f64::NAN, f64::NAN),
        |score, _| score.supervised.as_mut().unwrap().information = vec![vec![f64::NAN]; 9],
        |score, _| score.supervised.as_mut().unwrap().importance.clear(),
        |_, cloud| cloud.width = 0,
        |_, cloud| cloud.values.truncate(4),
        |_, cloud| cloud.values[..2].copy_from_slice(&[f32::INFINITY, f32::MAX]),
    ];
    for change in changes {
        let (mut score, mut cloud) = (score(3, 2, "z"), noise(9, 3));
        change(&mut score, &mut cloud);
        both_pages(&score, &cloud).iter().for_each(|page| assert_clean(page));
    }
    let mut results = run(&[Method::Hfs], &[("test", &score(3, 2, "z"))]);
    for scores in results.methods.values_mut().flat_map(BTreeMap::values_mut) {
        scores.fit.kl = vec![f64::NAN, f64::INFINITY, -1e308, 1e308];
    }
    assert_clean(&run_page(&results, &noise(9, 3)));
}

#[test]
fn pages_stay_small_however_many_columns_there_are() {
    let (ten, cloud) = (score(10, 5, "z"), noise(20_000, 10));
    let long_names = Score { notes: Vec::new(), ..score(1000, 100, &"é".repeat(1000)) };
    let [wide_score, wide_run] = both_pages(&long_names, &noise(100, 1000));
    let methods = run_page(&run(&METHODS, &[("test", &ten), ("independent", &ten)]), &cloud);
    for page in [&score_page(&ten, &cloud), &methods, &wide_score, &wide_run] {
        assert!(page.len() < 350_000, "{}", page.len());
    }
    assert!(wide_score.contains("the 20 of 1000 columns") && wide_run.contains("the 16 largest of 1001"));
}
