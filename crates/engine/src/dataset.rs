//! From `[data]` to a dataset.

use causalrep_data::{ColoredMnist, Coloring, Dataset, Mnist};
use causalrep_runs::config::{ColorFollows, Data, DataKind};

use crate::Error;

pub(crate) fn load(data: &Data, seed: u64) -> Result<Dataset, Error> {
    match data.kind {
        DataKind::ColoredMnist => {
            let recipe = ColoredMnist {
                classes: data.classes.clone(),
                agreement: data.agreement,
                label_noise: data.label_noise,
                resolution: data.resolution,
                coloring: match data.color_follows {
                    ColorFollows::Label => Coloring::Label,
                    ColorFollows::Digit => Coloring::Digit,
                    ColorFollows::Nothing => Coloring::Grey,
                },
                extra_agreements: data.extra_agreements.clone(),
            };
            Ok(recipe.generate(&Mnist::locate(data.dir.as_deref(), &data.classes.concat())?, seed)?)
        }
    }
}
