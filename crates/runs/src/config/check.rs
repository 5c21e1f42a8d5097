//! The range of every value.

use std::fmt::{self, Debug};
use std::ops::RangeInclusive;

use causalrep_data::Splitting;

use super::{
    Config, Data, DataKind, Folds, Form, Method, Pinpointer, PinpointerKind, Precision, RecipeKind,
    Representation, RepresentationKind, Sampling, Vae, VaeKind,
};

pub(super) const MAX_STEPS: usize = 100_000_000;
const MAX_LAYERS: usize = 16;
const MAX_WIDTH: usize = 8192;
pub(super) const MAX_SIDE: usize = 512;
const MAX_SPLITS: usize = 20;
const MAX_CODE: usize = 1024;
const BATCH_SIZES: RangeInclusive<usize> = 8..=65_536;
const LEARNING_RATES: RangeInclusive<f64> = 1e-8..=10.0;
const STRENGTHS: RangeInclusive<f64> = 0.0..=1e6;
/// Above zero, so that repeated features cannot make a fit singular.
pub(super) const RIDGES: RangeInclusive<f64> = 1e-5..=1e6;

/// A value out of range, before it is known where it was written.
#[derive(Debug)]
pub(crate) struct Invalid {
    pub key: &'static str,
    pub problem: String,
}

impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` {}", self.key, self.problem)
    }
}

pub(super) type Checked = Result<(), Invalid>;

pub(super) fn require(key: &'static str, holds: bool, problem: impl Into<String>) -> Checked {
    if holds { Ok(()) } else { Err(Invalid { key, problem: problem.into() }) }
}

pub(super) fn within<T: PartialOrd + Debug>(
    key: &'static str,
    value: T,
    range: RangeInclusive<T>,
) -> Checked {
    let problem = format!("is {value:?}; use a value from {:?} to {:?}", range.start(), range.end());
    require(key, range.contains(&value), problem)
}

pub(super) fn share(key: &'static str, value: f64, range: RangeInclusive<f64>) -> Checked {
    within(key, value, range.clone()).map_err(|mut invalid| {
        if value > 1.0 && range.contains(&(value / 100.0)) {
            invalid.problem += &format!(" (for {value}%, write {})", value / 100.0);
        }
        invalid
    })
}

fn widths(key: &'static str, widths: &[usize]) -> Checked {
    require(
        key,
        widths.len() <= MAX_LAYERS,
        format!("has {} layers; use at most {MAX_LAYERS}", widths.len()),
    )?;
    widths.iter().try_for_each(|&width| within(key, width, 1..=MAX_WIDTH))
}

pub(super) fn distinct<T: PartialEq + fmt::Display>(key: &'static str, items: &[T]) -> Checked {
    match items.iter().enumerate().find(|(i, item)| items[..*i].contains(item)) {
        Some((_, item)) => require(key, false, format!("has {item} twice; remove one")),
        None => Ok(()),
    }
}

impl Config {
    pub(super) fn check(&self) -> Checked {
        let Self { pinpointer, vae, objective, training, .. } = self;
        // TOML's integers are signed.
        within("seed", self.seed, 0..=i64::MAX as u64)?;
        self.check_methods()?;
        self.data.check()?;
        self.representation.check()?;
        pinpointer.check()?;
        vae.check()?;
        self.check_penalties()?;
        self.rivals.check()?;
        if self.unsupervised {
            self.check_unsupervised()?;
        }

        if let Some(directions) = pinpointer.directions.0 {
            within("pinpointer.directions", directions, 1..=256)?;
            let fits = !pinpointer.uses(PinpointerKind::Vae) || directions <= vae.latents;
            require(
                "pinpointer.directions",
                fits,
                format!("is {directions}; use at most `vae.latents`, {}", vae.latents),
            )?;
        }
        if let Some(clusters) = pinpointer.clusters.0 {
            let least = if pinpointer.uses(PinpointerKind::Mixture) { 2 } else { 1 };
            within("pinpointer.clusters", clusters, least..=64)?;
        }

        within("objective.ridge", objective.ridge, RIDGES)?;
        within("objective.positivity", objective.positivity, STRENGTHS)?;
        within("objective.l2", objective.l2, STRENGTHS)?;
        within("objective.max_weight", objective.max_weight, 1.0..=1e6)?;

        within("training.steps", training.steps, 1..=MAX_STEPS)?;
        within("training.batch_size", training.batch_size, BATCH_SIZES)?;
        within("training.learning_rate", training.learning_rate, LEARNING_RATES)?;
        within("training.shift", training.shift, 0..=MAX_SIDE / 2)?;
        within("training.averaging", training.averaging, 0.0..=0.9999)?;
        share("training.validation_share", training.validation_share, 0.01..=0.5)?;
        within("training.check_every", training.check_every, 1..=MAX_STEPS)?;
        within("training.patience", training.patience, 1..=MAX_STEPS)?;
        if let Some(setting) = self.bars_cross_validation().filter(|_| training.cross_validate == Some(true))
        {
            let problem = format!(
                "is true, but no linear model can be tuned with `{setting}`; set it to false, or remove that"
            );
            require("training.cross_validate", false, problem)?;
        }
        self.check_fine_tuning()?;
        self.check_encoder_options()?;
        within("readout.ridge", self.readout.ridge, RIDGES)
    }

    fn check_encoder_options(&self) -> Checked {
        let is_frozen = self.training.encoder_blocks == 0 && !self.disentangles();
        let excluded = "cannot be used with `training.encoder_blocks` or an autoencoder; remove one";
        require("data.words", is_frozen || !self.keeps_words(), excluded)?;
        if self.data.descriptions().is_none() {
            return Ok(());
        }
        let needs =
            format!("needs an encoder that reads text too; set `data.encoder = \"{}\"`", Pinpointer::NAMER);
        require("data.describe", self.data.encoder.is_some(), needs)?;
        let is_tuned = self.cross_validate() != Some(false) && self.methods().contains(&Method::CausalRep);
        let needs = "is used only by a cross-validated \"causal-rep\"; remove it, or the keys that choose another model";
        require("data.describe", is_tuned, needs)
    }

    fn check_fine_tuning(&self) -> Checked {
        let training = &self.training;
        within("training.encoder_blocks", training.encoder_blocks, 0..=MAX_LAYERS)?;
        within("training.encoder_steps", training.encoder_steps, 1..=MAX_STEPS)?;
        within("training.encoder_learning_rate", training.encoder_learning_rate, LEARNING_RATES)?;
        let has_model = !self.unsupervised && self.stored_method() == Method::CausalRep;
        let is_possible = self.data.encoder.is_some() && has_model;
        let needs = "needs `data.encoder`, and \"causal-rep\" trained on labels; add those, or remove it";
        require("training.encoder_blocks", training.encoder_blocks == 0 || is_possible, needs)?;
        let is_exact = training.encoder_blocks == 0 || !self.data.precision.is_some_and(Precision::is_narrow);
        require("data.precision", is_exact, "must be \"f32\" with `training.encoder_blocks`; remove one")?;
        let is_alone = training.encoder_blocks == 0 || self.data.folds.is_none();
        require("data.folds", is_alone, "cannot be used with `training.encoder_blocks`; remove one")
    }

    fn check_unsupervised(&self) -> Checked {
        use RepresentationKind::{Convex, Subset};
        let with = "with `unsupervised = true`";
        let problem = format!("must be \"partial-r2\", \"eq67\" or \"softmax\" {with}");
        require("objective.form", self.objective.form != Form::Eq21, problem)?;
        let is_free = !matches!(self.representation.kind, Convex | Subset);
        require("representation.kind", is_free, format!("must be \"conv\", \"mlp\" or \"linear\" {with}"))?;
        for kind in [PinpointerKind::Errors, PinpointerKind::WithinClass] {
            let problem = format!("has \"{kind}\", which needs labels and cannot be used {with}");
            require("pinpointer.kind", !self.pinpointer.uses(kind), problem)?;
        }
        self.views.check()
    }

    fn check_penalties(&self) -> Checked {
        let Self { penalty, disentangling, .. } = self;
        within("disentangling.detail", disentangling.detail, 1.0..=1e6)?;
        within("disentangling.starts", disentangling.starts, 1..=64)?;
        let is_dense = self.vae.kind == VaeKind::Mlp || disentangling.recipe != Some(RecipeKind::Annealed);
        require(
            "vae.kind",
            is_dense,
            "is \"conv\", but the annealed recipe has no convolutions; use \"mlp\", or `recipe = \"published\"`",
        )?;
        within("penalty.beta_vae", penalty.beta_vae, STRENGTHS)?;
        within("penalty.factor_vae", penalty.factor_vae, STRENGTHS)?;
        within("penalty.beta_tcvae", penalty.beta_tcvae, STRENGTHS)?;
        within("penalty.ioss_vae", penalty.ioss_vae, STRENGTHS)?;
        within("penalty.hfs", penalty.hfs, STRENGTHS)?;
        within("penalty.probes", penalty.probes, 1..=100_000)?;
        share("penalty.trim", penalty.trim, 0.0..=0.25)?;
        widths("penalty.critic", &penalty.critic)
    }
}

impl Vae {
    pub(crate) fn check(&self) -> Checked {
        within("vae.latents", self.latents, 2..=MAX_CODE)?;
        widths("vae.channels", &self.channels)?;
        widths("vae.hidden", &self.hidden)?;
        within("vae.variance", self.variance, 1e-6..=1e6)?;
        within("vae.steps", self.steps, 1..=MAX_STEPS)?;
        within("vae.batch_size", self.batch_size, BATCH_SIZES)?;
        within("vae.learning_rate", self.learning_rate, LEARNING_RATES)?;
        within("vae.scoring_seconds", self.scoring_seconds, 0.0..=1e6)
    }
}

impl Data {
    fn check(&self) -> Checked {
        let named = self.dir.as_ref().is_none_or(|dir| !dir.as_os_str().is_empty());
        require("data.dir", named, "is empty; name a folder, or remove the key")?;
        let grouped =
            (2..=10).contains(&self.classes.len()) && self.classes.iter().all(|digits| !digits.is_empty());
        require("data.classes", grouped, "needs 2 to 10 lists of digits, such as [[3], [8]]")?;
        distinct("data.classes", &self.classes.concat())?;
        share("data.agreement", self.agreement, 0.0..=1.0)?;
        share("data.label_noise", self.label_noise(), 0.0..=1.0)?;
        let most = if self.kind == DataKind::ColoredMnist || self.kind.has_factors() { 64 } else { MAX_SIDE };
        self.resolution.map_or(Ok(()), |side| within("data.resolution", side, 4..=most))?;
        let unused = "is used only with `data.encoder`; add that, or remove this key";
        require("data.prefix", self.prefix.is_none() || self.encoder.is_some(), unused)?;
        require("data.precision", self.precision.is_none() || self.encoder.is_some(), unused)?;
        require("data.white", matches!(self.white, None | Some(1 | 255)), "must be 1 or 255")?;
        self.class_level.map_or(Ok(()), |level| within("data.class_level", level, 1..=64))?;
        self.check_files()?;
        self.check_sampling()?;
        within("data.ngrams", self.ngrams, 1..=3)?;
        within("data.min_documents", self.min_documents, 1..=1_000_000)?;
        within("data.max_terms", self.max_terms, 1..=2_000_000)?;
        within("data.rows", self.rows, 100..=10_000_000)?;
        within("data.crop", self.crop, 16..=178)?;
        let too_many = format!("is too long; use at most {MAX_SPLITS}");
        require("data.eval", self.eval.len() <= MAX_SPLITS, &too_many)?;
        require("data.extra_agreements", self.extra_agreements.len() <= MAX_SPLITS, too_many)?;
        distinct("data.extra_agreements", &self.extra_agreements)?;
        self.extra_agreements
            .iter()
            .try_for_each(|&agreement| share("data.extra_agreements", agreement, 0.0..=1.0))
    }

    fn check_sampling(&self) -> Checked {
        share("data.correlation", self.correlation, 0.0..=0.999)?;
        within("data.spread", self.spread, 0.01..=100.0)?;
        within("data.curvature", self.curvature, 0.01..=10.0)?;
        within("data.test_rows", self.test_rows, 100..=1_000_000)?;
        let keys = [
            (Sampling::Pairs, "data.pairs", !self.pairs.is_empty(), "pairs = [[\"<factor>\", \"<factor>\"]]"),
            (Sampling::Confounder, "data.confounder", self.confounder.is_some(), "confounder = \"<factor>\""),
        ];
        keys.into_iter().try_for_each(|(sampling, key, is_set, example)| {
            let is_used = self.sampling == sampling;
            require("data.sampling", is_set || !is_used, format!("is \"{sampling}\"; add `{example}`"))?;
            let unused = format!("is used only by `sampling = \"{sampling}\"`; add that, or remove this key");
            require(key, is_used || !is_set, unused)
        })
    }

    fn check_files(&self) -> Checked {
        let needed = format!("is \"{}\", which needs `train = \"<file or folder>\"`; add it", self.kind);
        require("data.kind", self.train.is_some() || !self.kind.reads_files(), needed)?;
        let sources = (self.train.iter().map(|paths| ("data.train", paths)))
            .chain(self.test.iter().map(|paths| ("data.test", paths)))
            .chain(self.eval.values().map(|paths| ("data.eval", paths)));
        for (key, paths) in sources {
            let most = if self.kind == DataKind::Array { 2 } else { 1 };
            let named =
                (1..=most).contains(&paths.len()) && paths.iter().all(|path| !path.as_os_str().is_empty());
            require(key, named, "takes one path, or for arrays a pair such as [\"x.npy\", \"y.npy\"]")?;
        }
        let twice = self.test.is_some() && self.eval.contains_key("test");
        require("data.eval", !twice, "names a split `test`, as `data.test` does; rename it")?;
        let twice = self.folds.is_some() && self.eval.contains_key(Folds::SPLIT);
        require("data.eval", !twice, "names a split `folds`, as `data.folds` does; rename it")?;
        let is_alone = self.test.is_none() && self.eval.is_empty();
        let clash = "cannot go with `test` or `eval`; remove one";
        require(
            "data.split",
            self.split.as_ref().is_none_or(|name| name == Splitting::NONE) || is_alone,
            clash,
        )?;
        if let Some(Folds::Count(count)) = self.folds {
            within("data.folds", count, 2..=200)?;
        }
        let mark = self.decimal.is_none_or(|mark| ['.', ','].contains(&mark));
        require("data.decimal", mark, "must be \".\" or \",\"")?;
        share("data.test_share", self.test_share, 0.0..=0.5)
    }
}

impl Representation {
    pub(crate) fn check(&self) -> Checked {
        widths("representation.channels", &self.channels)?;
        widths("representation.hidden", &self.hidden_widths())?;
        within("representation.features", self.feature_count(1), 1..=MAX_CODE)
    }
}
