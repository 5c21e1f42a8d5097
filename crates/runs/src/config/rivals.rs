//! `[rivals]`: what other methods against shortcuts need beyond `[training]`.

use super::check::{Checked, MAX_STEPS, RIDGES, within};
use super::{Auto, section};

section! {
    /// `[rivals]`
    Rivals {
        /// The steps of the network whose errors JTT weighs up.
        jtt_steps: usize = 100,
        /// How many times each error counts; by default, so that errors are half of the total.
        jtt_weight: Auto = Auto(None),
        /// The steps of EIIL's reference network.
        eiil_steps: usize = 100,
        /// The steps of XRM's twin networks.
        xrm_steps: usize = 300,
        /// η: how fast GroupDRO shifts weight to the groups of highest loss.
        dro_step: f64 = 0.01,
        /// The penalty on DFR's new last layer, on standardised features.
        dfr_ridge: f64 = 0.1,
    }
}

impl Rivals {
    pub(super) fn check(&self) -> Checked {
        within("rivals.jtt_steps", self.jtt_steps, 1..=MAX_STEPS)?;
        within("rivals.jtt_weight", self.jtt_weight.0.unwrap_or(1), 1..=1_000_000)?;
        within("rivals.eiil_steps", self.eiil_steps, 1..=MAX_STEPS)?;
        within("rivals.xrm_steps", self.xrm_steps, 1..=MAX_STEPS)?;
        within("rivals.dro_step", self.dro_step, 0.0..=10.0)?;
        within("rivals.dfr_ridge", self.dfr_ridge, RIDGES)
    }
}
