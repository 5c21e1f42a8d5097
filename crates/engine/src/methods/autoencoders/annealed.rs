//! The recipe that the methods share unless the published one is asked for: a falling KL weight, on the rows'
//! components, under the decoder that suits them.

use causalrep_data::{Form, Stream};
use causalrep_metrics::linalg::{self, Matrix, Operator};
use causalrep_models::{Network, Posterior, Vae};
use causalrep_objectives::Loss;
use causalrep_runs::config::{Decoder, Disentangling, RecipeKind};

use super::broadcast::Broadcast;
use super::components::Components;
use super::objective::{Course, Objective};
use super::pose::Poses;
use super::recipe::Recipe;
use super::reconstruction::{Reconstruction, Whole};
use super::{AutoencoderTrainer, isomap};
use crate::error::Error;
use crate::model::Autoencoder;
use crate::model::window::POSE;
use crate::threads;
use crate::training::{Sampler, Stage, noise};

/// What the mean row costs at the first step, in nats, for images: too little to pay for more than a few latents.
const FIRST_DETAIL: f64 = 10.0;
/// A wide posterior would drown the code before the decoder had heard it.
const FIRST_LOG_VARIANCE: f64 = -3.0;
/// The decoder that is stored trains for this share of the steps.
const DECODER_SHARE: usize = 4;

pub(super) struct Annealed<'a> {
    pub autoencoders: &'a AutoencoderTrainer<'a>,
    pub components: &'a Components<'a>,
    /// In place of the dense decoder of the components.
    broadcast: Option<Broadcast<'a>>,
    /// Where that starts from, if its grid has a pose.
    poses: Option<Poses>,
}

impl<'a> Annealed<'a> {
    /// The components of the rows, and those of their windows if a decoder with a pose is to be tried.
    pub fn components(
        autoencoders: &AutoencoderTrainer<'a>,
    ) -> Result<(Components<'a>, Option<Components<'a>>), Error> {
        let AutoencoderTrainer { set, trainer, config } = *autoencoders;
        let Disentangling { detail, decoder, .. } = config.disentangling;
        let windowed = match (set.form(), decoder) {
            (Form::Images(shape), Decoder::Auto | Decoder::Pose) if config.vae.latents > POSE => {
                Some(Components::in_window(set, shape, detail, trainer.device())?)
            }
            _ => None,
        };
        Ok((Components::of(set, detail, trainer.device())?, windowed))
    }

    /// With the plain VAE. For images, it is trained with each decoder, and the lower loss decides between them.
    pub fn new(
        autoencoders: &'a AutoencoderTrainer<'a>,
        (components, windowed): &'a (Components<'a>, Option<Components<'a>>),
    ) -> Result<(Self, Vae), Error> {
        let AutoencoderTrainer { set, trainer, config } = *autoencoders;
        let decoder = config.disentangling.decoder;
        // A published `vae` in the same run has a stage of that name.
        let name = if config.recipe() == RecipeKind::Annealed { "vae" } else { "box-vae 1" };
        let mut rivals = Vec::new();
        let shape = if let Form::Images(shape) = set.form() { Some(shape) } else { None };
        let is_tried = |own| decoder == own || decoder == Decoder::Auto;
        if is_tried(Decoder::Dense) {
            rivals.push((name.to_owned(), Self { autoencoders, components, broadcast: None, poses: None }));
        }
        for own in [components].into_iter().filter(|_| is_tried(Decoder::Broadcast)).chain(windowed) {
            let Some(shape) = shape else { break };
            let poses = own.window.as_ref().map(|window| Poses::of(set, window, own.device)).transpose()?;
            let broadcast = Some(Broadcast::new(set, shape, own, &components.mean));
            let rival = Self { autoencoders, components: own, broadcast, poses };
            rivals.push((format!("{name}, {}", rival.decoder()), rival));
        }
        let trained = threads::each(trainer.backend(), &rivals, |(name, rival)| {
            let vae = rival.train(name, &Recipe::plain(1.0), 0)?;
            let by_squares = rival.broadcast.as_ref().map(Broadcast::by_squares);
            let reconstruction = by_squares.as_ref().map_or(components as &dyn Reconstruction, |own| own);
            Ok((autoencoders.plain_loss(reconstruction, &vae)?, vae))
        })?;
        let best = rivals.into_iter().zip(trained).min_by(|a, b| a.1.0.total_cmp(&b.1.0));
        let ((_, best), (_, vae)) = best.ok_or_else(|| Error::System("no decoder was tried".into()))?;
        Ok((best, vae))
    }

    pub fn decoder(&self) -> Decoder {
        match (&self.broadcast, &self.poses) {
            (None, _) => Decoder::Dense,
            (_, None) => Decoder::Broadcast,
            _ => Decoder::Pose,
        }
    }

    /// Whether the decoder is a dense one of images. Their factors mostly move different pixels, which tells
    /// the axes apart as the box does.
    pub fn has_dense_images(&self) -> bool {
        self.broadcast.is_none() && matches!(self.autoencoders.set.form(), Form::Images(_))
    }

    pub fn reconstruction(&self) -> &dyn Reconstruction {
        self.broadcast.as_ref().map_or(self.components, |broadcast| broadcast)
    }

    /// From the weights of this `start`, which are the same for every method.
    pub fn train(&self, name: &str, recipe: &Recipe, start: usize) -> Result<Vae, Error> {
        let AutoencoderTrainer { set, config, .. } = *self.autoencoders;
        let (Components { detail, device, .. }, latents) = (self.components, config.vae.latents);
        self.autoencoders.trainer.monitor.begin("preparing a start");
        let random = &mut set.random(&format!("isomap {start}"));
        let guide = match self.broadcast {
            None => isomap::guide(self.components.feed().inputs, &set.rows.fit, latents, random)?,
            Some(_) => None,
        };
        // On tables a falling weight gained nothing, and a pose has its first latents already.
        let first = if matches!(set.form(), Form::Images(_)) && self.poses.is_none() {
            FIRST_DETAIL
        } else {
            *detail
        };
        let course = Course {
            steps: config.vae.steps,
            first_weight: (detail / first).max(1.0),
            guide: guide.as_ref().or(self.poses.as_ref().map(|poses| &poses.guide)),
        };
        let mut vae = self.autoencoders.fresh(self.reconstruction(), start);
        vae.encoder = vae.encoder.shifted(|j| if j < latents { 0.0 } else { FIRST_LOG_VARIANCE }, device);
        if let Some(poses) = &self.poses {
            vae.decoder = poses.before(vae.decoder, latents, device);
        }
        self.go_on(name, recipe, course, vae)
    }

    pub fn go_on(&self, name: &str, recipe: &Recipe, course: Course, vae: Vae) -> Result<Vae, Error> {
        let (autoencoders, sampler) = (*self.autoencoders, &self.autoencoders.sampler()?);
        let stage =
            Objective { autoencoders, reconstruction: self.reconstruction(), recipe, course, sampler };
        autoencoders.train(name, stage, vae, &autoencoders.schedule(course.steps))
    }

    /// An autoencoder of whole rows with the code of `draft`, filled up with idle latents.
    pub fn finish(&self, name: &str, draft: &Vae) -> Result<Autoencoder, Error> {
        let AutoencoderTrainer { set, trainer, .. } = *self.autoencoders;
        let (settings, device) = (self.autoencoders.config.dense_vae(), trainer.device());
        let (used, latents) = (draft.encoder.outputs() / 2, settings.latents);
        let places = |i: usize, j: usize| f64::from(j == i / used * latents + i % used);
        let encoder = draft.encoder.before(&Matrix::from_fn(2 * used, 2 * latents, places), device);

        let whole = self.autoencoders.whole();
        let decoder = whole.architectures(&settings)[1].init(&mut set.random("decoder weights"), device);
        let sampler = self.autoencoders.sampler()?;
        let mut stage = Decoding { annealed: self, whole: &whole, encoder: &encoder, sampler: &sampler };
        let schedule = self.autoencoders.schedule(settings.steps.div_ceil(DECODER_SHARE));
        let decoder = trainer.fit(&format!("{name}, decoder"), &mut stage, decoder, &schedule)?;

        let basis = &self.components.basis;
        let encoder = encoder.after(basis, &Matrix::zeros(1, basis.ncols()), device);
        let axes = Matrix::identity(latents, latents);
        let frame = self
            .components
            .window
            .iter()
            .fold(whole.frame, |frame, window| frame.through(window.clone(), &self.components.mean));
        Ok(Autoencoder { vae: Vae { encoder, decoder }, frame, axes, device: device.clone() })
    }
}

/// The latents whose means vary enough beside their noise to carry something, as a map that picks them.
pub(super) fn informative([means, log_variances]: &[Matrix; 2]) -> Matrix {
    let [_, spreads] = means.moments();
    let noise =
        |j: usize| log_variances.col(j).iter().map(|log| log.exp()).sum::<f64>() / means.nrows() as f64;
    let kept: Vec<usize> = (0..means.ncols()).filter(|&j| spreads[j] > 0.3 * noise(j)).collect();
    linalg::one_hot(&kept, means.ncols()).transpose().to_owned()
}

/// Training a decoder of whole rows on a code that stays as it is.
struct Decoding<'a> {
    annealed: &'a Annealed<'a>,
    whole: &'a Whole<'a>,
    encoder: &'a Network,
    sampler: &'a Sampler<'a>,
}

impl Decoding<'_> {
    fn on(&self, decoder: &Network, rows: &[usize], random: &mut Stream) -> Loss {
        let Whole { feed, frame, .. } = self.whole;
        let posterior = Posterior::of(self.encoder.forward(self.annealed.components.feed().dense(rows)));
        let draws = posterior.draw(noise(posterior.mean.dims(), random, feed.device));
        Loss::new(
            "reconstruction",
            frame.likelihood.misfit(frame.offset(decoder.forward(draws)), feed.dense(rows)),
        )
    }
}

impl Stage for Decoding<'_> {
    type Model = Network;

    fn loss(&mut self, decoder: &Network, _: usize, random: &mut Stream) -> Result<Loss, Error> {
        let rows = self.sampler.draw(self.annealed.autoencoders.config.vae.batch_size, random);
        Ok(self.on(decoder, &rows, random))
    }

    fn validate(&self, decoder: &Network) -> Result<f64, Error> {
        let (set, rows) = (self.annealed.autoencoders.set, self.annealed.autoencoders.validation_rows());
        Ok(-self.on(decoder, rows, &mut set.random("vae validation")).sum()?)
    }
}
