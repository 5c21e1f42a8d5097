//! The one match from a model's config to its loader.

use burn::prelude::Device;
use causalrep_data::DataError;
use serde_json::{Value, json};

use super::files::{CONFIG, ModelFiles};
use super::images::{ImageModel, resnet, vit};
use super::settings::Settings;
use super::text::{TextModel, bert, siglip};

const SUPPORTED: &str = "for images, the types dinov2, vit, siglip and resnet (such as `facebook/dinov2-small`), and timm's \
    resnet18, resnet34, resnet50, resnet101 and resnet152; for text, the types bert, distilbert, roberta, xlm-roberta, \
    mpnet and siglip (such as `sentence-transformers/all-MiniLM-L6-v2`)";

pub(super) enum Model {
    Images(Box<ImageModel>),
    Text(Box<TextModel>),
}

pub(super) fn load(files: &mut ModelFiles, settings: &Settings, device: &Device) -> Result<Model, DataError> {
    let fix = r#"for weights from torchvision, write one that says {"architecture": "resnet18"} or the like"#;
    let config = files.required_json(CONFIG, fix)?;
    let kind = config["architecture"].as_str().or(config["model_type"].as_str()).unwrap_or("unnamed");
    let timm = resnet::Stages::of_timm(kind);
    let tower =
        |key: &str| config.get(key).filter(|tower| tower.is_object()).cloned().unwrap_or_else(|| json!({}));

    let images = |model| Model::Images(Box::new(model));
    let text = |model| Model::Text(Box::new(model));
    let config: &Value = &config;
    let model = match (kind, timm) {
        (_, Some(stages)) => images(resnet::of_timm(&stages, config, files, settings, device)?),
        ("resnet", _) => images(resnet::of_transformers(config, files, settings, device)?),
        ("dinov2", _) => images(vit::load(vit::Family::Dinov2, config, files, settings, device)?),
        ("vit", _) => images(vit::load(vit::Family::Vit, config, files, settings, device)?),
        ("siglip_vision_model", _) => {
            images(vit::load(vit::Family::Siglip, config, files, settings, device)?)
        }
        ("siglip", _) if settings.prefers_text => {
            text(siglip::load(&tower("text_config"), files, settings, device)?)
        }
        ("siglip", _) => {
            images(vit::load(vit::Family::Siglip, &tower("vision_config"), files, settings, device)?)
        }
        ("siglip_text_model", _) => text(siglip::load(config, files, settings, device)?),
        ("bert", _) => text(bert::load(bert::Family::Bert, config, files, settings, device)?),
        ("distilbert", _) => text(bert::load(bert::Family::Distilbert, config, files, settings, device)?),
        ("roberta" | "xlm-roberta", _) => {
            text(bert::load(bert::Family::Roberta, config, files, settings, device)?)
        }
        ("mpnet", _) => text(bert::load(bert::Family::Mpnet, config, files, settings, device)?),
        _ => {
            return Err(DataError::Unavailable(format!(
                "the encoder `{}` has the architecture `{kind}`, which is not supported. Supported are: {SUPPORTED}",
                files.name
            )));
        }
    };
    if let (Model::Text(model), false) = (&model, settings.is_recorded) {
        model.splitter.check_config(files)?;
    }
    Ok(model)
}
