//! How an image is resized, cropped and scaled for a model, as timm or transformers would.

use causalrep_data::DataError;
use causalrep_data::pictures::{Fit, Framing, Picture, Rounding};
use serde::Deserialize;
use serde_json::Value;

use crate::pretrained::files::{CONFIG, ModelFiles};
use crate::pretrained::settings::Settings;

const PROCESSOR: &str = "preprocessor_config.json";
const MAX_SIDE: u32 = 1024;
const IMAGENET_MEAN: [f32; 3] = [0.485, 0.456, 0.406];
const IMAGENET_STD: [f32; 3] = [0.229, 0.224, 0.225];
/// Pillow's numbers for its filters.
const BILINEAR: u8 = 2;
const BICUBIC: u8 = 3;
/// From this side on, ConvNeXt's processor squashes an image and crops nothing.
const LEAST_UNCROPPED: u32 = 384;

/// What a byte is multiplied by, then the mean and the standard deviation of each channel.
type Scaling = (f32, [f32; 3], [f32; 3]);

pub(super) struct Preparation {
    pub framing: Framing,
    /// The side of the model's own crop.
    resolution: u32,
    fit: Fit,
    pub scaling: Scaling,
    /// What each byte of each channel becomes.
    levels: [[f32; 256]; 3],
}

/// timm's keys. The defaults are torchvision's.
#[derive(Deserialize)]
#[serde(default)]
struct Timm {
    input_size: [u32; 3],
    crop_pct: f64,
    crop_mode: String,
    interpolation: String,
    mean: [f32; 3],
    std: [f32; 3],
}

impl Default for Timm {
    fn default() -> Self {
        Self {
            input_size: [3, 224, 224],
            crop_pct: 0.875,
            crop_mode: "center".into(),
            interpolation: "bilinear".into(),
            mean: IMAGENET_MEAN,
            std: IMAGENET_STD,
        }
    }
}

/// The keys of transformers' image processors.
#[derive(Deserialize)]
struct Processor {
    image_processor_type: Option<String>,
    feature_extractor_type: Option<String>,
    size: Option<Size>,
    crop_size: Option<Size>,
    do_center_crop: Option<bool>,
    crop_pct: Option<f64>,
    resample: Option<u8>,
    do_rescale: Option<bool>,
    rescale_factor: Option<f32>,
    do_normalize: Option<bool>,
    image_mean: Option<[f32; 3]>,
    image_std: Option<[f32; 3]>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged, expecting = "a size is a number, `shortest_edge`, or `height` and `width`")]
enum Size {
    Bare(u32),
    Shortest { shortest_edge: u32 },
    Both { height: u32, width: u32 },
}

impl Size {
    /// 0 unless it is a square's.
    fn side(self) -> u32 {
        match self {
            Self::Bare(side) | Self::Shortest { shortest_edge: side } => side,
            Self::Both { height, width } => {
                if height == width {
                    width
                } else {
                    0
                }
            }
        }
    }
}

impl Preparation {
    /// A whole image keeps the scale that the model's `own` framing gives it before the crop. Shrunk to the crop's
    /// side, it loses as much accuracy as at any lower resolution.
    fn new(own: Framing, fit: Fit, scaling: Scaling) -> Self {
        let framing = match (fit, own.shorter_side) {
            (Fit::Whole, Some(side)) => Framing { side: side.min(MAX_SIDE), shorter_side: None, ..own },
            _ => own,
        };
        Self { framing, resolution: own.side, fit, scaling, levels: levels(scaling) }
    }

    /// So that no edge of a whole image lies beyond the last `patch`.
    pub fn in_patches(mut self, patch: usize) -> Self {
        if self.fit == Fit::Whole && (1..=self.side()).contains(&patch) {
            self.framing.side = ((self.side() + patch / 2) / patch * patch) as u32;
        }
        self
    }

    pub fn of_timm(config: &Value, files: &ModelFiles, settings: &Settings) -> Result<Self, DataError> {
        // Older configs have these keys at the top.
        let keys: Timm = files.typed(CONFIG, config.get("pretrained_cfg").unwrap_or(config))?;
        let [channels, height, width] = keys.input_size;
        files.check(
            CONFIG,
            &[
                (
                    channels == 3 && height == width && (1..=MAX_SIDE).contains(&width),
                    "`input_size` must be 3 channels of a square of at most 1024 pixels",
                ),
                ((0.25..=1.0).contains(&keys.crop_pct), "`crop_pct` must be from 0.25 to 1"),
                (keys.crop_mode == "center", "`crop_mode` must be center"),
                (
                    matches!(keys.interpolation.as_str(), "bilinear" | "bicubic"),
                    "`interpolation` must be bilinear or bicubic",
                ),
                (keys.std.iter().all(|&spread| spread > 0.0), "`std` must be positive"),
            ],
        )?;
        let side = chosen_side(settings, width)?;
        let framing = Framing {
            side,
            shorter_side: Some((f64::from(side) / keys.crop_pct) as u32),
            rounding: Rounding::ToEven,
            bicubic: keys.interpolation == "bicubic",
            resampler: settings.resampler,
        };
        Ok(Self::new(framing, settings.fit, (1.0 / 255.0, keys.mean, keys.std)))
    }

    /// From the processor's own file. `bicubic` is the filter if that names none.
    pub fn of_transformers(
        files: &mut ModelFiles,
        settings: &Settings,
        bicubic: bool,
    ) -> Result<Self, DataError> {
        let fix =
            "write one with `transformers.AutoImageProcessor.from_pretrained(name).save_pretrained(folder)`";
        let keys = files.required_json(PROCESSOR, fix)?;
        let keys: Processor = files.typed(PROCESSOR, &keys)?;
        let mut kinds = keys.image_processor_type.iter().chain(&keys.feature_extractor_type);
        let size = match keys.size.unwrap_or(Size::Bare(224)) {
            // To DeiT's processor a bare size is a square, and to the others a shorter side.
            Size::Bare(side) if kinds.any(|kind| kind.starts_with("DeiT")) && !settings.is_recorded => {
                Size::Both { height: side, width: side }
            }
            size => size,
        };
        let crop = keys.crop_size.filter(|_| keys.do_center_crop != Some(false)).map(Size::side);
        let own_side = crop.unwrap_or(size.side());
        let resample = keys.resample.unwrap_or(if bicubic { BICUBIC } else { BILINEAR });
        let (mean, std) = match keys.do_normalize {
            Some(false) => ([0.0; 3], [1.0; 3]),
            _ => (keys.image_mean.unwrap_or([0.5; 3]), keys.image_std.unwrap_or([0.5; 3])),
        };
        let keeps_aspect = !matches!(size, Size::Both { .. });
        // The share of the shorter side that is kept. With none, the image is squashed whole.
        let kept = match crop {
            Some(crop) if keeps_aspect || crop != size.side() => {
                Some(f64::from(crop) / f64::from(size.side()))
            }
            _ => keys.crop_pct.filter(|_| own_side < LEAST_UNCROPPED),
        };
        files.check(
            PROCESSOR,
            &[
                ((1..=MAX_SIDE).contains(&own_side), "its size must be a square of at most 1024 pixels"),
                (
                    kept.is_none() || keeps_aspect,
                    "an image that is cropped must be resized by its shorter side",
                ),
                (
                    kept.is_none_or(|kept| (0.25..=1.0).contains(&kept)),
                    "it must keep from 0.25 to all of the shorter side",
                ),
                ([BILINEAR, BICUBIC].contains(&resample), "`resample` must be 2 or 3"),
                (std.iter().all(|&spread| spread > 0.0), "`image_std` must be positive"),
            ],
        )?;
        let side = chosen_side(settings, own_side)?;
        let shorter_side = kept.map(|kept| match crop {
            Some(crop) => side * size.side() / crop,
            None => (f64::from(side) / kept) as u32,
        });
        let framing = Framing {
            side,
            shorter_side,
            rounding: Rounding::Down,
            bicubic: resample == BICUBIC,
            resampler: settings.resampler,
        };
        let factor =
            if keys.do_rescale == Some(false) { 1.0 } else { keys.rescale_factor.unwrap_or(1.0 / 255.0) };
        Ok(Self::new(framing, settings.fit, (factor, mean, std)))
    }

    pub fn resolution(&self) -> usize {
        self.resolution as usize
    }

    pub fn side(&self) -> usize {
        self.framing.side as usize
    }

    pub fn crops(&self) -> bool {
        self.framing.shorter_side.is_some()
    }

    /// Adds the pixels of `picture` to `values`.
    pub fn add(&self, picture: &Picture, values: &mut Vec<f32>) -> Result<(), DataError> {
        let pixels = picture.decode_framed(self.framing)?;
        let scaled =
            |pixel: &[u8; 3]| [0, 1, 2].map(|channel| self.levels[channel][usize::from(pixel[channel])]);
        values.extend(pixels.as_chunks().0.iter().flat_map(scaled));
        Ok(())
    }
}

fn chosen_side(settings: &Settings, own: u32) -> Result<u32, DataError> {
    let Some(side) = settings.resolution else { return Ok(own) };
    u32::try_from(side).ok().filter(|side| (1..=MAX_SIDE).contains(side)).ok_or_else(|| {
        DataError::Unavailable(format!(
            "the resolution is {side}, but an encoder sees at most {MAX_SIDE} pixels a side; lower it"
        ))
    })
}

fn levels((factor, mean, std): Scaling) -> [[f32; 256]; 3] {
    [0, 1, 2].map(|channel| std::array::from_fn(|byte| (byte as f32 * factor - mean[channel]) / std[channel]))
}
