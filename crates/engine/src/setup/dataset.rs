//! From `[data]` to a dataset.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use causalrep_data::{
    self as data, Dataset, Featurising, FileKind, Files, Inputs, Items, Observed, Originals, Previews, Shown,
    Source, Splitting, Subset, Unlabelled, cache_dir,
};
use causalrep_datasets::{
    self as datasets, Celeba, ColoredMnist, Coloring, Counterfactual, FactorSet, Factored, MixedSources,
    Mnist, Reviews, ToyLinear, Waterbirds,
};
use causalrep_runs::Config;
use causalrep_runs::config::{ColorFollows, Corpus, Data, DataKind, Folds, Sampling, Shortcut, Task};

use super::encoder::Encoder;
use super::table_options::table_options;
use crate::error::Error;

const DIGIT_SIDE: usize = 14;
const FACTORED_SIDE: usize = 32;
/// What `pinpointer.columns` calls the shortcut of a published dataset.
const SHORTCUT: &str = "shortcut";
/// What errors call rows that are in memory.
pub(crate) const HELD_NAME: &str = "X";

/// The dataset, whose `observed` columns are the pinpointer's alone, and the true groups of its training rows
/// if a method is to train on them. A `fold` gives the use of each row of the user's file.
pub(super) fn labelled(
    config: &Config,
    encoder: Option<&Encoder>,
    fold: Option<Arc<[Subset]>>,
) -> Result<(Dataset, Vec<Observed>), Error> {
    let options = featurising(config, encoder);
    let mut dataset = match fold {
        Some(_) => {
            let mut files = files(config)?;
            files.splitting.given = fold;
            files.load(&options, config.seed)?
        }
        None => read(config, options)?,
    };
    let groups = take_groups(config, &mut dataset);
    Ok((dataset, groups))
}

pub(super) fn reads_groups(config: &Config) -> bool {
    config.methods().iter().any(|method| method.reads_groups())
}

/// Groups are read as observed columns. This takes them out again, so that no other method sees them.
fn take_groups(config: &Config, dataset: &mut Dataset) -> Vec<Observed> {
    if !reads_groups(config) {
        return Vec::new();
    }
    let is_among = |names: &[String], column: &Observed| match config.data.kind.reads_files() {
        true => names.iter().any(|name| name.trim().to_lowercase() == column.name.trim().to_lowercase()),
        false => !names.is_empty(),
    };
    let mut groups = dataset.observed.clone();
    groups.retain(|column| !config.data.kind.reads_files() || is_among(&config.data.groups, column));
    dataset.observed.retain(|column| is_among(&config.pinpointer.columns, column));
    groups
}

/// For a run of autoencoders.
pub(super) fn unlabelled(config: &Config, encoder: Option<&Encoder>) -> Result<Unlabelled, Error> {
    let Config { data, seed, .. } = config;
    let sampling = match data.sampling {
        Sampling::Paper => datasets::Sampling::Paper { correlation: data.correlation },
        Sampling::Pairs => datasets::Sampling::Pairs { pairs: data.pairs.clone(), spread: data.spread },
        Sampling::Confounder => datasets::Sampling::Confounder {
            factor: data.confounder.clone().unwrap_or_default(),
            spread: data.spread,
        },
        Sampling::Independent => datasets::Sampling::Independent,
    };
    let sampled = |set| {
        let (dir, sampling) = (data.dir.clone(), sampling.clone());
        let resolution = data.resolution.unwrap_or(FACTORED_SIDE);
        Factored { set, dir, sampling, rows: data.rows, test_rows: data.test_rows, resolution }.load(*seed)
    };
    Ok(match data.kind {
        DataKind::Dsprites => sampled(FactorSet::Dsprites)?,
        DataKind::Cars3d => sampled(FactorSet::Cars3d)?,
        DataKind::Mpi3d => sampled(FactorSet::Mpi3d)?,
        DataKind::Smallnorb => sampled(FactorSet::Smallnorb)?,
        DataKind::Scene => sampled(FactorSet::Scene { has_full_hues: data.hue_circle })?,
        DataKind::MixedSources => {
            let Data { rows, test_rows, curvature, .. } = *data;
            MixedSources { sampling, rows, test_rows, curvature }.generate(*seed)?
        }
        _ => files(config)?.load_unlabelled(&data.factors, &featurising(config, encoder), *seed)?,
    })
}

fn featurising<'a>(config: &Config, encoder: Option<&'a Encoder>) -> Featurising<'a> {
    let Data { ngrams, min_documents, max_terms, counts, resolution, .. } = config.data;
    let keeps_texts =
        config.pinpointer.searches_texts() || (config.data.is_audited && !config.data.kind.reads_files());
    let embedder = encoder.map(Encoder::embedder);
    Featurising {
        ngrams,
        min_documents,
        max_terms,
        counts,
        keeps_texts,
        resolution,
        fit: config.data.fit(),
        embedder,
        keeps_words: config.keeps_words(),
        tuned: None,
    }
}

/// The dataset again, with the evaluation splits embedded by a `tuned` copy of `encoder`.
#[cfg(feature = "pretrained")]
pub(crate) fn with_tuned_splits(
    config: &Config,
    encoder: &Encoder,
    tuned: &Encoder,
) -> Result<Dataset, Error> {
    read(config, Featurising { tuned: Some(tuned.embedder()), ..featurising(config, Some(encoder)) })
}

fn read(config: &Config, options: Featurising) -> Result<Dataset, Error> {
    let Config { data, seed, .. } = config;
    let Data { agreement, rows, tuning, .. } = data.clone();
    let folder = |name: &str| data.dir.clone().map_or_else(|| cache_dir().map(|cache| cache.join(name)), Ok);
    let corpus = match data.corpus {
        Corpus::Kindle => datasets::Corpus::Kindle,
        Corpus::Tripadvisor => datasets::Corpus::Tripadvisor,
        Corpus::Amazon => datasets::Corpus::Amazon,
        Corpus::Yelp => datasets::Corpus::Yelp,
        Corpus::Imdb => datasets::Corpus::Imdb,
        Corpus::ImdbSentences => datasets::Corpus::ImdbSentences,
    };
    Ok(match data.kind {
        DataKind::ColoredMnist => {
            digits(config)?.generate(&Mnist::locate(data.dir.as_deref(), &data.classes.concat())?, *seed)?
        }
        DataKind::ToyLinear => ToyLinear { rows, core_only: data.core_only }.generate(*seed)?,
        DataKind::Celeba => Celeba {
            dir: folder("celeba")?,
            target: data.target.clone(),
            spurious: data.spurious.clone(),
            agreement,
            rows,
            natural_test_rows: data.natural.then_some(data.test_rows),
            official_split: data.official_split,
            crop: data.crop,
            tuning,
            observe_shortcut: observes_shortcut(config, &data.spurious)?,
        }
        .load(&options, *seed)?,
        DataKind::Waterbirds => {
            let observe_shortcut = observes_shortcut(config, "background")?;
            Waterbirds { dir: folder("waterbirds")?, tuning, observe_shortcut }.load(&options)?
        }
        DataKind::Reviews => Reviews {
            dir: folder(&data.corpus.to_string())?,
            corpus,
            inject: data.inject.to_vec(),
            together: data.together,
            agreement,
            label_noise: data.label_noise(),
            rows,
            tuning,
            observe_shortcut: observes_shortcut(config, SHORTCUT)?,
        }
        .load(&options, *seed)?,
        DataKind::Counterfactual => {
            Counterfactual { dir: folder(&data.corpus.to_string())?, corpus, tuning }.load(&options, *seed)?
        }
        _ if config.lacks_labels() => files(config)?.load_label_free(&options, *seed)?,
        _ => files(config)?.load(&options, *seed)?,
    })
}

/// Whether the config asks for a published dataset's shortcut, which also goes by `alias`.
fn observes_shortcut(config: &Config, alias: &str) -> Result<bool, Error> {
    match &config.pinpointer.columns[..] {
        [] => Ok(reads_groups(config)),
        [name] if [SHORTCUT, alias].iter().any(|known| name.eq_ignore_ascii_case(known)) => Ok(true),
        _ => Err(Error::Unsuitable(format!(
            "`pinpointer.columns`: this dataset has one column to observe; write columns = [\"{SHORTCUT}\"]"
        ))),
    }
}

fn digits(config: &Config) -> Result<ColoredMnist, Error> {
    let data = &config.data;
    Ok(ColoredMnist {
        classes: data.classes.clone(),
        agreement: data.agreement,
        label_noise: data.label_noise(),
        resolution: data.resolution.unwrap_or(DIGIT_SIDE),
        coloring: match data.color_follows {
            ColorFollows::Label => Coloring::Label,
            ColorFollows::Digit => Coloring::Digit,
            ColorFollows::Nothing => Coloring::Grey,
        },
        marked_pixel: data.shortcut == Shortcut::Pixel,
        extra_agreements: data.extra_agreements.clone(),
        observe_shortcut: observes_shortcut(config, "color")?,
    })
}

/// The training rows of `dataset` as they are written, unless it is a built-in one that has not kept them.
pub(crate) fn originals<'a>(config: &Config, dataset: &'a Dataset) -> Result<Option<Originals<'a>>, Error> {
    Ok(match (&dataset.train.inputs, &dataset.previews) {
        _ if config.data.kind.reads_files() => {
            Some(Originals::of_files(&files(config)?, &dataset.preprocessor)?)
        }
        (_, Previews::Pictures(pictures)) => Some(Originals::of_items(Items::Pictures(pictures.clone()))),
        (_, Previews::Texts(texts) | Previews::Documents(texts)) => {
            Some(Originals::of_items(Items::Texts(texts.clone())))
        }
        (Inputs::Images(images), _) => Some(Originals::of_images(images)),
        _ => None,
    })
}

fn files(config: &Config) -> Result<Files, Error> {
    let data = &config.data;
    let kind = match data.kind {
        DataKind::Array => FileKind::Array,
        DataKind::Images => FileKind::Images,
        DataKind::Text => FileKind::Text,
        _ => FileKind::Table,
    };
    let source = |paths: &[PathBuf]| match (
        paths.iter().find(|path| data::table::shards(path).is_empty()),
        &data.origin,
    ) {
        (Some(path), Some(origin)) => Err(Error::Unsuitable(format!(
            "{}: no such file; get it from {origin}, and set `data.dir` to its folder",
            path.display()
        ))),
        _ => Ok(Source { inputs: paths.first().cloned().unwrap_or_default(), labels: paths.get(1).cloned() }),
    };
    let test = data.test.iter().map(|paths| ("test", paths));
    let evaluation = test.chain(data.eval.iter().map(|(name, paths)| (name.as_str(), paths)));
    Ok(Files {
        kind,
        train: match data.held {
            Some(_) => Source { inputs: HELD_NAME.into(), labels: None },
            None => source(data.train.as_deref().unwrap_or_default())?,
        },
        held: data.held.clone(),
        evaluation: evaluation
            .map(|(name, paths)| Ok((name.into(), source(paths)?)))
            .collect::<Result<_, Error>>()?,
        test_share: if data.folds.is_some() { 0.0 } else { data.test_share },
        splitting: Splitting {
            groups_copies: data.groups_copies(),
            given: None,
            tests_none: data.folds.is_some(),
            subject: data.subject.clone(),
            id: data.id.clone(),
            column: data.split.clone(),
            folds: if let Some(Folds::Column(name)) = &data.folds { Some(name.clone()) } else { None },
        },
        label: data.label.clone(),
        input: [&data.text, &data.path, &data.array].into_iter().find_map(Clone::clone),
        groups: data.groups.to_vec(),
        observed: config
            .pinpointer
            .columns
            .iter()
            .chain(data.groups.iter().filter(|_| reads_groups(config)))
            .cloned()
            .collect(),
        weights: data.weights.clone(),
        ignore: data.ignore.to_vec(),
        categorical: data.categorical.to_vec(),
        texts: data.texts.as_deref().unwrap_or_default().to_vec(),
        continuous: (data.task != Task::Auto).then_some(data.task == Task::Regression),
        // Loading the config has given a file its whole path.
        show: data.show.clone().map(|name| {
            if Path::new(&name).is_absolute() { Shown::File(name.into()) } else { Shown::Column(name) }
        }),
        is_audited: data.is_audited,
        table: table_options(data),
    })
}
