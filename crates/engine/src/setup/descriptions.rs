//! `data.describe`: the classes in words, as the encoder embeds them.

use causalrep_data::{Dataset, Target};
use causalrep_metrics::linalg::{self, Matrix};
use causalrep_runs::config::{Data, Describe};

use super::encoder::{Encoder, Request};
use crate::backend::Compute;
use crate::error::Error;
use crate::monitor::Monitor;

/// The tower of `encoder` that reads text, if the config describes the classes and `encoder` itself reads pictures.
/// It is opened before any picture is embedded, so that nobody waits to hear that there is none.
pub(super) fn text_tower(
    data: &Data,
    encoder: Option<&Encoder>,
    compute: &Compute,
    monitor: &Monitor,
) -> Result<Option<Encoder>, Error> {
    let Some(encoder) = encoder.filter(|_| data.descriptions().is_some() && !data.kind.reads_text()) else {
        return Ok(None);
    };
    let request = Request {
        prefers_text: true,
        preparation: Default::default(),
        is_recorded: false,
        ..Request::of_record(&encoder.record)
    };
    let tower = request.open(compute.device(), &monitor.display)?;
    match tower.record.preparation.max_tokens.is_some()
        && tower.embedder().width() == encoder.embedder().width()
    {
        true => Ok(Some(tower)),
        false => Err(Error::Unsuitable(format!(
            "`data.describe` needs an encoder that reads text too, and {} does not; set `data.encoder` to a SigLIP, such \
             as \"{}\"",
            encoder.record.name,
            causalrep_runs::config::Pinpointer::NAMER
        ))),
    }
}

/// `[classes, width]`, with rows of length 1; `None` if the config describes none. A fold may lack some classes.
pub(super) fn embedded(
    data: &Data,
    dataset: &Dataset,
    encoder: Option<&Encoder>,
    is_fold: bool,
) -> Result<Option<Matrix>, Error> {
    let Some((describe, encoder)) = data.descriptions().zip(encoder) else { return Ok(None) };
    let Target::Classes(classes) = &dataset.target else {
        return Err(Error::Unsuitable(
            "`data.describe` needs classes, and the label is a number; remove it".into(),
        ));
    };
    let embedder = encoder.embedder();
    let texts = texts(describe, classes, data.kind.reads_text(), is_fold)?;
    let mut rows = linalg::from_rows(&embedder.texts(&texts)?, embedder.width());
    for mut row in rows.row_iter_mut() {
        row /= row.norm_l2().max(f64::MIN_POSITIVE);
    }
    Ok(Some(rows))
}

fn texts(
    describe: &Describe,
    classes: &[String],
    are_texts: bool,
    is_fold: bool,
) -> Result<Vec<String>, Error> {
    let refusal = |problem: String| Error::Unsuitable(format!("`data.describe` {problem}"));
    let is_same = |a: &str, b: &str| a.trim().to_lowercase() == b.trim().to_lowercase();
    let Describe::Classes(given) = describe else {
        let of_name = |class: &String| match class.replace('_', " ") {
            name if !name.contains(char::is_alphabetic) => Err(refusal(format!(
                "is true, but the class {class:?} is no word; describe each, as in {{ {class:?} = \"a photo of a dog\" }}"
            ))),
            name => Ok(if are_texts { name } else { format!("a photo of a {name}") }),
        };
        return classes.iter().map(of_name).collect();
    };
    let is_unknown = |name: &&String| !is_fold && !classes.iter().any(|class| is_same(class, name));
    if let Some(name) = given.keys().find(is_unknown) {
        let hint = causalrep_runs::config::closest(name, classes.iter().map(String::as_str));
        let hint = hint.map_or("remove it".into(), |class| format!("did you mean {class:?}?"));
        return Err(refusal(format!("has {name:?}, which is no class of the training rows; {hint}")));
    }
    let of_class = |class: &String| {
        let alike = || given.iter().find(|(name, _)| is_same(name, class)).map(|(_, text)| text);
        let text = given.get(class).or_else(alike).filter(|text| !text.trim().is_empty());
        text.cloned()
            .ok_or_else(|| refusal(format!("says nothing of the class {class:?}; describe every class")))
    };
    classes.iter().map(of_class).collect()
}
