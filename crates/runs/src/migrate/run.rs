//! A run that an earlier release began: the settings that it goes on with, and the checkpoints that it keeps.

use std::path::Path;

use super::config::{has_numbers, is_earlier, is_renumbered, name_candidates};
use super::format;
use crate::checkpoint::Header;
use crate::config::{Balance, DataKind, Method, PinpointerKind, RecipeKind, Vae, keys};
use crate::{Config, Results, RunDir};

/// The stored config of such a run.
pub(crate) struct EarlierRun {
    begun: Config,
    /// As it was written. A run stores every key of its release, so one that is absent has the meaning given here.
    table: toml::Table,
}

impl EarlierRun {
    /// `None` unless the run in `dir`, whose config is `begun`, is one.
    pub fn of(dir: &Path, begun: &Config) -> Option<Self> {
        let table = Config::written(&RunDir::config_path(dir)).ok()?;
        is_earlier(&table).ok()?.then(|| Self { begun: begun.clone(), table })
    }

    fn lacks(&self, key: &str) -> bool {
        keys::get(&self.table, key).is_none()
    }

    /// Gives each key that `config` leaves to a default the value that the run in `dir` began with.
    pub fn settle(&self, config: &mut Config, dir: &Path) {
        let begun = &self.begun;
        config.notes = vec![
            "An earlier release began this run. It goes on by today's methods, with the settings that it began with."
                .into(),
        ];
        let note = name_candidates(config, Some(dir));
        config.notes.extend(note);
        config.data.fit = config.data.fit.or(begun.data.fit);
        config.data.words = config.data.words.or(begun.data.words);
        config.data.class_level = config.data.class_level.or(begun.data.class_level);
        if begun.data.kind.reads_files() {
            config.data.group_copies.get_or_insert(begun.data.group_copies.unwrap_or(false));
        }
        if config.disentangles() {
            return self.settle_recipe(config);
        }
        config.training.cross_validate.get_or_insert(begun.training.cross_validate.unwrap_or(false));
        // Until they were bounded by the last hidden layer, each class had a feature.
        let widest = begun.representation.hidden_widths().last().map(|&width| width.max(20));
        if widest.is_some() && begun.representation.features > widest {
            config.representation.features = config.representation.features.or(begun.representation.features);
        }
        if self.lacks("objective.balance") {
            config.objective.erase.get_or_insert(false);
            if config.objective.balance == Balance::Auto {
                config.objective.balance = Balance::None;
            }
        }
    }

    /// The recipe decides the defaults of `[vae]`, so those of the annealed one give way too.
    fn settle_recipe(&self, config: &mut Config) {
        fn restore<T: PartialEq>(value: &mut T, begun: &T, annealed: T, published: T) {
            if *value == annealed && *begun == published {
                *value = published;
            }
        }
        let recipe = match self.lacks("disentangling.recipe") {
            true => RecipeKind::Published,
            false => self.begun.recipe(),
        };
        if config.disentangling.recipe.is_none() && config.recipe() != recipe {
            let (vae, begun) = (&mut config.vae, &self.begun.vae);
            let (annealed, published) = (Vae::for_annealing(), Vae::for_disentangling());
            restore(&mut vae.hidden, &begun.hidden, annealed.hidden, published.hidden);
            restore(&mut vae.steps, &begun.steps, annealed.steps, published.steps);
            restore(
                &mut vae.learning_rate,
                &begun.learning_rate,
                annealed.learning_rate,
                published.learning_rate,
            );
        }
        config.disentangling.recipe.get_or_insert(recipe);
    }

    /// Whether the same files may give other inputs today, so that another fingerprint is no sign of other data.
    fn is_read_otherwise(&self) -> bool {
        let data = &self.begun.data;
        let is_resized_otherwise = data.encoder.is_some() && self.table.get("format") == Some(&1.into());
        let is_scaled_otherwise = matches!(data.kind, DataKind::Table | DataKind::Array);
        let is_divided_otherwise = data.split.is_some() || data.weights.is_some();
        is_resized_otherwise
            || is_divided_otherwise
            || is_scaled_otherwise
            || (data.kind.reads_files() && self.lacks("data.group_copies"))
    }

    /// The `results` of a finished run whose fingerprint is not today's, unless that shows other data.
    pub fn unverified(&self, mut results: Results) -> Option<Results> {
        let cannot_tell = results.fingerprint().is_empty() || self.is_read_otherwise();
        let notes = match &mut results {
            Results::Supervised(metrics) => &mut metrics.notes,
            Results::Disentangled(results) => &mut results.notes,
        };
        notes.push(
            "An earlier release stored these results, and it cannot be checked that the data is the same."
                .into(),
        );
        cannot_tell.then_some(results)
    }

    /// Why the stage of a checkpoint must start again, if it must, on inputs with this `fingerprint`.
    pub fn outdates(&self, header: &Header, fingerprint: &str, is_flat: bool) -> Option<&'static str> {
        let stage = &header.state.stage;
        let method = stage.split([' ', ',']).next().and_then(|name| toml::Value::from(name).try_into().ok());
        let may_use_confounder = !self.begun.disentangles() && method.is_none_or(Method::uses_confounder);
        // A stage may be named after a candidate, as `causal-rep without factor 2` is.
        let has_number = has_numbers(&self.begun) || stage.contains("factor");
        match header.format {
            format::CHECKPOINT => None,
            _ if !is_same_data(&header.fingerprint, fingerprint) => {
                self.is_read_otherwise().then_some("its rows are now read otherwise")
            }
            _ if method == Some(Method::SupportVae) => Some("`box-vae` takes its place"),
            _ if may_use_confounder && self.is_searched_otherwise(is_flat) => {
                Some("the search for a shortcut has changed")
            }
            _ if may_use_confounder && has_number && is_renumbered(&self.begun, is_flat) => {
                Some("the candidates are now numbered otherwise")
            }
            _ => None,
        }
    }

    /// The search in flat rows and by `errors` changed as the contest came in, and that for words and in arrays as
    /// `pinpointer.shortcuts` did.
    fn is_searched_otherwise(&self, is_flat: bool) -> bool {
        let Config { data, pinpointer, .. } = &self.begun;
        let is_older =
            self.lacks("pinpointer.shortcuts") && (data.kind.reads_text() || data.kind == DataKind::Array);
        is_older || is_flat || pinpointer.uses(PinpointerKind::Errors)
    }
}

/// Whether a `stored` fingerprint is of the same data as `today`'s. Earlier releases stored only the first part.
pub(crate) fn is_same_data(stored: &str, today: &str) -> bool {
    stored == today || today.split_once('-').is_some_and(|(first, _)| first == stored)
}
