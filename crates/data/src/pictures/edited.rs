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
