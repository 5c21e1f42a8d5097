//! Each family against its Python original.

use causalrep_data::pictures::Resampler;
use std::fs;

use causalrep_data::{Embedder, Items};
use causalrep_interop::{Encoder, Hub, Settings};
use causalrep_models::Network;
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::models::{REFERENCE, bert, picture, resnet, shapes, tiny, write_json, write_weights};
use crate::support::{assert_close, assert_refused, embed, offline, open, open_as};

#[test]
fn every_family_matches_its_original() {
    let dir = tempdir().unwrap();
    let pictures = [picture(dir.path(), 53, 40), picture(dir.path(), 31, 46)];
    let texts = ["not good film".into(), "very ".repeat(9) + &"bad good ".repeat(30), "bad".into()];
    for (family, case) in REFERENCE.as_object().unwrap() {
        let model = tiny(family);
        // A byte of a resized picture may round the other way.
        for (key, tolerance) in [("texts", 1e-4), ("pictures", 5e-3)] {
            let Ok(expected) = serde_json::from_value::<Vec<f32>>(case[key].clone()) else { continue };
            let resolution = case["resolution"].as_u64().map(|side| side as usize);
            let settings = Settings { prefers_text: key == "texts", resolution, ..Settings::default() };
            let encoder = open_as(&model, &settings, &offline(None)).unwrap();
            let found =
                if key == "texts" { encoder.texts(&texts) } else { encoder.pictures(&pictures) }.unwrap();
            let is_close =
                found.iter().zip(&expected).all(|(found, expected)| (found - expected).abs() < tolerance);
            assert!(found.len() == expected.len() && is_close, "{family}: {found:?} against {expected:?}");
        }
    }
}

#[test]
fn a_timm_resnet_matches_timm_with_either_resizing() {
    let model = resnet();
    let pictures = [picture(model.path(), 53, 40)];
    let features =
        |settings| open_as(&model, &settings, &offline(None)).unwrap().pictures(&pictures).unwrap();
    // timm's network, on the pixels that the `image` crate's resizing gives.
    let by_crate = features(Settings { resampler: Resampler::ImageCrate, ..Settings::default() });
    assert_close(&by_crate, &[0.2884, 0.0634, 0.35145, 1.20885, 0.57748, 0.58145, 0.67783, 0.3327], 1e-4);
    assert_close(&features(Settings::default()), &by_crate, 0.02);
    // At the model's own resolution this picture is only cropped, so the resamplers differ only at another.
    let [pillow, enlarged] = [Resampler::Pillow, Resampler::ImageCrate]
        .map(|resampler| features(Settings { resolution: Some(64), resampler, ..Settings::default() }));
    assert!(pillow != by_crate && pillow != enlarged);
    assert_close(&pillow, &enlarged, 0.02);
}

#[test]
fn a_prefix_and_a_length_replace_the_models_own() {
    let model = tiny("bert with a prompt");
    let settled = |settings| open_as(&model, &settings, &offline(None)).unwrap().settings().clone();
    let given = Settings { prefix: Some("bad ".into()), max_tokens: Some(9), ..Settings::default() };
    let bare =
        Settings { prefix: Some(String::new()), ignores_tokenizer_length: true, ..Settings::default() };
    for (settings, prefix, max_tokens) in
        [(Settings::default(), "very not ", 20), (given, "bad ", 9), (bare, "", 48)]
    {
        let found = settled(settings);
        assert_eq!((found.prefix.as_deref(), found.max_tokens), (Some(prefix), Some(max_tokens)));
    }
    let model = bert();
    let prefixed =
        open_as(&model, &Settings { prefix: Some("not ".into()), ..Settings::default() }, &offline(None));
    assert_eq!(
        embed(&prefixed.unwrap(), &["good"]),
        embed(&open(&model, &offline(None)).unwrap(), &["not good"])
    );
}

#[test]
fn shards_give_what_one_file_gives() {
    let model = tiny("mpnet");
    let embedding = || open(&model, &offline(None)).map(|encoder| embed(&encoder, &["not bad"]));
    let whole = embedding().unwrap();
    fs::remove_file(model.path().join("model.safetensors")).unwrap();
    assert_refused(embedding(), "has no model.safetensors");
    let mut index = json!({ "weight_map": {} });
    for (number, part) in shapes("mpnet").chunks(9).enumerate() {
        let file = format!("part-{number}.safetensors");
        write_weights(&model.path().join(&file), part);
        part.iter().for_each(|(name, _)| index["weight_map"][name] = file.as_str().into());
    }
    write_json(model.path(), "model.safetensors.index.json", index);
    assert_eq!(embedding().unwrap(), whole);
    fs::remove_file(model.path().join("part-1.safetensors")).unwrap();
    assert_refused(embedding(), "has no part-1.safetensors");
    write_json(
        model.path(),
        "model.safetensors.index.json",
        json!({ "weight_map": { "a": "../other.safetensors" } }),
    );
    assert_refused(embedding(), "all beside it");
}

#[test]
fn a_config_that_is_not_of_its_weights_is_refused() {
    for (family, file, key, value, words) in [
        ("dinov2", "config.json", "num_hidden_layers", json!(0), "more than 0 layers"),
        ("dinov2", "config.json", "num_hidden_layers", json!(1_u64 << 60), "lacks encoder.layer.1"),
        ("dinov2", "config.json", "hidden_size", json!(24), "has the shape"),
        ("dinov2", "config.json", "num_attention_heads", json!(0), "multiple"),
        ("dinov2", "config.json", "use_swiglu_ffn", json!(true), "use_swiglu_ffn"),
        ("dinov2", "preprocessor_config.json", "crop_size", json!(7), "patches of 8"),
        ("dinov2", "preprocessor_config.json", "size", json!(0), "shorter side"),
        ("dinov2", "preprocessor_config.json", "image_std", json!([1, 0, 1]), "positive"),
        ("resnet", "config.json", "depths", json!([1, 1]), "more layers"),
        ("resnet", "config.json", "layer_type", json!("basic"), "has the shape"),
        ("roberta", "config.json", "pad_token_id", json!(46), "only 1 tokens"),
        ("roberta", "config.json", "hidden_act", json!("swish"), "swish"),
        ("roberta", "config.json", "model_type", json!("mpnet"), "lacks"),
        (
            "bert with a prompt",
            "config_sentence_transformers.json",
            "default_prompt_name",
            json!("x"),
            "no prompt",
        ),
    ] {
        let model = tiny(family);
        let mut keys: Value = REFERENCE[family]["files"][file].clone();
        keys[key] = value;
        write_json(model.path(), file, keys);
        assert_refused(open(&model, &offline(None)), words);
    }
    let model = tiny("dinov2");
    let weights = model.path().join("model.safetensors");
    fs::write(&weights, fs::read(&weights).unwrap().split_last().unwrap().1).unwrap();
    assert_refused(open(&model, &offline(None)), "cut short");
}

#[test]
fn texts_match_transformers_under_each_pooling() {
    let model = bert();
    let embedding = || embed(&open(&model, &offline(None)).unwrap(), &["not good film"]);
    assert_close(&embedding(), &[0.39001, -0.18595, 0.19181, -0.17033], 1e-4);
    write_json(model.path(), "1_Pooling/config.json", json!({"pooling_mode": "max"}));
    assert_close(&embedding(), &[0.99114, 0.91788, 0.83305, 0.36343], 1e-4);
    write_json(
        model.path(),
        "pool/config.json",
        json!({"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}),
    );
    write_json(
        model.path(),
        "modules.json",
        json!([{"path": "pool", "type": "models.Pooling"}, {"path": "", "type": "models.Normalize"}]),
    );
    assert_close(&embedding(), &[0.75501, -0.6146, -0.01546, 0.22799], 1e-4);
}

#[test]
fn a_text_is_truncated_and_embedded_whatever_its_neighbours() {
    let model = bert();
    let encoder = open(&model, &offline(None)).unwrap();
    let texts = ["good", "", &"very 猫 ".repeat(5000), "good", "not bad"];
    assert_eq!(embed(&encoder, &texts), texts.map(|text| embed(&encoder, &[text])).concat());
    assert_eq!(embed(&encoder, &texts[2..3]), embed(&encoder, &[&"very 猫 ".repeat(5)]));
    assert!(embed(&encoder, &[]).is_empty());
    write_json(
        model.path(),
        "sentence_bert_config.json",
        json!({"max_seq_length": 4, "do_lower_case": true}),
    );
    let shorter = open(&model, &offline(None)).unwrap();
    assert_eq!(embed(&shorter, &["NOT bad very good"]), embed(&encoder, &["not bad"]));
    assert_ne!(shorter.fingerprint(), encoder.fingerprint());
    assert_refused(encoder.pictures(&[]), "reads texts");
}

#[test]
fn an_unsupported_or_damaged_model_is_explained() {
    let dense = json!([{"path": "2_Dense", "type": "sentence_transformers.models.Dense"}]);
    for (file, contents, words) in [
        ("config.json", json!({"model_type": "gpt2"}), "`gpt2`, which is not supported. Supported are"),
        ("config.json", json!({"architecture": "resnet50d"}), "resnet18, resnet34"),
        ("config.json", json!({"architecture": "resnet18"}), "does not fit"),
        ("config.json", json!({"architecture": "resnet18", "crop_pct": 0}), "crop_pct"),
        ("config.json", json!({"model_type": "bert"}), "does not fit"),
        ("modules.json", dense, "Dense"),
        ("1_Pooling/config.json", json!({"pooling_mode_lasttoken": true}), "lasttoken"),
        ("sentence_bert_config.json", json!({"max_seq_length": 1}), "max_seq_length"),
        ("tokenizer.json", json!({}), "tokenizer.json: it is not valid"),
        ("model.safetensors", json!({}), "cut short or damaged"),
    ] {
        let model = bert();
        write_json(model.path(), file, contents);
        assert_refused(open(&model, &offline(None)), words);
    }
}

#[test]
#[ignore = "downloads 230 MB from the Hugging Face hub"]
fn the_real_models_match_timm_and_transformers() {
    let cache = tempdir().unwrap();
    let hub = Hub {
        cache: Some(cache.path().into()),
        shared_cache: Some(cache.path().into()),
        ..Hub::from_environment()
    };
    let minilm = open("sentence-transformers/all-MiniLM-L6-v2", &hub).unwrap();
    for (text, expected) in [
        ("The café was not good.", [0.07356, 0.04996, -0.00017, 0.0579]),
        ("", [-0.11884, 0.0483, -0.00255, -0.01101]),
        (&"word ".repeat(1000), [-0.00812, -0.09559, -0.03867, 0.04966]),
    ] {
        assert_close(&embed(&minilm, &[text]), &expected, 1e-4);
    }
    let resnet = open("timm/resnet18.a1_in1k", &hub).unwrap();
    let features = resnet.pictures(&[picture(cache.path(), 178, 218)]).unwrap();
    let largest = [203, 102, 385, 206, 92].map(|index| features[index]);
    assert_close(&largest, &[3.24069, 2.26872, 1.50125, 1.22253, 1.19883], 0.01);
    let dinov2 = open("facebook/dinov2-small", &hub).unwrap();
    let features = dinov2.pictures(&[picture(cache.path(), 178, 218)]).unwrap();
    assert_close(
        &[0, 1, 2, 384, 385, 386].map(|index| features[index]),
        &[-1.4893, 1.3381, -0.3968, -0.1861, 1.7041, -0.7528],
        0.05,
    );
}

#[test]
fn an_encoder_cut_before_its_last_block_gives_the_same_embeddings_and_takes_new_layers() {
    let dir = tempdir().unwrap();
    let pictures = vec![picture(dir.path(), 53, 40), picture(dir.path(), 31, 46)];
    let texts = vec!["not good film".to_owned(), "bad".into()];
    let device = burn::prelude::Device::flex();
    for family in ["bert with a prompt", "mpnet", "dinov2", "vit, enlarged"] {
        let model = tiny(family);
        let mut encoder = open(&model, &offline(Some(dir.path()))).unwrap();
        let of_texts = REFERENCE[family]["texts"].is_array();
        let whole = |encoder: &Encoder| {
            if of_texts { encoder.texts(&texts) } else { encoder.pictures(&pictures) }.unwrap()
        };
        let items = if of_texts { Items::Texts(texts.clone()) } else { Items::Pictures(pictures.clone()) };
        let tunable = encoder.tunable().unwrap();
        let in_parts = |layers: &[Network]| -> Vec<f32> {
            let states = tunable.states(&items, 1).unwrap().into_iter().flatten().collect();
            tunable.embed(states, layers).into_data().iter().collect()
        };
        assert_close(&in_parts(&tunable.transformer.tail_layers(1, &device)), &whole(&encoder), 1e-4);

        let mut random = causalrep_data::stream(0, family);
        let shapes = tunable.transformer.tail_shapes(1);
        let others = Vec::from_iter(shapes.iter().map(|shape| shape.init(&mut random, &device)));
        let expected = in_parts(&others);
        encoder.replace_tail(&others, &device);
        assert_close(&whole(&encoder), &expected, 1e-4);
    }
    assert!(open(tiny("siglip"), &offline(None)).unwrap().tunable().is_none());
}
