//! Encoders in bf16 and int8, against the same in `f32`.

use causalrep_interop::Settings;
use causalrep_models::frozen::Precision;
use tempfile::tempdir;

use crate::models::{bert, bert_of_width, resnet};
use crate::support::{assert_refused, embed, offline, open_as};

const TEXTS: [&str; 3] = ["not good", "very very bad not good", "good"];

fn of(precision: Precision) -> Settings {
    Settings { precision, ..Settings::default() }
}

#[test]
fn each_precision_is_near_f32_and_has_a_cache_of_its_own() {
    let (model, cache) = (bert_of_width(128), tempdir().unwrap());
    let hub = offline(Some(cache.path()));
    let exact = embed(&open_as(&model, &of(Precision::F32), &hub).unwrap(), &TEXTS);
    for (precision, least) in [(Precision::Bf16, 0.9999), (Precision::Int8, 0.999)] {
        let found = embed(&open_as(&model, &of(precision), &hub).unwrap(), &TEXTS);
        let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
        let cosine = dot(&found, &exact) / (dot(&found, &found) * dot(&exact, &exact)).sqrt();
        assert!(found != exact && cosine > least, "{precision:?} {cosine}");
        let alone = embed(&open_as(&model, &of(precision), &offline(None)).unwrap(), &TEXTS[1..2]);
        assert_eq!(alone, found[128..256], "other rows have no bearing on a row");
    }
}

#[test]
fn bf16_is_taken_unasked_only_where_it_is_faster() {
    let asked = Settings { prefers_bf16: true, ..Settings::default() };
    let settled = |model| open_as(&model, &asked, &offline(None)).unwrap().settings().precision;
    let wide = if cfg!(target_arch = "x86_64") && Precision::Bf16.is_native() {
        Precision::Bf16
    } else {
        Precision::F32
    };
    assert_eq!([bert_of_width(128), bert(), resnet()].map(settled), [wide, Precision::F32, Precision::F32]);
    assert_refused(open_as(resnet(), &of(Precision::Int8), &offline(None)), "f32 alone");
}
