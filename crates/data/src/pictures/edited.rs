//! Pictures whose pixels are changed, for a model to be asked about.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use image::{DynamicImage, ImageFormat};

use super::{Contents, Picture};
use crate::error::DataError;
use crate::rows::ImageShape;

impl Picture {
    /// A PNG of its own size, after `edit` has been given that size and its RGB pixels.
    pub fn edited(
        &self,
        edit: impl FnOnce(ImageShape, &mut [u8]) -> Result<(), DataError>,
    ) -> Result<Self, DataError> {
        let original = self.image()?;
        let mut image = original.to_rgb8();
        edit(
            ImageShape { height: image.height() as usize, width: image.width() as usize, channels: 3 },
            &mut image,
        )?;
        let mut image = DynamicImage::from(image);
        if !original.color().has_color() {
            image = image.into_luma8().into();
        }
        self.with_pixels(&image)
    }

    /// A fixed picture with edges, shades and colours, to try an encoder on.
    pub fn test_card() -> Result<Self, DataError> {
        let pixel = |x: u32, y: u32| {
            let is_in_disc = x.abs_diff(40).pow(2) + y.abs_diff(56).pow(2) < 600;
            let stripe = if y < 24 && x % 12 < 6 { 90 } else { 0 };
            image::Rgb(
                if is_in_disc { [230, 3 * x, 40] } else { [x + stripe, 2 * y, 200 - y] }
                    .map(|level| level as u8),
            )
        };
        Self::file("test card".into()).with_pixels(&image::RgbImage::from_fn(96, 96, pixel).into())
    }

    fn with_pixels(&self, image: &DynamicImage) -> Result<Self, DataError> {
        let mut file = Cursor::new(Vec::new());
        image
            .write_to(&mut file, ImageFormat::Png)
            .map_err(|error| self.error(format!("it cannot be edited ({error})")))?;
        Ok(Self::held(self.path.with_extension("png"), file.into_inner().into()))
    }

    /// The whole path of its file. If it has none of its own, it is written to `spare`, with its extension.
    pub(crate) fn on_disk(&self, spare: &Path) -> Result<PathBuf, DataError> {
        let failed =
            |error: std::io::Error| self.error(format!("it cannot be handed to the model ({error})"));
        if self.crop.is_some() {
            return self.edited(|_, _| Ok(()))?.on_disk(spare);
        }
        if matches!(self.contents, Contents::File) {
            return std::path::absolute(&*self.path).map_err(failed);
        }
        let bytes = self.bytes()?;
        let extension = image::guess_format(&bytes).map_or("png", |format| format.extensions_str()[0]);
        let path = spare.with_extension(extension);
        std::fs::write(&path, bytes).map_err(failed).map(|()| path)
    }
}
