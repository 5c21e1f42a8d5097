//! Colored MNIST: digits whose colour predicts the label in training and misleads afterwards.

use causalrep_data::pictures::resize_by_area;
use causalrep_data::{
    DataError, Dataset, Examples, ImageShape, Images, Inputs, Labels, Observed, ObservedValues, Preprocessor,
    Previews, Provenance, Split, Stream, Target, stream,
};
use rand::RngExt;

use crate::mnist::{Digits, Mnist};

/// Two classes use the first two colours, and so need only two channels.
const PALETTE: [(&str, [u8; 3]); 10] = [
    ("red", [255, 0, 0]),
    ("green", [0, 255, 0]),
    ("blue", [0, 0, 255]),
    ("yellow", [255, 255, 0]),
    ("magenta", [255, 0, 255]),
    ("cyan", [0, 255, 255]),
    ("orange", [255, 128, 0]),
    ("azure", [0, 128, 255]),
    ("violet", [128, 0, 255]),
    ("white", [255, 255, 255]),
];
const GREY: [(&str, [u8; 3]); 1] = [("grey", [255, 255, 255])];
/// The `ood` split agrees at this share of chance: 0.1 for two classes.
const OOD_SHARE_OF_CHANCE: f64 = 0.2;

/// What an image's colour agrees with.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Coloring {
    /// The label after noise, as in the paper's released code.
    Label,
    /// The digit's class before noise, as in the paper's text.
    Digit,
    /// Nothing: the images stay grey.
    Grey,
}

/// A recipe for Colored MNIST.
#[derive(Debug, Clone)]
pub struct ColoredMnist {
    /// The digits of each class: from 2 to 10 classes.
    pub classes: Vec<Vec<u8>>,
    /// How often a training image has its class's colour; otherwise it has any other.
    pub agreement: f64,
    /// How often a label is replaced by another class, in every split.
    pub label_noise: f64,
    /// The side of an image in pixels.
    pub resolution: usize,
    /// What the colour agrees with.
    pub coloring: Coloring,
    /// Whether one white pixel near the corner of a grey image takes the place of colour.
    pub marked_pixel: bool,
    /// Agreements to evaluate at, beside `test`, `balanced` and `ood`.
    pub extra_agreements: Vec<f64>,
    /// Whether training is told each row's colour, as the observed column `shortcut`.
    pub observe_shortcut: bool,
}

/// One half of MNIST with its random draws made. The splits share these draws, so they differ in
/// colour alone and their accuracies can be compared row for row.
struct Drawn {
    grey: Images,
    labels: Vec<usize>,
    colours: Vec<ColourDraw>,
}

struct ColourDraw {
    agreeing: usize,
    other: usize,
    /// Uniform on `[0, 1)`: the colour agrees when this is under the split's agreement.
    threshold: f64,
}

impl ColoredMnist {
    /// Makes the training rows from `mnist.train` and every split from `mnist.test`.
    pub fn generate(&self, mnist: &Mnist, seed: u64) -> Result<Dataset, DataError> {
        if !(2..=PALETTE.len()).contains(&self.classes.len()) || self.resolution == 0 {
            return Err(DataError::Unavailable(
                "Colored MNIST needs 2 to 10 classes and a resolution above 0".into(),
            ));
        }
        if self.marked_pixel && self.resolution <= self.classes.len() {
            return Err(DataError::Unavailable(
                "the marked pixel needs a `data.resolution` above the number of classes".into(),
            ));
        }
        let train = self.draw(&mnist.train, "training", seed)?;
        let test = self.draw(&mnist.test, "test", seed)?;
        let chance = 1.0 / self.classes.len() as f64;
        let mut agreements = vec![
            ("test".to_owned(), self.agreement),
            ("balanced".to_owned(), chance),
            ("ood".to_owned(), OOD_SHARE_OF_CHANCE * chance),
        ];
        agreements.extend(self.extra_agreements.iter().map(|&share| (format!("agreement-{share}"), share)));
        let splits = agreements.into_iter().map(|(name, agreement)| {
            let (examples, attributes) = self.paint(&test, agreement)?;
            Ok(Split { name, description: self.describe_colours(agreement), examples, attributes })
        });
        let classes: Vec<String> = self
            .classes
            .iter()
            .map(|digits| digits.iter().map(u8::to_string).collect::<Vec<_>>().join("/"))
            .collect();
        let (examples, colours) = self.paint(&train, self.agreement)?;
        let codes = colours.iter().copied().map(Some).collect();
        let values = ObservedValues::Categories { names: self.attributes(), codes };
        let observed = self.observe_shortcut.then(|| Observed { name: "shortcut".into(), values });
        Ok(Dataset {
            description: format!(
                "{}, {}, {}, label noise {}",
                if self.marked_pixel { "MNIST with a marked pixel" } else { "Colored MNIST" },
                classes.join(" vs "),
                self.describe_colours(self.agreement),
                self.label_noise
            ),
            notes: Vec::new(),
            target: Target::Classes(classes),
            attributes: self.attributes(),
            preprocessor: Preprocessor::for_images(self.shape()),
            train: examples,
            observed: observed.into_iter().collect(),
            weights: None,
            provenance: Provenance::of_shortcut(&self.attributes(), &colours),
            previews: Previews::Inputs,
            splits: splits.collect::<Result<_, DataError>>()?,
        })
    }

    fn describe_colours(&self, agreement: f64) -> String {
        match self.coloring {
            Coloring::Grey => "grey".to_owned(),
            _ => format!("agreement {}", (agreement * 1e4).round() / 1e4),
        }
    }

    fn palette(&self) -> &'static [(&'static str, [u8; 3])] {
        let grey = self.coloring == Coloring::Grey || self.marked_pixel;
        if grey { &GREY } else { &PALETTE[..self.classes.len()] }
    }

    fn attributes(&self) -> Vec<String> {
        if self.marked_pixel {
            let marks = (1..self.classes.len()).map(|place| format!("mark {place}"));
            return std::iter::once("no mark".to_owned()).chain(marks).collect();
        }
        self.palette().iter().map(|(name, _)| (*name).to_owned()).collect()
    }

    fn shape(&self) -> ImageShape {
        ImageShape { height: self.resolution, width: self.resolution, channels: self.palette().len().min(3) }
    }

    fn draw(&self, half: &Digits, half_name: &str, seed: u64) -> Result<Drawn, DataError> {
        if let Some(digit) =
            self.classes.iter().flatten().find(|&&digit| !half.labels.contains(&digit.into()))
        {
            return Err(DataError::Unavailable(format!(
                "no {half_name} image has the label {digit}; change `data.classes` or `data.dir`"
            )));
        }
        let mut random = stream(seed, &format!("colored-mnist {half_name}"));
        let count = self.classes.len();
        let another = |class: usize, random: &mut Stream| (class + random.random_range(1..count)) % count;
        let (mut rows, mut labels, mut colours) = (Vec::new(), Vec::new(), Vec::new());
        for (row, &digit) in half.labels.iter().enumerate() {
            let Some(class) =
                self.classes.iter().position(|digits| digits.iter().any(|&d| usize::from(d) == digit))
            else {
                continue;
            };
            let wrong = another(class, &mut random);
            let label = if random.random::<f64>() < self.label_noise { wrong } else { class };
            let agreeing = if self.coloring == Coloring::Digit { class } else { label };
            rows.push(row);
            labels.push(label);
            colours.push(ColourDraw {
                agreeing,
                other: another(agreeing, &mut random),
                threshold: random.random(),
            });
        }
        let from = half.images.shape();
        let to = ImageShape { height: self.resolution, width: self.resolution, ..from };
        let kept = Vec::from_iter(rows.iter().map(|&row| half.images.image(row))).concat();
        Ok(Drawn { grey: Images::new(to, resize_by_area(&kept, from, to))?, labels, colours })
    }

    /// The coloured rows and each row's colour.
    fn paint(&self, drawn: &Drawn, agreement: f64) -> Result<(Examples, Vec<usize>), DataError> {
        let (palette, shape) = (self.palette(), self.shape());
        let colours: Vec<usize> = (drawn.colours.iter())
            .map(|draw| match self.coloring {
                Coloring::Grey => 0,
                _ if draw.threshold < agreement => draw.agreeing,
                _ => draw.other,
            })
            .collect();
        let mut bytes = Vec::with_capacity(colours.len() * shape.values());
        for (row, &colour) in colours.iter().enumerate() {
            let tint = &palette[colour.min(palette.len() - 1)].1[..shape.channels];
            for &ink in drawn.grey.image(row).iter() {
                bytes.extend(tint.iter().map(|&level| (u16::from(ink) * u16::from(level) / 255) as u8));
            }
            if self.marked_pixel && colour > 0 {
                bytes[row * shape.values() + shape.width + colour] = u8::MAX;
            }
        }
        let inputs = Inputs::Images(Images::new(shape, bytes)?);
        Ok((Examples { inputs, labels: Labels::Classes(drawn.labels.clone()) }, colours))
    }
}
