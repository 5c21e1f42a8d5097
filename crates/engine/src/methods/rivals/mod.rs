//! Other methods against shortcuts. Each trains the plain network, on its schedule.
//!
//! JTT, EIIL and XRM first sort the rows with a briefly trained network. EIIL and XRM then hand their
//! environments to GroupDRO, which like DFR can also take the true `Groups`.

pub(super) mod dfr;
pub(super) mod dro;
pub(super) mod eiil;
mod groups;
pub(super) mod jtt;
mod reference;
pub(super) mod xrm;
