//! Configs of earlier formats, and the keys that today's format has retired.

use std::path::Path;

use toml::{Table, Value};

use super::format;
use crate::config::keys::{self, NETWORK_KEYS};
use crate::config::{DataKind, FactorId, Method, RepresentationKind};
use crate::{Config, Results, RunDir};

const RENAMED: [(&str, &str); 2] =
    [("pinpointer.keep", "pinpointer.shortcuts"), ("pinpointer.drop", "pinpointer.causes")];
const SUPPORT_VAE: &str = "support_vae";
/// The keys that only an earlier format has.
pub(crate) const RETIRED_KEYS: [&str; 3] = [RENAMED[0].0, RENAMED[1].0, SUPPORT_VAE];

/// Whether the `format` of a config is an earlier one, or why it cannot be read.
pub(crate) fn is_earlier(table: &Table) -> Result<bool, String> {
    is_before(table, format::CONFIG)
}

/// For a sweep's file of an earlier format, the assignment that marks the keys that it sets as being of one too.
pub(crate) fn sweep_assignment(table: &Table) -> Result<Option<&'static str>, String> {
    Ok(is_before(table, format::SWEEP_CONFIG)?.then_some("format=2"))
}

fn is_before(table: &Table, current: u32) -> Result<bool, String> {
    let Some(stated) = table.get("format") else { return Ok(false) };
    let stated = stated.as_integer().ok_or("`format` must be a whole number without quotes")?;
    match (1..=current.into()).contains(&stated) {
        true => Ok(stated < current.into()),
        false => Err(format!(
            "`format` is {stated} and this release reads formats 1 to {current}; upgrade causalrep"
        )),
    }
}

/// The first retired key of a config in today's format, and what to write in its place.
pub(crate) fn retired_key(table: &Table) -> Option<(&'static str, String)> {
    let renamed = RENAMED.into_iter().find(|(old, _)| keys::get(table, old).is_some());
    let renamed =
        renamed.map(|(old, new)| (old, format!("`{old}` has been removed; write `{new}` in its place")));
    let problem = "[support_vae] has been removed with its method; delete it, and train \"box-vae\"";
    renamed.or_else(|| table.contains_key(SUPPORT_VAE).then(|| (SUPPORT_VAE, problem.into())))
}

/// Gives the keys of an earlier format today's names, and says what that changes.
pub(crate) fn upgrade(table: &mut Table) -> Vec<String> {
    let stated = table.insert("format".into(), format::CONFIG.into()).map(|stated| stated.to_string());
    let mut notes = vec![format!(
        "The config has format {}, from an earlier release. It trains by today's methods, so its results may differ.",
        stated.unwrap_or_default()
    )];
    let listed = |value: Value| if let Value::Array(items) = value { items } else { vec![value] };
    for (old, new) in RENAMED {
        let numbers = keys::remove(table, old).map(listed).unwrap_or_default();
        if !numbers.is_empty() {
            let known = keys::remove(table, new).map(listed).unwrap_or_default();
            keys::insert(table, new, [numbers, known].concat().into());
            notes.push(format!("`{old}` is read as `{new}`."));
        }
    }
    table.remove(SUPPORT_VAE);
    keep_reading(table);
    let is =
        |value: &Value, method: Method| value.clone().try_into().is_ok_and(|found: Method| found == method);
    if let Some(Value::Array(methods)) = table.get_mut("methods")
        && let Some(place) = methods.iter().position(|value| is(value, Method::SupportVae))
    {
        methods[place] = Method::BoxVae.to_string().into();
        let mut seen = 0;
        methods.retain(|value| {
            seen += usize::from(is(value, Method::BoxVae));
            seen <= 1 || !is(value, Method::BoxVae)
        });
        // `support-vae` implied it for the other methods of its run.
        if keys::get(table, "disentangling.recipe").is_none() {
            keys::insert(table, "disentangling.recipe", "published".into());
        }
        notes.push("`box-vae` takes the place of `support-vae`.".into());
    }
    notes
}

/// In the earlier formats images were cropped, long texts were cut, an embedding took the place of the words, and the outermost folder was the class.
fn keep_reading(table: &mut Table) {
    let kind = keys::get(table, "data.kind").and_then(|kind| kind.clone().try_into::<DataKind>().ok());
    let Some(Value::Table(data)) = table.get_mut("data") else { return };
    for (key, value) in [("fit", Value::from("crop")), ("words", false.into()), ("class_level", 1.into())] {
        if kind.is_some_and(|kind| kind.takes(key)) {
            data.entry(key).or_insert(value);
        }
    }
    // An unfinished run resumes only on the very embeddings that it began with.
    if data.contains_key("encoder") {
        data.entry("precision").or_insert("f32".into());
    }
}

/// In the earlier formats the values of the network's keys chose the estimator, where today their presence does. This
/// rewrites the `table` of `config` so that today's rule makes the same choice.
pub(crate) fn keep_estimator(config: &Config, table: &mut Table) {
    let Config { representation, objective, readout, training, data, .. } = config;
    let usual = Config::default();
    let penalties =
        |config: &Config| [config.objective.l2, config.objective.ridge, config.objective.positivity];
    let was_open = matches!(representation.kind, RepresentationKind::Auto | RepresentationKind::Linear)
        && representation.hidden.is_none()
        && representation.features.is_none()
        && penalties(config) == penalties(&usual)
        && *readout == usual.readout;
    let mut choose = |choice: bool| keys::insert(table, "training.cross_validate", choice.into());
    match training.cross_validate {
        _ if config.disentangles() => {}
        Some(true) if config.bars_cross_validation().is_some() => choose(false),
        None if was_open && config.bars_cross_validation().is_none() => {
            let has_pixels = data.encoder.is_none()
                && matches!(
                    data.kind,
                    DataKind::ColoredMnist | DataKind::Celeba | DataKind::Waterbirds | DataKind::Images
                );
            if objective.weighted.is_some() {
                choose(!has_pixels);
            } else {
                NETWORK_KEYS.iter().for_each(|key| drop(keys::remove(table, key)));
            }
        }
        _ => {}
    }
}

/// Earlier releases numbered the candidates in another order. If the results of the config's `run` have their names, those take the
/// place of the numbers. Gives a note on any number that is left.
pub(crate) fn name_candidates(config: &mut Config, run: Option<&Path>) -> Option<String> {
    let may_be_embedding =
        config.data.encoder.is_some() || matches!(config.data.kind, DataKind::Array | DataKind::Table);
    if !is_renumbered(config, may_be_embedding) {
        return None;
    }
    let factors = match run.map(RunDir::read_metrics) {
        Some(Ok(Results::Supervised(metrics))) => metrics.confounder.factors,
        _ => Vec::new(),
    };
    let pinpointer = &mut config.pinpointer;
    for id in pinpointer.shortcuts.0.iter_mut().chain(&mut pinpointer.causes.0) {
        let named =
            factors.iter().find(|factor| *id == FactorId::Number(factor.number) && !factor.name.is_empty());
        *id = named.map_or(id.clone(), |factor| FactorId::Name(factor.name.clone()));
    }
    has_numbers(config).then(|| {
        "Candidates may be numbered otherwise than they were; check `pinpointer.shortcuts` and `pinpointer.causes` \
         against the report."
            .into()
    })
}

/// Whether it refers to a candidate by its number.
pub(super) fn has_numbers(Config { pinpointer, .. }: &Config) -> bool {
    pinpointer.shortcuts.iter().chain(pinpointer.causes.iter()).any(|id| matches!(id, FactorId::Number(_)))
}

/// Whether today's search may list its candidates in another order, on inputs that `may_be_embedding`.
pub(super) fn is_renumbered(Config { pinpointer, .. }: &Config, may_be_embedding: bool) -> bool {
    use crate::config::PinpointerKind::{Auto, Errors, WithinClass};
    pinpointer.uses(Errors)
        || pinpointer.uses(WithinClass)
        || (pinpointer.uses(Auto) && may_be_embedding)
        || pinpointer.searches_texts()
        || !pinpointer.phrases.is_empty()
}
