//! `[data]`. Each kind of dataset takes only some of its keys.

use std::collections::BTreeMap;
use std::path::PathBuf;

use causalrep_data::pictures::Fit;
use causalrep_data::table::{ColumnSchema, ColumnType};
use serde::{Serialize, Serializer};

use super::{OneOrMore, choices, section};

section! {
    /// `[data]`
    Data {
        /// The kind of dataset.
        kind: DataKind = DataKind::ColoredMnist,
        /// The folder of a published dataset, or the one that the user's paths are relative to.
        dir: Option<PathBuf> = None,

        /// The training file or folder; for arrays, perhaps a pair of inputs and labels.
        train: Option<OneOrMore<PathBuf>> = None,
        /// Rows in memory, of which `train` is only the name. For the Python package.
        #[doc(hidden)]
        #[serde(skip)]
        held: Option<causalrep_data::Held> = None,
        /// Whether the rows are audited, and not trained on.
        #[doc(hidden)]
        #[serde(skip)]
        is_audited: bool = false,
        /// The split `test`.
        test: Option<OneOrMore<PathBuf>> = None,
        /// More splits, by name.
        eval: BTreeMap<String, OneOrMore<PathBuf>> = BTreeMap::new(),
        /// With no evaluation file, the share of `train` that is set aside as `test`.
        test_share: f64 = 0.2,
        /// The column that says which rows of `train` are the split `test`, in place of `test_share`; or "none".
        split: Option<String> = None,
        /// The column whose rows stay together in every split and resampling, or "none". By default, an id that recurs.
        subject: Option<String> = None,
        /// The column that is each row's key. By default, an evident id.
        id: Option<String> = None,
        /// A column whose values are each left out in turn, or a number of folds. No `test_share` is then set aside.
        folds: Option<Folds> = None,
        /// Whether copies of a row stay on one side of every split, as they do by default.
        group_copies: Option<bool> = None,
        /// Where the files come from, for the message when they are missing.
        origin: Option<String> = None,
        /// The column or entry to predict.
        label: Option<String> = None,
        /// Whether the label is a class or a number.
        task: Task = Task::Auto,
        /// The column of texts.
        text: Option<String> = None,
        /// The column of image paths.
        path: Option<String> = None,
        /// The entry that holds an array's inputs.
        array: Option<String> = None,
        /// The columns whose values form the evaluation groups.
        groups: OneOrMore<String> = OneOrMore(Vec::new()),
        /// The column or entry that holds each training row's weight.
        weights: Option<String> = None,
        /// The columns or entries that hold the true factors, which only the scores read.
        factors: OneOrMore<String> = OneOrMore(Vec::new()),
        /// Columns to leave out.
        ignore: OneOrMore<String> = OneOrMore(Vec::new()),
        /// Numeric columns to read as categories.
        categorical: OneOrMore<String> = OneOrMore(Vec::new()),
        /// Columns of a table to read by their words, however short their texts are.
        texts: Option<OneOrMore<String>> = None,
        /// What marks a missing value, beside an empty cell.
        missing: Option<OneOrMore<String>> = None,
        /// Whether values that differ only in letter case, or are equal as numbers, are one.
        merge_spellings: Option<bool> = None,
        /// What each of these columns holds and how it is spelt, in place of what the survey would find.
        columns: BTreeMap<String, ColumnEntry> = BTreeMap::new(),
        /// Whether a label such as `a|b` is a set of tags, whose order does not matter.
        label_sets: Option<bool> = None,
        /// Which level of nested folders is the class, from 1.
        class_level: Option<usize> = None,
        /// The value of white, 1 or 255, in arrays of pixels other than the training array.
        white: Option<u8> = None,

        /// What separates a table's cells.
        separator: Option<char> = None,
        /// Whether a table has a line of names.
        header: Option<bool> = None,
        /// The columns of a table that has none.
        names: Option<Vec<String>> = None,
        /// A table's character encoding.
        encoding: Option<String> = None,
        /// A table's decimal mark.
        decimal: Option<char> = None,
        /// Whether 01/02/2024 is in February.
        day_first: Option<bool> = None,
        /// The sheet of a workbook.
        sheet: Option<String> = None,

        /// The side of an image in pixels, as the network or the encoder sees it.
        resolution: Option<usize> = None,
        /// Whether a model sees the whole of an image or a long text, as it does by default.
        fit: Option<Fit> = None,
        /// What the encoder computes in. By default, bf16 where that is faster and all but the same.
        precision: Option<Precision> = None,
        /// The longest run of words that is a term.
        ngrams: usize = 2,
        /// The fewest training documents that a term must be in.
        min_documents: usize = 2,
        /// The most terms.
        max_terms: usize = 50_000,
        /// Whether a term is counted, or only marked as present.
        counts: bool = false,
        /// A frozen pretrained encoder: a Hugging Face id or a folder.
        encoder: Option<String> = None,
        /// What is put before each text for the encoder, in place of its default prompt.
        prefix: Option<String> = None,
        /// Whether a text's words are inputs beside its embedding, as they are by default for a cross-validated model.
        words: Option<bool> = None,
        /// The classes in words, for an encoder that reads text; `true` takes their names.
        describe: Option<Describe> = None,
        /// What reports show for each row of numbers: a column of image paths or texts, or a file with a line for each.
        show: Option<String> = None,

        /// How often the shortcut agrees with the label in training.
        agreement: f64 = 0.9,
        /// How often a label is wrong.
        label_noise: Option<f64> = None,
        /// The most training rows of a published dataset.
        rows: usize = 10_000,
        /// Whether a published dataset is evaluated on validation rows, for choosing settings.
        tuning: bool = false,
        /// The digits of each class.
        classes: Vec<Vec<u8>> = vec![vec![3], vec![8]],
        /// What is added to the digits.
        shortcut: Shortcut = Shortcut::Color,
        /// What the colour agrees with.
        color_follows: ColorFollows = ColorFollows::Label,
        /// More agreements to evaluate at.
        extra_agreements: Vec<f64> = Vec::new(),
        /// Whether the toy data keeps only its two true causes, as an oracle would.
        core_only: bool = false,
        /// The CelebA attribute to predict.
        target: String = "Smiling".into(),
        /// The CelebA attribute that goes with it.
        spurious: String = "Male".into(),
        /// Whether CelebA's faces are taken as they come, whatever `agreement` says.
        natural: bool = false,
        /// Whether CelebA's training and test faces come from its official partitions, and not from all faces as in the paper.
        official_split: bool = true,
        /// The side of the central square of a CelebA image that is used.
        crop: usize = 148,
        /// The reviews.
        corpus: Corpus = Corpus::Kindle,
        /// The words or sentences to add to them.
        inject: OneOrMore<String> = OneOrMore(Vec::new()),
        /// Whether those are added all at once, or each by its own draw.
        together: bool = true,

        /// How the factors of training rows go together.
        sampling: Sampling = Sampling::Paper,
        /// ρ of the paper's sampling.
        correlation: f64 = 0.9,
        /// The factors that go together in pairs.
        pairs: Vec<[String; 2]> = Vec::new(),
        /// The factor that goes with all the others.
        confounder: Option<String> = None,
        /// How loosely a pair goes together, as a share of each factor's range.
        spread: f64 = 0.2,
        /// The rows of each evaluation split.
        test_rows: usize = 5000,
        /// Whether the scene's hues go round the whole circle, and not from red to blue.
        hue_circle: bool = false,
        /// The gain of the network that mixes the sources; more bends the table more.
        curvature: f64 = 1.0,
    }
}

/// One column in `data.columns`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(
    untagged,
    expecting = "a column is \"number\", \"date\", \"duration\", \"category\", \"category-and-number\" or \"text\", or a table with that `type` and perhaps `unit`, `decimal`, `pattern` and `missing`"
)]
pub enum ColumnEntry {
    /// Its type alone.
    Type(ColumnType),
    /// Its type, and how it is spelt.
    Schema(ColumnSchema),
}

impl ColumnEntry {
    /// In full.
    pub fn schema(&self) -> ColumnSchema {
        match self {
            Self::Type(holds) => (*holds).into(),
            Self::Schema(schema) => schema.clone(),
        }
    }
}

/// `data.describe`
#[derive(Debug, Clone, PartialEq, Eq, Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(
    untagged,
    expecting = "expected true, or a description of each class, such as { dog = \"a photo of a dog\" }"
)]
pub enum Describe {
    /// Whether each class is described by its name.
    Names(bool),
    /// The description of each class.
    Classes(BTreeMap<String, String>),
}

/// `data.folds`
#[derive(Debug, Clone, PartialEq, Eq, Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(untagged, expecting = "expected a column's name in quotes, or a number of folds")]
pub enum Folds {
    /// This many, drawn evenly from the classes.
    Count(usize),
    /// One for each value of this column.
    Column(String),
}

impl Folds {
    /// The split that their pooled predictions make.
    pub const SPLIT: &str = "folds";
}

impl Data {
    /// `group_copies`, or its default for this kind.
    pub fn groups_copies(&self) -> bool {
        self.group_copies.unwrap_or(self.kind.reads_files())
    }

    /// `describe`, unless it is false.
    pub fn descriptions(&self) -> Option<&Describe> {
        self.describe.as_ref().filter(|describe| **describe != Describe::Names(false))
    }

    /// `fit`, or its default.
    pub fn fit(&self) -> Fit {
        self.fit.unwrap_or(Fit::Whole)
    }

    /// Whether it has a label, as far as can be told without reading any file.
    pub(super) fn names_labels(&self) -> bool {
        let is_pair = self.train.as_ref().is_some_and(|paths| paths.len() > 1);
        !self.kind.reads_files() || self.label.is_some() || is_pair || self.task != Task::Auto
    }

    /// `label_noise`, or its default for this kind.
    pub fn label_noise(&self) -> f64 {
        self.label_noise.unwrap_or(if self.kind == DataKind::ColoredMnist { 0.25 } else { 0.0 })
    }
}

choices! {
    /// `data.kind`
    DataKind {
        /// The user's table.
        Table,
        /// The user's arrays.
        Array,
        /// The user's images.
        Images,
        /// The user's documents.
        Text,
        /// MNIST with a colour or a marked pixel as the shortcut.
        ColoredMnist,
        /// Five correlated numbers, of which two cause the label.
        ToyLinear,
        /// CelebA, sampled so that one attribute predicts another.
        Celeba,
        /// Reviews with added words.
        Reviews,
        /// Reviews, tested on human edits that flip their sentiment.
        Counterfactual,
        /// dSprites: rendered, or read from `dir`.
        Dsprites,
        /// Cars3D.
        Cars3d,
        /// MPI3D.
        Mpi3d,
        /// smallNORB.
        Smallnorb,
        /// Water birds and land birds, mostly on their own background.
        Waterbirds,
        /// A generated scene: a floor, a wall and one object, each with its hue.
        Scene,
        /// A generated table: five sources, mixed into 50 columns.
        MixedSources,
    }
}

choices! {
    /// `data.sampling`
    Sampling {
        /// Clipped Gaussians with one correlation between all factors.
        Paper,
        /// Each of `pairs` is near-equal.
        Pairs,
        /// Every factor is near `confounder`.
        Confounder,
        /// No correlation.
        Independent,
    }
}

const FILES: &str = "train test eval test_share split subject id folds group_copies origin label task groups weights factors categorical merge_spellings label_sets";
const TABLES: &str = "ignore separator header names encoding decimal day_first sheet missing columns";
const WORDS: &str = "ngrams min_documents max_terms counts encoder prefix words describe fit precision";
const SAMPLED: &str = "sampling correlation pairs confounder spread rows test_rows";
const KEYS: [(DataKind, &[&str]); 16] = [
    (DataKind::Table, &[FILES, TABLES, "show texts"]),
    (DataKind::Array, &[FILES, "array resolution fit white show"]),
    (DataKind::Images, &[FILES, TABLES, "path class_level resolution fit encoder describe precision"]),
    (DataKind::Text, &[FILES, TABLES, WORDS, "text class_level"]),
    (
        DataKind::ColoredMnist,
        &["classes agreement label_noise resolution shortcut color_follows extra_agreements"],
    ),
    (DataKind::ToyLinear, &["rows core_only"]),
    (
        DataKind::Celeba,
        &[
            "target spurious agreement natural official_split rows test_rows tuning crop resolution fit encoder describe precision",
        ],
    ),
    (DataKind::Waterbirds, &["tuning resolution fit encoder describe precision"]),
    (DataKind::Reviews, &[WORDS, "corpus inject together agreement label_noise rows tuning"]),
    (DataKind::Counterfactual, &[WORDS, "corpus tuning"]),
    (DataKind::Dsprites, &[SAMPLED, "resolution"]),
    (DataKind::Cars3d, &[SAMPLED, "resolution"]),
    (DataKind::Mpi3d, &[SAMPLED, "resolution"]),
    (DataKind::Smallnorb, &[SAMPLED, "resolution"]),
    (DataKind::Scene, &[SAMPLED, "resolution hue_circle"]),
    (DataKind::MixedSources, &[SAMPLED, "curvature"]),
];

impl DataKind {
    /// Whether it is one of the user's own, read from `data.train`.
    pub fn reads_files(self) -> bool {
        self.takes("train")
    }

    /// Whether its rows are documents.
    pub fn reads_text(self) -> bool {
        self.takes("ngrams")
    }

    /// Whether it is a built-in set with known factors and no label.
    pub fn has_factors(self) -> bool {
        self.takes("sampling")
    }

    pub(super) fn with_key(key: &str) -> Vec<Self> {
        let has = |lists: &[&str]| lists.iter().flat_map(|list| list.split(' ')).any(|known| known == key);
        KEYS.iter().filter(|(_, lists)| has(lists) || has(&["kind dir"])).map(|(kind, _)| *kind).collect()
    }

    pub(crate) fn takes(self, key: &str) -> bool {
        Self::with_key(key).contains(&self)
    }

    pub(super) fn refusal(self, key: &str) -> String {
        let kinds: Vec<String> = Self::with_key(key).iter().map(|kind| format!("\"{kind}\"")).collect();
        format!(
            "`data.{key}` does not apply to kind = \"{self}\"; remove it, or set `kind` to {}",
            kinds.join(" or ")
        )
    }
}

/// Writes the keys that the kind takes, and no others.
pub(super) fn own_keys<S: Serializer>(data: &Data, serializer: S) -> Result<S::Ok, S::Error> {
    let mut table = toml::Table::try_from(data).map_err(serde::ser::Error::custom)?;
    table.retain(|key, _| data.kind.takes(key) && (key != "columns" || !data.columns.is_empty()));
    table.serialize(serializer)
}

choices! {
    /// `data.precision`
    #[derive(Default)]
    Precision {
        /// bf16 where that is faster and keeps a cosine of 0.999, else f32.
        Auto,
        /// 32-bit floats.
        #[default]
        F32,
        /// Products of 16-bit floats.
        Bf16,
        /// Products of 8-bit integers.
        Int8,
    }
}

impl Precision {
    /// Whether it has fewer than 32 bits.
    pub fn is_narrow(self) -> bool {
        matches!(self, Self::Bf16 | Self::Int8)
    }
}

choices! {
    /// `data.task`
    Task {
        /// A class if the label is text or has few distinct integers.
        Auto,
        /// A class.
        Classification,
        /// A number.
        Regression,
    }
}

choices! {
    /// `data.shortcut`
    Shortcut {
        /// The colour of the ink.
        Color,
        /// One white pixel on grey digits.
        Pixel,
    }
}

choices! {
    /// `data.color_follows`
    ColorFollows {
        /// The noisy label.
        Label,
        /// The digit's true class.
        Digit,
        /// Grey images.
        Nothing,
    }
}

choices! {
    /// `data.corpus`
    Corpus {
        /// Kindle reviews.
        Kindle,
        /// Hotel reviews.
        Tripadvisor,
        /// Amazon product reviews.
        Amazon,
        /// The Yelp Open Dataset.
        Yelp,
        /// Whole film reviews.
        Imdb,
        /// Their sentences.
        ImdbSentences,
    }
}
